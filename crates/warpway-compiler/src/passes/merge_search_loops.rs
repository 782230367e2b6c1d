//! Makes one loop of `for x in items.filter(..)`. It comes as two, an inner one that searches and an
//! outer one that goes on from there, and LLVM can then count the rounds of neither. As one it is
//! unrolled and vectorised like the loop with an `if` that it stands for.
//!
//! ```text
//! before:  outer:  %from = phi [ 0, %start ], [ %next, %work ]
//!                  br label %inner
//!          inner:  %k = phi [ %from, %outer ], [ %next, %test ]
//! after:   outer:  %k = phi [ 0, %start ], [ %again, %round ]
//!          round:  %again = phi [ %next, %test ], [ %next, %work ]
//! ```

use std::collections::HashSet;

use warpway_llvm::{Block, Builder, Module, Opcode, Value};

use crate::analysis::flow::Flow;

pub(crate) fn merge_search_loops(module: &Module) {
    for function in module.definitions() {
        for outer in function.reverse_postorder().into_iter().rev() {
            if let Some(inner) = searching_loop(outer) {
                merge(outer, inner);
            }
        }
    }
}

fn phis(block: Block<'_>) -> Vec<Value<'_>> {
    std::iter::successors(block.first(), |it| it.next())
        .take_while(|it| it.is(Opcode::Phi))
        .collect()
}

fn incoming_from<'m>(phi: Value<'m>, from: Block<'m>) -> Value<'m> {
    phi.incoming().into_iter().find(|it| it.1 == from).expect("it is a predecessor").0
}

/// The blocks before `head` that can be reached only through it.
fn latches(head: Block<'_>) -> Vec<Block<'_>> {
    let flow = Flow::of(head.function());
    let is_behind =
        |from: &Block<'_>| !flow.numbers.contains_key(from) || flow.dominates(head, *from);
    head.predecessors().into_iter().filter(is_behind).collect()
}

/// The head of a loop to which the head `outer` does nothing but hand on its counters.
fn searching_loop(outer: Block<'_>) -> Option<Block<'_>> {
    let ([inner], own) = (<[_; 1]>::try_from(outer.successors()).ok()?, phis(outer));
    let counters = phis(inner);
    let hands_on = inner != outer
        && outer.instructions().len() == own.len() + 1
        && !counters.is_empty()
        && counters.iter().all(|&it| own.contains(&incoming_from(it, outer)));
    let are_nested = || {
        let (rounds, searches) = (latches(outer), latches(inner));
        let is_plain = |it: &Block<'_>| it.terminator().is(Opcode::Br);
        let all: HashSet<_> = rounds.iter().chain(&searches).collect();
        !rounds.is_empty()
            && searches.len() + 1 == inner.predecessors().len()
            && !searches.is_empty()
            && all.len() == rounds.len() + searches.len()
            && all.into_iter().all(is_plain)
    };
    (hands_on && are_nested()).then_some(inner)
}

/// Sends both loops round through one block. With two ways back, LLVM would part them again.
fn merge<'m>(outer: Block<'m>, inner: Block<'m>) {
    let (rounds, searches) = (latches(outer), latches(inner));
    let round = outer.function().add_block("round");
    let (own, counters) = (phis(outer), phis(inner));
    // A counter starts where its phi in `outer` does, but only the counter moves in a search.
    let pairs = own.iter().map(|&it| (it, it));
    let pairs = pairs.chain(counters.iter().map(|&it| (it, incoming_from(it, outer))));
    let merge_one = |(old, start): (Value<'m>, Value<'m>)| {
        let (new, again) =
            (Builder::before(own[0]).phi(old.ty()), Builder::at_end(round).phi(old.ty()));
        for (value, from) in start.incoming() {
            if rounds.contains(&from) { again } else { new }.add_incoming(value, from);
        }
        for &from in &searches {
            again.add_incoming(if old == start { old } else { incoming_from(old, from) }, from);
        }
        new.add_incoming(again, round);
        (old, new)
    };
    let merged: Vec<_> = pairs.map(merge_one).collect();
    merged.into_iter().for_each(|(old, new)| old.replace_with(new));
    Builder::at_end(round).jump(outer);
    rounds.into_iter().for_each(|it| it.redirect(outer, round));
    searches.into_iter().for_each(|it| it.redirect(inner, round));
}
