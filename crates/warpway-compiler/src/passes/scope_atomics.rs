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

use std::collections::HashMap;

use warpway_llvm::{Module, Ordering, TypeKind, Value};

use super::place_shared_memory::ADDRESS_SPACE;
use crate::analysis::addresses::{accessed, origins};

/// A back end's names for its scopes.
#[derive(Clone, Copy)]
pub(crate) struct Scopes {
    pub(crate) group: &'static str,
    pub(crate) device: &'static str,
}

/// Must come before the target adds its builtins, whose fences have their own scopes.
pub(crate) fn scope_atomics(module: &Module, scopes: Scopes) {
    set_scopes(module, scopes.device, |_| true);
}

/// For after the optimiser, which brings addresses and their uses together.
pub(crate) fn narrow_shared_atomics(module: &Module, scopes: Scopes) {
    let is_shared = |origin: Value<'_>| origin.ty().kind() == TypeKind::Pointer(ADDRESS_SPACE);
    set_scopes(module, scopes.group, |atomic| {
        atomic.ordering() != Ordering::SeqCst
            && accessed(atomic).is_some_and(|address| origins(address).into_iter().all(is_shared))
    });
}

/// What is only for the item itself, as `compiler_fence` is, stays so.
fn set_scopes(module: &Module, scope: &str, is_chosen: impl Fn(Value<'_>) -> bool) {
    let mut names = HashMap::new();
    for atomic in module.instructions() {
        if atomic.ordering() != Ordering::NotAtomic && is_chosen(atomic) {
            let old = atomic.sync_scope();
            if names.entry(old).or_insert_with(|| old.to_string()) != "singlethread" {
                atomic.set_sync_scope(scope);
            }
        }
    }
}
