//! Counts items into bins. Each piece counts by itself where there is room, and then adds to the totals.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::items::{Items, item_at};
use super::lookup::{Index, checked};
use super::pass::{Counters, Out, Value, piece_of};
use super::team::{Cells, FULL, Team, room};
use super::work::{Job, Loaned, Stage, Work};
use crate::iter::ParallelIterator;
use crate::{Destination, Device, Error, Result};

/// The bins that a team has room for.
const SHARED_BINS: usize = 4096;
/// Up to this many bins, the CPU keeps several tables. Else each item would wait for the count of the one before,
/// when both are for one bin.
const FEW_BINS: usize = 2048;
const TABLES: usize = 4;

/// It is its own only stage.
struct Histogram<I>(I);

#[derive(Clone, Copy)]
struct Plan {
    len: usize,
    piece: usize,
    /// On the CPU, the tables that each piece has in the scratch: `TABLES`, 1 or none.
    tables: usize,
}

impl<I: ParallelIterator> Job for Histogram<I> {
    type Name = I::Name;
}

impl<I: ParallelIterator<Item: Index>> Histogram<I> {
    #[inline(always)]
    unsafe fn bins_of(&self, index: usize, bins: usize, mut count: impl FnMut(usize)) {
        // SAFETY: the caller's promise that the index is one of the items'.
        unsafe { item_at(&self.0, index) }.into_iter().for_each(|item| count(checked(item, bins)));
    }
}

impl<I: ParallelIterator<Item: Index>> Stage<Self> for Histogram<I> {
    type Pass = (Value<Plan>, Out<u32>, Counters);
    const TEAM: usize = FULL;
    const SHARED: (usize, usize) = (4 * room(SHARED_BINS), 16);

    #[inline(always)]
    unsafe fn alone(job: &Self, piece: usize, (Value(plan), scratch, totals): Self::Pass) {
        let (range, bins) = (piece_of(plan.len, plan.piece, piece), totals.len());
        // SAFETY: the caller's promise, and each bin is checked.
        unsafe {
            if plan.tables == 0 {
                return range.for_each(|index| {
                    job.bins_of(index, bins, |bin| _ = totals.get(bin).fetch_add(1, Relaxed))
                });
            }
            let own = scratch.place(piece * plan.tables * bins);
            own.write_bytes(0, plan.tables * bins);
            let tables: [_; TABLES] =
                std::array::from_fn(|table| own.add(table % plan.tables * bins));
            let count = |index, table: *mut u32| {
                job.bins_of(index, bins, |bin| *table.add(bin) = (*table.add(bin)).wrapping_add(1))
            };
            let whole = range.start + range.len() / TABLES * TABLES;
            for start in (range.start..whole).step_by(TABLES) {
                (0..TABLES).for_each(|table| count(start + table, tables[table]));
            }
            (whole..range.end).for_each(|index| count(index, own));
            for bin in 0..bins {
                match (0..plan.tables)
                    .fold(0u32, |sum, table| sum.wrapping_add(*own.add(table * bins + bin)))
                {
                    0 => {}
                    sum => _ = totals.get(bin).fetch_add(sum, Relaxed),
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn together(
        job: &Self,
        mut team: Team,
        piece: usize,
        (Value(plan), _, totals): Self::Pass,
    ) {
        let (range, bins) = (piece_of(plan.len, plan.piece, piece), totals.len());
        let (own, is_shared): (Cells<u32>, _) = (team.cells(SHARED_BINS), bins <= SHARED_BINS);
        let shared_bins = if is_shared { bins } else { 0 };
        // SAFETY: the caller's promise, and each bin is checked.
        unsafe {
            team.across(shared_bins, |_, bin| own.set(bin, 0));
            team.meet();
            team.across_from(0, range.len(), |index| {
                job.bins_of(range.start + index, bins, |bin| match is_shared {
                    true => _ = (*own.place(bin).cast::<AtomicU32>()).fetch_add(1, Relaxed),
                    false => _ = totals.get(bin).fetch_add(1, Relaxed),
                });
            });
            team.meet();
            team.across(shared_bins, |_, bin| {
                if own.get(bin) > 0 {
                    totals.get(bin).fetch_add(own.get(bin), Relaxed);
                }
            });
        }
    }
}

impl Device {
    /// Sets `counts[i]` to the number of items that equal `i`, and does not wait. An item that is past the last bin
    /// is a fault.
    ///
    /// ```
    /// use warpway::prelude::*;
    ///
    /// let device = warpway::Device::open()?;
    /// let (ages, mut decades) = (device.upload(&[7u8, 21, 25])?, device.zeros(3)?);
    /// device.histogram(&mut decades, ages.par_iter().map(|age| age / 10))?;
    /// assert_eq!(decades.to_vec()?, [1, 0, 2]);
    /// # Ok::<(), warpway::Error>(())
    /// ```
    pub fn histogram(
        &self,
        counts: &mut impl Destination<Element = u32>,
        items: impl Items<Item: Index>,
    ) -> Result<()> {
        let job = Histogram(items.into_items());
        let len = job.0.span();
        if u32::try_from(len).is_err() {
            return Err(Error::Limit(format!(
                "a histogram of {len} items could count past the limit of a `u32`"
            )));
        }
        let (mut work, mut loaned) = (Work::on(self), Loaned::new(&job));
        work.feed(&job.0)?;
        let counts = work.output(counts)?;
        let (bins, threads) = (counts.len(), work.threads());
        // A piece is long enough to pay for its table.
        let (piece, tables) = match work.is_cpu() {
            false => {
                ((len / 1024).max(16 * bins.clamp(FULL, SHARED_BINS)).next_multiple_of(FULL), 0)
            }
            true if bins <= FEW_BINS => ((len / (4 * threads)).max(64 * bins).max(1024), TABLES),
            true => (len.div_ceil(threads).max(1024), usize::from(bins * threads <= len)),
        };
        let pieces = len.div_ceil(piece);
        let scratch = work.temporary(pieces * tables * bins)?;
        // SAFETY: those are its items, and each piece has room for its tables.
        unsafe {
            work.zero(counts)?;
            work.run::<Histogram<_>, _>(
                &mut loaned,
                pieces,
                (Value(Plan { len, piece, tables }), scratch, Counters::of(counts)),
            )?;
        }
        loaned.finish()
    }
}
