//! Hides every symbol but the kernel, so that the optimiser may drop or change the rest.
//!
//! ```text
//! before:  define void @helper()           after:  define internal void @helper()
//!          define void @kernel()                   define void @kernel()
//! ```

use warpway_llvm::{Linkage, Module, Value};

use crate::ir;

pub(super) fn internalize(module: &Module) {
    keep_only(module, ir::kernel(module));
}

pub(crate) fn keep_only(module: &Module, kernel: Value<'_>) {
    for symbol in module.symbols() {
        let name = symbol.name();
        if symbol == kernel {
            symbol.set_linkage(Linkage::External);
        } else if name == "llvm.global_ctors" {
            // The optimiser runs what constructors it can, and the device the rest.
        } else if symbol.linkage() == Linkage::Appending {
            symbol.set_name("");
            symbol.set_linkage(Linkage::Private);
        } else if !symbol.is_declaration()
            && !symbol.is_local()
            && ir::host_state_name(symbol).is_none()
        {
            symbol.set_linkage(Linkage::Internal);
        }
    }
}
