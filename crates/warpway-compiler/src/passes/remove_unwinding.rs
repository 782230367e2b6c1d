//! Removes landing pads: an item that faults stops, and runs no destructors. A pad that would have
//! caught the panic leaves a mark, for validation to refuse.
//!
//! ```text
//! before:  invoke void @work() to label %done unwind label %cleanup
//! after:   call void @work()
//!          br label %done
//! ```

use warpway_llvm::{Builder, Module, Opcode};

use super::support::call_named;
use crate::{Result, names};

pub(crate) fn remove_unwinding(module: &mut Module) -> Result<()> {
    let mut invokes = module.instructions();
    invokes.retain(|instruction| instruction.is(Opcode::Invoke));
    for &invoke in &invokes {
        let pad = invoke.block().successors()[1].instructions();
        if pad.into_iter().any(|it| it.is(Opcode::LandingPad) && it.catches())
            && !only_aborts(invoke)
        {
            call_named(&Builder::before(invoke), names::CATCH, module.void(), &[]);
        }
    }
    module.run_passes("function(lower-invoke,unreachableblockelim)", None)?;
    module.definitions().into_iter().for_each(|function| function.clear_personality());
    Ok(())
}

/// C++ ends the program by catching everything and calling `terminate`.
fn only_aborts(invoke: warpway_llvm::Value<'_>) -> bool {
    invoke.block().successors()[1].terminator().is(Opcode::Unreachable)
}
