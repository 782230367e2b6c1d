//! The adaptors that do something with each item.

use std::ops::ControlFlow::Continue;

use super::form::{Form, Yield, forward, walk};
use super::{IndexedParallelIterator, ParallelIterator};

/// Each row has a name, the generic parameters with their bounds, the type of the items, how many there
/// are for one of `base`, and how they are passed to `step`.
macro_rules! adaptors {
    ($($name:ident $method:literal [$($generic:tt)*] -> $item:ty, $yields:ident, |$op:ident, $step:ident, $state:ident, $value:ident| $body:expr;)*) => {$(
        #[doc = concat!("From [`ParallelIterator::", $method, "`].")]
        #[must_use = "iterators are lazy, and do nothing unless consumed"]
        #[derive(Clone)]
        pub struct $name<I, F> {
            pub(super) base: I,
            pub(super) op: F,
        }

        impl<I: ParallelIterator, $($generic)*> ParallelIterator for $name<I, F> {
            type Item = $item;
            type Name = F;
            const FORM: Form = I::FORM.then(Yield::$yields);

            forward!(span);
            walk!(|self, indices, state, $step| {
                let $op = &self.op;
                self.base.walk(indices, state, |$state, $value| $body)
            });
        }
    )*};
}

adaptors! {
    Map "map" [R: Send, F: Fn(I::Item) -> R + Sync + Send] -> R, One,
        |op, step, state, item| step(state, op(item));
    Inspect "inspect" [F: Fn(&I::Item) + Sync + Send] -> I::Item, One,
        |op, step, state, item| { op(&item); step(state, item) };
    Filter "filter" [F: Fn(&I::Item) -> bool + Sync + Send] -> I::Item, AtMostOne,
        |op, step, state, item| if op(&item) { step(state, item) } else { Continue(state) };
    FilterMap "filter_map" [R: Send, F: Fn(I::Item) -> Option<R> + Sync + Send] -> R, AtMostOne,
        |op, step, state, item| match op(item) { Some(item) => step(state, item), None => Continue(state) };
    FlatMapIter "flat_map_iter" [R: IntoIterator<Item: Send>, F: Fn(I::Item) -> R + Sync + Send] -> R::Item, Any,
        |op, step, state, item| op(item).into_iter().try_fold(state, &mut step);
}

impl<I: IndexedParallelIterator, R: Send, F: Fn(I::Item) -> R + Sync + Send> IndexedParallelIterator
    for Map<I, F>
{
    #[inline]
    unsafe fn get(&self, index: usize) -> R {
        // SAFETY: the caller's promise.
        (self.op)(unsafe { self.base.get(index) })
    }
}

impl<I: IndexedParallelIterator, F: Fn(&I::Item) + Sync + Send> IndexedParallelIterator
    for Inspect<I, F>
{
    #[inline]
    unsafe fn get(&self, index: usize) -> I::Item {
        // SAFETY: the caller's promise.
        let item = unsafe { self.base.get(index) };
        (self.op)(&item);
        item
    }
}

macro_rules! duplicates {
    ($($name:ident $method:literal $bound:ident |$item:ident| $copy:expr;)*) => {$(
        #[doc = concat!("From [`ParallelIterator::", $method, "`].")]
        #[must_use = "iterators are lazy, and do nothing unless consumed"]
        #[derive(Clone)]
        pub struct $name<I> {
            pub(super) base: I,
        }

        impl<'a, T: 'a + $bound + Send, I: ParallelIterator<Item = &'a T>> ParallelIterator for $name<I> {
            type Item = T;
            type Name = I::Name;
            const FORM: Form = I::FORM;

            forward!(span);
            walk!(|self, indices, state, step| self.base.walk(indices, state, |state, $item| step(state, $copy)));
        }

        impl<'a, T: 'a + $bound + Send, I: IndexedParallelIterator<Item = &'a T>> IndexedParallelIterator for $name<I> {
            #[inline]
            unsafe fn get(&self, index: usize) -> T {
                // SAFETY: the caller's promise.
                let $item = unsafe { self.base.get(index) };
                $copy
            }
        }
    )*};
}

duplicates! {
    Copied "copied" Copy |item| *item;
    Cloned "cloned" Clone |item| T::clone(item);
}
