//! Floats that a loop accumulates, which a compiler is tempted to split among lanes.

use kernels::{compare_by, words};

/// Compares the bits with the host's. Of 11 items some fill a vector, and some are left over.
fn check<const N: usize>(f: impl Fn(&[u32]) -> [u64; N] + Copy + Send + 'static) {
    assert_eq!(compare_by(11, &words(140), move |i, words| f(&words[i..]), |a, b| a == b), 0);
}

macro_rules! in_order {
    ($module:ident, $float:ident) => {
        mod $module {
            use super::check;

            /// A number from 0.75 to 1.25, with all its digits in use.
            fn number(&word: &u32) -> $float {
                word as i32 as $float * (0.25 / i32::MAX as $float) + 1.0
            }

            fn bits(float: $float) -> u64 {
                if float.is_nan() { u64::MAX } else { float.to_bits().into() }
            }

            #[inline(never)]
            fn add(a: $float, b: $float) -> $float {
                a + b
            }

            #[inline(never)]
            fn add_to(total: &mut $float, term: $float) {
                *total += term;
            }

            #[inline(never)]
            fn decaying_sum(words: &[u32], decay: $float) -> $float {
                words.iter().map(number).fold(0.0, |sum, x| sum * decay + x)
            }

            #[test]
            fn each_operation_keeps_its_order() {
                check(|words| {
                    let (all, first) = (|| words.iter().map(number), number(&words[0]));
                    [
                        all().sum(),
                        all().product(),
                        all().fold(first, |rest, x| rest - x),
                        all().fold(first, |rest, x| rest / x),
                        all().fold(0.0, |sum, x| x.mul_add(first, sum)),
                        all().fold(0.0, |sum, x| if x > 0.9 { sum + x } else { sum }),
                        all().take(64).sum(),
                        words.chunks_exact(2).fold(0.0, |sum, it| sum + number(&it[0]) + first),
                        // A fixed step is added again and again, not multiplied.
                        all().fold(0.0, |at, _| at + first),
                        all()
                            .fold((0.0, 0), |(at, low), _| (at + 0.1, low ^ bits(at) as u16))
                            .1
                            .into(),
                    ]
                    .map(bits)
                });
            }

            #[test]
            fn the_order_lasts_through_calls_and_memory() {
                check(|words| {
                    let (mut total, mut pair) = (0.0, [0.0; 2]);
                    words.iter().for_each(|word| add_to(&mut total, number(word)));
                    for word in words {
                        pair.iter_mut().for_each(|sum| add_to(sum, number(word)));
                    }
                    let called = words.iter().map(number).fold(0.0, add);
                    let [plain, halved] = [1.0, 0.5].map(|decay| decaying_sum(words, decay));
                    [total, pair[0], pair[1], called, plain, halved].map(bits)
                });
            }

            #[test]
            fn extremes_depend_on_where_nans_and_zeros_stand() {
                check(|words| {
                    let zero = |word: &u32| if word & 1 == 0 { 0.0 } else { -0.0 };
                    let or_nan =
                        |word: &u32| if word % 8 == 0 { $float::NAN } else { number(word) };
                    let (zeros, mixed) = (|| words.iter().map(zero), || words.iter().map(or_nan));
                    [
                        zeros().fold(-1.0, |most, x| if x > most { x } else { most }),
                        zeros().fold(1.0, |least, x| if least < x { least } else { x }),
                        mixed().fold(0.0, |most, x| if most > x { most } else { x }),
                        mixed().fold(2.0, |least, x| if x < least { x } else { least }),
                        mixed().fold($float::NAN, $float::max),
                        mixed().fold($float::NAN, $float::min),
                    ]
                    .map(bits)
                });
            }
        }
    };
}

in_order!(single, f32);
in_order!(double, f64);
