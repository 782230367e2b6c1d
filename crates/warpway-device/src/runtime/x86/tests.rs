//! Runs each routine beside the host's instruction, on seeded vectors that are rich in edge values.

use super::*;
use core::arch::x86_64::*;
use core::mem::transmute_copy;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// The bits of one vector as another.
fn cast<T: Copy, U: Copy>(vector: T) -> U {
    const { assert!(size_of::<T>() == size_of::<U>()) };
    // SAFETY: the sizes agree, and these tests use only types in which any bits are valid.
    unsafe { transmute_copy(&vector) }
}

/// Ties, the limits of `i32` and `i64`, and special values, each with its neighbours and either
/// sign; or any bits.
macro_rules! float_lane {
    ($float:ident, $bits:ident) => {{
        const EDGES: &[f64] = &[
            0.0, 0.5, 1.0, 1.5, 2.5, 8388607.5, 2147483647.5, 2147483648.5, i64::MAX as f64,
            f32::MAX as f64, f64::INFINITY, f64::NAN,
        ];
        let edge = (select(EDGES), select(&[1.0, -1.0]), select(&[0, 0, 1, -1]));
        let edge = edge.prop_map(|(x, sign, step)| {
            (x.copysign(sign) as $float).to_bits().wrapping_add_signed(step)
        });
        let moderate = (-1e3..1e3 as $float).prop_map($float::to_bits);
        prop_oneof![3 => edge, 1 => moderate, 1 => any::<$bits>()]
    }};
}

fn vector() -> impl Strategy<Value = u128> {
    const WORDS: &[i16] = &[0, 1, -1, 127, 128, -128, -129, 255, 256, i16::MAX, i16::MIN];
    let count = (0..70u64, select(&[0, 0, 0, 1 << 8, 1 << 16, 1 << 32, 1 << 63]), any::<u64>());
    prop_oneof![
        any::<u128>(),
        prop::array::uniform4(float_lane!(f32, u32)).prop_map(cast),
        prop::array::uniform2(float_lane!(f64, u64)).prop_map(cast),
        prop::array::uniform8(select(WORDS)).prop_map(cast),
        select(WORDS).prop_map(|word| cast([word; 8])),
        count.prop_map(|(low, high, ignored)| cast([low | high, ignored])),
    ]
    .boxed()
}

/// Runs a host intrinsic on operands that the optimiser cannot see.
macro_rules! host {
    ($intrinsic:expr, $($operand:ident),+) => {
        // SAFETY: every x86-64 processor has SSE2, and the one use of AVX asks first.
        unsafe { $intrinsic($(cast(std::hint::black_box($operand))),+) }
    };
}

/// The vector that a routine gives.
macro_rules! ours {
    ($routine:ident, $($operand:ident),+ $(; $scalar:expr)?) => {{
        let mut out = cast(0x5555_5555_5555_5555_5555_5555_5555_5555u128);
        $routine(&mut out, $(&cast($operand),)+ $($scalar)?);
        cast::<_, u128>(out)
    }};
}

macro_rules! same_vectors {
    ($($routine:ident($($operand:ident),+ $(; $scalar:expr)?) == $intrinsic:expr;)+) => {$(
        let got = ours!($routine, $($operand),+ $(; $scalar)?);
        assert_eq!(got, cast(host!($intrinsic, $($operand),+)), stringify!($intrinsic));
    )+};
}

macro_rules! same_scalars {
    ($($routine:ident($($operand:ident),+) == $intrinsic:ident;)+) => {$(
        let got = $routine($(&cast($operand)),+);
        assert_eq!(got, host!($intrinsic, $($operand),+), stringify!($intrinsic));
    )+};
}

macro_rules! same_predicates {
    ($a:ident, $b:ident: $($predicate:literal)+) => {$(same_vectors! {
        __warpway_x86_sse_cmp_ps($a, $b; $predicate) == _mm_cmp_ps::<$predicate>;
        __warpway_x86_sse_cmp_ss($a, $b; $predicate) == _mm_cmp_ss::<$predicate>;
        __warpway_x86_sse2_cmp_pd($a, $b; $predicate) == _mm_cmp_pd::<$predicate>;
        __warpway_x86_sse2_cmp_sd($a, $b; $predicate) == _mm_cmp_sd::<$predicate>;
    })+};
}

fn check_comparisons(a: u128, b: u128) {
    same_vectors! {
        __warpway_x86_sse_min_ps(a, b) == _mm_min_ps;
        __warpway_x86_sse_min_ss(a, b) == _mm_min_ss;
        __warpway_x86_sse_max_ps(a, b) == _mm_max_ps;
        __warpway_x86_sse_max_ss(a, b) == _mm_max_ss;
        __warpway_x86_sse2_min_pd(a, b) == _mm_min_pd;
        __warpway_x86_sse2_min_sd(a, b) == _mm_min_sd;
        __warpway_x86_sse2_max_pd(a, b) == _mm_max_pd;
        __warpway_x86_sse2_max_sd(a, b) == _mm_max_sd;
    }
    same_scalars! {
        __warpway_x86_sse_comieq_ss(a, b) == _mm_comieq_ss;
        __warpway_x86_sse_comineq_ss(a, b) == _mm_comineq_ss;
        __warpway_x86_sse_comilt_ss(a, b) == _mm_comilt_ss;
        __warpway_x86_sse_comile_ss(a, b) == _mm_comile_ss;
        __warpway_x86_sse_comigt_ss(a, b) == _mm_comigt_ss;
        __warpway_x86_sse_comige_ss(a, b) == _mm_comige_ss;
        __warpway_x86_sse_ucomieq_ss(a, b) == _mm_ucomieq_ss;
        __warpway_x86_sse_ucomineq_ss(a, b) == _mm_ucomineq_ss;
        __warpway_x86_sse_ucomilt_ss(a, b) == _mm_ucomilt_ss;
        __warpway_x86_sse_ucomile_ss(a, b) == _mm_ucomile_ss;
        __warpway_x86_sse_ucomigt_ss(a, b) == _mm_ucomigt_ss;
        __warpway_x86_sse_ucomige_ss(a, b) == _mm_ucomige_ss;
        __warpway_x86_sse2_comieq_sd(a, b) == _mm_comieq_sd;
        __warpway_x86_sse2_comineq_sd(a, b) == _mm_comineq_sd;
        __warpway_x86_sse2_comilt_sd(a, b) == _mm_comilt_sd;
        __warpway_x86_sse2_comile_sd(a, b) == _mm_comile_sd;
        __warpway_x86_sse2_comigt_sd(a, b) == _mm_comigt_sd;
        __warpway_x86_sse2_comige_sd(a, b) == _mm_comige_sd;
        __warpway_x86_sse2_ucomieq_sd(a, b) == _mm_ucomieq_sd;
        __warpway_x86_sse2_ucomineq_sd(a, b) == _mm_ucomineq_sd;
        __warpway_x86_sse2_ucomilt_sd(a, b) == _mm_ucomilt_sd;
        __warpway_x86_sse2_ucomile_sd(a, b) == _mm_ucomile_sd;
        __warpway_x86_sse2_ucomigt_sd(a, b) == _mm_ucomigt_sd;
        __warpway_x86_sse2_ucomige_sd(a, b) == _mm_ucomige_sd;
    }
    // Only AVX can name every predicate.
    if std::is_x86_feature_detected!("avx") {
        same_predicates!(a, b: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 21 26 31);
    }
}

fn check_conversions(a: u128, b: u128) {
    same_scalars! {
        __warpway_x86_sse_cvtss2si(a) == _mm_cvtss_si32;
        __warpway_x86_sse_cvtss2si64(a) == _mm_cvtss_si64;
        __warpway_x86_sse_cvttss2si(a) == _mm_cvttss_si32;
        __warpway_x86_sse_cvttss2si64(a) == _mm_cvttss_si64;
        __warpway_x86_sse2_cvtsd2si(a) == _mm_cvtsd_si32;
        __warpway_x86_sse2_cvtsd2si64(a) == _mm_cvtsd_si64;
        __warpway_x86_sse2_cvttsd2si(a) == _mm_cvttsd_si32;
        __warpway_x86_sse2_cvttsd2si64(a) == _mm_cvttsd_si64;
    }
    same_vectors! {
        __warpway_x86_sse2_cvtps2dq(a) == _mm_cvtps_epi32;
        __warpway_x86_sse2_cvttps2dq(a) == _mm_cvttps_epi32;
        __warpway_x86_sse2_cvtpd2dq(a) == _mm_cvtpd_epi32;
        __warpway_x86_sse2_cvttpd2dq(a) == _mm_cvttpd_epi32;
        __warpway_x86_sse2_cvtsd2ss(a, b) == _mm_cvtsd_ss;
    }
}

fn check_integers(a: u128, b: u128) {
    same_vectors! {
        __warpway_x86_sse2_packsswb_128(a, b) == _mm_packs_epi16;
        __warpway_x86_sse2_packuswb_128(a, b) == _mm_packus_epi16;
        __warpway_x86_sse2_packssdw_128(a, b) == _mm_packs_epi32;
        __warpway_x86_sse2_pmadd_wd(a, b) == _mm_madd_epi16;
        __warpway_x86_sse2_psad_bw(a, b) == _mm_sad_epu8;
        __warpway_x86_sse2_psll_w(a, b) == _mm_sll_epi16;
        __warpway_x86_sse2_psll_d(a, b) == _mm_sll_epi32;
        __warpway_x86_sse2_psll_q(a, b) == _mm_sll_epi64;
        __warpway_x86_sse2_psrl_w(a, b) == _mm_srl_epi16;
        __warpway_x86_sse2_psrl_d(a, b) == _mm_srl_epi32;
        __warpway_x86_sse2_psrl_q(a, b) == _mm_srl_epi64;
        __warpway_x86_sse2_psra_w(a, b) == _mm_sra_epi16;
        __warpway_x86_sse2_psra_d(a, b) == _mm_sra_epi32;
    }
    let (mut got, mut expected) = (!a, !a);
    // SAFETY: each destination has 16 bytes, and the fence completes the host's store.
    unsafe {
        __warpway_x86_sse2_maskmov_dqu(&cast(a), &cast(b), (&raw mut got).cast());
        _mm_maskmoveu_si128(cast(a), cast(b), (&raw mut expected).cast());
        _mm_sfence();
    }
    assert_eq!(got, expected, "_mm_maskmoveu_si128");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6000,
        rng_seed: RngSeed::Fixed(86),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn routines_match_the_host(a in vector(), b in vector()) {
        // Chance alone would seldom pair a lane with itself or with its negation.
        let signs: [u128; 2] = [cast([-0f32; 4]), cast([-0f64; 2])];
        for b in [b, a, a ^ signs[0], a ^ signs[1]] {
            check_comparisons(a, b);
        }
        check_conversions(a, b);
        check_integers(a, b);
    }
}
