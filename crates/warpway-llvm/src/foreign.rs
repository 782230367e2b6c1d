//! What other languages' IR needs.

use crate::Module;
use crate::sys::{c_string, llvm};

impl Module {
    /// Takes the alignment of `i128` out of the data layout, which leaves it that of `i64`. LLVM's
    /// reader adds it to modules that were made without.
    pub fn forget_wide_alignment(&self) {
        let layout = self.layout_text();
        let kept: Vec<_> = layout.split('-').filter(|part| !part.starts_with("i128:")).collect();
        let layout = c_string(&kept.join("-"));
        llvm!(LLVMSetDataLayout(self.raw, layout.as_ptr()));
    }
}
