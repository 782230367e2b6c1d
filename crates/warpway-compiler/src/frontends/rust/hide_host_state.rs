//! Keeps the optimiser from assuming anything about a Rust program's mutable statics and
//! thread-locals. Cut off from `main`, each would fold to its first value, and the kernel would be
//! silently wrong. This way a use either proves dead or survives for validation to refuse.
//!
//! ```text
//! before:  @LIMIT = internal global i32 0
//! after:   @warpway.host.LIMIT = externally_initialized global i32 0
//! ```

use warpway_llvm::{Linkage, Module, Value};

use crate::ir;

pub(super) fn hide_host_state(module: &Module) {
    mutable_variables(module).for_each(ir::give_to_host);
}

/// For where there is no host program, and other variables are the device's own.
pub(super) fn hide_thread_locals(module: &Module) {
    mutable_variables(module).filter(|it| it.is_thread_local()).for_each(ir::give_to_host);
}

/// For after validation, when nothing uses them any more.
pub(super) fn release_host_state(module: &Module) {
    let hidden = module.variables().into_iter().filter(|&it| ir::host_state_name(it).is_some());
    hidden.filter(|it| !it.is_declaration()).for_each(|it| it.set_linkage(Linkage::Internal));
}

fn mutable_variables(module: &Module) -> impl Iterator<Item = Value<'_>> {
    module.variables().into_iter().filter(|&variable| {
        !(variable.is_read_only()
            || variable.is_declaration()
            || variable.name().starts_with("llvm."))
            && ir::host_state_name(variable).is_none()
            && ir::path_of(variable) != super::rust_std::OS_FUNCTIONS
    })
}
