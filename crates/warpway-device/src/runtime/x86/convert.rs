//! Conversions from floats. Out of range and for a NaN, x86 gives the least integer.

use super::with_first;
use crate::runtime::math::native::{rint, rintf};

macro_rules! truncations {
    ($($name:ident: $float:ident => $integer:ident;)+) => {$(
        #[inline]
        fn $name(x: $float) -> $integer {
            if x < -($integer::MIN as $float) { x as $integer } else { $integer::MIN }
        }
    )+};
}

truncations! {
    f32_to_i32: f32 => i32;
    f32_to_i64: f32 => i64;
    f64_to_i32: f64 => i32;
    f64_to_i64: f64 => i64;
}

scalar_routines! {
    __warpway_x86_sse_cvtss2si(a: [f32; 4]) -> i32 = f32_to_i32(rintf(a[0]));
    __warpway_x86_sse_cvtss2si64(a: [f32; 4]) -> i64 = f32_to_i64(rintf(a[0]));
    __warpway_x86_sse_cvttss2si(a: [f32; 4]) -> i32 = f32_to_i32(a[0]);
    __warpway_x86_sse_cvttss2si64(a: [f32; 4]) -> i64 = f32_to_i64(a[0]);
    __warpway_x86_sse2_cvtsd2si(a: [f64; 2]) -> i32 = f64_to_i32(rint(a[0]));
    __warpway_x86_sse2_cvtsd2si64(a: [f64; 2]) -> i64 = f64_to_i64(rint(a[0]));
    __warpway_x86_sse2_cvttsd2si(a: [f64; 2]) -> i32 = f64_to_i32(a[0]);
    __warpway_x86_sse2_cvttsd2si64(a: [f64; 2]) -> i64 = f64_to_i64(a[0]);
}

vector_routines! {
    __warpway_x86_sse2_cvtps2dq(a: [f32; 4]) -> [i32; 4] = a.map(|x| f32_to_i32(rintf(x)));
    __warpway_x86_sse2_cvttps2dq(a: [f32; 4]) -> [i32; 4] = a.map(f32_to_i32);
    __warpway_x86_sse2_cvtpd2dq(a: [f64; 2]) -> [i32; 4] =
        [f64_to_i32(rint(a[0])), f64_to_i32(rint(a[1])), 0, 0];
    __warpway_x86_sse2_cvttpd2dq(a: [f64; 2]) -> [i32; 4] =
        [f64_to_i32(a[0]), f64_to_i32(a[1]), 0, 0];
    __warpway_x86_sse2_cvtsd2ss(a: [f32; 4], b: [f64; 2]) -> [f32; 4] = with_first(a, b[0] as f32);
}
