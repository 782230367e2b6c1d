//! Makes atomics mean on a GPU what they mean in Rust.
//!
//! - LLVM drops the ordering of an `atomicrmw` for PTX, so orderings become fences.
//! - The instruction that adds an `f32` may flush subnormal numbers, so a tiny addend takes a loop.
//! - PTX has no atomics on local memory, where an atomic on the stack lies. Nobody else can see
//!   that memory, so an address that may be local is tested, and then accessed plainly.
//!
//! ```text
//! before:  %old = atomicrmw add ptr %counter, i32 1 acq_rel
//! after:   fence release
//!          %old = atomicrmw add ptr %counter, i32 1 monotonic
//!          fence acquire
//! ```

use warpway_llvm::{AtomicOp, Builder, Module, Opcode, Ordering, Value};

use crate::analysis::addresses::accessed;
use crate::analysis::effects::atomics;
use crate::analysis::spaces::Inference;
use crate::ir::facts::PLAIN;
use crate::ir::{self, Arithmetic, Space};
use crate::passes::legalize::{access_non_atomically, expand_atomic};

/// Beside an addend of this size, no subnormal number makes a difference, and none can result.
const LARGE: f32 = 1e-30;

pub(super) fn legalize_atomics(module: &Module) {
    let is_float_sum = |it: &Value<'_>| {
        it.is(Opcode::AtomicRmw) && it.atomic_op() == AtomicOp::FAdd && it.ty() == module.float()
    };
    module.instructions().into_iter().filter(is_float_sum).for_each(keep_subnormals);
    // The caller of a plain function may have local memory of its own.
    let has_locals = PLAIN.is_on(ir::kernel(module))
        || module.instructions().iter().any(|it| it.is(Opcode::Alloca));
    let accesses =
        Vec::from_iter(atomics(module).into_iter().filter_map(|it| Some((it, accessed(it)?))));
    let is_generic = |&(_, address): &(_, Value<'_>)| address.ty() == module.ptr();
    let inference =
        if accesses.iter().any(is_generic) { Inference::of(module) } else { Default::default() };
    let may_be_local = |access @ &(atomic, address): &(_, _)| {
        let spaces = inference.at(atomic, address);
        is_generic(access)
            && (spaces.has(Space::Private) || has_locals && spaces.may_be(Space::Private))
    };
    let are_local = Vec::from_iter(accesses.iter().map(may_be_local));
    for ((atomic, address), may_be_local) in accesses.into_iter().zip(are_local) {
        if atomic.is(Opcode::AtomicRmw) {
            add_fences(atomic);
        }
        if may_be_local {
            test_for_local(atomic, address);
        }
    }
}

/// The fences have the scope of the operation.
fn add_fences(atomic: Value<'_>) {
    let ordering = atomic.ordering();
    let add = |place, ordering| _ = Builder::before(place).fence(ordering).scoped_like(atomic);
    match ordering {
        Ordering::Release | Ordering::AcqRel => add(atomic, Ordering::Release),
        Ordering::SeqCst => add(atomic, ordering),
        _ => {}
    }
    if let (Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst, Some(next)) =
        (ordering, atomic.next())
    {
        add(next, Ordering::Acquire);
    }
    atomic.relax();
}

fn keep_subnormals(atomic: Value<'_>) {
    let (module, builder) = (atomic.module(), Builder::before(atomic));
    let bits = builder.cast(Opcode::BitCast, atomic.operand(1), module.int(32));
    let size = builder.and(bits, module.i32(u32::MAX >> 1));
    let is_tiny = builder.below(size, module.i32(LARGE.to_bits()));
    let tiny = fork(atomic, is_tiny, |builder| Some(builder.copy(atomic)));
    tiny.into_iter().for_each(|it| expand_atomic(it, it.operand(0)));
}

fn test_for_local<'m>(atomic: Value<'m>, address: Value<'m>) {
    let test = atomic.module().intrinsic("llvm.nvvm.isspacep.local", &[]);
    let is_local = Builder::before(atomic).call(test, &[address]);
    fork(atomic, is_local, |builder| access_non_atomically(builder, atomic, address));
}

/// Has what `build` makes stand in for `atomic` if `condition` holds, and returns that.
fn fork<'m>(
    atomic: Value<'m>,
    condition: Value<'m>,
    build: impl FnOnce(&Builder<'m>) -> Option<Value<'m>>,
) -> Option<Value<'m>> {
    let (head, tail) = (atomic.split_before(), atomic.block());
    let [special, usual] = ["special", "usual"].map(|name| tail.insert_before(name));
    Builder::at_end(head).branch(condition, special, usual);
    let (other, copy) = (build(&Builder::at_end(special)), Builder::at_end(usual).copy(atomic));
    for block in [special, usual] {
        Builder::at_end(block).jump(tail);
    }
    match other {
        None => atomic.erase(),
        Some(other) => {
            let result = Builder::before(atomic).phi(atomic.ty());
            result.add_incoming(other, special);
            result.add_incoming(copy, usual);
            atomic.replace_with(result);
        }
    }
    other
}
