//! What translation needs beyond the rest.

use crate::Module;
use crate::sys::{Ref, llvm};

crate::sys::more! {
    LLVMGetModuleDataLayout(Ref) -> Ref;
    LLVMSetModuleDataLayout(Ref, Ref);
}

impl Module {
    /// Takes the data layout of another module, which LLVM has already found valid.
    pub fn copy_layout(&self, other: &Module) {
        let layout = llvm!(MORE.LLVMGetModuleDataLayout(other.raw));
        llvm!(MORE.LLVMSetModuleDataLayout(self.raw, layout));
    }
}
