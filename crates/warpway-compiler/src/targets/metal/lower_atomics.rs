//! Turns LLVM's atomics and fences, on which the driver aborts, into AIR's functions. Those are
//! relaxed, and the one fence is sequentially consistent, so an ordered operation stands between
//! fences. Memory that no other item can write is accessed plainly; AIR has no atomics for it.
//!
//! ```text
//! before:  %old = atomicrmw add ptr addrspace(1) %p, i32 1 release
//! after:   call void @air.atomic.fence(i32 3, i32 5, i32 2)
//!          %old = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %p, i32 1, i32 0, i32 2, i1 true)
//! ```

use warpway_llvm::{AtomicOp, Builder, Module, Opcode, Ordering, Type, Value};

use crate::Result;
use crate::analysis::addresses::{accessed, origins};
use crate::analysis::effects::atomics;
use crate::ir::{Arithmetic, Space, replace_members};
use crate::passes::legalize::make_non_atomic;

const RELAXED: u32 = 0;
const SEQUENTIALLY_CONSISTENT: u32 = 5;
const DEVICE_AND_THREADGROUP_MEMORY: u32 = 3;
const THREADGROUP_SCOPE: u32 = 1;
const DEVICE_SCOPE: u32 = 2;

pub(super) fn lower_atomics(module: &mut Module) -> Result<()> {
    let is_ordered = relax_atomics(module);
    super::lock_wide_atomics::lock_wide_atomics(module)?;
    call_atomic_functions(module);
    if is_ordered {
        super::keep_coherent::keep_coherent(module);
    }
    Ok(())
}

/// Uses Metal's own addition of floats where it applies, before such operations become loops.
pub(super) fn add_floats_natively(module: &Module) {
    let device = Space::Global.pointer(module);
    for atomic in atomics(module).into_iter().filter(|it| it.is(Opcode::AtomicRmw)) {
        if (atomic.atomic_op(), atomic.ordering()) == (AtomicOp::FAdd, Ordering::Relaxed)
            && atomic.ty() == module.float()
            && origins(atomic.operand(0)).iter().all(|origin| origin.ty() == device)
        {
            let builder = Builder::before(atomic);
            let address = builder.cast(Opcode::AddrSpaceCast, atomic.operand(0), device);
            let arguments = [address, atomic.operand(1)];
            atomic.replace_with(call(&builder, "add.f32", atomic.ty(), &arguments));
        }
    }
}

/// Leaves only relaxed atomics on device and threadgroup memory. Returns whether there is a fence.
fn relax_atomics(module: &Module) -> bool {
    use Ordering::{AcqRel, Acquire, Release, SeqCst};
    let mut has_fence = false;
    for atomic in atomics(module) {
        let ordering = atomic.ordering();
        let Some(address) = accessed(atomic) else {
            has_fence = true;
            continue;
        };
        if matches!(Space::of(address.ty()), Some(Space::Private | Space::Constant)) {
            make_non_atomic(atomic, address);
            continue;
        }
        atomic.relax();
        let before = matches!(ordering, Release | AcqRel | SeqCst).then_some(atomic);
        let after = atomic.next().filter(|_| matches!(ordering, Acquire | AcqRel | SeqCst));
        for place in before.into_iter().chain(after) {
            Builder::before(place).fence(SeqCst);
            has_fence = true;
        }
    }
    has_fence
}

/// Every atomic is relaxed, and has 32 bits.
fn call_atomic_functions(module: &Module) {
    let word = module.int(32);
    for atomic in atomics(module) {
        let (builder, operands) = (Builder::before(atomic), atomic.operands().collect::<Vec<_>>());
        atomic.replace_with(match atomic.opcode() {
            Some(Opcode::Fence) => {
                let how = [DEVICE_AND_THREADGROUP_MEMORY, SEQUENTIALLY_CONSISTENT, DEVICE_SCOPE];
                builder.call_named("air.atomic.fence", module.void(), &how.map(|it| module.i32(it)))
            }
            Some(Opcode::Load) => call(&builder, "load.i32", word, &operands),
            Some(Opcode::Store) => {
                call(&builder, "store.i32", module.void(), &[operands[1], operands[0]])
            }
            Some(Opcode::AtomicRmw) => {
                call(&builder, operation(atomic.atomic_op()), word, &operands)
            }
            _ => {
                // The function leaves what it found in the slot, and tells no other kind of failure.
                let slot = Builder::at_start(atomic.parent()).alloca(word, 4);
                builder.store(operands[1], slot, 4);
                let arguments = [operands[0], slot, operands[2], module.i32(RELAXED)];
                call(&builder, "cmpxchg.weak.i32", word, &arguments);
                let found = builder.load(word, slot, 4);
                replace_members(atomic, &[found, builder.equal(found, operands[1])]);
                continue;
            }
        });
    }
}

fn operation(operation: AtomicOp) -> &'static str {
    match operation {
        AtomicOp::Xchg => "xchg.i32",
        AtomicOp::Add => "add.u.i32",
        AtomicOp::Sub => "sub.u.i32",
        AtomicOp::And => "and.u.i32",
        AtomicOp::Or => "or.u.i32",
        AtomicOp::Xor => "xor.u.i32",
        AtomicOp::Max => "max.s.i32",
        AtomicOp::Min => "min.s.i32",
        AtomicOp::UMax => "max.u.i32",
        AtomicOp::UMin => "min.u.i32",
        _ => unreachable!("`expand_atomics` has made {operation:?} a loop"),
    }
}

/// The address comes first. Before version 4.1 of the language, every atomic counts as volatile.
fn call<'m>(
    builder: &Builder<'m>,
    name: &str,
    result: Type<'m>,
    operands: &[Value<'m>],
) -> Value<'m> {
    let (memory, scope) = match Space::of(operands[0].ty()) {
        Some(Space::Shared) => ("local", THREADGROUP_SCOPE),
        _ => ("global", DEVICE_SCOPE),
    };
    let module = builder.module();
    let arguments =
        [operands, &[module.i32(RELAXED), module.i32(scope), module.bool(true)]].concat();
    builder.call_named(&format!("air.atomic.{memory}.{name}"), result, &arguments)
}
