//! Output that safe code can write: each item, or each group, gets its own part of a buffer.

use std::marker::PhantomData;

use warpway_device::{global_id, group_id, local_index};

use crate::input::{Arguments, Kind, Layout, Shape, next_slice, next_word};
use crate::{Buffer, Destination, Element, Error, Input, Result, Slice, SliceMut};

macro_rules! slot {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<'a, T>(Option<&'a mut T>);

        impl<T> $name<'_, T> {
            /// Writes the element, if this item has one.
            #[inline(always)]
            pub fn set(&mut self, value: T) {
                if let Some(element) = &mut self.0 {
                    **element = value;
                }
            }

            /// The element, if this item has one.
            #[inline(always)]
            pub fn get_mut(&mut self) -> Option<&mut T> {
                self.0.as_deref_mut()
            }
        }
    };
}

slot! {
    /// A work item's own element of a buffer. A launch passes `&mut buffer`, whose elements go to
    /// the items in order, along x first, or [`Buffer::rows`]. Items past the edge have none.
    Slot
}

slot! {
    /// A group's own element of a buffer, which the group's first item has. A launch passes
    /// [`Buffer::per_group`].
    GroupSlot
}

/// The shape of a buffer that is divided up, as [`Slot`], [`GroupSlot`] or `&mut [T]`.
pub struct Divided<T, const AS: u8>(PhantomData<T>);
/// The shape of a [`Slot`].
pub type Slots<T> = Divided<T, 0>;
/// The shape of a [`GroupSlot`].
pub type GroupSlots<T> = Divided<T, 1>;
/// The shape of a `&mut [T]`.
pub type Chunks<T> = Divided<T, 2>;

/// Takes the parameters, and returns the buffer, the number of `position` unless it lies past the
/// end of its row, and a chunk's length.
///
/// # Safety
///
/// `words` must be those of a [`Divided`].
#[inline(always)]
unsafe fn divide<T>(
    words: &mut *const *mut u8,
    [x, y, z]: [usize; 3],
) -> (*mut [T], Option<usize>, usize) {
    // SAFETY: the caller's promise.
    let all = unsafe { next_slice(words) };
    // SAFETY: as above.
    let mut number = || unsafe { *next_word(words).cast::<usize>() };
    let (width, height, chunk) = (number(), number(), number());
    // The launch has checked that this cannot overflow.
    let number = z.wrapping_mul(height).wrapping_add(y).wrapping_mul(width).wrapping_add(x);
    (all, (x < width).then_some(number), chunk)
}

/// # Safety
///
/// `all` must be a buffer that the launch has borrowed, and no other item may pass this `index`.
#[inline(always)]
unsafe fn element<'a, T>(all: *mut [T], index: Option<usize>) -> Option<&'a mut T> {
    // SAFETY: the caller's promise, and the index is in bounds.
    index
        .filter(|&index| index < all.len())
        .map(|index| unsafe { &mut *all.cast::<T>().add(index) })
}

impl<T, const AS: u8> Divided<T, AS> {
    const WORD: Layout = Layout::of::<usize>(Kind::Value);
    /// The buffer, the width and height of the rows that number the items, and a chunk's length.
    const PARAMETERS: Layout =
        Layout::group(&[Layout::of::<T>(Kind::Write), Self::WORD, Self::WORD, Self::WORD]);
}

impl<T: 'static> Shape for Slots<T> {
    type View<'a> = Slot<'a, T>;
    const LAYOUT: Layout = Self::PARAMETERS;

    #[inline(always)]
    unsafe fn view<'a>(words: &mut *const *mut u8) -> Slot<'a, T> {
        // SAFETY: each item has a number of its own, and takes its view once.
        unsafe {
            let (all, number, _) = divide(words, global_id());
            Slot(element(all, number))
        }
    }
}

impl<T: 'static> Shape for GroupSlots<T> {
    type View<'a> = GroupSlot<'a, T>;
    const LAYOUT: Layout = Self::PARAMETERS;

    #[inline(always)]
    unsafe fn view<'a>(words: &mut *const *mut u8) -> GroupSlot<'a, T> {
        // SAFETY: each group has a number of its own, and only its first item uses it.
        unsafe {
            let (all, number, _) = divide(words, group_id());
            GroupSlot(element(all, number.filter(|_| local_index() == 0)))
        }
    }
}

impl<T: 'static> Shape for Chunks<T> {
    type View<'a> = &'a mut [T];
    const LAYOUT: Layout = Self::PARAMETERS;

    #[inline(always)]
    unsafe fn view<'a>(words: &mut *const *mut u8) -> &'a mut [T] {
        // SAFETY: each item has a number of its own, so the chunks lie apart, and within the buffer.
        unsafe {
            let (all, number, chunk) = divide::<T>(words, global_id());
            let start =
                number.map_or(all.len(), |number| number.wrapping_mul(chunk).min(all.len()));
            std::slice::from_raw_parts_mut(
                all.cast::<T>().add(start),
                chunk.min(all.len().wrapping_sub(start)),
            )
        }
    }
}

/// A buffer that is divided among the items or groups of a launch.
struct Parts<'a, T, const AS: u8> {
    slice: Slice<'a, T>,
    width: Option<usize>,
    chunk: usize,
}

macro_rules! methods {
    ($($ty:ty),*) => {$(
        impl<T: Element> $ty {
            /// The elements as rows of `width`, for a [`Slot`]: the item at x and y gets element
            /// `y * width + x`. The grid may be wider and higher.
            pub fn rows(&mut self, width: usize) -> impl Input<Shape = Slots<T>> {
                Parts { slice: self.as_slice_mut().into_slice(), width: Some(width), chunk: 1 }
            }

            /// One element for each group, for a [`GroupSlot`]. The grid must give its groups'
            /// size.
            pub fn per_group(&mut self) -> impl Input<Shape = GroupSlots<T>> {
                Parts { slice: self.as_slice_mut().into_slice(), width: None, chunk: 1 }
            }

            /// `len` elements for each item, for a `&mut [T]`. The last may get fewer, or none.
            pub fn chunks(&mut self, len: usize) -> impl Input<Shape = Chunks<T>> {
                Parts { slice: self.as_slice_mut().into_slice(), width: None, chunk: len }
            }
        }
    )*};
}
methods!(Buffer<T>, SliceMut<'_, T>);

// SAFETY: it adds the arguments that its shape describes.
unsafe impl<T: Element, const AS: u8> Input for Parts<'_, T, AS>
where
    Divided<T, AS>: Shape,
{
    type Shape = Divided<T, AS>;

    fn flatten<'a>(&'a mut self, arguments: &mut Arguments<'a, Self::Shape>) -> Result<()> {
        flatten(self.slice, self.width, self.chunk, arguments)
    }
}

// SAFETY: it adds the arguments that its shape describes.
unsafe impl<D: Destination> Input for &mut D {
    type Shape = Slots<D::Element>;

    fn flatten<'a>(&'a mut self, arguments: &mut Arguments<'a, Self::Shape>) -> Result<()> {
        flatten(self.as_slice_mut().into_slice(), None, 1, arguments)
    }
}

fn flatten<'a, T: Element, const AS: u8>(
    slice: Slice<'a, T>,
    width: Option<usize>,
    chunk: usize,
    arguments: &mut Arguments<'a, Divided<T, AS>>,
) -> Result<()> {
    let no_groups = || {
        Error::Invalid(
            "`per_group` needs a grid that gives its groups' size, and so their number".into(),
        )
    };
    let [across, height, depth] = if AS == 1 {
        arguments.grid.group_count().ok_or_else(no_groups)?
    } else {
        arguments.grid.extent()
    };
    let width = width.unwrap_or(across);
    // A device may pad the last groups with rows, but never doubles their number.
    if [width, height, depth, chunk, 4].into_iter().try_fold(1, usize::checked_mul).is_none() {
        return Err(Error::Limit(format!(
            "{height} rows of {width} with chunks of {chunk} are past the limit of 2^62"
        )));
    }
    arguments.push(slice)?;
    [width, height, chunk].into_iter().for_each(|word| arguments.push_value(word));
    Ok(())
}
