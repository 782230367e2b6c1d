//! Hides every symbol but the kernel, so that the optimiser may drop or change the rest.
//!
//! ```text
//! before:  define void @helper()           after:  define internal void @helper()
//!          define void @kernel()                   define void @kernel()
//! ```

use warpway_llvm::{Linkage, Module, Value};

use crate::names;

pub(crate) fn internalize(module: &Module, kernel: Value<'_>) {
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
            && !name.starts_with(names::HOST_STATE)
        {
            symbol.set_linkage(Linkage::Internal);
        }
    }
}
