//! Where an item can be abandoned and run again from its start, with nobody the wiser.
//!
//! Running it again repeats its stores, with the same values, as long as none of them has changed
//! what it reads. So an item is *spoilt* by a store to what it may have loaded before, and by any
//! atomic, volatile or unknown operation. A place is safe if no lane can have been spoilt by then,
//! on its own way there or on another that the lanes took first.

use std::collections::HashSet;

use warpway_llvm::{Block, Builder, Linkage, Opcode, Value, ValueKind};

use super::agreed_rounds::asked_of_all;
use crate::analysis::addresses::{accessed, origins};
use crate::analysis::effects::{is_block_operation, is_opaque};
use crate::analysis::graph::reachable_from;
use crate::ir::facts::has_attribute;
use crate::ir::{self, Mark, erase_from};

/// On a parameter whose memory no other parameter points into.
pub(in crate::targets::cpu) const DISTINCT: Mark = Mark::new("distinct");
const GIVE_UP: &str = "cpu.give_up";

pub(super) struct Restart<'m> {
    /// Each spoiling instruction, with the blocks that can follow its own.
    spoilers: Vec<(Value<'m>, HashSet<Block<'m>>)>,
}

impl<'m> Restart<'m> {
    /// Looks only at `blocks`: the others are never run.
    pub(super) fn of(blocks: &[Block<'m>]) -> Restart<'m> {
        let instructions: Vec<_> = blocks.iter().flat_map(|block| block.instructions()).collect();
        let reads: Vec<_> =
            instructions.iter().filter_map(|&it| Some((it, origins(read(it)?)))).collect();
        let mut spoilers = Vec::new();
        for (place, &instruction) in instructions.iter().enumerate() {
            let (written, block) = (written(instruction).map(origins), instruction.block());
            if written.is_none() && !is_opaque(instruction) || asked_of_all(instruction).is_some() {
                continue;
            }
            let before = set(reachable_from(block.predecessors(), Block::predecessors));
            let overwrites = |targets: &Vec<Value<'m>>| {
                reads.iter().any(|(load, sources)| {
                    sources.iter().any(|&a| targets.iter().any(|&b| may_overlap(a, b)))
                        && (before.contains(&load.block()) || instructions[..=place].contains(load))
                })
            };
            if is_opaque(instruction) || written.is_some_and(|targets| overwrites(&targets)) {
                let later = reachable_from(block.successors(), Block::successors);
                spoilers.push((instruction, set(later)));
            }
        }
        Restart { spoilers }
    }

    /// Whether all lanes can be abandoned just before `place`. `ran_first` says whether other lanes
    /// may have run a block that does not lead there.
    pub(super) fn is_safe(&self, place: Value<'m>, ran_first: impl Fn(Block<'m>) -> bool) -> bool {
        let block = place.block();
        self.spoilers.iter().all(|(spoiler, after)| match spoiler.block() == block {
            _ if after.contains(&block) => false,
            true => std::iter::successors(Some(place), |it| it.next()).any(|it| it == *spoiler),
            false => !ran_first(spoiler.block()),
        })
    }
}

fn set(blocks: Vec<Block<'_>>) -> HashSet<Block<'_>> {
    blocks.into_iter().collect()
}

fn read(instruction: Value<'_>) -> Option<Value<'_>> {
    let source = is_block_operation(instruction).then(|| instruction.operand(1));
    source
        .filter(|it| it.ty().is_pointer())
        .or(instruction.is(Opcode::Load).then(|| instruction.operand(0)))
}

fn written(instruction: Value<'_>) -> Option<Value<'_>> {
    let target = is_block_operation(instruction).then(|| instruction.operand(0));
    target.or(accessed(instruction).filter(|_| instruction.is(Opcode::Store)))
}

/// Whether a store through `target` may change what outlives the item and is read through `source`.
fn may_overlap<'m>(source: Value<'m>, target: Value<'m>) -> bool {
    let has = |pointer: Value<'m>, name: &str| {
        pointer.kind() == ValueKind::Argument && has_attribute(pointer, name)
    };
    let is_alone = |pointer| has(pointer, "noalias") || has(pointer, &DISTINCT.key());
    let is_named =
        |pointer: Value<'m>| pointer.kind() == ValueKind::Argument || pointer.is_symbol();
    let is_apart = source.is(Opcode::Alloca)
        || target.is(Opcode::Alloca)
        || source.is_read_only()
        || source != target
            && is_named(source)
            && is_named(target)
            && (is_alone(source) || is_alone(target));
    !is_apart
}

/// Sends the branches towards faults and other cold calls to a block that gives up, wherever that is
/// safe for one item. The optimiser then drops the cold code, and often moves the checks out of their loops.
pub(in crate::targets::cpu) fn cut_rare_paths<'m>(function: Value<'m>) {
    let blocks = function.reverse_postorder();
    let is_cold = |it: Value<'_>| it.called_function().is_some_and(|callee| callee.has("cold"));
    let cold = blocks.iter().copied().filter(|it| it.instructions().into_iter().any(is_cold));
    let mut cold = set(cold.collect());
    for &block in blocks.iter().rev() {
        let successors = block.successors();
        if !successors.is_empty() && successors.iter().all(|it| cold.contains(it)) {
            cold.insert(block);
        }
    }
    // A branch that must stay brings its cold code back, which may spoil others.
    let mut kept = HashSet::<Block<'m>>::new();
    let cut = loop {
        let is_cut =
            |from, to| cold.contains(&to) && !cold.contains(&from) && !kept.contains(&from);
        let next = |from: Block<'m>| {
            from.successors().into_iter().filter(|&to| !is_cut(from, to)).collect::<Vec<_>>()
        };
        let run = set(reachable_from([function.entry()], next));
        let run: Vec<_> = blocks.iter().copied().filter(|block| run.contains(block)).collect();
        let (restart, mut cut) = (Restart::of(&run), run);
        cut.retain(|&from| from.successors().into_iter().any(|to| is_cut(from, to)));
        let unsafe_ones: Vec<_> =
            cut.iter().filter(|it| !restart.is_safe(it.terminator(), |_| false)).collect();
        if unsafe_ones.is_empty() {
            break cut;
        }
        kept.extend(unsafe_ones);
    };
    for from in cut {
        for to in from.successors().into_iter().filter(|to| cold.contains(to)) {
            from.redirect(to, add_give_up(function));
            forget_edge(from, to);
        }
    }
}

/// Adds a block that gives up.
pub(super) fn add_give_up(function: Value<'_>) -> Block<'_> {
    let (module, block) = (function.module(), function.add_block("give.up"));
    let give_up = module.declare(&ir::own_name(GIVE_UP), module.void().function(&[]));
    ["cold", "noreturn", "nounwind"].into_iter().for_each(|flag| give_up.mark(flag));
    let builder = Builder::at_end(block);
    builder.call(give_up, &[]);
    builder.unreachable();
    block
}

/// Moves the body of `draft` to `wide`, for one item at a time, unless it gives up where that is
/// not safe. Returns whether it did.
pub(in crate::targets::cpu) fn adopt_as_one_lane<'m>(draft: Value<'m>, wide: Value<'m>) -> bool {
    let (module, blocks) = (draft.module(), draft.reverse_postorder());
    let (restart, instructions) = (Restart::of(&blocks), draft.instructions());
    let gives_up =
        |it: &Value<'_>| it.called_function().is_some_and(|it| it.name() == ir::own_name(GIVE_UP));
    let calls: Vec<_> = instructions.iter().copied().filter(gives_up).collect();
    if !calls.iter().all(|&call| restart.is_safe(call, |_| false)) {
        return false;
    }
    let returns = instructions.into_iter().filter(|it| it.is(Opcode::Ret));
    for (end, is_done) in
        returns.map(|it| (it, true)).chain(calls.into_iter().map(|it| (it, false)))
    {
        Builder::before(end).ret(Some(module.bool(is_done)));
        erase_from(end);
    }
    draft.move_blocks_to(wide);
    let parameters = draft.parameters().into_iter().zip(wide.parameters());
    parameters.for_each(|(old, new)| old.replace_uses(new));
    wide.set_linkage(Linkage::Internal);
    true
}

/// Rebuilds the phis of `to` without their entries for `from`.
fn forget_edge<'m>(from: Block<'m>, to: Block<'m>) {
    for phi in to.instructions().into_iter().take_while(|it| it.is(Opcode::Phi)) {
        let rebuilt = Builder::before(phi).phi(phi.ty());
        let rest = phi.incoming().into_iter().filter(|&(_, block)| block != from);
        rest.for_each(|(value, block)| rebuilt.add_incoming(value, block));
        phi.replace_with(rebuilt);
    }
}
