//! The functions that LLVM's back end calls in place of instructions. All are exact.
//!
//! They are the launcher's own, because on Windows the C library lacks some and has another convention.

use std::ffi::{c_int, c_void};

use warpway_device::f16;

type To = *mut c_void;
type From = *const c_void;

/// The address of the function called `name`.
pub(super) fn find(name: &str) -> Option<usize> {
    macro_rules! among {
        ($([$($names:literal)*] $parameters:tt -> $result:ty = $body:expr;)*) => {
            match name {
                $($($names)|* => {
                    warpway_system::in_kernel_convention! {
                        fn import $parameters -> $result {
                            // SAFETY: the kernel passes what the C function of this name takes.
                            #[allow(unused_unsafe)]
                            unsafe { $body }
                        }
                    }
                    Some(import as *const () as usize)
                })*
                _ => None,
            }
        };
    }
    among! {
        ["memcpy"] (to: To, from: From, size: usize) -> To = libc::memcpy(to, from, size);
        ["memmove"] (to: To, from: From, size: usize) -> To = libc::memmove(to, from, size);
        ["memset"] (to: To, byte: c_int, size: usize) -> To = libc::memset(to, byte, size);
        ["memcmp" "bcmp"] (a: From, b: From, size: usize) -> c_int = libc::memcmp(a, b, size);
        ["floor"] (x: f64) -> f64 = x.floor();
        ["floorf"] (x: f32) -> f32 = x.floor();
        ["ceil"] (x: f64) -> f64 = x.ceil();
        ["ceilf"] (x: f32) -> f32 = x.ceil();
        ["trunc"] (x: f64) -> f64 = x.trunc();
        ["truncf"] (x: f32) -> f32 = x.trunc();
        ["round"] (x: f64) -> f64 = x.round();
        ["roundf"] (x: f32) -> f32 = x.round();
        ["rint" "nearbyint" "roundeven"] (x: f64) -> f64 = x.round_ties_even();
        ["rintf" "nearbyintf" "roundevenf"] (x: f32) -> f32 = x.round_ties_even();
        ["fmin"] (x: f64, y: f64) -> f64 = x.min(y);
        ["fminf"] (x: f32, y: f32) -> f32 = x.min(y);
        ["fmax"] (x: f64, y: f64) -> f64 = x.max(y);
        ["fmaxf"] (x: f32, y: f32) -> f32 = x.max(y);
        ["fma"] (x: f64, y: f64, z: f64) -> f64 = x.mul_add(y, z);
        ["fmaf"] (x: f32, y: f32, z: f32) -> f32 = x.mul_add(y, z);
        // A kernel that divides by zero has undefined behaviour, but these must not unwind.
        ["__udivti3"] (x: u128, y: u128) -> u128 = x.checked_div(y).unwrap_or(0);
        ["__umodti3"] (x: u128, y: u128) -> u128 = x.checked_rem(y).unwrap_or(0);
        ["__divti3"] (x: i128, y: i128) -> i128 = x.checked_div(y).unwrap_or(x);
        ["__modti3"] (x: i128, y: i128) -> i128 = x.checked_rem(y).unwrap_or(0);
        // Stable Rust cannot name the type of a `half`. It travels in the low bits of a float's register.
        ["__extendhfsf2"] (x: f32) -> f32 = f16::from_bits(x.to_bits() as u16).to_f32();
        ["__truncsfhf2"] (x: f32) -> f32 = to_half(x);
        ["__truncdfhf2"] (x: f64) -> f32 = to_half(rounded_to_odd(x));
    }
}

fn to_half(x: f32) -> f32 {
    f32::from_bits(f16::from_f32(x).to_bits().into())
}

/// Of the two floats around `x`, the one whose last bit is set. To round that again gives what one rounding would.
fn rounded_to_odd(x: f64) -> f32 {
    let nearest = x as f32;
    if f64::from(nearest) == x || x.is_nan() {
        return nearest;
    }
    let is_too_far = f64::from(nearest).abs() > x.abs();
    f32::from_bits((nearest.to_bits() - u32::from(is_too_far)) | 1)
}

#[test]
fn a_double_becomes_a_half_in_one_rounding() {
    let (tie, little) = (1.0 + 0.5f64.powi(11), 0.5f64.powi(40));
    let doubles = [tie - little, tie, tie + little, -tie - little, 1e300, -1e-300];
    let halves = doubles.map(|x| to_half(rounded_to_odd(x)).to_bits());
    assert_eq!(halves, [0x3c00, 0x3c00, 0x3c01, 0xbc01, 0x7c00, 0x8000]);
}
