//! Keeps each `half` as its bits, and computes in `float`, because 16-bit arithmetic is optional
//! in OpenCL. A `float` has bits enough that rounding twice gives the same as rounding once.
//!
//! ```text
//! before:  %sum = fadd half %a, %a
//! after:   %wide = call float @warpway.widen_half(i16 %a)
//!          %exact = fadd float %wide, %wide
//!          %sum = call i16 @warpway.narrow_to_half(float %exact)
//! ```

use warpway_llvm::{Builder, Module, Opcode, Predicate, Type, TypeKind, Value};

use super::parts::{Parts, Scheme, bits_of_constant, split};
use crate::Result;
use crate::analysis::effects::intrinsic_stem;
use crate::ir::{self, Arithmetic, Routines};

const WIDEN: (&str, &str) = (
    "widen_half",
    "
define float @$NAME(i16 %half) {
  %bits = zext i16 %half to i32
  %magnitude = and i32 %bits, 32767
  %moved = shl i32 %magnitude, 13
  %normal = add i32 %moved, 939524096           ; 112 more in the exponent
  %special = or i32 %moved, 2139095040
  %units = uitofp i32 %magnitude to float
  %scaled = fmul float %units, 0x3E70000000000000    ; 2^-24
  %small = bitcast float %scaled to i32
  %is.small = icmp ult i32 %magnitude, 1024
  %is.special = icmp uge i32 %magnitude, 31744
  %large = select i1 %is.special, i32 %special, i32 %normal
  %unsigned = select i1 %is.small, i32 %small, i32 %large
  %low.sign = and i32 %bits, 32768
  %sign = shl i32 %low.sign, 16
  %signed = or i32 %unsigned, %sign
  %float = bitcast i32 %signed to float
  ret float %float
}",
);

const NARROW: (&str, &str) = ("narrow_to_half", "
define i16 @$NAME(float %float) {
  %bits = bitcast float %float to i32
  %magnitude = and i32 %bits, 2147483647
  %kept = lshr i32 %magnitude, 13
  %odd = and i32 %kept, 1
  %rebased = add i32 %magnitude, -939520001     ; 112 less in the exponent, and just under half a unit
  %rounded = add i32 %rebased, %odd
  %normal = lshr i32 %rounded, 13
  %positive = bitcast i32 %magnitude to float
  %aligned = fadd float %positive, 0.5          ; whose last bit is 2^-24
  %small = bitcast float %aligned to i32
  %is.small = icmp ult i32 %magnitude, 947912704
  %is.huge = icmp uge i32 %magnitude, 1199570944
  %is.nan = icmp ugt i32 %magnitude, 2139095040
  %finite = select i1 %is.small, i32 %small, i32 %normal
  %number = select i1 %is.huge, i32 31744, i32 %finite
  %unsigned = select i1 %is.nan, i32 32256, i32 %number
  %high = lshr i32 %bits, 16
  %sign = and i32 %high, 32768
  %signed = or i32 %unsigned, %sign
  %half = trunc i32 %signed to i16
  ret i16 %half
}");

pub(super) fn promote_halves(module: &mut Module) -> Result<()> {
    split(module, &Scheme { types, constant: bits_of_constant, also: |_| false, rewrite })?;
    let mut routines = Routines::default();
    for routine in [WIDEN, NARROW] {
        if !ir::calls_of(module, &ir::own_name(routine.0)).is_empty() {
            routines.need(routine, &[]);
        }
    }
    Ok(routines.define(module)?)
}

fn is_half(ty: Type<'_>) -> bool {
    ty.kind() == TypeKind::Float(16)
}

fn types(ty: Type<'_>) -> Option<Vec<Type<'_>>> {
    is_half(ty).then(|| vec![ty.module().int(16)])
}

fn rewrite<'m>(
    parts: &Parts<'_, 'm>,
    builder: &Builder<'m>,
    instruction: Value<'m>,
) -> Option<Vec<Value<'m>>> {
    let (module, ty, opcode) = (instruction.module(), instruction.ty(), instruction.opcode()?);
    let (short, float) = (module.int(16), module.float());
    let bits = |index| parts.of(instruction.operand(index))[0];
    let wide = |index| builder.call_named(&ir::own_name(WIDEN.0), float, &[bits(index)]);
    let narrow =
        |value| builder.call_named(&ir::own_name(NARROW.0), short, &[round_to_odd(builder, value)]);
    let (sign, magnitude) =
        (short.constant(0x8000), || builder.and(bits(0), short.constant(0x7fff)));
    Some(vec![match opcode {
        Opcode::BitCast | Opcode::Load | Opcode::Store => parts.move_bits(builder, instruction),
        Opcode::FNeg => builder.xor(bits(0), sign),
        Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FDiv => {
            narrow(builder.binary(opcode, wide(0), wide(1)))
        }
        Opcode::FCmp => builder.compare_floats(instruction.float_predicate(), wide(0), wide(1)),
        Opcode::FpExt | Opcode::FpToUi | Opcode::FpToSi => builder.cast(opcode, wide(0), ty),
        Opcode::FpTrunc => narrow(bits(0)),
        Opcode::UiToFp | Opcode::SiToFp => narrow(builder.cast(opcode, bits(0), float)),
        Opcode::Call if is_half(ty) => match intrinsic_stem(instruction)?.as_str() {
            "fabs" => magnitude(),
            "copysign" => builder.or(magnitude(), builder.and(bits(1), sign)),
            "fma" => narrow(builder.intrinsic(
                "fma",
                &[0, 1, 2].map(|at| builder.cast(Opcode::FpExt, wide(at), module.double())),
            )),
            name if instruction.arguments().iter().all(|it| is_half(it.ty())) => {
                let count = instruction.arguments().len() as u32;
                narrow(builder.intrinsic(name, &Vec::from_iter((0..count).map(wide))))
            }
            _ => return None,
        },
        _ => return None,
    }])
}

/// A `float` whose last bit says whether anything was lost, so that it can be rounded again.
fn round_to_odd<'m>(builder: &Builder<'m>, value: Value<'m>) -> Value<'m> {
    let float = value.module().float();
    if value.ty() == float {
        return value;
    }
    let nearest = builder.cast(Opcode::FpTrunc, value, float);
    let (exact, back) =
        (builder.bits_of(value), builder.bits_of(builder.cast(Opcode::FpExt, nearest, value.ty())));
    let [grew, differs] =
        [Predicate::Ugt, Predicate::Ne].map(|it| builder.fit(builder.compare(it, back, exact), 32));
    builder.with_bits(builder.or(builder.sub(builder.bits_of(nearest), grew), differs), float)
}
