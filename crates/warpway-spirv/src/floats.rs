//! The bits of floats of 16, 32 and 64 bits.

/// Exact, and a NaN keeps its payload.
pub(crate) fn to_double(bits: u64, width: u32) -> f64 {
    let (fraction_bits, bias) = match width {
        16 => (10, 15),
        32 => (23, 127),
        _ => return f64::from_bits(bits),
    };
    let (sign, fraction) = (bits >> (width - 1) << 63, bits & ((1 << fraction_bits) - 1));
    let magnitude = match bits >> fraction_bits & (2 * bias + 1) {
        0 => (fraction as f64 * power_of_two(1 - bias as i32 - fraction_bits)).to_bits(),
        exponent if exponent == 2 * bias + 1 => 0x7ff << 52 | fraction << (52 - fraction_bits),
        exponent => (exponent + 1023 - bias) << 52 | fraction << (52 - fraction_bits),
    };
    f64::from_bits(sign | magnitude)
}

/// Rounds to the nearest, and ties to even.
pub(crate) fn from_double(value: f64, width: u32) -> u64 {
    match width {
        16 => {
            let (sign, size) = (value.to_bits() >> 63 << 15, value.abs());
            let exponent = ((size.to_bits() >> 52) as i32 - 1023).clamp(-14, 16);
            let steps = (size * power_of_two(10 - exponent)).round_ties_even().min(4096.0) as u64;
            let magnitude = (((exponent + 14) as u64) << 10) + steps;
            sign | if value.is_nan() { 0x7e00 } else { magnitude.min(0x7c00) }
        }
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_survives_and_ties_go_to_even() {
        for bits in (0..0x7c00).chain(0x8000..0xfc00) {
            let (value, next) = (to_double(bits, 16), to_double(bits + 1, 16));
            assert_eq!(from_double(value, 16), bits);
            assert_eq!(from_double((value + next) / 2.0, 16) % 2, 0);
        }
        assert_eq!(to_double(0x3c00, 16), 1.0);
        assert_eq!(to_double(1, 32), f64::from(f32::from_bits(1)));
        assert_eq!(from_double(1e9, 16), 0x7c00);
    }
}
