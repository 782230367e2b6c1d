//! Translation between formats, which keeps a module's functions, linkage and kernel ABI.

use serde::{Deserialize, Serialize};

use crate::{Compiler, Error, Result};

/// One module to translate.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Translation {}

impl Compiler {
    /// Translates one module.
    pub fn translate(&self, _: &Translation) -> Result<Vec<u8>> {
        Err(Error::Usage("translation is not available yet".into()))
    }
}
