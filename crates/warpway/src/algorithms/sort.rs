//! A stable merge sort. In each pass every item finds, by bisection, where in two sorted runs its
//! own few elements of the merged run start.
//!
//! If the keys' order is not total, two items can disagree about where they meet, and then one
//! element is written twice and another is lost. So the last pass checks that each is there once.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::{Buffer, Destination, Device, Element, Result, Slice, Source};

/// The elements that one item writes in a pass.
pub(crate) const SPAN: usize = 16;

impl Device {
    /// Sorts the elements by `key`, which is called once for each. Equal ones keep their order.
    ///
    /// No element is ever lost. If the order of `K` is not total, the elements end in some order,
    /// or the sort faults, as the standard library's may panic. After any fault, such as a panic in
    /// `key` or in a comparison, they are as they were.
    pub fn sort_by_key<T, K, F>(
        &self,
        values: &mut impl Destination<Element = T>,
        key: F,
    ) -> Result<()>
    where
        T: Element,
        K: Element + Ord,
        F: Fn(&T) -> K + Copy + Send,
    {
        let sorted = sort(self, values.as_slice(), key)?;
        self.copy(values, &sorted)
    }
}

fn sort<T: Element, K: Element + Ord, F>(
    device: &Device,
    values: Slice<'_, T>,
    key: F,
) -> Result<Buffer<T>>
where
    F: Fn(&T) -> K + Copy + Send,
{
    let len = values.len();
    let mut pairs =
        device.generate::<F, _, _, _>(len, values, move |i, values| (key(&values[i]), i))?;
    let (mut spare, mut run) = (device.allocate(len)?, 1);
    while run < len {
        (pairs, spare) = (merge(device, &pairs, run, spare)?, pairs);
        run *= 2;
    }
    drop(spare);
    permute(device, values, &pairs)
}

fn permute<T: Element, K: Element>(
    device: &Device,
    values: Slice<'_, T>,
    pairs: &Buffer<(K, usize)>,
) -> Result<Buffer<T>> {
    let item = |i: usize, (values, pairs, taken): (&[T], &[(K, usize)], &[AtomicU32])| {
        let index = pairs[i].1;
        let bit = 1 << (index % 32);
        // There are as many pairs as elements, so if none is taken twice, none is left out.
        let is_first = taken[index / 32].fetch_or(bit, Relaxed) & bit == 0;
        assert!(is_first, "the keys of `sort_by_key` do not have a total order");
        values[index]
    };
    let mut taken = device.zeros::<u32>(values.len().div_ceil(32))?;
    device.generate::<Buffer<T>, _, _, _>(values.len(), (values, pairs, taken.atomic()), item)
}

/// Merges each two neighbouring runs of `run` pairs into `out`, which is as long as `pairs`.
fn merge<K: Element + Ord>(
    device: &Device,
    pairs: &Buffer<(K, usize)>,
    run: usize,
    out: Buffer<(K, usize)>,
) -> Result<Buffer<(K, usize)>> {
    let item = move |i: usize, out: *mut (K, usize), pairs: &[(K, usize)]| {
        // SAFETY: `out` is as long as `pairs`, and no other item has this number.
        unsafe { merge_span(i, pairs, run, out, |a, b| a.0 <= b.0) }
    };
    assert_eq!(out.len(), pairs.len());
    // SAFETY: each item writes all of its own span, whatever the comparisons say.
    unsafe { device.scatter::<Buffer<K>, _, _, _>(out, pairs.len().div_ceil(SPAN), pairs, item) }
}

/// Writes item `i`'s elements of the runs of `all`, merged in twos.
///
/// # Safety
///
/// `out` must have room for `all`, and nothing else may use this item's span of it.
#[inline(always)]
pub(crate) unsafe fn merge_span<T: Copy>(
    i: usize,
    all: &[T],
    run: usize,
    out: *mut T,
    in_order: impl Fn(&T, &T) -> bool,
) {
    let (mut at, end) = (i * SPAN, all.len().min((i + 1) * SPAN));
    while at < end {
        let start = at & !(2 * run - 1);
        let both = &all[start..all.len().min(start + 2 * run)];
        let (left, right) = both.split_at(run.min(both.len()));
        let mut a = taken_from_left(left, right, at - start, &in_order);
        let mut b = at - start - a;
        while at < end.min(start + both.len()) {
            let from_left = b == right.len() || a < left.len() && in_order(&left[a], &right[b]);
            // SAFETY: `at` is within this item's span.
            unsafe { out.add(at).write(if from_left { left[a] } else { right[b] }) };
            (a, b, at) = (a + usize::from(from_left), b + usize::from(!from_left), at + 1);
        }
    }
}

/// How many of the first `count` merged elements come from `left`.
fn taken_from_left<T>(
    left: &[T],
    right: &[T],
    count: usize,
    in_order: impl Fn(&T, &T) -> bool,
) -> usize {
    let (mut low, mut high) = (count.saturating_sub(right.len()), count.min(left.len()));
    while low < high {
        let middle = low.midpoint(high);
        if in_order(&left[middle], &right[count - middle - 1]) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}
