//! The hyperbolic functions of an `f32` and their inverses, from exponentials and logarithms.

use super::exp::scaled_exp;
use super::log::__warpway_log1pf;
use super::native::{fmaf, sqrtf, two_to};
use super::pair::LN_2;

/// Above this, `x^2 + 1` rounds to `x^2`.
const LARGE: f32 = two_to(13);

/// `sinh(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_sinhf(x: f32) -> f32 {
    let (a, z) = (x.abs(), x * x);
    let result = if a < 1.0 {
        let series = polynomial!(z; 0.16666667, 0.0083333105, 0.00019842896, 2.7822132e-6);
        fmaf(a * z, series, a)
    } else {
        let half = scaled_exp(a, -1);
        half - 0.25 / half
    };
    result.copysign(x)
}

/// `cosh(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_coshf(x: f32) -> f32 {
    let half = scaled_exp(x.abs(), -1);
    half + 0.25 / half
}

/// `tanh(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_tanhf(x: f32) -> f32 {
    let (a, z) = (x.abs(), x * x);
    let result = if a < 0.625 {
        let series = polynomial!(z; -0.3333328, 0.1333141, -0.05373714, 0.020630825, -0.005695813);
        fmaf(a * z, series, a)
    } else {
        1.0 - 2.0 / (scaled_exp(a + a, 0) + 1.0)
    };
    result.copysign(x)
}

/// `ln(1 + excess)`, or for a large `x`, where `excess` may have overflowed, its limit `ln(2x)`.
#[inline]
fn area(x: f32, excess: f32) -> f32 {
    let (argument, offset) = if x > LARGE { (x - 1.0, LN_2.high) } else { (excess, 0.0) };
    __warpway_log1pf(argument) + offset
}

/// `asinh(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_asinhf(x: f32) -> f32 {
    let a = x.abs();
    area(a, fmaf(a, a / (1.0 + sqrtf(fmaf(a, a, 1.0))), a)).copysign(x)
}

/// `acosh(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_acoshf(x: f32) -> f32 {
    let result = area(x, (x - 1.0) + sqrtf(fmaf(x, x, -1.0)));
    if x < 1.0 { f32::NAN } else { result }
}

/// `atanh(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_atanhf(x: f32) -> f32 {
    // Both forms are 2a / (1 - a). The first confines the rounding of 1 - a to a small term.
    let (a, twice) = (x.abs(), 2.0 * x.abs());
    let quotient = twice / (1.0 - a);
    let excess = if a < 0.5 { fmaf(a, quotient, twice) } else { quotient };
    (0.5 * __warpway_log1pf(excess)).copysign(x)
}
