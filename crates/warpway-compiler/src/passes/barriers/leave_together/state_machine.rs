//! The scheme for barriers that are not proved uniform: one barrier in a loop.
//!
//! Each item runs until it comes to a collective, faults or ends, notes which, and goes to the one
//! barrier. There all learn, from a word of shared memory, what the others have come to. Collectives
//! are told apart by their source location, so the copies that a front end makes of one are equal.
//!
//! The loop has one way in and one way round, and every round passes the barrier. So the barrier
//! is uniform also to a compiler that sees only the shape, and to hardware that runs items in step.

use warpway_llvm::{Builder, Opcode, Value};

use super::spill::spill_across;
use super::{barrier, local_index, only_if};
use crate::ir::{
    Arithmetic, Builtin, OptionalPath, add_shared_block, cut_before, first_after_slots,
    is_collective,
};

/// An item's state has one of these, and at a collective that one's key and the key's complement.
const FAULTED: u32 = 1 << 31;
const ENDED: u32 = 1 << 30;
const AT_BARRIER: u32 = 1 << 29;
const AT_SUBGROUP: u32 = 1 << 28;
const KEY_BITS: u32 = 14;
const KEY: u32 = (1 << KEY_BITS) - 1;

/// Where an item goes in a round, beside the numbers of the collectives.
const START: u32 = u32::MAX - 1;
const WAIT: u32 = u32::MAX;

/// A round's words: one for the group, then one for each subgroup. Three sets take turns: while one
/// is read and the next is written, the third is cleared.
const SET: u64 = 4 * (1 + 32);

pub(super) fn state_machine(kernel: Value<'_>) {
    let (module, word) = (kernel.module(), kernel.module().int(32));
    let collectives: Vec<_> =
        kernel.instructions().into_iter().filter(|&it| is_collective(it)).collect();
    OptionalPath::StateMachine.note(module);
    let has_subgroups = !Builtin::SubgroupBarrier.calls(module).is_empty();
    spill_across(kernel, &collectives, &|_| false);
    let slots = ["state", "resume", "next", "set", "diverged"];
    let [state, resume, next, set, diverged] = slots.map(|name| {
        let slot = Builder::at_start(kernel).alloca(word, 4);
        slot.set_name(name);
        slot
    });
    for call in Builtin::Diverged.calls(module) {
        let builder = Builder::before(call);
        call.replace_with(builder.differ(builder.load(word, diverged, 4), module.i32(0)));
    }

    let [meet, decide, go_on, leave] =
        ["meet", "decide", "go_on", "leave"].map(|name| kernel.add_block(name));
    let arrive = |builder: Builder<'_>, bits: u32| {
        builder.store(module.i32(bits), state, 4);
        builder.jump(meet);
    };
    for ret in kernel.instructions().into_iter().filter(|it| it.is(Opcode::Ret)) {
        let builder = Builder::at_end(ret.block());
        ret.erase();
        arrive(builder, ENDED);
    }
    Builtin::Unwind.calls(module).into_iter().for_each(|call| arrive(cut_before(call), FAULTED));
    Builder::at_end(leave).ret(None);
    let builder = Builder::at_end(go_on);
    let switch = builder.switch(builder.load(word, next, 4), meet);
    let mut places = Vec::new();
    for (number, collective) in (0..).zip(collectives) {
        let kind = if Builtin::Barrier.is_called_by(collective) { AT_BARRIER } else { AT_SUBGROUP };
        let place = collective.frames();
        places.extend((!places.contains(&place)).then(|| place.clone()));
        let key = places.iter().position(|known| *known == place).unwrap_or(0) as u32 & KEY;
        let builder = Builder::at_end(collective.split_before());
        switch.add_case(module.i32(number), collective.block());
        builder.store(module.i32(number), resume, 4);
        arrive(builder, kind | key | (!key & KEY) << KEY_BITS);
        collective.erase();
    }

    let words = Words { accessor: add_shared_block(module, "rounds", 3 * SET, 4), has_subgroups };
    let first = first_after_slots(kernel);
    let builder = Builder::at_end(first.split_before());
    let start = barrier(&builder);
    builder.store(module.i32(START), next, 4);
    builder.jump(go_on);
    switch.add_case(module.i32(START), first.block());
    Builder::before(start).store(module.i32(0), set, 4);
    [0, SET].into_iter().for_each(|offset| words.clear(start, |_| module.i32(offset as u32)));

    let builder = Builder::at_end(meet);
    for address in words.addresses(&builder, builder.load(word, set, 4)) {
        Builtin::Signal.call(&builder, &[address, builder.load(word, state, 4)]);
    }
    barrier(&builder);
    let after_barrier = builder.jump(decide);

    let builder = Builder::at_end(decide);
    let (offset, mine) = (builder.load(word, set, 4), builder.load(word, state, 4));
    builder.store(advance(&builder, offset), set, 4);
    let seen: Vec<_> = words
        .addresses(&builder, offset)
        .into_iter()
        .map(|address| builder.load(word, address, 4))
        .collect();
    let (group, subgroup) = (seen[0], seen[seen.len() - 1]);
    let has = |value, bits| builder.differ(builder.and(value, module.i32(bits)), module.i32(0));
    // Subgroups go first. A barrier is passed when no item is at anything else.
    let subgroups_turn = has(group, AT_SUBGROUP);
    let with_me = builder.select(subgroups_turn, subgroup, group);
    builder.store(builder.xor(with_me, mine), diverged, 4);
    let my_turn = builder.select(subgroups_turn, has(mine, AT_SUBGROUP), has(mine, AT_BARRIER));
    let is_waiting = has(group, AT_BARRIER | AT_SUBGROUP);
    let is_over = builder.select(is_waiting, has(group, FAULTED), module.bool(true));
    let step = builder.select(my_turn, builder.load(word, resume, 4), module.i32(WAIT));
    builder.store(step, next, 4);
    builder.branch(is_over, leave, go_on);
    // This splits `meet`, so it comes after every edge to that block is in place.
    words.clear(after_barrier, |builder| {
        advance(builder, advance(builder, builder.load(word, set, 4)))
    });
}

/// The offset of the set that follows the one at `offset`.
fn advance<'m>(builder: &Builder<'m>, offset: Value<'m>) -> Value<'m> {
    let module = builder.module();
    let next = builder.add(offset, module.i32(SET as u32));
    builder.select(builder.equal(next, module.i32(3 * SET as u32)), module.i32(0), next)
}

struct Words<'m> {
    accessor: Value<'m>,
    has_subgroups: bool,
}

impl<'m> Words<'m> {
    /// The group's word of the set at `offset`, then this item's subgroup's if it is needed.
    fn addresses(&self, builder: &Builder<'m>, offset: Value<'m>) -> Vec<Value<'m>> {
        let (module, group) =
            (builder.module(), builder.offset_by(builder.call(self.accessor, &[]), offset));
        let subgroup = self.has_subgroups.then(|| {
            let number = builder.lshr(local_index(builder), module.i64(5));
            builder.offset_by(builder.offset(group, 4), builder.mul(number, module.i64(4)))
        });
        [group].into_iter().chain(subgroup).collect()
    }

    /// Before `instruction`, has the first item that uses each word of a set clear it.
    fn clear(&self, instruction: Value<'m>, offset: impl Fn(&Builder<'m>) -> Value<'m>) {
        let module = instruction.module();
        for (index, mask) in
            [u64::MAX, 31].into_iter().enumerate().take(1 + usize::from(self.has_subgroups))
        {
            let is_first = |builder: &Builder<'m>| {
                builder.equal(builder.and(local_index(builder), module.i64(mask)), module.i64(0))
            };
            only_if(instruction, is_first, |builder| {
                builder.store(module.i32(0), self.addresses(builder, offset(builder))[index], 4);
            });
        }
    }
}
