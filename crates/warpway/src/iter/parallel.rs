//! The methods of every parallel iterator.

use std::cmp::Ordering;
use std::iter::{Product, Sum};
use std::ops::ControlFlow;

use super::adaptors::{Cloned, Copied, Filter, FilterMap, FlatMapIter, Inspect, Map};
use super::folds::{Drain, First, Fold, Ones, Total};
use super::form::Form;
use super::together::Runs;
use super::{FromParallelIterator, run};
use crate::borrow::sources::Home;

/// Items that are made and consumed all at once, on a device.
pub trait ParallelIterator: Sized + Send {
    /// Their type.
    type Item: Send;

    /// What its kernel is called: its last closure.
    #[doc(hidden)]
    type Name;

    #[doc(hidden)]
    const FORM: Form;

    #[doc(hidden)]
    fn span(&self) -> usize;

    /// Adds the buffers that its sources are.
    #[doc(hidden)]
    fn homes<'s>(&'s self, homes: &mut Vec<Home<'s>>);

    /// Makes and drops the items that `skip` leaves out, as rayon does. It may be called once.
    #[doc(hidden)]
    unsafe fn walk_skipped(&self) {}

    /// Folds the items of some indices, which must lie in the span. None may ever be walked twice. Threads
    /// may share the iterator for this.
    #[doc(hidden)]
    unsafe fn walk<State>(
        &self,
        indices: impl Iterator<Item = usize>,
        state: State,
        step: impl FnMut(State, Self::Item) -> ControlFlow<State, State>,
    ) -> ControlFlow<State, State>;

    /// Whether its result is the same however it is cut into runs, although it folds.
    #[doc(hidden)]
    #[inline]
    fn is_exact() -> bool {
        false
    }

    /// How many runs take turns at the indices of a block. With more than one, neighbouring work items read
    /// neighbouring elements.
    #[doc(hidden)]
    #[inline]
    fn lanes(_is_native: bool) -> usize {
        1
    }

    /// Walks all the runs of a block side by side, and writes the item of each.
    #[doc(hidden)]
    unsafe fn walk_block(&self, _: std::ops::Range<usize>, _: *mut Self::Item) {
        unreachable!("it has one lane")
    }

    /// If a GPU walks its runs in teams, their size and their bytes of shared memory.
    #[doc(hidden)]
    const TEAM: (usize, usize) = (0, 0);

    /// Walks the runs of a team, and gives the item of this work item's own, if it has one.
    #[doc(hidden)]
    unsafe fn walk_together(&self, _: Runs) -> Option<Self::Item> {
        unreachable!("it has no team")
    }

    /// Gives `map_op` of each item.
    fn map<F, R>(self, map_op: F) -> Map<Self, F>
    where
        F: Fn(Self::Item) -> R + Sync + Send,
        R: Send,
    {
        Map { base: self, op: map_op }
    }

    /// Gives the items that `filter_op` accepts.
    fn filter<P>(self, filter_op: P) -> Filter<Self, P>
    where
        P: Fn(&Self::Item) -> bool + Sync + Send,
    {
        Filter { base: self, op: filter_op }
    }

    /// Gives each `Some` that `filter_op` makes of an item.
    fn filter_map<P, R>(self, filter_op: P) -> FilterMap<Self, P>
    where
        P: Fn(Self::Item) -> Option<R> + Sync + Send,
        R: Send,
    {
        FilterMap { base: self, op: filter_op }
    }

    /// Gives all the items of the ordinary iterator that `map_op` makes of each item.
    fn flat_map_iter<F, SI>(self, map_op: F) -> FlatMapIter<Self, F>
    where
        F: Fn(Self::Item) -> SI + Sync + Send,
        SI: IntoIterator<Item: Send>,
    {
        FlatMapIter { base: self, op: map_op }
    }

    /// Shows each item to `inspect_op` on its way.
    fn inspect<OP>(self, inspect_op: OP) -> Inspect<Self, OP>
    where
        OP: Fn(&Self::Item) + Sync + Send,
    {
        Inspect { base: self, op: inspect_op }
    }

    /// Gives a copy of what each item refers to.
    fn copied<'a, T>(self) -> Copied<Self>
    where
        T: 'a + Copy + Send,
        Self: ParallelIterator<Item = &'a T>,
    {
        Copied { base: self }
    }

    /// Gives a clone of what each item refers to.
    fn cloned<'a, T>(self) -> Cloned<Self>
    where
        T: 'a + Clone + Send,
        Self: ParallelIterator<Item = &'a T>,
    {
        Cloned { base: self }
    }

    /// Cuts the items into runs, and gives each run folded. The runs are the same on every device.
    fn fold<T, ID, F>(self, identity: ID, fold_op: F) -> Fold<Self, ID, F>
    where
        F: Fn(T, Self::Item) -> T + Sync + Send,
        ID: Fn() -> T + Sync + Send,
        T: Send,
    {
        Fold { base: self, identity, op: fold_op }
    }

    /// Calls `op` with each item.
    fn for_each<OP>(self, op: OP)
    where
        OP: Fn(Self::Item) + Sync + Send,
    {
        run::for_each(Drain { base: self, op });
    }

    /// The sum of the items. That of floats has the same bits on every device, and in every run.
    fn sum<S>(self) -> S
    where
        S: Send + Sum<Self::Item> + Sum<S>,
    {
        let total = run::reduce(Total::<Self, S>::new(self), super::folds::add);
        total.expect("there is at least one run")
    }

    /// The product of the items.
    fn product<P>(self) -> P
    where
        P: Send + Product<Self::Item> + Product<P>,
    {
        let multiply =
            |left: P, right: P| std::iter::once(left).chain(std::iter::once(right)).product::<P>();
        let one = || std::iter::empty::<Self::Item>().product::<P>();
        let runs =
            self.fold(one, move |product, item| multiply(product, std::iter::once(item).product()));
        run::reduce(runs, multiply).expect("there is at least one run")
    }

    /// The number of items.
    fn count(self) -> usize {
        run::reduce(Total::<_, usize>::new(Ones { base: self }), super::folds::add).unwrap_or(0)
    }

    /// The items combined in their order by an associative `op`, for which `identity` changes nothing.
    fn reduce<OP, ID>(self, identity: ID, op: OP) -> Self::Item
    where
        OP: Fn(Self::Item, Self::Item) -> Self::Item + Sync + Send,
        ID: Fn() -> Self::Item + Sync + Send,
    {
        run::reduce(self.fold(identity, &op), &op).expect("there is at least one run")
    }

    /// The items combined in their order by an associative `op`, or `None` if there are none.
    fn reduce_with<OP>(self, op: OP) -> Option<Self::Item>
    where
        OP: Fn(Self::Item, Self::Item) -> Self::Item + Sync + Send,
    {
        let add = |left: Option<Self::Item>, right| match left {
            Some(left) => Some(op(left, right)),
            None => Some(right),
        };
        let combine = |left, right: Option<Self::Item>| match right {
            Some(right) => add(left, right),
            None => left,
        };
        run::reduce(self.fold(|| None, add), combine)?
    }

    /// The first of the least items.
    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce_with(Ord::min)
    }

    /// The same, by `f`.
    fn min_by<F>(self, f: F) -> Option<Self::Item>
    where
        F: Sync + Send + Fn(&Self::Item, &Self::Item) -> Ordering,
    {
        self.reduce_with(move |a, b| if f(&a, &b).is_gt() { b } else { a })
    }

    /// The same, by the key that `f` gives.
    fn min_by_key<K, F>(self, f: F) -> Option<Self::Item>
    where
        K: Ord + Send,
        F: Sync + Send + Fn(&Self::Item) -> K,
    {
        Some(self.map(move |item| (f(&item), item)).min_by(|a, b| a.0.cmp(&b.0))?.1)
    }

    /// The last of the greatest items.
    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce_with(Ord::max)
    }

    /// The same, by `f`.
    fn max_by<F>(self, f: F) -> Option<Self::Item>
    where
        F: Sync + Send + Fn(&Self::Item, &Self::Item) -> Ordering,
    {
        self.reduce_with(move |a, b| if f(&a, &b).is_gt() { a } else { b })
    }

    /// The same, by the key that `f` gives.
    fn max_by_key<K, F>(self, f: F) -> Option<Self::Item>
    where
        K: Ord + Send,
        F: Sync + Send + Fn(&Self::Item) -> K,
    {
        Some(self.map(move |item| (f(&item), item)).max_by(|a, b| a.0.cmp(&b.0))?.1)
    }

    /// The first item that `predicate` accepts. Some later items are looked at too.
    fn find_first<P>(self, predicate: P) -> Option<Self::Item>
    where
        P: Fn(&Self::Item) -> bool + Sync + Send,
    {
        run::find(First { base: self.filter(predicate) })
    }

    /// An item that `predicate` accepts. It is always the first.
    fn find_any<P>(self, predicate: P) -> Option<Self::Item>
    where
        P: Fn(&Self::Item) -> bool + Sync + Send,
    {
        self.find_first(predicate)
    }

    /// The first `Some` that `predicate` makes of an item.
    fn find_map_first<P, R>(self, predicate: P) -> Option<R>
    where
        P: Fn(Self::Item) -> Option<R> + Sync + Send,
        R: Send,
    {
        run::find(First { base: self.filter_map(predicate) })
    }

    /// A `Some` that `predicate` makes of an item. It is always the first.
    fn find_map_any<P, R>(self, predicate: P) -> Option<R>
    where
        P: Fn(Self::Item) -> Option<R> + Sync + Send,
        R: Send,
    {
        self.find_map_first(predicate)
    }

    /// Whether `predicate` accepts some item.
    fn any<P>(self, predicate: P) -> bool
    where
        P: Fn(Self::Item) -> bool + Sync + Send,
    {
        self.map(predicate).find_first(|&holds| holds).is_some()
    }

    /// Whether `predicate` accepts every item.
    fn all<P>(self, predicate: P) -> bool
    where
        P: Fn(Self::Item) -> bool + Sync + Send,
    {
        self.map(predicate).find_first(|&holds| !holds).is_none()
    }

    /// The items in their order, as a `Vec`, a `Buffer` or another collection, or as an `Option` or a
    /// `Result` of one.
    fn collect<C>(self) -> C
    where
        C: FromParallelIterator<Self::Item>,
    {
        C::from_par_iter(self)
    }

    /// The two halves of the items, each in a collection.
    fn unzip<A, B, FromA, FromB>(self) -> (FromA, FromB)
    where
        Self: ParallelIterator<Item = (A, B)>,
        FromA: Default + Send + Extend<A>,
        FromB: Default + Send + Extend<B>,
        A: Send,
        B: Send,
    {
        run::to_vec(self, None).into_iter().unzip()
    }

    /// The items that `predicate` accepts, and the others.
    fn partition<A, B, P>(self, predicate: P) -> (A, B)
    where
        A: Default + Send + Extend<Self::Item>,
        B: Default + Send + Extend<Self::Item>,
        P: Fn(&Self::Item) -> bool + Sync + Send,
    {
        let (mut accepted, mut others) = (A::default(), B::default());
        for (holds, item) in run::to_vec(self.map(move |item| (predicate(&item), item)), None) {
            if holds { accepted.extend([item]) } else { others.extend([item]) }
        }
        (accepted, others)
    }
}
