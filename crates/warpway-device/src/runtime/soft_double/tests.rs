//! Each routine against the host's hardware, on numbers that are made to be hard.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Exponents at the ends of the range, near 1 and the integers' limits, and where `f32` ends.
const EXPONENTS: [u64; 12] = [0, 30, 511, 873, 896, 1021, 1023, 1075, 1086, 1150, 1535, 2047];
const EDGES: [u64; 9] = [0, 1, (1 << 52) - 1, 1 << 52, HALF, ONE, INFINITY - 1, INFINITY, NAN];

/// Fractions have long runs of zeros or ones, which is what makes ties and carries.
pub(in crate::runtime) fn number() -> impl Strategy<Value = u64> {
    (any::<u64>(), 0..EXPONENTS.len(), -31..32i64, 0..64u32, 0..64u32, 0..8u32).prop_map(
        |(random, base, distance, from, to, kind)| {
            let run = u64::MAX << from >> to;
            let fraction = [random, random & run, random | run, run][kind as usize % 4];
            let near = distance / if random & 1 == 0 { 1 } else { 16 };
            let exponent = EXPONENTS[base].saturating_add_signed(near).min(2047);
            if kind == 4 { random } else { random & SIGN | exponent << 52 | fraction << 12 >> 12 }
        },
    )
}

#[track_caller]
fn same(what: &str, operands: [u64; 3], got: u64, expected: f64) {
    let agrees = got == expected.to_bits() || is_nan(got) && expected.is_nan();
    assert!(agrees, "{what} of {operands:x?}: {got:x}, not {:x}", expected.to_bits());
}

fn check(bits @ [a, b, c]: [u64; 3]) {
    let [x, y, z] = bits.map(f64::from_bits);
    same("sum", bits, __warpway_softdf_add(a, b), x + y);
    same("product", bits, __warpway_softdf_multiply(a, b), x * y);
    same("quotient", bits, __warpway_softdf_divide(a, b), x / y);
    same("fma", bits, __warpway_softdf_fma(a, b, c), x.mul_add(y, z));
    same("root", bits, __warpway_softdf_sqrt(a), x.sqrt());
    same("trunc", bits, __warpway_softdf_trunc(a), x.trunc());
    same("floor", bits, __warpway_softdf_floor(a), x.floor());
    same("ceil", bits, __warpway_softdf_ceil(a), x.ceil());
    same("round", bits, __warpway_softdf_round(a), x.round());
    same("roundeven", bits, __warpway_softdf_roundeven(a), x.round_ties_even());
    if x != y {
        same("minimum", bits, __warpway_softdf_minnum(a, b), x.min(y));
        same("maximum", bits, __warpway_softdf_maxnum(a, b), x.max(y));
    }
    let order = [x == y, x > y, x < y, true].iter().position(|&it| it);
    assert_eq!(Some(__warpway_softdf_compare(a, b)), order.map(|at| 1 << at), "{bits:x?}");

    let narrowed = f32::from_bits(__warpway_softdf_to_float(a));
    same("narrowing", bits, f64::from(narrowed).to_bits(), (x as f32).into());
    for float in [narrowed.to_bits(), a as u32] {
        same("widening", bits, __warpway_softdf_from_float(float), f32::from_bits(float).into());
    }
    for whole in [a, a << (b % 64), a >> (b % 64)] {
        same("unsigned", bits, __warpway_softdf_from_unsigned(whole), whole as f64);
        same("signed", bits, __warpway_softdf_from_signed(whole as i64), whole as i64 as f64);
    }
    if (i64::MIN as f64..u64::MAX as f64).contains(&x) {
        assert_eq!(__warpway_softdf_to_integer(a), x as i128 as u64, "{bits:x?}");
    }
}

#[test]
fn every_combination_of_edges_is_the_hosts() {
    let all = || EDGES.into_iter().flat_map(|edge| [edge, edge | SIGN]);
    all().for_each(|a| all().for_each(|b| all().for_each(|c| check([a, b, c]))));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn results_are_the_hosts(a in number(), b in number(), c in number(), step in -2..3i64) {
        let [x, y] = [a, b].map(f64::from_bits);
        let near = |value: f64| value.to_bits().wrapping_add_signed(step);
        check([a, b, c]);
        // Sums that cancel, and quotients and roots that are all but exact.
        check([a, near(-x), c]);
        check([a, b, near(-x * y)]);
        check([near(x * y), b, c]);
        check([near(x * x), a, near(x * x * x * 1e-16)]);
    }
}
