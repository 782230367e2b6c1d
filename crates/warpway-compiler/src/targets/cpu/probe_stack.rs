//! Has every frame touch each of its pages in turn, as rustc's code does. A frame or a slot of
//! variable size that is larger than a page could otherwise step over the guard page below the
//! thread's stack, and write to whatever lies there.
//!
//! This runs last, so that it covers the functions that the vectoriser and the optimiser have made.
//!
//! ```text
//! before:  define void @f() {
//! after:   define void @f() "probe-stack"="inline-asm" {
//! ```

use warpway_llvm::{Attribute, Module, Place};

pub(super) fn probe_stack(module: &Module) {
    for function in module.definitions() {
        function.add_attribute(Place::Function, Attribute::Text("probe-stack", "inline-asm"));
    }
}
