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

use std::collections::HashMap;

use warpway_llvm::{Builder, Module, Opcode, Ordering, Predicate, Value, ValueKind};
use warpway_spirv::builtin::{STACK, TO_GLOBAL, TO_SHARED};

use super::legalize::plainly;
use crate::analysis::addresses::{accessed, origins};
use crate::analysis::graph::closure;
use crate::names;

/// Kinds of memory, as the bits of a set.
const GLOBAL: u8 = 1;
const SHARED: u8 = 2;
const PRIVATE: u8 = 4;

pub(super) fn place_atomics(module: &Module) {
    let mut symbols = module.variables().into_iter().chain(names::kernel(module).parameters());
    let has_shared = symbols.any(|symbol| symbol.ty() == module.ptr_in(3));
    let anywhere = GLOBAL | PRIVATE | if has_shared { SHARED } else { 0 };
    let mut known = HashMap::new();
    let mut memories = |origin| {
        *known.entry(origin).or_insert_with(|| {
            let sources = closure([origin], |it| handed_over(it).unwrap_or_default());
            let last = sources.into_iter().filter(|&it| handed_over(it).is_none());
            last.fold(0, |set, source| set | memory(source).unwrap_or(anywhere))
        })
    };
    let atomics =
        module.instructions().into_iter().filter(|it| it.ordering() != Ordering::NotAtomic);
    let places: Vec<_> = atomics
        .filter_map(|atomic| Some((atomic, accessed(atomic).filter(|it| it.ty() == module.ptr())?)))
        .map(|(atomic, at)| (atomic, at, origins(at).into_iter().fold(0, |a, b| a | memories(b))))
        .collect();
    places.into_iter().for_each(|(atomic, address, set)| place(atomic, address, set));
}

/// The origins of a parameter in the callers, or of a result in the function called.
fn handed_over(origin: Value<'_>) -> Option<Vec<Value<'_>>> {
    let pointers: Vec<_> = match origin.kind() {
        ValueKind::Argument if !origin.parent().has(names::KERNEL) => {
            let index = origin.parent().parameters().iter().position(|&it| it == origin)?;
            origin.parent().calls().into_iter().map(|call| call.operand(index as u32)).collect()
        }
        _ => {
            let callee = origin.called_function().filter(|it| !it.is_declaration())?;
            let returns = callee.instructions().into_iter().filter(|it| it.is(Opcode::Ret));
            returns.map(|ret| ret.operand(0)).collect()
        }
    };
    Some(pointers.into_iter().flat_map(origins).collect())
}

/// Where a pointer that is derived from no other points, if that is known.
fn memory(source: Value<'_>) -> Option<u8> {
    let is_stack = source.called_function().is_some_and(|callee| callee.name() == STACK);
    Some(match source.kind() {
        // Nothing may be accessed through these.
        kind if kind == ValueKind::Undefined || source.is_zero() => 0,
        _ if source.ty() == source.module().ptr_in(3) => SHARED,
        _ if source.is(Opcode::Alloca) || is_stack => PRIVATE,
        ValueKind::Argument | ValueKind::Variable if source.ty() == source.module().ptr() => GLOBAL,
        _ => return None,
    })
}

/// Tests for each of `memories` but the last.
fn place<'m>(atomic: Value<'m>, address: Value<'m>, memories: u8) {
    let module = atomic.module();
    let narrow = |builder: &Builder<'m>, memory| {
        let (query, space) = if memory == GLOBAL { (TO_GLOBAL, 1) } else { (TO_SHARED, 3) };
        builder
            .call(module.declare(query, module.ptr_in(space).function(&[module.ptr()])), &[address])
    };
    let access = |builder: &Builder<'m>, narrowed| {
        let copy = builder.copy(atomic);
        copy.set_operand(u32::from(atomic.is(Opcode::Store)), narrowed);
        copy
    };
    let mut tested: Vec<_> =
        [GLOBAL, SHARED, PRIVATE].into_iter().filter(|it| memories & it != 0).collect();
    let last = tested.pop().unwrap_or(PRIVATE);
    let untested = |builder: &Builder<'m>| match last {
        PRIVATE => plainly(builder, atomic, address),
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
        let is_there = builder.compare(Predicate::Ne, narrowed, narrowed.ty().zero());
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
    results
        .into_iter()
        .chain([(result, block)])
        .for_each(|(value, from)| phi.add_incoming(value, from));
    atomic.replace_with(phi);
}
