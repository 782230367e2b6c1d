//! Filling a buffer from a closure.

use std::marker::PhantomData;

use warpway_device::builtins::warpway_global_id;

use crate::input::{Arguments, Kind, Layout, Shape, next_slice};
use crate::{Buffer, Device, Element, Grid, Input, Result, View};

/// The shape of elements that a kernel writes, each item its own.
pub(crate) struct Written<T>(PhantomData<T>);

impl<T: 'static> Shape for Written<T> {
    type View<'a> = *mut [T];
    const LAYOUT: Layout = Layout::of::<T>(Kind::Write);

    #[inline(always)]
    unsafe fn view<'a>(words: &mut *const *mut u8) -> Self::View<'a> {
        // SAFETY: the caller's promise.
        unsafe { next_slice(words) }
    }
}

struct Output<'a, T>(&'a mut Buffer<T>);

impl<T: Element> Input for Output<'_, T> {
    type Shape = Written<T>;

    fn flatten<'a>(&'a self, arguments: &mut Arguments<'a, Self::Shape>) -> Result<()> {
        arguments.push(self.0, 0, self.0.len())
    }
}

impl Device {
    /// Sets `out[i] = f(i, inputs)` for every `i`, all at once.
    ///
    /// `inputs` is `()`, a `&Buffer<T>` or a tuple of them, and `f` sees `&[T]` in the same shape.
    /// It may capture plain values, with `move`; one that captures a reference or pointer is
    /// refused when the program is built.
    ///
    /// The call may return before the work is done. If an item panics, its element keeps its old
    /// value, and the fault is returned once: by this call, or by the next that waits.
    pub fn tabulate<T, I, F>(&self, out: &mut Buffer<T>, inputs: I, f: F) -> Result<()>
    where
        T: Element,
        I: Input,
        F: for<'a> Fn(usize, View<'a, I>) -> T + Copy + Send + 'static,
    {
        let grid = Grid::guarded([out.len()]);
        let inputs = (Output(out), inputs);
        tabulate(self, grid, Arguments::of(self, &inputs)?, f)
    }
}

/// Apart from the method, so that the closure's type does not hold the inputs' lifetimes.
fn tabulate<T, S, F>(
    device: &Device,
    grid: Grid,
    arguments: Arguments<'_, (Written<T>, S)>,
    f: F,
) -> Result<()>
where
    T: Element,
    S: Shape,
    F: for<'a> Fn(usize, S::View<'a>) -> T + Copy + Send + 'static,
{
    device.run::<F, _, _>(grid, arguments, move |(out, inputs)| {
        let i = warpway_global_id(0);
        if i < out.len() {
            let value = f(i, inputs);
            // SAFETY: `i` is in bounds, and no other item has it.
            unsafe { out.cast::<T>().add(i).write(value) };
        }
    })
}
