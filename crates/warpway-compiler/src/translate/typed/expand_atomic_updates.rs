//! Turns an `atomicrmw` that the version lacks into a loop around `cmpxchg` of the same bits, with
//! the same ordering and scope.
//!
//! ```text
//! before:  %old = atomicrmw fmax ptr %peak, float %x monotonic
//! after:   retry:
//!            %seen = phi i32 [ %first, %start ], [ %found, %retry ]
//!            ; takes the maximum of %x and the float that has these bits
//!            %pair = cmpxchg ptr %peak, i32 %seen, i32 %new monotonic monotonic
//! ```

use warpway_llvm::{Opcode, Value};

use crate::passes::legalize;

/// The last operation that is known here, as an `LLVMAtomicRMWBinOp`.
const LAST: u32 = 20;

pub(super) fn expand_atomic_update(atomic: Value<'_>) {
    let (module, address, ty) = (atomic.module(), atomic.operand(0), atomic.ty());
    let size = module.layout().store_size(ty);
    if atomic.atomic_op_number() > LAST || !size.is_power_of_two() {
        return;
    }
    let word = module.int(8 * size as u32);
    let (to_bits, from_bits) = match ty.is_pointer() {
        true => (Opcode::PtrToInt, Opcode::IntToPtr),
        false => (Opcode::BitCast, Opcode::BitCast),
    };
    let mut old = atomic;
    let accesses =
        legalize::swap_loop(atomic, (address, word, atomic.ordering()), |builder, seen| {
            old = builder.cast(from_bits, seen, ty);
            let new = builder.cast(to_bits, legalize::update(&builder, atomic, old).0, word);
            (builder, new)
        });
    for access in accesses {
        access.set_align(atomic.align());
        access.set_volatile(atomic.keywords().volatile);
    }
    atomic.replace_with(old);
}
