//! Division, roots and fused multiply-adds of `f32` in integers alone. They stand in where
//! [`rounding`](super::rounding) has no quick way, and a driver copies them to every call, so they are short
//! and slow. Nothing here may panic.

use super::soft_double::{FLOAT, Number, shift_down};

const SIGN: u32 = 1 << 31;
const INFINITY: u32 = 0xff << 23;
const NAN: u32 = INFINITY | 1 << 22;
/// The digit that a normal number leaves out.
const LEADING: u32 = 1 << 23;

/// Whether `x` is a zero, an infinity or a NaN.
#[inline]
fn is_special(x: u32) -> bool {
    (x & !SIGN).wrapping_sub(1) >= INFINITY - 1
}

/// The 24 digits of a number that is not special, and its exponent field, which may be 0 or less.
#[inline]
fn unpack(x: u32) -> (u32, i32) {
    let magnitude = x & !SIGN;
    let shift = magnitude.leading_zeros().max(8) - 8;
    (
        magnitude.wrapping_shl(shift) & (LEADING - 1) | LEADING,
        (magnitude >> 23).max(1) as i32 - shift as i32,
    )
}

/// The magnitude nearest to 25 digits, after which more follow if it is `inexact`.
#[inline]
fn round(digits: u32, inexact: bool, field: i32) -> u32 {
    let (digits, shift) = (digits << 1 | u32::from(inexact), (3 - field).clamp(2, 31) as u32);
    let (kept, lost) = (digits.wrapping_shr(shift), digits.wrapping_shl(32 - shift));
    // The leading digit, and a carry out of the fraction, count into the exponent.
    ((((field.clamp(1, 255) - 1) as u32) << 23) + kept + u32::from(lost | kept & 1 > SIGN))
        .min(INFINITY)
}

/// The magnitude of a product, if a factor is special.
#[inline]
fn special_product(x: u32, y: u32) -> u32 {
    match ((x & !SIGN).max(y & !SIGN), (x & !SIGN).min(y & !SIGN)) {
        (..INFINITY, _) => 0,
        (INFINITY, 1..) => INFINITY,
        _ => NAN,
    }
}

#[inline]
pub(super) fn divide(x: u32, y: u32) -> u32 {
    let sign = (x ^ y) & SIGN;
    if is_special(x) || is_special(y) {
        // A zero and an infinity are each other's reciprocal.
        return sign
            | special_product(
                x,
                if is_special(y) & (y & (LEADING - 1) == 0) { y ^ INFINITY } else { y },
            );
    }
    let ((mut rest, above), (divisor, below), mut digits) = (unpack(x), unpack(y), 0);
    let field = above - below + 126 + i32::from(rest >= divisor);
    while digits < 2 * LEADING {
        digits = digits << 1 | u32::from(rest >= divisor);
        rest = rest.min(rest.wrapping_sub(divisor)) << 1;
    }
    sign | round(digits, rest != 0, field)
}

#[inline]
pub(super) fn sqrt(x: u32) -> u32 {
    if x > SIGN || is_special(x) {
        return if x > SIGN { NAN } else { x };
    }
    // One digit of the root for each two of the number, whose exponent is made even.
    let (digits, field) = unpack(x);
    let (mut pairs, mut rest, mut root) = (digits << (8 - (field & 1)), 0u32, 0u32);
    while root < 2 * LEADING {
        (rest, pairs) = (rest << 2 | pairs >> 30, pairs << 2);
        let trial = root << 2 | 1;
        (root, rest) = (root << 1 | u32::from(rest >= trial), rest.min(rest.wrapping_sub(trial)));
    }
    round(root, rest != 0, (field + 127) >> 1)
}

#[inline]
pub(super) fn fma(x: u32, y: u32, z: u32) -> u32 {
    if is_special(x) || is_special(y) {
        return match ((x ^ y) & SIGN | special_product(x, y), z & !SIGN) {
            (product, 0) if product & !SIGN == 0 => product & z,
            (product, _) if product & !SIGN == 0 => z,
            (product, magnitude) if magnitude > INFINITY || product ^ z == SIGN => NAN,
            (product, _) => product,
        };
    }
    if z & !SIGN >= INFINITY {
        return z;
    }
    // Each term is below 2^62, and ends in 14 zeros or more.
    let ((a, of_a), (b, of_b), (c, of_c)) = (unpack(x), unpack(y), unpack(z));
    let (product, product_scale) = ((u64::from(a) * u64::from(b)) << 14, of_a + of_b - 314);
    let (addend, addend_scale) =
        if z & !SIGN == 0 { (0, product_scale) } else { (u64::from(c) << 38, of_c - 188) };
    let scale = product_scale.max(addend_scale);
    let (product, addend) = (
        shift_down(product, (scale - product_scale) as u32),
        shift_down(addend, (scale - addend_scale) as u32),
    );
    let sum = if (x ^ y ^ z) & SIGN == 0 { product + addend } else { product.abs_diff(addend) };
    let sign = SIGN & if product > addend { x ^ y } else { z };
    if sum == 0 { 0 } else { sign | Number::new(sum, scale).round(FLOAT) as u32 }
}
