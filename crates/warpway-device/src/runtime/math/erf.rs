//! The error function of an `f32`, and its complement.

use super::exp::{exp_parts, scale};
use super::native::{at_most, fmaf};
use super::pair::Pair;

/// `erf(x) / x - 1`, for `|x| <= 1`.
#[inline]
fn gain(x: f32) -> f32 {
    polynomial!(x * x;
        0.12837917, -0.37612626, 0.11283579, -0.026853347, 0.005187162, -0.0007997853, 7.806903e-5,
    )
}

/// `erfc(a)`, for `a >= 0.5`. With Shepherd and Laframboise's change of variable,
/// `(1 + 2a) * e^(a^2) * erfc(a)` is flat enough for one polynomial.
#[inline]
fn tail(a: f32) -> f32 {
    // The result has underflowed by here.
    let a = at_most(a, 10.5);
    let excess = polynomial!((a - 2.0) / (a + 2.0);
        0.27697837, -0.09276381, -0.16603039, 0.16404955, -0.05421542, -0.008009139, 0.008673949,
        0.0011490289, -0.0012832228, -0.00022028283,
    );
    let factor = Pair::ordered_sum(1.0, excess).over(Pair::ordered_sum(a + a, 1.0));
    let (gaussian, n) = exp_parts(Pair::product(a, -a));
    scale((gaussian.normalized() * factor).rounded(), n)
}

/// `erf(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_erff(x: f32) -> f32 {
    let a = x.abs();
    let result = if a < 1.0 { fmaf(a, gain(a), a) } else { 1.0 - tail(a) };
    result.copysign(x)
}

/// `1 - erf(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_erfcf(x: f32) -> f32 {
    if x.abs() < 0.5 {
        let gap = Pair::ordered_sum(1.0, -x);
        return gap.high + fmaf(-x, gain(x), gap.low);
    }
    let tail = tail(x.abs());
    if x < 0.0 { 2.0 - tail } else { tail }
}
