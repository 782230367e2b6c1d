//! The sorts: by radix where a key's order is that of some bits, and otherwise by merging. All are stable.

mod key;
pub(crate) mod merge;
mod merge_alone;
mod merge_together;
mod radix;
mod radix_on_cpu;
mod radix_on_gpu;
mod settle;

use std::cmp::Ordering;
use std::marker::PhantomData;

pub use key::FloatOrd;

use super::items::Table;
use super::lookup::checked;
use super::pass::In;
use super::work::{Job, Loaned, Work};
use crate::{Destination, Device, Element, Result};

/// The closure that gives an element's key.
pub(super) struct Keyed<T, F> {
    pub(super) key: F,
    elements: PhantomData<T>,
}

impl<T, F> Keyed<T, F> {
    pub(super) fn new(key: F) -> Keyed<T, F> {
        Keyed { key, elements: PhantomData }
    }
}

impl<T, F> Job for Keyed<T, F> {
    type Name = F;
}

/// Each element's key, with its index.
impl<T, K: Copy, F: Fn(&T) -> K> Table for Keyed<T, F> {
    type Element = (K, usize);
    type Buffers = In<T>;

    #[inline(always)]
    unsafe fn element(&self, values: In<T>, index: usize) -> (K, usize) {
        // SAFETY: the caller's promise.
        ((self.key)(unsafe { &*values.place(index) }), index)
    }
}

/// The elements that such pairs name.
pub(super) struct Picked<T, K>(pub(super) PhantomData<(T, K)>);

impl<T, K> Job for Picked<T, K> {
    type Name = Self;
}

impl<T: Copy, K> Table for Picked<T, K> {
    type Element = T;
    type Buffers = (In<T>, In<(K, usize)>);

    #[inline(always)]
    unsafe fn element(&self, (values, pairs): Self::Buffers, index: usize) -> T {
        // SAFETY: the caller's promise that there is such a pair, and the check.
        unsafe { values.get(checked((*pairs.place(index)).1, values.len())) }
    }
}

/// The elements as they are.
struct Same<T>(PhantomData<T>);

impl<T> Job for Same<T> {
    type Name = Self;
}

impl<T: Copy> Table for Same<T> {
    type Element = T;
    type Buffers = In<T>;

    #[inline(always)]
    unsafe fn element(&self, values: In<T>, index: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { values.get(index) }
    }
}

#[inline(always)]
fn itself<T: Copy>(value: &T) -> T {
    *value
}

#[inline(always)]
fn by_key<K: Ord>(a: &(K, usize), b: &(K, usize)) -> Ordering {
    a.0.cmp(&b.0)
}

impl Device {
    /// Sorts the elements. Equal ones keep their order. See [`Device::sort_by_key`] for which types are fastest, and
    /// [`Device::sort_by`] for what a fault leaves.
    pub fn sort<T: Element + Ord>(&self, values: &mut impl Destination<Element = T>) -> Result<()> {
        if const { T::KEY_BITS == 0 } {
            return self.sort_by(values, T::cmp);
        }
        let mut work = Work::on(self);
        let values = work.output(values)?;
        // SAFETY: the buffer holds values.
        unsafe { radix::sort(&mut work, values, &Keyed::new(itself::<T>), true) }.and(self.wait())
    }

    /// Sorts the elements by `compare`, with a merge sort. Equal ones keep their order.
    ///
    /// No element is ever lost. If the order is not total, the elements end in some order, or the sort faults, as
    /// the standard library's may panic. After any fault they are in some order.
    pub fn sort_by<T, F>(
        &self,
        values: &mut impl Destination<Element = T>,
        compare: F,
    ) -> Result<()>
    where
        T: Element,
        F: Fn(&T, &T) -> Ordering + Sync,
    {
        let job = merge::Compared::<T, F, false>::new(compare);
        let (mut work, mut loaned) = (Work::on(self), Loaned::new(&job));
        let values = work.output(values)?;
        // SAFETY: the buffer holds values.
        unsafe { merge::sort(&mut work, &mut loaned, values) }.and(self.wait()).and(loaned.finish())
    }

    /// Sorts the elements by `key`, which is called once for each, as far as anyone can tell. Equal ones keep their
    /// order.
    ///
    /// The sort is by radix, and fastest, for keys of up to 64 bits that are integers, `bool`s, `char`s or
    /// [`FloatOrd`]s, or tuples, arrays or `Reverse`s of those.
    ///
    /// No element is ever lost. If the order of `K` is not total, the elements end in some order,
    /// or the sort faults, as the standard library's may panic. After any fault, such as a panic in
    /// `key` or in a comparison, they are as they were.
    pub fn sort_by_key<T, K, F>(
        &self,
        values: &mut impl Destination<Element = T>,
        key: F,
    ) -> Result<()>
    where
        T: Element,
        K: Element + Ord,
        F: Fn(&T) -> K + Copy + Send,
    {
        let (job, mut work) = (Keyed::new(key), Work::on(self));
        let values = work.output(values)?;
        // SAFETY: the buffer holds values, and each stage reads only what an earlier one has written.
        let queued = unsafe {
            if const { K::KEY_BITS > 0 } {
                radix::sort(&mut work, values, &job, false)
            } else {
                let (pairs, sorted) =
                    (work.temporary(values.len())?, work.temporary(values.len())?);
                work.store(&job, values.read(), pairs)?;
                let compared = merge::Compared::<_, _, true>::new(by_key::<K>);
                merge::sort(&mut work, &mut Loaned::new(&compared), pairs)?;
                work.store(&Picked(PhantomData), (values.read(), pairs.read()), sorted)?;
                work.store(&Same(PhantomData), sorted.read(), values)
            }
        };
        queued.and(self.wait())
    }
}
