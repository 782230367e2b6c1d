//! The SSE and SSE2 intrinsics that `core::arch` does not turn into plain IR, with x86's results.
//!
//! `llvm.x86.sse2.psad.bw` is `__warpway_x86_sse2_psad_bw`. A vector operand is passed by
//! reference, and a vector result is stored through an extra first parameter, which must not
//! overlap an operand. Scalars keep the intrinsic's own types.
//!
//! Conversions round to nearest, as they do under the default `MXCSR`. Left out are `rcp` and
//! `rsqrt`, whose results differ between processors, and whatever computes no value: `MXCSR`
//! access, fences, `pause` and `clflush`.

/// Defines routines that return a vector. Each body is the result, in terms of operands by value.
macro_rules! vector_routines {
    ($(
        $name:ident($($operand:ident: $ty:ty),+ $(; $scalar:ident: $scalar_ty:ty)?)
        -> $result:ty = $body:expr;
    )+) => {$(
        #[doc = concat!("The intrinsic that `", stringify!($name), "` is named after.")]
        #[unsafe(no_mangle)]
        pub extern "C" fn $name(out: &mut $result, $($operand: &$ty,)+ $($scalar: $scalar_ty)?) {
            $(let $operand = *$operand;)+
            *out = $body;
        }
    )+};
}

/// Defines routines that return a scalar.
macro_rules! scalar_routines {
    ($($name:ident($($operand:ident: $ty:ty),+) -> $result:ty = $body:expr;)+) => {$(
        #[doc = concat!("The intrinsic that `", stringify!($name), "` is named after.")]
        #[unsafe(no_mangle)]
        pub extern "C" fn $name($($operand: &$ty),+) -> $result {
            $body
        }
    )+};
}

mod compare;
mod convert;
mod integer;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;

pub use self::{compare::*, convert::*, integer::*};

/// `vector` with `lane` in place of its first: the result of an `ss` or `sd` instruction.
#[inline]
fn with_first<T, const N: usize>(mut vector: [T; N], lane: T) -> [T; N] {
    vector[0] = lane;
    vector
}
