//! The heap's allocator: one bit for each 16 bytes, taken and returned with atomics.
//!
//! There are no locks, because items that run in lockstep cannot wait for each other, and no size
//! classes, so freed memory serves any later request. A block of up to 512 bytes lies within one
//! word of the bitmap; a larger one takes whole words. Each worker starts looking at a home of its
//! own. Homes lie in the first quarter of the heap, which leaves the rest in one piece.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, fence};

use crate::abi::Heap;

/// One worker's view of a heap.
pub struct Bitmap<'a> {
    /// The hints of all workers.
    pub heap: &'a Heap,
    /// A bit for each granule.
    pub words: &'a [AtomicU32],
    /// The address of the first granule, a multiple of [`Heap::SPAN`].
    pub base: usize,
    /// See [`crate::builtins::warpway_worker`].
    pub worker: u32,
}

/// A mask of the bits for `size` bytes, of 1 to [`Heap::SPAN`].
fn run(size: usize) -> u32 {
    u32::MAX >> ((32 - size.div_ceil(Heap::GRANULE) as u32) & 31)
}

/// Frees whole words. On a GPU each ordered access is a fence, so they share one.
fn release<'a>(words: impl Iterator<Item = &'a AtomicU32>) {
    fence(Release);
    words.for_each(|word| word.store(0, Relaxed));
}

impl Bitmap<'_> {
    /// The worker's home and hint for small or large blocks.
    fn home(&self, large: bool) -> (usize, &AtomicU32) {
        let eighth = self.words.len() / 8;
        let home = ((u64::from(self.worker) * eighth as u64) >> 32) as usize;
        let hint = &self.heap.hints[usize::from(large)][(self.worker >> 20) as usize % Heap::HINTS];
        (home + if large { eighth } else { 0 }, hint)
    }

    /// Takes `size` bytes, which is not 0, and returns their offset.
    pub fn take(&self, size: usize, align: usize) -> Option<usize> {
        let count = self.words.len();
        let (home, hint) = self.home(size > Heap::SPAN);
        let start = (home + hint.load(Relaxed) as usize).min(count);
        let offset = if size > Heap::SPAN {
            let words = size.div_ceil(Heap::SPAN);
            self.take_words(start, words, align).or_else(|| self.take_words(0, words, align))?
        } else {
            (start..count).chain(0..start).find_map(|index| self.take_bits(index, size, align))?
        };
        hint.store((offset / Heap::SPAN).saturating_sub(home) as u32, Relaxed);
        Some(offset)
    }

    fn take_bits(&self, index: usize, size: usize, align: usize) -> Option<usize> {
        let word = self.words.get(index)?;
        if (self.base + index * Heap::SPAN) & (align - 1) != 0 {
            return None;
        }
        let (run, step) = (run(size), (align / Heap::GRANULE).clamp(1, 32) as u32);
        let (mut taken, mut shift) = (word.load(Relaxed), 0);
        while shift <= run.leading_zeros() {
            let clash = taken & run << shift;
            if clash != 0 {
                shift = (32 - clash.leading_zeros() + step - 1) & !(step - 1);
                continue;
            }
            match word.compare_exchange(taken, taken | run << shift, Acquire, Relaxed) {
                Ok(_) => return Some(index * Heap::SPAN + shift as usize * Heap::GRANULE),
                Err(now) => taken = now,
            }
        }
        None
    }

    fn take_words(&self, mut first: usize, count: usize, align: usize) -> Option<usize> {
        loop {
            first += ((self.base + first * Heap::SPAN).wrapping_neg() & (align - 1)) / Heap::SPAN;
            let words = self.words.get(first..)?.get(..count)?;
            if let Some(busy) = words.iter().rposition(|word| word.load(Relaxed) != 0) {
                first += busy + 1;
                continue;
            }
            let lose = |word: &AtomicU32| word.compare_exchange(0, !0, Relaxed, Relaxed).is_err();
            let lost = words.iter().position(lose);
            fence(Acquire);
            let Some(lost) = lost else { return Some(first * Heap::SPAN) };
            release(words.iter().take(lost));
            first += lost + 1;
        }
    }

    /// Returns what [`Bitmap::take`] gave for `size`.
    pub fn give_back(&self, offset: usize, size: usize) {
        let index = offset / Heap::SPAN;
        if size > Heap::SPAN {
            release(self.words.iter().skip(index).take(size.div_ceil(Heap::SPAN)));
        } else if let Some(word) = self.words.get(index) {
            word.fetch_and(!(run(size) << (offset % Heap::SPAN / Heap::GRANULE)), Release);
        }
        let (home, hint) = self.home(size > Heap::SPAN);
        let distance = index.saturating_sub(home) as u32;
        if distance < hint.load(Relaxed) {
            hint.store(distance, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::boxed::Box;
    use std::vec::Vec;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const WORDS: usize = 256;
    const BASE: usize = 3 * Heap::SPAN;

    fn with_heap(test: impl FnOnce(&Heap, &[AtomicU32])) {
        let heap = Box::new(Heap { hints: [const { [const { AtomicU32::new(0) }; _] }; 2] });
        test(&heap, &[const { AtomicU32::new(0) }; WORDS]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn blocks_are_aligned_and_apart_and_all_come_back(
            steps in prop::collection::vec((1..3000usize, 0..13u32, any::<u32>(), any::<bool>()), 1..200),
        ) {
            with_heap(|heap, words| {
                let mut live: Vec<(usize, usize)> = Vec::new();
                for (size, align, worker, free) in steps {
                    let (size, align) = ((size >> (worker % 8)).max(1), 1 << align);
                    let bitmap = Bitmap { heap, words, base: BASE, worker };
                    if let Some(offset) = bitmap.take(size, align) {
                        assert_eq!((BASE + offset) % align, 0);
                        assert!(offset + size <= WORDS * Heap::SPAN);
                        assert!(live.iter().all(|&(at, len)| at + len <= offset || offset + size <= at));
                        live.push((offset, size));
                    }
                    if free && !live.is_empty() {
                        let (offset, size) = live.swap_remove(worker as usize % live.len());
                        bitmap.give_back(offset, size);
                    }
                }
                let bitmap = Bitmap { heap, words, base: BASE, worker: u32::MAX };
                live.into_iter().for_each(|(offset, size)| bitmap.give_back(offset, size));
                assert_eq!(bitmap.take(WORDS * Heap::SPAN, 16), Some(0));
            });
        }
    }

    #[test]
    fn threads_fill_the_heap_exactly_once() {
        with_heap(|heap, words| {
            let fill = |worker| {
                let bitmap = Bitmap { heap, words, base: BASE, worker };
                move || std::iter::from_fn(|| bitmap.take(16, 16)).collect::<Vec<_>>()
            };
            let mut offsets = std::thread::scope(|scope| {
                let threads = [0, 0, 1 << 31, u32::MAX].map(|worker| scope.spawn(fill(worker)));
                threads.map(|thread| thread.join().unwrap()).concat()
            });
            offsets.sort_unstable();
            assert!(offsets.into_iter().eq((0..WORDS * Heap::SPAN).step_by(16)));
        });
    }
}
