//! Keeps a module small that a driver's compiler will optimise again. That takes time that grows faster than the code.
//!
//! NVIDIA's machine, which the optimiser borrows, would inline eleven times as much as usual. And
//! recording a fault takes some seventy instructions, of which a kernel with many checks would
//! mostly consist.
//!
//! ```text
//! before:  define ptr @__warpway_claim(i32 %site)             ; called in many places
//! after:   define ptr @__warpway_claim(i32 %site) noinline
//! ```

use warpway_llvm::{Attribute, Module, Place};

use crate::ir;

/// LLVM's usual limit.
const THRESHOLD: &str = "225";
/// Up to here a kernel is better off without any call, which on a GPU takes registers and a stack.
const MOST_COPIES: usize = 4;

pub(super) fn limit_inlining(module: &Module) {
    for function in module.definitions() {
        function.add_attribute(
            Place::Function,
            Attribute::Text("function-inline-threshold", THRESHOLD),
        );
        if ir::records_fault(function) && function.calls().len() > MOST_COPIES {
            function.unmark("alwaysinline");
            function.mark("noinline");
        }
    }
}
