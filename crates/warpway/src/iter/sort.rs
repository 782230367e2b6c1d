//! The sorts of the prelude. Of the host's elements a GPU sorts the indices, and the host then moves them.

use std::cmp::Ordering;

use rayon::slice::ParallelSliceMut as Rayon;
use warpway_device::builtins::{in_item, on_host};

use super::place::{self, Load};
use crate::algorithms::sort::merge::{self, Order, Tiles};
use crate::algorithms::work::{Job, Loaned, Work};
use crate::borrow::Call;
use crate::borrow::sources::Lent;
use crate::linked::Devices;
use crate::raw::Argument;
use crate::{Device, Element, Result, SliceMut, Source};

/// Compares indices by their elements.
struct Indices<'a, T, F> {
    elements: Lent<'a, T>,
    compare: &'a F,
}

impl<T, F> Job for Indices<'_, T, F> {
    type Name = F;
}

impl<T, F: Fn(&T, &T) -> Ordering> Order for Indices<'_, T, F> {
    type Element = usize;
    const DEVICES: Devices = Devices::Gpus;

    #[inline(always)]
    fn is_less(&self, &a: &usize, &b: &usize) -> bool {
        // SAFETY: the indices are those of elements.
        unsafe {
            (self.compare)(&*self.elements.0.start.add(a), &*self.elements.0.start.add(b)).is_lt()
        }
    }
}

#[inline]
pub(super) fn sort<T: Send, F: Fn(&T, &T) -> Ordering + Sync, const IS_STABLE: bool>(
    elements: &mut [T],
    compare: &F,
) {
    match in_item() {
        true if IS_STABLE => elements.sort_by(compare),
        true => elements.sort_unstable_by(compare),
        false => on_host(|| match order_on_gpu(elements, compare) {
            Ok(Some(order)) => permute(elements, &order),
            Ok(None) if IS_STABLE => by_rayon(|| Rayon::par_sort_by(elements, compare)),
            Ok(None) => by_rayon(|| Rayon::par_sort_unstable_by(elements, compare)),
            Err(error) => place::raise(error),
        }),
    }
}

pub(super) fn sort_by_cached_key<T: Send, K: Ord + Send>(
    elements: &mut [T],
    key: impl Fn(&T) -> K + Sync,
) {
    match in_item() {
        true => elements.sort_by_cached_key(key),
        false => on_host(|| by_rayon(|| Rayon::par_sort_by_cached_key(elements, key))),
    }
}

fn by_rayon(sort: impl FnOnce()) {
    place::with_installed(None, || place::as_host_code(sort));
}

/// The indices of the elements in their sorted order, unless this is work for the CPU.
fn order_on_gpu<T, F: Fn(&T, &T) -> Ordering>(
    elements: &[T],
    compare: &F,
) -> Result<Option<Vec<usize>>> {
    let (device, len) = (place::device_of(&[])?, elements.len());
    if device.queue().is_cpu() || len < 2 {
        return Ok(None);
    }
    let job = Indices { elements: elements.into(), compare };
    // The cost is an estimate for an item that sorts 16 elements of a tile.
    let load = Load { rounds: len / 16, overhead: 0, results: 2 * len * size_of::<usize>() };
    let kernel = Work::kernel::<Tiles, Indices<'_, T, F>>(&device)?;
    let Some(limit) = place::copy_limit(&device, &[], &kernel, load) else { return Ok(None) };
    // SAFETY: that is the code of a stage of this job.
    let Some(call) = (unsafe { Call::new(&device, kernel, Argument::bytes_of(&job), limit)? })
    else {
        return Ok(None);
    };
    let (mut order, mut loaned) =
        (device.upload(&Vec::from_iter(0..len))?, Loaned::through(&job, call));
    let mut work = Work::on(&device);
    let indices = work.output(&mut order)?;
    // SAFETY: the buffer holds indices, and a sort only moves them.
    unsafe { merge::sort(&mut work, &mut loaned, indices) }
        .and(device.wait())
        .and(loaned.finish())?;
    drop(work);
    order.to_vec().map(Some)
}

/// `order` has each index once.
fn permute<T>(elements: &mut [T], order: &[usize]) {
    let mut sorted = Vec::<T>::with_capacity(elements.len());
    // SAFETY: each element is moved out once and back once, and nothing can panic in between.
    unsafe {
        for (place, &index) in order.iter().enumerate() {
            sorted
                .as_mut_ptr()
                .add(place)
                .copy_from_nonoverlapping(elements.as_ptr().add(index), 1);
        }
        elements.as_mut_ptr().copy_from_nonoverlapping(sorted.as_ptr(), elements.len());
    }
}

/// Has `change` work on a copy of a buffer's elements, with the buffer's device installed.
pub(super) fn through_host<T: Element>(mut slice: SliceMut<'_, T>, change: impl FnOnce(&mut [T])) {
    let mut elements = slice.as_slice().to_vec().unwrap_or_else(|error| place::raise(error));
    slice.as_slice().buffer.device().install(|| change(&mut elements));
    slice.write(&elements).unwrap_or_else(|error| place::raise(error));
}

/// Runs one of the device's own sorts on a buffer's elements.
pub(super) fn on_device<T: Element>(
    mut slice: SliceMut<'_, T>,
    sort: impl FnOnce(&Device, &mut SliceMut<'_, T>) -> Result<()>,
) {
    let device = slice.as_slice().buffer.device().clone();
    sort(&device, &mut slice).unwrap_or_else(|error| place::raise(error));
}
