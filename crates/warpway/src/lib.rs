//! Runs ordinary Rust on a GPU, or on all the cores of the CPU.
//!
//! ```no_run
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
//! Build with `cargo warpway run`, `build` or `test`, which compiles the closures for the devices
//! and links them in. This crate is the launcher: it never sees LLVM.

#[doc(hidden)]
#[path = "kernel.rs"]
pub mod __kernel;
mod algorithms;
mod buffer;
mod device;
mod drivers;
mod element;
mod error;
mod fault;
mod grid;
mod input;
mod linked;
mod output;
mod range;
pub mod raw;
mod session;
mod settings;
mod slot;
mod statics;
mod tabulate;

pub use buffer::Buffer;
pub use device::Device;
pub use element::{AtomicElement, Element};
pub use error::{Error, Fault};
pub use grid::Grid;
pub use input::{Input, View};
pub use range::{Destination, Slice, SliceMut, Source};
pub use slot::{GroupSlot, Slot};
pub use statics::{DeviceStatic, State};
pub use warpway_device::{
    AtomicF32, AtomicF64, Block, Group, Shared, Writing, barrier, f16, global_id, group_count,
    group_id, group_len, group_size, local_id, local_index, subgroup,
};
pub use warpway_macros::{Element, kernel};

type Result<T> = std::result::Result<T, Error>;
