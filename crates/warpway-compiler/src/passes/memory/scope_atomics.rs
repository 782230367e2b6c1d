//! Gives each atomic operation and fence the narrowest scope that is right. Without one, a back end
//! allows for the host and for other GPUs, which makes a fence far slower.
//!
//! The host reads a buffer only between launches, so the device's scope is always enough. Only a
//! group can see its shared memory, so there the group's is, unless the operation is sequentially
//! consistent: it then has a place in one order with those of all groups.
//!
//! ```text
//! before:  atomicrmw add ptr %buffer, i32 1 release
//!          atomicrmw add ptr addrspace(3) %shared, i32 1 release
//! after:   atomicrmw add ptr %buffer, i32 1 syncscope("device") release
//!          atomicrmw add ptr addrspace(3) %shared, i32 1 syncscope("block") release
//! ```

use warpway_llvm::{Module, Ordering, Value};

use crate::analysis::addresses::accessed;
use crate::analysis::effects::atomics;
use crate::analysis::spaces::Inference;
use crate::ir::{self, Space};

/// A back end's names for its scopes.
#[derive(Clone, Copy)]
pub(crate) struct Scopes {
    pub(crate) group: &'static str,
    pub(crate) device: &'static str,
}

/// Must come before the target adds its builtins, whose fences have their own scopes.
pub(crate) fn scope_atomics(module: &Module, scopes: Scopes) {
    atomics(module).into_iter().for_each(|atomic| set_scope(atomic, scopes.device));
}

/// For after the optimiser, which brings addresses and their uses together.
pub(crate) fn narrow_shared_atomics(module: &Module, scopes: Scopes) {
    if !module.variables().into_iter().any(ir::is_shared) {
        return;
    }
    let inference = Inference::of(module);
    for atomic in atomics(module).into_iter().filter(|atomic| atomic.ordering() != Ordering::SeqCst)
    {
        if accessed(atomic)
            .is_some_and(|address| inference.at(atomic, address).only() == Some(Space::Shared))
        {
            set_scope(atomic, scopes.group);
        }
    }
}

/// What is only for the item itself, as `compiler_fence` is, stays so.
fn set_scope(atomic: Value<'_>, scope: &str) {
    if !atomic.is_single_thread() {
        atomic.set_sync_scope(scope);
    }
}
