//! **Internal to Warpway:** use it through `warpway`; its own interface may change in any release.
//!
//! `#[kernel]`, `#[derive(Element)]` and `#[derive(Input)]`.
#![forbid(unsafe_code)]

mod element;
mod input;
mod kernel;

use proc_macro::TokenStream;

/// Lets a struct, enum or union lie in a buffer, if all its fields can.
///
/// If zeros are a value of every field, `Device::zeros` can make one of a struct or union without
/// its constructor. Of an enum it can only if that has no fields, and a variant numbered 0.
///
/// ```
/// #[derive(Clone, Copy, warpway::Element)]
/// enum Shape {
///     Square { side: u32 },
///     Rectangle([u32; 2]),
/// }
///
/// let device = warpway::Device::open()?;
/// let shapes = device.upload(&[Shape::Square { side: 3 }, Shape::Rectangle([2, 5])])?;
/// let areas = device.map(&shapes, |shape| match shape {
///     Shape::Square { side } => side * side,
///     Shape::Rectangle([width, height]) => width * height,
/// })?;
/// assert_eq!(areas.to_vec()?, [9, 10]);
/// # Ok::<(), warpway::Error>(())
/// ```
#[proc_macro_derive(Element)]
pub fn derive_element(input: TokenStream) -> TokenStream {
    element::derive(syn::parse_macro_input!(input)).into()
}

/// Makes a reference to a struct of buffers an input. The closure gets a struct whose name ends in `View`,
/// with the same fields, in which each buffer is a slice.
///
/// ```
/// use warpway::{Buffer, Device, Input};
///
/// #[derive(Input)]
/// struct Line {
///     points: Buffer<f32>,
///     offset: f32,
/// }
///
/// let device = Device::open()?;
/// let line = Line { points: device.upload(&[1.0, 2.0])?, offset: 0.5 };
/// let mut out = device.zeros(2)?;
/// device.tabulate(&mut out, &line, |i, line: LineView| line.points[i] + line.offset)?;
/// assert_eq!(out.to_vec()?, [1.5, 2.5]);
/// # Ok::<(), warpway::Error>(())
/// ```
///
/// A field is an `Element`, a `Buffer` or a reference to one, a `Slice`, another such struct, or an
/// `Option`, an array or a `Vec` of buffers.
#[proc_macro_derive(Input)]
pub fn derive_input(input: TokenStream) -> TokenStream {
    input::derive(syn::parse_macro_input!(input))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Makes a function a kernel. Calling it, with a device and a grid before its arguments, launches it.
///
/// ```
/// use warpway::{Device, Group, Shared, Slot, global_id, kernel, local_index};
///
/// /// Reverses each run of four values.
/// #[kernel(group = [4])]
/// fn reverse(group: &mut Group, values: &[u32], mut out: Slot<u32>, mut run: Shared<[u32; 4]>) {
///     group.write(|writing| *run.slot(writing) = values[global_id()[0]]);
///     out.set(run.read(group)[3 - local_index()]);
/// }
///
/// let device = Device::open()?;
/// let (values, mut out) = (device.upload(&[1, 2, 3, 4, 5, 6, 7, 8])?, device.zeros(8)?);
/// reverse(&device, 8, &values, &mut out)?;
/// assert_eq!(out.to_vec()?, [4, 3, 2, 1, 8, 7, 6, 5]);
/// # Ok::<(), warpway::Error>(())
/// ```
///
/// | Parameter | Argument |
/// |---|---|
/// | a number or other `Element` | the same |
/// | `&[T]` | `&buffer`, or a slice of one |
/// | `&[AtomicU32]` and the like | `buffer.atomic()` |
/// | `Slot<T>` | `&mut buffer` or `buffer.rows(width)` |
/// | `GroupSlot<T>` | `buffer.per_group()` |
/// | `&mut [T]` | `buffer.chunks(len)` |
/// | `Scatter<T>` | `buffer.scatter()` |
/// | `Tile<T>` | `buffer.tiles(width, [tile_width, tile_height])` |
/// | `Shared<[T]>` | its length |
/// | `Shared<[T; N]>`, `&mut Group` | none |
///
/// The macro goes by how these types are spelt, so do not hide them behind aliases.
///
/// | Option | Effect |
/// |---|---|
/// | `group = [16, 16]` | fixes the size of the groups, which a grid then need not give |
/// | `max_group = 256` | bounds the items of a group |
/// | `fast_math` | lets float arithmetic be reordered, fused and approximated |
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    let mut parsed = kernel::Options::default();
    let parser = syn::meta::parser(|meta| parsed.parse(meta));
    syn::parse_macro_input!(options with parser);
    kernel::expand(parsed, syn::parse_macro_input!(function))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
