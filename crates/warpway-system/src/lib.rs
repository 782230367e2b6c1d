//! All that differs between operating systems, and between processors.
//!
//! **Internal to Warpway:** this interface may change in any release.
//!
//! This crate knows nothing of kernels. [`os`] and [`processor`] serve the launcher, and `tools` the compiler and the
//! command line. Each has one file for each system, with the same names in all of them.

mod pages;

pub use pages::Pages;

#[cfg_attr(unix, path = "os/unix.rs")]
#[cfg_attr(windows, path = "os/windows.rs")]
pub mod os;

#[cfg_attr(target_arch = "x86_64", path = "processor/x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "processor/aarch64.rs")]
pub mod processor;

#[cfg(feature = "tools")]
#[cfg_attr(unix, path = "tools/unix.rs")]
#[cfg_attr(windows, path = "tools/windows.rs")]
pub mod tools;
