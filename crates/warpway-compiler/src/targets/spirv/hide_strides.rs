//! Hides from the driver that a value counts up with the items, where Intel's runtime for CPUs would
//! get it wrong. That computes such a value for a group's first item and then adds a step for each
//! further one, also past a conversion. So it misses that 32 bits wrap before they are extended,
//! and that a float rounds. `docs/opencl.md` has the kernels that show whether it still does.
//!
//! ```text
//! before:  %x = uitofp i64 %id to float        after:  %zero = lshr i64 %group.count, 63
//!                                                      %same = xor i64 %id, %zero
//!                                                      %x = uitofp i64 %same to float
//! ```

use std::collections::HashMap;

use warpway_llvm::{Builder, Module, Opcode, TypeKind, Value};
use warpway_spirv::builtin::POSITION;

use crate::analysis::addresses::origins;
use crate::analysis::graph::closure;
use crate::names;

/// Only the kernel may name positions by now.
pub(super) fn hide_strides(module: &Module) {
    let ids = ["global_id", "local_id"].map(|name| module.function(&format!("{POSITION}{name}")));
    let ids: Vec<_> = ids.into_iter().flatten().flat_map(Value::calls).collect();
    let mut uses = Vec::new();
    closure(ids.iter().copied(), |value| {
        let (hidden, open): (Vec<_>, Vec<_>) =
            value.users().into_iter().partition(|&user| is_risky(user, value, &ids));
        uses.extend(hidden.into_iter().map(|user| (user, value)));
        open.into_iter().filter(|it| !it.is(Opcode::Load) && !it.is(Opcode::ICmp))
    });
    let mut zeros = HashMap::new();
    for (user, value) in uses {
        let zero = *zeros.entry(value.ty()).or_insert_with(|| {
            let (builder, word) = (Builder::at_start(names::kernel(module)), module.int(64));
            let count = module.declare(&format!("{POSITION}group_count"), ids[0].call_signature());
            let count = builder.call(count, &[module.i32(0)]);
            builder.resize(
                builder.binary(Opcode::LShr, count, word.constant(63)),
                value.ty(),
                false,
            )
        });
        let places: Vec<_> = (0..).zip(user.operands()).filter(|it| it.1 == value).collect();
        for (place, _) in places {
            user.set_operand(place, Builder::before(user).binary(Opcode::Xor, value, zero));
        }
    }
}

fn is_risky<'m>(user: Value<'m>, value: Value<'m>, ids: &[Value<'m>]) -> bool {
    use Opcode::{Add, Alloca, Call, Mul, Shl, SiToFp, Store, Sub, Trunc, UiToFp};
    let TypeKind::Int(bits @ 8..) = value.ty().kind() else { return false };
    match user.opcode() {
        Some(SiToFp | UiToFp) => true,
        // The driver would move an extension past what hides its operand, so this comes earlier.
        // `nsw` is no help, since the first item may be one that does not get here.
        Some(Add | Sub | Mul | Shl) => bits < 64,
        Some(Trunc) => user.ty().kind() != TypeKind::Int(32) || !ids.contains(&value),
        // The driver inlines, and so sees through both of these.
        Some(Call) => !user.callee().is_declaration(),
        Some(Store) => origins(user.operand(1)).iter().any(|it| it.is(Alloca)),
        _ => false,
    }
}
