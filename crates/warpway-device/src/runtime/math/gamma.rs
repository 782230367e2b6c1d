//! The gamma function of an `f32` and its logarithm, both from Stirling's series.

use super::exp::exp_of_pair;
use super::log::{__warpway_logf, precise_ln};
use super::native::{at_most, fmaf, negate_if, rintf, truncf, two_to};
use super::pair::{HALF_PI, Pair};
use super::trig::sine;

/// Three terms of the series are enough from here up.
const STIRLING_FROM: f32 = 8.0;
/// Reflection needs a sine, whose rounding would swamp the logarithm near its zeros. No `f32` below
/// this is near one.
const REFLECT_BELOW: f32 = -16.0;
/// Nearer to zero than this, the gamma function is `1 / x`.
const TINY: f32 = two_to(-30);
const LN_PI: Pair = Pair::new(1.1447299, 3.317301e-8);
/// `(ln(2 * pi) - 1) / 2`.
const STIRLING_OFFSET: Pair = Pair::new(0.41893855, -1.4168145e-8);

/// `ln(|x|)`.
#[inline]
fn ln_abs(x: Pair) -> Pair {
    precise_ln(x.high.abs()) + (x.low / x.high).into()
}

/// `ln(gamma(z))`, for `z >= STIRLING_FROM`.
#[inline]
fn stirling(z: Pair) -> Pair {
    let first = Pair::from(1.0).over(z * 12.0);
    let w = 1.0 / (z.high * z.high);
    let rest = first.high * w * polynomial!(w; -1.0 / 30.0, 1.0 / 105.0, -1.0 / 140.0);
    (z - 0.5.into()) * (ln_abs(z) - 1.0.into()) + STIRLING_OFFSET + first + rest.into()
}

/// `ln(|gamma(x)|)`, for `|x|` from `TINY` to `1 / TINY`, except at a pole.
#[inline]
fn ln_gamma(x: f32) -> Pair {
    // Either way, |gamma(x)| is a power of gamma(z) over a divisor.
    let reflected = x < REFLECT_BELOW;
    let (mut z, mut divisor) = (Pair::from(x), Pair::from(1.0));
    if reflected {
        let half_turns = rintf(x + x);
        let angle = (HALF_PI * (x + x - half_turns)).rounded();
        (z, divisor) = (-z, Pair::product(x, sine(half_turns as i32, angle)));
    } else {
        let mut steps = 0.0;
        while z.high < STIRLING_FROM {
            divisor = divisor * z;
            steps += 1.0;
            z = Pair::sum(x, steps);
        }
    }
    let series = stirling(z);
    (if reflected { LN_PI - series } else { series }) - ln_abs(divisor)
}

/// Whether `x` is a negative integer or minus infinity.
#[inline]
fn is_negative_integer(x: f32) -> bool {
    x < 0.0 && truncf(x) == x
}

/// Whether `gamma(x)` is negative, for an `x` that is not a negative integer.
#[inline]
fn gamma_is_negative(x: f32) -> bool {
    x.is_sign_negative() && truncf(x) == 2.0 * truncf(0.5 * x)
}

/// `gamma(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_tgammaf(x: f32) -> f32 {
    if x.is_nan() || is_negative_integer(x) {
        f32::NAN
    } else if x.abs() < TINY {
        1.0 / x
    } else {
        negate_if(gamma_is_negative(x), exp_of_pair(ln_gamma(at_most(x, 40.0))))
    }
}

/// `ln(|gamma(x)|)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_lgammaf(x: f32) -> f32 {
    // Around the zeros at 1 and 2 the series cancels, so each has a polynomial of its own.
    const NEAR: f32 = 0.0625;
    if !x.is_finite() {
        x.abs()
    } else if is_negative_integer(x) {
        f32::INFINITY
    } else if x.abs() < TINY {
        -__warpway_logf(x.abs())
    } else if x > 1.0 / TINY {
        let slope = precise_ln(x) - 1.0.into();
        fmaf(x, slope.high, x * slope.low)
    } else if (x - 1.0).abs() < NEAR {
        let t = x - 1.0;
        let rest = polynomial!(t;
            6.637774e-9, 0.822467, -0.40068474, 0.27058306, -0.20815402, 0.16972157,
        );
        fmaf(t, -core::f32::consts::EULER_GAMMA, t * rest)
    } else if (x - 2.0).abs() < NEAR {
        let t = x - 2.0;
        let rest = polynomial!(t; 6.637774e-9, 0.32246703, -0.06735227, 0.020592002, -0.0073985197);
        fmaf(t, 0.42278433, t * rest)
    } else {
        ln_gamma(x).high
    }
}

/// `lgammaf`, with the sign of `gamma(x)` in `sign`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_lgammaf_r(x: f32, sign: &mut i32) -> f32 {
    let negative = gamma_is_negative(x) && !is_negative_integer(x);
    *sign = if negative { -1 } else { 1 };
    __warpway_lgammaf(x)
}
