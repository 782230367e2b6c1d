//! Has a group leave together when one of its items faults, so that nobody waits for ever.
//!
//! An item that has recorded its fault does nothing more but go to the next barrier, and there
//! tells the others. Where barriers are proved uniform that barrier is known, and each has a
//! [`vote`]. Otherwise all become one barrier in a loop, the [`state_machine`], which also notices
//! when only part of a group comes. Afterwards every barrier is uniform, and faults are gone.
//!
//! ```text
//! before:  fault:  call void @warpway_unwind()
//!          next:   call void @warpway_barrier()
//! after:   fault:  store i32 1, ptr %flag
//!                  br label %next
//!          next:   call void @warpway_barrier()
//!                  %faulted = load i32, ptr %flag        ; all return if it is set
//! ```

mod spill;
mod state_machine;
mod vote;

use warpway_llvm::{Builder, Module, Value};

use crate::Result;
use crate::ir::{self, Arithmetic, Builtin, cut_before, link_text};

/// Only the kernel holds collectives and calls `warpway_unwind`.
pub(crate) fn leave_together(module: &mut Module) -> Result<()> {
    let kernel = ir::kernel(module);
    if !Builtin::Diverged.calls(module).is_empty() {
        state_machine::state_machine(kernel);
    } else if ir::is_cooperative(module) {
        vote::vote(kernel);
    }
    // No barrier lies ahead of the faults that are left.
    for call in Builtin::Unwind.calls(module) {
        cut_before(call).ret(None);
    }
    Ok(link_text(module, include_str!("leave_together/signal.ll"))?)
}

fn barrier<'m>(builder: &Builder<'m>) -> Value<'m> {
    let call = Builtin::Barrier.call(builder, &[]);
    call.callee().mark("convergent");
    call
}

/// The item's position in its group, counted along x first.
fn local_index<'m>(builder: &Builder<'m>) -> Value<'m> {
    let module = builder.module();
    let ask = |builtin: Builtin, dimension| builtin.call(builder, &[module.i32(dimension)]);
    [1, 0].into_iter().fold(ask(Builtin::LocalId, 2), |outer, dimension| {
        let rows = builder.mul(outer, ask(Builtin::GroupSize, dimension));
        builder.add(rows, ask(Builtin::LocalId, dimension))
    })
}

/// Runs `body` before `instruction` if `condition`, which is computed there, holds.
fn only_if<'m>(
    instruction: Value<'m>,
    condition: impl FnOnce(&Builder<'m>) -> Value<'m>,
    body: impl FnOnce(&Builder<'m>),
) {
    let builder = Builder::at_end(instruction.split_before());
    let then = instruction.block().insert_before("then");
    builder.branch(condition(&builder), then, instruction.block());
    let builder = Builder::at_end(then);
    body(&builder);
    builder.jump(instruction.block());
}
