//! SPIR-V as the input or the output of a translation.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use warpway_llvm::{Context, Module};
use warpway_spirv::{Extensions, ReadOptions};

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

/// An option that may be absent.
fn parse<T: FromStr<Err = String> + Default>(text: Option<&str>) -> Result<T> {
    text.map_or_else(|| Ok(T::default()), |text| text.parse().map_err(Error::Usage))
}

impl SpirvOptions {
    fn extensions(&self) -> Result<Extensions> {
        parse(Some(self.extensions.join(",").as_str()).filter(|it| !it.is_empty()))
    }
}

pub(super) fn read(
    context: &Context,
    name: &str,
    bytes: &[u8],
    given: &SpirvOptions,
) -> Result<Module> {
    let mut options = ReadOptions::default();
    options.environment = parse(given.target_env.as_deref())?;
    options.constants = parse(given.spec_constants.as_deref())?;
    options.max_version = parse(given.max_version.as_deref())?;
    options.extensions = given.extensions()?;
    warpway_spirv::read_module(context, name, bytes, &options)
        .map_err(|error| Error::Input(format!("{name}: {error}")))
}

pub(super) fn write(_: Module, _: &SpirvOptions) -> Result<Vec<u8>> {
    Err(Error::Usage("translation to SPIR-V is not available yet".into()))
}
