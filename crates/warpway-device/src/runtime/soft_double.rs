//! `f64` in integers alone, for GPUs that have none. Each routine takes and returns bits, and gives
//! the result that IEEE 754 defines: rounded once, to nearest with ties to even.
//!
//! The compiler links these after faults have been lowered, so nothing here may panic.

#[cfg(test)]
pub(super) mod tests;

const SIGN: u64 = 1 << 63;
const INFINITY: u64 = 0x7ff << 52;
const NAN: u64 = INFINITY | 1 << 51;
const ONE: u64 = 1023 << 52;
const HALF: u64 = 1022 << 52;

/// A binary format: the bits of its fraction, and the exponent field of its infinity.
#[derive(Clone, Copy)]
pub(super) struct Format(u32, u64);

const DOUBLE: Format = Format(52, 0x7ff);
pub(super) const FLOAT: Format = Format(23, 0xff);

/// The magnitude `digits * 2^(exponent - 63)`, where `digits` has its top bit set. If that is not
/// exact, so is its lowest, which is all that rounding needs to know of the rest.
#[derive(Clone, Copy)]
pub(super) struct Number {
    digits: u64,
    exponent: i32,
}

impl Number {
    /// `whole * 2^scale`, which is not 0.
    #[inline]
    pub(super) fn new(whole: u64, scale: i32) -> Number {
        let zeros = whole.leading_zeros();
        Number { digits: whole.wrapping_shl(zeros), exponent: scale + 63 - zeros as i32 }
    }

    /// The same of 128 bits.
    #[inline]
    fn from_wide(whole: u128, scale: i32) -> Number {
        let zeros = whole.leading_zeros();
        let raised = whole.wrapping_shl(zeros);
        let digits = (raised >> 64) as u64 | u64::from(raised as u64 != 0);
        Number { digits, exponent: scale + 127 - zeros as i32 }
    }

    /// From the bits, without a sign, of a finite number that is not 0.
    #[inline]
    fn unpack(bits: u64, Format(fraction, top): Format) -> Number {
        let field = (bits >> fraction).max(1);
        Number::new(
            bits - ((field - 1) << fraction),
            field as i32 - top as i32 / 2 - fraction as i32,
        )
    }

    #[inline]
    fn of(double: u64) -> Number {
        Number::unpack(double & !SIGN, DOUBLE)
    }

    /// The bits, without a sign, of the nearest number of a format.
    #[inline]
    pub(super) fn round(self, Format(fraction, top): Format) -> u64 {
        let field = self.exponent + top as i32 / 2;
        if field >= top as i32 {
            return top << fraction;
        }
        let digits = shift_down(self.digits, (1 - field).max(0) as u32);
        let (kept, lost) = (digits >> (63 - fraction), digits << (fraction + 1));
        // The leading digit, and a carry out of the fraction, count into the exponent.
        (((field.max(1) - 1) as u64) << fraction) + kept + u64::from(lost | kept & 1 > SIGN)
    }
}

/// Shifts right, and sets the lowest bit if anything is lost.
#[inline]
pub(super) fn shift_down(value: u64, amount: u32) -> u64 {
    let kept = value.unbounded_shr(amount);
    kept | u64::from(kept.unbounded_shl(amount) != value)
}

/// Whether `x` is a zero, an infinity or a NaN.
#[inline]
fn is_special(x: u64) -> bool {
    (x & !SIGN).wrapping_sub(1) >= INFINITY - 1
}

#[inline]
fn is_nan(x: u64) -> bool {
    x & !SIGN > INFINITY
}

/// `x + y`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_add(x: u64, y: u64) -> u64 {
    let (large, small) = if x & !SIGN >= y & !SIGN { (x, y) } else { (y, x) };
    if large & !SIGN >= INFINITY {
        return if is_nan(large) || large ^ small == SIGN { NAN } else { large };
    }
    if large ^ small == SIGN {
        return 0;
    }
    if small & !SIGN == 0 {
        return large;
    }
    let (a, b) = (Number::of(large), Number::of(small));
    // One bit of room for a carry.
    let aligned = shift_down(b.digits, (a.exponent - b.exponent) as u32 + 1);
    let sum = if (x ^ y) & SIGN == 0 { a.digits / 2 + aligned } else { a.digits / 2 - aligned };
    large & SIGN | Number::new(sum, a.exponent - 62).round(DOUBLE)
}

/// The product, if a factor is special.
#[inline]
fn special_product(x: u64, y: u64) -> u64 {
    let (large, small) = ((x & !SIGN).max(y & !SIGN), (x & !SIGN).min(y & !SIGN));
    match large {
        ..INFINITY => (x ^ y) & SIGN,
        INFINITY if small != 0 => (x ^ y) & SIGN | INFINITY,
        _ => NAN,
    }
}

/// `x * y`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_multiply(x: u64, y: u64) -> u64 {
    if is_special(x) || is_special(y) {
        return special_product(x, y);
    }
    let (a, b) = (Number::of(x), Number::of(y));
    let product = u128::from(a.digits) * u128::from(b.digits);
    let high = (product >> 64) as u64 | u64::from(product as u64 != 0);
    (x ^ y) & SIGN | Number::new(high, a.exponent + b.exponent - 62).round(DOUBLE)
}

/// `x / y`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_divide(x: u64, y: u64) -> u64 {
    if is_special(x) || is_special(y) {
        // A zero and an infinity are each other's reciprocal.
        let is_swapped = is_special(y) && !is_nan(y);
        return special_product(x, if is_swapped { y ^ INFINITY } else { y });
    }
    let (a, b) = (Number::of(x), Number::of(y));
    let (mut rest, divisor, mut quotient) = (a.digits >> 11, b.digits >> 11, 0u64);
    let scale = a.exponent - b.exponent - 55 - i32::from(rest < divisor);
    // One bit at a time. GPUs have no instruction that divides integers, and spell it out at great length.
    while quotient < 1 << 54 {
        quotient = quotient << 1 | u64::from(rest >= divisor);
        rest = rest.min(rest.wrapping_sub(divisor)) << 1;
    }
    (x ^ y) & SIGN | Number::new(quotient << 1 | u64::from(rest != 0), scale).round(DOUBLE)
}

/// `x * y + z`, rounded once.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_fma(x: u64, y: u64, z: u64) -> u64 {
    if is_special(x) || is_special(y) {
        return __warpway_softdf_add(special_product(x, y), z);
    }
    if is_special(z) {
        return if z & !SIGN == 0 { __warpway_softdf_multiply(x, y) } else { z };
    }
    let (a, b, c) = (Number::of(x), Number::of(y), Number::of(z));
    // Each term is below 2^127, and ends in 21 zeros or more.
    let product = (u128::from(a.digits) * u128::from(b.digits)) >> 1;
    let (product_scale, addend_scale) = (a.exponent + b.exponent - 125, c.exponent - 126);
    let scale = product_scale.max(addend_scale);
    let align = |term: u128, own: i32| {
        let kept = term.unbounded_shr((scale - own) as u32);
        kept | u128::from(kept.unbounded_shl((scale - own) as u32) != term)
    };
    let (product, addend) =
        (align(product, product_scale), align(u128::from(c.digits) << 63, addend_scale));
    let sum = if (x ^ y ^ z) & SIGN == 0 { product + addend } else { product.abs_diff(addend) };
    let sign = SIGN & if product > addend { x ^ y } else { z };
    if sum == 0 { 0 } else { sign | Number::from_wide(sum, scale).round(DOUBLE) }
}

/// The square root of `x`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_sqrt(x: u64) -> u64 {
    if x > SIGN {
        return NAN;
    }
    if is_special(x) {
        return x;
    }
    let Number { digits, exponent } = Number::of(x);
    // One bit of the root for each two of the number, whose exponent is made even.
    let (mut pairs, mut rest, mut root) = (digits >> (!exponent & 1), 0u64, 0u64);
    for _ in 0..55 {
        (rest, pairs) = (rest << 2 | pairs >> 62, pairs << 2);
        let trial = root << 2 | 1;
        root = root << 1 | u64::from(rest >= trial);
        rest -= if rest >= trial { trial } else { 0 };
    }
    Number::new(root << 1 | u64::from(rest != 0), (exponent >> 1) - 55).round(DOUBLE)
}

/// 1 if `x` equals `y`, 2 if it is greater, 4 if less, and 8 if they are unordered.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_compare(x: u64, y: u64) -> u32 {
    let rank = |bits: u64| if bits & SIGN == 0 { bits as i64 } else { -((bits & !SIGN) as i64) };
    match rank(x).cmp(&rank(y)) {
        _ if is_nan(x) || is_nan(y) => 8,
        core::cmp::Ordering::Equal => 1,
        core::cmp::Ordering::Greater => 2,
        core::cmp::Ordering::Less => 4,
    }
}

/// The lesser of `x` and `y`, or the one that is a number.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_minnum(x: u64, y: u64) -> u64 {
    if is_nan(x) || __warpway_softdf_compare(y, x) == 4 { y } else { x }
}

/// The greater of `x` and `y`, or the one that is a number.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_maxnum(x: u64, y: u64) -> u64 {
    if is_nan(x) || __warpway_softdf_compare(y, x) == 2 { y } else { x }
}

/// `x` as a whole number. `grows` is asked, if there is a fraction, how it compares with a half and
/// whether the whole part is odd.
#[inline]
fn to_whole(x: u64, grows: impl FnOnce(core::cmp::Ordering, bool) -> bool) -> u64 {
    let magnitude = x & !SIGN;
    if magnitude == 0 || magnitude >= ONE + (52 << 52) {
        return x;
    }
    if magnitude < ONE {
        return x & SIGN | if grows(magnitude.cmp(&HALF), false) { ONE } else { 0 };
    }
    let unit = (1 << 52) >> ((magnitude - ONE) >> 52);
    let fraction = x & (unit - 1);
    // From 1 to 2, the bit of the unit is the exponent's last, which is set as well.
    let grows = fraction != 0 && grows(fraction.cmp(&(unit / 2)), x & unit != 0);
    x - fraction + if grows { unit } else { 0 }
}

/// Rounds towards zero.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_trunc(x: u64) -> u64 {
    to_whole(x, |_, _| false)
}

/// Rounds down.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_floor(x: u64) -> u64 {
    to_whole(x, |_, _| x & SIGN != 0)
}

/// Rounds up.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_ceil(x: u64) -> u64 {
    to_whole(x, |_, _| x & SIGN == 0)
}

/// Rounds to the nearest, and a tie away from zero.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_round(x: u64) -> u64 {
    to_whole(x, |fraction, _| fraction.is_ge())
}

/// Rounds to the nearest, and a tie to even.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_roundeven(x: u64) -> u64 {
    to_whole(x, |fraction, is_odd| fraction.is_gt() || fraction.is_eq() && is_odd)
}

/// The double that equals the `f32` with these bits.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_from_float(x: u32) -> u64 {
    u64::from(x >> 31) << 63
        | match u64::from(x << 1 >> 1) {
            0 => 0,
            0x7f80_0000 => INFINITY,
            0x7f80_0001.. => NAN | u64::from(x & 0x7f_ffff) << 29,
            magnitude => Number::unpack(magnitude, FLOAT).round(DOUBLE),
        }
}

/// The bits of the nearest `f32`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_to_float(x: u64) -> u32 {
    ((x >> 63) as u32) << 31
        | match x & !SIGN {
            0 => 0,
            _ if is_nan(x) => 0x7fc0_0000 | (x >> 29) as u32 & 0x7f_ffff,
            _ => Number::of(x).round(FLOAT) as u32,
        }
}

/// The double nearest to `whole`.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_from_unsigned(whole: u64) -> u64 {
    if whole == 0 { 0 } else { Number::new(whole, 0).round(DOUBLE) }
}

/// The same for a signed integer.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_from_signed(whole: i64) -> u64 {
    whole as u64 & SIGN | __warpway_softdf_from_unsigned(whole.unsigned_abs())
}

/// The whole part of `x`, if an `i64` or a `u64` can hold it.
#[unsafe(no_mangle)]
pub extern "C" fn __warpway_softdf_to_integer(x: u64) -> u64 {
    let exponent = (x >> 52 & 0x7ff) as u32;
    let whole = (x << 11 | SIGN).unbounded_shr((1023u32 + 63).wrapping_sub(exponent));
    if x & SIGN == 0 { whole } else { whole.wrapping_neg() }
}
