//! The stages that move chosen items to the front, in their order, and drop the others or put them behind.
//!
//! The first stage packs the chosen items of each piece together and counts them, a scan of the counts says where
//! they go, and the last stage moves them there. A team that has chosen most of its items moves fewer bytes if it
//! makes them again instead, so it does if nobody could tell.

use std::mem::MaybeUninit;

use super::fold::{Ends, scan_few};
use super::pass::{In, Out, Pass, Value, piece_of};
use super::row::{ROW, answers, take_first};
use super::team::{Cells, RUN, Team, shared_for, team_for};
use super::work::{Job, Loaned, Stage, Work};
use crate::Result;

/// What is to be chosen from.
pub(super) trait Choice: Job {
    type Element: Copy;
    type Buffers: Pass;
    /// Whether those that are not chosen follow the others.
    const KEEPS_REST: bool;

    /// Whether the item of an index is chosen, and the item, if it is to be kept.
    ///
    /// # Safety
    ///
    /// The index must be one of the items', and be given once unless nobody could tell.
    unsafe fn item(
        &self,
        buffers: Self::Buffers,
        index: usize,
    ) -> (bool, MaybeUninit<Self::Element>);
}

#[derive(Clone, Copy)]
struct Plan {
    len: usize,
    piece: usize,
    may_repeat: bool,
}

impl Plan {
    #[inline(always)]
    fn makes_again<J: Choice>(self, chosen: usize) -> bool {
        self.may_repeat && (J::KEEPS_REST || 2 * chosen > self.piece)
    }
}

/// A tile's items, whether each is chosen, and their indices in their new order.
struct Tile<T> {
    items: Cells<MaybeUninit<T>>,
    is_chosen: Cells<bool>,
    order: Cells<u16>,
    sums: Cells<u32>,
}

/// The bytes for each element besides itself.
const EXTRA: usize = 3;

impl<T: Copy> Tile<T> {
    #[inline(always)]
    fn of(mut team: Team) -> Tile<T> {
        let len = team.tile();
        Tile {
            items: team.cells(len),
            is_chosen: team.cells(len),
            order: team.cells(len),
            sums: team.cells(team.size),
        }
    }

    /// Makes `len` items from `start` on, orders them, and returns how many are chosen.
    ///
    /// # Safety
    ///
    /// As for [`Choice::item`], and the whole team must call this.
    #[inline(always)]
    unsafe fn fill<J: Choice<Element = T>>(
        &self,
        job: &J,
        buffers: J::Buffers,
        team: Team,
        start: usize,
        len: usize,
    ) -> usize {
        // SAFETY: between two barriers, each cell is used by one item.
        unsafe {
            team.across(len, |_, index| {
                let (is_chosen, item) = job.item(buffers, start + index);
                self.is_chosen.set(index, is_chosen);
                self.items.set(index, item);
            });
            team.meet();
            let own = team.run(len).map(|index| u32::from(self.is_chosen.get(index))).sum();
            let (mut before, chosen) = team.add_up(self.sums, own);
            for index in team.run(len) {
                if self.is_chosen.get(index) {
                    self.order.set(before as usize, index as u16);
                    before += 1;
                } else if J::KEEPS_REST {
                    self.order.set(chosen as usize + index - before as usize, index as u16);
                }
            }
            team.meet();
            chosen as usize
        }
    }

    #[inline(always)]
    unsafe fn nth(&self, rank: usize) -> MaybeUninit<T> {
        // SAFETY: the caller's promise that so many are kept.
        unsafe { self.items.get(self.order.get(rank).into()) }
    }
}

/// Packs each piece into its own part of the scratch, and counts. Alone, it puts the rest at the piece's end,
/// backwards.
struct Pack;

impl<J: Choice> Stage<J> for Pack {
    type Pass = (Value<Plan>, J::Buffers, Out<MaybeUninit<J::Element>>, Out<usize>);
    const TEAM: usize = team_for::<J::Element>(EXTRA);
    const SHARED: (usize, usize) = shared_for::<J::Element>(<Self as Stage<J>>::TEAM, EXTRA);

    #[inline(always)]
    unsafe fn alone(job: &J, piece: usize, (Value(plan), buffers, scratch, counts): Self::Pass) {
        let range = piece_of(plan.len, plan.piece, piece);
        let (mut front, mut back) = (range.start, range.end);
        // SAFETY: the caller's promise. There is always room between the two ends for the items that are left.
        unsafe {
            let mut start = range.start;
            while start < range.end {
                // The very first item is often special, which would keep a row from being vector code.
                if size_of::<J::Element>() > 16 || start == 0 || range.end - start < ROW {
                    match job.item(buffers, start) {
                        (true, item) => {
                            scratch.set(front, item);
                            front += 1;
                        }
                        (false, item) if J::KEEPS_REST => {
                            back -= 1;
                            scratch.set(back, item);
                        }
                        _ => {}
                    }
                    start += 1;
                    continue;
                }
                let mut items = [MaybeUninit::uninit(); ROW];
                let mut chosen = answers(|turn| {
                    let is_chosen;
                    (is_chosen, items[turn]) = job.item(buffers, start.unchecked_add(turn));
                    is_chosen
                });
                let (mut rest, end) =
                    (if J::KEEPS_REST { !chosen } else { 0 }, front + chosen.count_ones() as usize);
                // Four at a time leave fewer branches to guess. What is too much is overwritten later.
                loop {
                    (0..4)
                        .for_each(|turn| scratch.set(front + turn, items[take_first(&mut chosen)]));
                    front += 4;
                    if chosen == 0 {
                        break;
                    }
                }
                while rest != 0 {
                    back -= 1;
                    scratch.set(back, items[take_first(&mut rest)]);
                }
                (front, start) = (end, start + ROW);
            }
            counts.set(piece, front - range.start);
        }
    }

    #[inline(always)]
    unsafe fn together(
        job: &J,
        team: Team,
        piece: usize,
        (Value(plan), buffers, scratch, counts): Self::Pass,
    ) {
        let (range, tile) = (piece_of(plan.len, plan.piece, piece), Tile::of(team));
        // SAFETY: the caller's promise.
        unsafe {
            let chosen = tile.fill(job, buffers, team, range.start, range.len());
            if !plan.makes_again::<J>(chosen) {
                let kept = if J::KEEPS_REST { range.len() } else { chosen };
                team.across(kept, |_, rank| scratch.set(range.start + rank, tile.nth(rank)));
            }
            if team.own == 0 {
                counts.set(piece, chosen);
            }
        }
    }
}

/// Moves each piece's items to their places, and writes how many are chosen if there is room for that.
struct Place;

/// Where a piece's chosen items go, how many it has, and where its others go.
#[inline(always)]
unsafe fn places<J: Choice>(
    ends: In<usize>,
    piece: usize,
    start: usize,
    room: usize,
) -> (usize, usize, usize) {
    // SAFETY: there is an end for each piece.
    let end_of = |piece| unsafe { ends.get(piece) };
    let (first, end, total) =
        (if piece == 0 { 0 } else { end_of(piece - 1) }, end_of(piece), || end_of(ends.len() - 1));
    assert!(J::KEEPS_REST || end <= room, "{} items do not fit in {room} elements", total());
    (first, end - first, if J::KEEPS_REST { total() + (start - first) } else { 0 })
}

impl<J: Choice> Stage<J> for Place {
    type Pass = (
        Value<Plan>,
        J::Buffers,
        In<MaybeUninit<J::Element>>,
        In<usize>,
        Out<J::Element>,
        Out<usize>,
    );
    const TEAM: usize = <Pack as Stage<J>>::TEAM;
    const SHARED: (usize, usize) = <Pack as Stage<J>>::SHARED;

    #[inline(always)]
    unsafe fn alone(_: &J, piece: usize, (Value(plan), _, scratch, ends, out, count): Self::Pass) {
        let range = piece_of(plan.len, plan.piece, piece);
        // SAFETY: the first stage has written these, and the counts have set these places aside.
        unsafe {
            let (first, chosen, rest) = places::<J>(ends, piece, range.start, out.len());
            out.place(first).copy_from_nonoverlapping(scratch.place(range.start).cast(), chosen);
            for rank in 0..if J::KEEPS_REST { range.len() - chosen } else { 0 } {
                out.set(rest + rank, scratch.get(range.end - 1 - rank).assume_init());
            }
            if piece == 0 && count.len() > 0 {
                count.set(0, ends.get(ends.len() - 1));
            }
        }
    }

    #[inline(always)]
    unsafe fn together(
        job: &J,
        team: Team,
        piece: usize,
        (Value(plan), buffers, scratch, ends, out, count): Self::Pass,
    ) {
        let (range, tile) = (piece_of(plan.len, plan.piece, piece), Tile::of(team));
        // SAFETY: as above.
        unsafe {
            let (first, chosen, rest) = places::<J>(ends, piece, range.start, out.len());
            let kept = if J::KEEPS_REST { range.len() } else { chosen };
            if plan.makes_again::<J>(chosen) {
                let now = tile.fill(job, buffers, team, range.start, range.len());
                assert!(now == chosen, "a filter's answers depend on where its items are made");
            } else {
                // By way of shared memory, both the loads and the stores take whole sectors.
                team.across(kept, |_, rank| {
                    tile.items.set(rank, scratch.get(range.start + rank));
                    tile.order.set(rank, rank as u16);
                });
                team.meet();
            }
            team.across_from(first, chosen, |rank| {
                out.set(first + rank, tile.nth(rank).assume_init())
            });
            team.across_from(rest, kept - chosen, |rank| {
                out.set(rest + rank, tile.nth(chosen + rank).assume_init())
            });
            if piece == 0 && team.own == 0 && count.len() > 0 {
                count.set(0, ends.get(ends.len() - 1));
            }
        }
    }
}

/// Items that have been chosen and counted, but not moved.
pub(super) struct Counted<T> {
    plan: Plan,
    scratch: In<MaybeUninit<T>>,
    /// For each piece, the chosen items up to its end.
    pub(super) ends: In<usize>,
}

impl<T: Copy> Counted<T> {
    /// # Safety
    ///
    /// The job must have `len` items, which is not 0, with these buffers.
    pub(super) unsafe fn new<J: Choice<Element = T>>(
        work: &mut Work<'_>,
        job: &mut Loaned<'_, J>,
        len: usize,
        buffers: J::Buffers,
    ) -> Result<Counted<T>> {
        let (piece, has_teams) = match <Pack as Stage<J>>::TEAM {
            _ if work.is_cpu() => ((len / 64).clamp(RUN, 1 << 14).next_power_of_two(), false),
            0 => (4 * RUN, false),
            team => (team * RUN, true),
        };
        let plan = Plan { len, piece, may_repeat: has_teams && work.may_repeat::<Pack, J>()? };
        let (pieces, stored) =
            (len.div_ceil(piece), if plan.may_repeat && J::KEEPS_REST { 0 } else { len });
        let (scratch, counts, ends) =
            (work.temporary(stored)?, work.temporary(pieces)?, work.temporary(pieces)?);
        // SAFETY: the caller's promise, and there is room for each piece.
        unsafe {
            work.run::<Pack, J>(job, pieces, (Value(plan), buffers, scratch, counts))?;
            scan_few(work, &Ends, pieces, (counts.read(), ends))?;
        }
        Ok(Counted { plan, scratch: scratch.read(), ends: ends.read() })
    }

    /// Writes the items to `out`, and how many are chosen to `count` unless that is empty.
    ///
    /// # Safety
    ///
    /// The job and its buffers must be the same. If it keeps the rest, `out` must have room for all.
    pub(super) unsafe fn place<J: Choice<Element = T>>(
        self,
        work: &mut Work<'_>,
        job: &mut Loaned<'_, J>,
        buffers: J::Buffers,
        out: Out<T>,
        count: Out<usize>,
    ) -> Result<()> {
        let pass = (Value(self.plan), buffers, self.scratch, self.ends, out, count);
        // SAFETY: the caller's promise.
        unsafe { work.run::<Place, J>(job, self.ends.len(), pass) }
    }
}
