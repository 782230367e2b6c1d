//! **Internal to Warpway:** use it through `warpway`; its own interface may change in any release.
//!
//! What a kernel calls, and the runtime routines that the compiler links into it. It knows no
//! target: each one defines the functions of `builtins`, and everything else is built on those.
#![no_std]
// The runtime defines `memcmp` and its like, whose loops must not turn into calls of themselves.
#![cfg_attr(warpway_runtime, no_builtins)]

#[cfg(warpway_runtime)]
extern crate alloc;
#[cfg(not(warpway_runtime))]
extern crate std;

#[doc(hidden)]
pub mod abi;
#[doc(hidden)]
pub mod builtins;
#[cfg(not(warpway_runtime))]
#[doc(hidden)]
pub mod host;
#[cfg(feature = "runtime")]
#[doc(hidden)]
pub mod runtime;

mod atomic;
mod half;
mod position;
mod shared;
pub mod subgroup;

pub use atomic::{AtomicF32, AtomicF64};
pub use half::f16;
pub use position::{
    barrier, global_id, group_count, group_id, group_len, group_size, local_id, local_index,
};
pub use shared::{Block, Group, Shared, Writing};
