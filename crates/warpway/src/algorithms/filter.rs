//! Filters and partitions, which [`split`](super::split) has the stages of.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::by_key::is_head;
use super::check_len;
use super::items::{Indexed, Items, item_at};
use super::pass::{In, Out};
use super::split::{Choice, Counted};
use super::work::{Job, Loaned, Work};
use crate::iter::{IndexedParallelIterator, ParallelIterator};
use crate::{Buffer, Destination, Device, Element, Result, Source};

/// Of the items that a chain has, those that `keep` accepts. `Name` is the user's closure.
struct Filtered<Name, I, F> {
    items: I,
    keep: F,
    name: PhantomData<Name>,
}

impl<Name, I, F> Job for Filtered<Name, I, F> {
    type Name = Name;
}

impl<Name, I: ParallelIterator<Item: Element>, F: Fn(&I::Item) -> bool> Choice
    for Filtered<Name, I, F>
{
    type Element = I::Item;
    type Buffers = ();
    const KEEPS_REST: bool = false;

    #[inline(always)]
    unsafe fn item(&self, (): (), index: usize) -> (bool, MaybeUninit<I::Item>) {
        // SAFETY: the caller's promise.
        match unsafe { item_at(&self.items, index) } {
            Some(item) => ((self.keep)(&item), MaybeUninit::new(item)),
            None => (false, MaybeUninit::uninit()),
        }
    }
}

struct Parted<I, F> {
    items: I,
    is_first: F,
}

impl<I, F> Job for Parted<I, F> {
    type Name = F;
}

impl<I: Indexed, F: Fn(&I::Item) -> bool> Choice for Parted<I, F> {
    type Element = I::Item;
    type Buffers = ();
    const KEEPS_REST: bool = true;

    #[inline(always)]
    unsafe fn item(&self, (): (), index: usize) -> (bool, MaybeUninit<I::Item>) {
        // SAFETY: the caller's promise.
        let item = unsafe { self.items.get(index) };
        ((self.is_first)(&item), MaybeUninit::new(item))
    }
}

struct Unique<T>(PhantomData<T>);

impl<T> Job for Unique<T> {
    type Name = Self;
}

impl<T: Copy + PartialEq> Choice for Unique<T> {
    type Element = T;
    type Buffers = In<T>;
    const KEEPS_REST: bool = false;

    #[inline(always)]
    unsafe fn item(&self, values: In<T>, index: usize) -> (bool, MaybeUninit<T>) {
        // SAFETY: the caller's promise.
        unsafe { (is_head(values, index), MaybeUninit::new(values.get(index))) }
    }
}

/// A new buffer with what a job keeps, and how many it has chosen.
///
/// # Safety
///
/// It must have `len` items, with these buffers.
unsafe fn collect<J: Choice<Element: Element>>(
    mut work: Work<'_>,
    job: &J,
    len: usize,
    buffers: J::Buffers,
) -> Result<(Buffer<J::Element>, usize)> {
    let (device, mut loaned) = (work.device, Loaned::new(job));
    if len == 0 {
        return device.wait().and(device.allocate(0)).map(|out| (out, 0));
    }
    // SAFETY: the caller's promise. The buffer has room, and is dropped if a stage faults.
    let made = unsafe {
        let counted = Counted::new(&mut work, &mut loaned, len, buffers)?;
        let (ends, last) = (counted.ends, counted.ends.len() - 1);
        let out = device.allocate(if J::KEEPS_REST { len } else { work.fetch(ends, last)? })?;
        counted.place(&mut work, &mut loaned, buffers, Out::of(&out), Out::none())?;
        (out, work.fetch(ends, last)?)
    };
    loaned.finish().map(|()| made)
}

/// The same into given buffers, without a wait.
///
/// # Safety
///
/// The job must have `len` items. If it keeps the rest, `out` must be as long.
unsafe fn write<'a, J: Choice<Element: Element, Buffers = ()>>(
    mut work: Work<'a>,
    job: &J,
    len: usize,
    out: &'a mut impl Destination<Element = J::Element>,
    count: &'a mut impl Destination<Element = usize>,
) -> Result<()> {
    check_len("a count", 1, count)?;
    let (out, count, mut loaned) = (work.output(out)?, work.output(count)?, Loaned::new(job));
    // SAFETY: the caller's promise.
    unsafe {
        match len {
            0 => work.set(count, 0)?,
            _ => Counted::new(&mut work, &mut loaned, len, ())?.place(
                &mut work,
                &mut loaned,
                (),
                out,
                count,
            )?,
        }
    }
    loaned.finish()
}

impl Device {
    /// A new buffer with the elements that `keep` accepts, in their order.
    pub fn filter<T, F>(&self, values: &impl Source<Element = T>, keep: F) -> Result<Buffer<T>>
    where
        T: Element,
        F: Fn(&T) -> bool + Copy + Send,
    {
        self.filter_items::<F, _>(values.into_items(), keep)
    }

    /// The same for a chain. `Name` is the user's closure.
    pub(crate) fn filter_items<Name, I>(
        &self,
        items: I,
        keep: impl Fn(&I::Item) -> bool,
    ) -> Result<Buffer<I::Item>>
    where
        I: ParallelIterator<Item: Element>,
    {
        let job = Filtered::<Name, _, _> { items, keep, name: PhantomData };
        let mut work = Work::on(self);
        work.feed(&job.items)?;
        // SAFETY: those are its items.
        Ok(unsafe { collect(work, &job, job.items.span(), ()) }?.0)
    }

    /// Writes the items that `keep` accepts to the start of `out`, and their number to the one element of `count`.
    /// It does not wait. If they do not fit, that is a fault.
    pub fn filter_into<T, F>(
        &self,
        out: &mut impl Destination<Element = T>,
        count: &mut impl Destination<Element = usize>,
        items: impl Items<Item = T>,
        keep: F,
    ) -> Result<()>
    where
        T: Element,
        F: Fn(&T) -> bool + Sync + Send,
    {
        let job = Filtered::<F, _, _> { items: items.into_items(), keep, name: PhantomData };
        let mut work = Work::on(self);
        work.feed(&job.items)?;
        // SAFETY: those are its items.
        unsafe { write(work, &job, job.items.span(), out, count) }
    }

    /// A new buffer with the items that `is_first` accepts and then the others, each in their order, and the
    /// number of the first.
    pub fn partition<I, F>(&self, items: I, is_first: F) -> Result<(Buffer<I::Item>, usize)>
    where
        I: Items<Iter: IndexedParallelIterator>,
        F: Fn(&I::Item) -> bool + Sync + Send,
    {
        let job = Parted { items: items.into_items(), is_first };
        let mut work = Work::on(self);
        work.feed(&job.items)?;
        // SAFETY: those are its items.
        unsafe { collect(work, &job, job.items.len(), ()) }
    }

    /// The same into `out`, which must be as long as the items, and the one element of `count`. It does not wait.
    pub fn partition_into<I, F>(
        &self,
        out: &mut impl Destination<Element = I::Item>,
        count: &mut impl Destination<Element = usize>,
        items: I,
        is_first: F,
    ) -> Result<()>
    where
        I: Items<Iter: IndexedParallelIterator>,
        F: Fn(&I::Item) -> bool + Sync + Send,
    {
        let job = Parted { items: items.into_items(), is_first };
        check_len("the result of a partition", job.items.len(), out)?;
        let mut work = Work::on(self);
        work.feed(&job.items)?;
        // SAFETY: those are its items, and `out` is as long.
        unsafe { write(work, &job, job.items.len(), out, count) }
    }

    /// A new buffer without the elements that equal the one before them.
    pub fn unique<T: Element + PartialEq>(
        &self,
        values: &impl Source<Element = T>,
    ) -> Result<Buffer<T>> {
        let mut work = Work::on(self);
        let values = work.input(values.as_slice())?;
        // SAFETY: there is an item for each value.
        Ok(unsafe { collect(work, &Unique(PhantomData), values.len(), values) }?.0)
    }
}
