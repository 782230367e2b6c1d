//! Spells out `llvm.is.fpclass` for floats of 80 and 128 bits, which no GPU has. It compares, because
//! not every pattern of x87's bits is a number.
//!
//! ```text
//! before:  %is.nan = call i1 @llvm.is.fpclass.f80(x86_fp80 %x, i32 3)
//! after:   %is.nan = fcmp uno x86_fp80 %x, %x
//! ```

use warpway_llvm::{Builder, Opcode, Value};

use super::{EQUAL, GREATER, LESS, UNORDERED};
use crate::ir::{Arithmetic, width};

/// `classes` has a bit for each kind of NaN, then for negative and positive numbers by size.
pub(super) fn classify<'m>(builder: &Builder<'m>, x: Value<'m>, classes: u64) -> Value<'m> {
    let (ty, bits) = (x.ty(), builder.bits_of(x));
    let at = |pattern, position| builder.shift(bits.ty().constant(pattern), position);
    // x87 stores the leading digit.
    let (quiet, least_normal) =
        if width(ty) == 80 { (at(1, 62), at(3, 63)) } else { (at(1, 111), at(1, 112)) };
    let least_normal = builder.with_bits(least_normal, ty);
    let infinity = builder.binary(Opcode::FDiv, least_normal, ty.zero());
    let size = builder.intrinsic("fabs", &[x]);
    let is = |predicate, bound| builder.compare_floats(predicate, size, bound);
    let by_size = [
        is(EQUAL, ty.zero()),
        builder.and(is(GREATER, ty.zero()), is(LESS, least_normal)),
        builder.and(is(GREATER | EQUAL, least_normal), is(LESS, infinity)),
        is(EQUAL, infinity),
    ];
    let (is_nan, is_quiet) = (is(UNORDERED, size), builder.is_set(builder.and(bits, quiet)));
    let is_negative = builder.is_negative(bits);
    let nans = [(is_nan, builder.not(is_quiet)), (is_nan, is_quiet)];
    let negative = by_size.into_iter().rev().map(|class| (class, is_negative));
    let positive = by_size.map(|class| (class, builder.not(is_negative)));
    let all = nans.into_iter().chain(negative).chain(positive).enumerate();
    all.filter(|(class, _)| classes >> class & 1 == 1)
        .fold(x.module().bool(false), |other, (_, (a, b))| builder.or(builder.and(a, b), other))
}
