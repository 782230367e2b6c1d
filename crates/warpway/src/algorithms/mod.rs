//! Algorithms on buffers, which take ordinary closures. [`work`] says how they run.

mod by_key;
mod filter;
mod fold;
mod histogram;
mod items;
mod lookup;
mod pass;
mod reduce;
mod row;
pub(crate) mod sort;
mod split;
pub(crate) mod team;
mod top;
pub(crate) mod work;

pub use items::Items;
pub use lookup::Index;

use crate::input::Arguments;
use crate::tabulate::{Output, tabulate};
use crate::{Buffer, Device, Element, Error, Grid, Result, Slice, Source};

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
}

fn map<T: Element, U: Element, F>(device: &Device, values: Slice<'_, T>, f: F) -> Result<Buffer<U>>
where
    F: Fn(T) -> U + Copy + Send,
{
    let (mut out, grid) = (device.allocate(values.len())?, Grid::guarded([values.len()]).awaited());
    // SAFETY: the two are equally long.
    let element = move |i, values: &[T]| f(unsafe { *values.get_unchecked(i) });
    tabulate::<F, _, _, _>(
        Arguments::of(device, grid, &mut (Output::new(&mut out), values))?,
        element,
    )?;
    Ok(out)
}

/// A new buffer, all of which `fill` writes unless it faults.
fn made<T: Element>(
    device: &Device,
    len: usize,
    fill: impl FnOnce(&mut Buffer<T>) -> Result<()>,
) -> Result<Buffer<T>> {
    let (mut out, _hold) = (device.allocate(len)?, device.hold_faults());
    fill(&mut out)?;
    device.wait().map(|()| out)
}

fn check_len(what: &str, len: usize, buffer: &impl Source) -> Result<()> {
    match buffer.as_slice().len() {
        found if found == len => Ok(()),
        found => Err(Error::Invalid(format!(
            "the buffer for {what} must have {len} elements, but has {found}"
        ))),
    }
}
