use kernels::{hash, mix};

use crate::agree;

#[test]
fn half() {
    use half::{bf16, f16};
    agree(|i, words| {
        let x = words[i] as f32 / 1e8;
        let square = f16::from_f32(x) * f16::from_f64(x.into());
        mix(square.to_bits().into(), bf16::from_f32(x).to_bits().into())
    });
}

#[test]
fn num_bigint() {
    use num_bigint::BigUint;
    agree(|i, words| {
        let (a, b) = (BigUint::from_slice(&words[i..i + 9]), BigUint::from_slice(&words[..4]));
        hash(((&a * &a - &b) / &b + a % 1_000_003u32).to_string())
    });
}

#[test]
fn num_rational() {
    use num_rational::Ratio;
    agree(|i, _| {
        let sum: Ratio<i128> = (1..=i as i128 + 1).map(|k| Ratio::new(1, k)).sum();
        mix(*sum.numer() as u64, *sum.denom() as u64)
    });
}

#[test]
fn rust_decimal() {
    use rust_decimal::Decimal;
    agree(|i, words| {
        let rate: Decimal = "1.0375".parse().unwrap();
        hash((Decimal::new(words[i].into(), 2) * rate / Decimal::from(7)).round_dp(6).to_string())
    });
}
