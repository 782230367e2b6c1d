//! The traits and types behind the [prelude](crate::prelude).
//!
//! A chain of adaptors and its consumer are one kernel. Its closures and items may borrow the host's data,
//! which a GPU gets a copy of. It runs on the device of [`Device::open`](crate::Device::open), or of
//! [`Device::install`](crate::Device::install), or on that of a buffer which it reads. A panic in it is
//! resumed on the calling thread, with the message as a `String`.
//!
//! Each method has rayon's name and gives rayon's result.

mod adaptors;
mod collect;
mod folds;
mod form;
mod indexed;
mod kernel;
mod parallel;
pub(crate) mod place;
mod ranges;
mod run;
mod scratch;
mod slices;
mod sort;
mod together;
mod vectors;

pub use adaptors::{Cloned, Copied, Filter, FilterMap, FlatMapIter, Inspect, Map};
pub use collect::{FromParallelIterator, ParallelExtend};
pub use folds::Fold;
pub(crate) use form::ended;
pub use indexed::{Enumerate, IndexedParallelIterator, Rev, Skip, StepBy, Take, Zip};
pub use parallel::ParallelIterator;
pub(crate) use place::with_installed;
pub use ranges::RangeIter;
pub use slices::{Chunks, ChunksMut, Iter, IterMut, ParallelSlice, ParallelSliceMut};
pub use vectors::IntoIter;

/// What can be turned into a [`ParallelIterator`].
pub trait IntoParallelIterator {
    /// That iterator.
    type Iter: ParallelIterator<Item = Self::Item>;
    /// Its items.
    type Item: Send;

    /// Makes the iterator.
    fn into_par_iter(self) -> Self::Iter;
}

impl<I: ParallelIterator> IntoParallelIterator for I {
    type Iter = I;
    type Item = I::Item;

    fn into_par_iter(self) -> I {
        self
    }
}

/// What has a [`ParallelIterator`] over references to its elements.
pub trait IntoParallelRefIterator<'data> {
    /// That iterator.
    type Iter: ParallelIterator<Item = Self::Item>;
    /// Its items.
    type Item: Send + 'data;

    /// Makes the iterator.
    fn par_iter(&'data self) -> Self::Iter;
}

impl<'data, C: ?Sized + 'data> IntoParallelRefIterator<'data> for C
where
    &'data C: IntoParallelIterator,
{
    type Iter = <&'data C as IntoParallelIterator>::Iter;
    type Item = <&'data C as IntoParallelIterator>::Item;

    fn par_iter(&'data self) -> Self::Iter {
        self.into_par_iter()
    }
}

/// What has a [`ParallelIterator`] over mutable references to its elements.
pub trait IntoParallelRefMutIterator<'data> {
    /// That iterator.
    type Iter: ParallelIterator<Item = Self::Item>;
    /// Its items.
    type Item: Send + 'data;

    /// Makes the iterator.
    fn par_iter_mut(&'data mut self) -> Self::Iter;
}

impl<'data, C: ?Sized + 'data> IntoParallelRefMutIterator<'data> for C
where
    &'data mut C: IntoParallelIterator,
{
    type Iter = <&'data mut C as IntoParallelIterator>::Iter;
    type Item = <&'data mut C as IntoParallelIterator>::Item;

    fn par_iter_mut(&'data mut self) -> Self::Iter {
        self.into_par_iter()
    }
}
