//! The functions that have one right answer: remainders, the parts of an `f32`, and rounding to
//! an integer. Where C leaves the answer open, they give that of glibc on x86-64.

use super::native::{fmaf, negate_if, normalized_bits, rint, rintf, round, roundf, truncf, two_to};

/// Whether `x` has an exponent: it is not zero, infinite or NaN.
#[inline]
fn is_ordinary(x: f32) -> bool {
    x != 0.0 && x.is_finite()
}

/// `floor(log2(|x|))`, for an ordinary `x`.
#[inline]
fn exponent(x: f32) -> i32 {
    (normalized_bits(x.abs()) >> 23).wrapping_sub(127)
}

/// `x` with its exponent replaced by `exponent`, from -126 to 127, for an ordinary `x`.
#[inline]
fn with_exponent(x: f32, exponent: i32) -> f32 {
    let fraction = normalized_bits(x.abs()) as u32 & 0x7f_ffff;
    f32::from_bits(two_to(exponent).to_bits() | fraction).copysign(x)
}

/// `x * 2^n`, rounded once.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_ldexpf(x: f32, n: i32) -> f32 {
    let wanted = exponent(x).saturating_add(n).clamp(-160, 128);
    let normal = wanted.clamp(-126, 127);
    let scaled = with_exponent(x, normal) * two_to(wanted.wrapping_sub(normal));
    if is_ordinary(x) { scaled } else { x }
}

/// `ldexpf` by its other name.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_scalbnf(x: f32, n: i32) -> f32 {
    __warpway_ldexpf(x, n)
}

/// `ldexpf` with a `long` exponent.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_scalblnf(x: f32, n: i64) -> f32 {
    __warpway_ldexpf(x, n.clamp(-1000, 1000) as i32)
}

/// The fraction of `x`, at least a half and below one in size, with its exponent in `power`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_frexpf(x: f32, power: &mut i32) -> f32 {
    *power = if is_ordinary(x) { exponent(x).wrapping_add(1) } else { 0 };
    if is_ordinary(x) { with_exponent(x, -1) } else { x }
}

/// The exponent of `x`: `i32::MAX` for an infinity, and `i32::MIN` for zero and NaN.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_ilogbf(x: f32) -> i32 {
    let special = if x.is_infinite() { i32::MAX } else { i32::MIN };
    if is_ordinary(x) { exponent(x) } else { special }
}

/// The exponent of `x`, as a float.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_logbf(x: f32) -> f32 {
    let special = if x == 0.0 { f32::NEG_INFINITY } else { x.abs() };
    if is_ordinary(x) { exponent(x) as f32 } else { special }
}

/// The fractional part of `x`, with the rest in `whole`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_modff(x: f32, whole: &mut f32) -> f32 {
    *whole = truncf(x);
    let fraction = if x.is_infinite() { 0.0 } else { x - *whole };
    fraction.copysign(x)
}

/// `x - y`, or zero if that is not positive.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_fdimf(x: f32, y: f32) -> f32 {
    if x <= y { 0.0 } else { x - y }
}

/// The neighbour of `x` in the direction of `toward`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_nextafterf(x: f32, toward: f32) -> f32 {
    if x.is_nan() || toward.is_nan() {
        f32::NAN
    } else if x == toward {
        toward
    } else if x == 0.0 {
        f32::from_bits(1).copysign(toward)
    } else {
        let step = if (x < toward) == (x > 0.0) { 1 } else { -1 };
        f32::from_bits(x.to_bits().wrapping_add_signed(step))
    }
}

/// Divides `|x|` by `|y|`, giving the low 32 bits of the truncated quotient and the remainder.
#[inline]
fn long_division(x: f32, y: f32) -> (u32, f32) {
    // With a quotient this short, a rounded division is right or one too large.
    const STEP: i32 = 21;
    let (mut quotient, mut rest, y) = (0u32, x.abs(), y.abs());
    if !x.is_finite() || y.is_nan() || y == 0.0 {
        return (0, f32::NAN);
    } else if rest < y {
        return (0, rest);
    }
    let mut steps = exponent(rest).wrapping_sub(exponent(y)) / STEP;
    loop {
        let divisor = match steps {
            0 => y,
            _ => __warpway_ldexpf(y, steps.wrapping_mul(STEP)),
        };
        let estimate = truncf(rest / divisor);
        let left = fmaf(-estimate, divisor, rest);
        let digit = (estimate as u32).wrapping_sub(u32::from(left < 0.0));
        quotient = (quotient << STEP).wrapping_add(digit);
        rest = if left < 0.0 { left + divisor } else { left };
        if steps <= 0 {
            return (quotient, rest);
        }
        steps = steps.wrapping_sub(1);
    }
}

/// `x % y`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_fmodf(x: f32, y: f32) -> f32 {
    long_division(x, y).1.copysign(x)
}

/// The low bits of the integer nearest to `|x / y|`, and what it leaves of `x`.
#[inline]
fn nearest_division(x: f32, y: f32) -> (u32, f32) {
    let (truncated, rest) = long_division(x, y);
    let short = y.abs() - rest;
    let up = rest > short || (rest == short && truncated & 1 != 0);
    let rest = negate_if(x.is_sign_negative(), if up { -short } else { rest });
    (truncated.wrapping_add(u32::from(up)), rest)
}

/// `x - n * y`, where `n` is the integer nearest to `x / y`, and even in a tie.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_remainderf(x: f32, y: f32) -> f32 {
    nearest_division(x, y).1
}

/// `remainderf`, with the sign and low 31 bits of `n` in `quotient`. glibc gives 3 bits.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_remquof(x: f32, y: f32, quotient: &mut i32) -> f32 {
    let (bits, rest) = nearest_division(x, y);
    let bits = bits as i32 & i32::MAX;
    let negative = x.is_sign_negative() != y.is_sign_negative();
    *quotient = if negative { bits.wrapping_neg() } else { bits };
    rest
}

macro_rules! round_to_integer {
    ($($float:ident, $round:ident: $($name:ident)+;)+) => {$($(
        #[doc = concat!("`", stringify!($round), "(x)` as an integer, or else `i64::MIN`.")]
        #[unsafe(no_mangle)]
        pub extern "C" fn $name(x: $float) -> i64 {
            if x < -(i64::MIN as $float) { $round(x) as i64 } else { i64::MIN }
        }
    )+)+};
}

round_to_integer! {
    f32, rintf: __warpway_lrintf __warpway_llrintf;
    f32, roundf: __warpway_lroundf __warpway_llroundf;
    f64, rint: __warpway_lrint __warpway_llrint;
    f64, round: __warpway_lround __warpway_llround;
}

/// C's `nanf`, without the payload.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_nanf(_payload: *const u8) -> f32 {
    f32::NAN
}

/// Rust's `f32::midpoint`. The sum is exact wherever halving it is not.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_midpointf(x: f32, y: f32) -> f32 {
    if (x + y).is_finite() { (x + y) * 0.5 } else { x * 0.5 + y * 0.5 }
}
