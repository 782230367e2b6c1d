//! Reading and writing at indices, and binary search.

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use super::check_len;
use super::items::{Indexed, Items, Table, item_at};
use super::pass::{Counters, In, Out};
use super::work::{Job, Loaned, Stage, Work};
use crate::iter::{IndexedParallelIterator, ParallelIterator};
use crate::{Destination, Device, Element, Result, Source};

/// An integer that can name an element.
pub trait Index: Element + crate::sealed::Index {
    #[doc(hidden)]
    fn to_usize(self) -> usize;
}

macro_rules! indices {
    ($($ty:ty)*) => {$(
        impl crate::sealed::Index for $ty {}

        impl Index for $ty {
            #[inline(always)]
            fn to_usize(self) -> usize {
                usize::try_from(self).unwrap_or(usize::MAX)
            }
        }
    )*};
}
indices!(u8 u16 u32 u64 usize);

/// An index below `len`, or else a slice's panic.
#[inline(always)]
pub(super) fn checked(index: impl Index, len: usize) -> usize {
    let index = index.to_usize();
    assert!(index < len, "index out of bounds: the len is {len} but the index is {index}");
    index
}

struct Gather<I, T>(I, PhantomData<T>);

impl<I, T> Job for Gather<I, T> {
    type Name = Gather<(), T>;
}

impl<I: Indexed<Item: Index>, T: Copy> Table for Gather<I, T> {
    type Element = T;
    type Buffers = In<T>;

    #[inline(always)]
    unsafe fn element(&self, values: In<T>, index: usize) -> T {
        // SAFETY: the caller's promise, and the check.
        unsafe { values.get(checked(self.0.get(index), values.len())) }
    }
}

/// It is its own only stage.
struct Search<I>(I);

impl<I: ParallelIterator> Job for Search<I> {
    type Name = Search<I::Item>;
}

/// Each step of a search waits for memory, so a work item makes so many side by side. All take the same steps.
const SEARCHES: usize = 4;

impl<I: Indexed<Item: Ord>> Stage<Self> for Search<I> {
    type Pass = (In<I::Item>, Out<usize>);

    #[inline(always)]
    unsafe fn alone(job: &Self, piece: usize, (sorted, out): Self::Pass) {
        let index =
            |turn: usize| piece.wrapping_add(turn.wrapping_mul(out.len().div_ceil(SEARCHES)));
        // SAFETY: the caller's promise. An answer always lies from its place to `len` after that.
        unsafe {
            let first = job.0.get(piece);
            let wanted: [_; SEARCHES] = std::array::from_fn(|turn| {
                if turn > 0 && index(turn) < out.len() { job.0.get(index(turn)) } else { first }
            });
            let (mut places, mut len) = ([0usize; SEARCHES], sorted.len());
            while len > 1 {
                for (place, wanted) in places.iter_mut().zip(&wanted) {
                    let middle = place.wrapping_add(len / 2);
                    *place = select_unpredictable(*sorted.place(middle) < *wanted, middle, *place);
                }
                len -= len / 2;
            }
            for (turn, (place, wanted)) in places.into_iter().zip(&wanted).enumerate() {
                if index(turn) < out.len() {
                    out.set(
                        index(turn),
                        place.wrapping_add((len == 1 && *sorted.place(place) < *wanted).into()),
                    );
                }
            }
        }
    }
}

/// It is its own only stage. The words have a bit for each element, by which an item claims it.
struct Scatter<I>(I);

impl<I: ParallelIterator> Job for Scatter<I> {
    type Name = Scatter<I::Item>;
}

impl<N: Index, T: Copy, I: ParallelIterator<Item = (N, T)>> Stage<Self> for Scatter<I> {
    type Pass = (Out<T>, Counters);

    #[inline(always)]
    unsafe fn alone(job: &Self, item: usize, (out, claimed): Self::Pass) {
        // SAFETY: the caller's promise. The index is in bounds, and this item has claimed it.
        unsafe {
            let Some((index, value)) = item_at(&job.0, item) else { return };
            let index = checked(index, out.len());
            let bit = 1 << (index % 32);
            assert!(
                claimed.get(index / 32).fetch_or(bit, Relaxed) & bit == 0,
                "element {index} is written twice"
            );
            out.set(index, value);
        }
    }
}

impl Device {
    /// Sets `out[i] = values[indices[i]]`, and does not wait. `out` must be as long as the indices. One that is out
    /// of bounds is a fault.
    pub fn gather<T, I>(
        &self,
        out: &mut impl Destination<Element = T>,
        values: &impl Source<Element = T>,
        indices: I,
    ) -> Result<()>
    where
        T: Element,
        I: Items<Item: Index, Iter: IndexedParallelIterator>,
    {
        let job = Gather(indices.into_items(), PhantomData);
        check_len("the result of a gather", job.0.len(), out)?;
        let mut work = Work::on(self);
        work.feed(&job.0)?;
        let (values, out) = (work.input(values.as_slice())?, work.output(out)?);
        // SAFETY: there is an index for each element of `out`.
        unsafe { work.store(&job, values, out) }
    }

    /// Sets `out[index] = value` for each item `(index, value)`, and does not wait. An index that is out of bounds,
    /// or that comes twice, is a fault.
    pub fn scatter<N: Index, T: Element>(
        &self,
        out: &mut impl Destination<Element = T>,
        items: impl Items<Item = (N, T)>,
    ) -> Result<()> {
        let job = Scatter(items.into_items());
        let (mut work, mut loaned) = (Work::on(self), Loaned::new(&job));
        work.feed(&job.0)?;
        let out = work.output(out)?;
        let claimed = work.temporary(out.len().div_ceil(32))?;
        // SAFETY: those are its items, and there is a clear bit for each element.
        unsafe {
            work.zero(claimed)?;
            work.run::<Scatter<_>, _>(&mut loaned, job.0.span(), (out, Counters::of(claimed)))?;
        }
        loaned.finish()
    }

    /// Sets `out[i]` to the number of elements of `sorted` that are less than item `i`: the index of the first that
    /// equals it, if there is one. It does not wait. `out` must be as long as the items.
    pub fn search<I>(
        &self,
        out: &mut impl Destination<Element = usize>,
        sorted: &impl Source<Element = I::Item>,
        items: I,
    ) -> Result<()>
    where
        I: Items<Item: Ord, Iter: IndexedParallelIterator>,
    {
        let job = Search(items.into_items());
        check_len("the result of a search", job.0.len(), out)?;
        let (mut work, mut loaned) = (Work::on(self), Loaned::new(&job));
        work.feed(&job.0)?;
        let (sorted, out) = (work.input(sorted.as_slice())?, work.output(out)?);
        // SAFETY: there is an item for each element of `out`.
        unsafe {
            work.run::<Search<_>, _>(&mut loaned, out.len().div_ceil(SEARCHES), (sorted, out))?
        };
        loaned.finish()
    }
}
