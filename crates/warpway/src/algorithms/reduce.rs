//! Reductions and scans of items, which [`fold`](super::fold) has the stages of.

use std::iter::once;
use std::ops::ControlFlow::Continue;

use super::fold::{self, Fold};
use super::items::{Indexed, Items};
use super::pass::{Out, Value};
use super::work::{Job, Loaned, Work};
use super::{check_len, made};
use crate::iter::{IndexedParallelIterator, ParallelIterator, ended};
use crate::{Buffer, Destination, Device, Element, Result, Source};

struct Combined<I, F> {
    items: I,
    op: F,
}

impl<I, F> Job for Combined<I, F> {
    type Name = F;
}

impl<I: Indexed, F: Fn(I::Item, I::Item) -> I::Item> Fold for Combined<I, F> {
    type Value = I::Item;
    type Buffers = Out<I::Item>;
    const HAS_CLOSURES: bool = I::FORM.has_effects();
    const IS_EXACT: bool = I::Item::IS_EXACT;

    #[inline(always)]
    unsafe fn item(&self, _: Self::Buffers, index: usize) -> I::Item {
        // SAFETY: the caller's promise.
        unsafe { self.items.get(index) }
    }

    #[inline(always)]
    fn combine(&self, left: I::Item, right: I::Item) -> I::Item {
        (self.op)(left, right)
    }

    #[inline(always)]
    unsafe fn emit(&self, out: Self::Buffers, index: usize, total: I::Item) {
        // SAFETY: the caller's promise.
        unsafe { out.set(index, total) }
    }
}

/// For a chain with any number of items for an index.
struct WithIdentity<I, F>(Combined<I, F>);

impl<I, F> Job for WithIdentity<I, F> {
    type Name = F;
}

impl<I: ParallelIterator<Item: Element>, F: Fn(I::Item, I::Item) -> I::Item> Fold
    for WithIdentity<I, F>
{
    type Value = I::Item;
    type Buffers = Value<I::Item>;
    const HAS_CLOSURES: bool = false;
    const IS_EXACT: bool = I::Item::IS_EXACT;

    #[inline(always)]
    unsafe fn item(&self, Value(identity): Self::Buffers, index: usize) -> I::Item {
        let add = |total: Option<_>, item| {
            Continue(Some(total.map_or(item, |total| self.combine(total, item))))
        };
        // SAFETY: the caller's promise.
        ended(unsafe { self.0.items.walk(once(index), None, add) }).unwrap_or(identity)
    }

    #[inline(always)]
    fn combine(&self, left: I::Item, right: I::Item) -> I::Item {
        (self.0.op)(left, right)
    }
}

impl Device {
    /// All the elements combined by an associative `f`, in their order, or `None` if there are none.
    pub fn reduce<T, F>(&self, values: &impl Source<Element = T>, f: F) -> Result<Option<T>>
    where
        T: Element,
        F: Fn(T, T) -> T + Copy + Send,
    {
        let job = Combined { items: values.into_items(), op: f };
        let (mut work, mut loaned) = (Work::on(self), Loaned::new(&job));
        work.feed(&job.items)?;
        if job.items.len() == 0 {
            return self.wait().map(|()| None);
        }
        let total = work.temporary(1)?;
        // SAFETY: those are its items, of which this writes the total.
        let total = unsafe {
            fold::reduce(&mut work, &mut loaned, job.items.len(), Out::none(), total)?;
            work.fetch(total.read(), 0)?
        };
        loaned.finish().map(|()| Some(total))
    }

    /// Writes the items, combined by an associative `f` in their order, to the one element of `out`. It does not
    /// wait. `identity` must change nothing, and is the result if there are no items.
    ///
    /// ```
    /// use warpway::prelude::*;
    ///
    /// let device = warpway::Device::open()?;
    /// let (xs, mut dot) = (device.upload(&[1.0f32, 2.0])?, device.zeros(1)?);
    /// device.reduce_into(&mut dot, xs.par_iter().map(|x| x * x), 0.0, |a, b| a + b)?;
    /// assert_eq!(dot.to_vec()?, [5.0]);
    /// # Ok::<(), warpway::Error>(())
    /// ```
    pub fn reduce_into<T, F>(
        &self,
        out: &mut impl Destination<Element = T>,
        items: impl Items<Item = T>,
        identity: T,
        f: F,
    ) -> Result<()>
    where
        T: Element,
        F: Fn(T, T) -> T + Sync + Send,
    {
        check_len("the result of a reduction", 1, out)?;
        let job = WithIdentity(Combined { items: items.into_items(), op: f });
        let (mut work, mut loaned) = (Work::on(self), Loaned::new(&job));
        work.feed(&job.0.items)?;
        let out = work.output(out)?;
        // SAFETY: those are its items, and `out` has an element.
        unsafe {
            match job.0.items.span() {
                0 => work.set(out, identity)?,
                len => fold::reduce(&mut work, &mut loaned, len, Value(identity), out)?,
            }
        }
        loaned.finish()
    }

    /// A new buffer whose element `i` is elements `0..=i` combined by an associative `f`.
    pub fn scan<T, F>(&self, values: &impl Source<Element = T>, f: F) -> Result<Buffer<T>>
    where
        T: Element,
        F: Fn(T, T) -> T + Copy + Send,
    {
        made(self, values.as_slice().len(), |out| scan(self, out, values.into_items(), None, f))
    }

    /// The same for any items, into `out`, which must be as long. It does not wait.
    pub fn scan_into<I, F>(
        &self,
        out: &mut impl Destination<Element = I::Item>,
        items: I,
        f: F,
    ) -> Result<()>
    where
        I: Items<Iter: IndexedParallelIterator>,
        F: Fn(I::Item, I::Item) -> I::Item + Sync + Send,
    {
        scan(self, out, items.into_items(), None, f)
    }

    /// A new buffer whose element `i` is `first` and items `0..i` combined by an associative `f`. The last item is
    /// not needed, and is not made.
    pub fn exclusive_scan<I, F>(&self, items: I, first: I::Item, f: F) -> Result<Buffer<I::Item>>
    where
        I: Items<Iter: IndexedParallelIterator>,
        F: Fn(I::Item, I::Item) -> I::Item + Sync + Send,
    {
        let items = items.into_items();
        made(self, items.len(), |out| scan(self, out, items, Some(first), f))
    }

    /// The same into `out`, which must be as long as the items. It does not wait.
    pub fn exclusive_scan_into<I, F>(
        &self,
        out: &mut impl Destination<Element = I::Item>,
        items: I,
        first: I::Item,
        f: F,
    ) -> Result<()>
    where
        I: Items<Iter: IndexedParallelIterator>,
        F: Fn(I::Item, I::Item) -> I::Item + Sync + Send,
    {
        scan(self, out, items.into_items(), Some(first), f)
    }
}

fn scan<I: Indexed>(
    device: &Device,
    out: &mut impl Destination<Element = I::Item>,
    items: I,
    first: Option<I::Item>,
    op: impl Fn(I::Item, I::Item) -> I::Item,
) -> Result<()> {
    check_len("the result of a scan", items.len(), out)?;
    let job = Combined { items, op };
    let (mut work, mut loaned) = (Work::on(device), Loaned::new(&job));
    work.feed(&job.items)?;
    let (mut out, mut carry) = (work.output(out)?, Out::none());
    // SAFETY: there is an item for each element of `out`.
    unsafe {
        if let Some(first) = first.filter(|_| out.len() > 0) {
            carry = work.temporary(1)?;
            work.set(out, first).and(work.set(carry, first))?;
            out = out.part(1..out.len());
        }
        fold::scan(&mut work, &mut loaned, out.len(), carry.read(), out)?;
    }
    loaned.finish()
}
