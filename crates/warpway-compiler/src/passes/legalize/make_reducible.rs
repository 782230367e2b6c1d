//! Gives every loop one entry, because OpenCL leaves it to each driver whether to take others.
//! LLVM 22's `fix-irreducible` leaves invalid phis on some inputs, so we route the edges ourselves.
//!
//! A guard would hide from the driver that a barrier is uniform, so a loop with a barrier is instead
//! entered at the barrier, through copies of the blocks that lead there. Where that would copy another barrier, all
//! are first gathered into one.
//!
//! ```text
//! before:  start -> a, b    a -> b    b -> a
//! after:   start -> guard   guard -> a, b    a -> guard    b -> guard
//! ```

use std::collections::{HashMap, HashSet};

use warpway_llvm::{Block, Builder, Module, Opcode, Value};

use super::gather_barriers::{gather_barriers, has_barrier};
use crate::Result;
use crate::analysis::addresses::is_whole_variable;
use crate::analysis::flow::Flow;
use crate::analysis::graph::reachable_from;

pub(super) fn make_reducible(module: &mut Module) -> Result<()> {
    module.run_passes("function(unreachableblockelim)", None)?;
    if module.definitions().into_iter().all(is_reducible) {
        return Ok(());
    }
    // With values in memory, edges can be moved freely.
    module.run_passes_on(|function| !is_reducible(function), "reg2mem", None)?;
    let mut is_done = true;
    for function in module.definitions().into_iter().filter(|&it| !is_reducible(it)) {
        let live = live_slots(function);
        while let Some((entries, blocks)) = several_entries(function).filter(|_| is_done) {
            match blocks.iter().any(has_barrier) {
                true => is_done = copy_ways_in(&entries, &blocks).is_some(),
                false => add_guard(function, &entries, &live),
            }
        }
    }
    module.run_passes("function(mem2reg)", None)?;
    if is_done { Ok(()) } else { gather_barriers(module).and_then(|()| make_reducible(module)) }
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

/// For each block, the slots that hold a value which may still be loaded.
fn live_slots(function: Value<'_>) -> HashMap<Block<'_>, Vec<Value<'_>>> {
    let mut live: HashMap<_, _> =
        function.blocks().into_iter().map(|block| (block, Vec::new())).collect();
    for slot in function.entry().instructions().into_iter().filter(|&it| is_whole_variable(it)) {
        let (loads, stores): (Vec<_>, Vec<_>) =
            slot.users().into_iter().partition(|it| it.is(Opcode::Load));
        if loads.iter().any(|it| it.is_volatile()) {
            continue;
        }
        let storing: HashSet<_> = stores.iter().map(|it| it.block()).collect();
        let is_exposed = |load: &Value<'_>| {
            !storing.contains(&load.block())
                || std::iter::successors(load.previous(), |it| it.previous())
                    .all(|it| stores.iter().all(|store| *store != it))
        };
        let earlier =
            |block| Block::predecessors(block).into_iter().filter(|it| !storing.contains(it));
        let blocks =
            reachable_from(loads.into_iter().filter(is_exposed).map(Value::block), earlier);
        blocks.into_iter().for_each(|block| live.entry(block).or_default().push(slot));
    }
    live
}

/// Makes each edge to one of `entries` note where it was going, and go to one new block. The edge also ends the life
/// of what only the other entries need, which would otherwise seem to be live on all ways to it.
fn add_guard<'m>(
    function: Value<'m>,
    entries: &[Block<'m>],
    live: &HashMap<Block<'m>, Vec<Value<'m>>>,
) {
    let all = reachable_from(
        entries.iter().filter_map(|entry| live.get(entry)).flatten().copied(),
        |_| None,
    );
    let (module, guard) = (function.module(), function.add_block("guard"));
    let wanted = Builder::at_start(function).alloca(module.int(32), 4);
    for (number, &entry) in (0..).zip(entries) {
        // A copy has the slots of its original, which are not known here.
        let own: Option<HashSet<_>> = live.get(&entry).map(|slots| slots.iter().copied().collect());
        let dead = Vec::from_iter(
            all.iter().filter(|slot| own.as_ref().is_some_and(|own| !own.contains(slot))),
        );
        for from in entry.predecessors() {
            if from.successors().contains(&entry) {
                let edge = guard.insert_before("edge");
                from.redirect(entry, edge);
                Builder::at_end(edge).store(module.i32(number), wanted, 4);
                dead.iter().for_each(|&&slot| {
                    _ = Builder::at_end(edge).store(
                        slot.allocated_type().zero(),
                        slot,
                        slot.align(),
                    )
                });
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

/// Makes one block the loop's only entry, without copying a barrier.
fn copy_ways_in<'m>(entries: &[Block<'m>], blocks: &[Block<'m>]) -> Option<()> {
    let inside: HashSet<_> = blocks.iter().copied().collect();
    let before = |header: Block<'m>| {
        let is_passed = |it: &Block<'m>| *it != header && inside.contains(it);
        reachable_from(entries.iter().copied().filter(is_passed), |it| {
            it.successors().into_iter().filter(is_passed)
        })
    };
    let headers = blocks.iter().copied().filter(has_barrier).chain(blocks.iter().copied());
    let originals = headers.map(before).find(|it| !it.iter().any(has_barrier))?;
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
    Some(())
}
