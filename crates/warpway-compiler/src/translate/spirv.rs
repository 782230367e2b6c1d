//! SPIR-V as the input or the output of a translation.

use serde::{Deserialize, Serialize};
use warpway_llvm::{Context, Module};

use crate::{Error, Result};

/// How SPIR-V is read and written. The values are spelt as for `llvm-spirv`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpirvOptions {
    /// The newest version to write or accept, such as `1.2`.
    pub max_version: Option<String>,
    /// Extensions to allow or forbid, in order: `+SPV_INTEL_function_pointers`, `-all`.
    pub extensions: Vec<String>,
    /// How builtins are named in what is read: `CL1.2`, `CL2.0` or `SPV-IR`.
    pub target_env: Option<String>,
    /// Values for specialisation constants: `id:type:value`, with spaces between them.
    pub spec_constants: Option<String>,
}

pub(super) fn read(_: &Context, _: &str, _: &[u8], _: &SpirvOptions) -> Result<Module> {
    Err(Error::Usage("reading SPIR-V is not available yet".into()))
}

pub(super) fn write(_: Module, _: &SpirvOptions) -> Result<Vec<u8>> {
    Err(Error::Usage("translation to SPIR-V is not available yet".into()))
}
