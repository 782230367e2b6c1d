//! What the branches on the way to a place have found out about its integers.

use std::collections::HashMap;

use warpway_llvm::{Block, Opcode, Predicate, Value};

use crate::analysis::flow::Flow;

/// A block, or the edge from it to one that follows.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct At<'m>(pub(crate) Block<'m>, pub(crate) Option<Block<'m>>);

/// That some value, plus `offset`, compares in this way with `other` on the edge `from`, `to`.
#[derive(Clone, Copy)]
pub(crate) struct Guard<'m> {
    pub(crate) offset: i64,
    pub(crate) predicate: Predicate,
    pub(crate) other: Value<'m>,
    pub(super) from: Block<'m>,
    to: Block<'m>,
    /// Whether there is no other way into `to`, but from behind it.
    is_entrance: bool,
}

pub(crate) struct Guards<'m> {
    pub(crate) flow: Flow<'m>,
    all: HashMap<Value<'m>, Vec<Guard<'m>>>,
}

impl<'m> Guards<'m> {
    pub(crate) fn of(function: Value<'m>) -> Guards<'m> {
        let mut guards = Guards { flow: Flow::of(function), all: HashMap::new() };
        for from in guards.flow.blocks.clone() {
            let (branch, &[then, otherwise]) = (from.terminator(), &from.successors()[..]) else {
                continue;
            };
            if !branch.is(Opcode::Br) || then == otherwise {
                continue;
            }
            for (to, outcome) in [(then, true), (otherwise, false)] {
                let flow = &guards.flow;
                let mut ways =
                    flow.predecessors[flow.numbers[&to]].iter().map(|&way| flow.blocks[way]);
                let is_entrance = !flow.dominates(to, from)
                    && ways.all(|way| way == from || flow.dominates(to, way));
                for (left, predicate, right) in comparisons(branch.operand(0), outcome) {
                    for (value, predicate, other) in
                        [(left, predicate, right), (right, swapped(predicate), left)]
                    {
                        let guard = Guard { offset: 0, predicate, other, from, to, is_entrance };
                        guards.add(value, guard);
                    }
                }
            }
        }
        guards
    }

    fn add(&mut self, value: Value<'m>, guard: Guard<'m>) {
        self.all.entry(value).or_default().push(guard);
        // LLVM tests both ends of a range at once, as `x - low < count`.
        if let Some(offset) = value.is(Opcode::Add).then(|| value.operand(1).as_i64()).flatten() {
            self.all.entry(value.operand(0)).or_default().push(Guard { offset, ..guard });
        }
    }

    /// Those about `value` that hold at a place.
    pub(crate) fn about(&self, value: Value<'m>, at: At<'m>) -> Vec<Guard<'m>> {
        let holds = |it: &Guard<'m>| {
            at == At(it.from, Some(it.to)) || it.is_entrance && self.flow.dominates(it.to, at.0)
        };
        self.all.get(&value).into_iter().flatten().copied().filter(holds).collect()
    }
}

/// A condition that is made of two others: those, and the outcome that both have if it has.
pub(super) fn junction(condition: Value<'_>) -> Option<([Value<'_>; 2], bool)> {
    let operand = |index| condition.operand(index);
    match condition.opcode()? {
        Opcode::And => Some(([operand(0), operand(1)], true)),
        Opcode::Or => Some(([operand(0), operand(1)], false)),
        Opcode::Select if operand(2).as_u64() == Some(0) => Some(([operand(0), operand(1)], true)),
        Opcode::Select if operand(1).as_u64() == Some(1) => Some(([operand(0), operand(2)], false)),
        _ => None,
    }
}

/// The comparison that holds if this one has `outcome`.
pub(crate) fn comparison(condition: Value<'_>, outcome: bool) -> (Value<'_>, Predicate, Value<'_>) {
    let predicate = if outcome { condition.predicate() } else { negated(condition.predicate()) };
    (condition.operand(0), predicate, condition.operand(1))
}

/// Some comparisons that hold if `condition` has `outcome`.
fn comparisons(condition: Value<'_>, outcome: bool) -> Vec<(Value<'_>, Predicate, Value<'_>)> {
    const MOST: usize = 32;
    let (mut found, mut pending) = (Vec::new(), vec![condition]);
    for _ in 0..MOST {
        let Some(condition) = pending.pop() else { break };
        found.extend(condition.is(Opcode::ICmp).then(|| comparison(condition, outcome)));
        let parts = junction(condition).filter(|&(_, both)| both == outcome);
        pending.extend(parts.into_iter().flat_map(|(parts, _)| parts));
    }
    found
}

fn other_of(predicate: Predicate, pairs: &[[Predicate; 2]]) -> Predicate {
    let pair = pairs.iter().find(|pair| pair.contains(&predicate));
    pair.map_or(predicate, |pair| pair[usize::from(pair[0] == predicate)])
}

fn negated(predicate: Predicate) -> Predicate {
    use Predicate::*;
    other_of(predicate, &[[Eq, Ne], [Ult, Uge], [Ule, Ugt], [Slt, Sge], [Sle, Sgt]])
}

/// The same comparison, with its sides exchanged.
pub(crate) fn swapped(predicate: Predicate) -> Predicate {
    use Predicate::*;
    other_of(predicate, &[[Ult, Ugt], [Ule, Uge], [Slt, Sgt], [Sle, Sge]])
}
