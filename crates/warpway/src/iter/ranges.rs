//! Ranges of integers as sources.

use std::ops::{Range, RangeInclusive};

use super::form::{Form, walk};
use super::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use crate::borrow::sources::Home;

/// One `impl` serves all these types, so that Rust can infer that of a literal.
pub trait Integer: Copy + Ord + Send + crate::sealed::Sealed {
    /// How far `end` lies above it, if a `usize` can say that.
    fn distance(self, end: Self) -> Option<usize>;
    fn advanced(self, count: usize) -> Self;
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Integer for $ty {
            #[inline]
            fn distance(self, end: $ty) -> Option<usize> {
                usize::try_from(end.abs_diff(self)).ok()
            }

            #[inline]
            fn advanced(self, count: usize) -> $ty {
                self.wrapping_add(count as $ty)
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// The numbers of a range.
#[must_use = "iterators are lazy, and do nothing unless consumed"]
#[derive(Clone, Debug)]
pub struct RangeIter<T> {
    start: T,
    /// At most `usize::MAX`. No loop would get further than that, but a search can end.
    len: usize,
}

impl<T: Integer> IntoParallelIterator for Range<T> {
    type Iter = RangeIter<T>;
    type Item = T;

    fn into_par_iter(self) -> RangeIter<T> {
        RangeIter {
            start: self.start,
            len: self.start.distance(self.end.max(self.start)).unwrap_or(usize::MAX),
        }
    }
}

impl<T: Integer> IntoParallelIterator for RangeInclusive<T> {
    type Iter = RangeIter<T>;
    type Item = T;

    fn into_par_iter(self) -> RangeIter<T> {
        let (start, end) = (*self.start(), *self.end());
        let len = if self.is_empty() {
            Some(0)
        } else {
            start.distance(end).and_then(|it| it.checked_add(1))
        };
        RangeIter { start, len: len.unwrap_or(usize::MAX) }
    }
}

impl<T: Integer> ParallelIterator for RangeIter<T> {
    type Item = T;
    type Name = Self;
    const FORM: Form = Form::SOURCE;

    #[inline]
    fn span(&self) -> usize {
        self.len
    }

    fn homes<'s>(&'s self, _: &mut Vec<Home<'s>>) {}

    walk!();
}

impl<T: Integer> IndexedParallelIterator for RangeIter<T> {
    #[inline]
    unsafe fn get(&self, index: usize) -> T {
        self.start.advanced(index)
    }
}
