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

use super::support::{Arithmetic, replace_members, width};
use crate::Result;
use crate::analysis::addresses::accessed;

pub(crate) fn expand_atomics(module: &mut Module) -> Result<()> {
    for atomic in
        module.instructions().into_iter().filter(|it| it.ordering() != Ordering::NotAtomic)
    {
        let Some(address) = accessed(atomic) else { continue };
        let ty = value_type(atomic);
        let is_nand = atomic.is(Opcode::AtomicRmw) && atomic.atomic_op() == AtomicOp::Nand;
        if is_nand || ty != module.int(32) && ty != module.int(64) {
            expand_atomic(atomic, address);
        }
    }
    Ok(())
}

fn value_type(atomic: Value<'_>) -> Type<'_> {
    match atomic.opcode() {
        Some(Opcode::Load) => atomic.ty(),
        Some(Opcode::Store) => atomic.operand(0).ty(),
        _ => atomic.operand(1).ty(),
    }
}

pub(crate) fn expand_atomic<'m>(atomic: Value<'m>, address: Value<'m>) {
    let ty = value_type(atomic);
    let (module, bits, builder) = (atomic.module(), width(ty), Builder::before(atomic));
    let (word, size) = (module.int(bits.max(32)), bits.max(32));
    let ordering = if atomic.ordering() == Ordering::Unordered {
        Ordering::Relaxed
    } else {
        atomic.ordering()
    };
    let within = if bits < 32 {
        builder.and(builder.bits_of(address), module.i64(3))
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
    let first = builder.load_atomic(word, address, Ordering::Relaxed).scoped_like(atomic);
    let (head, tail) = (atomic.split_before(), atomic.block());
    let retry = tail.insert_before("retry");
    Builder::at_end(head).jump(retry);

    let builder = Builder::at_end(retry).located_at(atomic);
    let seen = builder.phi(word);
    let old = field(&builder, seen);
    let (new, results) = update(&builder, atomic, old);
    let changed = builder
        .shl(builder.fit(builder.xor(builder.bits_of(old), builder.bits_of(new)), size), shift);
    let is_sum = atomic.is(Opcode::AtomicRmw) && atomic.atomic_op() == AtomicOp::FAdd;
    let builder = if is_sum && ordering == Ordering::Relaxed {
        // Many items may add zero, and need not fight over the word for that.
        let swap = tail.insert_before("swap");
        builder.branch(builder.compare(Predicate::Eq, changed, word.zero()), tail, swap);
        Builder::at_end(swap).located_at(atomic)
    } else {
        builder
    };
    let pair = builder.compare_exchange(address, seen, builder.xor(seen, changed), ordering);
    pair.scoped_like(atomic);
    seen.add_incoming(first, head);
    seen.add_incoming(builder.extract(pair, 0), pair.block());
    builder.branch(builder.extract(pair, 1), tail, retry);
    match results[..] {
        [] => atomic.erase(),
        [old] => atomic.replace_with(old),
        _ => replace_members(atomic, &results),
    }
}

/// Does what `atomic` does, to memory that nobody else can see. A store has no result.
pub(crate) fn plainly<'m>(
    builder: &Builder<'m>,
    atomic: Value<'m>,
    address: Value<'m>,
) -> Option<Value<'m>> {
    let old = builder.load(value_type(atomic), address, atomic.align());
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
fn update<'m>(
    builder: &Builder<'m>,
    atomic: Value<'m>,
    old: Value<'m>,
) -> (Value<'m>, Vec<Value<'m>>) {
    if atomic.is(Opcode::Store) {
        return (atomic.operand(0), Vec::new());
    }
    let operand = atomic.operand(1);
    if atomic.is(Opcode::CmpXchg) {
        let matched = builder.compare(Predicate::Eq, old, operand);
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
        _ => unreachable!("validation refuses other operations"),
    };
    (new, vec![old])
}
