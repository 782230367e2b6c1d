//! Has every path return. A trap can hang an Apple GPU, and the window server with it, and the
//! driver's compiler makes one of `unreachable` (Metal.jl issues 370 and 433). Faults are returns
//! by now, so these are places that only a kernel with undefined behaviour comes to.
//!
//! ```text
//! before:  unreachable
//! after:   ret i32 0
//! ```

use warpway_llvm::{Builder, Module, Opcode};

pub(super) fn remove_dead_ends(module: &Module) {
    for function in module.definitions() {
        // Calls have no attributes of their own any more.
        function.unmark("noreturn");
        let result = function.content_type().result();
        for block in function.blocks() {
            let end = block.terminator();
            if end.is(Opcode::Unreachable) {
                end.replace_with(
                    Builder::before(end).ret((!result.is_void()).then(|| result.zero())),
                );
            }
        }
    }
}
