//! Running a closure for each element of a buffer.

use std::marker::PhantomData;

use warpway_device::builtins::warpway_global_id;

use crate::input::{Arguments, Kind, Layout, Shape, next_slice};
use crate::{Destination, Device, Element, Error, Grid, Input, Result, Slice, View};

/// The shape of elements that the launcher's own code writes, seeing to it that items keep apart.
pub(crate) struct Written<T>(PhantomData<T>);

impl<T> Shape for Written<T> {
    type View<'a> = *mut [T];
    const LAYOUT: Layout = Layout::of::<T>(Kind::Write);

    #[inline(always)]
    unsafe fn view<'a>(words: &mut *const *mut u8) -> Self::View<'a> {
        // SAFETY: the caller's promise.
        unsafe { next_slice(words) }
    }
}

pub(crate) struct Output<'a, T>(Slice<'a, T>);

impl<'a, T: Element> Output<'a, T> {
    pub(crate) fn new(out: &'a mut impl Destination<Element = T>) -> Output<'a, T> {
        Output(out.as_slice_mut().into_slice())
    }
}

// SAFETY: it adds the arguments that its shape describes.
unsafe impl<T: Element> Input for Output<'_, T> {
    type Shape = Written<T>;

    fn flatten<'a>(&'a mut self, arguments: &mut Arguments<'a, Self::Shape>) -> Result<()> {
        arguments.push(self.0)
    }
}

impl Device {
    /// Sets `out[i] = f(i, inputs)` for every `i`, all at once.
    ///
    /// `inputs` is `()`, a `&Buffer<T>` or a tuple of them, and `f` sees `&[T]` in the same shape.
    /// It may capture plain values with `move`, or borrow the host's data, which a GPU gets a copy of.
    ///
    /// Unless `f` borrows, the call may return before the work is done. If an item panics, its element keeps its old
    /// value, and the fault is returned once: by this call, or by the next that waits.
    pub fn tabulate<T, I, F>(
        &self,
        out: &mut impl Destination<Element = T>,
        inputs: I,
        f: F,
    ) -> Result<()>
    where
        T: Element,
        I: Input,
        F: for<'a> Fn(usize, View<'a, I>) -> T + Copy + Send,
    {
        let mut inputs = (Output::new(out), inputs);
        tabulate::<F, _, _, _>(
            Arguments::of(self, Grid::guarded([inputs.0.0.len()]), &mut inputs)?,
            f,
        )
    }

    /// Sets `out[y * width + x] = f([x, y], inputs)` for every `x` and `y`; see [`Device::tabulate`].
    pub fn tabulate_2d<T, I, F>(
        &self,
        out: &mut impl Destination<Element = T>,
        [width, height]: [usize; 2],
        inputs: I,
        f: F,
    ) -> Result<()>
    where
        T: Element,
        I: Input,
        F: for<'a> Fn([usize; 2], View<'a, I>) -> T + Copy + Send,
    {
        let mut inputs = (Output::new(out), inputs);
        let len = inputs.0.0.len();
        if width.checked_mul(height) != Some(len) {
            return Err(Error::Invalid(format!("{len} elements are not {height} rows of {width}")));
        }
        tabulate_2d(
            Arguments::of(self, Grid::guarded([width, height]), &mut inputs)?,
            [width, height],
            f,
        )
    }

    /// Calls `f(i, &mut values[i], inputs)` for every `i`; see [`Device::tabulate`]. An item that
    /// panics leaves its element as far as it has changed it.
    pub fn update<T, I, F>(
        &self,
        values: &mut impl Destination<Element = T>,
        inputs: I,
        f: F,
    ) -> Result<()>
    where
        T: Element,
        I: Input,
        F: for<'a> Fn(usize, &mut T, View<'a, I>) + Copy + Send,
    {
        let mut inputs = (Output::new(values), inputs);
        update(Arguments::of(self, Grid::guarded([inputs.0.0.len()]), &mut inputs)?, f)
    }
}

/// `Name` is the user's closure.
pub(crate) fn tabulate<Name, T, S, F>(arguments: Arguments<'_, (Written<T>, S)>, f: F) -> Result<()>
where
    T: Element,
    S: Shape,
    F: for<'a> Fn(usize, S::View<'a>) -> T + Copy + Send,
{
    arguments.device.run::<Name, _, _>(arguments.grid, arguments, move |(out, inputs)| {
        let i = warpway_global_id(0);
        if i < out.len() {
            let value = f(i, inputs);
            // SAFETY: `i` is in bounds, and no other item has it.
            unsafe { out.cast::<T>().add(i).write(value) };
        }
    })
}

fn tabulate_2d<T, S, F>(
    arguments: Arguments<'_, (Written<T>, S)>,
    [width, height]: [usize; 2],
    f: F,
) -> Result<()>
where
    T: Element,
    S: Shape,
    F: for<'a> Fn([usize; 2], S::View<'a>) -> T + Copy + Send,
{
    arguments.device.run::<F, _, _>(arguments.grid, arguments, move |(out, inputs)| {
        let (x, y) = (warpway_global_id(0), warpway_global_id(1));
        // One branch and one index are the least work for a GPU.
        if (y < height) & (x < width) {
            let value = f([x, y], inputs);
            // SAFETY: the buffer has `height` rows of `width`, and no other item is at this place.
            unsafe { out.cast::<T>().add(y.unchecked_mul(width).unchecked_add(x)).write(value) };
        }
    })
}

fn update<T, S, F>(arguments: Arguments<'_, (Written<T>, S)>, f: F) -> Result<()>
where
    T: Element,
    S: Shape,
    F: for<'a> Fn(usize, &mut T, S::View<'a>) + Copy + Send,
{
    arguments.device.run::<F, _, _>(arguments.grid, arguments, move |(values, inputs)| {
        let i = warpway_global_id(0);
        if i < values.len() {
            // SAFETY: `i` is in bounds, and no other item has it.
            f(i, unsafe { &mut *values.cast::<T>().add(i) }, inputs);
        }
    })
}
