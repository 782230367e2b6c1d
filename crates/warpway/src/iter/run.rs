//! Runs a chain of adaptors to its end: in batches, each of which is one launch.
//!
//! How indices are cut into runs depends only on their number and on the chain's type. So floats are
//! combined in the same order on every device, and in every run.

use std::mem::MaybeUninit;
use std::ops::ControlFlow::{Break, Continue};

use warpway_device::abi::ASSUMED_ROUNDS;
use warpway_device::builtins::{in_item, on_host};

use super::ParallelIterator;
use super::form::{MOST_RUNS, ended};
use super::kernel::{Batch, Inputs, Kernel, Mode, Note};
use super::place::{self, Failure, Load};
use super::scratch::{self, Scratch};
use super::together::{self, Together};
use crate::algorithms::team::RUN;
use crate::borrow::Call;
use crate::drivers::Memory;
use crate::lanes::Scope;
use crate::raw::Argument;
use crate::{Device, Error, Grid, Result, host};

/// Says of an item that no later one is wanted. It must not follow the item's pointers.
pub(super) type Stop<T> = Option<fn(&T) -> bool>;

type Outcome = std::result::Result<(), Failure>;

/// Below this many runs a GPU would idle, and above it runs are about as long as the next number says.
const FEWEST_RUNS: usize = 4096;
const RUN_LEN: usize = 256;
const RUNS_OF_CPU: usize = 1024;
/// The first batch of a loop that may stop, or whose results have no known size. Each next is larger.
const FIRST_BATCH: usize = 4096;
const GROWTH: usize = 4;
/// The most bytes that a batch sets aside for items that may not come, and that it should take of the heap.
const SCRATCH: usize = 32 << 20;
/// Every GPU can launch this many work items.
const MOST_ITEMS: usize = 1 << 30;

/// Folds the items on this thread. That is all that a loop within a work item does.
#[inline]
fn walk_here<I: ParallelIterator, T>(
    items: I,
    state: T,
    step: impl FnMut(T, I::Item) -> std::ops::ControlFlow<T, T>,
) -> T {
    // SAFETY: the iterator is ours, and is walked once.
    unsafe {
        items.walk_skipped();
        ended(items.walk(0..items.span(), state, step))
    }
}

#[inline]
pub(super) fn for_each<I: ParallelIterator<Item = ()>>(items: I) {
    match in_item() {
        true => walk_here(items, (), |(), ()| Continue(())),
        false => on_host(|| launch(items, &mut Vec::new(), None)),
    }
}

/// Combines the items of a chain that folds.
#[inline]
pub(super) fn reduce<I: ParallelIterator>(
    items: I,
    op: impl Fn(I::Item, I::Item) -> I::Item,
) -> Option<I::Item> {
    match in_item() {
        // Here there is only one run.
        true => walk_here(items, None, |_, total| Break(Some(total))),
        false => on_host(|| {
            let mut totals = Vec::new();
            launch(items, &mut totals, None);
            place::as_host_code(|| totals.into_iter().reduce(op))
        }),
    }
}

/// The first `Some` of a chain that folds.
#[inline]
pub(super) fn find<T, I: ParallelIterator<Item = Option<T>>>(items: I) -> Option<T> {
    match in_item() {
        true => walk_here(items, None, |_, found| Break(found)),
        false => on_host(|| {
            let mut found = Vec::new();
            launch(items, &mut found, Some(Option::is_some));
            found.into_iter().flatten().next()
        }),
    }
}

#[inline]
pub(super) fn to_vec<I: ParallelIterator>(items: I, stop: Stop<I::Item>) -> Vec<I::Item> {
    let mut all = Vec::new();
    extend(items, &mut all, stop);
    all
}

#[inline]
pub(super) fn extend<I: ParallelIterator>(items: I, out: &mut Vec<I::Item>, stop: Stop<I::Item>) {
    let push = |(), item| {
        let is_last = stop.is_some_and(|stop| stop(&item));
        out.push(item);
        if is_last { Break(()) } else { Continue(()) }
    };
    match in_item() {
        true => walk_here(items, (), push),
        false => on_host(|| launch(items, out, stop)),
    }
}

/// Adds the items to `out`, or else none and panics.
fn launch<I: ParallelIterator>(items: I, out: &mut Vec<I::Item>, stop: Stop<I::Item>) {
    // SAFETY: the iterator is ours, and this is the only call.
    unsafe { items.walk_skipped() };
    let (kernel, kept) = (Kernel(items), out.len());
    if let Err(failure) = run(&kernel, out, stop) {
        out.truncate(kept);
        place::raise(failure);
    }
}

fn run<I: ParallelIterator>(
    kernel: &Kernel<I>,
    out: &mut Vec<I::Item>,
    stop: Stop<I::Item>,
) -> Outcome {
    let (homes, span) = (place::homes_of(&kernel.0), kernel.0.span());
    let device = place::device_of(&homes)?;
    let _visits = place::visit(&device, &homes)?;
    if device.is_native() {
        return Loop { kernel, device: &device, call: None }.run(out, stop);
    }
    let (mode, size) = (Kernel::<I>::MODE, size_of::<I::Item>());
    let has_teams = I::TEAM.0 > 0 && !device.queue().is_cpu();
    // The estimate has a loop over the run, and with teams one within that.
    let loops = u32::from(mode != Mode::ByIndex) + u32::from(has_teams);
    let load = Load {
        rounds: span / ASSUMED_ROUNDS.pow(loops) as usize,
        overhead: if has_teams { together::OVERHEAD * ASSUMED_ROUNDS.pow(loops) } else { 0 },
        results: if I::FORM.folds == 0 { span.saturating_mul(size) } else { 0 },
    };
    let find = |device: &Device| {
        if const { I::TEAM.0 > 0 } && !device.queue().is_cpu() {
            return device.kernel::<I::Name, Inputs<I::Item>, Together<I>>();
        }
        device.kernel::<I::Name, Inputs<I::Item>, Kernel<I>>()
    };
    // SAFETY: that is this kernel's code.
    let mut call = unsafe { place::lend(&device, &homes, Argument::bytes_of(kernel), find, load)? };
    let kept = out.len();
    let outcome = Loop { kernel, device: &call.device, call: Some(&call) }.run(out, stop);
    // SAFETY: the launches have written these items. They are forgotten if they cannot be mended, or if their
    // source does not learn that they were taken.
    let returned = unsafe {
        let restored = call.restore(out.as_mut_ptr().add(kept).cast(), out.len() - kept, &homes);
        call.give_back().and(restored).inspect_err(|_| out.set_len(kept))
    };
    outcome.and(returned.map_err(Failure::from))
}

struct Loop<'a, I> {
    kernel: &'a Kernel<I>,
    device: &'a Device,
    /// Unless it runs as host code.
    call: Option<&'a Call<'a>>,
}

impl<I: ParallelIterator> Loop<'_, I> {
    fn run(&self, out: &mut Vec<I::Item>, stop: Stop<I::Item>) -> Outcome {
        let (mode, span, size) =
            (Kernel::<I>::MODE, self.kernel.0.span(), size_of::<I::Item>().max(1));
        let most = match mode {
            _ if I::FORM.folds > 0 => 1 << (usize::BITS - 2),
            // The CPU is fastest if it stays in its cache.
            Mode::Counted if self.device.queue().is_cpu() => {
                (scratch::KEPT / size).max(FIRST_BATCH)
            }
            Mode::Counted => (SCRATCH / size).max(FIRST_BATCH),
            _ => MOST_ITEMS,
        };
        let mut len = if stop.is_some() || mode == Mode::OnHeap { FIRST_BATCH } else { most };
        let (mut start, mut scratch) = (0, Scratch::take());
        // Even of no items, a fold makes one run.
        while start < span || start == 0 && I::FORM.folds > 0 {
            let (batch, before) = (self.cut(start, len.min(span - start)), out.len());
            self.run_batch(batch, out, &mut scratch)?;
            if stop.is_some_and(|stop| out[before..].iter().any(stop)) || span == 0 {
                break;
            }
            start += batch.len;
            if mode != Mode::OnHeap || (out.len() - before) * size * GROWTH <= SCRATCH {
                len = len.saturating_mul(GROWTH).min(most);
            }
        }
        Ok(())
    }

    fn cut(&self, start: usize, len: usize) -> Batch {
        let most = match (Kernel::<I>::MODE, I::FORM.folds) {
            (Mode::ByIndex, _) => return Batch { start, len, run_len: 1, runs: len },
            (Mode::OnHeap, 0) => FEWEST_RUNS,
            // Where no result depends on it, the CPU has fewer and longer runs.
            (_, folds) if self.device.queue().is_cpu() && (folds == 0 || I::is_exact()) => {
                RUNS_OF_CPU
            }
            (_, 0) => MOST_RUNS,
            (_, most) => most,
        };
        let run_len = len.div_ceil((len / RUN_LEN).max(FEWEST_RUNS).min(most)).max(1);
        // A team reads whole sectors only if its runs start at them.
        let run_len =
            if I::TEAM.0 > 0 && run_len > RUN { run_len.next_multiple_of(RUN) } else { run_len };
        let lanes = I::lanes(self.call.is_none());
        let blocks = (len / lanes).div_ceil(run_len) + usize::from(!len.is_multiple_of(lanes));
        Batch { start, len, run_len, runs: blocks.max(1) * lanes }
    }

    /// Adds the items of a batch to `out`. After a failure, those are the ones that must be dropped.
    fn run_batch(&self, batch: Batch, out: &mut Vec<I::Item>, scratch: &mut Scratch) -> Outcome {
        let (mode, room) = (Kernel::<I>::MODE, Kernel::<I>::room(&batch));
        let has_notes = matches!(mode, Mode::Counted | Mode::OnHeap);
        let mut notes = vec![Note::default(); if has_notes { batch.runs } else { 0 }];
        let slots = batch.runs * room;
        let scratch = scratch.room::<I::Item>(if has_notes { slots } else { 0 });
        out.reserve(slots - scratch.len());
        let target = if has_notes { &mut *scratch } else { &mut out.spare_capacity_mut()[..slots] };
        let outcome = self.launch(batch, target, &mut notes);
        out.reserve(notes.iter().map(|note| note.len).sum());
        // SAFETY: a launch that has ended well has written an item for each run, or as many as the notes
        // say. They say that after a failure too.
        unsafe {
            if !has_notes && outcome.is_ok() {
                out.set_len(out.len() + batch.runs);
            }
            for (run, note) in notes.iter().enumerate().filter(|(_, note)| note.len > 0) {
                let end = out.as_mut_ptr().add(out.len());
                match (mode, self.call.and_then(|call| call.heap.as_ref())) {
                    (Mode::Counted, _) => end.copy_from_nonoverlapping(
                        scratch.as_ptr().add(run * room).cast(),
                        note.len,
                    ),
                    _ if size_of::<I::Item>() == 0 => {}
                    (_, Some(heap)) => {
                        let offset = note.address - heap.memory.address() as usize;
                        heap.memory.read(offset, end.cast(), note.len * size_of::<I::Item>())?;
                    }
                    _ => {
                        let start = std::ptr::with_exposed_provenance_mut(note.address);
                        end.copy_from_nonoverlapping(start, note.len);
                        drop(Vec::from_raw_parts(start, 0, note.capacity));
                    }
                }
                out.set_len(out.len() + note.len);
            }
        }
        outcome
    }

    fn launch(
        &self,
        batch: Batch,
        out: &mut [MaybeUninit<I::Item>],
        notes: &mut [Note],
    ) -> Outcome {
        let lanes = I::lanes(self.call.is_none());
        let Some(call) = self.call else {
            let [out, notes] =
                [out.as_mut_ptr().expose_provenance(), notes.as_mut_ptr().expose_provenance()];
            let kernel = self.kernel;
            // SAFETY: there is room for the batch, and each block is given once.
            let work = |blocks| unsafe {
                use std::ptr::with_exposed_provenance_mut as at;
                kernel.run_on_host(blocks, at(out), at(notes), batch);
            };
            return host::share(self.device, batch.runs / lanes, &work).map_err(Failure::Panic);
        };
        let grid = match I::TEAM.0 {
            team @ 1.. if !call.device.queue().is_cpu() => {
                Grid::groups([batch.runs.div_ceil(team)], [team])
            }
            _ => Grid::guarded(if lanes == 1 {
                [batch.runs, 1]
            } else {
                [lanes, batch.runs / lanes]
            }),
        };
        // SAFETY: these are the kernel's `Inputs`.
        Ok(unsafe {
            launch_with_outputs(call, grid, [Output::of(out), Output::of(notes)], &batch)
        }?)
    }
}

/// Host memory that a launch fills.
struct Output {
    start: *mut u8,
    len: usize,
    size: usize,
    align: usize,
}

impl Output {
    fn of<T>(elements: &mut [T]) -> Output {
        Output {
            start: elements.as_mut_ptr().cast(),
            len: elements.len(),
            size: size_of_val(elements),
            align: align_of::<T>(),
        }
    }
}

/// # Safety
///
/// The call's kernel must take these, and write only values of their types to the outputs. The second starts as
/// zeros, and the first as anything.
unsafe fn launch_with_outputs(
    call: &Call<'_>,
    grid: Grid,
    outputs: [Output; 2],
    batch: &Batch,
) -> Result<()> {
    let (queue, mut arguments, mut copies) = (call.device.queue(), Vec::new(), Vec::new());
    for (output, allocate) in outputs.iter().zip([Memory::stale, Memory::zeroed]) {
        let copy = (!queue.is_cpu())
            .then(|| allocate(queue, output.size as u128, output.align))
            .transpose()?;
        let address =
            copy.as_ref().map_or(output.start.expose_provenance() as u64, Memory::address);
        arguments.extend([Argument::address(address), Argument::int(output.len as u64, 64)]);
        copies.extend(copy);
    }
    arguments.push(Argument::bytes_of(batch));
    let fetches =
        copies.iter().zip(&outputs).map(|(copy, output)| copy.fetch(0, output.start, output.size));
    // SAFETY: the caller's promise, and each copy has the size of its output.
    unsafe {
        let _hold = call.device.hold_faults();
        let launched = call.start(grid, &arguments);
        if queue.is_cpu() {
            return launched;
        }
        let outcome =
            launched.and(call.device.wait_and_fetch(Scope::Own, &Vec::from_iter(fetches)));
        if !matches!(outcome, Ok(()) | Err(Error::Fault(_))) {
            // The notes must never count items that have not arrived.
            outputs[1].start.write_bytes(0, outputs[1].size);
        }
        outcome
    }
}
