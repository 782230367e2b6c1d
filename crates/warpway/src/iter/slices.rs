//! Slices and buffers as sources.

use std::cmp::Ordering;

use super::form::{Form, walk};
use super::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator, sort};
use crate::borrow::sources::{Home, Lent, LentMut, Raw};
use crate::{Buffer, Destination, Element, Slice, SliceMut, Source};

/// References to the elements of a slice or a buffer.
#[must_use = "iterators are lazy, and do nothing unless consumed"]
pub struct Iter<'a, T> {
    elements: Lent<'a, T>,
}

/// Mutable references to the elements of a slice or a buffer.
#[must_use = "iterators are lazy, and do nothing unless consumed"]
pub struct IterMut<'a, T> {
    elements: LentMut<'a, T>,
}

/// Chunks or windows of a slice or a buffer.
#[must_use = "iterators are lazy, and do nothing unless consumed"]
pub struct Chunks<'a, T, const IS_EXACT: bool> {
    elements: Lent<'a, T>,
    cut: Cut,
}

/// Mutable chunks of a slice or a buffer.
#[must_use = "iterators are lazy, and do nothing unless consumed"]
pub struct ChunksMut<'a, T, const IS_EXACT: bool> {
    elements: LentMut<'a, T>,
    cut: Cut,
}

#[derive(Clone, Copy)]
struct Cut {
    size: usize,
    /// From the start of one part to that of the next.
    stride: usize,
    count: usize,
}

impl Cut {
    #[track_caller]
    fn chunks(len: usize, size: usize, is_exact: bool) -> Cut {
        assert!(size != 0, "chunk_size must not be zero");
        Cut { size, stride: size, count: if is_exact { len / size } else { len.div_ceil(size) } }
    }

    /// # Safety
    ///
    /// `index` must be below the count.
    #[inline]
    unsafe fn part<T>(self, of: &Raw<'_, T>, index: usize, is_exact: bool) -> *mut [T] {
        // SAFETY: each part starts within the elements.
        unsafe {
            let start = index.unchecked_mul(self.stride);
            let len = if is_exact { self.size } else { self.size.min(of.len.unchecked_sub(start)) };
            std::ptr::slice_from_raw_parts_mut(of.start.add(start).cast_mut(), len)
        }
    }

    #[track_caller]
    fn rest<T>(self, of: &Raw<'_, T>) -> *mut [T] {
        assert!(
            of.home.is_none(),
            "the remainder of a buffer is on its device; take a `slice` of it"
        );
        let start = of.len.min(self.count * self.stride);
        std::ptr::slice_from_raw_parts_mut(of.start.wrapping_add(start).cast_mut(), of.len - start)
    }
}

impl<T> Clone for Iter<'_, T> {
    fn clone(&self) -> Self {
        Iter { elements: self.elements.clone() }
    }
}

impl<T, const IS_EXACT: bool> Clone for Chunks<'_, T, IS_EXACT> {
    fn clone(&self) -> Self {
        Chunks { elements: self.elements.clone(), cut: self.cut }
    }
}

impl<'a, T> Chunks<'a, T, true> {
    /// The elements after the last chunk. It panics for a buffer.
    #[track_caller]
    pub fn remainder(&self) -> &'a [T] {
        // SAFETY: they are borrowed with the others.
        unsafe { &*self.cut.rest(&self.elements.0) }
    }
}

impl<'a, T> ChunksMut<'a, T, true> {
    /// The elements after the last chunk. It panics for a buffer.
    #[track_caller]
    pub fn remainder(&mut self) -> &mut [T] {
        // SAFETY: they are borrowed with the others.
        unsafe { &mut *self.cut.rest(&self.elements.0) }
    }

    /// The same, for as long as the slice is borrowed. The iterator keeps only its chunks.
    #[track_caller]
    pub fn take_remainder(&mut self) -> &'a mut [T] {
        let rest = self.cut.rest(&self.elements.0);
        self.elements.0.len -= rest.len();
        // SAFETY: nothing else leads to them any more.
        unsafe { &mut *rest }
    }
}

/// Each row has a type, its items, its span, and the item at an index.
macro_rules! sources {
    ($([$($generic:tt)*] $ty:ty => $item:ty, |$this:ident, $index:ident| $span:expr, $get:expr;)*) => {$(
        impl<'a, $($generic)*> ParallelIterator for $ty {
            type Item = $item;
            type Name = Self;
            const FORM: Form = Form::SOURCE;

            #[inline]
            fn span(&$this) -> usize {
                $span
            }

            fn homes<'s>(&'s self, homes: &mut Vec<Home<'s>>) {
                self.elements.0.add_home(homes);
            }

            walk!();
        }

        impl<'a, $($generic)*> IndexedParallelIterator for $ty {
            #[inline]
            unsafe fn get(&$this, $index: usize) -> $item {
                // SAFETY: the index lies in the span, and is given only once.
                unsafe { $get }
            }
        }
    )*};
}

sources! {
    [T: Sync] Iter<'a, T> => &'a T,
        |self, index| self.elements.0.len, &*self.elements.0.start.add(index);
    [T: Send] IterMut<'a, T> => &'a mut T,
        |self, index| self.elements.0.len, &mut *self.elements.0.start.add(index).cast_mut();
    [T: Sync, const IS_EXACT: bool] Chunks<'a, T, IS_EXACT> => &'a [T],
        |self, index| self.cut.count, &*self.cut.part(&self.elements.0, index, IS_EXACT);
    [T: Send, const IS_EXACT: bool] ChunksMut<'a, T, IS_EXACT> => &'a mut [T],
        |self, index| self.cut.count, &mut *self.cut.part(&self.elements.0, index, IS_EXACT);
}

macro_rules! into_iterators {
    ($($iter:ident, $item:ty: $([$($generic:tt)*] $ty:ty, |$this:ident| $elements:expr;)+ .)*) => {$($(
        impl<'a, $($generic)*> IntoParallelIterator for $ty {
            type Iter = $iter<'a, T>;
            type Item = $item;

            #[inline]
            fn into_par_iter($this) -> $iter<'a, T> {
                $iter { elements: ($elements).into() }
            }
        }
    )+)*};
}

into_iterators! {
    Iter, &'a T:
        [T: Sync] &'a [T], |self| self;
        [T: Sync] &'a Vec<T>, |self| self.as_slice();
        [T: Sync] &'a Box<[T]>, |self| &self[..];
        [T: Sync, const N: usize] &'a [T; N], |self| self.as_slice();
        [T: Element] &'a Buffer<T>, |self| Source::as_slice(self);
        [T: Element] Slice<'a, T>, |self| self;
        [T: Element] &'a Slice<'_, T>, |self| Source::as_slice(self);
        [T: Element] &'a SliceMut<'_, T>, |self| Source::as_slice(self);
    .
    IterMut, &'a mut T:
        [T: Send] &'a mut [T], |self| self;
        [T: Send] &'a mut Vec<T>, |self| self.as_mut_slice();
        [T: Send] &'a mut Box<[T]>, |self| &mut self[..];
        [T: Send, const N: usize] &'a mut [T; N], |self| self.as_mut_slice();
        [T: Element] &'a mut Buffer<T>, |self| Destination::as_slice_mut(self);
        [T: Element] SliceMut<'a, T>, |self| self;
        [T: Element] &'a mut SliceMut<'_, T>, |self| Destination::as_slice_mut(self);
    .
}

/// The parallel iterators over parts of a slice or a buffer.
pub trait ParallelSlice<T: Sync> {
    #[doc(hidden)]
    fn lend(&self) -> Lent<'_, T>;

    /// Chunks of `chunk_size` elements, of which the last may be shorter. It panics if that is 0.
    #[track_caller]
    fn par_chunks(&self, chunk_size: usize) -> Chunks<'_, T, false> {
        let elements = self.lend();
        Chunks { cut: Cut::chunks(elements.0.len, chunk_size, false), elements }
    }

    /// The same, without a shorter chunk.
    #[track_caller]
    fn par_chunks_exact(&self, chunk_size: usize) -> Chunks<'_, T, true> {
        let elements = self.lend();
        Chunks { cut: Cut::chunks(elements.0.len, chunk_size, true), elements }
    }

    /// Every run of `window_size` neighbouring elements. It panics if that is 0.
    #[track_caller]
    fn par_windows(&self, window_size: usize) -> Chunks<'_, T, true> {
        assert!(window_size != 0, "window size must be non-zero");
        let elements = self.lend();
        let count = elements.0.len.saturating_sub(window_size - 1);
        Chunks { cut: Cut { size: window_size, stride: 1, count }, elements }
    }
}

/// The parallel iterators over mutable parts of a slice or a buffer, and its sorts.
///
/// A buffer is sorted where it is, as by [`Device::sort`](crate::Device::sort) and its like. For a slice, the
/// sorts on the CPU are rayon's own, and on a GPU all but [`par_sort_by_cached_key`] are one stable merge sort, which
/// only reads the elements, so that they may hold pointers. No sort ever loses an element.
///
/// [`par_sort_by_cached_key`]: ParallelSliceMut::par_sort_by_cached_key
pub trait ParallelSliceMut<T: Send> {
    #[doc(hidden)]
    fn lend_mut(&mut self) -> LentMut<'_, T>;

    /// Calls `change` with the elements in the host's memory.
    #[doc(hidden)]
    fn with_elements(&mut self, change: impl FnOnce(&mut [T]));

    #[doc(hidden)]
    fn sort_elements<F: Fn(&T, &T) -> Ordering + Sync, const IS_STABLE: bool>(
        &mut self,
        compare: F,
    ) {
        self.with_elements(|elements| sort::sort::<T, F, IS_STABLE>(elements, &compare));
    }

    /// Chunks of `chunk_size` elements, of which the last may be shorter. It panics if that is 0.
    #[track_caller]
    fn par_chunks_mut(&mut self, chunk_size: usize) -> ChunksMut<'_, T, false> {
        let elements = self.lend_mut();
        ChunksMut { cut: Cut::chunks(elements.0.len, chunk_size, false), elements }
    }

    /// The same, without a shorter chunk.
    #[track_caller]
    fn par_chunks_exact_mut(&mut self, chunk_size: usize) -> ChunksMut<'_, T, true> {
        let elements = self.lend_mut();
        ChunksMut { cut: Cut::chunks(elements.0.len, chunk_size, true), elements }
    }

    /// Sorts the elements. Equal ones keep their order.
    fn par_sort(&mut self)
    where
        T: Ord,
    {
        self.par_sort_by(T::cmp);
    }

    /// The same, by `compare`.
    fn par_sort_by<F: Fn(&T, &T) -> Ordering + Sync>(&mut self, compare: F) {
        self.sort_elements::<F, true>(compare);
    }

    /// The same, by the key that `f` gives.
    fn par_sort_by_key<K: Ord, F: Fn(&T) -> K + Sync>(&mut self, f: F) {
        self.par_sort_by(|a, b| f(a).cmp(&f(b)));
    }

    /// The same, with one call of `f` for each element. Such keys often own memory, so this runs on the host.
    fn par_sort_by_cached_key<K: Ord + Send, F: Fn(&T) -> K + Sync>(&mut self, f: F) {
        self.with_elements(|elements| sort::sort_by_cached_key(elements, f));
    }

    /// Sorts the elements. Equal ones end in any order.
    fn par_sort_unstable(&mut self)
    where
        T: Ord,
    {
        self.par_sort_unstable_by(T::cmp);
    }

    /// The same, by `compare`.
    fn par_sort_unstable_by<F: Fn(&T, &T) -> Ordering + Sync>(&mut self, compare: F) {
        self.sort_elements::<F, false>(compare);
    }

    /// The same, by the key that `f` gives.
    fn par_sort_unstable_by_key<K: Ord, F: Fn(&T) -> K + Sync>(&mut self, f: F) {
        self.par_sort_unstable_by(|a, b| f(a).cmp(&f(b)));
    }
}

impl<T: Sync> ParallelSlice<T> for [T] {
    #[inline]
    fn lend(&self) -> Lent<'_, T> {
        self.into()
    }
}

impl<T: Send> ParallelSliceMut<T> for [T] {
    #[inline]
    fn lend_mut(&mut self) -> LentMut<'_, T> {
        self.into()
    }

    fn with_elements(&mut self, change: impl FnOnce(&mut [T])) {
        change(self);
    }
}

macro_rules! on_devices {
    ($($ty:ty $(: $mutable:ident)?),*) => {$(
        impl<T: Element> ParallelSlice<T> for $ty {
            fn lend(&self) -> Lent<'_, T> {
                Source::as_slice(self).into()
            }
        }

        $(impl<T: Element> $mutable<T> for $ty {
            fn lend_mut(&mut self) -> LentMut<'_, T> {
                self.as_slice_mut().into()
            }

            fn with_elements(&mut self, change: impl FnOnce(&mut [T])) {
                sort::through_host(self.as_slice_mut(), change);
            }

            fn sort_elements<F: Fn(&T, &T) -> Ordering + Sync, const IS_STABLE: bool>(&mut self, compare: F) {
                sort::on_device(self.as_slice_mut(), |device, elements| device.sort_by(elements, compare));
            }

            fn par_sort(&mut self) where T: Ord {
                sort::on_device(self.as_slice_mut(), |device, elements| device.sort(elements));
            }

            fn par_sort_unstable(&mut self) where T: Ord {
                self.par_sort();
            }
        })?
    )*};
}
on_devices!(Buffer<T>: ParallelSliceMut, SliceMut<'_, T>: ParallelSliceMut, Slice<'_, T>);
