//! What can be passed to a kernel, and how the kernel sees it.
//!
//! An input has a [`Shape`], a type that names it to the compiler.
//! The host flattens an input into arguments; the compiler reads the shape's [`Layout`] to declare
//! the same parameters, and the device turns them back into a view.

use std::marker::PhantomData;

use warpway_image::Needs;

use crate::drivers::Memory;
use crate::element::Visible;
use crate::queues::Visit;
use crate::raw::Argument;
use crate::{
    AtomicElement, Buffer, Destination, Device, Element, Grid, Result, Slice, SliceMut, Source,
};

/// What a launch can pass to a closure, and how the closure sees it.
///
/// | Input | View |
/// |---|---|
/// | `()`, or a tuple of inputs | the same shape |
/// | `&Buffer<T>`, [`Slice<T>`] | `&[T]` |
/// | [`Buffer::atomic`] | `&[AtomicU32]` and the like |
/// | `&mut Buffer<T>`, [`Buffer::rows`] | [`Slot<T>`](crate::Slot) |
/// | [`Buffer::chunks`] | `&mut [T]` |
/// | [`Buffer::scatter`], [`Buffer::tiles`] | [`Scatter<T>`](crate::Scatter), [`Tile<T>`](crate::Tile) |
/// | an array of inputs, or an `Option` of one that is seen as `&[T]` | the same shape |
/// | `&[Buffer<T>]`, `&Vec<Buffer<T>>` | `&[&[T]]` |
/// | `&Struct`, with [`#[derive(Input)]`](derive@crate::Input) | `StructView` |
///
/// # Safety
///
/// Only the derive may implement this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    note = "pass `()`, a `&Buffer<T>` or a tuple of them; the closure can capture or borrow anything else"
)]
pub unsafe trait Input {
    #[doc(hidden)]
    type Shape: Shape;

    #[doc(hidden)]
    fn flatten<'a>(&'a mut self, arguments: &mut Arguments<'a, Self::Shape>) -> Result<()>;
}

/// How a kernel sees the input `I`: `&[T]` for a `&Buffer<T>`, and a tuple for a tuple.
pub type View<'a, I> = <<I as Input>::Shape as Shape>::View<'a>;

/// The arguments of a launch so far. Other crates can add to them only by `#[derive(Input)]`.
pub struct Arguments<'a, S> {
    pub(crate) device: &'a Device,
    pub(crate) grid: Grid,
    pub(crate) list: Vec<Argument<'a>>,
    /// What the kernel asks of its groups, where no image says so.
    pub(crate) needs: Needs,
    /// Memory that the arguments lead to, and that was made for this launch.
    kept: Vec<Memory>,
    visits: Vec<Visit<'a>>,
    shape: PhantomData<S>,
}

impl<'a, S> Arguments<'a, S> {
    pub(crate) fn of<I: Input<Shape = S>>(
        device: &'a Device,
        grid: Grid,
        input: &'a mut I,
    ) -> Result<Self> {
        let (list, needs, kept, visits) = Default::default();
        let mut arguments =
            Arguments { device, grid, list, needs, kept, visits, shape: PhantomData };
        input.flatten(&mut arguments)?;
        Ok(arguments)
    }

    /// Adds elements, as an address and a length.
    pub(crate) fn push<T: Element>(
        &mut self,
        Slice { buffer, start, len, is_written }: Slice<'a, T>,
    ) -> Result<()> {
        self.visit(buffer, is_written)?;
        self.list.extend([Argument::buffer_at(buffer, start), Argument::int(len as u64, 64)]);
        Ok(())
    }

    /// Notes that the launch uses a buffer.
    pub(crate) fn visit<T: Element>(
        &mut self,
        buffer: &'a Buffer<T>,
        is_written: bool,
    ) -> Result<()> {
        let visit = self.device.visit(&buffer.storage, is_written)?;
        self.visits.extend(visit.if_needed());
        Ok(())
    }

    /// Adds a value of one word.
    pub(crate) fn push_value(&mut self, value: usize) {
        self.list.push(Argument::word_by_value(value as u64));
    }

    /// Adds a part of this input.
    pub(crate) fn push_input<I: Input>(&mut self, input: &'a mut I) -> Result<()> {
        let part = Arguments::of(self.device, self.grid, input)?;
        self.list.extend(part.list);
        self.kept.extend(part.kept);
        self.visits.extend(part.visits);
        Ok(())
    }

    /// Adds `len` elements in `memory`, which lasts as long as the launch.
    pub(crate) fn push_own(&mut self, memory: Memory, len: usize) {
        self.list.extend([Argument::address(memory.address()), Argument::int(len as u64, 64)]);
        self.kept.push(memory);
    }
}

/// The device's side of an input.
pub trait Shape {
    /// What the kernel gets.
    type View<'a>;
    /// The parameters that carry it.
    const LAYOUT: Layout;

    /// Builds the view from the kernel's parameters, and steps past those that it takes.
    ///
    /// # Safety
    ///
    /// `words` must point to the words that [`Shape::LAYOUT`] describes.
    unsafe fn view<'a>(words: &mut *const *mut u8) -> Self::View<'a>;
}

/// A tree of parameters. The compiler reads this from constants, so its form is fixed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Layout {
    kind: Kind,
    size: usize,
    align: usize,
    parts: *const Layout,
    count: usize,
}

#[derive(Clone, Copy)]
#[repr(u64)]
pub(crate) enum Kind {
    /// The parts, in order.
    Group = 0,
    /// One word: the address of a copy of the value.
    Value = 1,
    /// Two words, address and length, of memory that nothing writes during the launch.
    Read = 2,
    /// The same, of memory that no other parameter reaches.
    Write = 3,
    /// The same, with no promise.
    Atomic = 4,
}

impl Layout {
    pub(crate) const fn of<T>(kind: Kind) -> Layout {
        Layout {
            kind,
            size: size_of::<T>(),
            align: align_of::<T>(),
            parts: std::ptr::null(),
            count: 0,
        }
    }

    /// These parts, in order.
    pub const fn group(parts: &'static [Layout]) -> Layout {
        Layout { kind: Kind::Group, size: 0, align: 1, parts: parts.as_ptr(), count: parts.len() }
    }

    /// The kind, size and alignment of each leaf, for a fingerprint.
    pub(crate) fn describe(&self, numbers: &mut Vec<u64>) {
        match self.kind {
            // SAFETY: these are the two halves of a `&'static [Layout]`.
            Kind::Group => unsafe { std::slice::from_raw_parts(self.parts, self.count) }
                .iter()
                .for_each(|part| part.describe(numbers)),
            kind => numbers.extend([kind as u64, self.size as u64, self.align as u64]),
        }
    }
}

/// Takes the next word of a kernel's parameters.
///
/// # Safety
///
/// There must be one.
#[inline(always)]
pub(crate) unsafe fn next_word(words: &mut *const *mut u8) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe {
        *words = words.add(1);
        words.sub(1).read()
    }
}

/// Takes the next two words, as an address and a length.
///
/// # Safety
///
/// There must be two.
#[inline(always)]
pub(crate) unsafe fn next_slice<T>(words: &mut *const *mut u8) -> *mut [T] {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::slice_from_raw_parts_mut(next_word(words).cast(), next_word(words).addr()) }
}

/// The shape of elements that a kernel reads, or of atomics.
pub struct Elements<T>(PhantomData<T>);

impl<T: Visible> Shape for Elements<T> {
    type View<'a> = &'a [T];
    const LAYOUT: Layout = Layout::of::<T>(if T::IS_ATOMIC { Kind::Atomic } else { Kind::Read });

    #[inline(always)]
    unsafe fn view<'a>(words: &mut *const *mut u8) -> &'a [T] {
        // SAFETY: the launch borrows the buffer, and later work on it is queued behind the launch.
        unsafe { &*next_slice(words) }
    }
}

/// The shape of a value that the kernel gets a copy of.
pub struct ByValue<T>(PhantomData<T>);

impl<T: Copy> Shape for ByValue<T> {
    type View<'a> = T;
    const LAYOUT: Layout = Layout::of::<T>(Kind::Value);

    #[inline(always)]
    unsafe fn view<'a>(words: &mut *const *mut u8) -> Self::View<'a> {
        // SAFETY: the word is the address of the value.
        unsafe { *next_word(words).cast() }
    }
}

// SAFETY: it adds the arguments that its shape describes.
unsafe impl<S: Source> Input for &S {
    type Shape = Elements<S::Element>;

    fn flatten<'a>(&'a mut self, arguments: &mut Arguments<'a, Self::Shape>) -> Result<()> {
        arguments.push(S::as_slice(self))
    }
}

// SAFETY: it adds the arguments that its shape describes.
unsafe impl<T: Element> Input for Slice<'_, T> {
    type Shape = Elements<T>;

    fn flatten<'a>(&'a mut self, arguments: &mut Arguments<'a, Self::Shape>) -> Result<()> {
        arguments.push(*self)
    }
}

struct Atomic<'a, T>(Slice<'a, T>);

impl<T: AtomicElement> Buffer<T> {
    /// The buffer as an input that all work items can update: a `Buffer<u32>` is seen as
    /// `&[AtomicU32]`, and a `Buffer<f32>` as [`&[AtomicF32]`](crate::AtomicF32).
    pub fn atomic(&mut self) -> impl Input<Shape = Elements<T::Atomic>> {
        Atomic(self.as_slice_mut().into_slice())
    }
}

impl<T: AtomicElement> SliceMut<'_, T> {
    /// As [`Buffer::atomic`].
    pub fn atomic(&mut self) -> impl Input<Shape = Elements<T::Atomic>> {
        Atomic(self.as_slice_mut().into_slice())
    }
}

// SAFETY: it adds the arguments that its shape describes.
unsafe impl<T: AtomicElement> Input for Atomic<'_, T> {
    type Shape = Elements<T::Atomic>;

    fn flatten<'a>(&'a mut self, arguments: &mut Arguments<'a, Self::Shape>) -> Result<()> {
        arguments.push(self.0)
    }
}

macro_rules! tuples {
    (@one $($name:ident)*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($name: Shape),*> Shape for ($($name,)*) {
            type View<'a> = ($($name::View<'a>,)*);
            const LAYOUT: Layout = Layout::group(&[$($name::LAYOUT),*]);

            #[inline(always)]
            unsafe fn view<'a>(words: &mut *const *mut u8) -> Self::View<'a> {
                // SAFETY: a group's words are those of its parts, in order.
                unsafe { ($($name::view(words),)*) }
            }
        }

        // SAFETY: it adds the arguments that its shape describes.
        #[allow(unused_variables, non_snake_case)]
        unsafe impl<$($name: Input),*> Input for ($($name,)*) {
            type Shape = ($($name::Shape,)*);

            fn flatten<'a>(&'a mut self, arguments: &mut Arguments<'a, Self::Shape>) -> Result<()> {
                let ($($name,)*) = self;
                $(arguments.push_input($name)?;)*
                Ok(())
            }
        }
    };
    () => { tuples!(@one); };
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
}
tuples!(A B C D E F G H I J K L M N O P);
