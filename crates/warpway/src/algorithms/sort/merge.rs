//! A stable merge sort. One stage sorts tiles, and then each pass merges the sorted runs in twos.
//!
//! A pass cuts its output into pieces. Its first stage finds, by bisection, where in the two runs each piece starts,
//! and the second merges each piece between those borders. If the order is not total, two borders may cross, which is
//! a fault. Otherwise each element has exactly one piece, whatever the comparisons say.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::Range;

use super::settle::in_passes;
use super::{merge_alone, merge_together};
use crate::Result;
use crate::algorithms::pass::{In, Out, Value, piece_of};
use crate::algorithms::team::{RUN, Team, shared_for, team_for};
use crate::algorithms::work::{Job, Loaned, Stage, Work};
use crate::linked::Devices;

/// How elements are compared.
pub(crate) trait Order: Job {
    type Element: Copy;
    const DEVICES: Devices = Devices::All;

    fn is_less(&self, a: &Self::Element, b: &Self::Element) -> bool;

    #[inline(always)]
    fn check(is_consistent: bool) {
        assert!(is_consistent, "the comparison of a sort does not implement a total order");
    }
}

pub(super) struct Compared<T, F, const IS_BY_KEY: bool> {
    compare: F,
    elements: PhantomData<T>,
}

impl<T, F, const IS_BY_KEY: bool> Compared<T, F, IS_BY_KEY> {
    pub(super) fn new(compare: F) -> Self {
        Compared { compare, elements: PhantomData }
    }
}

impl<T, F, const IS_BY_KEY: bool> Job for Compared<T, F, IS_BY_KEY> {
    type Name = F;
}

impl<T: Copy, F: Fn(&T, &T) -> Ordering, const IS_BY_KEY: bool> Order
    for Compared<T, F, IS_BY_KEY>
{
    type Element = T;

    #[inline(always)]
    fn is_less(&self, a: &T, b: &T) -> bool {
        (self.compare)(a, b).is_lt()
    }

    #[inline(always)]
    fn check(is_consistent: bool) {
        match IS_BY_KEY {
            true => assert!(is_consistent, "the keys of `sort_by_key` do not have a total order"),
            false => {
                assert!(is_consistent, "the comparison of a sort does not implement a total order")
            }
        }
    }
}

/// How many of the first `count` merged elements come from the left run. `left` and `right` give the places of the
/// runs' elements.
///
/// # Safety
///
/// The runs must have these lengths, and together at least `count`.
#[inline(always)]
pub(super) unsafe fn taken_from_left<J: Order>(
    job: &J,
    (left, left_len): (impl Fn(usize) -> *mut J::Element, usize),
    (right, right_len): (impl Fn(usize) -> *mut J::Element, usize),
    count: usize,
) -> usize {
    let (mut low, mut high) = (count.saturating_sub(right_len), count.min(left_len));
    while low < high {
        let middle = low.midpoint(high);
        // SAFETY: both indices lie within their runs.
        match unsafe { job.is_less(&*right(count - middle - 1), &*left(middle)) } {
            true => high = middle,
            false => low = middle + 1,
        }
    }
    low
}

/// Sorts each tile where it is. With room for them, it only writes for each whether it is in order, also with the
/// element before it.
pub(crate) struct Tiles;

impl<J: Order> Stage<J> for Tiles {
    type Pass = (Out<J::Element>, Out<bool>);
    const DEVICES: Devices = J::DEVICES;
    const TEAM: usize = team_for::<J::Element>(0);
    const SHARED: (usize, usize) = shared_for::<J::Element>(<Self as Stage<J>>::TEAM, 0);

    #[inline(always)]
    unsafe fn alone(job: &J, piece: usize, (values, in_order): Self::Pass) {
        let range = piece_of(values.len(), merge_alone::tile::<J::Element>(), piece);
        // SAFETY: the tile is this item's, unless nobody writes.
        unsafe {
            match in_order.len() {
                0 => merge_alone::sort_tile(job, values.place(range.start), range.len()),
                _ => {
                    let start = range.start.saturating_sub(1);
                    in_order.set(
                        piece,
                        merge_alone::is_sorted(job, values.place(start), range.end - start),
                    );
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn together(job: &J, team: Team, piece: usize, (values, _): Self::Pass) {
        // SAFETY: the tile is this team's.
        unsafe {
            merge_together::sort_tile(job, team, values, piece_of(values.len(), team.tile(), piece))
        }
    }
}

/// The length of the sorted runs, and that of a piece, which divides twice that. Both are powers of two.
#[derive(Clone, Copy)]
struct Lengths {
    run: usize,
    piece: usize,
}

impl Lengths {
    /// The two runs that a piece is merged from.
    #[inline(always)]
    fn runs(self, len: usize, piece: usize) -> [Range<usize>; 2] {
        let start = (piece * self.piece) & !(2 * self.run - 1);
        let middle = len.min(start + self.run);
        [start..middle, middle..len.min(middle + self.run)]
    }
}

/// Writes for each piece how many elements of its left run come before it.
struct Borders;

impl<J: Order> Stage<J> for Borders {
    type Pass = (Value<Lengths>, In<J::Element>, Out<usize>);
    const DEVICES: Devices = J::DEVICES;

    #[inline(always)]
    unsafe fn alone(job: &J, piece: usize, (Value(lengths), from, borders): Self::Pass) {
        let [left, right] = lengths.runs(from.len(), piece);
        let run =
            |run: Range<usize>| (move |index| from.place(run.start + index), run.end - run.start);
        // SAFETY: the piece starts within the two runs.
        unsafe {
            borders.set(
                piece,
                taken_from_left(
                    job,
                    run(left.clone()),
                    run(right),
                    piece * lengths.piece - left.start,
                ),
            )
        }
    }
}

/// Merges each piece.
struct Merge;

impl Merge {
    /// What a piece takes of each run, and where it starts.
    #[inline(always)]
    unsafe fn parts<J: Order>(
        piece: usize,
        (Value(lengths), from, borders, _): <Merge as Stage<J>>::Pass,
    ) -> ([Range<usize>; 2], usize) {
        let ([left, right], own) =
            (lengths.runs(from.len(), piece), piece_of(from.len(), lengths.piece, piece));
        // SAFETY: there is a border for each piece.
        let (first, end) = unsafe {
            (
                borders.get(piece),
                if own.end == right.end { left.end - left.start } else { borders.get(piece + 1) },
            )
        };
        J::check(end.wrapping_sub(first) <= own.end - own.start);
        let in_right = |place: usize, taken: usize| right.start + (place - left.start - taken);
        (
            [
                left.start + first..left.start + end,
                in_right(own.start, first)..in_right(own.end, end),
            ],
            own.start,
        )
    }
}

impl<J: Order> Stage<J> for Merge {
    type Pass = (Value<Lengths>, In<J::Element>, In<usize>, Out<J::Element>);
    const DEVICES: Devices = J::DEVICES;
    const TEAM: usize = <Tiles as Stage<J>>::TEAM;
    const SHARED: (usize, usize) = <Tiles as Stage<J>>::SHARED;

    #[inline(always)]
    unsafe fn alone(job: &J, piece: usize, pass @ (_, from, _, to): Self::Pass) {
        // SAFETY: the parts lie within the runs, and fill the piece.
        unsafe {
            let ([left, right], start) = Merge::parts::<J>(piece, pass);
            let span = |part: Range<usize>| (from.place(part.start), part.end - part.start);
            merge_alone::merge(job, span(left), span(right), to.place(start));
        }
    }

    #[inline(always)]
    unsafe fn together(job: &J, team: Team, piece: usize, pass @ (_, from, _, to): Self::Pass) {
        // SAFETY: as above.
        unsafe {
            let (parts, start) = Merge::parts::<J>(piece, pass);
            merge_together::merge(job, team, from, parts, to, start);
        }
    }
}

/// Sorts `values`, without a wait.
///
/// # Safety
///
/// They must be values, unless an earlier stage has faulted.
pub(crate) unsafe fn sort<J: Order>(
    work: &mut Work<'_>,
    job: &mut Loaned<'_, J>,
    values: Out<J::Element>,
) -> Result<()> {
    let (tile, longest_piece) = match <Tiles as Stage<J>>::TEAM {
        _ if work.is_cpu() => (merge_alone::tile::<J::Element>(), 1 << 14),
        0 => (merge_alone::tile::<J::Element>(), RUN),
        team => (team * RUN, team * RUN),
    };
    let (len, tiles) = (values.len(), values.len().div_ceil(tile));
    // SAFETY: the caller's promise, and each stage has room for what it writes. The CPU's memory is the host's.
    unsafe {
        if work.is_cpu() && tiles > 1 {
            let in_order = work.temporary(tiles)?;
            work.run::<Tiles, J>(job, tiles, (values, in_order))?;
            if (0..tiles).all(|tile| in_order.read().get(tile)) {
                return Ok(());
            }
        }
        let passes = tiles.next_power_of_two().ilog2() as usize;
        let sides = [values, work.temporary(if passes > 0 { len } else { 0 })?];
        let borders = work.temporary(len.div_ceil(longest_piece.min(2 * tile)))?;
        work.run::<Tiles, J>(job, tiles, (values, Out::none()))?;
        in_passes(work, sides, passes, |work, number, side| {
            let (run, from) = (tile << number, sides[side].read());
            let lengths = Value(Lengths { run, piece: longest_piece.min(2 * run) });
            let pieces = len.div_ceil(lengths.0.piece);
            work.run::<Borders, J>(job, pieces, (lengths, from, borders))?;
            work.run::<Merge, J>(job, pieces, (lengths, from, borders.read(), sides[1 - side]))
        })
    }
}

/// The same, by a function that borrows nothing.
///
/// # Safety
///
/// As for [`sort`].
pub(in crate::algorithms) unsafe fn sort_plain<T: Copy>(
    work: &mut Work<'_>,
    values: Out<T>,
    compare: impl Fn(&T, &T) -> Ordering,
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { sort(work, &mut Loaned::new(&Compared::<T, _, false>::new(compare)), values) }
}
