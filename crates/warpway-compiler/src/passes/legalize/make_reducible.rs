//! Gives every loop one entry, because OpenCL leaves it to each driver whether to take others.
//! LLVM 22's `fix-irreducible` leaves invalid phis on some inputs, so we route the edges ourselves.
//!
//! A guard would hide from the driver that a barrier is uniform, so a loop with a barrier is instead
//! entered at the barrier, through copies of the blocks that lead there.
//!
//! ```text
//! before:  start -> a, b    a -> b    b -> a
//! after:   start -> guard   guard -> a, b    a -> guard    b -> guard
//! ```

use std::collections::{HashMap, HashSet};

use warpway_llvm::{Block, Builder, Module, Value};

use crate::analysis::flow::Flow;
use crate::analysis::graph::reachable_from;
use crate::ir::Builtin;
use crate::{Error, Result};

pub(super) fn make_reducible(module: &mut Module) -> Result<()> {
    module.run_passes("function(unreachableblockelim)", None)?;
    if module.definitions().into_iter().all(is_reducible) {
        return Ok(());
    }
    // With values in memory, edges can be moved freely.
    module.run_passes_on(|function| !is_reducible(function), "reg2mem", None)?;
    for function in module.definitions() {
        while let Some((entries, blocks)) = several_entries(function) {
            match blocks.iter().any(has_barrier) {
                true => copy_ways_in(&entries, &blocks)?,
                false => add_guard(function, &entries),
            }
        }
    }
    debug_assert!(module.definitions().into_iter().all(is_reducible));
    Ok(module.run_passes("function(mem2reg)", None)?)
}

fn is_reducible(function: Value<'_>) -> bool {
    several_entries(function).is_none()
}

/// The entries and the blocks of an outermost loop that has more than one entry.
fn several_entries(function: Value<'_>) -> Option<(Vec<Block<'_>>, Vec<Block<'_>>)> {
    Flow::of(function).loops().into_iter().find_map(|cycle| {
        let entries = Some(cycle.entries()).filter(|entries| entries.len() > 1)?;
        let rest = cycle.blocks.iter().filter(|block| !entries.contains(block));
        Some((entries.clone(), entries.iter().chain(rest).copied().collect()))
    })
}

/// Makes each edge to one of `entries` note where it was going, and go to one new block.
fn add_guard<'m>(function: Value<'m>, entries: &[Block<'m>]) {
    let (module, guard) = (function.module(), function.add_block("guard"));
    let wanted = Builder::at_start(function).alloca(module.int(32), 4);
    for (number, &entry) in (0..).zip(entries) {
        for from in entry.predecessors() {
            if from.successors().contains(&entry) {
                let edge = guard.insert_before("edge");
                from.redirect(entry, edge);
                Builder::at_end(edge).store(module.i32(number), wanted, 4);
                Builder::at_end(edge).jump(guard);
            }
        }
    }
    let builder = Builder::at_end(guard);
    let switch = builder.switch(builder.load(module.int(32), wanted, 4), entries[0]);
    (0..)
        .zip(entries)
        .skip(1)
        .for_each(|(number, &entry)| switch.add_case(module.i32(number), entry));
}

fn has_barrier(block: &Block<'_>) -> bool {
    block.instructions().into_iter().any(|it| Builtin::Barrier.is_called_by(it))
}

/// Makes one block the loop's only entry, without copying a barrier.
fn copy_ways_in<'m>(entries: &[Block<'m>], blocks: &[Block<'m>]) -> Result<()> {
    let inside: HashSet<_> = blocks.iter().copied().collect();
    let before = |header: Block<'m>| {
        let is_passed = |it: &Block<'m>| *it != header && inside.contains(it);
        reachable_from(entries.iter().copied().filter(is_passed), |it| {
            it.successors().into_iter().filter(is_passed)
        })
    };
    let headers = blocks.iter().copied().filter(has_barrier).chain(blocks.iter().copied());
    let Some(originals) = headers.map(before).find(|it| !it.iter().any(has_barrier)) else {
        return Err(Error::Input(
            "on this target a loop with barriers cannot be entered at several of them".into(),
        ));
    };
    let outside = entries.iter().flat_map(|it| it.predecessors()).filter(|it| !inside.contains(it));
    let mut sources: Vec<_> = outside.collect();
    let copies: HashMap<_, _> =
        originals.iter().map(|&it| (it, it.insert_before("copy"))).collect();
    for original in &originals {
        let (builder, mut values) = (Builder::at_end(copies[original]), HashMap::new());
        for instruction in original.instructions() {
            let copy = builder.copy(instruction);
            for (index, operand) in (0..).zip(instruction.operands()) {
                values.get(&operand).into_iter().for_each(|&new| copy.set_operand(index, new));
            }
            values.insert(instruction, copy);
        }
        sources.push(copies[original]);
    }
    for source in sources {
        for target in source.successors() {
            copies.get(&target).into_iter().for_each(|&copy| source.redirect(target, copy));
        }
    }
    Ok(())
}
