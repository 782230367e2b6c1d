//! Recovers what LLVM's opaque pointers point at, and writes the bitcode of the versions of LLVM
//! whose pointers had types.
//!
//! **Internal to Warpway:** this interface may change in any release.
//!
//! This crate knows no device. A recovered type is a preference and never a fact: a writer casts
//! wherever a use wants another type, so a conflict costs a cast and nothing else.
#![forbid(unsafe_code)]

mod bitcode;
mod error;
mod intrinsics;
mod lower;
pub mod mangle;
mod pointees;
mod recover;
mod types;

use std::fmt;

use warpway_llvm::{Module, Value};

pub use error::Error;
pub use pointees::Pointees;
pub use recover::Fixed;
pub use types::{Shape, Ty, Types};

/// A version of LLVM that reads typed pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Version {
    /// What NVIDIA's libNVVM reads.
    V7 = 7,
    /// What Metal and Oclgrind read.
    V14 = 14,
    /// The last that fully supports typed pointers.
    V15 = 15,
}

impl Version {
    /// The version with this major number.
    pub fn from_major(major: u32) -> Option<Version> {
        [Version::V7, Version::V14, Version::V15].into_iter().find(|&it| it as u32 == major)
    }

    /// Whether this is an instruction or a call of an intrinsic that [`write()`] would refuse as too
    /// new, unless the caller spells it out first.
    pub fn lacks(self, instruction: Value<'_>) -> bool {
        intrinsics::is_lacking(instruction, self) || bitcode::lacks_atomic(instruction, self)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LLVM {}", *self as u32)
    }
}

/// Writes a valid module as the bitcode of `version`.
///
/// What that version spells differently is rewritten in place, so the module is of no further use:
/// clone it first to keep it. Of debug information only the line tables are written.
pub fn write<'m>(
    module: &'m Module,
    version: Version,
    fixed: &Fixed<'m>,
) -> Result<Vec<u8>, Error> {
    lower::lower(module, version);
    let types = recover::recover(module, fixed, recover::TargetTypes::AsPointers);
    bitcode::write(module, &types, version).map_err(|lack| lack.in_version(version))
}
