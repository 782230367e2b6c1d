//! The elements that a loop works on, in the host's memory or in a buffer.
//!
//! The compiler knows these types by their names and their form, which `abi::source` gives.

use std::marker::PhantomData;
use std::ops::RangeInclusive;
use std::sync::PoisonError;

use crate::buffer::Storage;
use crate::drivers::{Memory, Queue, pointer};
use crate::{Element, Result, Slice, SliceMut};

#[repr(C)]
pub(crate) struct Raw<'a, T> {
    pub(crate) start: *const T,
    pub(crate) len: usize,
    pub(crate) home: Option<&'a Storage>,
}

/// Elements that a loop reads.
#[repr(C)]
pub struct Lent<'a, T>(pub(crate) Raw<'a, T>, PhantomData<&'a [T]>);

/// Elements that a loop may change.
#[repr(C)]
pub struct LentMut<'a, T>(pub(crate) Raw<'a, T>, PhantomData<&'a mut [T]>);

/// Elements that a loop takes.
#[repr(C)]
pub(crate) struct Given<T>(pub(crate) Raw<'static, T>, pub(crate) PhantomData<T>);

// SAFETY: it is a `&[T]`.
unsafe impl<T: Sync> Send for Lent<'_, T> {}
// SAFETY: it is a `&mut [T]`.
unsafe impl<T: Send> Send for LentMut<'_, T> {}
// SAFETY: it owns its elements.
unsafe impl<T: Send> Send for Given<T> {}

impl<T> Clone for Lent<'_, T> {
    fn clone(&self) -> Self {
        Lent(Raw { ..self.0 }, PhantomData)
    }
}

impl<'a, T> From<&'a [T]> for Lent<'a, T> {
    #[inline]
    fn from(slice: &'a [T]) -> Self {
        Lent(Raw { start: slice.as_ptr(), len: slice.len(), home: None }, PhantomData)
    }
}

impl<'a, T> From<&'a mut [T]> for LentMut<'a, T> {
    #[inline]
    fn from(slice: &'a mut [T]) -> Self {
        LentMut(Raw { start: slice.as_mut_ptr(), len: slice.len(), home: None }, PhantomData)
    }
}

impl<'a, T: Element> From<Slice<'a, T>> for Lent<'a, T> {
    fn from(Slice { buffer, start, len, .. }: Slice<'a, T>) -> Self {
        let start = pointer(buffer.memory().address()).cast::<T>().wrapping_add(start);
        Lent(Raw { start, len, home: Some(&buffer.storage) }, PhantomData)
    }
}

impl<'a, T: Element> From<SliceMut<'a, T>> for LentMut<'a, T> {
    fn from(slice: SliceMut<'a, T>) -> Self {
        LentMut(Lent::from(slice.into_slice()).0, PhantomData)
    }
}

impl<T: Element> Slice<'_, T> {
    /// Frees the host's copies of these elements. The caller has borrowed them mutably, so no reference to
    /// such a copy is left.
    pub(crate) fn drop_mirrors(self) {
        let mut mirrors =
            self.buffer.storage.mirrors.lock().unwrap_or_else(PoisonError::into_inner);
        let own = Lent::from(self).0.span();
        mirrors.retain(|(span, _)| !(own.contains(span.start()) && own.contains(span.end())));
    }
}

impl<T> Raw<'_, T> {
    fn span(&self) -> RangeInclusive<u64> {
        let start = self.start.addr() as u64;
        start..=start + (self.len * size_of::<T>()) as u64
    }

    /// Adds the buffer that holds the elements, if one does.
    pub(crate) fn add_home<'s>(&'s self, homes: &mut Vec<Home<'s>>) {
        homes.extend(self.home.map(|storage| Home {
            storage,
            span: self.span(),
            align: align_of::<T>(),
        }));
    }
}

/// A part of a buffer that a loop works on.
pub struct Home<'a> {
    pub(crate) storage: &'a Storage,
    pub(super) span: RangeInclusive<u64>,
    align: usize,
}

impl Home<'_> {
    /// The address of a copy on the host, which lasts until that part is next borrowed mutably.
    pub(super) fn mirror(&self) -> Result<u64> {
        let (size, memory) = ((self.span.end() - self.span.start()) as usize, &self.storage.memory);
        let copy = Memory::stale(Queue::host(), size as u128, self.align)?;
        // SAFETY: the copy is new, and has room.
        unsafe {
            memory.read(
                (self.span.start() - memory.address()) as usize,
                pointer(copy.address()),
                size,
            )?
        };
        // SAFETY: each of these has `size` bytes, which nothing writes any more.
        let bytes =
            |it: &Memory| unsafe { std::slice::from_raw_parts(pointer(it.address()), size) };
        let is_same = |(span, old): &&(_, Memory)| *span == self.span && bytes(old) == bytes(&copy);
        let mut mirrors = self.storage.mirrors.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, old)) = mirrors.iter().find(is_same) {
            return Ok(old.address());
        }
        let address = copy.address();
        mirrors.push((self.span.clone(), copy));
        Ok(address)
    }
}
