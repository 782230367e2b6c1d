//! The stages of the CPU's radix sort.

use std::ops::Range;

use crate::Element;
use crate::algorithms::pass::{In, Out, Value, piece_of};
use crate::algorithms::row::{ROW, answers, take_first};
use crate::algorithms::sort::radix::{DIGITS, Radix, Side};
use crate::algorithms::work::Stage;
use crate::linked::Devices;

/// A common key and the keys above it each move up by one.
pub(super) const BUCKETS: usize = DIGITS + 2;
pub(super) const SAMPLES: usize = 4;
/// So few elements are inserted one by one.
pub(super) const FEW: usize = 48;

/// The elements of a range of one side, in pieces.
#[derive(Clone, Copy)]
pub(in crate::algorithms::sort) struct Stretch {
    pub(super) start: usize,
    pub(super) len: usize,
    pub(super) piece: usize,
    pub(super) is_first: bool,
    /// Whether a survey is to find exactly which bits vary. That takes a pass over all the keys.
    pub(super) is_thorough: bool,
}

impl Stretch {
    #[inline(always)]
    fn piece(self, piece: usize) -> Range<usize> {
        let range = piece_of(self.len, self.piece, piece);
        self.start + range.start..self.start + range.end
    }
}

/// What a piece's keys are like.
#[derive(Clone, Copy)]
pub(in crate::algorithms::sort) struct Report {
    /// From the first key to the last.
    pub(super) samples: [u64; SAMPLES],
    /// The bits in which a key may differ from the first.
    pub(super) varying: u64,
    pub(super) is_sorted: bool,
}

/// Has a copy of `work` in which it is known that no keys are stored, so that its loops need not ask.
#[inline(always)]
fn specialised<J: Radix, const N: usize>(sides: [Side<J>; N], work: impl Fn([Side<J>; N])) {
    if sides[0].1.len() > 0 { work(sides) } else { work(sides.map(|side| (side.0, Out::none()))) }
}

pub(in crate::algorithms::sort) struct Survey;

impl<J: Radix> Stage<J> for Survey {
    type Pass = (Value<Stretch>, Side<J>, Out<Report>);
    const DEVICES: Devices = Devices::Cpu;

    #[inline(always)]
    unsafe fn alone(job: &J, piece: usize, (Value(stretch), side, reports): Self::Pass) {
        // SAFETY: the caller's promise.
        specialised::<J, _>([side], |sides| unsafe { survey(job, piece, stretch, sides, reports) });
    }
}

#[inline(always)]
unsafe fn survey<J: Radix>(
    job: &J,
    piece: usize,
    stretch: Stretch,
    [side]: [Side<J>; 1],
    reports: Out<Report>,
) {
    let range = stretch.piece(piece);
    // SAFETY: the piece lies within the side, and is not empty.
    unsafe {
        if stretch.is_first && side.1.len() > 0 {
            range.clone().for_each(|index| _ = job.new_key_at(side, index));
        }
        let bits = |index| job.key_at(side, index).key_bits();
        let samples: [_; SAMPLES] = std::array::from_fn(|number| {
            bits(range.start + (range.len() - 1) * number / (SAMPLES - 1))
        });
        // Without a branch for each element these loops can be vector code, which pays if the keys lie close.
        let (rest, mut last) = (range.start + 1..range.end, samples[0]);
        let is_sorted = match size_of::<J::Element>() <= size_of::<J::Key>() {
            true => rest.step_by(256).all(|first| {
                !(first..range.end.min(first + 256))
                    .fold(false, |any, index| any | (bits(index) < bits(index - 1)))
            }),
            false => {
                let mut follows = |index| {
                    let key = bits(index);
                    std::mem::replace(&mut last, key) <= key
                };
                // LLVM does not unroll a loop that can end early.
                let tail = rest.end - rest.len() % 8;
                (rest.start..tail).step_by(8).all(|first| (0..8).all(|turn| follows(first + turn)))
                    && (tail..rest.end).all(follows)
            }
        };
        let varying = match is_sorted {
            true => u64::MAX.unbounded_shr((samples[0] ^ samples[SAMPLES - 1]).leading_zeros()),
            false if !stretch.is_thorough => u64::MAX.unbounded_shr(64 - J::Key::KEY_BITS),
            false => range.fold(0, |varying, index| varying | bits(index) ^ samples[0]),
        };
        reports.set(piece, Report { samples, varying, is_sorted });
    }
}

/// How keys are spread over buckets.
#[derive(Clone, Copy)]
pub(super) struct Spread {
    pub(super) shift: u32,
    /// A key that most elements have.
    pub(super) common: Option<u64>,
    /// Whether its elements are all the same, so that they need only be counted.
    pub(super) are_equal: bool,
}

impl Spread {
    #[inline(always)]
    fn digit(self, key: u64) -> usize {
        key.wrapping_shr(self.shift) as usize % DIGITS
    }

    /// Calls `common` with stretches of the common key, and `other` with each other index and its bucket.
    #[inline(always)]
    unsafe fn each<J: Radix, S>(
        self,
        job: &J,
        (side, range): (Side<J>, Range<usize>),
        state: &mut S,
        common: impl Fn(&mut S, Range<usize>),
        other: impl Fn(&mut S, usize, usize),
    ) {
        // SAFETY: the caller's promise that the range lies within the side.
        let key = |index| unsafe { job.key_at(side, index) }.key_bits();
        let Some(usual) = self.common else {
            return range.for_each(|index| other(state, index, self.digit(key(index))));
        };
        let mut next = range.start;
        for start in range.clone().step_by(ROW) {
            let mut others = match range.end - start {
                ROW.. => answers(|turn| key(start + turn) != usual),
                left => (0..left)
                    .fold(0, |others, turn| others | u64::from(key(start + turn) != usual) << turn),
            };
            while others != 0 {
                let index = start + take_first(&mut others);
                common(state, std::mem::replace(&mut next, index + 1)..index);
                other(state, index, self.digit(key(index)) + 2 * usize::from(key(index) > usual));
            }
        }
        common(state, next..range.end);
    }

    #[inline(always)]
    pub(super) fn common_bucket(self) -> Option<usize> {
        self.common.map(|key| self.digit(key) + 1)
    }
}

pub(super) type Row = [usize; BUCKETS];

/// Writes a row for each piece, with the count of each bucket.
pub(super) struct Count;

impl<J: Radix> Stage<J> for Count {
    type Pass = (Value<(Stretch, Spread)>, Side<J>, Out<Row>);
    const DEVICES: Devices = Devices::Cpu;

    #[inline(always)]
    unsafe fn alone(job: &J, piece: usize, (Value((stretch, spread)), side, rows): Self::Pass) {
        // SAFETY: the caller's promise.
        specialised::<J, _>([side], |sides| unsafe {
            count(job, piece, (stretch, spread), sides, rows)
        });
    }
}

#[inline(always)]
unsafe fn count<J: Radix>(
    job: &J,
    piece: usize,
    (stretch, spread): (Stretch, Spread),
    [side]: [Side<J>; 1],
    rows: Out<Row>,
) {
    let (range, mut row) = (stretch.piece(piece), [0usize; BUCKETS]);
    // SAFETY: the piece lies within the side.
    unsafe {
        spread.each(
            job,
            (side, range.clone()),
            &mut row,
            |_, _| (),
            |row, _, bucket| row[bucket] = row[bucket].wrapping_add(1),
        );
        if let Some(bucket) = spread.common_bucket() {
            row[bucket] = range.len() - row.iter().sum::<usize>();
        }
        rows.set(piece, row);
    }
}

#[inline(always)]
unsafe fn put<J: Radix>(from: Side<J>, index: usize, to: Side<J>, place: usize) {
    // SAFETY: the caller's promise that both are within their sides.
    unsafe {
        to.0.set(place, from.0.read().get(index));
        if from.1.len() > 0 {
            to.1.set(place, from.1.read().get(index));
        }
    }
}

/// The next free place of a bucket. A key that is not the one that was counted gets another bucket's, so that every
/// place is still written once. Some bucket must have one.
#[inline(always)]
fn claim<const N: usize>(free: &mut [Range<usize>; N], mut bucket: usize) -> usize {
    loop {
        let places = &mut free[bucket];
        if places.start != places.end {
            places.start = places.start.wrapping_add(1);
            return places.start.wrapping_sub(1);
        }
        bucket = (bucket + 1) % N;
    }
}

/// Moves each piece's elements. Its row has where they start in each bucket, and the next row where they end.
pub(super) struct Move;

impl<J: Radix> Stage<J> for Move {
    type Pass = (Value<(Stretch, Spread)>, Side<J>, In<Row>, Side<J>);
    const DEVICES: Devices = Devices::Cpu;

    #[inline(always)]
    unsafe fn alone(job: &J, piece: usize, (Value((stretch, spread)), from, rows, to): Self::Pass) {
        // SAFETY: the caller's promise.
        specialised::<J, _>([from, to], |sides| unsafe {
            spread_piece(job, piece, (stretch, spread), sides, rows)
        });
    }
}

#[inline(always)]
unsafe fn spread_piece<J: Radix>(
    job: &J,
    piece: usize,
    (stretch, spread): (Stretch, Spread),
    [from, to]: [Side<J>; 2],
    rows: In<Row>,
) {
    // SAFETY: the rows have set a place aside for each element of the piece.
    unsafe {
        let mut free: [_; BUCKETS] = std::array::from_fn(|bucket| {
            (*rows.place(piece))[bucket]..(*rows.place(piece + 1))[bucket]
        });
        let common = |free: &mut [Range<usize>; BUCKETS], indices: Range<usize>| {
            let (bucket, len) = (spread.common_bucket().unwrap_or(0), indices.end - indices.start);
            let places = &mut free[bucket];
            if spread.are_equal {
                return;
            }
            if len > places.end - places.start || from.1.len() > 0 {
                return indices.for_each(|index| put::<J>(from, index, to, claim(free, bucket)));
            }
            to.0.place(places.start).copy_from_nonoverlapping(from.0.place(indices.start), len);
            places.start += len;
        };
        let other = |free: &mut _, index, bucket| put::<J>(from, index, to, claim(free, bucket));
        spread.each(job, (from, stretch.piece(piece)), &mut free, common, other);
    }
}

/// Elements that one core can sort.
#[derive(Clone, Copy)]
pub(super) struct Bucket {
    pub(super) start: usize,
    pub(super) len: usize,
    pub(super) side: usize,
    /// The bits in which their keys may differ.
    pub(super) varying: u64,
    /// Whether only the first has been written, and the others are to be the same.
    pub(super) is_repeated: bool,
}

/// Sorts each bucket, and leaves it in the first side. Its entry always says on which side all its elements are.
pub(super) struct Finish;

impl<J: Radix> Stage<J> for Finish {
    type Pass = (Out<Bucket>, Side<J>, Side<J>);
    const DEVICES: Devices = Devices::Cpu;

    #[inline(always)]
    unsafe fn alone(job: &J, number: usize, (buckets, first, second): Self::Pass) {
        // SAFETY: the caller's promise.
        specialised::<J, _>([first, second], |sides| unsafe {
            finish(job, number, buckets, sides)
        });
    }
}

#[inline(always)]
unsafe fn finish<J: Radix>(
    job: &J,
    number: usize,
    buckets: Out<Bucket>,
    [first, second]: [Side<J>; 2],
) {
    // SAFETY: the bucket's part of both sides is this item's, and each round writes all of it.
    unsafe {
        let Bucket { start, len, mut side, mut varying, is_repeated } = buckets.read().get(number);
        let (range, sides) =
            (start..start + len, |side| if side == 0 { (first, second) } else { (second, first) });
        if is_repeated {
            let value = second.0.read().get(start);
            return range.for_each(|index| first.0.set(index, value));
        }
        if len <= FEW && varying != 0 {
            let (from, to) = sides(side);
            for index in range.clone() {
                let (key, mut place) = (job.key_at(from, index).key_bits(), index);
                while place > start && key < job.key_at(to, place - 1).key_bits() {
                    put::<J>(to, place - 1, to, place);
                    place -= 1;
                }
                put::<J>(from, index, to, place);
            }
            (side, varying) = (1 - side, 0);
        }
        while varying != 0 {
            let ((from, to), shift) = (sides(side), varying.trailing_zeros());
            let digit =
                |index| job.key_at(from, index).key_bits().wrapping_shr(shift) as usize % DIGITS;
            varying &= !(0xff << shift);
            let mut counts = [0u32; DIGITS];
            range
                .clone()
                .map(digit)
                .for_each(|digit| counts[digit] = counts[digit].wrapping_add(1));
            if counts[digit(start)] as usize == len {
                continue;
            }
            let mut end = start;
            let mut free: [_; DIGITS] = std::array::from_fn(|digit| {
                let first = end;
                end += counts[digit] as usize;
                first..end
            });
            range
                .clone()
                .for_each(|index| put::<J>(from, index, to, claim(&mut free, digit(index))));
            side = 1 - side;
            (*buckets.place(number)).side = side;
        }
        if side == 1 {
            first.0.place(start).copy_from_nonoverlapping(second.0.place(start), len);
        }
        (*buckets.place(number)).side = 0;
    }
}
