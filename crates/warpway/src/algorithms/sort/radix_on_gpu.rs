//! A GPU's radix sort: one pass for each byte of the key, from the lowest.
//!
//! In a pass, each piece counts its digits, one team works out where each piece's elements of each digit go, and
//! each piece moves its elements there. It first sorts each tile in shared memory, so that the elements of one digit
//! are written together.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::radix::{DIGITS, Radix, Side};
use super::settle::in_passes;
use crate::algorithms::pass::{In, Out, Value, piece_of};
use crate::algorithms::team::{Cells, FULL, RUN, Team, room};
use crate::algorithms::work::{Job, Loaned, Stage, Work};
use crate::linked::Devices;
use crate::{Element, Result};

const TILE: usize = FULL * RUN;
/// The bytes through which a tile's elements pass. They first hold two `u16`s for each.
const WINDOW: usize = 4 * TILE;

#[derive(Clone, Copy)]
pub(super) struct Plan {
    piece: usize,
    shift: u32,
}

impl Plan {
    #[inline(always)]
    fn digit(self, key: impl Element) -> u8 {
        key.key_bits().wrapping_shr(self.shift) as u8
    }
}

/// Writes a row of the table for each piece, with the count of each digit.
pub(super) struct Count;

impl<J: Radix> Stage<J> for Count {
    type Pass = (Value<Plan>, Side<J>, Out<usize>);
    const DEVICES: Devices = Devices::Gpus;
    const TEAM: usize = DIGITS;
    const SHARED: (usize, usize) = (4 * room(DIGITS), 16);

    #[inline(always)]
    unsafe fn together(
        job: &J,
        mut team: Team,
        piece: usize,
        (Value(plan), from, table): Self::Pass,
    ) {
        let (range, counts): (_, Cells<u32>) =
            (piece_of(from.0.len(), plan.piece, piece), team.cells(DIGITS));
        // SAFETY: the caller's promise, and there is an item for each digit.
        unsafe {
            counts.set(team.own, 0);
            team.meet();
            team.across_from(0, range.end - range.start, |index| {
                let index = range.start + index;
                let key = if plan.shift == 0 {
                    job.new_key_at(from, index)
                } else {
                    job.key_at(from, index)
                };
                (*counts.place(plan.digit(key).into()).cast::<AtomicU32>()).fetch_add(1, Relaxed);
            });
            team.meet();
            table.set(piece * DIGITS + team.own, counts.get(team.own) as usize);
        }
    }
}

/// Replaces each count by that of the earlier pieces. The two rows after theirs get each digit's total, and where
/// its elements start. It is its own only stage.
struct Offsets;

impl Job for Offsets {
    type Name = Offsets;
}

impl<J> Stage<J> for Offsets {
    type Pass = Out<usize>;
    const DEVICES: Devices = Devices::Gpus;
    const TEAM: usize = DIGITS;
    const SHARED: (usize, usize) = (8 * room(DIGITS), 16);

    #[inline(always)]
    unsafe fn together(_: &J, mut team: Team, _: usize, table: Out<usize>) {
        const AHEAD: usize = 8;
        let (pieces, place) = (table.len() / DIGITS - 2, |row: usize| row * DIGITS + team.own);
        let mut total = 0;
        // SAFETY: each item has its own column.
        unsafe {
            for first in (0..pieces).step_by(AHEAD) {
                // These loads need not wait for each other.
                let counts: [_; AHEAD] = std::array::from_fn(|row| {
                    if first + row < pieces { table.read().get(place(first + row)) } else { 0 }
                });
                for (row, count) in
                    counts.into_iter().enumerate().filter(|(row, _)| first + row < pieces)
                {
                    table.set(place(first + row), total);
                    total += count;
                }
            }
            table.set(place(pieces), total);
            let (last, cells) = (place(pieces + 1), team.cells(DIGITS));
            table.set(last, team.add_up(cells, total).0);
        }
    }
}

/// The shared memory of [`Move`].
#[derive(Clone, Copy)]
struct Tile {
    /// At the start of the window.
    team: Team,
    /// For each place, an element's index, and in the four bits above that a half of its digit.
    entries: Cells<u16>,
    /// For each value of four bits, a count for each item.
    counts: Cells<u16>,
    /// Those of the elements, in their new order.
    digits: Cells<u8>,
    /// For each digit, where its elements start in that order, and where they end.
    bounds: [Cells<u16>; 2],
    /// For each digit, what to add to a place in that order for the place in the output.
    distances: Cells<usize>,
    sums: Cells<u16>,
}

impl Tile {
    const BYTES: usize = room(WINDOW) + room(TILE) + (2 + 2 + 8 + 2) * room(DIGITS);

    #[inline(always)]
    fn of(team: Team) -> Tile {
        let mut free = team;
        let (entries, counts, digits) = (free.cells(TILE), free.cells(TILE), free.cells(TILE));
        let (bounds, distances, sums) =
            ([free.cells(DIGITS), free.cells(DIGITS)], free.cells(DIGITS), free.cells(FULL));
        Tile { team, entries, counts, digits, bounds, distances, sums }
    }

    /// A counting sort of the entries by four of their bits. `put` gets the number of each among this item's, the
    /// entry, and its new place.
    ///
    /// # Safety
    ///
    /// The whole team must call this, having just set every entry.
    #[inline(always)]
    unsafe fn sort_entries(self, shift: u32, put: impl Fn(usize, u16, u16)) {
        let team = self.team;
        let counter =
            |entry: u16| self.counts.place(usize::from(entry >> shift & 15) * FULL + team.own);
        // SAFETY: between two barriers, each cell is used by one item.
        unsafe {
            team.meet();
            let own: [u16; RUN] =
                std::array::from_fn(|turn| self.entries.get(team.own * RUN + turn));
            team.across(TILE, |_, index| self.counts.set(index, 0));
            own.iter().for_each(|&entry| *counter(entry) = (*counter(entry)).wrapping_add(1));
            team.meet();
            let run = team.own * RUN..(team.own + 1) * RUN;
            let (mut before, _) = team.add_up(
                self.sums,
                run.clone().fold(0, |sum: u16, index| sum.wrapping_add(self.counts.get(index))),
            );
            run.for_each(|index| {
                before = before.wrapping_add(self.counts.place(index).replace(before))
            });
            team.meet();
            for (turn, entry) in own.into_iter().enumerate() {
                put(turn, entry, counter(entry).replace((*counter(entry)).wrapping_add(1)));
            }
        }
    }

    /// The new place of each of this item's elements, which have these digits.
    ///
    /// # Safety
    ///
    /// The whole team must call this.
    #[inline(always)]
    unsafe fn rank(self, digits: [u8; RUN]) -> [u16; RUN] {
        let (team, entries) = (self.team, self.entries);
        // SAFETY: each sort writes every entry once, after all have been read.
        unsafe {
            team.across(TILE, |turn, index| entries.set(index, digits[turn].into()));
            self.sort_entries(0, |turn, digit, place| {
                entries.set(place.into(), (digit >> 4) << 12 | (team.own * RUN + turn) as u16)
            });
            self.sort_entries(12, |_, entry, place| entries.set(usize::from(entry) % TILE, place));
            team.meet();
            std::array::from_fn(|turn| entries.get(turn * FULL + team.own))
        }
    }

    /// Moves the `len` elements of the tile, which start at `start`.
    ///
    /// # Safety
    ///
    /// The whole team must call this, with the digits and the distances set.
    #[inline(always)]
    unsafe fn exchange<T: Copy>(
        self,
        (digits, places): ([u8; RUN], [u16; RUN]),
        len: usize,
        value: impl Fn(usize, usize) -> T,
        to: Out<T>,
    ) {
        let (mut team, target) = (self.team, |digit: u8, place: usize| {
            // SAFETY: the caller's promise.
            unsafe { self.distances.get(digit.into()) }.wrapping_add(place)
        });
        // SAFETY: between two barriers, each cell is used by one item. The counts have set each target aside.
        unsafe {
            if const { size_of::<T>() > 16 } {
                return team.across(len, |turn, index| {
                    to.set(target(digits[turn], places[turn].into()), value(turn, index))
                });
            }
            let size = const {
                if size_of::<T>() <= 4 { TILE } else { WINDOW / size_of::<T>().next_power_of_two() }
            };
            let (window, mut first): (Cells<T>, _) = (team.cells(size), 0);
            while first < len {
                team.across(len, |turn, index| {
                    let place = usize::from(places[turn]).wrapping_sub(first);
                    if place < size {
                        window.set(place, value(turn, index));
                    }
                });
                team.meet();
                team.across(size.min(len - first), |_, place| {
                    to.set(target(self.digits.get(first + place), first + place), window.get(place))
                });
                team.meet();
                first += size;
            }
        }
    }
}

/// Moves each piece's elements.
struct Move;

impl<J: Radix> Stage<J> for Move {
    type Pass = (Value<Plan>, Side<J>, In<usize>, Side<J>);
    const DEVICES: Devices = Devices::Gpus;
    const TEAM: usize = FULL;
    const SHARED: (usize, usize) = (Tile::BYTES, 16);

    #[inline(always)]
    unsafe fn together(
        job: &J,
        team: Team,
        piece: usize,
        (Value(plan), from, table, to): Self::Pass,
    ) {
        let (range, tile) = (piece_of(from.0.len(), plan.piece, piece), Tile::of(team));
        let is_small = size_of::<J::Element>() <= 16;
        // SAFETY: between two barriers, each cell is used by one item, or only read. There is an item for each digit.
        unsafe {
            let row = |row: usize| table.get(row * DIGITS + team.own);
            let base = row(table.len() / DIGITS - 1);
            let (mut next, end, mut start) =
                (base + row(piece), base + row(piece + 1), range.start);
            while start < range.end {
                let len = (range.end - start).min(TILE);
                // What is past the end sorts last.
                let (mut digits, mut held) = ([u8::MAX; RUN], [MaybeUninit::uninit(); RUN]);
                team.across(len, |turn, index| {
                    let place = from.0.place(start + index);
                    let element = if is_small { held[turn].write(*place) } else { &*place };
                    let key = if from.1.len() > 0 {
                        from.1.read().get(start + index)
                    } else {
                        job.key(element)
                    };
                    digits[turn] = plan.digit(key);
                });
                let places = tile.rank(digits);
                team.across(len, |turn, _| tile.digits.set(places[turn].into(), digits[turn]));
                tile.bounds.iter().for_each(|bounds| bounds.set(team.own, 0));
                team.meet();
                team.across(len, |_, place| {
                    let digit = tile.digits.get(place);
                    if place == 0 || tile.digits.get(place - 1) != digit {
                        tile.bounds[0].set(digit.into(), place as u16);
                    }
                    if place + 1 == len || tile.digits.get(place + 1) != digit {
                        tile.bounds[1].set(digit.into(), place as u16 + 1);
                    }
                });
                team.meet();
                let [first, last] = tile.bounds.map(|bounds| usize::from(bounds.get(team.own)));
                assert!(
                    last - first <= end - next,
                    "a sort's key depends on where it is worked out"
                );
                tile.distances.set(team.own, next.wrapping_sub(first));
                next += last - first;
                team.meet();
                let value = |turn: usize, index| {
                    if is_small {
                        held[turn].assume_init()
                    } else {
                        from.0.read().get(start + index)
                    }
                };
                tile.exchange((digits, places), len, value, to.0);
                if from.1.len() > 0 {
                    tile.exchange(
                        (digits, places),
                        len,
                        |_, index| from.1.read().get(start + index),
                        to.1,
                    );
                }
                start += TILE;
            }
        }
    }
}

/// # Safety
///
/// The first side must hold values, and the second must be as long.
pub(super) unsafe fn sort<J: Radix>(
    work: &mut Work<'_>,
    job: &mut Loaned<'_, J>,
    sides: [Side<J>; 2],
) -> Result<()> {
    let len = sides[0].0.len();
    let piece = (len / 1024).next_multiple_of(TILE).max(2 * TILE);
    let pieces = len.div_ceil(piece);
    let table = work.temporary((pieces + 2) * DIGITS)?;
    // SAFETY: the caller's promise. No digit gets more elements than were counted, so each gets exactly those.
    unsafe {
        in_passes(
            work,
            sides.map(|side| side.0),
            J::Key::KEY_BITS.div_ceil(8) as usize,
            |work, number, side| {
                let plan = Value(Plan { piece, shift: 8 * number as u32 });
                work.run::<Count, J>(job, pieces, (plan, sides[side], table))?;
                work.run::<Offsets, _>(&mut Loaned::new(&Offsets), 1, table)?;
                work.run::<Move, J>(job, pieces, (plan, sides[side], table.read(), sides[1 - side]))
            },
        )
    }
}
