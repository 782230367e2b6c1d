//! Floats as keys.

use std::cmp::Ordering;

use crate::Element;

/// An `f32` or an `f64` with the order of its `total_cmp`, so that it can be a key. Sorting by one is by radix.
///
/// ```
/// use warpway::FloatOrd;
///
/// let device = warpway::Device::open()?;
/// let mut depths = device.upload(&[2.5f32, -1.0, 0.0])?;
/// device.sort_by_key(&mut depths, |&depth| FloatOrd(depth))?;
/// assert_eq!(depths.to_vec()?, [-1.0, 0.0, 2.5]);
/// # Ok::<(), warpway::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct FloatOrd<T>(pub T);

macro_rules! floats {
    ($($float:ty, $signed:ty;)*) => {$(
        // SAFETY: it is a number.
        unsafe impl Element for FloatOrd<$float> {
            const ZEROABLE: bool = true;
            const KEY_BITS: u32 = <$signed>::BITS;

            #[inline(always)]
            fn key_bits(self) -> u64 {
                // Below zero, a greater magnitude comes first.
                let bits = self.0.to_bits() as $signed;
                (if bits < 0 { bits ^ <$signed>::MAX } else { bits }).key_bits()
            }
        }

        impl Ord for FloatOrd<$float> {
            #[inline]
            fn cmp(&self, other: &Self) -> Ordering {
                self.0.total_cmp(&other.0)
            }
        }

        impl PartialOrd for FloatOrd<$float> {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl PartialEq for FloatOrd<$float> {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.cmp(other).is_eq()
            }
        }

        impl Eq for FloatOrd<$float> {}
    )*};
}
floats!(f32, i32; f64, i64;);
