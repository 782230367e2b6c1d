//! Inputs that are made of others: arrays, options, lists of buffers, and structs with `#[derive(Input)]`.

use std::marker::PhantomData;

use crate::drivers::{Memory, pointer};
use crate::element::Visible;
use crate::input::{Arguments, ByValue, Elements, Kind, Layout, Shape, next_slice};
use crate::raw::Argument;
use crate::{Buffer, Element, Input, Result, Slice, Source};

impl<S: Shape, const N: usize> Shape for [S; N] {
    type View<'a> = [S::View<'a>; N];
    const LAYOUT: Layout = Layout::group(&[S::LAYOUT; N]);

    #[inline(always)]
    unsafe fn view<'a>(words: &mut *const *mut u8) -> Self::View<'a> {
        // SAFETY: a group's words are those of its parts, in order.
        std::array::from_fn(|_| unsafe { S::view(words) })
    }
}

// SAFETY: it adds the arguments that its shape describes.
unsafe impl<I: Input, const N: usize> Input for [I; N] {
    type Shape = [I::Shape; N];

    fn flatten<'a>(&'a mut self, arguments: &mut Arguments<'a, Self::Shape>) -> Result<()> {
        self.iter_mut().try_for_each(|input| arguments.push_input(input))
    }
}

impl<T: Visible> Shape for Option<Elements<T>> {
    type View<'a> = Option<&'a [T]>;
    const LAYOUT: Layout = <(ByValue<usize>, Elements<T>)>::LAYOUT;

    #[inline(always)]
    unsafe fn view<'a>(words: &mut *const *mut u8) -> Option<&'a [T]> {
        // SAFETY: these are its words. Without elements, they give an empty slice.
        let (is_some, elements) = unsafe { <(ByValue<usize>, Elements<T>)>::view(words) };
        (is_some != 0).then_some(elements)
    }
}

// SAFETY: it adds the arguments that its shape describes.
unsafe impl<T: Visible, I: Input<Shape = Elements<T>>> Input for Option<I> {
    type Shape = Option<Elements<T>>;

    fn flatten<'a>(&'a mut self, arguments: &mut Arguments<'a, Self::Shape>) -> Result<()> {
        arguments.push_value(self.is_some().into());
        match self {
            Some(input) => arguments.push_input(input),
            None => push_none::<T, _>(arguments),
        }
    }
}

fn push_none<T, S>(arguments: &mut Arguments<'_, S>) -> Result<()> {
    arguments.push_own(Memory::stale(arguments.device.queue(), 0, align_of::<T>())?, 0);
    Ok(())
}

/// The shape of any number of buffers.
pub struct Buffers<T>(PhantomData<T>);

impl<T: Element> Shape for Buffers<T> {
    type View<'a> = &'a [&'a [T]];
    const LAYOUT: Layout = Layout::of::<&[T]>(Kind::Read);

    #[inline(always)]
    unsafe fn view<'a>(words: &mut *const *mut u8) -> &'a [&'a [T]] {
        // SAFETY: the launch has made the list, and borrows the buffers.
        unsafe { &*next_slice(words) }
    }
}

fn push_buffers<'a, T: Element, S>(
    buffers: &'a [Buffer<T>],
    arguments: &mut Arguments<'a, S>,
) -> Result<()> {
    buffers.iter().try_for_each(|buffer| arguments.visit(buffer, false))?;
    let slice = |it: &Buffer<T>| {
        std::ptr::slice_from_raw_parts(pointer(it.memory().address()).cast::<T>(), it.len())
    };
    let list = Vec::from_iter(buffers.iter().map(slice));
    let memory = Memory::stale(
        arguments.device.queue(),
        size_of_val(&list[..]) as u128,
        align_of::<&[T]>(),
    )?;
    // SAFETY: the list has this size, and the memory is new.
    unsafe { memory.write(0, list.as_ptr().cast(), size_of_val(&list[..]))? };
    arguments.push_own(memory, list.len());
    Ok(())
}

macro_rules! lists {
    ($($ty:ty),*) => {$(
        // SAFETY: it adds the arguments that its shape describes.
        unsafe impl<T: Element> Input for &$ty {
            type Shape = Buffers<T>;

            fn flatten<'a>(&'a mut self, arguments: &mut Arguments<'a, Buffers<T>>) -> Result<()> {
                push_buffers(self, arguments)
            }
        }
    )*};
}
lists!([Buffer<T>], Vec<Buffer<T>>);

/// What a struct with `#[derive(Input)]` can hold.
///
/// # Safety
///
/// [`Field::push`] must add the arguments that the shape describes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a struct that is passed to a kernel",
    note = "a field is an `Element`, a `Buffer`, a `Slice`, a struct with `#[derive(Input)]`, or an `Option`, an array or a `Vec` of buffers"
)]
pub unsafe trait Field {
    /// How a kernel gets it.
    type Shape: Shape;

    /// Adds its arguments.
    fn push<'a, S>(&'a self, arguments: &mut Arguments<'a, S>) -> Result<()>;
}

macro_rules! fields {
    ($([$($generic:tt)*] $ty:ty => $shape:ty, |$this:ident, $arguments:ident| $push:expr;)*) => {$(
        // SAFETY: each row adds what its shape's `view` takes.
        unsafe impl<T: Element, $($generic)*> Field for $ty {
            type Shape = $shape;

            fn push<'a, S>(&'a $this, $arguments: &mut Arguments<'a, S>) -> Result<()> {
                $push
            }
        }
    )*};
}

fields! {
    [] T => ByValue<T>, |self, arguments| {
        arguments.list.push(Argument::bytes_of(self));
        Ok(())
    };
    [] Buffer<T> => Elements<T>, |self, arguments| arguments.push(self.as_slice());
    [] &Buffer<T> => Elements<T>, |self, arguments| arguments.push(self.as_slice());
    [] Slice<'_, T> => Elements<T>, |self, arguments| arguments.push(*self);
    [] Vec<Buffer<T>> => Buffers<T>, |self, arguments| push_buffers(self, arguments);
    [const N: usize] [Buffer<T>; N] => [Elements<T>; N], |self, arguments| {
        self.iter().try_for_each(|buffer| arguments.push(buffer.as_slice()))
    };
    [] Option<Buffer<T>> => Option<Elements<T>>, |self, arguments| {
        arguments.push_value(self.is_some().into());
        match self {
            Some(buffer) => arguments.push(buffer.as_slice()),
            None => push_none::<T, S>(arguments),
        }
    };
}
