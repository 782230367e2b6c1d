//! Integers of 128 bits.

use kernels::{agree, compare, mix};

/// Numbers of every length, and the extremes.
fn operands(i: usize, words: &[u32]) -> [u128; 2] {
    [words[i], words[i + 256]].map(|word| {
        let bits = u128::from(mix(1, word.into())) << 64 | u128::from(mix(2, word.into()));
        match word >> 28 {
            0 | 1 => u128::MAX,
            2 | 3 => 1 << 127,
            4 => 0,
            5 | 6 => !(bits >> (word % 128)),
            _ => bits >> (word % 128),
        }
    })
}

macro_rules! arithmetic {
    ($name:ident, $ty:ty) => {
        #[test]
        fn $name() {
            agree(|i, words| {
                let ([a, b], shift) = (operands(i, words).map(|it| it as $ty), i as u32);
                let checked = [
                    a.checked_add(b),
                    a.checked_sub(b),
                    a.checked_mul(b),
                    a.checked_div(b),
                    a.checked_rem(b),
                    a.checked_rem_euclid(b),
                    a.checked_pow(shift % 5),
                    a.checked_shl(shift),
                    a.checked_shr(shift),
                ];
                let total = [
                    a.wrapping_mul(b),
                    a.saturating_add(b),
                    a.saturating_sub(b),
                    a.saturating_mul(b),
                    a / 10,
                    a % 1_000_000_007,
                    a.rotate_left(shift),
                    a.swap_bytes(),
                    a.reverse_bits(),
                    a.min(b),
                    a.midpoint(b),
                    a.max(0).isqrt(),
                    (a as f32 * 1.5) as $ty,
                    (a as f64 * -1.5) as $ty,
                ];
                let counts = [a.leading_zeros(), a.trailing_zeros(), a.count_ones()];
                (checked, total, counts, a.checked_ilog10(), a.cmp(&b), a as f32, a as f64)
            });
        }
    };
}

arithmetic!(unsigned, u128);
arithmetic!(signed, i128);

#[test]
fn division_panics_as_on_the_host() {
    let panics = compare(|i, words| {
        let [a, b] = operands(i, words);
        a as i128 / b as i128
    });
    assert!(panics > 0);
}
