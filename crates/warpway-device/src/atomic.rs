//! Atomic floats, which `core` lacks. All their operations are relaxed.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicU64};

use crate::builtins::{in_kernel, warpway_atomic_add_double, warpway_atomic_add_float};

macro_rules! atomic_float {
    ($name:ident, $float:ident, $bits:ident, $add:ident) => {
        #[doc = concat!("An `", stringify!($float), "` that many items can update. All its operations are relaxed.")]
        #[derive(Default)]
        #[repr(transparent)]
        pub struct $name($bits);

        impl core::fmt::Debug for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::Debug::fmt(&self.load(), f)
            }
        }

        impl $name {
            /// An atomic that holds `value`.
            pub const fn new(value: $float) -> $name {
                $name($bits::new(value.to_bits()))
            }

            /// The value.
            #[inline]
            pub fn load(&self) -> $float {
                $float::from_bits(self.0.load(Relaxed))
            }

            /// Sets the value.
            #[inline]
            pub fn store(&self, value: $float) {
                self.0.store(value.to_bits(), Relaxed);
            }

            /// Replaces the value with `update` of it, which may be called several times, and
            /// returns the old one.
            #[inline]
            pub fn fetch_update(&self, update: impl Fn($float) -> $float) -> $float {
                let changed =
                    |old| Some(update($float::from_bits(old)).to_bits()).filter(|&new| new != old);
                #[allow(deprecated, reason = "its new name needs Rust 1.95")]
                let (Ok(old) | Err(old)) = self.0.fetch_update(Relaxed, Relaxed, changed);
                $float::from_bits(old)
            }

            /// Adds `value`, and returns the old value.
            #[inline]
            pub fn fetch_add(&self, value: $float) -> $float {
                if in_kernel() {
                    // SAFETY: the address is that of an atomic of this size.
                    return unsafe { $add(self.0.as_ptr().cast(), value) };
                }
                self.fetch_update(|old| old + value)
            }

            /// Keeps the smaller value, and returns the old one.
            #[inline]
            pub fn fetch_min(&self, value: $float) -> $float {
                self.fetch_update(|old| old.min(value))
            }

            /// Keeps the larger value, and returns the old one.
            #[inline]
            pub fn fetch_max(&self, value: $float) -> $float {
                self.fetch_update(|old| old.max(value))
            }
        }
    };
}

atomic_float!(AtomicF32, f32, AtomicU32, warpway_atomic_add_float);
atomic_float!(AtomicF64, f64, AtomicU64, warpway_atomic_add_double);
