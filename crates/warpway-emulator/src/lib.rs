//! Runs a GPU's last IR on the CPU, and stops at any misuse.
//!
//! **Internal to Warpway:** this interface may change in any release.
//!
//! The compiler spells that IR as a [`Program`] of scalar instructions, and the launcher runs it on
//! a [`Gpu`]. This crate knows neither LLVM, nor Warpway's builtins, state or faults: only what the
//! vendors say that their hardware does.
#![forbid(unsafe_code)]

pub mod address;
mod arithmetic;
mod encoding;
mod group;
mod item;
mod loops;
mod memory;
mod program;
mod traffic;

pub use group::{Launch, Module};
pub use memory::Gpu;
pub use program::{
    Buffer, Constant, Family, Field, Function, Instruction, Op, Program, Query, Variable, Warp,
};
pub use traffic::{Counts, SECTOR};

/// What a kernel did that the hardware does not allow, or leaves undefined.
pub type Misuse = String;

/// What memory and values hold that nothing has written.
pub const UNDEFINED: u8 = 0xa5;
