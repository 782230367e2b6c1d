//! Removes landing pads: an item that faults stops, and runs no destructors. A pad that would have
//! caught the panic leaves a mark, for validation to refuse.
//!
//! ```text
//! before:  invoke void @work() to label %done unwind label %cleanup
//! after:   call void @work()
//!          br label %done
//! ```

use warpway_llvm::{Block, Builder, Module, Opcode, Value};

use crate::Result;
use crate::analysis::graph::reachable_from;
use crate::ir::Builtin;

pub(crate) fn remove_unwinding(module: &mut Module) -> Result<()> {
    let mut invokes = module.instructions();
    invokes.retain(|instruction| instruction.is(Opcode::Invoke));
    for &invoke in &invokes {
        if is_caught(invoke) {
            Builtin::Catch.call(&Builder::before(invoke), &[]);
        }
    }
    // LLVM's passes would skip these.
    for function in module.definitions().into_iter().filter(|function| function.has("optnone")) {
        function.unmark("optnone");
        function.unmark("noinline");
    }
    module.run_passes("function(lower-invoke,unreachableblockelim)", None)?;
    module.definitions().into_iter().for_each(|function| function.clear_personality());
    Ok(())
}

/// Whether the code goes on after an exception from `invoke`. C++ also catches everything in order
/// to call `terminate`, or to clean up and throw again.
pub(crate) fn is_caught(invoke: Value<'_>) -> bool {
    // The C++ library's `shrink_to_fit` goes on if the heap is full, which on a device is always a fault.
    let name = invoke.parent().name();
    if name.starts_with("_ZNSt")
        && (name.ends_with("7reserveEv") || name.contains("__shrink_to_fit_aux"))
    {
        return false;
    }
    let pad = invoke.block().successors()[1];
    // On Windows, only this instruction leads back from a handler.
    if pad.terminator().is(Opcode::CatchSwitch) {
        let blocks = reachable_from([pad], Block::successors);
        return blocks.iter().any(|block| block.terminator().is(Opcode::CatchRet));
    }
    let rethrows = || {
        let blocks = reachable_from([pad], Block::successors);
        let after = Vec::from_iter(blocks.into_iter().flat_map(Block::instructions));
        let count = |name: &str| {
            after
                .iter()
                .filter_map(|it| it.called_function())
                .filter(|it| it.name() == name)
                .count()
        };
        count("__cxa_rethrow") + count("__clang_call_terminate") > 0
            && count("__cxa_begin_catch") <= count("__cxa_rethrow")
            && !after.iter().any(|it| it.is(Opcode::Ret))
    };
    pad.instructions().into_iter().any(|it| it.is(Opcode::LandingPad) && it.catches())
        && !pad.terminator().is(Opcode::Unreachable)
        && !rethrows()
}
