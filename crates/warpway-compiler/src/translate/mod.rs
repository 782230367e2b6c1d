//! Translation between formats, which keeps a module's functions, linkage and kernel ABI.

mod input;
pub(crate) mod spirv;
mod typed;

use serde::{Deserialize, Serialize};
use warpway_llvm::Context;
use warpway_typed::Version;

use crate::{Compiler, Error, Result};
pub use spirv::SpirvOptions;

/// A form in which a module is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ModuleFormat {
    /// The text of the LLVM that Warpway has loaded.
    Text,
    /// The bitcode of the LLVM that Warpway has loaded.
    Bitcode,
    /// Bitcode with typed pointers, for LLVM 7, 14 or 15.
    TypedBitcode(u32),
    /// SPIR-V for OpenCL.
    Spirv,
}

impl ModuleFormat {
    /// Whether `content` starts as SPIR-V does, in either byte order.
    #[doc(hidden)]
    pub fn is_spirv(content: &[u8]) -> bool {
        const MAGIC: u32 = 0x0723_0203;
        content.starts_with(&MAGIC.to_le_bytes()) || content.starts_with(&MAGIC.to_be_bytes())
    }
}

/// One module to translate.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Translation {
    /// What errors call the input.
    pub name: String,
    /// SPIR-V, LLVM text or bitcode of any version, or a Metal library, told apart by content.
    #[serde(with = "serde_bytes")]
    pub input: Vec<u8>,
    /// What to write.
    pub output: ModuleFormat,
    /// How SPIR-V is read and written.
    pub spirv: SpirvOptions,
}

impl Translation {
    /// A translation with the default options.
    pub fn new(name: impl Into<String>, input: Vec<u8>, output: ModuleFormat) -> Translation {
        Translation { name: name.into(), input, output, spirv: SpirvOptions::default() }
    }
}

impl Compiler {
    /// Translates one module.
    pub fn translate(&self, translation: &Translation) -> Result<Vec<u8>> {
        let module = input::read(&Context::new(self.llvm()), translation)?;
        (self.hooks.on_accepted)();
        match translation.output {
            ModuleFormat::Text => Ok(module.to_text().into_bytes()),
            ModuleFormat::Bitcode => Ok(module.to_bitcode()),
            ModuleFormat::TypedBitcode(major) => {
                let version = Version::from_major(major).ok_or_else(|| {
                    Error::Usage(format!("typed pointers are for LLVM 7, 14 or 15, not {major}"))
                })?;
                typed::write(&translation.name, module, version)
            }
            ModuleFormat::Spirv => {
                typed::expand_what_spirv_lacks_too(&module);
                spirv::write(module, &translation.spirv)
            }
        }
    }
}
