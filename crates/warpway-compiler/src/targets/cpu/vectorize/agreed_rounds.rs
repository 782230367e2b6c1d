//! Runs the rounds of a loop that all lanes have in a copy of their own, which needs no masks. That is for a loop in which
//! each item starts at its own index and goes on to a common bound, so that the lanes part only at the very end.
//!
//! ```text
//! before:  do { work(i); i += step } while i < n
//! after:   do { work(i); i += step } while all_lanes(i < n)
//!          if i < n { do { work(i); i += step } while i < n }
//! ```
//!
//! `all_lanes` may say no whenever it likes. For a single item it is the identity.

use std::collections::HashMap;

use warpway_llvm::{Block, Builder, Module, Opcode, Predicate, Value};

use super::memory::Pattern;
use super::shapes::{Plan, UNIFORM};
use super::widen::Widener;
use crate::analysis::addresses::accessed;
use crate::analysis::ranges::{bits_of, comparison, swapped};
use crate::ir::{self, Arithmetic, after_phis, copy_blocks, define};

const ALL_LANES: &str = "cpu.all_lanes";
/// The most instructions of a loop that is copied.
const LONGEST: usize = 400;

/// The comparison in a call of `all_lanes`.
pub(super) fn asked_of_all(instruction: Value<'_>) -> Option<Value<'_>> {
    instruction
        .called_function()
        .filter(|it| it.name() == ir::own_name(ALL_LANES))
        .map(|_| instruction.operand(0))
}

/// Defines it for the drafts that have not become vector code.
pub(in crate::targets::cpu) fn define_all_lanes(module: &Module) {
    ir::own_function(module, ALL_LANES).inspect(|&it| _ = define(it).ret(Some(it.parameters()[0])));
}

/// Returns whether it has changed anything.
pub(super) fn split_loops(plan: &Plan<'_>) -> bool {
    let found =
        Vec::from_iter((0..plan.graph.loops.len()).filter_map(|number| Split::of(plan, number)));
    found.iter().for_each(Split::apply);
    !found.is_empty()
}

struct Split<'m> {
    blocks: Vec<Block<'m>>,
    exit: Block<'m>,
    /// The value of the last block's condition for another round.
    stays: bool,
}

impl<'m> Split<'m> {
    fn of(plan: &Plan<'m>, number: usize) -> Option<Split<'m>> {
        let (graph, range) = (&plan.graph, plan.graph.loops[number].clone());
        let (blocks, latch) = (graph.blocks[range.clone()].to_vec(), range.end - 1);
        let code = Vec::from_iter(blocks.iter().flat_map(|it| it.instructions()));
        let is_innermost =
            range.clone().all(|block| graph.loops_around(block).next() == Some(number));
        let is_dense = code.iter().all(|&it| {
            accessed(it).is_none() || plan.pattern(it) != Pattern::Scattered || it.is(Opcode::Store)
        });
        (is_innermost && is_dense && code.len() <= LONGEST && plan.has_divergent_branch(latch))
            .then_some(())?;

        // Any other way out gives up, and takes no value along.
        let mut ways_out = blocks
            .iter()
            .flat_map(|&from| from.successors().into_iter().map(move |to| (from, to)))
            .filter(|(_, to)| !blocks.contains(to));
        let exit = graph.blocks[*graph.successors[latch].iter().find(|it| !range.contains(it))?];
        let is_bare = |to: Block<'m>| {
            to.successors().is_empty()
                && to.instructions().into_iter().flat_map(Value::operands).all(Value::is_constant)
                && !to.first().is_some_and(|it| it.is(Opcode::Phi))
        };
        ways_out
            .all(|(from, to)| {
                (from, to) == (graph.blocks[latch], exit)
                    || !graph.numbers.contains_key(&to) && is_bare(to)
            })
            .then_some(())?;
        let is_passed_on = |user: Value<'m>| {
            blocks.contains(&user.block()) || user.block() == exit && user.is(Opcode::Phi)
        };
        (exit.predecessors().len() == 1 && code.iter().flat_map(|it| it.users()).all(is_passed_on))
            .then_some(())?;

        let stays = graph.blocks[latch].successors()[0] == blocks[0];
        plan.rising_to_bound(graph.blocks[latch].terminator().operand(0), stays)?;
        Some(Split { blocks, exit, stays })
    }

    fn apply(&self) {
        let (header, latch, mut values) =
            (self.blocks[0], self.blocks[self.blocks.len() - 1], HashMap::new());
        let (function, phis) = (header.function(), |block: Block<'m>| {
            block.instructions().into_iter().take_while(|it| it.is(Opcode::Phi))
        });
        let before =
            header.predecessors().into_iter().find(|&it| it != latch).expect("it has a preheader");
        let copies = copy_blocks(&self.blocks, function, &mut values);
        let copy = |value: Value<'m>| values.get(&value).copied().unwrap_or(value);
        let [parting, rest] = ["parting", "rest"].map(|name| function.add_block(name));

        let branch = copies[&latch].terminator();
        let builder = Builder::at_end(copies[&latch]).located_at(branch);
        let (left, predicate, right) = comparison(branch.operand(0), self.stays);
        branch.erase();
        let again = builder.compare(predicate, left, right);
        builder.branch(
            builder.call_named(&ir::own_name(ALL_LANES), again.ty(), &[again]),
            copies[&header],
            parting,
        );
        before.redirect(header, copies[&header]);

        // The old loop takes over from the new one, and the two meet after the old one's exit.
        let left_with = |value: Value<'m>| {
            let phi = Builder::at_end(parting).phi(value.ty());
            phi.add_incoming(value, copies[&latch]);
            phi
        };
        let from = |phi: Value<'m>, block| {
            phi.incoming().into_iter().find(|it| it.1 == block).expect("a phi has every edge").0
        };
        let first = after_phis(self.exit.first().expect("it has a terminator"));
        let exit = first.split_before();
        Builder::at_end(exit).jump(first.block());
        for phi in phis(exit) {
            let both = Builder::before(first).phi(phi.ty());
            phi.replace_uses(both);
            both.add_incoming(phi, exit);
            both.add_incoming(left_with(copy(from(phi, latch))), parting);
        }
        let carried =
            Vec::from_iter(phis(header).map(|phi| (phi, left_with(copy(from(phi, latch))))));
        for (phi, start) in carried {
            copy(phi).add_incoming(from(phi, before), before);
            let new = Builder::before(phi).phi(phi.ty());
            new.add_incoming(start, rest);
            new.add_incoming(from(phi, latch), latch);
            phi.replace_with(new);
        }
        let again = left_with(again);
        Builder::at_end(parting).branch(again, rest, first.block());
        Builder::at_end(rest).jump(header);
    }
}

impl<'m> Plan<'m> {
    /// If `condition` has `outcome` while a value that rises with the lanes is below a common bound: those two, and
    /// whether they are signed.
    fn rising_to_bound(
        &self,
        condition: Value<'m>,
        outcome: bool,
    ) -> Option<([Value<'m>; 2], bool)> {
        let (left, predicate, right) =
            condition.is(Opcode::ICmp).then(|| comparison(condition, outcome))?;
        let (index, predicate, bound) = if self.shape(right) == UNIFORM {
            (left, predicate, right)
        } else {
            (right, swapped(predicate), left)
        };
        let rises = self.stride_of(index).is_some_and(|it| (1..1 << 20).contains(&it))
            && bits_of(index) >= Some(32);
        (rises
            && self.shape(bound) == UNIFORM
            && matches!(predicate, Predicate::Ult | Predicate::Slt))
        .then_some(([index, bound], predicate == Predicate::Slt))
    }

    /// Whether a loop has only what is left after its copy, which is mostly one round or none.
    pub(super) fn is_remainder(&self, number: usize) -> bool {
        let earlier = |block: usize| self.graph.predecessors[block].first().copied();
        let latch = earlier(self.graph.preheader(number))
            .and_then(earlier)
            .map(|it| self.graph.blocks[it].terminator());
        latch.and_then(Value::previous).and_then(asked_of_all).is_some()
    }
}

impl<'m> Widener<'_, 'm> {
    pub(super) fn holds_in_all(&self, condition: Value<'m>) -> Value<'m> {
        let Some(([index, bound], is_signed)) = self.plan.rising_to_bound(condition, true) else {
            return self.module.bool(false);
        };
        let ((first, span), bound) = (self.span(index), self.builder.freeze(self.scalar(bound)));
        let (stem, less) =
            if is_signed { ("ssub.sat", Predicate::Slt) } else { ("usub.sat", Predicate::Ult) };
        self.builder.compare(
            less,
            first,
            self.builder.intrinsic(stem, &[bound, bound.ty().constant(span as u64)]),
        )
    }
}
