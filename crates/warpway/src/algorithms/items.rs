//! What feeds an algorithm, and the stage that writes one element for each item.

use std::iter::once;
use std::ops::ControlFlow::Break;

use super::pass::{Out, Pass};
use super::work::{Job, Loaned, Stage, Work};
use crate::iter::{self, IndexedParallelIterator, IntoParallelIterator, ParallelIterator, ended};
use crate::{Element, Result, Source};

/// What can feed an algorithm: a reference to a buffer or to a slice of one, or a chain of the
/// [prelude](crate::prelude)'s adaptors whose items are [elements](Element).
///
/// A chain runs within the algorithm's own kernels, with no buffer in between.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot feed an algorithm",
    note = "pass a `&Buffer<T>`, or a parallel iterator of elements; after `par_iter()`, add `.copied()` or `.map(..)`"
)]
pub trait Items {
    /// The type of each.
    type Item: Element;
    /// An iterator over them.
    type Iter: ParallelIterator<Item = Self::Item>;

    /// Makes that iterator.
    fn into_items(self) -> Self::Iter;
}

impl<'a, S: Source> Items for &'a S {
    type Item = S::Element;
    type Iter = iter::Copied<iter::Iter<'a, S::Element>>;

    fn into_items(self) -> Self::Iter {
        S::as_slice(self).into_par_iter().copied()
    }
}

macro_rules! chains {
    ($($name:ident<$($generic:ident),*>)*) => {$(
        impl<$($generic),*> Items for iter::$name<$($generic),*>
        where
            Self: ParallelIterator<Item: Element>,
        {
            type Item = <Self as ParallelIterator>::Item;
            type Iter = Self;

            fn into_items(self) -> Self {
                self
            }
        }
    )*};
}
chains! {
    Cloned<I> Copied<I> Enumerate<I> Filter<I, F> FilterMap<I, F> FlatMapIter<I, F> Inspect<I, F> IntoIter<T>
    Map<I, F> RangeIter<T> Rev<I> Skip<I> StepBy<I> Take<I> Zip<A, B>
}

/// The item of an index, of a chain that has at most one for each.
///
/// # Safety
///
/// As for `walk`.
#[inline(always)]
pub(super) unsafe fn item_at<I: ParallelIterator>(items: &I, index: usize) -> Option<I::Item> {
    const {
        assert!(
            I::FORM.has_one_item_at_most(),
            "this algorithm cannot follow `flat_map_iter` or `fold`; collect into a `Buffer` first"
        )
    };
    // SAFETY: the caller's promise.
    ended(unsafe { items.walk(once(index), None, |_, item| Break(Some(item))) })
}

/// Makes one element for each index.
pub(super) trait Table: Job {
    type Element: Copy;
    type Buffers: Pass;

    /// # Safety
    ///
    /// Each says what it needs. An index is given once.
    unsafe fn element(&self, buffers: Self::Buffers, index: usize) -> Self::Element;
}

/// Writes them.
pub(super) struct Store;

impl<J: Table> Stage<J> for Store {
    type Pass = (J::Buffers, Out<J::Element>);

    #[inline(always)]
    unsafe fn alone(job: &J, index: usize, (buffers, out): Self::Pass) {
        // SAFETY: the caller's promise.
        unsafe { out.set(index, job.element(buffers, index)) }
    }
}

impl Work<'_> {
    /// Fills `out`.
    ///
    /// # Safety
    ///
    /// The job must have an element for each of its indices, with these buffers.
    pub(super) unsafe fn store<J: Table>(
        &mut self,
        job: &J,
        buffers: J::Buffers,
        out: Out<J::Element>,
    ) -> Result<()> {
        let mut loaned = Loaned::new(job);
        // SAFETY: the caller's promise.
        unsafe { self.run::<Store, J>(&mut loaned, out.len(), (buffers, out))? };
        loaned.finish()
    }
}

/// Stands for any iterator that has one item for each index.
pub(super) trait Indexed: IndexedParallelIterator<Item: Element> {}

impl<I: IndexedParallelIterator<Item: Element>> Indexed for I {}
