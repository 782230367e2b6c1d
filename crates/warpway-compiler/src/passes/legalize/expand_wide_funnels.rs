//! Spells out funnel shifts of more than 64 bits whose width is no power of two. LLVM's back ends
//! would divide the amount by the width when it is too late for so wide a division, and abort.
//!
//! ```text
//! before:  %r = call i200 @llvm.fshl.i200(i200 %a, i200 %b, i200 %n)
//! after:   ; %amount is %n modulo 200, computed in 64 bits
//!          %high = shl i200 %a, %amount
//!          %r = or i200 %high, %low
//! ```

use warpway_llvm::{Builder, Module, Opcode, Value};

use crate::Result;
use crate::analysis::effects::intrinsic_stem;
use crate::ir::{Arithmetic, width};

pub(crate) fn expand_wide_funnels(module: &mut Module) -> Result<()> {
    for call in module.functions().into_iter().filter(|it| it.is_intrinsic()).flat_map(Value::calls)
    {
        let Some(name) = intrinsic_stem(call).filter(|it| it == "fshl" || it == "fshr") else {
            continue;
        };
        let (ty, builder) = (call.ty(), Builder::before(call));
        if width(ty.scalar()) <= 64 || width(ty.scalar()).is_power_of_two() {
            continue;
        }
        let lane = |lane| {
            let arguments = [0, 1, 2].map(|at| builder.extract(call.operand(at), lane));
            funnel(&builder, &name, &arguments)
        };
        call.replace_with(match ty == ty.scalar() {
            true => funnel(&builder, &name, &call.arguments()),
            false => builder.compose(ty, (0..ty.len() as u32).map(lane)),
        });
    }
    Ok(())
}

/// What `fshl` or `fshr` gives, for integers of any width.
pub(super) fn funnel<'m>(builder: &Builder<'m>, name: &str, arguments: &[Value<'m>]) -> Value<'m> {
    let (a, b, bits) = (arguments[0], arguments[1], width(arguments[0].ty()));
    let last = a.ty().constant(u64::from(bits) - 1);
    let amount = match bits {
        1 => return if name == "fshl" { a } else { b },
        _ if bits.is_power_of_two() => builder.and(arguments[2], last),
        _ => modulo_width(builder, arguments[2]),
    };
    let rest = builder.sub(last, amount);
    match name {
        "fshl" => builder.or(builder.shl(a, amount), builder.lshr(builder.shift(b, -1), rest)),
        _ => builder.or(builder.shl(builder.shift(a, 1), rest), builder.lshr(b, amount)),
    }
}

/// Long division, 32 bits at a time.
fn modulo_width<'m>(builder: &Builder<'m>, value: Value<'m>) -> Value<'m> {
    let (module, bits) = (value.module(), width(value.ty()));
    let rest = (0..bits.div_ceil(32)).rev().fold(module.i64(0), |rest, at| {
        let digit = builder.fit(builder.fit(builder.shift(value, -32 * i64::from(at)), 32), 64);
        let both = builder.or(builder.shift(rest, 32), digit);
        builder.binary(Opcode::URem, both, module.i64(bits.into()))
    });
    builder.fit(rest, bits)
}
