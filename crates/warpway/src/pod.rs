//! Other crates' plain data as elements, by way of `bytemuck`.

use std::ops::{Deref, DerefMut};

use bytemuck::{AnyBitPattern, TransparentWrapper};

use crate::Element;

/// Makes an [`Element`](trait@Element) of any `bytemuck::Pod` or `AnyBitPattern` type. It is for
/// types of other crates, on which you cannot derive it, and needs the feature `bytemuck`.
///
/// ```
/// use warpway::{Device, Pod};
///
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// struct Vertex {
///     position: [f32; 2],
/// }
///
/// let device = Device::open()?;
/// let vertices = device.upload(Pod::wrap_slice(&[Vertex { position: [3.0, 4.0] }]))?;
/// let heights = device.map(&vertices, |vertex| vertex.position[1])?;
/// assert_eq!(heights.to_vec()?, [4.0]);
/// # Ok::<(), warpway::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Pod<T>(pub T);

// SAFETY: all bytes are a value, zeros too, so none can be an address that safe code follows.
unsafe impl<T: AnyBitPattern + Send + Sync> Element for Pod<T> {
    const ZEROABLE: bool = true;
}

// SAFETY: it is `repr(transparent)`, and adds no invariant.
unsafe impl<T> TransparentWrapper<T> for Pod<T> {}

impl<T> Pod<T> {
    /// The same values, each wrapped, without a copy.
    pub fn wrap_slice(values: &[T]) -> &[Pod<T>] {
        TransparentWrapper::wrap_slice(values)
    }

    /// The same values, each unwrapped, without a copy.
    pub fn peel_slice(values: &[Pod<T>]) -> &[T] {
        TransparentWrapper::peel_slice(values)
    }
}

impl<T> Deref for Pod<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Pod<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
