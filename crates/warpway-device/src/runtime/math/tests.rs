//! Compares each function with the host's C library, on special values and on seeded random ones.

use super::*;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::hint::black_box;
use std::vec::Vec;

/// Calls a function of the host's C library. Each argument is a variable and its C type.
macro_rules! host {
    ($name:ident($($argument:ident: $ty:ty),+) -> $result:ty) => {{
        unsafe extern "C" {
            fn $name($($argument: $ty),+) -> $result;
        }
        // SAFETY: every use gives the signature that `<math.h>` has.
        unsafe { $name($(black_box($argument)),+) }
    }};
}

/// Special values, the places where an `f32` function changes method, overflows or underflows,
/// and the two `f32`s that are hardest to reduce by `pi / 2`.
const EDGES: [f32; 44] = {
    use core::f32::consts::{FRAC_PI_2, PI};
    #[rustfmt::skip]
    let edges = [
        0.0, 1e-45, 4e-45, 1e-40, f32::MIN_POSITIVE, 1e-20, 9.313226e-10, 2.9802322e-8, 0.5, 0.6,
        0.625, 0.99999994, 1.0, 1.0000001, 1.0625, 1.5, FRAC_PI_2, 2.0, 2.5, 3.0, PI, 8.0, 10.0,
        35.04, 38.5, 41.5, 88.72283, 89.41598, 103.9, 128.0, 149.5, 8192.0, 65536.0, 8388607.5,
        16777215.0, 2147483648.0, 21999384576.0, 9.223372e18, 7.729179e28, 1e30, 4.08e36,
        f32::MAX, f32::INFINITY, f32::NAN,
    ];
    edges
};

/// The inputs and the measure of error for one width.
macro_rules! width {
    ($module:ident, $float:ident) => {
        mod $module {
            use super::*;

            pub fn edges() -> Vec<$float> {
                let limits = [$float::from_bits(1), $float::MIN_POSITIVE, $float::MAX];
                let edges = EDGES.into_iter().map($float::from).chain(limits);
                edges.flat_map(|x| [x, -x]).collect()
            }

            /// By turns any bit pattern, a number below 2 in size, and one below 128.
            fn random() -> impl Iterator<Item = $float> {
                let mut rng = TestRng::deterministic_rng(RngAlgorithm::XorShift);
                (0..3).cycle().map(move |kind| {
                    let bits = rng.next_u64();
                    let unit = (bits as i64 as f64 / i64::MAX as f64) as $float;
                    [$float::from_bits(bits as _), 2.0 * unit, 128.0 * unit][kind]
                })
            }

            pub fn values() -> impl Iterator<Item = $float> {
                let edges = edges().into_iter();
                let near_edges = edges.flat_map(|x| [x.next_down(), x, x.next_up()]);
                near_edges.chain(random().take(9000))
            }

            pub fn pairs() -> impl Iterator<Item = ($float, $float)> {
                let row = |x| edges().into_iter().map(move |y| (x, y));
                let random = random().zip(random().step_by(2).skip(1)).take(9000);
                let mixed = random.flat_map(|(x, y)| [(x, y), (x, x * y), (x, y.round())]);
                edges().into_iter().flat_map(row).chain(mixed)
            }

            /// The error in last places. A wrong special value is infinitely wrong.
            pub fn ulps(got: $float, exact: f64) -> f64 {
                let rounded = exact as $float;
                if !got.is_finite() || !rounded.is_finite() || (got == 0.0 && rounded == 0.0) {
                    return if got.key() == rounded.key() { 0.0 } else { f64::INFINITY };
                }
                let size = rounded.abs().min($float::MAX.next_down());
                (f64::from(got) - exact).abs() / f64::from(size.next_up() - size)
            }
        }

        impl Key for $float {
            fn key(self) -> Option<u64> {
                (!self.is_nan()).then_some(self.to_bits().into())
            }
        }
    };
}

width!(single, f32);
width!(double, f64);

/// What must agree for two results to be the same: every bit, except in a NaN.
trait Key {
    fn key(self) -> Option<u64>;
}

/// One test per function, with a bound for `f32` and one for `f64`. The second allows for the
/// host's own error, since its `f64` result is the reference for both.
macro_rules! approximate {
    (
        $inputs:ident $arguments:tt:
        $($name:ident $single:ident $a:literal $double:ident $b:literal;)+
    ) => {$(
        #[test]
        fn $name() {
            approximate!(@check single $inputs $arguments $name $single $a);
            approximate!(@check double $inputs $arguments $name $double $b);
        }
    )+};
    (@check $width:ident $inputs:ident ($($x:ident),+) $name:ident $ours:ident $bound:literal) => {
        for input in $width::$inputs() {
            #[allow(unused_parens)]
            let ($($x),+) = input;
            let got = $ours($($x),+);
            $(let $x = f64::from($x);)+
            let exact = host!($name($($x: f64),+) -> f64);
            let error = $width::ulps(got, exact);
            let name = stringify!($ours);
            assert!(error <= $bound, "{name} of {input:?} is {got:e}, not {exact:e}");
        }
    };
}

approximate! { values(x):
    sin __warpway_sinf 2.0 __warpway_sin 1.0;
    cos __warpway_cosf 2.0 __warpway_cos 1.0;
    tan __warpway_tanf 1.5 __warpway_tan 1.0;
    asin __warpway_asinf 1.5 __warpway_asin 1.0;
    acos __warpway_acosf 1.5 __warpway_acos 1.0;
    atan __warpway_atanf 1.5 __warpway_atan 1.0;
    sinh __warpway_sinhf 2.0 __warpway_sinh 3.0;
    cosh __warpway_coshf 2.0 __warpway_cosh 2.0;
    tanh __warpway_tanhf 1.5 __warpway_tanh 3.0;
    asinh __warpway_asinhf 2.0 __warpway_asinh 2.0;
    acosh __warpway_acoshf 2.5 __warpway_acosh 2.0;
    atanh __warpway_atanhf 2.0 __warpway_atanh 2.0;
    exp __warpway_expf 1.5 __warpway_exp 1.0;
    exp2 __warpway_exp2f 1.0 __warpway_exp2 1.0;
    exp10 __warpway_exp10f 1.0 __warpway_exp10 2.0;
    expm1 __warpway_expm1f 1.5 __warpway_expm1 1.0;
    log __warpway_logf 1.0 __warpway_log 1.0;
    log2 __warpway_log2f 1.0 __warpway_log2 1.0;
    log10 __warpway_log10f 1.0 __warpway_log10 2.0;
    log1p __warpway_log1pf 1.0 __warpway_log1p 1.0;
    cbrt __warpway_cbrtf 1.0 __warpway_cbrt 4.0;
    erf __warpway_erff 1.0 __warpway_erf 1.0;
    erfc __warpway_erfcf 1.5 __warpway_erfc 4.0;
    tgamma __warpway_tgammaf 2.5 __warpway_tgamma 12.0;
}

approximate! { pairs(x, y):
    atan2 __warpway_atan2f 2.0 __warpway_atan2 2.0;
    hypot __warpway_hypotf 1.5 __warpway_hypot 2.0;
    pow __warpway_powf 1.0 __warpway_pow 1.0;
}

/// Requires `$ours` to return just what the host's `$name` does.
macro_rules! same {
    ($ours:ident, $name:ident($($x:ident: $ty:ty),+) -> $result:ty) => {
        let (got, expected) = ($ours($($x),+), host!($name($($x: $ty),+) -> $result));
        assert_eq!(got.key(), expected.key(), "{}{:?}", stringify!($ours), ($($x,)+));
    };
}

/// As `same`, for a function with a second result. Gives that: ours, and then the host's.
macro_rules! same_first {
    ($ours:ident, $name:ident($($x:ident: $ty:ty),+; $second:ty) -> $result:ty) => {{
        let mut seconds = <($second, $second)>::default();
        let (got, out) = ($ours($($x,)+ &mut seconds.0), &mut seconds.1);
        let expected = host!($name($($x: $ty,)+ out: &mut $second) -> $result);
        assert_eq!(got.key(), expected.key(), "{}{:?}", stringify!($ours), ($($x,)+));
        seconds
    }};
}

impl Key for i32 {
    fn key(self) -> Option<u64> {
        Some(self as u64)
    }
}

impl Key for i64 {
    fn key(self) -> Option<u64> {
        Some(self as u64)
    }
}

/// C promises only the sign of `remquo`'s quotient and its low three bits.
fn assert_congruent((got, expected): (i32, i32)) {
    assert_eq!(got % 8, expected % 8);
}

#[rustfmt::skip]
const EXPONENTS: [i32; 20] = [
    0, 1, -1, 2, 3, -7, 24, -25, 127, -127, -149, 276, -277, 1023, -1060, -1075, 2097, -2098,
    i32::MAX, i32::MIN,
];

#[test]
fn exact_functions_of_one_f32() {
    for x in single::values() {
        same!(__warpway_logbf, logbf(x: f32) -> f32);
        same!(__warpway_ilogbf, ilogbf(x: f32) -> i32);
        same!(__warpway_lrintf, lrintf(x: f32) -> i64);
        same!(__warpway_llrintf, llrintf(x: f32) -> i64);
        same!(__warpway_lroundf, lroundf(x: f32) -> i64);
        same!(__warpway_llroundf, llroundf(x: f32) -> i64);
        let (got, expected) = same_first!(__warpway_frexpf, frexpf(x: f32; i32) -> f32);
        assert_eq!(got, expected, "frexpf({x:e})");
        let (got, expected) = same_first!(__warpway_modff, modff(x: f32; f32) -> f32);
        assert_eq!(got.key(), expected.key(), "modff({x:e})");
        for n in EXPONENTS {
            let got = __warpway_powif(x, n);
            assert_eq!(got.key(), x.powi(black_box(n)).key(), "powif({x:e}, {n})");
            same!(__warpway_ldexpf, ldexpf(x: f32, n: i32) -> f32);
            same!(__warpway_scalbnf, scalbnf(x: f32, n: i32) -> f32);
            let n = i64::from(n) * 3;
            same!(__warpway_scalblnf, scalblnf(x: f32, n: i64) -> f32);
        }
    }
}

#[test]
fn exact_functions_of_two_f32s() {
    for (x, y) in single::pairs() {
        same!(__warpway_fmodf, fmodf(x: f32, y: f32) -> f32);
        same!(__warpway_remainderf, remainderf(x: f32, y: f32) -> f32);
        same!(__warpway_fdimf, fdimf(x: f32, y: f32) -> f32);
        same!(__warpway_nextafterf, nextafterf(x: f32, y: f32) -> f32);
        assert_congruent(same_first!(__warpway_remquof, remquof(x: f32, y: f32; i32) -> f32));
    }
}

#[test]
fn exact_functions_of_one_f64() {
    for x in double::values() {
        same!(__warpway_logb, logb(x: f64) -> f64);
        same!(__warpway_ilogb, ilogb(x: f64) -> i32);
        same!(__warpway_lrint, lrint(x: f64) -> i64);
        same!(__warpway_llrint, llrint(x: f64) -> i64);
        same!(__warpway_lround, lround(x: f64) -> i64);
        same!(__warpway_llround, llround(x: f64) -> i64);
        let (got, expected) = same_first!(__warpway_frexp, frexp(x: f64; i32) -> f64);
        assert_eq!(got, expected, "frexp({x:e})");
        let (got, expected) = same_first!(__warpway_modf, modf(x: f64; f64) -> f64);
        assert_eq!(got.key(), expected.key(), "modf({x:e})");
        for n in EXPONENTS {
            let got = __warpway_powi(x, n);
            assert_eq!(got.key(), x.powi(black_box(n)).key(), "powi({x:e}, {n})");
            same!(__warpway_ldexp, ldexp(x: f64, n: i32) -> f64);
            same!(__warpway_scalbn, scalbn(x: f64, n: i32) -> f64);
            let n = i64::from(n) * 3;
            same!(__warpway_scalbln, scalbln(x: f64, n: i64) -> f64);
        }
    }
}

#[test]
fn exact_functions_of_two_f64s() {
    for (x, y) in double::pairs() {
        same!(__warpway_fmod, fmod(x: f64, y: f64) -> f64);
        same!(__warpway_remainder, remainder(x: f64, y: f64) -> f64);
        same!(__warpway_fdim, fdim(x: f64, y: f64) -> f64);
        same!(__warpway_nextafter, nextafter(x: f64, y: f64) -> f64);
        assert_congruent(same_first!(__warpway_remquo, remquo(x: f64, y: f64; i32) -> f64));
    }
}

#[test]
fn sincos_is_sin_and_cos() {
    for x in single::values() {
        let (mut sin, mut cos) = (0.0, 0.0);
        __warpway_sincosf(x, &mut sin, &mut cos);
        assert_eq!([sin, cos].map(Key::key), [__warpway_sinf(x), __warpway_cosf(x)].map(Key::key));
    }
    for x in double::values() {
        let (mut sin, mut cos) = (0.0, 0.0);
        __warpway_sincos(x, &mut sin, &mut cos);
        assert_eq!([sin, cos].map(Key::key), [__warpway_sin(x), __warpway_cos(x)].map(Key::key));
    }
}

#[test]
fn lgamma_and_its_sign() {
    let reference = |x: f64| {
        let mut sign = 0;
        let out = &mut sign;
        (host!(lgamma_r(x: f64, out: &mut i32) -> f64), sign)
    };
    // Near the zeros on the negative axis, only the absolute error is small.
    for x in single::values() {
        let (mut sign, (exact, exact_sign)) = (0, reference(x.into()));
        let got = __warpway_lgammaf_r(x, &mut sign);
        let near = x < 0.0 && (f64::from(got) - exact).abs() < 2e-11;
        assert!(near || single::ulps(got, exact) <= 2.0, "lgammaf({x:e})");
        assert!(x.is_nan() || sign == exact_sign, "sign of gamma({x:e})");
    }
    for x in double::values() {
        let (mut sign, (exact, exact_sign)) = (0, reference(x));
        let got = __warpway_lgamma_r(x, &mut sign);
        let near = x < 0.0 && (got - exact).abs() < 1e-14;
        assert!(near || double::ulps(got, exact) <= 4.0, "lgamma({x:e})");
        assert!(x.is_nan() || sign == exact_sign, "sign of gamma({x:e})");
        assert_eq!(__warpway_lgamma(x).key(), got.key());
    }
}

#[test]
fn results_that_an_f32_can_hold_are_exact() {
    for n in -149..128 {
        let power = __warpway_ldexpf(1.0, n);
        assert_eq!(__warpway_exp2f(n as f32), power);
        assert_eq!(__warpway_powf(2.0, n as f32), power);
        assert_eq!(__warpway_log2f(power), n as f32);
    }
    let mut factorial = 1.0;
    for n in 0..=10 {
        let (power, n) = (10u64.pow(n) as f32, n as f32);
        assert_eq!(__warpway_exp10f(n), power);
        assert_eq!(__warpway_log10f(power), n);
        assert_eq!(__warpway_tgammaf(n + 1.0), factorial);
        factorial *= n + 1.0;
    }
    for x in (1..256).map(|n| n as f32) {
        assert_eq!(__warpway_powf(x, 2.0), x * x);
        assert_eq!(__warpway_powf(-x, 3.0), -x * x * x);
        assert_eq!(__warpway_powf(x * x, 0.5), x);
        assert_eq!(__warpway_cbrtf(x * x * x), x);
        assert_eq!(__warpway_hypotf(3.0 * x, 4.0 * x), 5.0 * x);
    }
    for x in single::values() {
        assert_eq!(__warpway_powf(x, 1.0).key(), x.key(), "{x:e}");
    }
}
