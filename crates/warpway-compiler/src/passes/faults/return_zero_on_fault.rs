//! Ends a plain function that has recorded a fault. Its caller expects a result all the same.
//!
//! ```text
//! before:  call void @warpway_unwind()          after:  ret i32 0
//!          unreachable
//! ```

use warpway_llvm::{Module, Place};

use crate::ir::{self, Builtin, cut_before};

pub(crate) fn return_zero_on_fault(module: &Module) {
    let function = ir::kernel(module);
    let result = function.content_type().result();
    for call in Builtin::Unwind.calls(module) {
        cut_before(call).ret((!result.is_void()).then(|| result.zero()));
        for promise in ["nonnull", "dereferenceable", "range", "nofpclass"] {
            function.remove_attribute(Place::Result, promise);
        }
    }
}
