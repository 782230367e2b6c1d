//! Line tables for a target's assembly, which a build leaves out.

use warpway_llvm::Context;

use crate::{Compiler, Error, Result};

impl Compiler {
    /// The assembly of the text of a `legal` stage, with line tables in which line N stands for the
    /// module's Nth instruction. `variant` is what follows the target's name in that stage's dump,
    /// such as `avx2`. This serves only to tie a build's assembly to its IR.
    #[doc(hidden)]
    pub fn locate(&self, target: &str, variant: &str, module: &str) -> Result<Vec<u8>> {
        let target = self.target(target)?;
        let variants = target.variants(self.llvm())?;
        let variant = variant.trim_start_matches(&crate::pipeline::SHORTCUT[1..]);
        let chosen = variants.iter().find(|it| it.suffix.trim_start_matches(':') == variant);
        let chosen = chosen.ok_or_else(|| Error::Usage(format!("no variant `{variant}`")))?;
        let mut module = Context::new(self.llvm()).parse("legal", module.as_bytes())?;
        module.strip_debug_info();
        module.run_passes("debugify,strip-nonlinetable-debuginfo", None)?;
        target.assembly(module, &chosen.machine)
    }
}
