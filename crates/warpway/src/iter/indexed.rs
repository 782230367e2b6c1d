//! Iterators that have exactly one item for each index, and the adaptors that need that.

use super::folds::{Drain, First};
use super::form::{Form, forward, walk};
use super::{IntoParallelIterator, ParallelIterator, run};
use crate::borrow::sources::Home;

/// A [`ParallelIterator`] whose length is known.
#[allow(clippy::len_without_is_empty)]
pub trait IndexedParallelIterator: ParallelIterator {
    /// The item at `index`, on the terms of `walk`.
    #[doc(hidden)]
    unsafe fn get(&self, index: usize) -> Self::Item;

    /// The number of items.
    fn len(&self) -> usize {
        self.span()
    }

    /// Gives each item with its index.
    fn enumerate(self) -> Enumerate<Self> {
        Enumerate { base: self }
    }

    /// Gives each item with that of `zip_op`, as far as both have items.
    fn zip<Z>(self, zip_op: Z) -> Zip<Self, Z::Iter>
    where
        Z: IntoParallelIterator<Iter: IndexedParallelIterator>,
    {
        Zip(self, zip_op.into_par_iter())
    }

    /// The same, but it panics unless the lengths are equal.
    #[track_caller]
    fn zip_eq<Z>(self, zip_op: Z) -> Zip<Self, Z::Iter>
    where
        Z: IntoParallelIterator<Iter: IndexedParallelIterator>,
    {
        let zip = self.zip(zip_op);
        assert_eq!(zip.0.len(), zip.1.len(), "iterators must have the same length");
        zip
    }

    /// Gives the items from the last to the first.
    fn rev(self) -> Rev<Self> {
        assert!(self.len() < usize::MAX, "the iterator is too long to be reversed");
        Rev { len: self.len(), base: self }
    }

    /// Leaves out the first `n` items, which are still made.
    fn skip(self, n: usize) -> Skip<Self> {
        Skip { count: n.min(self.span()), base: self }
    }

    /// Gives the first `n` items.
    fn take(self, n: usize) -> Take<Self> {
        Take { count: n.min(self.span()), base: self }
    }

    /// Gives the first item, and every `step`th after it. It panics if `step` is 0.
    #[track_caller]
    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0, "the step must not be zero");
        StepBy { step, base: self }
    }

    /// Changes nothing: a device cuts up the work by itself.
    fn with_min_len(self, _min: usize) -> Self {
        self
    }

    /// Changes nothing.
    fn with_max_len(self, _max: usize) -> Self {
        self
    }

    /// Changes nothing: a search always takes ever larger blocks.
    fn by_exponential_blocks(self) -> Self {
        self
    }

    /// Changes nothing.
    fn by_uniform_blocks(self, _block_size: usize) -> Self {
        self
    }

    /// The index of the first item that `predicate` accepts.
    fn position_first<P>(self, predicate: P) -> Option<usize>
    where
        P: Fn(Self::Item) -> bool + Sync + Send,
    {
        let accepted =
            self.map(predicate).enumerate().filter_map(|(index, holds)| holds.then_some(index));
        run::find(First { base: accepted })
    }

    /// The index of an item that `predicate` accepts. It is always the first.
    fn position_any<P>(self, predicate: P) -> Option<usize>
    where
        P: Fn(Self::Item) -> bool + Sync + Send,
    {
        self.position_first(predicate)
    }

    /// Replaces the elements of `target` with the items, and keeps its memory.
    fn collect_into_vec(self, target: &mut Vec<Self::Item>) {
        target.clear();
        run::extend(self, target, None);
    }
}

/// Each row has a name, the fields beside `base`, the type of the items, the span, and the item at an index.
macro_rules! adaptors {
    ($($name:ident $method:literal { $($field:ident)? } -> $item:ty, |$this:ident, $index:ident| $span:expr, $get:expr, { $($hidden:tt)* };)*) => {$(
        #[doc = concat!("From [`IndexedParallelIterator::", $method, "`].")]
        #[must_use = "iterators are lazy, and do nothing unless consumed"]
        #[derive(Clone)]
        pub struct $name<I> {
            base: I,
            $($field: usize,)?
        }

        impl<I: IndexedParallelIterator> ParallelIterator for $name<I> {
            type Item = $item;
            type Name = I::Name;
            const FORM: Form = I::FORM;

            #[inline]
            fn span(&$this) -> usize {
                $span
            }

            $($hidden)*
            walk!();
        }

        impl<I: IndexedParallelIterator> IndexedParallelIterator for $name<I> {
            #[inline]
            unsafe fn get(&$this, $index: usize) -> $item {
                // SAFETY: each index of this span has one of its own in the span of `base`.
                unsafe { $get }
            }
        }
    )*};
}

adaptors! {
    Enumerate "enumerate" {} -> (usize, I::Item), |self, index| self.base.span(),
        (index, self.base.get(index)), { forward!(); };
    Rev "rev" { len } -> I::Item, |self, index| self.len,
        self.base.get(self.len.unchecked_sub(1).unchecked_sub(index)), { forward!(); };
    Take "take" { count } -> I::Item, |self, index| self.count,
        self.base.get(index), { forward!(); };
    StepBy "step_by" { step } -> I::Item, |self, index| self.base.span().div_ceil(self.step),
        self.base.get(index.unchecked_mul(self.step)), { forward!(); };
    Skip "skip" { count } -> I::Item, |self, index| self.base.span() - self.count,
        self.base.get(index.unchecked_add(self.count)), {
            fn homes<'s>(&'s self, homes: &mut Vec<Home<'s>>) {
                self.base.homes(homes);
            }

            #[inline]
            unsafe fn walk_skipped(&self) {
                // SAFETY: the caller's promise.
                unsafe { self.base.walk_skipped() };
                if const { I::FORM.has_effects } {
                    run::for_each(Drain { base: Skipped(self), op: drop::<I::Item> });
                }
            }
        };
}

/// The items that a `Skip` leaves out.
struct Skipped<'a, I>(&'a Skip<I>);

// SAFETY: threads may share an iterator to walk it.
unsafe impl<I> Send for Skipped<'_, I> {}

impl<I: IndexedParallelIterator> ParallelIterator for Skipped<'_, I> {
    type Item = I::Item;
    type Name = I::Name;
    const FORM: Form = I::FORM;

    fn span(&self) -> usize {
        self.0.count
    }

    fn homes<'s>(&'s self, homes: &mut Vec<Home<'s>>) {
        self.0.homes(homes);
    }

    walk!(|self, indices, state, step| self.0.base.walk(indices, state, step));
}

/// From [`IndexedParallelIterator::zip`].
#[must_use = "iterators are lazy, and do nothing unless consumed"]
#[derive(Clone)]
pub struct Zip<A, B>(A, B);

impl<A: IndexedParallelIterator, B: IndexedParallelIterator> ParallelIterator for Zip<A, B> {
    type Item = (A::Item, B::Item);
    type Name = A::Name;
    const FORM: Form =
        Form { has_effects: A::FORM.has_effects || B::FORM.has_effects, ..Form::SOURCE };

    #[inline]
    fn span(&self) -> usize {
        self.0.span().min(self.1.span())
    }

    fn homes<'s>(&'s self, homes: &mut Vec<Home<'s>>) {
        self.0.homes(homes);
        self.1.homes(homes);
    }

    #[inline]
    unsafe fn walk_skipped(&self) {
        // SAFETY: the caller's promise.
        unsafe {
            self.0.walk_skipped();
            self.1.walk_skipped();
        }
    }

    walk!();
}

impl<A: IndexedParallelIterator, B: IndexedParallelIterator> IndexedParallelIterator for Zip<A, B> {
    #[inline]
    unsafe fn get(&self, index: usize) -> Self::Item {
        // SAFETY: the index lies in both spans.
        unsafe { (self.0.get(index), self.1.get(index)) }
    }
}
