//! What the code that `#[kernel]` generates relies on. None of it is for programs to name.

pub use warpway_device::builtins::{
    warpway_fast_math, warpway_group_limit, warpway_group_shape, warpway_shared,
    warpway_shared_dynamic,
};

pub use crate::element::Visible;
pub use crate::fields::Field;
pub use crate::grid::widen;
pub use crate::input::{Arguments, Elements, Layout, Shape};
pub use crate::scatter::{Scattered, Tiles};
pub use crate::slot::{Chunks, GroupSlots, Slots};

use warpway_device::Block;
use warpway_device::builtins::{warpway_global_id, warpway_may_pad};

use crate::{Device, Element, Grid, Input, Result, Shared};

/// The alignment of the shared memory that is sized at launch.
const DYNAMIC_ALIGN: usize = 16;

/// A launch whose buffers have been checked.
pub struct Launch<'a, S>(Arguments<'a, S>);

impl<'a, S: Shape> Launch<'a, S> {
    pub fn new<I: Input<Shape = S>>(
        device: &'a Device,
        grid: Grid,
        inputs: &'a mut I,
    ) -> Result<Self> {
        Arguments::of(device, grid, inputs).map(Launch)
    }

    /// Makes room for `len` elements of shared memory, and returns their offset and length.
    pub fn reserve<T>(&mut self, len: usize) -> [usize; 2] {
        const {
            assert!(
                align_of::<T>() <= DYNAMIC_ALIGN,
                "shared memory that is sized at launch is aligned to 16"
            )
        };
        let grid = &mut self.0.grid;
        let offset = grid.shared.min(1 << 62).next_multiple_of(DYNAMIC_ALIGN);
        grid.shared = offset.saturating_add(len.saturating_mul(size_of::<T>()));
        [offset, len]
    }

    /// Notes the kernel's options, which host code cannot be asked for.
    pub fn bounded(mut self, limit: Option<usize>, shape: Option<[usize; 3]>) -> Self {
        self.0.needs.group_limit = limit.map(|items| items as u64);
        self.0.needs.group_shape =
            shape.into_iter().flatten().map(|extent| extent as u64).collect();
        self
    }

    /// `Name` is a function called `__warpway_kernel` within the kernel's.
    pub fn run<Name, F>(self, _: Name, body: F) -> Result<()>
    where
        F: Fn(S::View<'_>) + Copy + Send + 'static,
    {
        let (device, grid) = (self.0.device, self.0.grid.padded_if_needed());
        device.run::<Name, S, _>(grid, self.0, within::<S, F>(grid.extent(), body))
    }
}

/// `body`, for the items that are no padding. It stands apart so that its type holds no lifetime.
fn within<S: Shape, F>(
    [width, ..]: [usize; 3],
    body: F,
) -> impl Fn(S::View<'_>) + Copy + Send + 'static
where
    F: Fn(S::View<'_>) + Copy + Send + 'static,
{
    move |inputs| {
        if !warpway_may_pad() || warpway_global_id(0) < width {
            body(inputs);
        }
    }
}

/// A grid that names no size for its groups gets the kernel's.
pub fn grouped(grid: Grid, size: [usize; 3]) -> Grid {
    grid.or_in_groups_of(size)
}

/// Compiles only for what can be passed by value.
#[inline(always)]
pub fn by_value<T: Element>(value: T) -> T {
    value
}

/// # Safety
///
/// As for `Shared::new`, but that zeros are checked here.
#[inline(always)]
pub unsafe fn shared<'a, A: Block<Item: Visible> + ?Sized>(block: *mut A) -> Shared<'a, A> {
    const {
        assert!(
            <A::Item as Visible>::STARTS_AS_ZERO,
            "shared memory starts as zeros, which may be no value of this type"
        )
    };
    // SAFETY: the caller's promise.
    unsafe { Shared::new(block) }
}

/// The part of the launch's shared memory that [`Launch::reserve`] gave.
#[inline(always)]
pub fn dynamic<T>([offset, len]: [usize; 2]) -> *mut [T] {
    std::ptr::slice_from_raw_parts_mut(warpway_shared_dynamic().wrapping_add(offset).cast(), len)
}
