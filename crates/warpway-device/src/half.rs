//! A 16-bit float, which stable Rust lacks.

use core::cmp::Ordering;
use core::{fmt, ops};

use crate::builtins::{in_kernel, warpway_float_to_half, warpway_half_to_float};

/// An IEEE 754 half-precision float. Each operation rounds once, and gives the same on the host as
/// on a device.
#[allow(non_camel_case_types)]
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct f16(u16);

const SIGN: u16 = 0x8000;
const INFINITY: u16 = 0x7c00;
/// The smallest subnormal, 2^-24.
const UNIT: f32 = 1.0 / (1 << 24) as f32;
/// What an `f32`'s exponent field has more than an `f16`'s, in its place.
const BIAS: u32 = (127 - 15) << 23;

impl f16 {
    /// The float with these bits.
    pub const fn from_bits(bits: u16) -> f16 {
        f16(bits)
    }

    /// The bits.
    pub const fn to_bits(self) -> u16 {
        self.0
    }

    /// The nearest `f16`, and of two the even one.
    #[inline]
    pub fn from_f32(value: f32) -> f16 {
        if in_kernel() {
            return f16(warpway_float_to_half(value));
        }
        let magnitude = match value.abs() {
            nan if nan.is_nan() => INFINITY | 0x200,
            65520.0.. => INFINITY,
            // Floats from 0.5 on are one `UNIT` apart, so this addition does the rounding.
            small if small < 1024.0 * UNIT => ((small + 0.5).to_bits() - 0.5f32.to_bits()) as u16,
            normal => {
                ((normal.to_bits() - BIAS + 0xfff + (normal.to_bits() >> 13 & 1)) >> 13) as u16
            }
        };
        f16((value.to_bits() >> 16) as u16 & SIGN | magnitude)
    }

    /// The same value as an `f32`.
    #[inline]
    pub fn to_f32(self) -> f32 {
        if in_kernel() {
            return warpway_half_to_float(self.0);
        }
        let magnitude = match self.0 & !SIGN {
            small @ ..1024 => f32::from(small) * UNIT,
            normal @ ..INFINITY => f32::from_bits((u32::from(normal) << 13) + BIAS),
            INFINITY => f32::INFINITY,
            _ => f32::NAN,
        };
        f32::from_bits(u32::from(self.0 & SIGN) << 16 | magnitude.to_bits())
    }
}

// An `f32` has so many more digits that rounding twice gives what rounding once would.
macro_rules! operators {
    ($($trait:ident $method:ident $assign_trait:ident $assign:ident;)*) => {$(
        impl ops::$trait for f16 {
            type Output = f16;
            #[inline]
            fn $method(self, other: f16) -> f16 {
                f16::from_f32(ops::$trait::$method(self.to_f32(), other.to_f32()))
            }
        }

        impl ops::$assign_trait for f16 {
            #[inline]
            fn $assign(&mut self, other: f16) {
                *self = ops::$trait::$method(*self, other);
            }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign;
    Sub sub SubAssign sub_assign;
    Mul mul MulAssign mul_assign;
    Div div DivAssign div_assign;
}

impl ops::Neg for f16 {
    type Output = f16;
    #[inline]
    fn neg(self) -> f16 {
        f16(self.0 ^ SIGN)
    }
}

impl PartialEq for f16 {
    #[inline]
    fn eq(&self, other: &f16) -> bool {
        self.to_f32() == other.to_f32()
    }
}

impl PartialOrd for f16 {
    #[inline]
    fn partial_cmp(&self, other: &f16) -> Option<Ordering> {
        self.to_f32().partial_cmp(&other.to_f32())
    }
}

impl From<f16> for f32 {
    #[inline]
    fn from(value: f16) -> f32 {
        value.to_f32()
    }
}

impl fmt::Debug for f16 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_f32(), f)
    }
}

impl fmt::Display for f16 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.to_f32(), f)
    }
}
