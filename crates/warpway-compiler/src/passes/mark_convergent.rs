//! Keeps the optimiser from copying a barrier into the arms of a branch, or merging two. This must
//! come before its first pass. Like clang, it marks every function, and LLVM unmarks those that
//! reach no barrier.
//!
//! ```text
//! before:  declare void @warpway_barrier()
//!          define void @helper()
//! after:   declare void @warpway_barrier() convergent nomerge
//!          define void @helper() convergent
//! ```

use warpway_llvm::{Module, Opcode, Place};

use crate::analysis::graph::callers;
use crate::names;

/// With `trusts_kernel`, the kernel's `noalias` parameters come from Rust's launcher, and hold for all items.
pub(crate) fn mark_convergent(module: &Module, trusts_kernel: bool) {
    let meetings: Vec<_> =
        names::MEETINGS.iter().filter_map(|name| module.function(name)).collect();
    if meetings.is_empty() {
        return;
    }
    for &meeting in &meetings {
        meeting.mark("convergent");
        meeting.mark("nomerge");
    }
    module.definitions().into_iter().for_each(|function| function.mark("convergent"));
    let indirect = module
        .instructions()
        .into_iter()
        .filter(|it| it.is(Opcode::Call) && !it.callee().is_function());
    indirect.for_each(|call| call.mark("convergent"));

    // To LLVM, no call touches what a `noalias` pointer reaches; but across a barrier other items do.
    for function in callers(meetings) {
        function.mark("nomerge");
        let is_trusted = trusts_kernel && function.has(names::KERNEL);
        for index in (0..function.parameters().len() as u32).filter(|_| !is_trusted) {
            let holders = function.calls().into_iter().chain([function]);
            holders.for_each(|holder| holder.remove_attribute(Place::Parameter(index), "noalias"));
        }
    }
}
