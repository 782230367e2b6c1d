//! Both ways against the host's hardware, the quick one with estimates that are as bad as it allows.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::runtime::soft_double::tests::number;

/// The relative errors of an estimate. Vulkan allows a quotient 2^-21.7, and the inverse of a root 2^-20.2.
const ERRORS: [f64; 7] = [0.0, 1.2e-7, -1.2e-7, 4e-7, -4e-7, 1.9e-6, -1.9e-6];

macro_rules! checker {
    ($name:ident, $float:ty, $module:ident, $divide:ident, $sqrt:ident, $fma:ident) => {
        /// Returns how many quick results it has seen.
        fn $name(x: $float, y: $float, z: $float) -> usize {
            let same = |what, got: $float, expected: $float| {
                let agrees =
                    got.to_bits() == expected.to_bits() || got.is_nan() && expected.is_nan();
                assert!(
                    agrees,
                    "{what} of {:x?}: {got:e}, not {expected:e}",
                    [x, y, z].map(<$float>::to_bits)
                );
            };
            for fuses in [false, true] {
                same("quotient", $divide(x, y, fuses), x / y);
                same("root", $sqrt(x, fuses), x.sqrt());
                same("fma", $fma(x, y, z, fuses), x.mul_add(y, z));
            }
            let quick = ERRORS.map(|error| {
                let estimate = |of: $float| ((1.0 + error) / f64::from(of)) as $float;
                let quotient = $module::can_divide(x, y)
                    .then(|| same("quick quotient", $module::quotient(x, y, estimate(y)), x / y));
                let root = $module::can_take_root(x)
                    .then(|| same("quick root", $module::root(x, estimate(x.sqrt())), x.sqrt()));
                quotient.into_iter().chain(root).count()
            });
            quick.iter().sum()
        }
    };
}

checker!(
    check_floats,
    f32,
    float,
    __warpway_rounded_divide32,
    __warpway_rounded_sqrt32,
    __warpway_rounded_fma32
);
checker!(
    check_doubles,
    f64,
    double,
    __warpway_rounded_divide64,
    __warpway_rounded_sqrt64,
    __warpway_rounded_fma64
);

#[test]
fn every_combination_of_edges_is_the_hosts() {
    let edges = [
        0.0,
        1e-45,
        1.1754942e-38,
        f32::MIN_POSITIVE,
        2f32.powi(-62),
        0.5,
        1.0,
        3.0,
        4.611_685_7e18,
        f32::MAX,
    ];
    let all = || edges.into_iter().chain([f32::INFINITY, f32::NAN]).flat_map(|edge| [edge, -edge]);
    for (x, y, z) in all().flat_map(|x| all().flat_map(move |y| all().map(move |z| (x, y, z)))) {
        check_floats(x, y, z);
        check_doubles(x.into(), y.into(), z.into());
    }
}

/// Their quotients and roots lie closest to the middle of two numbers.
#[test]
fn neighbours_of_powers_of_two_take_the_quick_way() {
    let steps =
        || [1.0, 2.0].into_iter().flat_map(|power: f32| (-40..40).map(move |step| (power, step)));
    for ((a, i), (b, j)) in steps().flat_map(|first| steps().map(move |second| (first, second))) {
        let float = |it: f32, step| f32::from_bits(it.to_bits().wrapping_add_signed(step));
        let double = |it: f32, step: i32| {
            f64::from_bits(f64::from(it).to_bits().wrapping_add_signed(step.into()))
        };
        assert_eq!(check_floats(float(a, i), float(b, j), -a * b), 2 * ERRORS.len());
        assert_eq!(check_doubles(double(a, i), double(b, j), (-a * b).into()), 2 * ERRORS.len());
    }
}

/// An `f32` with the sign of a double, the ends of its fraction, and the last bits of its exponent.
fn narrow(bits: u64) -> f32 {
    let fraction = (bits >> 29) as u32 & 0x7f_f000 | bits as u32 & 0xfff;
    f32::from_bits(
        ((bits >> 63) as u32) << 31
            | u32::from(((bits >> 52) as u8).wrapping_add(128)) << 23
            | fraction,
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn results_are_the_hosts(a in number(), b in number(), c in number(), step in -2..3i32) {
        let ([x, y, z], near) = ([a, b, c].map(narrow), |it: f32| f32::from_bits(it.to_bits().wrapping_add_signed(step)));
        for [x, y, z] in [[x, y, z], [x, y, near(-x * y)], [near(x * y), y, z], [near(x * x), x, near(x * x * x * 3e-8)]] {
            check_floats(x, y, z);
        }
        let [x, y, z] = [a, b, c].map(f64::from_bits);
        let near = |it: f64| f64::from_bits(it.to_bits().wrapping_add_signed(step.into()));
        for [x, y] in [[x, y], [near(x * y), y], [near(x * x), x]] {
            check_doubles(x, y, z);
        }
    }
}
