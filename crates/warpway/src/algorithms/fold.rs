//! The stages of reductions and scans.
//!
//! Both forms combine values in one order, which depends only on their number and their size. Within a piece,
//! runs of 16 values are combined from left to right, then blocks of 16 such runs, then the blocks. The totals of
//! the pieces are one more piece. So a scan reads its input twice, and no group ever waits for another.
//!
//! Without floats that order cannot matter, and one item goes from left to right, which LLVM can vectorise.

use std::ops::Range;

use super::pass::{In, Out, Pass, Value, piece_of};
use super::team::{Cells, FULL, RUN, Team, shared_for, team_for};
use super::work::{Job, Loaned, Stage, Work};
use crate::Result;

pub(super) const BLOCK: usize = RUN * RUN;

/// What is to be combined.
pub(super) trait Fold: Job + Sized {
    type Value: Copy;
    /// The buffers of `item` and `emit`.
    type Buffers: Pass;
    /// Whether making an item runs code of the user's.
    const HAS_CLOSURES: bool;
    /// Whether the order in which values are combined cannot matter.
    const IS_EXACT: bool;

    /// # Safety
    ///
    /// The index must be one of the items', and be given once unless nobody could tell.
    unsafe fn item(&self, buffers: Self::Buffers, index: usize) -> Self::Value;

    fn combine(&self, left: Self::Value, right: Self::Value) -> Self::Value;

    /// Takes a result of a scan.
    ///
    /// # Safety
    ///
    /// The index must be one of the items', and be given once.
    unsafe fn emit(&self, _buffers: Self::Buffers, _index: usize, _total: Self::Value) {}

    /// The total of some items, by one work item.
    ///
    /// # Safety
    ///
    /// As for `item`, and the range must not be empty.
    #[inline(always)]
    unsafe fn total(&self, buffers: Self::Buffers, range: Range<usize>) -> Self::Value {
        // SAFETY: the caller's promise.
        total_alone(self, range, |index| unsafe { self.item(buffers, index) })
    }

    /// Their scan, after `carry`.
    ///
    /// # Safety
    ///
    /// The same, and as for `emit`.
    #[inline(always)]
    unsafe fn scan(&self, buffers: Self::Buffers, range: Range<usize>, carry: Option<Self::Value>) {
        // SAFETY: the caller's promise.
        unsafe {
            scan_alone(
                self,
                range,
                carry,
                |index| self.item(buffers, index),
                |index, it| self.emit(buffers, index, it),
                |_| None,
            )
        }
    }
}

/// So many values, in pieces of `size`.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub(super) len: usize,
    pub(super) size: usize,
}

impl Cut {
    /// With enough pieces to fill a GPU, and few enough for one team to combine their totals.
    fn of<J: Fold>(work: &Work<'_>, len: usize) -> Cut {
        let unit = if team_for::<J::Value>(0) > 0 { FULL * RUN } else { RUN };
        let pieces = if J::IS_EXACT && work.is_cpu() { 16 * work.threads() } else { 2048 };
        Cut { len, size: len.div_ceil(pieces).next_multiple_of(unit).max(unit) }
    }

    fn whole(len: usize) -> Cut {
        Cut { len, size: len }
    }

    pub(super) fn pieces(self) -> usize {
        self.len.div_ceil(self.size)
    }
}

#[inline(always)]
fn after<J: Fold>(job: &J, earlier: Option<J::Value>, value: J::Value) -> J::Value {
    match earlier {
        Some(earlier) => job.combine(earlier, value),
        None => value,
    }
}

/// Combines `count` values, which is not 0, from left to right, and shows `each` the total so far.
#[inline(always)]
fn in_turn<J: Fold>(
    job: &J,
    count: usize,
    value: impl Fn(usize) -> J::Value,
    each: impl Fn(usize, J::Value),
) -> J::Value {
    let mut total = value(0);
    each(0, total);
    for turn in 1..count {
        total = job.combine(total, value(turn));
        each(turn, total);
    }
    total
}

#[inline(always)]
pub(super) fn total_alone<J: Fold>(
    job: &J,
    range: Range<usize>,
    value: impl Fn(usize) -> J::Value,
) -> J::Value {
    let stretch = |start: usize, len| in_turn(job, len, |turn| value(start + turn), |_, _| ());
    if J::IS_EXACT {
        return stretch(range.start, range.end - range.start);
    }
    let (mut start, mut total, mut in_block) = (range.start, None, None);
    loop {
        let run = if range.end - start >= RUN {
            stretch(start, RUN)
        } else {
            stretch(start, range.end - start)
        };
        let so_far = after(job, in_block, run);
        start += RUN;
        match (start - range.start) % BLOCK {
            _ if start >= range.end => return after(job, total, so_far),
            0 => (total, in_block) = (Some(after(job, total, so_far)), None),
            _ => in_block = Some(so_far),
        }
    }
}

/// `shortcut` may give the total of the run at an index, if nothing need be emitted for that.
#[inline(always)]
pub(super) fn scan_alone<J: Fold>(
    job: &J,
    range: Range<usize>,
    mut carry: Option<J::Value>,
    value: impl Fn(usize) -> J::Value,
    emit: impl Fn(usize, J::Value),
    shortcut: impl Fn(usize) -> Option<J::Value>,
) {
    let (mut start, mut in_block) = (range.start, None);
    if J::IS_EXACT {
        let mut total = after(job, carry, value(start));
        emit(start, total);
        let mut step = |index| {
            // SAFETY: the first has been taken. Some items look at the one before them, unless they are the first.
            unsafe { std::hint::assert_unchecked(index > 0) };
            total = job.combine(total, value(index));
            emit(index, total);
        };
        // LLVM does not unroll a loop of unknown length for every processor.
        start += 1;
        while range.end - start >= 8 {
            // SAFETY: these indices lie within the range.
            (0..8).for_each(|turn| step(unsafe { start.unchecked_add(turn) }));
            start += 8;
        }
        (start..range.end).for_each(step);
        return;
    }
    while start < range.end {
        let before = in_block.map(|in_block| after(job, carry, in_block)).or(carry);
        let value = |turn| value(start + turn);
        let quick = if range.end - start >= RUN { shortcut(start) } else { None };
        let total = quick.unwrap_or_else(|| match (before, range.end - start) {
            (Some(before), RUN..) => {
                in_turn(job, RUN, value, |turn, it| emit(start + turn, job.combine(before, it)))
            }
            (_, left) => in_turn(job, left.min(RUN), value, |turn, it| {
                emit(start + turn, after(job, before, it))
            }),
        });
        let so_far = after(job, in_block, total);
        start += RUN;
        match (start - range.start) % BLOCK {
            0 => (carry, in_block) = (Some(after(job, carry, so_far)), None),
            _ => in_block = Some(so_far),
        }
    }
}

/// Works through a piece, and returns its total, with `carry` before that. With `emit` it scans.
///
/// # Safety
///
/// The whole team must call this, with the shared memory of `shared_for`.
#[inline(always)]
unsafe fn fold_together<J: Fold>(
    job: &J,
    mut team: Team,
    range: Range<usize>,
    mut carry: Option<J::Value>,
    value: impl Fn(usize) -> J::Value,
    emit: Option<impl Fn(usize, J::Value)>,
) -> Option<J::Value> {
    let (tile, totals): (Cells<J::Value>, Cells<J::Value>) =
        (team.cells(team.tile()), team.cells(team.size));
    let mut start = range.start;
    // SAFETY: between two barriers, each cell is used by one item, or only read.
    unsafe {
        while start < range.end {
            let len = (range.end - start).min(team.tile());
            let (own, runs) = (team.run(len), len.div_ceil(RUN));
            team.across(len, |_, index| tile.set(index, value(start + index)));
            team.meet();
            if !own.is_empty() {
                let keep =
                    |turn, total| emit.iter().for_each(|_| tile.set(own.start + turn, total));
                totals.set(
                    team.own,
                    in_turn(job, own.len(), |turn| tile.get(own.start + turn), keep),
                );
            }
            team.scan_blocks(totals, runs, |left, right| job.combine(left, right));
            // Every item of a scan needs the carry, and in a reduction only the first.
            let (mut before, blocks) =
                (None, if emit.is_some() || team.own == 0 { runs.div_ceil(RUN) } else { 0 });
            for block in 0..blocks {
                before = if block == team.own / RUN { carry } else { before };
                carry = Some(after(job, carry, totals.get(runs.min((block + 1) * RUN) - 1)));
            }
            if let Some(emit) = &emit {
                if !team.own.is_multiple_of(RUN) && !own.is_empty() {
                    before = Some(after(job, before, totals.get(team.own - 1)));
                }
                if let Some(before) = before {
                    own.for_each(|index| tile.set(index, job.combine(before, tile.get(index))));
                }
                team.meet();
                team.across(len, |_, index| emit(start + index, tile.get(index)));
            }
            start += team.tile();
        }
    }
    carry
}

/// Writes the total of each piece. It takes the first values from the buffer, as far as that goes, in place of
/// the items. If there is room to keep the items, it does.
pub(super) struct Totals;

impl<J: Fold> Stage<J> for Totals {
    type Pass = (Value<Cut>, J::Buffers, In<J::Value>, Out<J::Value>, Out<J::Value>);
    const TEAM: usize = team_for::<J::Value>(0);
    const SHARED: (usize, usize) = shared_for::<J::Value>(<Self as Stage<J>>::TEAM, 0);

    #[inline(always)]
    unsafe fn alone(
        job: &J,
        piece: usize,
        pass @ (Value(cut), buffers, stored, kept, totals): Self::Pass,
    ) {
        let range = piece_of(cut.len, cut.size, piece);
        // SAFETY: the caller's promise.
        unsafe {
            let total = match stored.len() | kept.len() {
                0 => job.total(buffers, range),
                _ => total_alone(job, range, |index| Totals::value(job, pass, index)),
            };
            totals.set(piece, total);
        }
    }

    #[inline(always)]
    unsafe fn together(
        job: &J,
        team: Team,
        piece: usize,
        pass @ (Value(cut), .., totals): Self::Pass,
    ) {
        let range = piece_of(cut.len, cut.size, piece);
        // SAFETY: the caller's promise.
        unsafe {
            let total = fold_together(
                job,
                team,
                range,
                None,
                |index| Totals::value(job, pass, index),
                None::<fn(_, _)>,
            );
            total.into_iter().for_each(|total| totals.set(piece, total));
        }
    }
}

impl Totals {
    #[inline(always)]
    unsafe fn value<J: Fold>(
        job: &J,
        (_, buffers, stored, kept, _): <Totals as Stage<J>>::Pass,
        index: usize,
    ) -> J::Value {
        // SAFETY: as for the stage.
        unsafe {
            if index < stored.len() {
                return stored.get(index);
            }
            let value = job.item(buffers, index);
            if J::HAS_CLOSURES && index < kept.len() {
                kept.set(index, value);
            }
            value
        }
    }
}

/// Scans each piece, after the carry for it. It takes
/// values from the buffer as [`Totals`] does, and if there is room for the results, they go there.
struct Scan;

/// The carry of the first piece, if it has one, and those of the others.
type Carries<T> = (In<T>, In<T>);

impl<J: Fold> Stage<J> for Scan {
    type Pass = (Value<Cut>, J::Buffers, In<J::Value>, Carries<J::Value>, Out<J::Value>);
    const TEAM: usize = <Totals as Stage<J>>::TEAM;
    const SHARED: (usize, usize) = <Totals as Stage<J>>::SHARED;

    #[inline(always)]
    unsafe fn alone(
        job: &J,
        piece: usize,
        (Value(cut), buffers, stored, carries, out): Self::Pass,
    ) {
        let range = piece_of(cut.len, cut.size, piece);
        // SAFETY: the caller's promise.
        unsafe {
            let (carry, emit) =
                (carry(carries, piece), |index, total| job.emit(buffers, index, total));
            match (range.start < stored.len(), out.len()) {
                (false, _) => job.scan(buffers, range, carry),
                (true, 0) if J::HAS_CLOSURES => {
                    scan_alone(job, range, carry, |index| stored.get(index), emit, |_| None)
                }
                _ => scan_alone(
                    job,
                    range,
                    carry,
                    |index| stored.get(index),
                    |index, total| out.set(index, total),
                    |_| None,
                ),
            }
        }
    }

    #[inline(always)]
    unsafe fn together(
        job: &J,
        team: Team,
        piece: usize,
        (Value(cut), buffers, stored, carries, out): Self::Pass,
    ) {
        let range = piece_of(cut.len, cut.size, piece);
        // SAFETY: the caller's promise.
        unsafe {
            let is_stored = range.start < stored.len();
            let value =
                |index| if is_stored { stored.get(index) } else { job.item(buffers, index) };
            let emit = |index, total| {
                if out.len() > 0 { out.set(index, total) } else { job.emit(buffers, index, total) }
            };
            fold_together(job, team, range, carry(carries, piece), value, Some(emit));
        }
    }
}

#[inline(always)]
unsafe fn carry<T: Copy>((first, later): Carries<T>, piece: usize) -> Option<T> {
    // SAFETY: there is one for each piece but the first.
    unsafe {
        if piece == 0 {
            (first.len() > 0).then(|| first.get(0))
        } else {
            Some(later.get(piece - 1))
        }
    }
}

/// Writes the total of `len` items, which is not 0, to the first element of `out`.
///
/// # Safety
///
/// There must be so many, with these buffers.
pub(super) unsafe fn reduce<J: Fold>(
    work: &mut Work<'_>,
    job: &mut Loaned<'_, J>,
    len: usize,
    buffers: J::Buffers,
    out: Out<J::Value>,
) -> Result<()> {
    let (cut, none) = (Cut::of::<J>(work, len), Out::none());
    let totals = if cut.pieces() == 1 { out } else { work.temporary(cut.pieces())? };
    // SAFETY: the caller's promise, and there is room for each total.
    unsafe {
        work.run::<Totals, J>(job, cut.pieces(), (Value(cut), buffers, In::none(), none, totals))?;
        match cut.pieces() {
            1 => Ok(()),
            count => work.run::<Totals, J>(
                job,
                1,
                (Value(Cut::whole(count)), buffers, totals.read(), none, out),
            ),
        }
    }
}

/// A scan that lacks only its last stage.
pub(super) struct Prepared<T> {
    cut: Cut,
    first: In<T>,
    kept: In<T>,
    /// The total at the end of each piece, or of each but the last.
    pub(super) carries: In<T>,
}

impl<T: Copy> Prepared<T> {
    /// Works out the carries of `len` items, which is not 0, and if asked also the total of all.
    ///
    /// # Safety
    ///
    /// There must be so many, with these buffers.
    pub(super) unsafe fn new<J: Fold<Value = T>>(
        work: &mut Work<'_>,
        job: &mut Loaned<'_, J>,
        (len, first): (usize, In<T>),
        buffers: J::Buffers,
        needs_total: bool,
    ) -> Result<Prepared<T>> {
        let cut = Cut::of::<J>(work, len);
        let count = cut.pieces() - usize::from(!needs_total);
        if count == 0 {
            return Ok(Prepared { cut, first, kept: In::none(), carries: In::none() });
        }
        let may_repeat = !J::HAS_CLOSURES || work.may_repeat::<Totals, J>()?;
        let kept = work.temporary(if may_repeat { 0 } else { len.min(count * cut.size) })?;
        let (totals, carries) = (work.temporary(count)?, work.temporary(count)?);
        // SAFETY: the caller's promise, and there is room for each total.
        unsafe {
            work.run::<Totals, J>(job, count, (Value(cut), buffers, In::none(), kept, totals))?;
            let start = (first, In::none());
            work.run::<Scan, J>(
                job,
                1,
                (Value(Cut::whole(count)), buffers, totals.read(), start, carries),
            )?;
        }
        Ok(Prepared { cut, first, kept: kept.read(), carries: carries.read() })
    }

    /// Emits the results.
    ///
    /// # Safety
    ///
    /// The job must be the same, and the buffers must have room.
    pub(super) unsafe fn finish<J: Fold<Value = T>>(
        self,
        work: &mut Work<'_>,
        job: &mut Loaned<'_, J>,
        buffers: J::Buffers,
    ) -> Result<()> {
        let pass = (Value(self.cut), buffers, self.kept, (self.first, self.carries), Out::none());
        // SAFETY: the caller's promise.
        unsafe { work.run::<Scan, J>(job, self.cut.pieces(), pass) }
    }
}

/// Scans `len` items, after `first` if there is one.
///
/// # Safety
///
/// There must be so many, with these buffers.
pub(super) unsafe fn scan<J: Fold>(
    work: &mut Work<'_>,
    job: &mut Loaned<'_, J>,
    len: usize,
    first: In<J::Value>,
    buffers: J::Buffers,
) -> Result<()> {
    match len {
        0 => Ok(()),
        // SAFETY: the caller's promise.
        _ => unsafe {
            Prepared::new(work, job, (len, first), buffers, false)?.finish(work, job, buffers)
        },
    }
}

/// Gives each of some counts with all before it added.
pub(super) struct Ends;

impl Job for Ends {
    type Name = Ends;
}

impl Fold for Ends {
    type Value = usize;
    type Buffers = (In<usize>, Out<usize>);
    const HAS_CLOSURES: bool = false;
    const IS_EXACT: bool = true;

    #[inline(always)]
    unsafe fn item(&self, (counts, _): Self::Buffers, index: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { counts.get(index) }
    }

    #[inline(always)]
    fn combine(&self, left: usize, right: usize) -> usize {
        left.wrapping_add(right)
    }

    #[inline(always)]
    unsafe fn emit(&self, (_, ends): Self::Buffers, index: usize, total: usize) {
        // SAFETY: the caller's promise.
        unsafe { ends.set(index, total) }
    }
}

/// Scans all the values as one piece, for when they are few.
///
/// # Safety
///
/// There must be `len` of them, which is not 0, with these buffers.
pub(super) unsafe fn scan_few<J: Fold>(
    work: &mut Work<'_>,
    job: &J,
    len: usize,
    buffers: J::Buffers,
) -> Result<()> {
    let whole =
        Prepared { cut: Cut::whole(len), first: In::none(), kept: In::none(), carries: In::none() };
    // SAFETY: the caller's promise.
    unsafe { whole.finish(work, &mut Loaned::new(job), buffers) }
}
