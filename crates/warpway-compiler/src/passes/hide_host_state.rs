//! Keeps the optimiser from assuming anything about a Rust program's mutable statics and
//! thread-locals. Cut off from `main`, each would fold to its first value, and the kernel would be
//! silently wrong. This way a use either proves dead or survives for validation to refuse.
//!
//! ```text
//! before:  @LIMIT = internal global i32 0
//! after:   @warpway.host.LIMIT = externally_initialized global i32 0
//! ```

use warpway_llvm::{Linkage, Module};

use crate::names::HOST_STATE;

/// With `thread_locals_only` there is no host program, and other variables are the device's own.
pub(crate) fn hide_host_state(module: &Module, thread_locals_only: bool) {
    for variable in module.variables() {
        let name = variable.name();
        let mutable =
            !variable.is_read_only() && !variable.is_declaration() && !name.starts_with("llvm.");
        if mutable
            && (!thread_locals_only || variable.is_thread_local())
            && !name.starts_with(HOST_STATE)
        {
            variable.set_name(&format!("{HOST_STATE}{name}"));
            variable.set_linkage(Linkage::External);
            variable.set_externally_initialized();
        }
    }
}
