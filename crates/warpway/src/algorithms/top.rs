//! The `k` greatest elements. They lie in the `k` pieces with the greatest maxima, so only those are searched.

use std::cmp::Ordering;
use std::marker::PhantomData;

use super::fold::{Cut, Fold, Totals};
use super::items::Table;
use super::made;
use super::pass::{In, Out, Value};
use super::sort::{Keyed, Picked, merge};
use super::work::{Job, Loaned, Stage, Work};
use crate::linked::Devices;
use crate::{Buffer, Device, Element, Result, Source};

/// A key with its index, which is `ABSENT` past the last element.
type Ranked<K> = (K, usize);

const ABSENT: usize = usize::MAX;

impl<T, K: Element + Ord, F: Fn(&T) -> K> Fold for Keyed<T, F> {
    type Value = K;
    type Buffers = In<T>;
    const HAS_CLOSURES: bool = false;
    const IS_EXACT: bool = true;

    #[inline(always)]
    unsafe fn item(&self, values: In<T>, index: usize) -> K {
        // SAFETY: the caller's promise.
        (self.key)(unsafe { &*values.place(index) })
    }

    #[inline(always)]
    fn combine(&self, left: K, right: K) -> K {
        left.max(right)
    }
}

/// Gives each key its index.
struct Numbered<K>(PhantomData<K>);

impl<K> Job for Numbered<K> {
    type Name = Self;
}

impl<K: Copy> Table for Numbered<K> {
    type Element = Ranked<K>;
    type Buffers = In<K>;

    #[inline(always)]
    unsafe fn element(&self, keys: In<K>, index: usize) -> Ranked<K> {
        // SAFETY: the caller's promise.
        (unsafe { keys.get(index) }, index)
    }
}

/// The elements of the first pieces of a list, which have the size that is given.
struct Candidates<T, F>(Keyed<T, F>);

impl<T, F> Job for Candidates<T, F> {
    type Name = F;
}

impl<T, K: Copy, F: Fn(&T) -> K> Table for Candidates<T, F> {
    type Element = Ranked<K>;
    type Buffers = (In<T>, In<Ranked<K>>, Value<usize>);

    #[inline(always)]
    unsafe fn element(
        &self,
        (values, pieces, Value(size)): Self::Buffers,
        number: usize,
    ) -> Ranked<K> {
        // SAFETY: the caller's promise that the list is long enough.
        unsafe {
            let (maximum, piece) = pieces.get(number >> size.trailing_zeros());
            match piece * size + (number & (size - 1)) {
                index if index < values.len() => ((self.0.key)(&*values.place(index)), index),
                _ => (maximum, ABSENT),
            }
        }
    }
}

#[inline(always)]
fn best_first<K: Ord>(a: &Ranked<K>, b: &Ranked<K>) -> Ordering {
    (a.1 == ABSENT).cmp(&(b.1 == ABSENT)).then_with(|| b.0.cmp(&a.0)).then(a.1.cmp(&b.1))
}

/// On the CPU, a heap finds up to this many faster than a sort of all.
const MOST_BY_HEAP: usize = 2048;

/// Moves the best so many to the front, in their order. It is its own only stage, of one piece.
struct Select<K>(PhantomData<K>);

impl<K> Job for Select<K> {
    type Name = Self;
}

impl<K: Copy + Ord> Stage<Self> for Select<K> {
    type Pass = (Value<usize>, Out<Ranked<K>>);
    const DEVICES: Devices = Devices::Cpu;

    #[inline(always)]
    unsafe fn alone(_: &Self, _: usize, (Value(count), all): Self::Pass) {
        // The heap has the worst on top.
        let sink = |heap: &mut [Ranked<K>], mut at: usize| {
            while let Some(mut child) = Some(2 * at + 1).filter(|&child| child < heap.len()) {
                child += usize::from(
                    heap.get(child + 1)
                        .is_some_and(|right| best_first(right, &heap[child]).is_gt()),
                );
                if best_first(&heap[child], &heap[at]).is_le() {
                    break;
                }
                heap.swap(at, child);
                at = child;
            }
        };
        // SAFETY: they have been written, and this is the only item.
        let (heap, rest) =
            unsafe { std::slice::from_raw_parts_mut(all.place(0), all.len()) }.split_at_mut(count);
        (0..count / 2).rev().for_each(|at| sink(heap, at));
        // Where the keys rise, the best come last.
        for other in rest.iter().rev() {
            if best_first(other, &heap[0]).is_lt() {
                heap[0] = *other;
                sink(heap, 0);
            }
        }
        for end in (1..count).rev() {
            heap.swap(0, end);
            sink(&mut heap[..end], 0);
        }
    }
}

/// Puts the best `count` in front, in their order.
///
/// # Safety
///
/// All must have been written, and `count` must be from 1 to their number.
unsafe fn put_first<K: Copy + Ord>(
    work: &mut Work<'_>,
    all: Out<Ranked<K>>,
    count: usize,
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        match work.is_cpu() && count <= MOST_BY_HEAP {
            true => work.run::<Select<K>, _>(
                &mut Loaned::new(&Select(PhantomData)),
                1,
                (Value(count), all),
            ),
            false => merge::sort_plain(work, all, best_first::<K>),
        }
    }
}

impl Device {
    /// A new buffer with the `k` elements whose keys are greatest, or with all if there are fewer. The greatest
    /// comes first, and equal ones keep their order. `key` may be called twice for an element.
    pub fn top_k<T, K, F>(
        &self,
        values: &impl Source<Element = T>,
        k: usize,
        key: F,
    ) -> Result<Buffer<T>>
    where
        T: Element,
        K: Element + Ord,
        F: Fn(&T) -> K + Sync + Send,
    {
        let (values, job) = (values.as_slice(), Candidates(Keyed::new(key)));
        let (len, k) = (values.len(), k.min(values.len()));
        made(self, k, |out| {
            let mut work = Work::on(self);
            let (values, out) = (work.input(values)?, work.output(out)?);
            if k == 0 {
                return Ok(());
            }
            let cut = Cut {
                len,
                size: (len / k).isqrt().next_power_of_two().max(if work.is_cpu() {
                    64
                } else {
                    256
                }),
            };
            let (pieces, mut loaned) = (cut.pieces(), Loaned::new(&job.0));
            let (maxima, ranked) = (work.temporary(pieces)?, work.temporary(pieces)?);
            let candidates = work.temporary(k.min(pieces) * cut.size)?;
            // SAFETY: each stage has room for what it writes, and reads only what an earlier one has written.
            unsafe {
                work.run::<Totals, _>(
                    &mut loaned,
                    pieces,
                    (Value(cut), values, In::none(), Out::none(), maxima),
                )?;
                loaned.finish()?;
                work.store(&Numbered(PhantomData), maxima.read(), ranked)?;
                put_first(&mut work, ranked, k.min(pieces))?;
                work.store(&job, (values, ranked.read(), Value(cut.size)), candidates)?;
                put_first(&mut work, candidates, k)?;
                work.store(&Picked(PhantomData), (values, candidates.read()), out)
            }
        })
    }
}
