//! Removes the marks of `mark_late_faults`, so that they cost nothing where the optimiser has turned
//! a recursion into a loop or given an array a fixed size.
//!
//! LLVM has by now noted that each function with a mark may throw, and does not work that out again
//! before the faults are there. A slot of variable size has no such note, so its mark stays.
//!
//! ```text
//! before:  call void @warpway_opaque(ptr null)        after:  %more = icmp ne i64 %n, 0
//!          %more = icmp ne i64 %n, 0
//! ```

use warpway_llvm::{Module, Value};

use crate::analysis::addresses::is_variable_slot;
use crate::ir::Builtin;

pub(crate) fn drop_fault_marks(module: &Module) {
    let mut marks = Builtin::Opaque.calls(module);
    marks.retain(|call| call.arguments().first().is_some_and(|pointer| pointer.is_zero()));
    marks.retain(|mark| !mark.block().instructions().into_iter().any(is_variable_slot));
    marks.into_iter().for_each(Value::erase);
}
