//! What costs a device an instruction or two: the C functions that the compiler makes native,
//! and a few operations on a float's bits.

// SAFETY: these are C's signatures, and each function is defined for every argument.
unsafe extern "C" {
    pub(crate) safe fn fmaf(x: f32, y: f32, z: f32) -> f32;
    pub(crate) safe fn fma(x: f64, y: f64, z: f64) -> f64;
    pub(crate) safe fn sqrt(x: f64) -> f64;
    pub(crate) safe fn sqrtf(x: f32) -> f32;
    pub(super) safe fn truncf(x: f32) -> f32;
    pub(crate) safe fn rintf(x: f32) -> f32;
    pub(crate) safe fn rint(x: f64) -> f64;
    pub(super) safe fn roundf(x: f32) -> f32;
    pub(super) safe fn round(x: f64) -> f64;
}

/// `2^n`, for `n` from -126 to 127.
#[inline]
pub(super) const fn two_to(n: i32) -> f32 {
    f32::from_bits((n.wrapping_add(127) as u32) << 23)
}

/// The integer nearest to `x * y`, as a float and as an integer, if it is below `2^22` in size.
/// `as i32` would do, but it saturates, and x86 has no vector instruction for that.
#[inline]
pub(super) fn nearest_integer(x: f32, y: f32) -> (f32, i32) {
    const SHIFTER: f32 = 1.5 * two_to(23);
    let shifted = fmaf(x, y, SHIFTER);
    let integer = shifted.to_bits().wrapping_sub(SHIFTER.to_bits());
    (shifted - SHIFTER, integer as i32)
}

/// The bits of `x`, positive and finite, as if the exponent field could go below 1: a subnormal
/// gets a normalised fraction and a field of zero or less.
#[inline]
pub(super) fn normalized_bits(x: f32) -> i32 {
    if x < f32::MIN_POSITIVE {
        ((x * two_to(24)).to_bits() as i32).wrapping_sub(24 << 23)
    } else {
        x.to_bits() as i32
    }
}

#[inline]
pub(super) fn negate_if(condition: bool, x: f32) -> f32 {
    if condition { -x } else { x }
}

/// `x`, or `limit` if `x` is greater. Unlike `f32::min`, this keeps a NaN.
#[inline]
pub(super) fn at_most(x: f32, limit: f32) -> f32 {
    if x > limit { limit } else { x }
}

/// `x` brought within `limit` of zero, keeping a NaN.
#[inline]
pub(super) fn within(x: f32, limit: f32) -> f32 {
    if x < -limit { -limit } else { at_most(x, limit) }
}
