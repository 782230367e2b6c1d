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

use warpway_llvm::{Builder, Opcode, Ordering, Predicate, Value};

use crate::legalize::support::Arithmetic;

/// The last operation that is known here, as an `LLVMAtomicRMWBinOp`.
const LAST: u32 = 20;

pub(super) fn expand_atomic_update(atomic: Value<'_>) {
    let (module, address, ty) = (atomic.module(), atomic.operand(0), atomic.ty());
    let size = module.layout().store_size(ty);
    if atomic.atomic_op_number() > LAST || !size.is_power_of_two() {
        return;
    }
    let (word, scope) = (module.int(8 * size as u32), atomic.sync_scope().to_string());
    let (to_bits, from_bits) = match ty.is_pointer() {
        true => (Opcode::PtrToInt, Opcode::IntToPtr),
        false => (Opcode::BitCast, Opcode::BitCast),
    };
    let like_atomic = |access: Value<'_>| {
        access.set_align(atomic.align());
        access.set_sync_scope(&scope);
        if atomic.keywords().volatile {
            access.set_volatile(true);
        }
    };
    let first = Builder::before(atomic).load_atomic(word, address, Ordering::Relaxed);
    like_atomic(first);
    let (head, tail) = (atomic.split_before(), atomic.block());
    let retry = tail.insert_before("retry");
    Builder::at_end(head).located_at(atomic).jump(retry);

    let builder = Builder::at_end(retry).located_at(atomic);
    let seen = builder.phi(word);
    let old = builder.cast(from_bits, seen, ty);
    let new = builder.cast(to_bits, updated(&builder, atomic, old), word);
    let pair = builder.compare_exchange(address, seen, new, atomic.ordering());
    like_atomic(pair);
    seen.add_incoming(first, head);
    seen.add_incoming(builder.extract(pair, 0), retry);
    builder.branch(builder.extract(pair, 1), tail, retry);
    atomic.replace_with(old);
}

/// What `atomic` leaves in place of `old`.
fn updated<'m>(builder: &Builder<'m>, atomic: Value<'m>, old: Value<'m>) -> Value<'m> {
    let (operand, ty) = (atomic.operand(1), atomic.ty());
    let is = |predicate| builder.compare(predicate, old, operand);
    let intrinsic = |stem| builder.intrinsic(stem, &[old, operand]);
    match atomic.atomic_op_number() {
        11 => builder.binary(Opcode::FAdd, old, operand),
        12 => builder.binary(Opcode::FSub, old, operand),
        13 => intrinsic("maxnum"),
        14 => intrinsic("minnum"),
        15 => builder.select(is(Predicate::Uge), ty.zero(), builder.add(old, ty.constant(1))),
        16 => {
            let wraps = builder.or(builder.not(builder.is_set(old)), is(Predicate::Ugt));
            builder.select(wraps, operand, builder.sub(old, ty.constant(1)))
        }
        17 => builder.select(is(Predicate::Uge), builder.sub(old, operand), old),
        18 => intrinsic("usub.sat"),
        19 => intrinsic("maximum"),
        20 => intrinsic("minimum"),
        // Every version has the operations on integers up to here, so this is an exchange.
        _ => operand,
    }
}
