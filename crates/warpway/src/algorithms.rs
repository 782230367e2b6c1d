//! Algorithms on buffers, which take ordinary closures.
//!
//! Each item works through a fixed number of neighbouring elements, so values are combined in the
//! same order on every device, and float results do not depend on which one runs.

pub(crate) mod sort;

use warpway_device::builtins::warpway_global_id;

use crate::input::{Arguments, Shape};
use crate::tabulate::{Output, Written, tabulate};
use crate::{Buffer, Device, Element, Grid, Input, Result, Slice, Source, View};

/// The elements that one item takes. `filter` keeps a bit for each in a word.
const CHUNK: usize = 64;

/// The elements that item `i` takes.
#[inline(always)]
fn chunk<T>(all: &[T], i: usize) -> &[T] {
    let rest = all.get(i.wrapping_mul(CHUNK)..).unwrap_or_default();
    &rest[..rest.len().min(CHUNK)]
}

impl Device {
    /// A new buffer with `f` of each element.
    pub fn map<T, U, F>(&self, values: &impl Source<Element = T>, f: F) -> Result<Buffer<U>>
    where
        T: Element,
        U: Element,
        F: Fn(T) -> U + Copy + Send,
    {
        map(self, values.as_slice(), f)
    }

    /// All the elements combined by an associative `f`, in their order, or `None` if there are none.
    pub fn reduce<T, F>(&self, values: &impl Source<Element = T>, f: F) -> Result<Option<T>>
    where
        T: Element,
        F: Fn(T, T) -> T + Copy + Send,
    {
        let mut totals = totals(self, values.as_slice(), f)?;
        while totals.len() > 1 {
            totals = self::totals(self, totals.as_slice(), f)?;
        }
        Ok(totals.to_vec()?.pop())
    }

    /// A new buffer whose element `i` is elements `0..=i` combined by an associative `f`.
    pub fn scan<T, F>(&self, values: &impl Source<Element = T>, f: F) -> Result<Buffer<T>>
    where
        T: Element,
        F: Fn(T, T) -> T + Copy + Send,
    {
        scan(self, values.as_slice(), f)
    }

    /// A new buffer with the elements that `keep` accepts, in their order.
    pub fn filter<T, F>(&self, values: &impl Source<Element = T>, keep: F) -> Result<Buffer<T>>
    where
        T: Element,
        F: Fn(&T) -> bool + Copy + Send,
    {
        filter(self, values.as_slice(), keep)
    }

    /// A new buffer of `len` elements from `f`.
    fn generate<Name, T, I, F>(&self, len: usize, inputs: I, f: F) -> Result<Buffer<T>>
    where
        T: Element,
        I: Input,
        F: for<'a> Fn(usize, View<'a, I>) -> T + Copy + Send,
    {
        let mut out = self.allocate(len)?;
        tabulate::<Name, _, _, _>(
            Arguments::of(
                self,
                Grid::guarded([len]).awaited(),
                &mut (Output::new(&mut out), inputs),
            )?,
            f,
        )?;
        Ok(out)
    }

    /// Fills `out` by `items` calls of `f`, and waits for them.
    ///
    /// # Safety
    ///
    /// Unless one panics, the calls must write each element, and no two the same one.
    unsafe fn scatter<Name, T, I, F>(
        &self,
        mut out: Buffer<T>,
        items: usize,
        inputs: I,
        f: F,
    ) -> Result<Buffer<T>>
    where
        T: Element,
        I: Input,
        F: for<'a> Fn(usize, *mut T, View<'a, I>) + Copy + Send,
    {
        fn run<Name, T: Element, S: Shape, F>(
            arguments: Arguments<'_, (Written<T>, S)>,
            items: usize,
            f: F,
        ) -> Result<()>
        where
            F: for<'a> Fn(usize, *mut T, S::View<'a>) + Copy + Send,
        {
            arguments.device.run::<Name, _, _>(arguments.grid, arguments, move |(out, inputs)| {
                if warpway_global_id(0) < items {
                    f(warpway_global_id(0), out.cast(), inputs);
                }
            })
        }
        run::<Name, _, _, _>(
            Arguments::of(
                self,
                Grid::guarded([items]).awaited(),
                &mut (Output::new(&mut out), inputs),
            )?,
            items,
            f,
        )?;
        Ok(out)
    }
}

fn map<T: Element, U: Element, F>(device: &Device, values: Slice<'_, T>, f: F) -> Result<Buffer<U>>
where
    F: Fn(T) -> U + Copy + Send,
{
    device.generate::<F, _, _, _>(values.len(), values, move |i, values| f(values[i]))
}

/// Each chunk, combined.
fn totals<T: Element, F>(device: &Device, values: Slice<'_, T>, f: F) -> Result<Buffer<T>>
where
    F: Fn(T, T) -> T + Copy + Send,
{
    device.generate::<F, _, _, _>(values.len().div_ceil(CHUNK), values, move |i, values| {
        let chunk = chunk(values, i);
        chunk[1..].iter().copied().fold(chunk[0], f)
    })
}

fn scan<T: Element, F>(device: &Device, values: Slice<'_, T>, f: F) -> Result<Buffer<T>>
where
    F: Fn(T, T) -> T + Copy + Send,
{
    // No chunk needs the total of the last.
    let chunks = values.len().div_ceil(CHUNK);
    let before = match chunks {
        0 | 1 => device.allocate(0)?,
        _ => scan(device, totals(device, values.slice(..(chunks - 1) * CHUNK)?, f)?.as_slice(), f)?,
    };
    let item = move |i: usize, out: *mut T, (values, before): (&[T], &[T])| {
        let mut total = before.get(i.wrapping_sub(1)).copied();
        for (index, &value) in (i * CHUNK..).zip(chunk(values, i)) {
            let next = total.map_or(value, |total| f(total, value));
            // SAFETY: the element belongs to this item's chunk.
            unsafe { out.add(index).write(next) };
            total = Some(next);
        }
    };
    let out = device.allocate(values.len())?;
    // SAFETY: each item writes its own chunk.
    unsafe { device.scatter::<F, _, _, _>(out, chunks, (values, &before), item) }
}

fn filter<T: Element, F>(device: &Device, values: Slice<'_, T>, keep: F) -> Result<Buffer<T>>
where
    F: Fn(&T) -> bool + Copy + Send,
{
    // `keep` is asked only once about each element, for it need not answer the same twice.
    let chunks = values.len().div_ceil(CHUNK);
    let kept = device.generate::<F, _, _, _>(chunks, values, move |i, values| {
        chunk(values, i)
            .iter()
            .enumerate()
            .fold(0u64, |bits, (bit, value)| bits | u64::from(keep(value)) << bit)
    })?;
    let ends = count_up::<T>(device, &kept)?;
    let len = ends.slice(chunks.saturating_sub(1)..)?.to_vec()?.pop().unwrap_or(0);
    gather(device, values, &kept, &ends, len)
}

/// For each word, the bits that are set in it and in those before it. This is generic only so that
/// programs which never filter do not compile its kernels.
#[allow(clippy::extra_unused_type_parameters)]
fn count_up<T: 'static>(device: &Device, words: &Buffer<u64>) -> Result<Buffer<usize>> {
    device.scan(&device.map(words, |word| word.count_ones() as usize)?, usize::wrapping_add)
}

fn gather<T: Element>(
    device: &Device,
    values: Slice<'_, T>,
    kept: &Buffer<u64>,
    ends: &Buffer<usize>,
    len: usize,
) -> Result<Buffer<T>> {
    let item = |i: usize, out: *mut T, (values, kept, ends): (&[T], &[u64], &[usize])| {
        let chosen = chunk(values, i).iter().enumerate().filter(|(bit, _)| kept[i] >> bit & 1 == 1);
        for (index, (_, &value)) in (ends[i] - kept[i].count_ones() as usize..).zip(chosen) {
            // SAFETY: the counts have set this place aside for this element.
            unsafe { out.add(index).write(value) };
        }
    };
    let out = device.allocate(len)?;
    // SAFETY: the items' runs follow one another, and end at `len`.
    unsafe { device.scatter::<Buffer<T>, _, _, _>(out, kept.len(), (values, kept, ends), item) }
}
