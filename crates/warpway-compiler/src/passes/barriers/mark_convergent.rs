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
use crate::ir;
use crate::ir::facts::KERNEL;
use crate::passes::Run;

pub(super) fn mark_convergent(run: &Run<'_>, module: &Module) {
    let collectives = ir::collectives(module);
    if collectives.is_empty() {
        return;
    }
    for &collective in &collectives {
        collective.mark("convergent");
        collective.mark("nomerge");
    }
    module.definitions().into_iter().for_each(|function| function.mark("convergent"));
    let calls = module.instructions().into_iter().filter(|it| it.is(Opcode::Call));
    let indirect = calls.filter(|call| !call.callee().is_function());
    indirect.for_each(|call| call.mark("convergent"));

    // To LLVM, no call touches what a `noalias` pointer reaches; but across a barrier other items do.
    for function in callers(collectives) {
        function.mark("nomerge");
        // In a Rust program the launcher makes the kernel's promises, and those hold for all items.
        let is_trusted = run.has_host && KERNEL.is_on(function);
        for index in (0..function.parameters().len() as u32).filter(|_| !is_trusted) {
            let holders = function.calls().into_iter().chain([function]);
            holders.for_each(|holder| holder.remove_attribute(Place::Parameter(index), "noalias"));
        }
    }
}
