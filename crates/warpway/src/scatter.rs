//! Output that safe code can write anywhere in: elements at checked indices, and tiles of a matrix.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use warpway_device::global_id;

use crate::drivers::Memory;
use crate::input::{Arguments, ByValue, Elements, Layout, Shape};
use crate::tabulate::Written;
use crate::{Buffer, Destination, Element, Error, Input, Result, Slice, SliceMut};

/// A buffer in which any work item can write any element, but only one can write each. A launch passes
/// [`Buffer::scatter`].
pub struct Scatter<'a, T> {
    elements: *mut [T],
    /// A bit for each element that has been written.
    claimed: &'a [AtomicU32],
    borrow: PhantomData<&'a mut [T]>,
}

impl<T> Scatter<'_, T> {
    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.elements.len()
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Writes an element. It panics if there is no such element, or if the launch has written it before.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, index: usize, value: T) {
        let (len, bit) = (self.len(), 1 << (index % 32));
        assert!(index < len, "index out of bounds: the len is {len} but the index is {index}");
        assert!(
            self.claimed[index / 32].fetch_or(bit, Relaxed) & bit == 0,
            "element {index} is written twice"
        );
        // SAFETY: the index is in bounds, this call has claimed it, and no item can read it.
        unsafe { self.elements.cast::<T>().add(index).write(value) };
    }
}

/// The shape of a [`Scatter`].
pub struct Scattered<T>(PhantomData<T>);

impl<T: 'static> Shape for Scattered<T> {
    type View<'a> = Scatter<'a, T>;
    const LAYOUT: Layout = <(Written<T>, Elements<AtomicU32>)>::LAYOUT;

    #[inline(always)]
    unsafe fn view<'a>(words: &mut *const *mut u8) -> Scatter<'a, T> {
        // SAFETY: these are its words.
        let (elements, claimed) = unsafe { <(Written<T>, Elements<AtomicU32>)>::view(words) };
        Scatter { elements, claimed, borrow: PhantomData }
    }
}

struct ScatterInput<'a, T>(Slice<'a, T>);

// SAFETY: it adds the arguments that its shape describes.
unsafe impl<T: Element> Input for ScatterInput<'_, T> {
    type Shape = Scattered<T>;

    fn flatten<'a>(&'a mut self, arguments: &mut Arguments<'a, Scattered<T>>) -> Result<()> {
        let words = self.0.len().div_ceil(32);
        arguments.push(self.0)?;
        arguments.push_own(Memory::zeroed(arguments.device.queue(), 4 * words as u128, 4)?, words);
        Ok(())
    }
}

/// A work item's own rectangle of a matrix that is stored row by row. A launch passes [`Buffer::tiles`].
/// At the matrix's edge it is smaller, and beyond that empty.
pub struct Tile<'a, T> {
    start: *mut T,
    stride: usize,
    size: [usize; 2],
    borrow: PhantomData<&'a mut [T]>,
}

impl<T> Tile<'_, T> {
    /// Its width and its height.
    #[inline(always)]
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// Its part of one row, counted from its own top. Below the tile that is empty.
    #[inline(always)]
    pub fn row(&mut self, y: usize) -> &mut [T] {
        if y >= self.size[1] {
            return &mut [];
        }
        // SAFETY: the tile lies within the matrix, and apart from every other.
        unsafe {
            std::slice::from_raw_parts_mut(
                self.start.add(y.unchecked_mul(self.stride)),
                self.size[0],
            )
        }
    }

    /// Writes the element at `x` and `y` from its own corner, if it has that.
    #[inline(always)]
    pub fn set(&mut self, [x, y]: [usize; 2], value: T) {
        if let Some(element) = self.row(y).get_mut(x) {
            *element = value;
        }
    }
}

/// The shape of a [`Tile`].
pub struct Tiles<T>(PhantomData<T>);

/// The size of the matrix, that of a tile, and how many tiles cover the matrix each way.
type Sizes = [[usize; 2]; 3];

impl<T: 'static> Shape for Tiles<T> {
    type View<'a> = Tile<'a, T>;
    const LAYOUT: Layout = <(Written<T>, ByValue<Sizes>)>::LAYOUT;

    #[inline(always)]
    unsafe fn view<'a>(words: &mut *const *mut u8) -> Tile<'a, T> {
        // SAFETY: these are its words.
        let (all, [[width, height], tile, count]) =
            unsafe { <(Written<T>, ByValue<Sizes>)>::view(words) };
        let [x, y, z] = global_id();
        // Neither product overflows: it is one tile, or less than twice a side of the matrix.
        let (left, top) = (
            x.min(count[0]).wrapping_mul(tile[0]).min(width),
            y.min(count[1]).wrapping_mul(tile[1]).min(height),
        );
        let size = [
            tile[0].min(width - left),
            if z == 0 && left < width { tile[1].min(height - top) } else { 0 },
        ];
        let start = all.cast::<T>().wrapping_add(top.wrapping_mul(width).wrapping_add(left));
        Tile { start, stride: width, size, borrow: PhantomData }
    }
}

struct TileInput<'a, T>(Slice<'a, T>, Sizes);

// SAFETY: it adds the arguments that its shape describes.
unsafe impl<T: Element> Input for TileInput<'_, T> {
    type Shape = Tiles<T>;

    fn flatten<'a>(&'a mut self, arguments: &mut Arguments<'a, Tiles<T>>) -> Result<()> {
        let (len, [width, height]) = (self.0.len(), self.1[0]);
        if width * height != len {
            return Err(Error::Invalid(format!("{len} elements are not rows of {width}")));
        }
        arguments.push(self.0)?;
        arguments.list.push(crate::raw::Argument::bytes_of(&self.1));
        Ok(())
    }
}

macro_rules! methods {
    ($($ty:ty),*) => {$(
        impl<T: Element> $ty {
            /// The elements as a [`Scatter`]. The launch sets aside one bit for each.
            pub fn scatter(&mut self) -> impl Input<Shape = Scattered<T>> {
                ScatterInput(self.as_slice_mut().into_slice())
            }

            /// The elements as a matrix with rows of `width`, in which the item at x and y gets the [`Tile`]
            /// at x and y. `tile` is the width and the height of one.
            pub fn tiles(&mut self, width: usize, tile: [usize; 2]) -> impl Input<Shape = Tiles<T>> {
                let height = self.len().checked_div(width).unwrap_or(0);
                let count = |whole: usize, part| if part == 0 { 0 } else { whole.div_ceil(part) };
                let counts = [count(width, tile[0]), count(height, tile[1])];
                TileInput(self.as_slice_mut().into_slice(), [[width, height], tile, counts])
            }
        }
    )*};
}
methods!(Buffer<T>, SliceMut<'_, T>);
