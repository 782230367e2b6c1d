//! Routines that stand in for the host's libraries and instructions.
//!
//! The compiler replaces a call of `NAME` with `__warpway_NAME` from here. It builds these files
//! itself, with the user's `rustc` and `--cfg warpway_runtime`.

pub mod bitmap;
#[cfg(warpway_runtime)]
mod c;
#[cfg(warpway_runtime)]
mod cpp;
#[cfg(warpway_runtime)]
mod fault;
#[cfg(warpway_runtime)]
mod heap;
pub mod int128;
pub mod math;
#[cfg(warpway_runtime)]
mod print;
pub mod rounding;
#[cfg(warpway_runtime)]
mod services;
pub mod soft_double;
mod soft_float;
pub mod x86;
