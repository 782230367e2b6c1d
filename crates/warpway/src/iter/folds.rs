//! The adaptors that make one item of a whole run. Every consumer is one of these, whose items the host
//! then collects or combines.

use std::any::TypeId;
use std::iter::{Sum, empty, once};
use std::marker::PhantomData;
use std::ops::ControlFlow::{Break, Continue};
use std::ops::Range;

use super::ParallelIterator;
use super::form::{Form, Yield, ended, forward, walk};
use super::together::{self, Runs};

/// From [`ParallelIterator::fold`].
#[must_use = "iterators are lazy, and do nothing unless consumed"]
#[derive(Clone)]
pub struct Fold<I, ID, F> {
    pub(super) base: I,
    pub(super) identity: ID,
    pub(super) op: F,
}

impl<I, T, ID, F> ParallelIterator for Fold<I, ID, F>
where
    I: ParallelIterator,
    T: Send,
    ID: Fn() -> T + Sync + Send,
    F: Fn(T, I::Item) -> T + Sync + Send,
{
    type Item = T;
    type Name = I::Name;
    const FORM: Form = I::FORM.folded::<T>();
    const TEAM: (usize, usize) = together::plan::<I, T>();

    #[inline]
    unsafe fn walk_together(&self, runs: Runs) -> Option<T> {
        // SAFETY: the caller's promise.
        unsafe { runs.fold(&self.base, &self.identity, &self.op) }
    }

    forward!(span);
    walk!(|self, indices, state, step| {
        if const { size_of::<T>() > 64 && I::FORM.has_one_item_at_most() } {
            // Rustc updates a local in place. Handed from step to step, it would be copied for each item.
            let mut total = (self.identity)();
            for index in indices {
                let item = self.base.walk(once(index), None, |_, item| Break(Some(item)));
                if let Some(item) = ended(item) {
                    total = (self.op)(total, item);
                }
            }
            return step(state, total);
        }
        let add = |total, item| Continue((self.op)(total, item));
        step(state, ended(self.base.walk(indices, (self.identity)(), add)))
    });
}

/// Calls `op` with each item. As its own items have no size, it need not matter where its runs end.
pub(super) struct Drain<I, F> {
    pub(super) base: I,
    pub(super) op: F,
}

impl<I: ParallelIterator, F: Fn(I::Item) + Sync + Send> ParallelIterator for Drain<I, F> {
    type Item = ();
    type Name = F;
    const FORM: Form = Form { yields: Yield::One, ..I::FORM };

    forward!(span);
    walk!(|self, indices, state, step| {
        let call = |(), item| {
            (self.op)(item);
            Continue(())
        };
        ended(self.base.walk(indices, (), call));
        step(state, ())
    });
}

/// The first item of each run.
pub(super) struct First<I> {
    pub(super) base: I,
}

impl<I: ParallelIterator> ParallelIterator for First<I> {
    type Item = Option<I::Item>;
    type Name = I::Name;
    const FORM: Form = I::FORM.folded::<Self::Item>();

    forward!(span);
    walk!(|self, indices, state, step| {
        step(state, ended(self.base.walk(indices, None, |_, item| Break(Some(item)))))
    });
}

/// A 1 for each item.
pub(super) struct Ones<I> {
    pub(super) base: I,
}

impl<I: ParallelIterator> ParallelIterator for Ones<I> {
    type Item = usize;
    type Name = I::Name;
    const FORM: Form = I::FORM;

    forward!(span);
    walk!(|self, indices, state, step| self.base.walk(indices, state, |state, _| step(state, 1)));
}

macro_rules! is_among {
    ($wanted:ty: $($ty:ty)*) => {{
        let id = typeid::of::<$wanted>();
        false $(|| id == TypeId::of::<$ty>())*
    }};
}

/// The sum of each run.
pub(super) struct Total<I, S> {
    base: I,
    sum: PhantomData<S>,
}

/// So many `f32`s are a cache line, the widest vector of a CPU, and whole sectors of a GPU's memory.
const LANES: usize = 16;

#[inline]
pub(super) fn add<S: Sum<S>>(left: S, right: S) -> S {
    once(left).chain(once(right)).sum()
}

impl<I: ParallelIterator, S: Send + Sum<I::Item> + Sum<S>> Total<I, S> {
    pub(super) fn new(base: I) -> Total<I, S> {
        Total { base, sum: PhantomData }
    }

    /// # Safety
    ///
    /// As for `walk`.
    #[inline]
    unsafe fn add_all(&self, total: S, indices: impl Iterator<Item = usize>) -> S {
        // SAFETY: the caller's promise.
        ended(unsafe {
            self.base.walk(indices, total, |total, item| Continue(add(total, once(item).sum())))
        })
    }
}

impl<I: ParallelIterator, S: Send + Sum<I::Item> + Sum<S>> ParallelIterator for Total<I, S> {
    type Item = S;
    type Name = I::Name;
    const FORM: Form = I::FORM.folded::<S>();

    forward!(span);
    walk!(|self, indices, state, step| step(
        state,
        self.add_all(empty::<I::Item>().sum(), indices)
    ));

    #[inline]
    fn is_exact() -> bool {
        I::FORM.folds == 0 && is_among!(S: u8 u16 u32 u64 usize i8 i16 i32 i64 isize)
    }

    /// Only numbers may be added in another order, and not signed integers, which could then overflow. For
    /// floats that order must be the same everywhere; host code is fastest with integers in their own.
    #[inline]
    fn lanes(is_native: bool) -> usize {
        let is_reordered =
            is_among!(S: f32 f64) || !is_native && is_among!(S: u8 u16 u32 u64 usize);
        if I::FORM.folds == 0 && is_reordered { LANES } else { 1 }
    }

    #[inline]
    unsafe fn walk_block(&self, block: Range<usize>, out: *mut S) {
        let mut totals: [S; LANES] = std::array::from_fn(|_| empty::<I::Item>().sum());
        // SAFETY: each index of the block is walked once. With lanes, an `S` is a number, and so can be read
        // twice.
        unsafe {
            let mut add_row = |start: usize, len: usize| {
                for (lane, total) in totals[..len].iter_mut().enumerate() {
                    *total = self.add_all(std::ptr::read(total), once(start.unchecked_add(lane)));
                }
            };
            let (rows, rest) = (block.len() / LANES, block.len() % LANES);
            (0..rows).for_each(|row| add_row(block.start + row * LANES, LANES));
            add_row(block.end - rest, rest);
            out.cast::<[S; LANES]>().write(totals);
        }
    }
}
