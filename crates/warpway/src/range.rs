//! Parts of buffers, and copies between them.

use std::ops::{Bound, RangeBounds};

use crate::sealed::Sealed;
use crate::trace::span;
use crate::{Buffer, Device, Element, Error, Result};

/// Some elements of a buffer, to read, from [`Buffer::slice`].
#[derive(Debug)]
pub struct Slice<'a, T> {
    pub(crate) buffer: &'a Buffer<T>,
    pub(crate) start: usize,
    pub(crate) len: usize,
}

/// Some elements of a buffer, to write, from [`Buffer::slice_mut`].
#[derive(Debug)]
pub struct SliceMut<'a, T>(Slice<'a, T>);

/// Elements on a device: a [`Buffer`], a [`Slice`] or a [`SliceMut`].
pub trait Source: Sealed {
    /// Their type.
    type Element: Element;

    /// All of them.
    fn as_slice(&self) -> Slice<'_, Self::Element>;
}

/// Elements on a device that can be written: a [`Buffer`] or a [`SliceMut`].
pub trait Destination: Source {
    /// All of them.
    fn as_slice_mut(&mut self) -> SliceMut<'_, Self::Element>;
}

impl<T> Clone for Slice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slice<'_, T> {}

impl<'a, T: Element> Slice<'a, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Waits for the device, as [`Device::synchronize`] does, and copies the elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.buffer.download(self.start, self.len)
    }

    /// A part of this slice.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Slice<'a, T>> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&start) => start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len as u128,
        };
        if start > end || end > self.len as u128 {
            return Err(Error::Invalid(format!(
                "the range {start}..{end} is not within {} elements",
                self.len
            )));
        }
        Ok(Slice { start: self.start + start as usize, len: (end - start) as usize, ..self })
    }

    fn offset(&self) -> usize {
        self.start * size_of::<T>()
    }
}

impl<'a, T: Element> SliceMut<'a, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Replaces the elements, after the launches that are under way. The lengths must be equal.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        check_lengths(values.len(), self.0.len)?;
        span!("upload", device = self.0.buffer.device().name(), bytes = size_of_val(values));
        // SAFETY: `values` has this many bytes, and nothing else borrows these elements.
        unsafe {
            self.0.buffer.memory().write(
                self.0.offset(),
                values.as_ptr().cast(),
                size_of_val(values),
            )
        }
    }

    pub(crate) fn into_slice(self) -> Slice<'a, T> {
        self.0
    }
}

impl<T: Element> Buffer<T> {
    /// Some of the elements, to read. A range past the end is an [`Error::Invalid`].
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        self.as_slice().slice(range)
    }

    /// Some of the elements, to write. A range past the end is an [`Error::Invalid`].
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        self.slice(range).map(SliceMut)
    }
}

impl Device {
    /// Copies elements within the device, after the launches that are under way. The lengths must
    /// be equal.
    pub fn copy<T: Element>(
        &self,
        to: &mut impl Destination<Element = T>,
        from: &impl Source<Element = T>,
    ) -> Result<()> {
        let (to, from) = (to.as_slice_mut().0, from.as_slice());
        self.check_same(to.buffer.device()).and(self.check_same(from.buffer.device()))?;
        check_lengths(from.len, to.len)?;
        to.buffer.memory().copy_from(
            to.offset(),
            from.buffer.memory(),
            from.offset(),
            from.len * size_of::<T>(),
        )
    }
}

fn check_lengths(from: usize, to: usize) -> Result<()> {
    if from == to {
        Ok(())
    } else {
        Err(Error::Invalid(format!("cannot write {from} values to {to} elements")))
    }
}

impl<T> Sealed for Buffer<T> {}
impl<T> Sealed for Slice<'_, T> {}
impl<T> Sealed for SliceMut<'_, T> {}

impl<T: Element> Source for Buffer<T> {
    type Element = T;

    fn as_slice(&self) -> Slice<'_, T> {
        Slice { buffer: self, start: 0, len: self.len() }
    }
}

impl<T: Element> Source for Slice<'_, T> {
    type Element = T;

    fn as_slice(&self) -> Slice<'_, T> {
        *self
    }
}

impl<T: Element> Source for SliceMut<'_, T> {
    type Element = T;

    fn as_slice(&self) -> Slice<'_, T> {
        self.0
    }
}

impl<T: Element> Destination for Buffer<T> {
    fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        SliceMut(Buffer::as_slice(self))
    }
}

impl<T: Element> Destination for SliceMut<'_, T> {
    fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        SliceMut(self.0)
    }
}

macro_rules! through_pointers {
    ($($pointer:ty $(: $destination:ident)?),*) => {$(
        impl<S: Source> Sealed for $pointer {}

        impl<S: Source> Source for $pointer {
            type Element = S::Element;

            fn as_slice(&self) -> Slice<'_, S::Element> {
                S::as_slice(self)
            }
        }

        $(impl<S: $destination> Destination for $pointer {
            fn as_slice_mut(&mut self) -> SliceMut<'_, S::Element> {
                S::as_slice_mut(self)
            }
        })?
    )*};
}
through_pointers!(&S, &mut S: Destination, Box<S>: Destination, std::sync::Arc<S>);
