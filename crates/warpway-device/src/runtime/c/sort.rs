//! `qsort` and `bsearch`.
//!
//! Glibc's sort keeps equal elements in their order, and programs have come to rely on that. This one does too, with
//! neither the heap nor recursion: it merges by rotations, in about n log² n steps.

use core::ptr::null;

type Compare = unsafe extern "C" fn(*const u8, *const u8) -> i32;
type CompareWith = unsafe extern "C" fn(*const u8, *const u8, *mut u8) -> i32;

/// Elements of `size` bytes from `start` on, and a test of their order.
struct Array<F> {
    start: *mut u8,
    size: usize,
    compare: F,
}

impl<F: Fn(*const u8, *const u8) -> i32> Array<F> {
    fn at(&self, index: usize) -> *mut u8 {
        self.start.wrapping_add(index * self.size)
    }

    fn reverse(&self, start: usize, end: usize) {
        for step in 0..(end - start) / 2 {
            let (first, last) = (self.at(start + step), self.at(end - 1 - step));
            // SAFETY: these are two elements of the array.
            (0..self.size).for_each(|byte| unsafe { first.add(byte).swap(last.add(byte)) });
        }
    }

    fn sort(&self, count: usize) {
        let mut run = 1;
        while run < count {
            for start in (0..count - run).step_by(2 * run) {
                self.merge([start, start + run, count.min(start + 2 * run)]);
            }
            run *= 2;
        }
    }

    /// Merges two sorted runs. The smaller half of their elements goes to the front, which leaves two merges of half the size.
    fn merge(&self, runs: [usize; 3]) {
        let (mut waiting, mut depth) = ([runs; 48], 1);
        while depth > 0 {
            depth -= 1;
            let [start, middle, end] = waiting[depth % 48];
            if start == middle || middle == end {
                continue;
            }
            // The first run ends its part of that half at `cut`, and the second at `sum - cut`.
            let half = start + (end - start) / 2;
            let sum = half + middle;
            let (mut cut, mut most) = (start.max(sum.saturating_sub(end)), middle.min(half));
            while cut < most {
                let next = cut + (most - cut) / 2;
                match (self.compare)(self.at(next), self.at(sum - next - 1)) <= 0 {
                    true => cut = next + 1,
                    false => most = next,
                }
            }
            if cut < middle && middle < sum - cut {
                [[cut, middle], [middle, sum - cut], [cut, sum - cut]]
                    .into_iter()
                    .for_each(|[from, to]| self.reverse(from, to));
            }
            (waiting[depth % 48], waiting[(depth + 1) % 48]) =
                ([start, cut, half], [half, sum - cut, end]);
            depth += 2;
        }
    }
}

super::routines! {
    fn qsort(start: *mut u8, count: usize, size: usize, compare: Compare) {
        Array { start, size, compare: |a, b| compare(a, b) }.sort(count)
    }
    fn qsort_r(start: *mut u8, count: usize, size: usize, compare: CompareWith, with: *mut u8) {
        Array { start, size, compare: |a, b| compare(a, b, with) }.sort(count)
    }
    fn bsearch(key: *const u8, start: *const u8, count: usize, size: usize, compare: Compare) -> *const u8 {
        let (mut low, mut high) = (0, count);
        while low < high {
            let middle = (low + high) / 2;
            match compare(key, start.add(middle * size)) {
                ..0 => high = middle,
                0 => return start.add(middle * size),
                _ => low = middle + 1,
            }
        }
        null()
    }
}
