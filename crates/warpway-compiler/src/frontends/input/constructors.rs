//! Drops the constructors that cannot matter to the kernel. A library's others are the host's
//! business, and would have the kernel refused.
//!
//! ```text
//! before:  define internal void @open_log() { store ptr @fopen(..), ptr @log }  ; the kernel has no use for @log
//! after:   define internal void @open_log() { ret void }
//! ```

use std::collections::HashSet;

use warpway_llvm::{Module, Value, ValueKind};

use crate::analysis::graph::{mentioned, reachable};
use crate::{names, passes};

pub(super) fn drop_unrelated(module: &Module) {
    let Some(list) = module.variable("llvm.global_ctors") else { return };
    let is_state = |it: &Value<'_>| it.kind() == ValueKind::Variable && !it.is_read_only();
    let mut used: HashSet<_> = reachable(names::kernel(module)).into_iter().collect();
    let mut idle: Vec<_> = mentioned(list)
        .into_iter()
        .filter(|it| it.is_function() && it.content_type() == module.void().function(&[]))
        .map(|constructor| (constructor, reachable(constructor)))
        .collect();
    // One that shares a variable with the kernel matters, and so does one that shares with that.
    while let Some(at) = idle.iter().position(|(constructor, reached)| {
        used.contains(constructor) || reached.iter().any(|it| is_state(it) && used.contains(it))
    }) {
        used.extend(idle.swap_remove(at).1);
    }
    for (constructor, _) in idle {
        passes::define(constructor).ret(None);
    }
}
