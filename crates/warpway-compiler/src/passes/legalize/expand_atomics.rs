//! Leaves only the atomics that every GPU has: those on integers of 32 or 64 bits, without `nand`.
//! The rest become a loop that swaps the word around them.
//!
//! ```text
//! before:  %old = atomicrmw fadd ptr %sum, float %x monotonic
//! after:   retry:
//!            %seen = phi i32 [ %first, %start ], [ %found, %retry ]
//!            ; adds %x to the float that has these bits
//!            %pair = cmpxchg ptr %sum, i32 %seen, i32 %new monotonic monotonic
//! ```

use warpway_llvm::{AtomicOp, Builder, Module, Opcode, Ordering, Predicate, Type, Value};

use crate::Result;
use crate::analysis::addresses::accessed;
use crate::analysis::effects::{atomic_value, atomics};
use crate::ir::{Arithmetic, replace_members, width};

pub(crate) fn expand_atomics(module: &mut Module) -> Result<()> {
    for atomic in atomics(module) {
        let Some(address) = accessed(atomic) else { continue };
        let ty = atomic_value(atomic).ty();
        let is_nand = atomic.is(Opcode::AtomicRmw) && atomic.atomic_op() == AtomicOp::Nand;
        if is_nand || ty != module.int(32) && ty != module.int(64) {
            expand_atomic(atomic, address);
        }
    }
    Ok(())
}

pub(crate) fn expand_atomic<'m>(atomic: Value<'m>, address: Value<'m>) {
    expand_atomic_within(atomic, address, 32);
}

/// The same, where atomics have at least `least` bits.
pub(crate) fn expand_atomic_within<'m>(atomic: Value<'m>, address: Value<'m>, least: u32) {
    let ty = atomic_value(atomic).ty();
    let (module, bits, builder) = (atomic.module(), width(ty), Builder::before(atomic));
    let (word, size) = (module.int(bits.max(least)), bits.max(least));
    let ordering = if atomic.ordering() == Ordering::Unordered {
        Ordering::Relaxed
    } else {
        atomic.ordering()
    };
    let within = if bits < least {
        builder.and(builder.bits_of(address), module.i64(u64::from(least / 8 - 1)))
    } else {
        module.i64(0)
    };
    let address = builder.offset_by(address, builder.sub(module.i64(0), within));
    let shift = builder.fit(builder.shift(within, 3), size);
    let field = |builder: &Builder<'m>, whole| {
        builder.with_bits(builder.fit(builder.lshr(whole, shift), bits), ty)
    };
    if atomic.is(Opcode::Load) {
        let whole = builder.load_atomic(word, address, ordering).scoped_like(atomic);
        return atomic.replace_with(field(&builder, whole));
    }
    let mut results = Vec::new();
    swap_loop(atomic, (address, word, ordering), |builder, seen| {
        let (old, tail) = (field(&builder, seen), atomic.block());
        let new;
        (new, results) = update(&builder, atomic, old);
        let changed = builder
            .shl(builder.fit(builder.xor(builder.bits_of(old), builder.bits_of(new)), size), shift);
        let is_sum = atomic.is(Opcode::AtomicRmw) && atomic.atomic_op() == AtomicOp::FAdd;
        let builder = if is_sum && ordering == Ordering::Relaxed {
            // Many items may add zero, and need not fight over the word for that.
            let swap = tail.insert_before("swap");
            builder.branch(builder.equal(changed, word.zero()), tail, swap);
            Builder::at_end(swap).located_at(atomic)
        } else {
            builder
        };
        let wanted = builder.xor(seen, changed);
        (builder, wanted)
    });
    match results[..] {
        [] => atomic.erase(),
        [old] => atomic.replace_with(old),
        _ => replace_members(atomic, &results),
    }
}

/// Before `atomic`, adds a loop that swaps a word for what `step` makes of it, until no other item has
/// come between. `step` returns where it has ended too. The result is the load and the `cmpxchg`.
pub(crate) fn swap_loop<'m>(
    atomic: Value<'m>,
    (address, word, ordering): (Value<'m>, Type<'m>, Ordering),
    step: impl FnOnce(Builder<'m>, Value<'m>) -> (Builder<'m>, Value<'m>),
) -> [Value<'m>; 2] {
    let first =
        Builder::before(atomic).load_atomic(word, address, Ordering::Relaxed).scoped_like(atomic);
    let (head, tail) = (atomic.split_before(), atomic.block());
    let retry = tail.insert_before("retry");
    Builder::at_end(head).jump(retry);
    let builder = Builder::at_end(retry).located_at(atomic);
    let seen = builder.phi(word);
    let (builder, wanted) = step(builder, seen);
    let pair = builder.compare_exchange(address, seen, wanted, ordering).scoped_like(atomic);
    seen.add_incoming(first, head);
    seen.add_incoming(builder.extract(pair, 0), pair.block());
    builder.branch(builder.extract(pair, 1), tail, retry);
    [first, pair]
}

/// Replaces an atomic access to memory that nobody else can see.
pub(crate) fn make_non_atomic<'m>(atomic: Value<'m>, address: Value<'m>) {
    match access_non_atomically(&Builder::before(atomic), atomic, address) {
        Some(result) => atomic.replace_with(result),
        None => atomic.erase(),
    }
}

/// Does what `atomic` does, to memory that nobody else can see. A store has no result.
pub(crate) fn access_non_atomically<'m>(
    builder: &Builder<'m>,
    atomic: Value<'m>,
    address: Value<'m>,
) -> Option<Value<'m>> {
    let old = builder.load(atomic_value(atomic).ty(), address, atomic.align());
    if atomic.is(Opcode::Load) {
        return Some(old);
    }
    let (new, results) = update(builder, atomic, old);
    builder.store(new, address, atomic.align());
    if results.len() > 1 {
        Some(builder.compose(atomic.ty(), results))
    } else {
        results.first().copied()
    }
}

/// What `atomic` leaves in place of `old`, and the members of its result.
pub(crate) fn update<'m>(
    builder: &Builder<'m>,
    atomic: Value<'m>,
    old: Value<'m>,
) -> (Value<'m>, Vec<Value<'m>>) {
    if atomic.is(Opcode::Store) {
        return (atomic.operand(0), Vec::new());
    }
    let operand = atomic.operand(1);
    if atomic.is(Opcode::CmpXchg) {
        let matched = builder.equal(old, operand);
        return (builder.select(matched, atomic.operand(2), old), vec![old, matched]);
    }
    let binary = |opcode| builder.binary(opcode, old, operand);
    let intrinsic = |stem| builder.intrinsic(stem, &[old, operand]);
    let new = match atomic.atomic_op() {
        AtomicOp::Xchg => operand,
        AtomicOp::Add => binary(Opcode::Add),
        AtomicOp::Sub => binary(Opcode::Sub),
        AtomicOp::And => binary(Opcode::And),
        AtomicOp::Nand => builder.not(binary(Opcode::And)),
        AtomicOp::Or => binary(Opcode::Or),
        AtomicOp::Xor => binary(Opcode::Xor),
        AtomicOp::Max => intrinsic("smax"),
        AtomicOp::Min => intrinsic("smin"),
        AtomicOp::UMax => intrinsic("umax"),
        AtomicOp::UMin => intrinsic("umin"),
        AtomicOp::FAdd => binary(Opcode::FAdd),
        AtomicOp::FSub => binary(Opcode::FSub),
        AtomicOp::FMax => intrinsic("maxnum"),
        AtomicOp::FMin => intrinsic("minnum"),
        // Only a translation has these, which validation refuses. They go by their numbers in the C API.
        _ => {
            let (ty, is) = (old.ty(), |predicate| builder.compare(predicate, old, operand));
            match atomic.atomic_op_number() {
                15 => {
                    builder.select(is(Predicate::Uge), ty.zero(), builder.add(old, ty.constant(1)))
                }
                16 => {
                    let wraps = builder.or(builder.not(builder.is_set(old)), is(Predicate::Ugt));
                    builder.select(wraps, operand, builder.sub(old, ty.constant(1)))
                }
                17 => builder.select(is(Predicate::Uge), builder.sub(old, operand), old),
                18 => intrinsic("usub.sat"),
                19 => intrinsic("maximum"),
                20 => intrinsic("minimum"),
                other => unreachable!("the atomic operation {other} is not known"),
            }
        }
    };
    (new, vec![old])
}
