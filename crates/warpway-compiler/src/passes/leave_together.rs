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

mod carry;
mod state_machine;
mod vote;

use warpway_llvm::{Builder, Module, Opcode, Value};

use super::check_divergence::DIVERGED;
use super::support::{call_named, cut_before, link_text};
use crate::{Result, names};

pub(crate) use carry::UNIFORM;

/// Only the kernel holds meetings and calls `warpway_unwind`.
pub(crate) fn leave_together(module: &mut Module) -> Result<()> {
    let kernel = names::kernel(module);
    if !names::calls_of(module, DIVERGED).is_empty() {
        state_machine::state_machine(kernel);
    } else if names::is_cooperative(module) {
        vote::vote(kernel);
    }
    // No barrier lies ahead of the faults that are left.
    for call in names::calls_of(module, names::UNWIND) {
        cut_before(call).ret(None);
    }
    link_text(module, SIGNAL)
}

const SIGNAL: &str = "
define void @warpway.signal(ptr %word, i32 %bits) {
  atomicrmw or ptr %word, i32 %bits monotonic, align 4
  ret void
}";

/// Sets bits in a word of shared memory, as other items may at the same time.
fn signal<'m>(builder: &Builder<'m>, word: Value<'m>, bits: Value<'m>) {
    call_named(builder, "warpway.signal", builder.module().void(), &[word, bits]);
}

fn barrier<'m>(builder: &Builder<'m>) -> Value<'m> {
    let call = call_named(builder, names::BARRIER, builder.module().void(), &[]);
    call.callee().mark("convergent");
    call
}

/// The item's position in its group, counted along x first.
fn local_index<'m>(builder: &Builder<'m>) -> Value<'m> {
    let module = builder.module();
    let ask = |name, dimension| call_named(builder, name, module.int(64), &[module.i32(dimension)]);
    [1, 0].into_iter().fold(ask("warpway_local_id", 2), |outer, dimension| {
        let rows = builder.binary(Opcode::Mul, outer, ask("warpway_group_size", dimension));
        builder.binary(Opcode::Add, rows, ask("warpway_local_id", dimension))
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
