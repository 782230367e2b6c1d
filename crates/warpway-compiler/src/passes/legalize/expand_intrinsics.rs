//! Spells out the intrinsics that a GPU lacks, and drops those that only inform the optimiser. What
//! stays is rounding, `fabs`, `copysign`, `fma`, `sqrt`, `minnum` and `maxnum`, and for integers of
//! 8 to 64 bits the minima, maxima and counts of bits.
//!
//! ```text
//! before:  %left = call i8 @llvm.usub.sat.i8(i8 %a, i8 %b)
//! after:   %wrapped = sub i8 %a, %b
//!          %borrows = icmp ult i8 %a, %b
//!          %left = select i1 %borrows, i8 0, i8 %wrapped
//! ```

use warpway_llvm::{Builder, Module, Opcode, Predicate, Type, Value};

use super::expand_wide_funnels::funnel;
use super::split_integers::is_native;
use crate::Result;
use crate::analysis::effects::intrinsic_stem;
use crate::ir::{Arithmetic, replace_members, width};

const HINTS: [&str; 10] = [
    "assume",
    "lifetime.start",
    "lifetime.end",
    "experimental.noalias.scope.decl",
    "invariant.start",
    "invariant.end",
    "prefetch",
    "sideeffect",
    "donothing",
    "fake.use",
];

/// The bits of an `fcmp` predicate.
const EQUAL: u32 = 1;
const GREATER: u32 = 2;
const LESS: u32 = 4;
const UNORDERED: u32 = 8;

pub(super) fn expand_intrinsics(module: &mut Module) -> Result<()> {
    let intrinsics = module.functions().into_iter().filter(|it| it.is_intrinsic());
    intrinsics.flat_map(Value::calls).for_each(expand_intrinsic);
    Ok(())
}

/// Replaces or erases one call of an intrinsic on scalars, unless it is one that stays.
pub(crate) fn expand_intrinsic(call: Value<'_>) {
    let Some(name) = intrinsic_stem(call) else { return };
    let (builder, arguments) = (Builder::before(call), call.arguments());
    if HINTS.contains(&name.as_str()) {
        call.erase();
    } else if let Some(operation) = name.strip_suffix(".with.overflow") {
        replace_members(call, &overflowing(&builder, operation, arguments[0], arguments[1]));
    } else if let Some(value) = integer(&builder, &name, &arguments, call.ty())
        .or_else(|| float(&builder, &name, &arguments, call.ty()))
    {
        call.replace_with(value);
    }
}

/// The wrapped result, and whether it is wrong.
fn overflowing<'m>(
    builder: &Builder<'m>,
    operation: &str,
    a: Value<'m>,
    b: Value<'m>,
) -> [Value<'m>; 2] {
    let signed = operation.starts_with('s');
    match &operation[1..] {
        "add" => {
            let sum = builder.add(a, b);
            let flipped =
                || builder.is_negative(builder.and(builder.xor(sum, a), builder.xor(sum, b)));
            [sum, if signed { flipped() } else { builder.below(sum, a) }]
        }
        "sub" => {
            let difference = builder.sub(a, b);
            let flipped =
                || builder.is_negative(builder.and(builder.xor(a, b), builder.xor(difference, a)));
            [difference, if signed { flipped() } else { builder.below(a, b) }]
        }
        _ => {
            let widen = |value| builder.resize(value, a.module().int(2 * width(a.ty())), signed);
            let whole = builder.mul(widen(a), widen(b));
            let product = builder.resize(whole, a.ty(), false);
            [product, builder.differ(widen(product), whole)]
        }
    }
}

/// The least and the greatest integer of a type.
fn limits<'m>(builder: &Builder<'m>, ty: Type<'m>, signed: bool) -> (Value<'m>, Value<'m>) {
    let least =
        if signed { builder.shift(ty.constant(1), i64::from(width(ty)) - 1) } else { ty.zero() };
    (least, builder.not(least))
}

fn integer<'m>(
    builder: &Builder<'m>,
    name: &str,
    arguments: &[Value<'m>],
    ty: Type<'m>,
) -> Option<Value<'m>> {
    let (a, signed) = (*arguments.first()?, name.starts_with('s'));
    let b = arguments.get(1).copied().unwrap_or(a);
    let less = |a, b| builder.compare(if signed { Predicate::Slt } else { Predicate::Ult }, a, b);
    let saturate = |[wrapped, overflows]: [Value<'m>; 2]| {
        let (least, greatest) = limits(builder, ty, signed);
        let limit = match name {
            "usub.sat" => least,
            _ if signed => builder.select(builder.is_negative(a), least, greatest),
            _ => greatest,
        };
        builder.select(overflows, limit, wrapped)
    };
    Some(match name {
        "expect"
        | "expect.with.probability"
        | "launder.invariant.group"
        | "strip.invariant.group"
        | "ssa.copy"
        | "arithmetic.fence" => a,
        "is.constant" => ty.zero(),
        "uadd.sat" | "sadd.sat" | "usub.sat" | "ssub.sat" => {
            saturate(overflowing(builder, &name[..4], a, b))
        }
        "ushl.sat" | "sshl.sat" => {
            let shifted = builder.shl(a, b);
            let back = builder.binary(if signed { Opcode::AShr } else { Opcode::LShr }, shifted, b);
            saturate([shifted, builder.differ(back, a)])
        }
        "ucmp" | "scmp" => {
            builder.sub(builder.fit(less(b, a), width(ty)), builder.fit(less(a, b), width(ty)))
        }
        "umin" | "smin" if !is_native(ty) => builder.select(less(a, b), a, b),
        "umax" | "smax" if !is_native(ty) => builder.select(less(a, b), b, a),
        "abs" => builder.select(builder.is_negative(a), builder.sub(ty.zero(), a), a),
        "fshl" | "fshr" => funnel(builder, name, arguments),
        "bswap" => reverse(builder, a, 8),
        "bitreverse" => reverse(builder, a, 1),
        "ctpop" | "ctlz" | "cttz" if !is_native(ty) => count(builder, name, a),
        "ptrmask" => {
            let address = builder.bits_of(a);
            builder.offset_by(a, builder.sub(builder.and(address, builder.fit(b, 64)), address))
        }
        _ => return None,
    })
}

/// Reverses the order of groups of `unit` bits, by swapping ever larger halves.
fn reverse<'m>(builder: &Builder<'m>, value: Value<'m>, unit: u32) -> Value<'m> {
    let (bits, padded) = (width(value.ty()), width(value.ty()).next_power_of_two().max(8));
    let (mut result, mut half) = (builder.fit(value, padded), padded / 2);
    let mut mask = builder.ones(result.ty());
    while half >= unit {
        let distance = i64::from(half);
        mask = builder.xor(mask, builder.shift(mask, distance));
        let raised = builder.shift(builder.and(result, mask), distance);
        result = builder.or(raised, builder.and(builder.shift(result, -distance), mask));
        half /= 2;
    }
    builder.fit(builder.shift(result, i64::from(bits) - i64::from(padded)), bits)
}

/// Counts bits 64 at a time.
fn count<'m>(builder: &Builder<'m>, name: &str, value: Value<'m>) -> Value<'m> {
    let (module, bits) = (value.module(), width(value.ty()));
    let mut limbs: Vec<_> = (0..i64::from(bits))
        .step_by(64)
        .map(|at| builder.fit(builder.shift(value, -at), 64))
        .collect();
    if name == "cttz" {
        limbs.reverse();
    }
    let total = limbs.into_iter().fold(module.i64(0), |beyond, limb| match name {
        "ctpop" => builder.add(builder.intrinsic(name, &[limb]), beyond),
        _ => {
            let own = builder.intrinsic(name, &[limb, module.bool(false)]);
            builder.add(own, builder.select(builder.is_set(limb), module.i64(0), beyond))
        }
    });
    let total = match name {
        "ctlz" => builder.sub(total, module.i64((bits.next_multiple_of(64) - bits).into())),
        "cttz" => builder.intrinsic("umin", &[total, module.i64(bits.into())]),
        _ => total,
    };
    builder.fit(total, bits)
}

fn float<'m>(
    builder: &Builder<'m>,
    name: &str,
    arguments: &[Value<'m>],
    ty: Type<'m>,
) -> Option<Value<'m>> {
    let a = *arguments.first()?;
    let b = arguments.get(1).copied().unwrap_or(a);
    let is_nan = |value| builder.compare_floats(UNORDERED, value, value);
    Some(match name {
        "canonicalize" => {
            builder.binary(Opcode::FMul, a, builder.cast(Opcode::UiToFp, a.module().i32(1), ty))
        }
        "fmuladd" => builder.binary(Opcode::FAdd, builder.binary(Opcode::FMul, a, b), arguments[2]),
        "minimum" | "maximum" | "minimumnum" | "maximumnum" => {
            // Equal numbers differ at most in the sign of a zero.
            let (order, merge) =
                if name.starts_with("min") { (LESS, Opcode::Or) } else { (GREATER, Opcode::And) };
            let tied = builder
                .with_bits(builder.binary(merge, builder.bits_of(a), builder.bits_of(b)), ty);
            let first_wins = builder.or(
                builder.compare_floats(order, a, b),
                is_nan(if name.ends_with("num") { b } else { a }),
            );
            let are_equal = builder.compare_floats(EQUAL, a, b);
            builder.select(are_equal, tied, builder.select(first_wins, a, b))
        }
        "fptosi.sat" | "fptoui.sat" => {
            let signed = name == "fptosi.sat";
            let x = if width(a.ty()) == 16 {
                builder.cast(Opcode::FpExt, a, a.module().float())
            } else {
                a
            };
            let (least, greatest) = limits(builder, ty, signed);
            // Both bounds are powers of two, or zero, and so exact.
            let one = a.module().int(width(ty) + 1).constant(1);
            let past = builder.shift(one, i64::from(width(ty)) - i64::from(signed));
            let past = builder.cast(Opcode::UiToFp, past, x.ty());
            let above = builder.compare_floats(GREATER | EQUAL, x, past);
            let below =
                builder.compare_floats(LESS, x, builder.cast(Opcode::SiToFp, least, x.ty()));
            let safe =
                builder.select(builder.or(builder.or(above, below), is_nan(x)), x.ty().zero(), x);
            let converted =
                builder.cast(if signed { Opcode::FpToSi } else { Opcode::FpToUi }, safe, ty);
            builder.select(above, greatest, builder.select(below, least, converted))
        }
        "is.fpclass" => classify(builder, a, b.as_u64()?),
        _ => return None,
    })
}

/// Each class is a range of bit patterns.
fn classify<'m>(builder: &Builder<'m>, value: Value<'m>, classes: u64) -> Value<'m> {
    let (bits, size) = (builder.bits_of(value), width(value.ty()));
    let (ty, sign) = (bits.ty(), 1u64 << (size - 1));
    let normal = 1
        << match size {
            16 => 10,
            32 => 23,
            _ => 52,
        };
    let (infinity, magnitude) = (sign - normal, builder.and(bits, ty.constant(sign - 1)));
    let positive = [(0, 1), (1, normal), (normal, infinity), (infinity, infinity + 1)];
    let nans = [(infinity + 1, infinity + normal / 2), (infinity + normal / 2, sign)]
        .map(|range| (magnitude, range));
    let negative =
        positive.into_iter().rev().map(|(start, end)| (bits, (sign + start, sign + end)));
    let ranges = nans.into_iter().chain(negative).chain(positive.map(|range| (bits, range)));
    let wanted = ranges.enumerate().filter(|(class, _)| classes >> class & 1 == 1);
    wanted.fold(value.module().bool(false), |other, (_, (tested, (start, end)))| {
        let distance = builder.sub(tested, ty.constant(start));
        builder.or(builder.below(distance, ty.constant(end - start)), other)
    })
}
