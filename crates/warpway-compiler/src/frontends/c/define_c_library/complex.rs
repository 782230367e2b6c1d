//! The product of complex numbers, which C compilers leave to their own library when the plain
//! formula gives NaN: by Annex G of the C standard, an infinite factor makes it infinite.

use warpway_llvm::{Builder, Opcode, Value};

use crate::ir::{Arithmetic, define};

const EQUAL: u32 = 1;
const UNORDERED: u32 = 8;

/// Defines `function` if it has the signature of `__mulsc3` or `__muldc3`.
pub(super) fn define_product(function: Value<'_>) {
    let (module, result) = (function.module(), function.content_type().result());
    let [a, b, c, d] = function.parameters()[..] else { return };
    let ty = a.ty();
    let infinity = match ty {
        _ if result.len() != 2 || function.content_type() != result.function(&[ty; 4]) => return,
        _ if result.member(0) != ty || result.member(1) != ty => return,
        _ if ty == module.float() => module.i32(f32::INFINITY.to_bits()),
        _ if ty == module.double() => module.i64(f64::INFINITY.to_bits()),
        _ => return,
    };
    let builder = define(function);
    let infinity = builder.cast(Opcode::BitCast, infinity, ty);
    let apply =
        |name, operands: &[Value<'_>]| builder.call(module.intrinsic(name, &[ty]), operands);
    let is_nan = |x| builder.compare_floats(UNORDERED, x, x);
    let is_infinite = |x| builder.compare_floats(EQUAL, apply("llvm.fabs", &[x]), infinity);
    let any_infinite = |parts: &[_]| {
        let or = |any, &part| builder.or(any, is_infinite(part));
        parts.iter().fold(module.bool(false), or)
    };
    // An infinite factor keeps only its direction, and beside one a NaN counts as zero.
    let tame = |factor: [_; 2]| {
        factor.map(|part| {
            let unit = builder.cast(Opcode::UiToFp, is_infinite(part), ty);
            let is_replaced = builder.or(any_infinite(&factor), is_nan(part));
            builder.select(is_replaced, apply("llvm.copysign", &[unit, part]), part)
        })
    };
    let (plain, terms) = multiply(&builder, [a, b], [c, d]);
    let (tamed, _) = multiply(&builder, tame([a, b]), tame([c, d]));
    let is_lost = builder.and(is_nan(plain[0]), is_nan(plain[1]));
    let is_large = any_infinite(&[[a, b, c, d], terms].concat());
    let recovers = builder.and(is_lost, is_large);
    let part = |at: usize| {
        builder.select(recovers, builder.binary(Opcode::FMul, infinity, tamed[at]), plain[at])
    };
    builder.ret(Some(builder.compose(result, [0, 1].map(part))));
}

/// The plain product, and its four terms.
fn multiply<'m>(
    builder: &Builder<'m>,
    [a, b]: [Value<'m>; 2],
    [c, d]: [Value<'m>; 2],
) -> ([Value<'m>; 2], [Value<'m>; 4]) {
    let terms @ [ac, bd, ad, bc] =
        [(a, c), (b, d), (a, d), (b, c)].map(|(x, y)| builder.binary(Opcode::FMul, x, y));
    ([builder.binary(Opcode::FSub, ac, bd), builder.binary(Opcode::FAdd, ad, bc)], terms)
}
