//! Powers and roots of an `f32`, and Rust's `powi` in both widths.

use super::exp::exp_of_pair;
use super::log::{precise_ln, with_special_cases};
use super::native::{fmaf, negate_if, sqrtf, truncf, two_to};
use super::pair::Pair;

/// `x^y`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_powf(x: f32, y: f32) -> f32 {
    let a = x.abs();
    let ln = precise_ln(a);
    let magnitude = exp_of_pair(Pair::new(with_special_cases(a, ln.high), ln.low) * y);
    // What is left for the formula to get wrong is a product of zero and infinity, and the sign.
    let magnitude = if a == 1.0 && !y.is_nan() { 1.0 } else { magnitude };
    let integer = truncf(y) == y;
    let odd = integer && truncf(0.5 * y) != 0.5 * y;
    if x == 1.0 || y == 0.0 {
        1.0
    } else if x < 0.0 && x > f32::NEG_INFINITY && !integer {
        f32::NAN
    } else {
        negate_if(odd && x.is_sign_negative(), magnitude)
    }
}

/// The real cube root of `x`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_cbrtf(x: f32) -> f32 {
    let (before, after) =
        if x.abs() < 1.0 { (two_to(48), two_to(-16)) } else { (two_to(-48), two_to(16)) };
    let a = x.abs() * before;
    // A float's bits are nearly its logarithm, so this is a^(-1/3) to 4%. Newton's method for that
    // power needs no division.
    let guess = f32::from_bits(0x54a2_3000u32.wrapping_sub(a.to_bits() / 3));
    let refine = |r: f32| fmaf(r * (1.0 / 3.0), fmaf(-a * r, r * r, 1.0), r);
    let inverse = refine(refine(guess));
    let inverse_square = inverse * inverse;
    let root = a * inverse_square;
    let square = Pair::product(root, root);
    let residual = fmaf(-square.low, root, fmaf(-square.high, root, a));
    let root = fmaf(residual, inverse_square * (1.0 / 3.0), root) * after;
    if x != 0.0 && x.is_finite() { root.copysign(x) } else { x }
}

/// `sqrt(x^2 + y^2)`, without overflow or underflow on the way.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_hypotf(x: f32, y: f32) -> f32 {
    let (x, y) = (x.abs(), y.abs());
    let (large, small) = if x > y { (x, y) } else { (y, x) };
    let (before, after) = if large > two_to(50) {
        (two_to(-70), two_to(70))
    } else if large < two_to(-50) {
        (two_to(100), two_to(-100))
    } else {
        (1.0, 1.0)
    };
    let (large, small) = (large * before, small * before);
    let length = sqrtf(fmaf(large, large, small * small)) * after;
    // An infinity wins even over a NaN.
    if x.is_infinite() || y.is_infinite() { f32::INFINITY } else { length }
}

macro_rules! powi {
    ($name:ident, $float:ident) => {
        /// `x.powi(n)`, with the products in the host's order, so that they round alike.
        #[unsafe(no_mangle)]
        pub extern "C" fn $name(x: $float, n: i32) -> $float {
            let (mut product, mut square, mut bits) = (1.0, x, n.unsigned_abs());
            while bits != 0 {
                if bits & 1 != 0 {
                    product *= square;
                }
                square *= square;
                bits >>= 1;
            }
            if n < 0 { 1.0 / product } else { product }
        }
    };
}

powi!(__warpway_powif, f32);
powi!(__warpway_powi, f64);
