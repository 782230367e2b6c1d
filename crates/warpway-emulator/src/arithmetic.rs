//! What the instructions that only compute mean.

use std::cmp::Ordering;

use crate::{Misuse, Op};

static MASKS: [u128; 256] = {
    let mut masks = [u128::MAX; 256];
    let mut bits = 0;
    while bits < 128 {
        masks[bits] = (1 << bits) - 1;
        bits += 1;
    }
    masks
};

#[inline(always)]
pub(crate) fn mask(bits: u8) -> u128 {
    MASKS[usize::from(bits)]
}

#[inline(always)]
pub(crate) fn signed(value: u128, bits: u8) -> i128 {
    let sign = mask(bits) ^ mask(bits) >> 1;
    (value ^ sign).wrapping_sub(sign) as i128
}

pub(crate) fn divide(op: Op, bits: u8, a: u128, b: u128) -> Result<u128, Misuse> {
    let (x, y) = (signed(a, bits), signed(b, bits));
    let result = match op {
        _ if b == 0 => return Err("divided by zero".into()),
        Op::UDiv => a / b,
        Op::URem => a % b,
        _ if y == -1 && a == 1 << (bits - 1) => {
            return Err("divided the least integer by -1".into());
        }
        Op::SDiv => (x / y) as u128,
        _ => (x % y) as u128,
    };
    Ok(result & mask(bits))
}

/// The rarer operations on one or two values. `c` is the instruction's number.
pub(crate) fn compute(op: Op, bits: u8, a: u128, b: u128, c: u32) -> u128 {
    let (spare, to) = (128 - u32::from(bits), c as u8);
    match op {
        Op::CtPop => a.count_ones().into(),
        Op::Ctlz => (a.leading_zeros() - spare).into(),
        Op::Cttz => a.trailing_zeros().min(bits.into()).into(),
        Op::BitReverse => a.reverse_bits() >> spare,
        Op::BSwap => a.swap_bytes() >> spare,
        Op::UMulOverflows => a.checked_mul(b).is_none_or(|it| it > mask(bits)).into(),
        Op::SMulOverflows => {
            let product = signed(a, bits).checked_mul(signed(b, bits));
            product.is_none_or(|it| signed(it as u128 & mask(bits), bits) != it).into()
        }
        // Through a double, these would be rounded twice.
        Op::UiToFp if to == 32 => (a as f32).to_bits().into(),
        Op::SiToFp if to == 32 => (signed(a, bits) as f32).to_bits().into(),
        Op::UiToFp => narrow(a as f64, to),
        Op::SiToFp => narrow(signed(a, bits) as f64, to),
        Op::Class => class(a, bits),
        _ => compute_floats(op, bits, widen(a, bits), widen(b, bits), to),
    }
}

/// A double has over twice the digits of the narrower floats, so rounding twice does no harm.
fn compute_floats(op: Op, bits: u8, x: f64, y: f64, c: u8) -> u128 {
    let result = match op {
        Op::FAdd => x + y,
        Op::FSub => x - y,
        Op::FMul => x * y,
        Op::FDiv => x / y,
        Op::Sqrt => x.sqrt(),
        Op::Floor => x.floor(),
        Op::Ceil => x.ceil(),
        Op::Trunc => x.trunc(),
        Op::Round => x.round(),
        Op::RoundEven => x.round_ties_even(),
        Op::Minimum | Op::Maximum if x.is_nan() || y.is_nan() => f64::NAN,
        Op::MinimumNum | Op::MaximumNum if x.is_nan() => y,
        Op::MinimumNum | Op::MaximumNum if y.is_nan() => x,
        Op::Minimum | Op::MinimumNum => std::cmp::min_by(x, y, f64::total_cmp),
        Op::Maximum | Op::MaximumNum => std::cmp::max_by(x, y, f64::total_cmp),
        Op::FCmp => {
            let outcome = match x.partial_cmp(&y) {
                Some(Ordering::Equal) => 1,
                Some(Ordering::Greater) => 2,
                Some(Ordering::Less) => 4,
                None => 8,
            };
            return (c & outcome != 0).into();
        }
        Op::FpToFp => return narrow(x, c),
        Op::FpToUi => return (x as u128).min(mask(c)),
        Op::FpToSi => {
            let most = (mask(c) >> 1) as i128;
            return (x as i128).clamp(-most - 1, most) as u128 & mask(c);
        }
        _ => unreachable!("{op:?} is no arithmetic"),
    };
    narrow(result, bits)
}

pub(crate) fn fused(bits: u8, operands: [u128; 3]) -> u128 {
    let [x, y, z] = operands.map(|it| widen(it, bits));
    match bits {
        32 => (x as f32).mul_add(y as f32, z as f32).to_bits().into(),
        _ => narrow(x.mul_add(y, z), bits),
    }
}

fn class(value: u128, bits: u8) -> u128 {
    let digits = match bits {
        16 => 10,
        32 => 23,
        _ => 52,
    };
    let (exponent, fraction) = ((value & mask(bits - 1)) >> digits, value & mask(digits));
    let from_zero = match (exponent, fraction) {
        (0, 0) => 0,
        (0, _) => 1,
        _ if exponent != mask(bits - 1 - digits) => 2,
        (_, 0) => 3,
        _ => return 1 << (fraction >> (digits - 1)),
    };
    if value >> (bits - 1) == 0 { 64 << from_zero } else { 32 >> from_zero }
}

fn widen(value: u128, bits: u8) -> f64 {
    match bits {
        64 => f64::from_bits(value as u64),
        32 => f32::from_bits(value as u32).into(),
        _ => {
            let (exponent, fraction) = (value as i32 >> 10 & 31, f64::from(value as u16 & 1023));
            let magnitude = match exponent {
                0 => fraction * power_of_two(-24),
                31 if fraction == 0.0 => f64::INFINITY,
                31 => f64::NAN,
                _ => (1024.0 + fraction) * power_of_two(exponent - 25),
            };
            if value & 0x8000 == 0 { magnitude } else { -magnitude }
        }
    }
}

fn narrow(x: f64, bits: u8) -> u128 {
    match bits {
        64 => x.to_bits().into(),
        32 => (x as f32).to_bits().into(),
        _ if x.is_nan() => 0x7e00,
        _ => {
            let exponent = (((x.to_bits() >> 52) as i32 & 0x7ff) - 1023).clamp(-14, 16);
            // The leading digit, and a carry out of the fraction, count into the exponent.
            let digits = (x.abs() * power_of_two(10 - exponent)).round_ties_even() as u32;
            let magnitude = digits.saturating_add(((exponent + 14) as u32) << 10).min(0x7c00);
            (magnitude | u32::from(x.is_sign_negative()) << 15).into()
        }
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_survives_a_double_and_ties_go_to_even() {
        for half in 0..0x7c00 {
            let x = widen(half, 16);
            assert_eq!((narrow(x, 16), narrow(-x, 16)), (half, half | 0x8000));
            let next = if half == 0x7bff { 65536.0 } else { widen(half + 1, 16) };
            let tie = (x + next) / 2.0;
            let around = [tie.next_down(), tie, tie.next_up()].map(|it| narrow(it, 16));
            assert_eq!(around, [half, (half + 1) & !1, half + 1]);
        }
        assert_eq!((widen(0x3c00, 16), widen(0x7bff, 16)), (1.0, 65504.0));
        assert_eq!([1e300, f64::NEG_INFINITY].map(|it| narrow(it, 16)), [0x7c00, 0xfc00]);
    }

    #[test]
    fn classes_are_in_llvms_order() {
        let (signalling, tiny) = (f32::from_bits(0x7f80_0001), f32::from_bits(1));
        let infinity = f32::INFINITY;
        let all = [signalling, f32::NAN, -infinity, -1.0, -tiny, -0.0, 0.0, tiny, 1.0, infinity];
        for (place, x) in all.into_iter().enumerate() {
            assert_eq!(class(x.to_bits().into(), 32), 1 << place, "{x}");
        }
    }
}
