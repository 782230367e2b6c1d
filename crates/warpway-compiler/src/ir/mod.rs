//! What Warpway adds to LLVM's IR: builtins, facts and reserved names, and helpers that build with them.
//!
//! No other part of the compiler spells such a name. This part knows nothing of the others.

mod build;
mod builtins;
mod edit;
pub(crate) mod facts;
mod faults;
mod names;
mod optional_paths;
mod shared;
mod text;

pub(crate) use build::*;
pub(crate) use builtins::*;
pub(crate) use edit::*;
pub(crate) use facts::{Fact, Mark, ModuleFact, is_kernel, kernel};
pub(crate) use faults::*;
pub(crate) use names::*;
pub(crate) use optional_paths::{FORCED, OptionalPath};
pub(crate) use shared::*;
pub(crate) use text::*;
