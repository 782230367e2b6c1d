//! Drops the constructors that cannot matter to the kernel. A library's others are the host's
//! business, and would have the kernel refused.
//!
//! ```text
//! before:  define internal void @open_log() { store ptr @fopen(..), ptr @log }  ; no kernel uses @log
//! after:   define internal void @open_log() { ret void }
//! ```

use std::collections::HashSet;

use warpway_llvm::{Module, Value, ValueKind};

use crate::analysis::graph::{mentioned, reachable, reachable_from};
use crate::ir::define;

/// `entries` are the functions that are to be compiled.
pub(in crate::frontends) fn drop_unrelated<'m>(module: &'m Module, entries: Vec<Value<'m>>) {
    let Some(list) = module.variable("llvm.global_ctors") else { return };
    let is_state = |it: &Value<'_>| it.kind() == ValueKind::Variable && !it.is_read_only();
    let is_unknown = |it: &Value<'_>| it.is_function() && it.is_declaration() && !it.is_intrinsic();
    let mut used: HashSet<_> = reachable_from(entries, mentioned).into_iter().collect();
    let mut idle: Vec<_> = mentioned(list)
        .into_iter()
        .filter(|it| it.is_function() && it.content_type() == module.void().function(&[]))
        .filter(|constructor| !constructor.is_declaration())
        .map(|constructor| (constructor, reachable(constructor)))
        .collect();
    // One that shares a variable with the kernel matters, and so does one that shares with that.
    loop {
        // A function that no input defines could set any variable that other files can name.
        let is_exposed = used.iter().any(|it| is_state(it) && !it.is_local());
        let shares =
            |it: &Value<'m>| is_state(it) && used.contains(it) || is_exposed && is_unknown(it);
        let matters =
            |(own, reached): &(_, Vec<_>)| used.contains(own) || reached.iter().any(shares);
        let Some(at) = idle.iter().position(matters) else { break };
        used.extend(idle.swap_remove(at).1);
    }
    for (constructor, _) in idle {
        define(constructor).ret(None);
    }
}
