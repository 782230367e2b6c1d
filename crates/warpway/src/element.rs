//! The types that can lie in device memory.

use std::marker::PhantomData;
use std::num::{NonZero, Saturating, Wrapping};
use std::sync::atomic;

use crate::sealed::Sealed;

/// A type whose bytes mean the same on every device, so that it can lie in a buffer.
/// [Derive it](derive@crate::Element) for your own types.
///
/// # Safety
///
/// A value must hold no address that safe code can follow, and [`Element::ZEROABLE`] must be true
/// only if all-zero bytes are a value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot lie in device memory",
    note = "elements hold no references or pointers; for a type of your own, `#[derive(Clone, Copy, warpway::Element)]`",
    note = "for another crate's, see warpway's features `glam`, `half` and `bytemuck`"
)]
pub unsafe trait Element: Copy + Send + Sync + 'static {
    /// Whether all-zero bytes are a value, as [`Device::zeros`](crate::Device::zeros) requires.
    const ZEROABLE: bool;

    /// Whether it is known to hold no float. Then the order of an associative operation cannot matter.
    #[doc(hidden)]
    const IS_EXACT: bool = false;

    /// If the order of `Ord` is that of a number with 1 to 64 bits, how many. Otherwise 0.
    #[doc(hidden)]
    const KEY_BITS: u32 = 0;

    /// That number.
    #[doc(hidden)]
    #[inline(always)]
    fn key_bits(self) -> u64 {
        0
    }
}

/// The bits of a key that is made of these parts.
const fn joined(parts: &[u32], times: usize) -> u32 {
    let (mut sum, mut index) = (0, 0);
    while index < parts.len() {
        sum += if parts[index] == 0 { 65 } else { parts[index] as usize };
        index += 1;
    }
    if sum.saturating_mul(times) <= 64 { (sum * times) as u32 } else { 0 }
}

/// Puts the bits of a key's next part after those so far.
#[inline(always)]
fn append<T: Element>(bits: u64, part: T) -> u64 {
    bits.unbounded_shl(T::KEY_BITS) | part.key_bits()
}

/// An element that work items can update together, through
/// [`Buffer::atomic`](crate::Buffer::atomic): a `bool`, an `f32`, an `f64` or an integer of up to 64 bits.
pub trait AtomicElement: Element + Sealed {
    /// How a kernel sees the element. It has the size, alignment and values of `Self`.
    type Atomic: Visible;
}

/// What a kernel can see a slice of: an element, or an atomic.
///
/// # Safety
///
/// The type must hold no address that safe code can follow, and the constants must be true of it.
pub unsafe trait Visible: Sync + 'static {
    /// Whether items may change it while others look.
    const IS_ATOMIC: bool;
    /// Whether all-zero bytes are a value.
    const STARTS_AS_ZERO: bool;
}

// SAFETY: `Element` promises this, and a `Copy` type cannot change behind a shared reference.
unsafe impl<T: Element> Visible for T {
    const IS_ATOMIC: bool = false;
    const STARTS_AS_ZERO: bool = T::ZEROABLE;
}

macro_rules! elements {
    ($([$($parameters:tt)*] $ty:ty => $zeroable:expr $(, $is_exact:expr, $bits:expr, |$this:ident| $key:expr)?;)*) => {$(
        // SAFETY: each type listed holds only numbers and other elements.
        unsafe impl<$($parameters)*> Element for $ty {
            const ZEROABLE: bool = $zeroable;
            $(
                const IS_EXACT: bool = $is_exact;
                const KEY_BITS: u32 = $bits;

                #[inline(always)]
                fn key_bits($this) -> u64 {
                    $key
                }
            )?
        }
    )*};
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        elements! {
            [] $ty => true, true, joined(&[<$ty>::BITS], 1), |self| self.abs_diff(<$ty>::MIN) as u64;
            [] NonZero<$ty> => false, true, <$ty>::KEY_BITS, |self| self.get().key_bits();
        }
    )*};
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        elements! {
            [$first: Element, $($rest: Element),*] ($first, $($rest),*)
                => $first::ZEROABLE $(&& $rest::ZEROABLE)*,
                $first::IS_EXACT $(&& $rest::IS_EXACT)*,
                joined(&[$first::KEY_BITS, $($rest::KEY_BITS),*], 1),
                |self| {
                    #[allow(non_snake_case)]
                    let ($first, $($rest),*) = self;
                    let bits = $first.key_bits();
                    $(let bits = append(bits, $rest);)*
                    bits
                };
        }
        tuples!($($rest)*);
    };
}

integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
tuples!(A B C D E F G H I J K L);
elements! {
    [] () => true;
    [] bool => true, true, 1, |self| self.into();
    [] char => true, true, 21, |self| self.into();
    [] crate::f16 => true;
    [] f32 => true;
    [] f64 => true;
    [] std::cmp::Ordering => true;
    [] std::time::Duration => true;
    [T: Element, const N: usize] [T; N] => N == 0 || T::ZEROABLE, T::IS_EXACT, joined(&[T::KEY_BITS], N), |self| self.into_iter().fold(0, append);
    [T: Element] Option<T> => false;
    [T: Element, E: Element] Result<T, E> => false;
    [T: Element] Wrapping<T> => T::ZEROABLE, T::IS_EXACT, T::KEY_BITS, |self| self.0.key_bits();
    [T: Element] Saturating<T> => T::ZEROABLE, T::IS_EXACT, T::KEY_BITS, |self| self.0.key_bits();
    [T: Element] std::cmp::Reverse<T> => T::ZEROABLE, T::IS_EXACT, T::KEY_BITS, |self| self.0.key_bits() ^ u64::MAX.unbounded_shr(64 - T::KEY_BITS);
    [T: ?Sized + Send + Sync + 'static] PhantomData<T> => true;
}

#[cfg(feature = "half")]
elements! {
    [] half::f16 => true;
    [] half::bf16 => true;
}

#[cfg(feature = "glam")]
macro_rules! glam {
    ($($name:ident)*) => { elements! { $([] glam::$name => true;)* } };
}

#[cfg(feature = "glam")]
glam! {
    Vec2 Vec3 Vec3A Vec4 Quat Mat2 Mat3 Mat3A Mat4 Affine2 Affine3 Affine3A
    DVec2 DVec3 DVec4 DQuat DMat2 DMat3 DMat4 DAffine2 DAffine3
    IVec2 IVec3 IVec4 UVec2 UVec3 UVec4 BVec2 BVec3 BVec3A BVec4 BVec4A
}

/// The two types of a pair must have one representation on 64-bit hosts.
macro_rules! atomics {
    ($($ty:ty => $atomic:ty),*) => {$(
        impl AtomicElement for $ty {
            type Atomic = $atomic;
        }

        // SAFETY: each type listed is a number that changes only atomically.
        unsafe impl Visible for $atomic {
            const IS_ATOMIC: bool = true;
            const STARTS_AS_ZERO: bool = true;
        }

        impl Sealed for $atomic {}

        impl crate::State for $atomic {
            type Value = $ty;
        }
    )*};
}

atomics!(
    bool => atomic::AtomicBool, u8 => atomic::AtomicU8, u16 => atomic::AtomicU16,
    u32 => atomic::AtomicU32, u64 => atomic::AtomicU64, usize => atomic::AtomicUsize,
    i8 => atomic::AtomicI8, i16 => atomic::AtomicI16, i32 => atomic::AtomicI32,
    i64 => atomic::AtomicI64, isize => atomic::AtomicIsize, f32 => crate::AtomicF32,
    f64 => crate::AtomicF64
);
