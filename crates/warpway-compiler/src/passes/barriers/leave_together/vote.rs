//! The scheme for uniform barriers.
//!
//! The *stops* are the collectives, and the branches that decide whether one is reached. From any
//! place there is just one next stop, whatever the item would have computed. The faulting item jumps
//! there, and tells the others.
//!
//! If the stop is a barrier or decides one, it gets a barrier. The item sets a flag before that, and
//! all read the flag after it. Two flags take turns, so that a fast item does not set the one that a
//! slow item has yet to read.
//!
//! Any other stop concerns only a subgroup, and gets a ballot. If one lane has faulted, the whole
//! subgroup goes on to the group's next stop as if each had.

use std::collections::{HashMap, HashSet};

use warpway_llvm::{Block, Builder, Value};

use super::spill::spill_across;
use super::{barrier, local_index, only_if};
use crate::analysis::flow::Loop;
use crate::analysis::graph::reachable_from;
use crate::analysis::uniformity::Uniformity;
use crate::ir::facts::UNIFORM;
use crate::ir::{
    self, Arithmetic, Builtin, OptionalPath, add_shared_block, cut_before, first_after_slots,
    is_collective,
};

/// Where items learn of a fault.
#[derive(Clone, Copy, PartialEq)]
enum Stop<'m> {
    Group(Value<'m>),
    /// With the number of the group's next stop, if it has one.
    Subgroup(Value<'m>, Option<usize>),
}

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

    // Each branch towards a fault, with the number of the stop that would have come next.
    let mut stops = Stops::of(kernel, &uniformity);
    let may_fail = |block: &Block<'_>| {
        uniformity.is_live(*block) && block.successors().iter().any(|to| failing.contains(to))
    };
    let branches = Vec::from_iter(
        kernel.blocks().into_iter().filter(may_fail).map(|it| (it.terminator(), stops.after(it))),
    );
    let add_collective = |stop| match stop {
        Stop::Group(at) if is_barrier(at) => stop,
        Stop::Group(at) => Stop::Group(barrier(&Builder::before(at))),
        Stop::Subgroup(at, onward) => {
            let ballot = Builtin::Ballot.call(&Builder::before(at), &[module.i32(0)]);
            ballot.callee().mark("convergent");
            Stop::Subgroup(ballot, onward)
        }
    };
    let voting: Vec<_> = stops.used.into_iter().map(add_collective).collect();
    let unwinds: Vec<_> =
        unwinds.into_iter().filter(|call| failing.contains(&call.block())).collect();
    let ballots = Vec::from_iter(
        voting
            .iter()
            .filter_map(|&it| if let Stop::Subgroup(call, _) = it { Some(call) } else { None }),
    );
    if ballots.len() < voting.len() {
        clear_flags(kernel);
        OptionalPath::Vote.note(module);
    }
    if !ballots.is_empty() {
        OptionalPath::SubgroupVote.note(module);
    }
    spill_across(kernel, &[Builtin::Barrier.calls(module), ballots].concat(), &|value| {
        uniformity.is_uniform(value)
    });
    if !voting.is_empty() {
        add_votes(kernel, &voting, &branches, &unwinds);
    }
}

fn is_barrier(instruction: Value<'_>) -> bool {
    Builtin::Barrier.is_called_by(instruction)
}

struct Stops<'a, 'm> {
    uniformity: &'a Uniformity<'m>,
    loops: Vec<Loop<'m>>,
    all: HashSet<Value<'m>>,
    of_group: HashSet<Value<'m>>,
    /// Those that a fault leads to. One of a subgroup comes after the group's that follows it.
    used: Vec<Stop<'m>>,
}

impl<'a, 'm> Stops<'a, 'm> {
    fn of(kernel: Value<'m>, uniformity: &'a Uniformity<'m>) -> Self {
        let find = |is_wanted: fn(Value<'_>) -> bool| {
            let calls = kernel.instructions().into_iter().filter(|&it| is_wanted(it));
            calls.chain(uniformity.deciding_branches(is_wanted)).collect()
        };
        Stops {
            uniformity,
            loops: uniformity.loops(),
            all: find(is_collective),
            of_group: find(is_barrier),
            used: Vec::new(),
        }
    }

    /// The number of the stop for a fault at the end of `block`, unless the kernel ends first.
    fn after(&mut self, block: Block<'m>) -> Option<usize> {
        // A stop is uniform, so all that come to it fault there or none does. A subgroup may have passed it by, though.
        if self.of_group.contains(&block.terminator()) {
            return None;
        }
        let of_group = self.first_of(&self.of_group, block).map(|it| self.number(Stop::Group(it)));
        let next = self.first_of(&self.all, block)?;
        if self.of_group.contains(&next) || self.all.contains(&block.terminator()) {
            of_group
        } else {
            Some(self.number(Stop::Subgroup(self.hoisted(next, block), of_group)))
        }
    }

    fn number(&mut self, stop: Stop<'m>) -> usize {
        self.used.iter().position(|&known| known == stop).unwrap_or_else(|| {
            self.used.push(stop);
            self.used.len() - 1
        })
    }

    /// The first of `stops` from the end of `block` on.
    fn first_of(&self, stops: &HashSet<Value<'m>>, block: Block<'m>) -> Option<Value<'m>> {
        let stop_in =
            |block: Block<'m>| block.instructions().into_iter().find(|it| stops.contains(it));
        let onward = |block| {
            if stop_in(block).is_some() { Vec::new() } else { self.uniformity.successors(block) }
        };
        reachable_from(self.uniformity.successors(block), onward).into_iter().find_map(stop_in)
    }

    /// The way into the outermost loop that holds `stop` and not `fault`, if that is a plain jump. So one ballot serves
    /// all the rounds of a reduction.
    fn hoisted(&self, stop: Value<'m>, fault: Block<'m>) -> Value<'m> {
        let way_in = |it: &Loop<'m>| {
            let sources = it.entries().into_iter().flat_map(Block::predecessors);
            match Vec::from_iter(sources.filter(|from| !it.inside.contains(from)))[..] {
                [only] if only.successors().len() == 1 => Some(only.terminator()),
                _ => None,
            }
        };
        let mut around = self
            .loops
            .iter()
            .filter(|it| it.inside.contains(&stop.block()) && !it.inside.contains(&fault));
        around.find_map(way_in).unwrap_or(stop)
    }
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
    voting: &[Stop<'m>],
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

    let mut entries = Vec::new();
    for &stop in voting {
        let (Stop::Group(call) | Stop::Subgroup(call, _)) = stop;
        let after = call.next().expect("a call does not end its block");
        let builder = Builder::at_end(after.split_before());
        let (usual, entry) =
            (call.block().predecessors()[0], call.block().insert_before("faulted"));
        let faulted = Builder::at_end(entry);
        if let Stop::Subgroup(_, onward) = stop {
            let has_faulted = Builder::before(call).phi(word);
            has_faulted.add_incoming(module.i32(0), usual);
            has_faulted.add_incoming(module.i32(1), entry);
            call.set_operand(0, has_faulted);
            builder.branch(
                builder.is_set(call),
                onward.map_or(leave, |number| entries[number]),
                after.block(),
            );
        } else {
            let offset = builder.load(word, turn, 4);
            let flag = builder.load(word, builder.offset_by(flags(&builder), offset), 4);
            builder.store(builder.xor(offset, module.i32(4)), turn, 4);
            builder.branch(builder.is_set(flag), leave, after.block());
            let flag = faulted.offset_by(flags(&faulted), faulted.load(word, turn, 4));
            Builtin::Signal.call(&faulted, &[flag, module.i32(1)]);
        }
        faulted.jump(call.block());
        entries.push(entry);
    }

    // Code that records a fault may be shared by branches with different stops ahead.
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
        let target = |number: Option<usize>| number.map_or(leave, |number| entries[number]);
        let switch = builder.switch(builder.load(word, next, 4), target(numbers.pop().flatten()));
        numbers.into_iter().for_each(|number| switch.add_case(number_of(number), target(number)));
    }
}
