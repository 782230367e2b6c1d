//! The one kernel of all loops: each work item walks an index or a run, and writes the items.

use std::iter::once;
use std::mem::{ManuallyDrop, MaybeUninit, needs_drop};
use std::ops::ControlFlow::Continue;
use std::ops::Range;

use warpway_device::builtins::warpway_global_id;

use super::ParallelIterator;
use super::form::{Form, Yield, ended};
use crate::input::ByValue;
use crate::linked::{Body, Devices};
use crate::tabulate::Written;

/// Where the items of a work item go.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// It walks one index, and its one item goes to that index.
    ByIndex,
    /// It walks a run, and its one item goes to the run's number.
    ByRun,
    /// It walks a run, for whose items there is room, and notes how many there were.
    Counted,
    /// It walks a run, collects the items on the heap, and notes where.
    OnHeap,
}

/// The indices of one launch.
#[derive(Clone, Copy)]
pub(super) struct Batch {
    pub(super) start: usize,
    pub(super) len: usize,
    /// The most indices of a run.
    pub(super) run_len: usize,
    pub(super) runs: usize,
}

/// What a run has made: a number of items, or the parts of a `Vec`.
#[derive(Clone, Copy, Default)]
pub(super) struct Note {
    pub(super) len: usize,
    pub(super) address: usize,
    pub(super) capacity: usize,
}

/// The room for items, the notes, and the batch.
pub(super) type Inputs<T> = (Written<T>, Written<Note>, ByValue<Batch>);

pub(super) struct Kernel<I>(pub(super) I);

// SAFETY: threads may share an iterator to walk it.
unsafe impl<I: ParallelIterator> Sync for Kernel<I> {}

/// The indices of one lane of a block. All lanes count the same rows, so that vector code needs no masks.
struct Lane {
    rows: Range<usize>,
    lane: usize,
    lanes: usize,
}

impl Iterator for Lane {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let row = self.rows.start;
        if row >= self.rows.end {
            return None;
        }
        // SAFETY: a loop would take centuries to get near the greatest index.
        unsafe {
            self.rows.start = row.unchecked_add(self.lanes);
            Some(row.unchecked_add(self.lane))
        }
    }
}

impl<I: ParallelIterator> Kernel<I> {
    /// Items with a destructor are counted, so that they can be dropped after a fault.
    pub(super) const MODE: Mode = match I::FORM {
        Form { yields: Yield::Any, .. } => Mode::OnHeap,
        _ if needs_drop::<I::Item>() => Mode::Counted,
        Form { yields: Yield::AtMostOne, .. } => Mode::Counted,
        Form { folds: 0, .. } => Mode::ByIndex,
        _ => Mode::ByRun,
    };

    /// Whether an index without an item writes zeros, which the next overwrites. A small store costs less than
    /// a branch that is hard to predict.
    const WRITES_GAPS: bool = matches!(Self::MODE, Mode::Counted)
        && I::FORM.has_one_item_at_most()
        && !needs_drop::<I::Item>()
        && size_of::<I::Item>() <= 16;

    /// The items that there is room for in each run.
    #[inline(always)]
    pub(super) fn room(batch: &Batch) -> usize {
        match Self::MODE {
            Mode::OnHeap => 0,
            _ if I::FORM.folds > 0 => 1,
            _ => batch.run_len,
        }
    }

    /// Walks `indices`, and writes the items from `out` on.
    #[inline(always)]
    unsafe fn write(
        &self,
        indices: impl Iterator<Item = usize>,
        out: *mut I::Item,
        note: *mut Note,
    ) {
        // SAFETY: the caller gives indices that nobody else walks, room for their items, and in the modes
        // that have one a note.
        unsafe {
            if const { matches!(Self::MODE, Mode::OnHeap) } {
                let push = |mut all: Vec<_>, item| {
                    all.push(item);
                    Continue(all)
                };
                let mut all = ManuallyDrop::new(ended(self.0.walk(indices, Vec::new(), push)));
                let address = all.as_mut_ptr().expose_provenance();
                note.write(Note { len: all.len(), address, capacity: all.capacity() });
            } else if const { Self::WRITES_GAPS } {
                let mut count = 0;
                for index in indices {
                    let put = |_, item| Continue((MaybeUninit::new(item), 1));
                    let (item, kept) =
                        ended(self.0.walk(once(index), (MaybeUninit::zeroed(), 0), put));
                    out.add(count).cast::<MaybeUninit<I::Item>>().write(item);
                    count = count.unchecked_add(kept);
                }
                (*note).len = count;
            } else {
                let put = |count: usize, item| {
                    out.add(count).write(item);
                    if needs_drop::<I::Item>() {
                        (*note).len = count.unchecked_add(1);
                    }
                    Continue(count.unchecked_add(1))
                };
                let count = ended(self.0.walk(indices, 0, put));
                if const { matches!(Self::MODE, Mode::Counted) } {
                    (*note).len = count;
                }
            }
        }
    }

    /// The indices of a block of `lanes` runs. Those that fill no whole row are a last block of their own.
    #[inline(always)]
    fn block(batch: &Batch, number: usize, lanes: usize) -> Range<usize> {
        let (size, whole) = (batch.run_len.wrapping_mul(lanes), batch.len / lanes * lanes);
        let first = number.wrapping_mul(size).min(whole);
        let end = if first == whole { batch.len } else { first.wrapping_add(size).min(whole) };
        batch.start.wrapping_add(first)..batch.start.wrapping_add(end)
    }

    /// Runs some blocks of a batch as host code.
    ///
    /// # Safety
    ///
    /// As for a launch, and no block may be run twice.
    #[inline(never)]
    pub(super) unsafe fn run_on_host(
        &self,
        blocks: Range<usize>,
        out: *mut I::Item,
        notes: *mut Note,
        batch: Batch,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            if const { matches!(Self::MODE, Mode::ByIndex) } {
                let indices = batch.start + blocks.start..batch.start + blocks.end;
                return self.write(indices, out.add(blocks.start), notes);
            }
            for number in blocks {
                match I::lanes(true) {
                    1 => self.write(
                        Self::block(&batch, number, 1),
                        out.add(number * Self::room(&batch)),
                        notes.wrapping_add(number),
                    ),
                    lanes => self
                        .0
                        .walk_block(Self::block(&batch, number, lanes), out.add(number * lanes)),
                }
            }
        }
    }
}

impl<I: ParallelIterator> Body<Inputs<I::Item>> for Kernel<I> {
    const IS_LOOP: bool = true;
    const DEVICES: Devices = if I::TEAM.0 > 0 { Devices::Cpu } else { Devices::All };
    type Results = I::Item;

    #[inline(always)]
    fn run(&self, (out, notes, batch): (*mut [I::Item], *mut [Note], Batch)) {
        let (x, out, notes) = (warpway_global_id(0), out.cast::<I::Item>(), notes.cast::<Note>());
        // SAFETY: each work item has its own indices, its own room and its own note.
        unsafe {
            if const { matches!(Self::MODE, Mode::ByIndex) } {
                if x < batch.len {
                    self.write(once(batch.start.unchecked_add(x)), out.add(x), notes);
                }
            } else {
                // The grid has a row for each block, or if a block is one run, only one row.
                let lanes = I::lanes(false);
                let (number, lane) = if lanes == 1 { (x, 0) } else { (warpway_global_id(1), x) };
                let run = number.wrapping_mul(lanes).wrapping_add(lane);
                if (lane < lanes) & (run < batch.runs) {
                    let mut rows = Self::block(&batch, number, lanes);
                    if lanes > 1 && lane >= rows.end.wrapping_sub(rows.start) {
                        rows.end = rows.start;
                    }
                    let indices = Lane { rows, lane, lanes };
                    self.write(
                        indices,
                        out.add(run.unchecked_mul(Self::room(&batch))),
                        notes.wrapping_add(run),
                    );
                }
            }
        }
    }
}
