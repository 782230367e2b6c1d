//! About 46 bits of precision from two `f32`s, for the steps that would otherwise need an `f64`.

use super::native::fmaf;
use core::f32::consts;
use core::ops::{Add, Mul, Neg, Sub};

/// The number `high + low`, where `low` is much the smaller. Only finite values survive arithmetic.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub high: f32,
    pub low: f32,
}

pub(super) const HALF_PI: Pair = Pair::new(consts::FRAC_PI_2, -4.371139e-8);
pub(super) const LN_2: Pair = Pair::new(consts::LN_2, -1.9046542e-9);

impl Pair {
    #[inline]
    pub const fn new(high: f32, low: f32) -> Self {
        Self { high, low }
    }

    /// `a + b`, exactly.
    #[inline]
    pub fn sum(a: f32, b: f32) -> Self {
        let high = a + b;
        let from_b = high - a;
        Self::new(high, (a - (high - from_b)) + (b - from_b))
    }

    /// `a + b`, exactly if `a` is a multiple of the last place of `b`, as it is when the larger.
    #[inline]
    pub fn ordered_sum(a: f32, b: f32) -> Self {
        let high = a + b;
        Self::new(high, (a - high) + b)
    }

    /// `a * b`, exactly.
    #[inline]
    pub fn product(a: f32, b: f32) -> Self {
        let high = a * b;
        Self::new(high, fmaf(a, b, -high))
    }

    /// `self / divisor`, for a divisor whose `low` is within a few last places of its `high`.
    #[inline]
    pub fn over(self, divisor: Self) -> Self {
        let reciprocal = 1.0 / divisor.high;
        let high = self.high * reciprocal;
        let rest = fmaf(-high, divisor.high, self.high) + fmaf(-high, divisor.low, self.low);
        Self::new(high, rest * reciprocal)
    }

    /// The same number, with `high` as near to it as an `f32` can be.
    #[inline]
    pub fn normalized(self) -> Self {
        Self::ordered_sum(self.high, self.low)
    }

    #[inline]
    pub fn rounded(self) -> f32 {
        self.high + self.low
    }
}

impl From<f32> for Pair {
    #[inline]
    fn from(high: f32) -> Self {
        Self::new(high, 0.0)
    }
}

impl Neg for Pair {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.high, -self.low)
    }
}

impl Add for Pair {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let sum = Self::sum(self.high, other.high);
        Self::ordered_sum(sum.high, sum.low + (self.low + other.low))
    }
}

impl Sub for Pair {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul<f32> for Pair {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f32) -> Self {
        let product = Self::product(self.high, factor);
        Self::new(product.high, fmaf(self.low, factor, product.low))
    }
}

impl Mul for Pair {
    type Output = Self;

    /// Leaves out `low * low`, so at most one factor may be far from normalized.
    #[inline]
    fn mul(self, other: Self) -> Self {
        let partial = self * other.high;
        Self::new(partial.high, fmaf(self.high, other.low, partial.low))
    }
}
