//! The inverse trigonometric functions of an `f32`. Each finds a small angle and adds it to a
//! whole number of quarter turns.

use super::native::{fmaf, negate_if, sqrtf};
use super::pair::HALF_PI;

/// Up to here the arcsine is a polynomial. Above, the half-angle formula loses little to
/// cancellation.
const DIRECT_ASIN: f32 = 0.6;

/// `quarters * pi / 2 + angle`.
#[inline]
fn turned(quarters: f32, angle: f32) -> f32 {
    fmaf(quarters, HALF_PI.high, fmaf(quarters, HALF_PI.low, angle))
}

/// `asin(a)` for `a` up to `DIRECT_ASIN`, and `acos(a)` above it.
#[inline]
fn small_angle(a: f32) -> f32 {
    let half_gap = fmaf(a, -0.5, 0.5);
    let (sine, z, factor) =
        if a > DIRECT_ASIN { (sqrtf(half_gap), half_gap, 2.0) } else { (a, a * a, 1.0) };
    let series = polynomial!(z;
        0.16666573, 0.075048216, 0.043821987, 0.03668308, -0.0011037481, 0.056004617,
    );
    factor * fmaf(sine * z, series, sine)
}

/// `asin(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_asinf(x: f32) -> f32 {
    let angle = small_angle(x.abs());
    let complement = (HALF_PI.high - angle) + HALF_PI.low;
    let result = if x.abs() > DIRECT_ASIN { complement } else { angle };
    result.copysign(x)
}

/// `acos(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_acosf(x: f32) -> f32 {
    let angle = small_angle(x.abs()).copysign(x);
    if x.abs() > DIRECT_ASIN {
        turned(if x < 0.0 { 2.0 } else { 0.0 }, angle)
    } else {
        turned(1.0, -angle)
    }
}

/// `atan(ratio)`, for a ratio from 0 to 1.
#[inline]
fn octant_angle(ratio: f32) -> f32 {
    let z = ratio * ratio;
    let series = polynomial!(z;
        -0.333333, 0.19998534, -0.14264102, 0.10951506, -0.08401582, 0.05792723, -0.031148937,
        0.0108996965, -0.0017904058,
    );
    fmaf(ratio * z, series, ratio)
}

/// `atan(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_atanf(x: f32) -> f32 {
    let a = x.abs();
    let angle = octant_angle(if a > 1.0 { 1.0 / a } else { a });
    let result = if a > 1.0 { turned(1.0, -angle) } else { angle };
    result.copysign(x)
}

/// The angle of the point `(x, y)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_atan2f(y: f32, x: f32) -> f32 {
    let (rise, run) = (y.abs(), x.abs());
    let (steep, backward) = (rise > run, x.is_sign_negative());
    let (small, large) = if steep { (run, rise) } else { (rise, run) };
    // Two zeros lie on an axis, and two infinities on a diagonal.
    let tie = if large == 0.0 { 0.0 } else { 1.0 };
    let ratio = if small == large { tie } else { small / large };
    let axis = if backward { 2.0 } else { 0.0 };
    let angle = negate_if(steep != backward, octant_angle(ratio));
    turned(if steep { 1.0 } else { axis }, angle).copysign(y)
}
