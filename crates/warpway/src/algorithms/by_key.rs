//! Reductions and scans within each run of equal keys.

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::ops::Range;

use super::fold::{self, BLOCK, Fold, Prepared, scan_alone, total_alone};
use super::items::{Indexed, Items, Table};
use super::pass::{In, Out};
use super::team::RUN;
use super::work::{Job, Loaned, Work};
use super::{check_len, made};
use crate::iter::IndexedParallelIterator;
use crate::{Buffer, Destination, Device, Element, Result, Source};

/// Says of each key whether it starts a run.
struct Heads<K>(PhantomData<K>);

impl<K> Job for Heads<K> {
    type Name = Self;
}

/// # Safety
///
/// There must be such a key.
#[inline(always)]
pub(super) unsafe fn is_head<K: PartialEq>(keys: In<K>, index: usize) -> bool {
    // SAFETY: the caller's promise.
    index == 0 || unsafe { *keys.place(index - 1) != *keys.place(index) }
}

impl<K: PartialEq> Table for Heads<K> {
    type Element = bool;
    type Buffers = In<K>;

    #[inline(always)]
    unsafe fn element(&self, keys: In<K>, index: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { is_head(keys, index) }
    }
}

/// With `IS_REDUCTION`, only the last total of each run is written.
struct Segmented<K, I, F, const IS_REDUCTION: bool> {
    items: I,
    op: F,
    keys: PhantomData<K>,
}

impl<K, I, F, const IS_REDUCTION: bool> Job for Segmented<K, I, F, IS_REDUCTION> {
    type Name = F;
}

impl<K, I, F, const IS_REDUCTION: bool> Fold for Segmented<K, I, F, IS_REDUCTION>
where
    K: Copy + PartialEq,
    I: Indexed,
    F: Fn(I::Item, I::Item) -> I::Item,
{
    /// The runs that start within a stretch, and the total since the last start.
    type Value = (usize, I::Item);
    /// The keys, for a reduction their heads, and the results.
    type Buffers = (In<K>, In<bool>, Out<K>, Out<I::Item>);
    const HAS_CLOSURES: bool = I::FORM.has_effects();
    const IS_EXACT: bool = I::Item::IS_EXACT;

    #[inline(always)]
    unsafe fn item(&self, (keys, heads, ..): Self::Buffers, index: usize) -> Self::Value {
        // SAFETY: the caller's promise.
        unsafe {
            (
                if IS_REDUCTION { heads.get(index) } else { is_head(keys, index) }.into(),
                self.items.get(index),
            )
        }
    }

    #[inline(always)]
    fn combine(&self, left: Self::Value, right: Self::Value) -> Self::Value {
        let goes_on = right.0 == 0;
        let mut total = if goes_on { (self.op)(left.1, right.1) } else { right.1 };
        // Where LLVM has made that choice without a branch, this keeps it so: nobody can foresee a run's end.
        if const { I::Item::IS_EXACT && size_of::<I::Item>() <= 8 } {
            total = select_unpredictable(goes_on, total, right.1);
        }
        (left.0.wrapping_add(right.0), total)
    }

    #[inline(always)]
    unsafe fn emit(
        &self,
        (keys, heads, unique, out): Self::Buffers,
        index: usize,
        (runs, total): Self::Value,
    ) {
        // SAFETY: the caller's promise. There is room for each run, and each has one head and one end.
        unsafe {
            if !IS_REDUCTION {
                return out.set(index, total);
            }
            if heads.get(index) {
                unique.set(runs - 1, keys.get(index));
            }
            if index + 1 == heads.len() || heads.get(index + 1) {
                out.set(runs - 1, total);
            }
        }
    }

    /// Only the last run's items count. Whole blocks before it can be left out without changing the order.
    #[inline(always)]
    unsafe fn total(
        &self,
        buffers @ (keys, heads, ..): Self::Buffers,
        range: Range<usize>,
    ) -> Self::Value {
        // SAFETY: the caller's promise.
        unsafe {
            let is_head =
                |index| if IS_REDUCTION { heads.get(index) } else { is_head(keys, index) };
            let has_head = |&first: &usize| {
                (first.max(1)..range.end.min(first + BLOCK))
                    .fold(false, |any, index| any | is_head(index))
            };
            let mut blocks = (0..(range.end - range.start).div_ceil(BLOCK))
                .map(|block| range.start + block * BLOCK);
            let start = blocks.rfind(has_head).unwrap_or(range.start);
            let earlier = if IS_REDUCTION {
                (range.start..start).map(|index| usize::from(is_head(index))).sum()
            } else {
                0
            };
            let (runs, total) =
                total_alone(self, start..range.end, |index| self.item(buffers, index));
            (earlier + runs, total)
        }
    }

    /// Where the order is free, a reduction takes each run by itself.
    #[inline(always)]
    unsafe fn scan(
        &self,
        buffers @ (keys, heads, unique, out): Self::Buffers,
        range: Range<usize>,
        carry: Option<Self::Value>,
    ) {
        // SAFETY: the caller's promise. An item that starts no run has a carry or an item before it.
        unsafe {
            let within_one_run = |start: usize| {
                let has_no_head =
                    || heads.place(start).cast::<[u8; RUN + 1]>().read() == [0; RUN + 1];
                let total = || {
                    (1..RUN).fold(self.items.get(start), |total, turn| {
                        (self.op)(total, self.items.get(start + turn))
                    })
                };
                (IS_REDUCTION && start + RUN < heads.len() && has_no_head()).then(|| (0, total()))
            };
            if const { !IS_REDUCTION || !I::Item::IS_EXACT } {
                return scan_alone(
                    self,
                    range,
                    carry,
                    |index| self.item(buffers, index),
                    |index, it| self.emit(buffers, index, it),
                    within_one_run,
                );
            }
            let (mut start, mut runs) = (range.start, carry.map_or(0, |carry| carry.0));
            while start < range.end {
                let (end, mut total) =
                    (next_head(heads, start + 1..range.end), self.items.get(start));
                match carry {
                    Some((_, before)) if !heads.get(start) => total = (self.op)(before, total),
                    _ => {
                        unique.set(runs, keys.get(start));
                        runs += 1;
                    }
                }
                total = (start + 1..end)
                    .fold(total, |total, index| (self.op)(total, self.items.get(index)));
                if end == heads.len() || heads.get(end) {
                    out.set(runs - 1, total);
                }
                start = end;
            }
        }
    }
}

/// The first head in a range, or its end.
///
/// # Safety
///
/// It must lie within the heads.
#[inline(always)]
unsafe fn next_head(heads: In<bool>, mut range: Range<usize>) -> usize {
    // SAFETY: the caller's promise.
    unsafe {
        if range.is_empty() || heads.get(range.start) {
            return range.start;
        }
        while range.end - range.start >= 16 {
            match u128::from_le(heads.place(range.start).cast::<u128>().read_unaligned()) {
                0 => range.start += 16,
                flags => return range.start + flags.trailing_zeros() as usize / 8,
            }
        }
        range.clone().find(|&index| heads.get(index)).unwrap_or(range.end)
    }
}

impl Device {
    /// For each run of equal neighbours among `keys`: its first key, and its items combined by an associative `f`.
    /// There must be an item for each key.
    ///
    /// ```
    /// let device = warpway::Device::open()?;
    /// let (keys, values) = (device.upload(&['a', 'a', 'b', 'a'])?, device.upload(&[1, 2, 3, 4])?);
    /// let (keys, sums) = device.reduce_by_key(&keys, &values, |a, b| a + b)?;
    /// assert_eq!((keys.to_vec()?, sums.to_vec()?), (vec!['a', 'b', 'a'], vec![3, 3, 4]));
    /// # Ok::<(), warpway::Error>(())
    /// ```
    pub fn reduce_by_key<K, I, F>(
        &self,
        keys: &impl Source<Element = K>,
        items: I,
        f: F,
    ) -> Result<(Buffer<K>, Buffer<I::Item>)>
    where
        K: Element + PartialEq,
        I: Items<Iter: IndexedParallelIterator>,
        F: Fn(I::Item, I::Item) -> I::Item + Sync + Send,
    {
        let job =
            Segmented::<K, _, F, true> { items: items.into_items(), op: f, keys: PhantomData };
        let len = job.items.len();
        check_len("the keys", len, keys)?;
        let (mut unique, mut totals) = (self.allocate(0)?, self.allocate(0)?);
        let (mut work, mut loaned) = (Work::on(self), Loaned::new(&job));
        work.feed(&job.items)?;
        let (keys, heads) = (work.input(keys.as_slice())?, work.temporary(len)?);
        // SAFETY: there are `len` of each. The keys are compared only once, so every stage counts the same runs.
        unsafe {
            if len > 0 {
                work.store(&Heads(PhantomData), keys, heads)?;
                let scan = Prepared::new(
                    &mut work,
                    &mut loaned,
                    (len, In::none()),
                    (keys, heads.read(), Out::none(), Out::none()),
                    true,
                )?;
                let (runs, _) = work.fetch(scan.carries, scan.carries.len() - 1)?;
                (unique, totals) = (self.allocate(runs)?, self.allocate(runs)?);
                scan.finish(
                    &mut work,
                    &mut loaned,
                    (keys, heads.read(), Out::of(&unique), Out::of(&totals)),
                )?;
            }
        }
        self.wait().and(loaned.finish()).map(|()| (unique, totals))
    }

    /// A scan that starts again at each key that differs from the one before. There must be an item for each key.
    pub fn scan_by_key<K, I, F>(
        &self,
        keys: &impl Source<Element = K>,
        items: I,
        f: F,
    ) -> Result<Buffer<I::Item>>
    where
        K: Element + PartialEq,
        I: Items<Iter: IndexedParallelIterator>,
        F: Fn(I::Item, I::Item) -> I::Item + Sync + Send,
    {
        made(self, keys.as_slice().len(), |out| self.scan_by_key_into(out, keys, items, f))
    }

    /// The same into `out`, which must be as long. It does not wait.
    pub fn scan_by_key_into<K, I, F>(
        &self,
        out: &mut impl Destination<Element = I::Item>,
        keys: &impl Source<Element = K>,
        items: I,
        f: F,
    ) -> Result<()>
    where
        K: Element + PartialEq,
        I: Items<Iter: IndexedParallelIterator>,
        F: Fn(I::Item, I::Item) -> I::Item + Sync + Send,
    {
        let job =
            Segmented::<K, _, F, false> { items: items.into_items(), op: f, keys: PhantomData };
        let len = job.items.len();
        check_len("the keys", len, keys).and(check_len("the result of a scan", len, out))?;
        let (mut work, mut loaned) = (Work::on(self), Loaned::new(&job));
        work.feed(&job.items)?;
        let buffers = (work.input(keys.as_slice())?, In::none(), Out::none(), work.output(out)?);
        // SAFETY: there are `len` of each.
        unsafe { fold::scan(&mut work, &mut loaned, len, In::none(), buffers)? };
        loaned.finish()
    }
}
