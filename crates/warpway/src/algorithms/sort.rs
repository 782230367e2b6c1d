//! A stable merge sort. In each pass every item finds, by bisection, where in two sorted runs its
//! own few elements of the merged run start.

use crate::{Buffer, Destination, Device, Element, Result, Slice, Source};

/// The elements that one item writes in a pass.
const SPAN: usize = 16;

impl Device {
    /// Sorts the elements by `key`, which is called once for each. Equal ones keep their order.
    /// If `key` panics, the elements are left as they were.
    pub fn sort_by_key<T, K, F>(
        &self,
        values: &mut impl Destination<Element = T>,
        key: F,
    ) -> Result<()>
    where
        T: Element,
        K: Element + Ord,
        F: Fn(&T) -> K + Copy + Send + 'static,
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
    F: Fn(&T) -> K + Copy + Send + 'static,
{
    let len = values.len();
    let mut pairs =
        device.generate::<F, _, _, _>(len, values, move |i, values| (key(&values[i]), i))?;
    let mut run = 1;
    while run < len {
        pairs = merge(device, &pairs, run)?;
        run *= 2;
    }
    permute(device, values, &pairs)
}

fn permute<T: Element, K: Element>(
    device: &Device,
    values: Slice<'_, T>,
    pairs: &Buffer<(K, usize)>,
) -> Result<Buffer<T>> {
    device.generate::<Buffer<T>, _, _, _>(values.len(), (values, pairs), |i, (values, pairs)| {
        values[pairs[i].1]
    })
}

/// Merges each two neighbouring runs of `run` pairs.
fn merge<K: Element + Ord>(
    device: &Device,
    pairs: &Buffer<(K, usize)>,
    run: usize,
) -> Result<Buffer<(K, usize)>> {
    let item = move |i: usize, out: *mut (K, usize), pairs: &[(K, usize)]| {
        let (mut at, end) = (i * SPAN, pairs.len().min((i + 1) * SPAN));
        while at < end {
            let start = at & !(2 * run - 1);
            let both = &pairs[start..pairs.len().min(start + 2 * run)];
            let (left, right) = both.split_at(run.min(both.len()));
            let mut a = taken_from_left(left, right, at - start);
            let mut b = at - start - a;
            while at < end.min(start + both.len()) {
                let from_left = b == right.len() || a < left.len() && left[a].0 <= right[b].0;
                // SAFETY: `at` is within this item's span.
                unsafe { out.add(at).write(if from_left { left[a] } else { right[b] }) };
                (a, b, at) = (a + usize::from(from_left), b + usize::from(!from_left), at + 1);
            }
        }
    };
    // SAFETY: each item writes all of its own span, whatever the comparisons say.
    unsafe {
        device.scatter::<Buffer<K>, _, _, _>(pairs.len(), pairs.len().div_ceil(SPAN), pairs, item)
    }
}

/// How many of the first `count` merged pairs come from `left`.
fn taken_from_left<K: Ord>(left: &[(K, usize)], right: &[(K, usize)], count: usize) -> usize {
    let (mut low, mut high) = (count.saturating_sub(right.len()), count.min(left.len()));
    while low < high {
        let middle = low.midpoint(high);
        if left[middle].0 <= right[count - middle - 1].0 {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}
