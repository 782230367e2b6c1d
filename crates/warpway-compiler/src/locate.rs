//! Line tables for a target's assembly, which a build leaves out.

use warpway_llvm::Context;

use crate::{Compiler, Error, Result, targets};

impl Compiler {
    /// The assembly, with line tables, of the text of an `optimized` stage. `variant` is what
    /// follows the target's name in that stage's dump, such as `avx2`.
    ///
    /// This skips the target's legaliser, which drops debug information. So it may fail where a
    /// build would not, and it serves only to tie a build's assembly to its source.
    pub fn locate(&self, target: &str, variant: &str, module: &str) -> Result<Vec<u8>> {
        let target = targets::parse(target)?;
        let variants = target.variants(self.llvm())?;
        let chosen = variants.iter().find(|it| it.suffix.trim_start_matches(':') == variant);
        let chosen = chosen.ok_or_else(|| Error::Usage(format!("no variant `{variant}`")))?;
        let module = Context::new(self.llvm()).parse("optimized", module.as_bytes())?;
        target.assembly(module, &chosen.machine)
    }
}
