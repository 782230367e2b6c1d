//! Gives each atomic a pointer to global or to shared memory. OpenCL does not define atomics on
//! private memory, and Intel's runtime lacks the 64-bit ones for generic pointers. An address that
//! could be anywhere is tested; private memory is accessed plainly, since nobody else can see it.
//!
//! ```text
//! before:  %old = atomicrmw add ptr %p, i32 1 monotonic
//! after:   %global = call ptr addrspace(1) @warpway.spirv.to_global(ptr %p)
//!          ; if that is not null
//!          %old = atomicrmw add ptr addrspace(1) %global, i32 1 monotonic
//! ```

use warpway_llvm::{Builder, Module, Opcode, Ordering, Predicate, Value, ValueKind};
use warpway_spirv::builtin::{TO_GLOBAL, TO_SHARED};

use super::legalize::plainly;
use crate::analysis::addresses::{accessed, origins};
use crate::names;

pub(super) fn place_atomics(module: &Module) {
    let is_shared = |origin: &Value<'_>| origin.ty() == module.ptr_in(3);
    let is_global = |origin: &Value<'_>| match origin.kind() {
        _ if is_shared(origin) => false,
        ValueKind::Argument => origin.parent().has(names::KERNEL) && origin.ty() == module.ptr(),
        kind => kind == ValueKind::Variable,
    };
    let symbols = module.variables().into_iter().chain(names::kernel(module).parameters());
    let has_shared = symbols.into_iter().any(|symbol| is_shared(&symbol));
    for atomic in
        module.instructions().into_iter().filter(|it| it.ordering() != Ordering::NotAtomic)
    {
        let Some(address) = accessed(atomic).filter(|it| it.ty() == module.ptr()) else { continue };
        let origins = origins(address);
        if !origins.iter().all(is_global) && !origins.iter().all(is_shared) {
            test_address(atomic, address, has_shared);
        }
    }
}

fn test_address<'m>(atomic: Value<'m>, address: Value<'m>, has_shared: bool) {
    let module = atomic.module();
    let (mut block, tail, mut results) = (atomic.split_before(), atomic.block(), Vec::new());
    for (query, space) in
        [(TO_GLOBAL, 1), (TO_SHARED, 3)].into_iter().take(1 + usize::from(has_shared))
    {
        let [there, elsewhere] = ["there", "elsewhere"].map(|name| tail.insert_before(name));
        let (builder, ty) = (Builder::at_end(block), module.ptr_in(space));
        let narrowed =
            builder.call(module.declare(query, ty.function(&[module.ptr()])), &[address]);
        builder.branch(builder.compare(Predicate::Ne, narrowed, ty.zero()), there, elsewhere);
        let builder = Builder::at_end(there).located_at(atomic);
        let copy = builder.copy(atomic);
        copy.set_operand(u32::from(atomic.is(Opcode::Store)), narrowed);
        builder.jump(tail);
        results.push((copy, there));
        block = elsewhere;
    }
    let builder = Builder::at_end(block);
    let plain = plainly(&builder, atomic, address);
    builder.jump(tail);
    let Some(plain) = plain else { return atomic.erase() };
    let phi = Builder::before(atomic).phi(atomic.ty());
    results
        .into_iter()
        .chain([(plain, block)])
        .for_each(|(value, from)| phi.add_incoming(value, from));
    atomic.replace_with(phi);
}
