//! Where LLVM 21 and 22 differ.

use std::sync::OnceLock;

use crate::Value;
use crate::sys::Ref;

/// From 22 on, the values of a `switch` are no longer among its operands.
static CASE_VALUE: OnceLock<unsafe extern "C" fn(Ref, u32) -> Ref> = OnceLock::new();

/// Looks up the functions that only some versions have.
pub(crate) fn resolve(library: &'static libloading::Library) {
    // SAFETY: the type is the header's, and the library is never unloaded.
    if let Ok(function) = unsafe { library.get(&b"LLVMGetSwitchCaseValue"[..]) } {
        CASE_VALUE.get_or_init(|| *function);
    }
}

/// The value that leads to successor `index` of a `switch`, which is not its default.
pub(crate) fn case_value(switch: Value<'_>, index: u32) -> Value<'_> {
    match CASE_VALUE.get() {
        // SAFETY: the caller passes a live `switch` that has this successor.
        Some(function) => switch.module.value(unsafe { function(switch.raw, index) }),
        None => switch.operand(2 * index),
    }
}
