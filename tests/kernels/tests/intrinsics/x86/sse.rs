//! Every SSE and SSE2 function of `core::arch::x86_64` that computes a value, behind one switch.
//!
//! Left out are `rcp` and `rsqrt`, whose results differ between processors, the `undefined`
//! vectors, and the `stream` stores, which are inline assembly.

use core::arch::x86_64::*;
use core::mem::transmute_copy;

/// A vector or a scalar in which any bits are valid.
trait Plain: Copy {}

macro_rules! plain {
    ($($ty:ty)+) => { $(impl Plain for $ty {})+ };
}

plain!(i8 i16 i32 i64 f32 f64 __m128 __m128d __m128i);
impl<T: Plain, const N: usize> Plain for [T; N] {}

/// The low bits of `words`, as whatever type is wanted.
fn from<T: Plain>(words: [u64; 2]) -> T {
    // SAFETY: any bits are a `T`, and `transmute_copy` checks that there are enough.
    unsafe { transmute_copy(&words) }
}

/// The bits of `value`, padded with zeros.
fn bits<T: Plain>(value: T) -> [u64; 2] {
    const { assert!(size_of::<T>() <= 16) };
    let mut words = [0; 2];
    // SAFETY: `value` fits, and has no padding.
    unsafe { words.as_mut_ptr().cast::<T>().write_unaligned(value) };
    words
}

/// The bits of a result with every NaN made the same, since arithmetic may give any payload.
/// The stand-in is a number, because LLVM may take one NaN for another and drop the choice.
fn quiet_ps(value: __m128) -> [u64; 2] {
    bits(from::<[f32; 4]>(bits(value)).map(|x| if x.is_nan() { 1.234e-30 } else { x }))
}

/// As `quiet_ps`.
fn quiet_pd(value: __m128d) -> [u64; 2] {
    bits(from::<[f64; 2]>(bits(value)).map(|x| if x.is_nan() { 1.234e-30 } else { x }))
}

/// Random bits would shift everything out, so three times in four this makes a count below 70.
fn shift_count([low, high]: [u64; 2]) -> [u64; 2] {
    [if high % 4 == 3 { low } else { low % 70 }, high]
}

/// Calls a function with one argument for each lane of a vector.
macro_rules! spread {
    ($function:ident, $words:ident, $count:literal: $($lane:literal)+) => {{
        let lanes: [_; $count] = from($words);
        $function($(lanes[$lane]),+)
    }};
}

/// Each group is a way to call a function, and the functions to call that way.
macro_rules! operations {
    (
        $a:ident, $b:ident, $memory:ident, $unaligned:ident;
        $(|$f:ident| $call:expr => [$($name:ident $(<$immediate:literal>)?)+])+
    ) => {
        /// How many operations there are.
        pub const COUNT: usize = [$($(stringify!($name),)+)+].len();

        /// The name of each operation, with its immediate.
        pub const NAMES: [&str; COUNT] =
            [$($(concat!(stringify!($name) $(, "::<", $immediate, ">")?),)+)+];

        /// The result of operation `op`, which is below `COUNT`, on `a` and `b`.
        pub fn apply(op: usize, $a: [u64; 2], $b: [u64; 2]) -> [u64; 2] {
            let mut vectors: [__m128i; 2] = [from($a), from($b)];
            let $memory = vectors.as_mut_ptr().cast::<[u64; 2]>();
            let $unaligned = $memory.wrapping_byte_add(3);
            let mut indices = 0..COUNT;
            $($(if indices.next() == Some(op) {
                let $f = $name $(::<$immediate>)?;
                // SAFETY: every x86-64 processor has SSE2. Each pointer has 16 bytes of `vectors`
                // after it, and `memory` is aligned to 16. No other thread sees them, so the
                // masked store has nothing to be ordered against.
                return unsafe { $call };
            })+)+
            panic!("there is no such operation")
        }
    };
}

operations! {
    a, b, memory, unaligned;
    |f| quiet_ps(f(from(a), from(b))) => [
        _mm_add_ss _mm_add_ps _mm_sub_ss _mm_sub_ps _mm_mul_ss _mm_mul_ps _mm_div_ss _mm_div_ps
        _mm_cvtsd_ss
    ]
    |f| quiet_pd(f(from(a), from(b))) => [
        _mm_add_sd _mm_add_pd _mm_sub_sd _mm_sub_pd _mm_mul_sd _mm_mul_pd _mm_div_sd _mm_div_pd
        _mm_sqrt_sd _mm_cvtss_sd
    ]
    |f| quiet_ps(f(from(a))) => [
        _mm_sqrt_ss _mm_sqrt_ps _mm_cvtpd_ps
    ]
    |f| quiet_pd(f(from(a))) => [
        _mm_sqrt_pd _mm_cvtps_pd
    ]
    |f| bits(f(from(a), from(b))) => [
        _mm_min_ss _mm_min_ps _mm_min_sd _mm_min_pd _mm_max_ss _mm_max_ps _mm_max_sd _mm_max_pd
        _mm_cmpeq_ss _mm_cmpeq_ps _mm_cmpeq_sd _mm_cmpeq_pd _mm_cmplt_ss _mm_cmplt_ps _mm_cmplt_sd
        _mm_cmplt_pd _mm_cmple_ss _mm_cmple_ps _mm_cmple_sd _mm_cmple_pd _mm_cmpgt_ss _mm_cmpgt_ps
        _mm_cmpgt_sd _mm_cmpgt_pd _mm_cmpge_ss _mm_cmpge_ps _mm_cmpge_sd _mm_cmpge_pd _mm_cmpneq_ss
        _mm_cmpneq_ps _mm_cmpneq_sd _mm_cmpneq_pd _mm_cmpnlt_ss _mm_cmpnlt_ps _mm_cmpnlt_sd
        _mm_cmpnlt_pd _mm_cmpnle_ss _mm_cmpnle_ps _mm_cmpnle_sd _mm_cmpnle_pd _mm_cmpngt_ss
        _mm_cmpngt_ps _mm_cmpngt_sd _mm_cmpngt_pd _mm_cmpnge_ss _mm_cmpnge_ps _mm_cmpnge_sd
        _mm_cmpnge_pd _mm_cmpord_ss _mm_cmpord_ps _mm_cmpord_sd _mm_cmpord_pd _mm_cmpunord_ss
        _mm_cmpunord_ps _mm_cmpunord_sd _mm_cmpunord_pd _mm_and_ps _mm_and_pd _mm_and_si128
        _mm_andnot_ps _mm_andnot_pd _mm_andnot_si128 _mm_or_ps _mm_or_pd _mm_or_si128 _mm_xor_ps
        _mm_xor_pd _mm_xor_si128 _mm_unpackhi_ps _mm_unpackhi_pd _mm_unpackhi_epi8
        _mm_unpackhi_epi16 _mm_unpackhi_epi32 _mm_unpackhi_epi64 _mm_unpacklo_ps _mm_unpacklo_pd
        _mm_unpacklo_epi8 _mm_unpacklo_epi16 _mm_unpacklo_epi32 _mm_unpacklo_epi64 _mm_movehl_ps
        _mm_movelh_ps _mm_move_ss _mm_move_sd _mm_comieq_ss _mm_comieq_sd _mm_comilt_ss
        _mm_comilt_sd _mm_comile_ss _mm_comile_sd _mm_comigt_ss _mm_comigt_sd _mm_comige_ss
        _mm_comige_sd _mm_comineq_ss _mm_comineq_sd _mm_ucomieq_ss _mm_ucomieq_sd _mm_ucomilt_ss
        _mm_ucomilt_sd _mm_ucomile_ss _mm_ucomile_sd _mm_ucomigt_ss _mm_ucomigt_sd _mm_ucomige_ss
        _mm_ucomige_sd _mm_ucomineq_ss _mm_ucomineq_sd _mm_add_epi8 _mm_add_epi16 _mm_add_epi32
        _mm_add_epi64 _mm_sub_epi8 _mm_sub_epi16 _mm_sub_epi32 _mm_sub_epi64 _mm_adds_epi8
        _mm_adds_epi16 _mm_adds_epu8 _mm_adds_epu16 _mm_subs_epi8 _mm_subs_epi16 _mm_subs_epu8
        _mm_subs_epu16 _mm_avg_epu8 _mm_avg_epu16 _mm_madd_epi16 _mm_max_epi16 _mm_max_epu8
        _mm_min_epi16 _mm_min_epu8 _mm_mulhi_epi16 _mm_mulhi_epu16 _mm_mullo_epi16 _mm_mul_epu32
        _mm_sad_epu8 _mm_cmpeq_epi8 _mm_cmpeq_epi16 _mm_cmpeq_epi32 _mm_cmpgt_epi8 _mm_cmpgt_epi16
        _mm_cmpgt_epi32 _mm_cmplt_epi8 _mm_cmplt_epi16 _mm_cmplt_epi32 _mm_packs_epi16
        _mm_packs_epi32 _mm_packus_epi16 _mm_cvtsi32_ss _mm_cvt_si2ss _mm_cvtsi64_ss _mm_cvtsi32_sd
        _mm_cvtsi64_sd _mm_cvtsi64x_sd _mm_set_epi64x _mm_set_pd _mm_setr_pd _mm_shuffle_ps<0>
        _mm_shuffle_ps<27> _mm_shuffle_ps<180> _mm_shuffle_ps<255> _mm_shuffle_pd<0>
        _mm_shuffle_pd<1> _mm_shuffle_pd<2> _mm_shuffle_pd<3> _mm_insert_epi16<0>
        _mm_insert_epi16<3> _mm_insert_epi16<7>
    ]
    |f| bits(f(from(a), from(shift_count(b)))) => [
        _mm_sll_epi16 _mm_sll_epi32 _mm_sll_epi64 _mm_srl_epi16 _mm_srl_epi32 _mm_srl_epi64
        _mm_sra_epi16 _mm_sra_epi32
    ]
    |f| bits(f(from(a))) => [
        _mm_cvtss_si32 _mm_cvt_ss2si _mm_cvttss_si32 _mm_cvtt_ss2si _mm_cvtss_si64 _mm_cvttss_si64
        _mm_cvtss_f32 _mm_cvtsd_si32 _mm_cvttsd_si32 _mm_cvtsd_si64 _mm_cvtsd_si64x _mm_cvttsd_si64
        _mm_cvttsd_si64x _mm_cvtsd_f64 _mm_cvtepi32_pd _mm_cvtepi32_ps _mm_cvtps_epi32
        _mm_cvttps_epi32 _mm_cvtpd_epi32 _mm_cvttpd_epi32 _mm_cvtsi32_si128 _mm_cvtsi64_si128
        _mm_cvtsi64x_si128 _mm_cvtsi128_si32 _mm_cvtsi128_si64 _mm_cvtsi128_si64x _mm_castsi128_pd
        _mm_castsi128_ps _mm_castps_si128 _mm_castps_pd _mm_castpd_ps _mm_castpd_si128
        _mm_movemask_ps _mm_movemask_pd _mm_movemask_epi8 _mm_move_epi64 _mm_set_ss _mm_set1_ps
        _mm_set_ps1 _mm_set_sd _mm_set1_pd _mm_set_pd1 _mm_set1_epi8 _mm_set1_epi16 _mm_set1_epi32
        _mm_set1_epi64x _mm_slli_si128<0> _mm_slli_si128<5> _mm_slli_si128<16> _mm_srli_si128<0>
        _mm_srli_si128<5> _mm_srli_si128<16> _mm_bslli_si128<0> _mm_bslli_si128<5>
        _mm_bslli_si128<16> _mm_bsrli_si128<0> _mm_bsrli_si128<5> _mm_bsrli_si128<16>
        _mm_slli_epi16<1> _mm_slli_epi16<15> _mm_slli_epi16<16> _mm_srli_epi16<1> _mm_srli_epi16<15>
        _mm_srli_epi16<16> _mm_srai_epi16<1> _mm_srai_epi16<15> _mm_srai_epi16<16> _mm_slli_epi32<1>
        _mm_slli_epi32<31> _mm_slli_epi32<32> _mm_srli_epi32<1> _mm_srli_epi32<31>
        _mm_srli_epi32<32> _mm_srai_epi32<1> _mm_srai_epi32<31> _mm_srai_epi32<32> _mm_slli_epi64<1>
        _mm_slli_epi64<63> _mm_slli_epi64<64> _mm_srli_epi64<1> _mm_srli_epi64<63>
        _mm_srli_epi64<64> _mm_shuffle_epi32<0> _mm_shuffle_epi32<27> _mm_shuffle_epi32<177>
        _mm_shufflehi_epi16<0> _mm_shufflehi_epi16<27> _mm_shufflehi_epi16<177>
        _mm_shufflelo_epi16<0> _mm_shufflelo_epi16<27> _mm_shufflelo_epi16<177> _mm_extract_epi16<0>
        _mm_extract_epi16<3> _mm_extract_epi16<7>
    ]
    |f| bits(f()) => [
        _mm_setzero_ps _mm_setzero_pd _mm_setzero_si128
    ]
    |f| bits(spread!(f, a, 4: 0 1 2 3)) => [
        _mm_set_ps _mm_setr_ps _mm_set_epi32 _mm_setr_epi32
    ]
    |f| bits(spread!(f, a, 8: 0 1 2 3 4 5 6 7)) => [
        _mm_set_epi16 _mm_setr_epi16
    ]
    |f| bits(spread!(f, a, 16: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)) => [
        _mm_set_epi8 _mm_setr_epi8
    ]
    |f| bits(f(memory.cast())) => [
        _mm_load_ss _mm_load1_ps _mm_load_ps1 _mm_load_ps _mm_loadr_ps _mm_load_sd _mm_load1_pd
        _mm_load_pd1 _mm_load_pd _mm_loadr_pd _mm_load_si128 _mm_loadl_epi64
    ]
    |f| bits(f(unaligned.cast())) => [
        _mm_loadu_ps _mm_loadu_pd _mm_loadu_si128 _mm_loadu_si16 _mm_loadu_si32 _mm_loadu_si64
    ]
    |f| bits(f(from(b), memory.cast())) => [
        _mm_loadh_pd _mm_loadl_pd
    ]
    |f| { f(memory.cast(), from(b)); memory.read() } => [
        _mm_store_ss _mm_store1_ps _mm_store_ps1 _mm_store_ps _mm_storer_ps _mm_store_sd
        _mm_store1_pd _mm_store_pd1 _mm_store_pd _mm_storer_pd _mm_storeh_pd _mm_storel_pd
        _mm_store_si128 _mm_storel_epi64
    ]
    |f| { f(unaligned.cast(), from(b)); unaligned.read_unaligned() } => [
        _mm_storeu_ps _mm_storeu_pd _mm_storeu_si128 _mm_storeu_si16 _mm_storeu_si32 _mm_storeu_si64
    ]
    |f| { f(from(a), from(b), unaligned.cast()); unaligned.read_unaligned() } => [
        _mm_maskmoveu_si128
    ]
}
