//! Division and float conversion for 128-bit integers, which no GPU back end can lower. Each
//! routine has the name and meaning of the one that the host takes from `compiler_builtins`.
//!
//! Rust checks for a zero divisor before it divides, so here that only has to be harmless.
//!
//! These have Rust's convention, because on Windows that of C passes such integers in memory.

const DIGIT: u64 = u32::MAX as u64;

#[inline]
fn halves(value: u128) -> (u64, u64) {
    ((value >> 64) as u64, value as u64)
}

#[inline]
fn join(high: u64, low: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

#[inline]
fn divide_word(dividend: u64, divisor: u64) -> (u64, u64) {
    let quotient = dividend.checked_div(divisor).unwrap_or(0);
    let taken = quotient.wrapping_mul(divisor);
    (quotient, dividend.wrapping_sub(taken))
}

/// One step of long division in base 2^32: divides `rest * 2^32 + digit` by a divisor that has
/// its top bit set and exceeds `rest`.
#[inline]
fn divide_digit(rest: u64, digit: u64, divisor: u64) -> (u64, u64) {
    let (estimate, left) = divide_word(rest, divisor >> 32);
    // The estimate ignores the divisor's low digit, which makes it too large by two at most.
    let (available, owed) = (left << 32 | digit, estimate.wrapping_mul(divisor & DIGIT));
    let excess = u64::from(owed > available) + u64::from(owed.saturating_sub(available) > divisor);
    let remainder = available.wrapping_sub(owed);
    (estimate.wrapping_sub(excess), remainder.wrapping_add(excess.wrapping_mul(divisor)))
}

/// Divides where the quotient is known to fit in 64 bits.
#[inline]
fn divide_narrowing(dividend: u128, divisor: u64) -> u64 {
    let shift = divisor.leading_zeros();
    let divisor = divisor.wrapping_shl(shift);
    let (high, low) = halves(dividend.wrapping_shl(shift));
    let (upper, rest) = divide_digit(high, low >> 32, divisor);
    let (lower, _) = divide_digit(rest, low & DIGIT, divisor);
    upper << 32 | lower
}

/// `dividend / divisor`.
#[unsafe(no_mangle)]
pub fn __warpway_udivti3(dividend: u128, divisor: u128) -> u128 {
    let (high, low) = halves(dividend);
    match halves(divisor) {
        (0, word) if high == 0 => divide_word(low, word).0.into(),
        (0, word) => {
            let (upper, rest) = divide_word(high, word);
            join(upper, divide_narrowing(join(rest, low), word))
        }
        _ if dividend < divisor => 0,
        (top, _) => {
            // The divisor's leading 64 bits give the quotient or one more. Halving the dividend
            // keeps that division from overflowing.
            let shift = top.leading_zeros();
            let (leading, _) = halves(divisor.wrapping_shl(shift));
            let estimate = divide_narrowing(dividend >> 1, leading).wrapping_shr(63 ^ shift);
            let at_least = u128::from(estimate.saturating_sub(1));
            let rest = dividend.wrapping_sub(at_least.wrapping_mul(divisor));
            at_least.wrapping_add(u128::from(rest >= divisor))
        }
    }
}

/// `dividend % divisor`.
#[unsafe(no_mangle)]
pub fn __warpway_umodti3(dividend: u128, divisor: u128) -> u128 {
    dividend.wrapping_sub(__warpway_udivti3(dividend, divisor).wrapping_mul(divisor))
}

#[inline]
fn signed(magnitude: u128, negative: bool) -> i128 {
    let value = magnitude as i128;
    if negative { value.wrapping_neg() } else { value }
}

/// `dividend.wrapping_div(divisor)`.
#[unsafe(no_mangle)]
pub fn __warpway_divti3(dividend: i128, divisor: i128) -> i128 {
    let magnitude = __warpway_udivti3(dividend.unsigned_abs(), divisor.unsigned_abs());
    signed(magnitude, (dividend ^ divisor) < 0)
}

/// `dividend.wrapping_rem(divisor)`.
#[unsafe(no_mangle)]
pub fn __warpway_modti3(dividend: i128, divisor: i128) -> i128 {
    let magnitude = __warpway_umodti3(dividend.unsigned_abs(), divisor.unsigned_abs());
    signed(magnitude, dividend < 0)
}

macro_rules! conversions {
    ($float:ident, $bits:ident, $from_u:ident, $from_i:ident, $to_u:ident, $to_i:ident) => {
        #[doc = concat!("`value as ", stringify!($float), "`.")]
        #[unsafe(no_mangle)]
        pub fn $from_u(value: u128) -> $float {
            const FRACTION: u32 = $float::MANTISSA_DIGITS - 1;
            if value == 0 {
                return 0.0;
            }
            let zeros = value.leading_zeros();
            let aligned = value.wrapping_shl(zeros);
            let significand = (aligned >> (127 - FRACTION)) as $bits;
            // Putting the significand's last bit among the dropped ones sends a tie to even.
            let dropped = aligned << (FRACTION + 1) | u128::from(significand & 1);
            let round_up = $bits::from(dropped > 1 << 127);
            // The leading bit adds one to the exponent, and so does a carry out of rounding.
            let exponent = ($float::MAX_EXP as $bits + 125).wrapping_sub(zeros as $bits);
            let truncated = (exponent << FRACTION).wrapping_add(significand);
            $float::from_bits(truncated.wrapping_add(round_up))
        }

        #[doc = concat!("`value as ", stringify!($float), "`.")]
        #[unsafe(no_mangle)]
        pub fn $from_i(value: i128) -> $float {
            let magnitude = $from_u(value.unsigned_abs());
            if value < 0 { -magnitude } else { magnitude }
        }

        /// `value as u128`.
        #[unsafe(no_mangle)]
        pub fn $to_u(value: $float) -> u128 {
            const FRACTION: u32 = $float::MANTISSA_DIGITS - 1;
            if value.is_nan() || value < 1.0 {
                return 0;
            }
            let bits = value.to_bits();
            let exponent = ((bits >> FRACTION) as u32).wrapping_sub($float::MAX_EXP as u32 - 1);
            let aligned = u128::from(bits) << (127 - FRACTION) | 1 << 127;
            match 127u32.checked_sub(exponent) {
                Some(shift) => aligned.wrapping_shr(shift),
                None => u128::MAX,
            }
        }

        /// `value as i128`.
        #[unsafe(no_mangle)]
        pub fn $to_i(value: $float) -> i128 {
            let negative = value < 0.0;
            let limit = if negative { i128::MIN } else { i128::MAX };
            signed($to_u(value.abs()).min(limit.unsigned_abs()), negative)
        }
    };
}

conversions! {
    f32, u32, __warpway_floatuntisf, __warpway_floattisf, __warpway_fixunssfti, __warpway_fixsfti
}
conversions! {
    f64, u64, __warpway_floatuntidf, __warpway_floattidf, __warpway_fixunsdfti, __warpway_fixdfti
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::vec::Vec;

    /// Runs of ones of many lengths and positions, and their neighbours: these give rounding
    /// ties, carries and the worst quotient estimates.
    fn edges() -> Vec<u128> {
        let ends = [0, 1, 31, 32, 33, 63, 64, 65, 74, 75, 96, 103, 104, 126, 127];
        let mut edges: Vec<_> = (ends.iter())
            .flat_map(|top| ends.map(|bottom| u128::MAX >> top & u128::MAX << bottom))
            .flat_map(|run| [run, run.wrapping_add(1), run.wrapping_sub(1), !run])
            .collect();
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    fn any_width() -> impl Strategy<Value = u128> {
        (any::<u128>(), 0..128, 0..128).prop_map(|(bits, up, down)| bits << up >> down)
    }

    fn check_division(a: u128, b: u128) {
        if b == 0 {
            // Any answer will do, so long as there is one.
            __warpway_modti3(a as i128, 0);
            return;
        }
        assert_eq!(__warpway_udivti3(a, b), a / b, "{a} / {b}");
        assert_eq!(__warpway_umodti3(a, b), a % b, "{a} % {b}");
        let (a, b) = (a as i128, b as i128);
        assert_eq!(__warpway_divti3(a, b), a.wrapping_div(b), "{a} / {b}");
        assert_eq!(__warpway_modti3(a, b), a.wrapping_rem(b), "{a} % {b}");
    }

    fn check_to_float(value: u128) {
        assert_eq!(__warpway_floatuntisf(value), value as f32, "{value}");
        assert_eq!(__warpway_floatuntidf(value), value as f64, "{value}");
        for value in [value as i128, (value as i128).wrapping_neg()] {
            assert_eq!(__warpway_floattisf(value), value as f32, "{value}");
            assert_eq!(__warpway_floattidf(value), value as f64, "{value}");
        }
    }

    fn check_from_float(double: f64) {
        for double in [double, -double, double.next_up(), double.next_down()] {
            assert_eq!(__warpway_fixunsdfti(double), double as u128, "{double}");
            assert_eq!(__warpway_fixdfti(double), double as i128, "{double}");
        }
        let float = double as f32;
        for float in [float, -float, float.next_up(), float.next_down()] {
            assert_eq!(__warpway_fixunssfti(float), float as u128, "{float}");
            assert_eq!(__warpway_fixsfti(float), float as i128, "{float}");
        }
    }

    #[test]
    fn edge_values_match_the_host() {
        let edges = edges();
        for &a in &edges {
            edges.iter().for_each(|&b| check_division(a, b));
            check_to_float(a);
            check_from_float(a as f64);
        }
        for value in [0.5, 1e-320, 1e39, f64::MAX, f64::INFINITY, f64::NAN] {
            check_from_float(value);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 10_000,
            rng_seed: RngSeed::Fixed(128),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn division_matches_the_host(a in any_width(), b in any_width()) {
            let multiple = a - a.checked_rem(b).unwrap_or(0);
            for a in [a, !a, multiple, multiple.wrapping_sub(1)] {
                check_division(a, b);
            }
        }

        #[test]
        fn conversions_match_the_host(value in any_width(), bits: u64) {
            check_to_float(value);
            check_from_float(value as f64 / 8.0);
            check_from_float(f64::from_bits(bits));
        }
    }
}
