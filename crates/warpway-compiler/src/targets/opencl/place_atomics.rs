//! Gives each atomic a pointer to global or to shared memory. OpenCL does not define atomics on
//! private memory, and Intel's runtime lacks the 64-bit ones for generic pointers. An address that
//! could be in several is tested; private memory is accessed plainly, since nobody else can see it.
//!
//! ```text
//! before:  %old = atomicrmw add ptr %p, i32 1 monotonic
//! after:   %global = call ptr addrspace(1) @warpway.spirv.to_global(ptr %p)
//!          ; if that is not null
//!          %old = atomicrmw add ptr addrspace(1) %global, i32 1 monotonic
//! ```

use warpway_llvm::{Builder, Module, Opcode, Value};

use crate::analysis::addresses::accessed;
use crate::analysis::effects::atomics;
use crate::analysis::spaces::{Inference, Spaces};
use crate::ir::{self, Arithmetic, Space};
use crate::passes::legalize::{access_non_atomically, make_non_atomic};

pub(super) fn place_atomics(module: &Module) {
    let generic = |atomic| Some((atomic, accessed(atomic).filter(|it| it.ty() == module.ptr())?));
    let accesses = Vec::from_iter(atomics(module).into_iter().filter_map(generic));
    if accesses.is_empty() {
        return;
    }
    let has_shared =
        module.variables().into_iter().chain(ir::kernel(module).parameters()).any(ir::is_shared);
    let inference = Inference::of(module);
    let memories = |&(atomic, address): &(_, _)| {
        let spaces = inference.at(atomic, address);
        let may_be = |&space: &Space| match space {
            // Constants lie there too, and a fixed address can be nothing else.
            Space::Global => {
                spaces.may_be(space) || spaces.has(Space::Constant) || spaces == Spaces::NUMBER
            }
            _ => spaces.may_be(space) && (has_shared || space != Space::Shared),
        };
        Vec::from_iter([Space::Global, Space::Shared, Space::Private].into_iter().filter(may_be))
    };
    let memories = Vec::from_iter(accesses.iter().map(memories));
    let pairs = accesses.into_iter().zip(memories);
    pairs.for_each(|((atomic, address), tested)| place(atomic, address, tested));
}

/// For a module in which each pointer's type names its space.
pub(super) fn make_private_atomics_plain(module: &Module) {
    for atomic in atomics(module) {
        let private = accessed(atomic)
            .filter(|it| !matches!(Space::of(it.ty()), Some(Space::Global | Space::Shared)));
        private.into_iter().for_each(|address| make_non_atomic(atomic, address));
    }
}

/// Tests for each of these memories but the last.
fn place<'m>(atomic: Value<'m>, address: Value<'m>, mut tested: Vec<Space>) {
    let narrow = |builder: &Builder<'m>, space: Space| {
        let query = if space == Space::Global { "spirv.to_global" } else { "spirv.to_shared" };
        builder.call_named(&ir::own_name(query), space.pointer(atomic.module()), &[address])
    };
    let access = |builder: &Builder<'m>, narrowed| {
        let copy = builder.copy(atomic);
        copy.set_operand(u32::from(atomic.is(Opcode::Store)), narrowed);
        copy
    };
    let last = tested.pop().unwrap_or(Space::Private);
    let untested = |builder: &Builder<'m>| match last {
        Space::Private => access_non_atomically(builder, atomic, address),
        _ => Some(access(builder, narrow(builder, last))).filter(|it| !it.ty().is_void()),
    };
    if tested.is_empty() {
        return match untested(&Builder::before(atomic)) {
            Some(result) => atomic.replace_with(result),
            None => atomic.erase(),
        };
    }
    let (mut block, tail, mut results) = (atomic.split_before(), atomic.block(), Vec::new());
    for memory in tested {
        let [there, elsewhere] = ["there", "elsewhere"].map(|name| tail.insert_before(name));
        let builder = Builder::at_end(block).located_at(atomic);
        let narrowed = narrow(&builder, memory);
        let is_there = builder.differ(narrowed, narrowed.ty().zero());
        builder.branch(is_there, there, elsewhere);
        let builder = Builder::at_end(there).located_at(atomic);
        results.push((access(&builder, narrowed), there));
        builder.jump(tail);
        block = elsewhere;
    }
    let builder = Builder::at_end(block).located_at(atomic);
    let result = untested(&builder);
    builder.jump(tail);
    let Some(result) = result else { return atomic.erase() };
    let phi = Builder::before(atomic).phi(atomic.ty());
    results.push((result, block));
    results.into_iter().for_each(|(value, from)| phi.add_incoming(value, from));
    atomic.replace_with(phi);
}
