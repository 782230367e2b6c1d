//! Gives every loop one entry, because OpenCL leaves it to each driver whether to take others.
//! LLVM 22's `fix-irreducible` leaves invalid phis on some inputs, so we route the edges ourselves.
//!
//! ```text
//! before:  start -> a, b    a -> b    b -> a
//! after:   start -> guard   guard -> a, b    a -> guard    b -> guard
//! ```

use std::collections::HashSet;

use warpway_llvm::{Block, Builder, Module, Value};

use crate::Result;
use crate::analysis::graph::components;

pub(super) fn make_reducible(module: &mut Module) -> Result<()> {
    module.run_passes("function(unreachableblockelim)", None)?;
    let (fine, tangled): (Vec<_>, Vec<_>) =
        module.definitions().into_iter().partition(|&it| is_reducible(it));
    if tangled.is_empty() {
        return Ok(());
    }
    // With values in memory, edges can be moved freely. LLVM's passes leave `optnone` alone.
    fine.into_iter().for_each(|function| function.mark("optnone"));
    module.run_passes("function(reg2mem)", None)?;
    for function in module.definitions().into_iter().filter(|it| !it.has("optnone")) {
        while let Some(entries) = several_entries(function) {
            add_guard(function, &entries);
        }
    }
    module.run_passes("function(mem2reg)", None)?;
    module.definitions().into_iter().for_each(|function| function.unmark("optnone"));
    Ok(())
}

pub(super) fn is_reducible(function: Value<'_>) -> bool {
    several_entries(function).is_none()
}

/// The entries of an outermost loop that has more than one.
fn several_entries(function: Value<'_>) -> Option<Vec<Block<'_>>> {
    let mut cycles = components([function.entry()], Block::successors);
    while let Some(cycle) = cycles.pop() {
        if cycle.len() > 1 {
            let mut inside: HashSet<_> = cycle.iter().copied().collect();
            let is_entry =
                |block: &Block<'_>| block.predecessors().iter().any(|from| !inside.contains(from));
            let (entries, rest): (Vec<_>, Vec<_>) = cycle.into_iter().partition(is_entry);
            if entries.len() > 1 {
                return Some(entries);
            }
            inside.remove(&entries[0]);
            cycles.extend(components(rest, |block| {
                block.successors().into_iter().filter(|it| inside.contains(it)).collect()
            }));
        }
    }
    None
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
