//! Parts of buffers, and copies between them.

use std::ops::{Bound, RangeBounds};

use crate::buffer::host_vector;
use crate::lanes::Scope;
use crate::sealed::Sealed;
use crate::trace::span;
use crate::{Buffer, Device, Element, Error, Result};

/// Some elements of a buffer, to read, from [`Buffer::slice`].
#[derive(Debug)]
pub struct Slice<'a, T> {
    pub(crate) buffer: &'a Buffer<T>,
    pub(crate) start: usize,
    pub(crate) len: usize,
    /// Whether it stands for a [`SliceMut`].
    pub(crate) is_written: bool,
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
        let mut values = host_vector(self.len)?;
        // SAFETY: the vector has room, and a buffer only ever holds values of its type.
        unsafe { self.read_to(values.as_mut_ptr()).map(|()| values.set_len(self.len))? };
        Ok(values)
    }

    /// The same, into `out`. The lengths must be equal.
    pub fn read(&self, out: &mut [T]) -> Result<()> {
        check_lengths(self.len, out.len())?;
        // SAFETY: `out` has room, and a buffer only ever holds values of its type.
        unsafe { self.read_to(out.as_mut_ptr()) }
    }

    /// # Safety
    ///
    /// `out` must have room for the elements.
    pub(crate) unsafe fn read_to(&self, out: *mut T) -> Result<()> {
        let (device, bytes) = (self.buffer.device(), self.len * size_of::<T>());
        let _visit = device.visit(&self.buffer.storage, false)?;
        span!("download", device = device.name(), bytes = bytes);
        // SAFETY: the caller's promise.
        unsafe {
            device.wait_and_fetch(
                Scope::Own,
                &[self.buffer.memory().fetch(self.offset(), out.cast(), bytes)],
            )
        }
    }

    pub(crate) fn address(&self) -> u64 {
        self.buffer.memory().at(self.offset(), self.len * size_of::<T>())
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

    /// Sets every element to `value`, after the launches that are under way.
    pub fn fill(&mut self, value: T) -> Result<()> {
        let (memory, start, total) =
            (self.0.buffer.memory(), self.0.offset(), self.0.len * size_of::<T>());
        let mut done = total.min(size_of::<T>());
        // SAFETY: `value` has `done` bytes, and nothing else borrows these elements.
        unsafe { memory.write(start, (&raw const value).cast(), done)? };
        while done < total {
            let count = done.min(total - done);
            memory.copy_from(start + done, memory, start, count)?;
            done += count;
        }
        Ok(())
    }

    /// A part of this slice. A range past the end is an [`Error::Invalid`].
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        self.0.slice(range).map(SliceMut)
    }

    /// The elements before `middle` and those from it on, which two launches or two inputs can write.
    pub fn split_at_mut(&mut self, middle: usize) -> Result<(SliceMut<'_, T>, SliceMut<'_, T>)> {
        split(self.0, middle)
    }

    pub(crate) fn into_slice(self) -> Slice<'a, T> {
        Slice { is_written: true, ..self.0 }
    }
}

impl<T: Element> Buffer<T> {
    /// Some of the elements, to read. A range past the end is an [`Error::Invalid`].
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        self.as_slice().slice(range)
    }

    /// Some of the elements, to write. A range past the end is an [`Error::Invalid`].
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        self.as_slice_mut().0.slice(range).map(SliceMut)
    }

    /// As [`SliceMut::split_at_mut`].
    pub fn split_at_mut(&mut self, middle: usize) -> Result<(SliceMut<'_, T>, SliceMut<'_, T>)> {
        split(self.as_slice_mut().0, middle)
    }

    /// As [`SliceMut::fill`].
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.as_slice_mut().fill(value)
    }

    /// As [`Buffer::to_vec`], into `out`. The lengths must be equal.
    pub fn read(&self, out: &mut [T]) -> Result<()> {
        self.as_slice().read(out)
    }
}

fn split<T: Element>(
    all: Slice<'_, T>,
    middle: usize,
) -> Result<(SliceMut<'_, T>, SliceMut<'_, T>)> {
    Ok((SliceMut(all.slice(..middle)?), SliceMut(all.slice(middle..)?)))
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
        // What it gets may be what a faulting launch has left, so it counts as written by one.
        let _visits =
            (self.visit(&to.buffer.storage, true)?, self.visit(&from.buffer.storage, false)?);
        check_lengths(from.len, to.len)?;
        match from.len * size_of::<T>() {
            0 => Ok(()),
            // SAFETY: both ranges have this size, and are borrowed.
            size => unsafe { self.queue().copy(from.address(), to.address(), size) },
        }
    }
}

pub(crate) fn check_lengths(from: usize, to: usize) -> Result<()> {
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
        Slice { buffer: self, start: 0, len: self.len(), is_written: false }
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
        // No reference to a copy on the host can be left.
        self.storage.mirrors = Default::default();
        SliceMut(Buffer::as_slice(self))
    }
}

impl<T: Element> Destination for SliceMut<'_, T> {
    fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        self.0.drop_mirrors();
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
