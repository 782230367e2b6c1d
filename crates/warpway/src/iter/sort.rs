//! The sorts of the prelude. A GPU sorts the elements' indices, and the host then moves the elements.

use std::cmp::Ordering;

use rayon::slice::ParallelSliceMut as Rayon;
use warpway_device::builtins::{in_item, on_host, warpway_global_id};

use super::place::{self, Load};
use crate::algorithms::sort::{SPAN, merge_span};
use crate::borrow::Call;
use crate::borrow::sources::Lent;
use crate::input::{ByValue, Elements};
use crate::linked::Body;
use crate::raw::Argument;
use crate::tabulate::Written;
use crate::{Buffer, Device, Element, Error, Grid, Result, SliceMut, Source};

/// One pass, which merges runs of indices in twos.
struct Merge<'a, T, F> {
    elements: Lent<'a, T>,
    compare: &'a F,
}

/// The indices, the room for them after the pass, and the length of their runs.
type Inputs = (Elements<usize>, Written<usize>, ByValue<usize>);

impl<T, F: Fn(&T, &T) -> Ordering> Body<Inputs> for Merge<'_, T, F> {
    const IS_LOOP: bool = true;
    type Results = ();

    #[inline(always)]
    fn run(&self, (indices, out, run): (&[usize], *mut [usize], usize)) {
        // SAFETY: the indices are those of elements, and `out` is as long.
        unsafe {
            let element = |index: &usize| &*self.elements.0.start.add(*index);
            let in_order = |a: &_, b: &_| (self.compare)(element(b), element(a)).is_ge();
            merge_span(warpway_global_id(0), indices, run, out.cast(), in_order);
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
    if device.driver().is_cpu() || len < 2 {
        return Ok(None);
    }
    let merge = Merge { elements: elements.into(), compare };
    let load =
        Load { rounds: len / SPAN * len.ilog2() as usize, results: 2 * len * size_of::<usize>() };
    let find = Device::kernel::<F, Inputs, Merge<'_, T, F>>;
    // SAFETY: that is the code of `merge`.
    let mut call = unsafe { place::lend(&device, &[], Argument::bytes_of(&merge), find, load)? };
    if call.device.driver().is_cpu() {
        return Ok(None);
    }
    let order = merge_all(&call, len);
    let order = call.give_back().and(order)?;
    // If the order is not total, two items can disagree about where they meet.
    let mut is_taken = vec![false; len];
    match order.iter().any(|&index| std::mem::replace(&mut is_taken[index], true)) {
        true => {
            Err(Error::Invalid("the comparison of a sort does not implement a total order".into()))
        }
        false => Ok(Some(order)),
    }
}

fn merge_all(call: &Call<'_>, len: usize) -> Result<Vec<usize>> {
    let (mut from, mut to) =
        (call.device.upload(&Vec::from_iter(0..len))?, call.device.zeros(len)?);
    for run in (0..len.next_power_of_two().ilog2()).map(|pass| 1usize << pass) {
        let whole = |buffer: &Buffer<usize>| {
            [Argument::address(buffer.memory().address()), Argument::int(len as u64, 64)]
        };
        let arguments = [&whole(&from)[..], &whole(&to), &[Argument::bytes_of(&run)]].concat();
        // SAFETY: these are the kernel's `Inputs`.
        unsafe { call.launch(Grid::guarded([len.div_ceil(SPAN)]), &arguments)? };
        (from, to) = (to, from);
    }
    from.to_vec()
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
