//! How each value differs from lane to lane.

use std::collections::{HashMap, HashSet};

use warpway_llvm::{Layout, Opcode, TypeKind, Value};

use super::agreed_rounds::asked_of_all;
use super::divergence::Divergence;
use super::graph::Graph;
use super::guesses::{self, Daring, Guess};
use super::interleave::Interleaved;
use super::restart::Restart;
use super::rounds::Rounds;
use crate::analysis::addresses::{offset_terms, slot_size};
use crate::analysis::effects::{is_block_operation, is_opaque};

/// What is known of a value in the lanes that compute it.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) enum Shape {
    /// Each lane has this much more than the one before, so the first lane's value stands for all.
    Linear(i64),
    Varying,
}

pub(super) const UNIFORM: Shape = Shape::Linear(0);

pub(super) struct Plan<'m> {
    pub(super) graph: Graph<'m>,
    pub(super) layout: Layout,
    pub(super) interleaved: Interleaved<'m>,
    shapes: HashMap<Value<'m>, Shape>,
    /// The instructions whose shapes rest on a guess, which the code must check.
    pub(super) guesses: HashMap<Value<'m>, Guess>,
    pub(super) divergence: Divergence,
}

impl<'m> Plan<'m> {
    /// `x` counts up with the lanes. `None` if the function gives up where that is not safe.
    pub(super) fn of(
        graph: Graph<'m>,
        x: Value<'m>,
        interleaved: Interleaved<'m>,
        row: Option<u64>,
        daring: Daring,
    ) -> Option<Plan<'m>> {
        let (restart, count) = (Restart::of(&graph.blocks), graph.blocks.len());
        let rounds = Rounds::of(&graph);
        let advice = guesses::Advice::of(&graph, row, daring);
        let mut plan = Plan {
            layout: x.module().layout(),
            interleaved,
            shapes: HashMap::from([(x, Shape::Linear(1))]),
            guesses: HashMap::new(),
            divergence: Divergence::of(&graph, &rounds, HashSet::new()),
            graph,
        };
        // A shape is first taken to be the best that it could be, and only ever gets worse.
        while plan.settle_values(&restart, &advice) | plan.settle_control(&rounds) {}
        let mut leaving = (0..count).filter(|&block| gives_up(&plan.graph, block));
        leaving
            .all(|block| plan.is_safe(&restart, plan.graph.blocks[block].terminator()))
            .then_some(plan)
    }

    fn is_safe(&self, restart: &Restart<'m>, place: Value<'m>) -> bool {
        let here = self.graph.numbers[&place.block()];
        restart.is_safe(place, |other| {
            let other = self.graph.numbers[&other];
            other < here && self.divergence.may_interleave(other, here)
        })
    }

    pub(super) fn shape(&self, value: Value<'m>) -> Shape {
        self.shapes.get(&value).copied().unwrap_or(UNIFORM)
    }

    pub(super) fn has_divergent_branch(&self, block: usize) -> bool {
        self.divergence.branches.contains(&block)
    }

    /// The innermost loop that lanes leave one by one, that holds `block` and does not hold `outside`.
    pub(super) fn divergent_loop_left(&self, block: usize, outside: usize) -> Option<usize> {
        self.divergence.loop_left(&self.graph, block, outside)
    }

    fn settle_values(&mut self, restart: &Restart<'m>, advice: &guesses::Advice<'m>) -> bool {
        let mut changed = false;
        for number in 0..self.graph.blocks.len() {
            for instruction in self.graph.blocks[number].instructions() {
                let old = self.shapes.get(&instruction).copied();
                if old == Some(Shape::Varying) {
                    continue;
                }
                let (mut new, mut guess) = (self.derive(instruction, number), None);
                if new == Shape::Varying
                    && let Some((shape, kind)) = advice.guess(self, instruction, number)
                    && self.is_safe(restart, instruction)
                {
                    (new, guess) = (shape, Some(kind));
                }
                if old.is_some_and(|old| old != new) {
                    (new, guess) = (Shape::Varying, None);
                }
                match guess {
                    Some(guess) => self.guesses.insert(instruction, guess),
                    None => self.guesses.remove(&instruction),
                };
                changed |= self.shapes.insert(instruction, new) != Some(new);
            }
        }
        changed
    }

    /// The shape that follows from those of the operands.
    fn derive(&self, instruction: Value<'m>, block: usize) -> Shape {
        use Opcode::{Alloca, Call, Phi};
        let is_uniform = || instruction.operands().all(|it| self.shape(it) == UNIFORM);
        match instruction.opcode() {
            Some(Phi) if self.divergence.is_join[block] => Shape::Varying,
            Some(Phi) => {
                let is_known =
                    |value: &Value<'m>| !value.is_instruction() || self.shapes.contains_key(value);
                let incoming = instruction
                    .incoming()
                    .into_iter()
                    .filter(|(_, from)| self.graph.numbers.contains_key(from));
                let shapes =
                    incoming.map(|(value, _)| value).filter(is_known).map(|it| self.shape(it));
                shapes.reduce(|a, b| if a == b { a } else { Shape::Varying }).unwrap_or(UNIFORM)
            }
            Some(Alloca) if self.interleaved.has_slot(instruction) => UNIFORM,
            Some(Alloca) => Shape::Linear(self.slot_stride(instruction) as i64),
            Some(Call) if asked_of_all(instruction).is_some() => UNIFORM,
            _ if is_opaque(instruction) || self.interleaved.slot_of(instruction).is_some() => {
                Shape::Varying
            }
            // Items that all write the same bytes need to do it only once.
            Some(Call) if is_block_operation(instruction) && !is_uniform() => Shape::Varying,
            _ if is_uniform() => UNIFORM,
            _ => self
                .stride(instruction)
                .map_or(Shape::Varying, |stride| linear(instruction, stride)),
        }
    }

    /// The bytes from one lane's copy of a stack slot to the next.
    pub(super) fn slot_stride(&self, slot: Value<'m>) -> u64 {
        slot_size(&self.layout, slot).unwrap_or(0).max(1).next_multiple_of(slot.align().into())
    }

    pub(super) fn stride_of(&self, value: Value<'m>) -> Option<i64> {
        if let Shape::Linear(stride) = self.shape(value) { Some(stride) } else { None }
    }

    fn stride(&self, instruction: Value<'m>) -> Option<i64> {
        use Opcode::{
            Add, Freeze, GetElementPtr, ICmp, IntToPtr, Mul, Or, PtrToInt, Select, Shl, Sub, Trunc,
            Xor,
        };
        let bits = bits(instruction)?;
        let of = |index| self.stride_of(instruction.operand(index));
        let constant = || instruction.operand(1).as_i64();
        Some(match instruction.opcode()? {
            Add => of(0)?.wrapping_add(of(1)?),
            Or if instruction.is_disjoint() => of(0)?.wrapping_add(of(1)?),
            Sub => of(0)?.wrapping_sub(of(1)?),
            Xor if constant()? == -1 => of(0)?.wrapping_neg(),
            Mul => of(0)?.wrapping_mul(constant()?),
            Shl => of(0)? << constant().filter(|by| (0..bits.into()).contains(by))?,
            Trunc | Freeze | PtrToInt => of(0)?,
            IntToPtr if self::bits(instruction.operand(0)) == Some(64) => of(0)?,
            Select if of(0)? == 0 && of(1)? == of(2)? => of(1)?,
            ICmp if guesses::is_equality(instruction) && of(0)? == of(1)? => 0,
            GetElementPtr => {
                let term = |sum: i64, (index, size): (Value<'m>, u64)| {
                    // A narrower index is extended, which is not linear where it wraps.
                    let stride = self
                        .stride_of(index)
                        .filter(|&it| it == 0 || self::bits(index) == Some(64))?;
                    Some(sum.wrapping_add(stride.wrapping_mul(size as i64)))
                };
                offset_terms(&self.layout, instruction).1.into_iter().try_fold(of(0)?, term)?
            }
            _ => return None,
        })
    }

    fn settle_control(&mut self, rounds: &Rounds) -> bool {
        let graph = &self.graph;
        let is_divergent = |&block: &usize| {
            graph.successors[block].len() == 2
                && self.shape(graph.blocks[block].terminator().operand(0)) != UNIFORM
        };
        let branches: HashSet<_> = (0..graph.blocks.len()).filter(is_divergent).collect();
        let has_changed = branches != self.divergence.branches;
        if has_changed {
            self.divergence = Divergence::of(graph, rounds, branches);
        }
        has_changed
    }
}

/// Whether a block's branch has a side that gives up, as against one that is never taken.
pub(super) fn gives_up(graph: &Graph<'_>, block: usize) -> bool {
    let is_taken = |it: &warpway_llvm::Block<'_>| {
        !it.first().is_some_and(|first| first.is(Opcode::Unreachable))
    };
    graph.blocks[block]
        .successors()
        .iter()
        .any(|it| !graph.numbers.contains_key(it) && is_taken(it))
}

/// The width of a pointer, or of an integer that has at most 64 bits.
pub(super) fn bits(value: Value<'_>) -> Option<u32> {
    match value.ty().kind() {
        TypeKind::Int(bits @ ..=64) => Some(bits),
        TypeKind::Pointer(_) => Some(64),
        _ => None,
    }
}

/// Strides wrap with their values.
fn linear(value: Value<'_>, stride: i64) -> Shape {
    let spare = 64 - bits(value).unwrap_or(64);
    match stride << spare >> spare {
        stride if stride != 0 && spare > 56 => Shape::Varying,
        stride => Shape::Linear(stride),
    }
}
