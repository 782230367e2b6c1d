//! How one item sorts and merges.
//!
//! Each step of a merge waits for the comparison before it, and a branch on that would often be mispredicted. So
//! the steps have no branches, and merge from both ends at once.

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;

use super::merge::Order;
use crate::algorithms::team::{RUN, team_for};

/// The bytes of each of the two halves of the stack between which a tile is merged.
const HALF: usize = 8 << 10;
/// The steps that are taken between two looks at the bounds.
const STEPS: usize = 8;

#[repr(align(16))]
struct Half(#[expect(dead_code, reason = "it is only room")] [MaybeUninit<u8>; HALF]);

/// Whether elements are too large for that. Then a GPU too sorts tiles with one item each.
const fn is_large<T>() -> bool {
    team_for::<T>(0) == 0
}

pub(super) const fn tile<T>() -> usize {
    if is_large::<T>() {
        RUN
    } else {
        1 << (HALF / if size_of::<T>() == 0 { 1 } else { size_of::<T>() }).ilog2()
    }
}

/// # Safety
///
/// There must be `len` elements.
#[inline(always)]
pub(super) unsafe fn is_sorted<J: Order>(job: &J, start: *mut J::Element, len: usize) -> bool {
    // SAFETY: the caller's promise.
    let descends =
        |index: usize| unsafe { job.is_less(&*start.add(index), &*start.add(index - 1)) };
    // Without a branch for each element, the comparisons can be vector code.
    (1..len)
        .step_by(64)
        .all(|first| !(first..len.min(first + 64)).fold(false, |any, index| any | descends(index)))
}

/// An insertion sort that swaps, and so loses nothing if a comparison faults.
///
/// # Safety
///
/// There must be `len` elements.
#[inline(always)]
pub(super) unsafe fn insert_all<J: Order>(
    job: &J,
    place: impl Fn(usize) -> *mut J::Element,
    len: usize,
) {
    for mut index in 1..len {
        // SAFETY: the caller's promise.
        unsafe {
            while index > 0 && job.is_less(&*place(index), &*place(index - 1)) {
                (*place(index - 1), *place(index)) = (*place(index), *place(index - 1));
                index -= 1;
            }
        }
    }
}

/// What is left of two runs and of their output: where each starts, and where it ends.
struct Ends<T> {
    left: [*mut T; 2],
    right: [*mut T; 2],
    out: [*mut T; 2],
}

impl<T: Copy> Ends<T> {
    #[inline(always)]
    fn new(left: (*mut T, usize), right: (*mut T, usize), out: *mut T) -> Ends<T> {
        let [left, right, out] = [left, right, (out, left.1 + right.1)]
            .map(|(start, len)| [start, start.wrapping_add(len)]);
        Ends { left, right, out }
    }

    #[inline(always)]
    fn lengths(&self) -> [usize; 2] {
        [self.left, self.right]
            .map(|[start, end]| end.addr().wrapping_sub(start.addr()) / size_of::<T>().max(1))
    }

    #[inline(always)]
    unsafe fn take_least<J: Order<Element = T>>(&mut self, job: &J) {
        // SAFETY: the caller's promise that both runs have a first element, and that there is room.
        unsafe {
            let (left, right) = (self.left[0], self.right[0]);
            let takes_right = job.is_less(&*right, &*left);
            *self.out[0] = *select_unpredictable(takes_right, right, left);
            self.left[0] = left.wrapping_add((!takes_right).into());
            self.right[0] = right.wrapping_add(takes_right.into());
            self.out[0] = self.out[0].wrapping_add(1);
        }
    }

    #[inline(always)]
    unsafe fn take_greatest<J: Order<Element = T>>(&mut self, job: &J) {
        // SAFETY: the same, for the last.
        unsafe {
            let (left, right) = (self.left[1].wrapping_sub(1), self.right[1].wrapping_sub(1));
            let takes_left = job.is_less(&*right, &*left);
            self.out[1] = self.out[1].wrapping_sub(1);
            *self.out[1] = *select_unpredictable(takes_left, left, right);
            self.left[1] = left.wrapping_add((!takes_left).into());
            self.right[1] = right.wrapping_add(takes_left.into());
        }
    }

    /// Moves the first `count` elements of one run.
    #[inline(always)]
    unsafe fn take_from(run: &mut *mut T, out: &mut *mut T, count: usize) {
        // SAFETY: the caller's promise that it has so many.
        unsafe { out.copy_from_nonoverlapping(*run, count) };
        (*run, *out) = (run.wrapping_add(count), out.wrapping_add(count));
    }
}

/// # Safety
///
/// The runs must have these lengths, and `out` must have room for both, apart from them.
#[inline(always)]
pub(super) unsafe fn merge<J: Order>(
    job: &J,
    left: (*mut J::Element, usize),
    right: (*mut J::Element, usize),
    out: *mut J::Element,
) {
    let mut ends = Ends::new(left, right, out);
    // SAFETY: no round takes more of a run than it has been seen to have.
    unsafe {
        while ends.lengths().iter().all(|&len| len >= 2 * STEPS) {
            let (left, right) = (ends.left[0], ends.right[0]);
            // Where many keys are equal, or the runs hardly overlap, whole stretches come from one.
            if !job.is_less(&*right, &*left.add(2 * STEPS - 1)) {
                Ends::take_from(&mut ends.left[0], &mut ends.out[0], 2 * STEPS);
            } else if job.is_less(&*right.add(2 * STEPS - 1), &*left) {
                Ends::take_from(&mut ends.right[0], &mut ends.out[0], 2 * STEPS);
            } else {
                for _ in 0..STEPS {
                    ends.take_least(job);
                    ends.take_greatest(job);
                }
            }
        }
        while let [left @ (1..), right @ (1..)] = ends.lengths() {
            if left >= 2 * STEPS && !job.is_less(&*ends.right[0], &*ends.left[0].add(2 * STEPS - 1))
            {
                Ends::take_from(&mut ends.left[0], &mut ends.out[0], 2 * STEPS);
            } else if right >= 2 * STEPS
                && job.is_less(&*ends.right[0].add(2 * STEPS - 1), &*ends.left[0])
            {
                Ends::take_from(&mut ends.right[0], &mut ends.out[0], 2 * STEPS);
            } else {
                ends.take_least(job);
            }
        }
        let [left, right] = ends.lengths();
        Ends::take_from(&mut ends.left[0], &mut ends.out[0], left);
        Ends::take_from(&mut ends.right[0], &mut ends.out[0], right);
    }
}

/// Sorts a tile, and changes it only after the last comparison, or by swaps.
///
/// # Safety
///
/// There must be `len` elements, which is at most a [`tile`].
#[inline(always)]
pub(super) unsafe fn sort_tile<J: Order>(job: &J, start: *mut J::Element, len: usize) {
    // SAFETY: the caller's promise, and each half has room for a tile.
    unsafe {
        if const { is_large::<J::Element>() } {
            return insert_all(job, |index| start.add(index), len);
        }
        if size_of::<J::Element>() == 0 {
            return;
        }
        let mut halves = [const { Half([MaybeUninit::uninit(); HALF]) }; 2];
        let halves = halves.each_mut().map(|half| (&raw mut *half).cast::<J::Element>());
        let (mut from, mut run) = (start, 1);
        while run < len {
            let (to, mut first) = (if from == halves[0] { halves[1] } else { halves[0] }, 0);
            // So many steps from each end stay within two runs of one length. If the order is total, they meet.
            while run <= 2 * STEPS && first + 2 * run <= len {
                let mut ends =
                    Ends::new((from.add(first), run), (from.add(first + run), run), to.add(first));
                for _ in 0..run {
                    ends.take_least(job);
                    ends.take_greatest(job);
                }
                J::check(ends.left[0] == ends.left[1]);
                first += 2 * run;
            }
            while first < len {
                let (middle, end) = (len.min(first + run), len.min(first + 2 * run));
                merge(
                    job,
                    (from.add(first), middle - first),
                    (from.add(middle), end - middle),
                    to.add(first),
                );
                first = end;
            }
            (from, run) = (to, 2 * run);
        }
        start.copy_from(from, len);
    }
}
