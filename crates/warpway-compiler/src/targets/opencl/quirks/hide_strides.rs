//! Hides from the driver that a value counts up with the items, where Intel's runtime for CPUs would
//! get it wrong. `docs/contributing/back-ends.md` has the kernels that show whether it still does.
//!
//! - It computes such a value for a group's first item and then adds a step for each further one,
//!   also past a conversion. So it misses that an integer wraps, and that a float rounds.
//! - It turns an early exit into the bounds of its loop over the items, in arithmetic that overflows.
//!   That is worth keeping for a plain `id < length`, so there a bound from 2^63 on is halved.
//!
//! ```text
//! before:  %x = uitofp i64 %id to float        after:  %zero = lshr i64 %group.count, 63
//!                                                      %same = xor i64 %id, %zero
//!                                                      %x = uitofp i64 %same to float
//! ```

use std::collections::HashSet;

use warpway_llvm::{Block, Builder, Module, Opcode, Predicate, TypeKind, Value};

use super::unknown_zero::UnknownZeros;
use crate::analysis::addresses::origins;
use crate::analysis::effects::is_opaque;
use crate::analysis::graph::reachable_from;
use crate::ir::{self, Arithmetic};

/// Only the kernel may name positions by now.
pub(super) fn hide_strides(module: &Module) {
    let ids = crate::targets::opencl::item_positions(module);
    let (exits, mut uses) = (early_exits(ir::kernel(module)), Vec::new());
    let strided = reachable_from(ids.iter().copied(), |value| {
        let is_hidden = |user: &Value<'_>| {
            matches!(value.ty().kind(), TypeKind::Int(8..))
                && (exits.contains(user) || is_risky(*user, value, &ids))
        };
        let (hidden, open): (Vec<_>, Vec<_>) = value.users().into_iter().partition(is_hidden);
        uses.extend(hidden.into_iter().map(|user| (user, value)));
        open.into_iter().filter(|it| !it.is(Opcode::Load) && !it.is(Opcode::ICmp))
    });
    let mut zeros = UnknownZeros::default();
    for (user, value) in uses {
        let (builder, mut places) = (Builder::before(user), (0..).zip(user.operands()));
        if ids.contains(&value)
            && is_unsigned_order(user)
            && let Some((place, bound)) = places.find(|it| !strided.contains(&it.1))
        {
            // No launch gets to 2^62. A minimum would be plainer, but the driver sees through it.
            let sign = builder.lshr(bound, bound.ty().constant(63));
            user.set_operand(place, builder.lshr(bound, sign));
            continue;
        }
        let zero = zeros.get(ir::kernel(module), value.ty());
        let places: Vec<_> = (0..).zip(user.operands()).filter(|it| it.1 == value).collect();
        for (place, _) in places {
            user.set_operand(place, builder.xor(value, zero));
        }
    }
}

fn is_unsigned_order(it: Value<'_>) -> bool {
    use Predicate::{Uge, Ugt, Ule, Ult};
    it.is(Opcode::ICmp) && matches!(it.predicate(), Uge | Ugt | Ule | Ult)
}

/// The branches after which an item may have nothing left to do, and the conditions behind them.
fn early_exits(kernel: Value<'_>) -> HashSet<Value<'_>> {
    let has_effect = |it: Value<'_>| it.is(Opcode::Store) || is_opaque(it);
    let busy =
        kernel.blocks().into_iter().filter(|it| it.instructions().into_iter().any(has_effect));
    let busy: HashSet<_> = reachable_from(busy, Block::predecessors).into_iter().collect();
    let leaves = |block: &&Block<'_>| block.successors().iter().any(|next| !busy.contains(next));
    let branches = busy.iter().filter(leaves).map(|block| block.terminator());
    let is_condition = |it: &Value<'_>| it.is_instruction() && it.ty().kind() == TypeKind::Int(1);
    reachable_from(branches, |it| it.operands().filter(is_condition)).into_iter().collect()
}

fn is_risky<'m>(user: Value<'m>, value: Value<'m>, ids: &[Value<'m>]) -> bool {
    use Opcode::{Add, Alloca, Call, Mul, Shl, SiToFp, Store, Sub, Trunc, UiToFp};
    match user.opcode() {
        Some(SiToFp | UiToFp) => true,
        // The driver would move an extension past what hides its operand, so this comes earlier.
        // `nsw` is no help, since the first item may be one that does not get here.
        Some(Add | Sub | Mul | Shl) => value.ty().kind() != TypeKind::Int(64),
        Some(Trunc) => user.ty().kind() != TypeKind::Int(32) || !ids.contains(&value),
        // The driver inlines, and so sees through both of these.
        Some(Call) => !user.callee().is_declaration(),
        Some(Store) => origins(user.operand(1)).iter().any(|it| it.is(Alloca)),
        _ => false,
    }
}
