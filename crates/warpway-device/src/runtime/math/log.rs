//! Logarithms of an `f32`. Each takes out a power of two and leaves `ln(1 + f)`, with `1 + f`
//! between `sqrt(1/2)` and `sqrt(2)`.

use super::native::{fmaf, normalized_bits};
use super::pair::{LN_2, Pair};
use core::f32::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_E};

/// `ln(2)` with a `high` so short that its product with any exponent is exact.
const SHORT_LN_2: Pair = Pair::new(0.69314575, 1.4286068e-6);

/// `(n, f)` such that `x = 2^n * (1 + f)`, for a positive finite `x`.
#[inline]
fn split(x: f32) -> (f32, f32) {
    let bits = normalized_bits(x);
    let n = bits.wrapping_sub(FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let significand = f32::from_bits(bits.wrapping_sub(n << 23) as u32);
    (n as f32, significand - 1.0)
}

/// `(ln(1 + f) - f) / f^2`, for `f` from -0.293 to 0.415.
#[inline]
fn curvature(f: f32) -> f32 {
    polynomial!(f;
        -0.5, 0.3333333, -0.25000823, 0.2000125, -0.16623317, 0.14201263, -0.13160148, 0.12764892,
        -0.07638549,
    )
}

/// `ln(x)` to about 25 bits, for a positive finite `x`. The pair is not normalized.
#[inline]
fn ln_parts(x: f32) -> Pair {
    let (n, f) = split(x);
    let linear = Pair::ordered_sum(n * SHORT_LN_2.high, f);
    let small = fmaf(n, SHORT_LN_2.low, linear.low);
    Pair::new(linear.high, fmaf(f * f, curvature(f), small))
}

/// `ln(x)` to about 34 bits, for a positive finite `x`, as `2 * atanh(f / (2 + f))`.
#[inline]
pub(super) fn precise_ln(x: f32) -> Pair {
    let (n, f) = split(x);
    let s = Pair::from(f + f).over(Pair::ordered_sum(2.0, f));
    let square = s * s;
    // (2 * atanh(s / 2) - s) / s^3, for |s| <= 0.344.
    let z = square.high;
    let rest = polynomial!(z; 0.40000153 / 32.0, 0.28547093 / 128.0, 0.23419517 / 512.0);
    let series = Pair::ordered_sum(1.0 / 12.0, fmaf(z, rest, -2.483527e-9));
    let cubic = square * s * series;
    let fraction = Pair::ordered_sum(s.high, cubic.high);
    let whole = Pair::ordered_sum(n * SHORT_LN_2.high, fraction.high);
    let small = whole.low + (fraction.low + (s.low + cubic.low));
    Pair::ordered_sum(whole.high, fmaf(n, SHORT_LN_2.low, small))
}

/// `logarithm` where `x` is positive and finite, and elsewhere what every logarithm of `x` is.
#[inline]
pub(super) fn with_special_cases(x: f32, logarithm: f32) -> f32 {
    let special = if x == 0.0 { f32::NEG_INFINITY } else { x };
    let special = if x < 0.0 { f32::NAN } else { special };
    if x > 0.0 && x < f32::INFINITY { logarithm } else { special }
}

/// `ln(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_logf(x: f32) -> f32 {
    let (n, f) = split(x);
    let fraction = fmaf(f * f, curvature(f), f);
    with_special_cases(x, fmaf(n, LN_2.high, fraction))
}

#[inline]
fn ln_times(x: f32, factor: Pair) -> f32 {
    with_special_cases(x, (ln_parts(x).normalized() * factor).rounded())
}

/// `log2(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_log2f(x: f32) -> f32 {
    ln_times(x, Pair::new(LOG2_E, 1.925963e-8))
}

/// `log10(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_log10f(x: f32) -> f32 {
    ln_times(x, Pair::new(LOG10_E, -1.010305e-8))
}

/// `ln(1 + x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_log1pf(x: f32) -> f32 {
    // The sum's error is wrong only above 2^24, where it no longer matters.
    let sum = Pair::ordered_sum(1.0, x);
    let parts = ln_parts(sum.high);
    let logarithm = parts.high + (parts.low + sum.low / sum.high);
    with_special_cases(sum.high, logarithm).copysign(x)
}
