//! Lets the optimiser run an input's constructors at compile time, which it will not do if they
//! make volatile accesses. Before the first launch, nothing could observe those.
//!
//! ```text
//! before:  define internal void @init() { store volatile i64 41, ptr @g }
//! after:   define internal void @init() { store i64 41, ptr @g }
//! ```

use warpway_llvm::{Module, Opcode, Value};

use crate::analysis::graph::reachable;
use crate::ir;

pub(crate) fn ease_constructors(module: &Module) {
    let Some(list) = module.variable("llvm.global_ctors") else { return };
    let in_kernel = reachable(ir::kernel(module));
    let only_early =
        reachable(list).into_iter().filter(|it| it.is_function() && !in_kernel.contains(it));
    let accesses = only_early
        .flat_map(Value::instructions)
        .filter(|it| it.is(Opcode::Load) || it.is(Opcode::Store));
    accesses.for_each(|access| access.set_volatile(false));
}
