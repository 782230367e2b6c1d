//! The scheme for uniform barriers.
//!
//! The *stops* are the collectives, and the branches that decide whether one is reached. From any
//! place there is just one next stop, whatever the item would have computed. Where a fault's next
//! stop is no barrier, one is put before it. The faulting item sets a flag and jumps to that
//! barrier, after which all read the flag. Two flags take turns, so that a fast item does not set
//! the one that a slow item has yet to read.

use std::collections::{HashMap, HashSet};

use warpway_llvm::{Block, Builder, Value};

use super::spill::spill_across;
use super::{barrier, local_index, only_if};
use crate::analysis::graph::reachable_from;
use crate::analysis::uniformity::Uniformity;
use crate::ir::facts::UNIFORM;
use crate::ir::{
    self, Arithmetic, Builtin, OptionalPath, add_shared_block, cut_before, first_after_slots,
    is_collective,
};

pub(super) fn vote(kernel: Value<'_>) {
    let module = kernel.module();
    // The whole group comes to each, so it can wait for the whole group.
    for call in Builtin::SubgroupBarrier.calls(module) {
        call.replace_with(barrier(&Builder::before(call)));
    }
    let uniformity = Uniformity::of(kernel);
    let unwinds = Builtin::Unwind.calls(module);
    let failing = reachable_from(unwinds.iter().map(|call| call.block()), |block| {
        block.predecessors().into_iter().filter(|&it| !uniformity.is_live(it)).collect::<Vec<_>>()
    });
    let failing: HashSet<_> =
        failing.into_iter().filter(|&block| !uniformity.is_live(block)).collect();

    // Each branch towards a fault, with the number of the barrier that would have come next.
    let deciding: HashSet<_> = uniformity.deciding_branches().into_iter().collect();
    let (mut stops, mut branches) = (Vec::new(), Vec::new());
    for block in kernel.blocks().into_iter().filter(|&block| uniformity.is_live(block)) {
        if block.successors().iter().any(|successor| failing.contains(successor)) {
            let number = next_stop(&uniformity, &deciding, block).map(|stop| {
                stops.iter().position(|&known| known == stop).unwrap_or_else(|| {
                    stops.push(stop);
                    stops.len() - 1
                })
            });
            branches.push((block.terminator(), number));
        }
    }
    let voting: Vec<_> = stops
        .into_iter()
        .map(|stop| {
            if Builtin::Barrier.is_called_by(stop) { stop } else { barrier(&Builder::before(stop)) }
        })
        .collect();
    let unwinds: Vec<_> =
        unwinds.into_iter().filter(|call| failing.contains(&call.block())).collect();
    if !voting.is_empty() {
        clear_flags(kernel);
    }
    spill_across(kernel, &Builtin::Barrier.calls(module), &|value| uniformity.is_uniform(value));
    if !voting.is_empty() {
        add_votes(kernel, &voting, &branches, &unwinds);
        OptionalPath::Vote.note(module);
    }
}

/// The first stop from the end of `block` on, unless the kernel ends first.
fn next_stop<'m>(
    uniformity: &Uniformity<'m>,
    deciding: &HashSet<Value<'m>>,
    block: Block<'m>,
) -> Option<Value<'m>> {
    if deciding.contains(&block.terminator()) {
        // It is uniform, so all items fault here or none does.
        return None;
    }
    let stop_in = |block: Block<'m>| {
        block.instructions().into_iter().find(|&it| is_collective(it) || deciding.contains(&it))
    };
    let onward =
        |block| if stop_in(block).is_some() { Vec::new() } else { uniformity.successors(block) };
    reachable_from(uniformity.successors(block), onward).into_iter().find_map(stop_in)
}

fn flags<'m>(builder: &Builder<'m>) -> Value<'m> {
    let module = builder.module();
    let accessor = ir::own_function(module, "shared.flags.address")
        .unwrap_or_else(|| add_shared_block(module, "flags", 8, 8));
    builder.call(accessor, &[])
}

fn clear_flags(kernel: Value<'_>) {
    let module = kernel.module();
    let start = barrier(&Builder::before(first_after_slots(kernel)));
    only_if(
        start,
        |builder| builder.equal(local_index(builder), module.i64(0)),
        |builder| {
            builder.store(module.i64(0), flags(builder), 8);
        },
    );
}

fn add_votes<'m>(
    kernel: Value<'m>,
    voting: &[Value<'m>],
    branches: &[(Value<'m>, Option<usize>)],
    unwinds: &[Value<'m>],
) {
    let (module, word) = (kernel.module(), kernel.module().int(32));
    let [turn, next] = ["turn", "next"].map(|name| {
        let slot = Builder::at_start(kernel).alloca(word, 4);
        slot.set_name(name);
        slot
    });
    UNIFORM.put_on(turn);
    Builder::before(first_after_slots(kernel)).store(module.i32(0), turn, 4);
    let leave = kernel.add_block("leave");
    Builder::at_end(leave).ret(None);

    let mut entries = HashMap::new();
    for (number, &barrier) in voting.iter().enumerate() {
        let after = barrier.next().expect("a call does not end its block");
        let builder = Builder::at_end(after.split_before());
        let offset = builder.load(word, turn, 4);
        let flag = builder.load(word, builder.offset_by(flags(&builder), offset), 4);
        builder.store(builder.xor(offset, module.i32(4)), turn, 4);
        builder.branch(builder.differ(flag, module.i32(0)), leave, after.block());

        let entry = barrier.block().insert_before("faulted");
        let builder = Builder::at_end(entry);
        let flag = builder.offset_by(flags(&builder), builder.load(word, turn, 4));
        Builtin::Signal.call(&builder, &[flag, module.i32(1)]);
        builder.jump(barrier.block());
        entries.insert(number, entry);
    }

    // Code that records a fault may be shared by branches with different barriers ahead.
    let number_of =
        |number: Option<usize>| module.i32(number.map_or(u32::MAX, |number| number as u32));
    for &(branch, number) in branches {
        Builder::before(branch).store(number_of(number), next, 4);
    }
    let sources: HashMap<_, _> =
        branches.iter().map(|&(branch, number)| (branch.block(), number)).collect();
    for &unwind in unwinds {
        let earlier = reachable_from([unwind.block()], |it| {
            if sources.contains_key(&it) { Vec::new() } else { it.predecessors() }
        });
        let mut numbers: Vec<_> =
            earlier.iter().filter_map(|block| sources.get(block).copied()).collect();
        numbers.sort_unstable();
        numbers.dedup();
        let builder = cut_before(unwind);
        let target = |number: Option<usize>| number.map_or(leave, |number| entries[&number]);
        let switch = builder.switch(builder.load(word, next, 4), target(numbers.pop().flatten()));
        numbers.into_iter().for_each(|number| switch.add_case(number_of(number), target(number)));
    }
}
