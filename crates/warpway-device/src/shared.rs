//! Shared memory that safe code cannot race on.
//!
//! A group is always in one of two phases. Inside [`Group::write`] each item can write the slots
//! that it owns, and nobody can read; outside, everybody can read and nobody can write.
//! `docs/kernels.md` has the whole argument.

use core::marker::PhantomData;
use core::panic::Location;

use crate::builtins::{Site, note_site, warpway_barrier};
use crate::position::{group_len, local_index};
use crate::subgroup::{self, SIZE, Shuffle};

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

/// These combine a value of each item by an associative `combine`, in the order of [`local_index`] and in the same
/// way on every device. The whole group must come to the call. They write each item's first slot, so the array must
/// have one for each.
impl<T: Shuffle, A: Block<Item = T> + ?Sized> Shared<'_, A> {
    /// The values of the items up to and with this one.
    #[inline(always)]
    #[track_caller]
    pub fn scan(&mut self, group: &mut Group, value: T, combine: impl Fn(T, T) -> T) -> T {
        self.scan_subgroups(group, value, &combine);
        self.up_to(group, local_index(), combine)
    }

    /// `first`, and the values of the items before this one.
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan(
        &mut self,
        group: &mut Group,
        value: T,
        first: T,
        combine: impl Fn(T, T) -> T,
    ) -> T {
        // Nobody needs the last item's value, which could overflow the total.
        let is_last = local_index() == group_len().wrapping_sub(1);
        self.scan_subgroups(
            group,
            value,
            |left, right| if is_last { left } else { combine(left, right) },
        );
        local_index()
            .checked_sub(1)
            .map_or(first, |last| combine(first, self.up_to(group, last, &combine)))
    }

    /// The values of all items.
    #[inline(always)]
    #[track_caller]
    pub fn reduce(&mut self, group: &mut Group, value: T, combine: impl Fn(T, T) -> T) -> T {
        self.scan_subgroups(group, value, &combine);
        self.up_to(group, group_len().wrapping_sub(1), combine)
    }

    #[inline(always)]
    #[track_caller]
    fn scan_subgroups(&mut self, group: &mut Group, value: T, combine: impl Fn(T, T) -> T) {
        let (slots, items) = (A::as_slice(self.0).len(), group_len());
        assert!(
            items <= slots,
            "a group of {items} items cannot scan in a shared array of {slots}"
        );
        let total = subgroup::scan(value, combine);
        group.write(|writing| *self.slot(writing) = total);
    }

    /// Combines the totals of the subgroups before that of item `last` with what that has in its own.
    #[inline(always)]
    fn up_to(&self, _: &Group, last: usize, combine: impl Fn(T, T) -> T) -> T {
        // SAFETY: there is a slot for every item, and no item is writing.
        let slot = |index: usize| unsafe { *A::as_slice(self.0).cast::<T>().add(index.min(last)) };
        let end_of = |subgroup: usize| slot(subgroup.wrapping_mul(SIZE) | (SIZE - 1));
        (0..last / SIZE)
            .fold(end_of(0), |total, earlier| combine(total, end_of(earlier.wrapping_add(1))))
    }
}
