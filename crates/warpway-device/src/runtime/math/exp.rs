//! Exponentials of an `f32`. Each takes out a power of two and leaves `e^r`, `|r| <= ln(2) / 2`.

use super::native::{fmaf, nearest_integer, two_to, within};
use super::pair::{LN_2, Pair};
use core::f32::consts::{LN_10, LOG2_E};

/// Beyond this, `e^x` is zero or infinite by a wide margin, and `scale` still has the range.
pub(super) const EXP_LIMIT: f32 = 150.0;

/// `(e^r - 1 - r) / r^2`, for `|r| <= 0.348`.
#[inline]
fn curvature(r: f32) -> f32 {
    polynomial!(r; 0.49999994, 0.1666652, 0.04166828, 0.008368877, 0.0013819931)
}

/// `x * 2^n`, for `x` near 1 and `|n| <= 250`. Only the second product can round.
#[inline]
pub(super) fn scale(x: f32, n: i32) -> f32 {
    x * two_to(n >> 1) * two_to(n.wrapping_sub(n >> 1))
}

/// `e^x * 2^extra`, which can be finite when `e^x` is not.
#[inline]
pub(super) fn scaled_exp(x: f32, extra: i32) -> f32 {
    let x = within(x, EXP_LIMIT);
    let (octaves, n) = nearest_integer(x, LOG2_E);
    let r = fmaf(octaves, -LN_2.low, fmaf(octaves, -LN_2.high, x));
    scale(1.0 + fmaf(r * r, curvature(r), r), n.wrapping_add(extra))
}

/// `(m, n)` such that `e^x = m * 2^n` to about 26 bits, for `|x| <= EXP_LIMIT`.
#[inline]
pub(super) fn exp_parts(x: Pair) -> (Pair, i32) {
    let (octaves, n) = nearest_integer(x.high, LOG2_E);
    let r = fmaf(octaves, -LN_2.high, x.high);
    let r_low = fmaf(octaves, -LN_2.low, x.low);
    let linear = Pair::ordered_sum(1.0, r);
    let rest = fmaf(r * r, curvature(r), linear.low);
    let low = fmaf(r_low, linear.high + rest, rest);
    (Pair::new(linear.high, low), n)
}

/// `e^x`, close enough that a result which an `f32` can hold comes out exactly. `x.low` may be
/// anything if `x.high` is out of range.
#[inline]
pub(super) fn exp_of_pair(x: Pair) -> f32 {
    let low = if x.high.abs() < EXP_LIMIT { x.low } else { 0.0 };
    let (significand, n) = exp_parts(Pair::new(within(x.high, EXP_LIMIT), low));
    scale(significand.rounded(), n)
}

/// `e^x`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_expf(x: f32) -> f32 {
    scaled_exp(x, 0)
}

/// `2^x`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_exp2f(x: f32) -> f32 {
    let x = within(x, 200.0);
    let (octaves, n) = nearest_integer(x, 1.0);
    let r = LN_2 * (x - octaves);
    let rest = fmaf(r.high * r.high, curvature(r.high), r.low);
    scale(1.0 + (r.high + rest), n)
}

/// `10^x`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_exp10f(x: f32) -> f32 {
    exp_of_pair(Pair::new(LN_10, -3.1975436e-8) * x)
}

/// `e^x - 1`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_expm1f(x: f32) -> f32 {
    let clamped = if x < -20.0 { -20.0 } else { within(x, 89.0) };
    let (significand, n) = exp_parts(clamped.into());
    // Work with half the result, because `n` can be 128.
    let power = two_to(n.wrapping_sub(1));
    let half = fmaf(significand.low, power, fmaf(significand.high, power, -0.5));
    if x.abs() < two_to(-25) { x } else { half + half }
}
