//! Sine, cosine and tangent of an `f32`. Each takes whole quarter turns out of `|x|` and works on
//! the rest, which is within `pi / 4` of zero.

use super::native::{fmaf, nearest_integer, negate_if, two_to};
use super::pair::{HALF_PI, Pair};
use core::f32::consts::FRAC_2_PI;

/// What `HALF_PI` leaves of `pi / 2`.
const HALF_PI_TAIL: f32 = -1.7151245e-15;

/// `floor(2^231 * 2 / pi)`, most significant word first. It starts with 25 zeros.
const TWO_OVER_PI: [u64; 4] =
    [0x0000_0051_7cc1_b727, 0x220a_94fe_13ab_e8fa, 0x9a6e_e06d_b14a_cc9e, 0x21c8_20ff_28b1_d5ef];

/// The number of quarter turns in `|x|`, right modulo 4, and the angle that is left. It is always
/// inlined because a call would return this much through the stack.
#[inline(always)]
fn reduce(x: f32) -> (i32, Pair) {
    let x = x.abs();
    // The short way makes a NaN of an infinity.
    if x > 65536.0 && x < f32::INFINITY {
        return reduce_large(x);
    }
    let (turns, quadrant) = nearest_integer(x, FRAC_2_PI);
    let coarse = fmaf(turns, -HALF_PI.high, x);
    let high = fmaf(turns, -HALF_PI_TAIL, fmaf(turns, -HALF_PI.low, coarse));
    // Only the tangent uses what follows.
    let step = Pair::product(turns, -HALF_PI.low);
    let fine = Pair::ordered_sum(coarse, step.high);
    let low = (fine.high - high) + fmaf(turns, -HALF_PI_TAIL, fine.low + step.low);
    (quadrant, Pair::new(high, low))
}

/// Payne and Hanek's reduction, for a finite `x >= 1`. It multiplies by just 96 bits of `2 / pi`:
/// earlier ones add whole turns, and later ones add too little to see.
#[inline(always)]
fn reduce_large(x: f32) -> (i32, Pair) {
    let significand = u64::from(x.to_bits() & 0x7f_ffff | 0x80_0000);
    let offset = (x.to_bits() >> 23).wrapping_sub(127);
    let [a, b, c, d] = TWO_OVER_PI;
    let (a, b, c) = if offset < 64 { (a, b, c) } else { (b, c, d) };
    let window = |high: u64, low: u64| high.wrapping_shl(offset) | (low >> 1).wrapping_shr(!offset);

    // Quarter turns, with 62 bits after the point. No `f32` cancels more than 30 of them.
    let carried = significand.wrapping_mul(window(b, c) >> 32) >> 32;
    let turns = significand.wrapping_mul(window(a, b)).wrapping_add(carried);
    let quadrant = (turns.wrapping_add(1 << 61) >> 62) as i32;

    let fraction = (turns << 2) as i64;
    let top = (fraction >> 42) as i32 as f32 * two_to(-22);
    let middle = ((fraction >> 21) as i32 & 0x1f_ffff) as f32 * two_to(-43);
    let bottom = (fraction as i32 & 0x1f_ffff) as f32 * two_to(-64);
    let upper = Pair::ordered_sum(top, middle);
    let angle = Pair::new(upper.high, upper.low + bottom) * HALF_PI;
    (quadrant, angle.normalized())
}

/// The sine of `quadrant` quarter turns plus `r`, for `|r| <= 0.79`.
#[inline]
pub(super) fn sine(quadrant: i32, r: f32) -> f32 {
    let z = r * r;
    let sin = fmaf(r * z, polynomial!(z; -0.16666654, 0.008332106, -0.00019507846), r);
    let cos = polynomial!(z; 1.0, -0.5, 0.041666646, -0.0013887304, 2.4431201e-5);
    negate_if(quadrant & 2 != 0, if quadrant & 1 == 0 { sin } else { cos })
}

/// `sin(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_sinf(x: f32) -> f32 {
    let (quadrant, angle) = reduce(x);
    negate_if(x.is_sign_negative(), sine(quadrant, angle.high))
}

/// `cos(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_cosf(x: f32) -> f32 {
    let (quadrant, angle) = reduce(x);
    sine(quadrant.wrapping_add(1), angle.high)
}

/// `sinf` and `cosf`, for the price of one reduction.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_sincosf(x: f32, sin: &mut f32, cos: &mut f32) {
    let (quadrant, angle) = reduce(x);
    *sin = negate_if(x.is_sign_negative(), sine(quadrant, angle.high));
    *cos = sine(quadrant.wrapping_add(1), angle.high);
}

/// `tan(x)`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_tanf(x: f32) -> f32 {
    let (quadrant, Pair { high: r, low }) = reduce(x);
    let z = r * r;
    // (tan(r) - r) / r^3, for |r| <= 0.79.
    let series = polynomial!(z;
        0.33333352, 0.13332577, 0.05406992, 0.021229362, 0.0109756505, -9.125349e-5, 0.0044671022,
    );
    let tangent = Pair::ordered_sum(r, fmaf(r * z, series, fmaf(low, z, low)));
    let result =
        if quadrant & 1 == 0 { tangent.high } else { Pair::from(-1.0).over(tangent).rounded() };
    negate_if(x.is_sign_negative(), result)
}
