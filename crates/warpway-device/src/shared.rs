//! Shared memory that safe code cannot race on.
//!
//! A group is always in one of two phases. Inside [`Group::write`] each item can write the slots
//! that it owns, and nobody can read; outside, everybody can read and nobody can write.
//! `docs/kernels.md` has the whole argument.

use core::marker::PhantomData;
use core::panic::Location;

use crate::builtins::{Site, note_site, warpway_barrier};
use crate::position::{group_len, local_index};

/// An item's right to read shared memory, and to start a phase of writing.
///
/// A kernel gets one by taking a `&mut Group`.
#[derive(Debug)]
pub struct Group(PhantomData<*mut ()>);

/// An item's right to write its own slots, during [`Group::write`].
#[derive(Debug)]
pub struct Writing(PhantomData<*mut ()>);

impl Group {
    /// # Safety
    ///
    /// An item may have only one.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn new() -> Group {
        Group(PhantomData)
    }

    /// Waits for the group, runs `write`, and waits again. Every item of the group must come to
    /// this same call; if only some do, that is a fault.
    #[inline(always)]
    #[track_caller]
    pub fn write<R>(&mut self, write: impl FnOnce(&Writing) -> R) -> R {
        note_site(Location::caller(), Site::BeforeWriting);
        warpway_barrier();
        let result = write(&Writing(PhantomData));
        note_site(Location::caller(), Site::AfterWriting);
        warpway_barrier();
        result
    }
}

/// An array that the items of a group share, which starts as zeros. As a kernel's parameter it is
/// `Shared<[T; N]>`, or `Shared<[T]>` if the launch gives its length.
///
/// In a group of `n`, the item with [`local_index`] `i` owns slots `i`, `i + n`, `i + 2n` and so on.
pub struct Shared<'a, A: ?Sized>(*mut A, PhantomData<&'a mut A>);

/// An array or a slice.
///
/// # Safety
///
/// It is implemented for these two alone.
#[doc(hidden)]
pub unsafe trait Block {
    /// Its element.
    type Item;
    #[doc(hidden)]
    fn as_slice(this: *mut Self) -> *mut [Self::Item];
}

// SAFETY: this is one of the two.
unsafe impl<T, const N: usize> Block for [T; N] {
    type Item = T;
    #[inline(always)]
    fn as_slice(this: *mut Self) -> *mut [T] {
        this
    }
}

// SAFETY: this is the other.
unsafe impl<T> Block for [T] {
    type Item = T;
    #[inline(always)]
    fn as_slice(this: *mut Self) -> *mut [T] {
        this
    }
}

impl<T, A: Block<Item = T> + ?Sized> Shared<'_, A> {
    /// Zeroes this item's slots.
    ///
    /// # Safety
    ///
    /// `block` must be shared memory that nothing else names, zeros must be a `T`, and the group
    /// must pass a barrier before it uses the result.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn new(block: *mut A) -> Self {
        let shared = Shared(block, PhantomData);
        for (_, slot) in shared.owned() {
            // SAFETY: the slot is this item's.
            unsafe { slot.write_bytes(0, 1) };
        }
        shared
    }

    #[inline(always)]
    fn owned(&self) -> impl Iterator<Item = (usize, *mut T)> + use<T, A> {
        let (slice, step) = (A::as_slice(self.0), group_len());
        let indices = core::iter::successors(Some(local_index()), move |index| {
            Some(index.wrapping_add(step))
        });
        indices
            .take_while(move |&index| index < slice.len())
            .map(move |index| (index, slice.cast::<T>().wrapping_add(index)))
    }

    /// All the slots, until the next phase of writing.
    #[inline(always)]
    pub fn read<'g>(&'g self, _: &'g Group) -> &'g A {
        // SAFETY: no item is writing, and none can start while this one has lent out its `Group`.
        unsafe { &*self.0 }
    }

    /// This item's first slot. Panics if the array is too short for it to have one.
    #[inline(always)]
    #[track_caller]
    pub fn slot<'w>(&'w mut self, _: &'w Writing) -> &'w mut T {
        let (slice, index) = (A::as_slice(self.0), local_index());
        assert!(
            index < slice.len(),
            "item {index} has no slot in a shared array of {}",
            slice.len()
        );
        // SAFETY: the slot is in bounds and this item's, and in this phase no item reads.
        unsafe { &mut *slice.cast::<T>().add(index) }
    }

    /// All of this item's slots, each with its index.
    #[inline(always)]
    pub fn slots<'w>(&'w mut self, _: &'w Writing) -> impl Iterator<Item = (usize, &'w mut T)>
    where
        T: 'w,
    {
        // SAFETY: as above, and each slot comes once.
        self.owned().map(|(index, slot)| (index, unsafe { &mut *slot }))
    }
}
