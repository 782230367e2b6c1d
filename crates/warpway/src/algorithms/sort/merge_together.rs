//! How a team sorts and merges a tile. It writes global memory only after its last comparison.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::merge::{Order, taken_from_left};
use super::merge_alone::insert_all;
use crate::algorithms::pass::{In, Out};
use crate::algorithms::team::{Cells, RUN, Team};

/// The first `len` cells hold pairs of sorted runs. This item's run lies in the pair with these borders.
///
/// # Safety
///
/// The whole team must call this, and all items of a pair with the same borders.
#[inline(always)]
unsafe fn merge_cells<J: Order>(
    job: &J,
    team: Team,
    (tile, borders): (Cells<J::Element>, Cells<u32>),
    [start, middle, end]: [usize; 3],
    len: usize,
) {
    let (own, mut merged) = (team.run(len), [MaybeUninit::uninit(); RUN]);
    let run = |start: usize, end: usize| (move |index| tile.place(start + index), end - start);
    // SAFETY: between two barriers, each cell is used by one item, or only read. Each item keeps within its borders.
    unsafe {
        team.meet();
        let first = if own.is_empty() {
            0
        } else {
            taken_from_left(job, run(start, middle), run(middle, end), own.start - start)
        };
        borders.set(team.own, first as u32);
        team.meet();
        if !own.is_empty() {
            let last =
                if own.end == end { middle - start } else { borders.get(team.own + 1) as usize };
            J::check(last.wrapping_sub(first) <= own.len());
            let (mut left, left_end) = (start + first, start + last);
            let (mut right, right_end) =
                (middle + (own.start - start - first), middle + (own.end - start - last));
            for (turn, next) in merged.iter_mut().enumerate() {
                if turn < own.len() {
                    let takes_right = left == left_end
                        || right < right_end
                            && job.is_less(&*tile.place(right), &*tile.place(left));
                    next.write(tile.get(if takes_right { right } else { left }));
                    (left, right) =
                        (left + usize::from(!takes_right), right + usize::from(takes_right));
                }
            }
        }
        team.meet();
        for (turn, next) in merged.iter().enumerate() {
            if turn < own.len() {
                tile.set(own.start + turn, next.assume_init());
            }
        }
    }
}

/// # Safety
///
/// The whole team must call this, with a range of at most a tile that no other uses.
#[inline(always)]
pub(super) unsafe fn sort_tile<J: Order>(
    job: &J,
    mut team: Team,
    values: Out<J::Element>,
    range: Range<usize>,
) {
    let (cells @ (tile, _), len) =
        ((team.cells(team.tile()), team.cells(team.size)), range.end - range.start);
    // SAFETY: the caller's promise.
    unsafe {
        team.across(len, |_, index| tile.set(index, values.read().get(range.start + index)));
        team.meet();
        let own = team.run(len);
        insert_all(job, |index| tile.place(own.start + index), own.len());
        let mut run = RUN;
        while run < len {
            let start = own.start & !(2 * run - 1);
            merge_cells(
                job,
                team,
                cells,
                [start, len.min(start + run), len.min(start + 2 * run)],
                len,
            );
            run *= 2;
        }
        team.meet();
        team.across(len, |_, index| values.set(range.start + index, tile.get(index)));
    }
}

/// Merges two parts of `from`, which are at most a tile together, to `to` from `start` on.
///
/// # Safety
///
/// The whole team must call this, and no other may write those places.
#[inline(always)]
pub(super) unsafe fn merge<J: Order>(
    job: &J,
    mut team: Team,
    from: In<J::Element>,
    [left, right]: [Range<usize>; 2],
    to: Out<J::Element>,
    start: usize,
) {
    let cells @ (tile, _) = (team.cells(team.tile()), team.cells(team.size));
    let middle = left.end - left.start;
    let len = middle + (right.end - right.start);
    // SAFETY: the caller's promise.
    unsafe {
        team.across_from(left.start, middle, |index| tile.set(index, from.get(left.start + index)));
        team.across_from(right.start, len - middle, |index| {
            tile.set(middle + index, from.get(right.start + index))
        });
        merge_cells(job, team, cells, [0, middle, len], len);
        team.meet();
        team.across(len, |_, index| to.set(start + index, tile.get(index)));
    }
}
