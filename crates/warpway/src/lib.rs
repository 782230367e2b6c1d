//! Runs ordinary Rust on a GPU, or on all the cores of the CPU.
//!
//! ```
//! use warpway::prelude::*; // in place of rayon's
//!
//! let (xs, ys) = (vec![1.0f32, 2.0, 3.0], vec![4.0f32, 5.0, 6.0]);
//! let dot: f32 = xs.par_iter().zip(&ys).map(|(x, y)| x * y).sum();
//! assert_eq!(dot, 32.0);
//! ```
//!
//! Data can also stay on the device, in buffers:
//!
//! ```
//! use warpway::Device;
//!
//! let device = Device::open()?;
//! let xs = device.upload(&[1.0f32, 2.0, 3.0])?;
//! let mut ys = device.zeros::<f32>(3)?;
//! let a = 2.0;
//! device.tabulate(&mut ys, &xs, move |i, xs| a * xs[i] + 1.0)?;
//! assert_eq!(ys.to_vec()?, [3.0, 5.0, 7.0]);
//! # Ok::<(), warpway::Error>(())
//! ```
//!
//! # Building
//!
//! With plain `cargo`, the closures run as the program's own code, on all cores. To reach a GPU, install the
//! package `warpway-cli`, and build with `cargo warpway run`, `build` or `test`; or start from `warpway new`,
//! which sets plain `cargo` up to do the same. The finished program needs only a GPU's driver, and runs on
//! the CPU where there is none.
//!
//! # Where things are
//!
//! | To | Use |
//! |---|---|
//! | run a rayon loop | [`prelude`], [`Device::install`] |
//! | choose a device | [`Device::open`], [`Device::open_named`], [`Device::all`] |
//! | move data | [`Device::upload`], [`Device::zeros`], [`Device::filled`], [`Buffer::to_vec`] |
//! | put your own types in a buffer | [`#[derive(Element)]`](derive@Element) |
//! | run a closure for each element | [`Device::tabulate`], [`Device::tabulate_2d`], [`Device::update`], [`Device::map`] |
//! | combine, select or order elements | [`Device::reduce`], [`Device::scan`], [`Device::filter`], [`Device::sort_by_key`] |
//! | have items work together | [`#[kernel]`](macro@kernel), [`Grid`], [`Shared`], [`subgroup`], [`Buffer::atomic`] |
//! | keep state on the device | [`device_static!`] |
//! | handle a panic in a kernel | [`Error::Fault`] |
//! | time a launch | [`Device::time`] |
//!
//! A kernel can use most of `std` and of crates.io: iterators, traits, `Vec`, `println!` and
//! panics. What cannot work on a device, such as a file, a mutable static of the host or a captured
//! lock, fails the build, with the line that reaches it.
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `bytemuck` | `Pod<T>`, which makes an [`Element`](trait@Element) of another crate's plain data |
//! | `glam` | elements from `glam` 0.34: its types of `f32`, `f64`, `i32`, `u32` and `bool` |
//! | `half` | elements from `half` 2: `f16` and `bf16` |
//! | `ndarray` | `Device::upload_array` and `Buffer::to_array`, for `ndarray` 0.17 |
//! | `tracing` | the spans `load`, `launch`, `wait`, `upload` and `download`, at level `DEBUG` |

#[doc(hidden)]
#[path = "kernel.rs"]
pub mod __kernel;
mod algorithms;
#[cfg(feature = "ndarray")]
mod arrays;
mod binding;
mod borrow;
mod buffer;
mod device;
mod drivers;
mod element;
mod error;
mod fault;
mod fields;
mod findings;
mod grid;
mod host;
mod input;
pub mod iter;
mod lanes;
mod launch;
mod linked;
mod output;
#[cfg(has_drivers)]
mod perf_map;
mod pinned;
#[cfg(feature = "bytemuck")]
mod pod;
pub mod prelude;
mod queues;
mod range;
pub mod raw;
mod scatter;
mod session;
mod settings;
mod shortcut;
mod slot;
mod statics;
mod tabulate;
mod trace;
mod traffic;
mod transfer;

pub use algorithms::sort::FloatOrd;
pub use algorithms::{Index, Items};
pub use buffer::Buffer;
pub use device::Device;
pub use drivers::choice::PassedOver;
pub use element::{AtomicElement, Element};
pub use error::{Error, Fault};
pub use grid::Grid;
pub use input::{Input, View};
pub use pinned::Pinned;
#[cfg(feature = "bytemuck")]
pub use pod::Pod;
pub use queues::Event;
pub use range::{Destination, Slice, SliceMut, Source};
pub use scatter::{Scatter, Tile};
pub use slot::{GroupSlot, Slot};
pub use statics::{DeviceStatic, State};
pub use traffic::Traffic;
pub use warpway_device::{
    AtomicF32, AtomicF64, Group, Shared, Writing, barrier, f16, global_id, group_count, group_id,
    group_len, group_size, local_id, local_index, subgroup,
};
pub use warpway_macros::{Element, Input, kernel};

type Result<T> = std::result::Result<T, Error>;

/// No other crate can name this, so none can implement the traits that require it.
mod sealed {
    pub trait Sealed {}
    pub trait Index {}
}
