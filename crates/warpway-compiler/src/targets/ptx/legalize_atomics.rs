//! Makes atomics mean on a GPU what they mean in Rust.
//!
//! - LLVM drops the ordering of an `atomicrmw` for PTX, so orderings become fences.
//! - PTX has no atomics on local memory, where an atomic on the stack lies. Nobody else can see
//!   that memory, so an address that may be local is tested, and then accessed plainly.
//!
//! ```text
//! before:  %old = atomicrmw add ptr %counter, i32 1 acq_rel
//! after:   fence release
//!          %old = atomicrmw add ptr %counter, i32 1 monotonic
//!          fence acquire
//! ```

use warpway_llvm::{AtomicOp, Builder, Module, Opcode, Ordering, Predicate, Value, ValueKind};

use crate::analysis::addresses::{accessed, origins};
use crate::names;

pub(super) fn legalize_atomics(module: &Module) {
    let instructions = module.instructions();
    let has_locals = instructions.iter().any(|instruction| instruction.is(Opcode::Alloca));
    for atomic in instructions.into_iter().filter(|it| it.ordering() != Ordering::NotAtomic) {
        let Some(address) = accessed(atomic) else { continue };
        if atomic.is(Opcode::AtomicRmw) {
            add_fences(atomic);
        }
        if has_locals
            && address.ty() == module.ptr()
            && !origins(address).into_iter().all(is_never_local)
        {
            test_for_local(atomic, address);
        }
    }
}

fn add_fences(atomic: Value<'_>) {
    let ordering = atomic.ordering();
    if matches!(ordering, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst) {
        Builder::before(atomic).fence(if ordering == Ordering::SeqCst {
            ordering
        } else {
            Ordering::Release
        });
    }
    if let (Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst, Some(next)) =
        (ordering, atomic.next())
    {
        Builder::before(next).fence(Ordering::Acquire);
    }
    atomic.relax();
}

fn is_never_local(origin: Value<'_>) -> bool {
    let is_state = |it: &Value<'_>| it.name() == "__warpway_state";
    match origin.kind() {
        ValueKind::Argument => origin.parent().has(names::KERNEL),
        _ => {
            origin.is_constant()
                || origin.is(Opcode::Load) && origins(origin.operand(0)).iter().all(is_state)
        }
    }
}

fn test_for_local<'m>(atomic: Value<'m>, address: Value<'m>) {
    let module = atomic.module();
    let (head, tail) = (atomic.split_before(), atomic.block());
    let [local, shared] = ["local", "shared"].map(|name| tail.insert_before(name));
    let builder = Builder::at_end(head);
    builder.branch(
        builder.call(module.intrinsic("llvm.nvvm.isspacep.local", &[]), &[address]),
        local,
        shared,
    );

    let (plain, copy) =
        (plainly(&Builder::at_end(local), atomic, address), Builder::at_end(shared).copy(atomic));
    for block in [local, shared] {
        Builder::at_end(block).jump(tail);
    }
    if atomic.ty().is_void() {
        return atomic.erase();
    }
    let result = Builder::before(atomic).phi(atomic.ty());
    result.add_incoming(plain, local);
    result.add_incoming(copy, shared);
    atomic.replace_with(result);
}

/// Does what `atomic` does, with ordinary loads and stores.
fn plainly<'m>(builder: &Builder<'m>, atomic: Value<'m>, address: Value<'m>) -> Value<'m> {
    let (module, align) = (builder.module(), atomic.align());
    match atomic.opcode() {
        Some(Opcode::Load) => return builder.load(atomic.ty(), address, align),
        Some(Opcode::Store) => return builder.store(atomic.operand(0), address, align),
        _ => {}
    }
    let operand = atomic.operand(1);
    let old = builder.load(operand.ty(), address, align);
    if atomic.is(Opcode::CmpXchg) {
        let matched = builder.compare(Predicate::Eq, old, operand);
        builder.store(builder.select(matched, atomic.operand(2), old), address, align);
        return builder.compose(atomic.ty(), [old, matched]);
    }
    let binary = |opcode| builder.binary(opcode, old, operand);
    let intrinsic = |name| builder.call(module.intrinsic(name, &[old.ty()]), &[old, operand]);
    let new = match atomic.atomic_op() {
        AtomicOp::Xchg => operand,
        AtomicOp::Add => binary(Opcode::Add),
        AtomicOp::Sub => binary(Opcode::Sub),
        AtomicOp::And => binary(Opcode::And),
        AtomicOp::Nand => {
            builder.binary(Opcode::Xor, binary(Opcode::And), old.ty().constant(u64::MAX))
        }
        AtomicOp::Or => binary(Opcode::Or),
        AtomicOp::Xor => binary(Opcode::Xor),
        AtomicOp::Max => intrinsic("llvm.smax"),
        AtomicOp::Min => intrinsic("llvm.smin"),
        AtomicOp::UMax => intrinsic("llvm.umax"),
        AtomicOp::UMin => intrinsic("llvm.umin"),
        AtomicOp::FAdd => binary(Opcode::FAdd),
        AtomicOp::FSub => binary(Opcode::FSub),
        AtomicOp::FMax => intrinsic("llvm.maxnum"),
        AtomicOp::FMin => intrinsic("llvm.minnum"),
        _ => unreachable!("validation refuses other operations"),
    };
    builder.store(new, address, align);
    old
}
