//! The CPU's radix sort. All cores spread the elements over buckets by the highest byte in which their keys differ,
//! and do so again for a bucket that is still large. Then one core sorts each bucket within its cache, from the lowest
//! byte up.
//!
//! A launch has ended when it returns, so the host can look at each stage's results. It skips what is sorted
//! already, and gives a key that most elements have a bucket of its own.

mod stages;

pub(super) use stages::Survey;
use stages::{BUCKETS, Bucket, Count, FEW, Finish, Move, Report, Row, SAMPLES, Spread, Stretch};

use super::radix::{Radix, Side};
use crate::algorithms::pass::{Out, Value};
use crate::algorithms::work::{Loaned, Work};
use crate::{Element, Result};

const LEAST_PIECE: usize = 16 << 10;
const MOST_PIECES: usize = 256;
/// About what a core's cache holds of each side.
const CACHED: usize = 1 << 20;

struct Sort<'s, 'w, 'j, J: Radix> {
    work: &'s mut Work<'w>,
    job: &'s mut Loaned<'j, J>,
    sides: [Side<J>; 2],
    is_own_key: bool,
    /// The most elements of a bucket that one core sorts.
    largest: usize,
    reports: Out<Report>,
    rows: Out<Row>,
    /// Together these have every element that is not yet in its place.
    large: Vec<Bucket>,
    small: Vec<Bucket>,
}

/// # Safety
///
/// The first side must hold values, and the second must be as long. The device must be the CPU.
pub(super) unsafe fn sort<J: Radix>(
    work: &mut Work<'_>,
    job: &mut Loaned<'_, J>,
    sides: [Side<J>; 2],
    is_own_key: bool,
) -> Result<()> {
    let len = sides[0].0.len();
    let largest =
        (len / 64).max(2 * LEAST_PIECE).min(CACHED / size_of::<J::Element>().max(1)).max(FEW);
    let pieces = len.div_ceil(LEAST_PIECE).min(MOST_PIECES);
    let (reports, rows) = (work.temporary(pieces)?, work.temporary(pieces + 1)?);
    let large = vec![Bucket { start: 0, len, side: 0, varying: u64::MAX, is_repeated: false }];
    let mut sort =
        Sort { work, job, sides, is_own_key, largest, reports, rows, large, small: Vec::new() };
    // SAFETY: the caller's promise.
    unsafe { sort.run().inspect_err(|_| sort.rescue()) }
}

/// The key of most of the samples, if there is one.
fn common_key(reports: &[Report]) -> Option<u64> {
    let mut samples = Vec::from_iter(reports.iter().flat_map(|report| report.samples));
    samples.sort_unstable();
    let middle = samples[samples.len() / 2];
    (4 * samples.iter().filter(|&&key| key == middle).count() >= 3 * samples.len())
        .then_some(middle)
}

/// What only has to be copied or filled, any number of cores can share.
fn parts(bucket: Bucket) -> impl Iterator<Item = Bucket> {
    let size = if bucket.varying == 0 { LEAST_PIECE } else { bucket.len.max(1) };
    (0..bucket.len).step_by(size).map(move |first| Bucket {
        start: bucket.start + first,
        len: size.min(bucket.len - first),
        ..bucket
    })
}

// The safety of each of these is that of `sort`. A stage has ended before the host reads what it has written.
impl<J: Radix> Sort<'_, '_, '_, J> {
    unsafe fn run(&mut self) -> Result<()> {
        let mut is_first = true;
        // SAFETY: the caller's promise, and the list outlives the stage.
        unsafe {
            while let Some(&bucket) = self.large.last() {
                let piece = bucket.len.div_ceil(MOST_PIECES).max(LEAST_PIECE);
                let is_thorough = bucket.len <= self.largest;
                let stretch =
                    Stretch { start: bucket.start, len: bucket.len, piece, is_first, is_thorough };
                let (varying, common) = self.survey(stretch, bucket.side)?;
                // Without the bucket's own limit, a key that changes its mind could keep this going.
                let bucket = Bucket { varying: varying & bucket.varying, ..bucket };
                let children = if bucket.varying == 0 || is_thorough {
                    vec![bucket]
                } else {
                    self.spread(stretch, bucket, common)?
                };
                self.large.pop();
                for child in children
                    .into_iter()
                    .filter(|it| it.side == 1 || it.varying != 0 || it.is_repeated)
                {
                    match child.len > self.largest && child.varying != 0 {
                        true => self.large.push(child),
                        false => self.small.extend(parts(child)),
                    }
                }
                is_first = false;
            }
            let list =
                Out::at(self.small.as_mut_ptr().expose_provenance() as u64, self.small.len());
            self.work.run::<Finish, J>(self.job, list.len(), (list, self.sides[0], self.sides[1]))
        }
    }

    /// The bits in which keys that are out of order may differ, and a key that most elements have.
    unsafe fn survey(&mut self, stretch: Stretch, side: usize) -> Result<(u64, Option<u64>)> {
        let pieces = stretch.len.div_ceil(stretch.piece);
        // SAFETY: there is room for a report of each piece.
        let reports: &[Report] = unsafe {
            self.work.run::<Survey, J>(
                self.job,
                pieces,
                (Value(stretch), self.sides[side], self.reports),
            )?;
            std::slice::from_raw_parts(self.reports.place(0), pieces)
        };
        let (common, are_sorted) = (common_key(reports), reports.iter().all(|it| it.is_sorted));
        if !stretch.is_thorough && common.is_none() && !are_sorted {
            // SAFETY: the caller's promise.
            return unsafe {
                self.survey(Stretch { is_first: false, is_thorough: true, ..stretch }, side)
            };
        }
        let is_sorted =
            are_sorted && reports.is_sorted_by(|a, b| a.samples[SAMPLES - 1] <= b.samples[0]);
        let varying = reports
            .iter()
            .fold(0, |bits, it| bits | it.varying | it.samples[0] ^ reports[0].samples[0]);
        Ok((if is_sorted { 0 } else { varying }, common))
    }

    /// Moves a bucket's elements to smaller ones on the other side.
    unsafe fn spread(
        &mut self,
        stretch: Stretch,
        bucket: Bucket,
        common: Option<u64>,
    ) -> Result<Vec<Bucket>> {
        let spread = Spread {
            shift: bucket.varying.ilog2().saturating_sub(7),
            common,
            are_equal: self.is_own_key,
        };
        let (plan, pieces) = (Value((stretch, spread)), stretch.len.div_ceil(stretch.piece));
        let (from, to) = (self.sides[bucket.side], self.sides[1 - bucket.side]);
        // SAFETY: there is room for a row of each piece, and for one more.
        unsafe {
            self.work.run::<Count, J>(self.job, pieces, (plan, from, self.rows))?;
            self.rows.set(pieces, [0; BUCKETS]);
            let (table, mut next) =
                (std::slice::from_raw_parts_mut(self.rows.place(0), pieces + 1), bucket.start);
            let children = Vec::from_iter((0..BUCKETS).map(|number| {
                let (start, is_common) = (next, Some(number) == spread.common_bucket());
                table.iter_mut().for_each(|row| next += std::mem::replace(&mut row[number], next));
                let varying =
                    if is_common { 0 } else { bucket.varying & ((1 << spread.shift) - 1) };
                Bucket {
                    start,
                    len: next - start,
                    side: 1 - bucket.side,
                    varying,
                    is_repeated: is_common && spread.are_equal,
                }
            }));
            let mut elements = (0..bucket.len).map(|index| from.0.read().get(bucket.start + index));
            let repeated = common
                .filter(|_| spread.are_equal)
                .and_then(|key| elements.find(|it| it.key_bits() == key));
            self.work.run::<Move, J>(self.job, pieces, (plan, from, self.rows.read(), to))?;
            for part in children.iter().filter(|it| it.is_repeated).flat_map(|&it| parts(it)) {
                self.sides[1].0.set(part.start, repeated.expect("a sample had this key"));
            }
            Ok(children)
        }
    }

    /// After a failure, brings back the elements that are only in the scratch.
    unsafe fn rescue(&self) {
        let [values, scratch] = self.sides.map(|side| side.0);
        for bucket in
            self.large.iter().chain(&self.small).filter(|it| it.side == 1 || it.is_repeated)
        {
            for index in bucket.start..bucket.start + bucket.len {
                // SAFETY: the bucket lies within both sides, and the scratch has its elements.
                unsafe {
                    values.set(
                        index,
                        scratch.read().get(if bucket.is_repeated { bucket.start } else { index }),
                    )
                };
            }
        }
    }
}
