//! Inlines the functions that only build a message and panic, such as `unwrap_failed`, wherever they
//! are passed a pointer that is not a constant. The message's arguments then lie in the caller's
//! own stack slots, where `capture_panics` can read what they are.
//!
//! ```text
//! before:  call void @unwrap_failed(ptr @text, i64 43, ptr %error, ptr @vtable, ptr @at)
//! after:   store ptr %error, ptr %argument
//!          ...
//!          call void @__warpway_panic(ptr @template, ptr %arguments, ptr @at)
//! ```

use warpway_llvm::{Module, Value};

use super::capture_panics::{is_portable_call, saves_a_reporter};
use crate::Result;

/// Helpers call helpers, but not deeply.
const ROUNDS: usize = 5;
/// The instructions of the largest function that counts as a helper.
const LARGEST: usize = 120;

pub(crate) fn inline_panic_helpers(module: &mut Module) -> Result<()> {
    for _ in 0..ROUNDS {
        let helpers = module.definitions().into_iter().filter(|&function| is_helper(function));
        let calls: Vec<_> = helpers
            .flat_map(Value::calls)
            .filter(|&call| !is_portable_call(call) || saves_a_reporter(call.callee()))
            .collect();
        // Outer calls go first, and a helper's own body is left for when it has been inlined.
        let outer: Vec<_> = calls
            .into_iter()
            .filter(|call| !is_helper(call.parent()) || call.parent().calls().is_empty())
            .collect();
        if outer.is_empty() {
            break;
        }
        for call in outer {
            call.unmark("noinline");
            call.callee().unmark("noinline");
            call.mark("alwaysinline");
        }
        let tidy = "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";
        module.run_passes(&format!("always-inline,globaldce,function({tidy},{tidy})"), None)?;
    }
    Ok(())
}

fn is_helper(function: Value<'_>) -> bool {
    function.has("noreturn") && function.instructions().len() <= LARGEST
}
