//! Makes all barriers one, at the end of a loop's round, where items could otherwise come to one in different rounds.
//!
//! All items of a group come to the same barriers in the same order. But a GPU runs a loop's rounds in step, so they
//! come together only if every way from one barrier to the next goes round each loop equally often. The ways that
//! faults take need not, and the optimiser may have joined two loops.
//!
//! ```text
//! before:  a: barrier; ..; br b        after:  next: switch %last, start, a, b
//!          b: barrier; ..; br a                a: ..; %last = b; br meet
//!                                              meet: barrier; br next
//! ```

use std::collections::HashSet;

use warpway_llvm::{Block, Builder, Module, Value};

use crate::Result;
use crate::analysis::flow::Flow;
use crate::analysis::graph::reachable_from;
use crate::ir::{self, Builtin, OptionalPath};

/// Only the kernel has barriers. Afterwards it may have loops with several entries, but none with a barrier.
pub(super) fn gather_barriers(module: &mut Module) -> Result<()> {
    for barrier in Builtin::Barrier.calls(module) {
        for first in [barrier, barrier.next().expect("a call does not end its block")] {
            Builder::at_end(first.split_before()).jump(first.block());
        }
    }
    let name = ir::kernel(module).name();
    module.run_passes_on(|function| function.name() == name, "reg2mem", None)?;
    OptionalPath::GatheredBarriers.note(module);
    route_through_one(module);
    Ok(module.run_passes("function(mem2reg)", None)?)
}

/// Each barrier has a block to itself, and the kernel's values are in memory.
fn route_through_one(module: &Module) {
    let (kernel, word) = (ir::kernel(module), module.int(32));
    let (last, first) = (Builder::at_start(kernel).alloca(word, 4), ir::first_after_slots(kernel));
    let [next, meet] = ["next", "meet"].map(|name| kernel.add_block(name));
    let builder = Builder::at_end(first.split_before());
    builder.store(module.i32(0), last, 4);
    builder.jump(next);
    let builder = Builder::at_end(next);
    let (switch, barriers) = (
        builder.switch(builder.load(word, last, 4), first.block()),
        Builtin::Barrier.calls(module),
    );
    let builder = Builder::at_end(meet);
    builder.copy(barriers[0]);
    builder.jump(next);
    for (number, barrier) in (1..).zip(barriers) {
        let after = barrier.block().successors()[0];
        switch.add_case(module.i32(number), after);
        barrier.block().redirect(after, meet);
        barrier.replace_with(Builder::before(barrier).store(module.i32(number), last, 4));
    }
}

pub(super) fn keep_barriers_in_step(module: &mut Module) -> Result<()> {
    if may_fall_out_of_step(ir::kernel(module)) { gather_barriers(module) } else { Ok(()) }
}

pub(super) fn has_barrier(block: &Block<'_>) -> bool {
    block.instructions().into_iter().any(|it| Builtin::Barrier.is_called_by(it))
}

fn may_fall_out_of_step(kernel: Value<'_>) -> bool {
    let barriers: HashSet<_> =
        Builtin::Barrier.calls(kernel.module()).into_iter().map(Value::block).collect();
    if barriers.is_empty() {
        return false;
    }
    let onward = |block| !barriers.contains(&block);
    Flow::of(kernel)
        .loops()
        .iter()
        .filter(|cycle| cycle.blocks.iter().any(|it| barriers.contains(it)))
        .any(|cycle| {
            let (header, latches) = (cycle.blocks[0], cycle.latches());
            // What `start` leads to in this round of the loop, up to the next barriers.
            let ahead = |start| {
                let next = |from| {
                    Block::successors(from)
                        .into_iter()
                        .filter(move |&to| to != header || !cycle.inside.contains(&from))
                };
                reachable_from(next(start), |block| next(block).filter(move |_| onward(block)))
            };
            let ends_round = |start, ahead: &[_]| {
                latches.iter().any(|&it| it == start || onward(it) && ahead.contains(&it))
            };
            let early = if onward(header) { ahead(header) } else { vec![header] };
            let has_two_ways = |&start: &_| {
                let ahead = ahead(start);
                ends_round(start, &ahead)
                    && ahead
                        .iter()
                        .any(|it| !onward(*it) && cycle.inside.contains(it) && early.contains(it))
            };
            cycle.entries().len() > 1
                || onward(header) && ends_round(header, &early)
                || cycle.blocks.iter().filter(|it| barriers.contains(it)).any(has_two_ways)
        })
}
