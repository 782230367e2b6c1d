//! Correctly rounded division, roots and multiply-adds, for devices whose own may be a few units off.
//!
//! A fused multiply-add gives the exact remainder of a result that is one of the two nearest, and remainders
//! tell which of those is right. So an estimate needs only 19 good bits. Numbers so large or small that a
//! remainder might not be normal, and devices that do not fuse, take the way through integers.
//!
//! The compiler links these after faults have been lowered, so nothing here may panic.

#[cfg(test)]
mod tests;

use super::math::native::{fma, fmaf, sqrt, sqrtf};
use super::{soft_double, soft_float};

macro_rules! routines {
    (
        $module:ident: $float:ty, $bits:ty, $signed:ty, within $range:literal, steps $steps:literal,
        $fma:ident, $sqrt:ident, $soft:expr; $divide_name:ident, $sqrt_name:ident, $fma_name:ident
    ) => {
        mod $module {
            use super::*;

            const FRACTION: u32 = <$float>::MANTISSA_DIGITS - 1;
            const LEAST: $bits = (1.0 as $float).to_bits() - ($range << FRACTION);
            const SPAN: $bits = (2 * $range) << FRACTION;

            #[inline]
            pub(super) fn can_divide(x: $float, y: $float) -> bool {
                let distance = |it: $float| (it.to_bits() << 1).wrapping_sub(2 * LEAST);
                distance(x).max(distance(y)) < 2 * SPAN
            }

            #[inline]
            pub(super) fn can_take_root(x: $float) -> bool {
                x.to_bits().wrapping_sub(LEAST) < SPAN
            }

            /// `x / y`, from an estimate of `1 / y`.
            #[inline]
            pub(super) fn quotient(x: $float, y: $float, mut inverse: $float) -> $float {
                for () in [(); $steps] {
                    inverse = $fma($fma(-y, inverse, 1.0), inverse, inverse);
                }
                let rough = x * inverse;
                let near = $fma($fma(-y, rough, x), inverse, rough);
                let rest = $fma(-y, near, x);
                let step = (rest.to_bits() ^ x.to_bits()) as $signed >> (<$bits>::BITS - 1) | 1;
                let other = <$float>::from_bits(near.to_bits().wrapping_add_signed(step));
                if $fma(-y, other, x).abs() < rest.abs() { other } else { near }
            }

            /// The root of `x`, from an estimate of its inverse.
            #[inline]
            pub(super) fn root(x: $float, inverse: $float) -> $float {
                let (mut rough, mut half) = (x * inverse, 0.5 * inverse);
                for () in [(); $steps] {
                    let error = $fma(-rough, half, 0.5);
                    (rough, half) = ($fma(rough, error, rough), $fma(half, error, half));
                }
                let near = $fma($fma(-rough, rough, x), half, rough);
                // Tuckerman's test: the root of a product of neighbours is as good as their midpoint.
                let [below, above] = [-1, 1]
                    .map(|step| <$float>::from_bits(near.to_bits().wrapping_add_signed(step)));
                let lower = if $fma(-below, near, x) <= 0.0 { below } else { near };
                if $fma(-above, near, x) > 0.0 { above } else { lower }
            }
        }

        /// `x / y`. `fuses` says that the device rounds a multiply-add once.
        #[unsafe(no_mangle)]
        pub extern "C" fn $divide_name(x: $float, y: $float, fuses: bool) -> $float {
            match fuses & $module::can_divide(x, y) {
                true => $module::quotient(x, y, 1.0 / y),
                false => <$float>::from_bits($soft.0(x.to_bits(), y.to_bits())),
            }
        }

        /// The square root of `x`, likewise.
        #[unsafe(no_mangle)]
        pub extern "C" fn $sqrt_name(x: $float, fuses: bool) -> $float {
            match fuses & $module::can_take_root(x) {
                true => $module::root(x, 1.0 / $sqrt(x)),
                false => <$float>::from_bits($soft.1(x.to_bits())),
            }
        }

        /// `x * y + z`, likewise.
        #[unsafe(no_mangle)]
        pub extern "C" fn $fma_name(x: $float, y: $float, z: $float, fuses: bool) -> $float {
            if fuses {
                $fma(x, y, z)
            } else {
                <$float>::from_bits($soft.2(x.to_bits(), y.to_bits(), z.to_bits()))
            }
        }
    };
}

routines! {
    float: f32, u32, i32, within 62, steps 0,
    fmaf, sqrtf, (soft_float::divide, soft_float::sqrt, soft_float::fma);
    __warpway_rounded_divide32, __warpway_rounded_sqrt32, __warpway_rounded_fma32
}

routines! {
    double: f64, u64, i64, within 450, steps 1,
    fma, sqrt, (soft_double::__warpway_softdf_divide, soft_double::__warpway_softdf_sqrt, soft_double::__warpway_softdf_fma);
    __warpway_rounded_divide64, __warpway_rounded_sqrt64, __warpway_rounded_fma64
}
