//! Floating-point minimum, maximum and comparison.

use super::with_first;
use core::array::from_fn;

/// Gives `b` for a NaN on either side, and for two zeros.
#[inline]
fn min<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

/// Gives `b` for a NaN on either side, and for two zeros.
#[inline]
fn max<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// A lane whose bits are all ones or all zeros.
trait Mask: PartialOrd + Default {
    const ONES: Self;
}

impl Mask for f32 {
    const ONES: Self = Self::from_bits(u32::MAX);
}

impl Mask for f64 {
    const ONES: Self = Self::from_bits(u64::MAX);
}

/// `cmpps` for one lane. SSE has predicates 0 to 7, and AVX's `_mm_cmp_ps` brings the rest through
/// the same intrinsic. Bit 4 only chooses which NaNs raise a flag.
#[inline]
fn compare<T: Mask>(a: T, b: T, predicate: i8) -> T {
    let unordered = !(a <= b || a > b);
    let holds = match predicate & 3 {
        0 => a == b,
        1 => a < b,
        2 => a <= b,
        _ => unordered,
    };
    let inverted = predicate & 4 != 0;
    let inverted_for_nan = predicate & 8 != 0 && unordered;
    if holds ^ inverted ^ inverted_for_nan { T::ONES } else { T::default() }
}

vector_routines! {
    __warpway_x86_sse_min_ps(a: [f32; 4], b: [f32; 4]) -> [f32; 4] =
        from_fn(|i| min(a[i], b[i]));
    __warpway_x86_sse_min_ss(a: [f32; 4], b: [f32; 4]) -> [f32; 4] =
        with_first(a, min(a[0], b[0]));
    __warpway_x86_sse_max_ps(a: [f32; 4], b: [f32; 4]) -> [f32; 4] =
        from_fn(|i| max(a[i], b[i]));
    __warpway_x86_sse_max_ss(a: [f32; 4], b: [f32; 4]) -> [f32; 4] =
        with_first(a, max(a[0], b[0]));
    __warpway_x86_sse_cmp_ps(a: [f32; 4], b: [f32; 4]; predicate: i8) -> [f32; 4] =
        from_fn(|i| compare(a[i], b[i], predicate));
    __warpway_x86_sse_cmp_ss(a: [f32; 4], b: [f32; 4]; predicate: i8) -> [f32; 4] =
        with_first(a, compare(a[0], b[0], predicate));
    __warpway_x86_sse2_min_pd(a: [f64; 2], b: [f64; 2]) -> [f64; 2] =
        from_fn(|i| min(a[i], b[i]));
    __warpway_x86_sse2_min_sd(a: [f64; 2], b: [f64; 2]) -> [f64; 2] =
        with_first(a, min(a[0], b[0]));
    __warpway_x86_sse2_max_pd(a: [f64; 2], b: [f64; 2]) -> [f64; 2] =
        from_fn(|i| max(a[i], b[i]));
    __warpway_x86_sse2_max_sd(a: [f64; 2], b: [f64; 2]) -> [f64; 2] =
        with_first(a, max(a[0], b[0]));
    __warpway_x86_sse2_cmp_pd(a: [f64; 2], b: [f64; 2]; predicate: i8) -> [f64; 2] =
        from_fn(|i| compare(a[i], b[i], predicate));
    __warpway_x86_sse2_cmp_sd(a: [f64; 2], b: [f64; 2]; predicate: i8) -> [f64; 2] =
        with_first(a, compare(a[0], b[0], predicate));
}

/// `comi` and `ucomi` differ only in the flags that they raise. LLVM gives both the meaning of C's
/// operators, so only `neq` holds for a NaN.
macro_rules! first_lane_tests {
    ($vector:ty: $($operator:tt $($name:ident)+;)+) => {
        scalar_routines! {
            $($($name(a: $vector, b: $vector) -> i32 = i32::from(a[0] $operator b[0]);)+)+
        }
    };
}

first_lane_tests! { [f32; 4]:
    == __warpway_x86_sse_comieq_ss __warpway_x86_sse_ucomieq_ss;
    != __warpway_x86_sse_comineq_ss __warpway_x86_sse_ucomineq_ss;
    < __warpway_x86_sse_comilt_ss __warpway_x86_sse_ucomilt_ss;
    <= __warpway_x86_sse_comile_ss __warpway_x86_sse_ucomile_ss;
    > __warpway_x86_sse_comigt_ss __warpway_x86_sse_ucomigt_ss;
    >= __warpway_x86_sse_comige_ss __warpway_x86_sse_ucomige_ss;
}

first_lane_tests! { [f64; 2]:
    == __warpway_x86_sse2_comieq_sd __warpway_x86_sse2_ucomieq_sd;
    != __warpway_x86_sse2_comineq_sd __warpway_x86_sse2_ucomineq_sd;
    < __warpway_x86_sse2_comilt_sd __warpway_x86_sse2_ucomilt_sd;
    <= __warpway_x86_sse2_comile_sd __warpway_x86_sse2_ucomile_sd;
    > __warpway_x86_sse2_comigt_sd __warpway_x86_sse2_ucomigt_sd;
    >= __warpway_x86_sse2_comige_sd __warpway_x86_sse2_ucomige_sd;
}
