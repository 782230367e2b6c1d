//! Spells out what a shader has only for 32 bits, or not exactly: counts of bits, a float's sign, and rounding away
//! from zero.
//!
//! ```text
//! before:  %count = call i8 @llvm.ctpop.i8(i8 %x)
//! after:   %wide = zext i8 %x to i32
//!          %all = call i32 @llvm.ctpop.i32(i32 %wide)
//!          %count = trunc i32 %all to i8
//! ```

use warpway_llvm::{Builder, Module, Opcode, Value};

use crate::analysis::effects::intrinsic_stem;
use crate::ir::{Arithmetic, width};

pub(super) fn expand_for_shaders(module: &Module) {
    for it in module.instructions() {
        let name = if it.is(Opcode::FNeg) { Some("fneg".into()) } else { intrinsic_stem(it) };
        let builder = Builder::before(it);
        let expanded = match name.as_deref() {
            Some(name @ ("ctpop" | "ctlz" | "cttz")) if width(it.ty()) != 32 => {
                count(&builder, name, it.operand(0))
            }
            Some(name @ ("fneg" | "fabs" | "copysign" | "round")) => float(&builder, name, it),
            _ => continue,
        };
        it.replace_with(expanded);
    }
}

fn count<'m>(builder: &Builder<'m>, name: &str, value: Value<'m>) -> Value<'m> {
    let (module, bits) = (value.module(), width(value.ty()));
    let of = |word| {
        builder.intrinsic(name, &[word, module.bool(false)][..if name == "ctpop" { 1 } else { 2 }])
    };
    let low = builder.fit(value, 32);
    let count = match (name, bits) {
        (_, 64) => {
            let high = builder.fit(builder.shift(value, -32), 32);
            let (first, second) = if name == "ctlz" { (high, low) } else { (low, high) };
            let rest = if name == "ctpop" {
                of(second)
            } else {
                builder.select(builder.is_set(first), module.i32(0), of(second))
            };
            builder.add(of(first), rest)
        }
        ("ctlz", _) => builder.sub(of(low), module.i32(32 - bits)),
        ("cttz", _) => of(builder.or(low, module.i32(1 << bits))),
        _ => of(low),
    };
    builder.fit(count, bits)
}

/// A sign is changed in the bits, since a device may flush a subnormal number that it computes with.
fn float<'m>(builder: &Builder<'m>, name: &str, it: Value<'m>) -> Value<'m> {
    let (value, ty) = (it.operand(0), it.ty());
    let bits = builder.bits_of(value);
    let sign = builder.shift(bits.ty().constant(1), i64::from(width(ty)) - 1);
    let with_sign = |magnitude, other| {
        builder.or(builder.and(magnitude, builder.not(sign)), builder.and(other, sign))
    };
    let result = match name {
        "fneg" => builder.xor(bits, sign),
        "fabs" => builder.and(bits, builder.not(sign)),
        "copysign" => with_sign(bits, builder.bits_of(it.operand(1))),
        _ => {
            // Doubles have been rounded in integers.
            let below_half = 0.5f32.next_down().to_bits().into();
            let nudge = builder.with_bits(with_sign(bits.ty().constant(below_half), bits), ty);
            with_sign(
                builder.bits_of(
                    builder.intrinsic("trunc", &[builder.binary(Opcode::FAdd, value, nudge)]),
                ),
                bits,
            )
        }
    };
    builder.with_bits(result, ty)
}
