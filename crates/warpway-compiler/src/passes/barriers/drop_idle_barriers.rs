//! Drops a barrier if, since the one before, the items have done nothing that others could see or
//! have changed. `Group::write` starts and ends with a barrier, so two often stand close together.
//! All barriers must be uniform, so that none is needed to notice a group that has come apart.
//!
//! ```text
//! before:  call void @warpway_barrier()           after:  call void @warpway_barrier()
//!          %x = load i32, ptr %read.only                  %x = load i32, ptr %read.only
//!          call void @warpway_barrier()
//! ```

use std::collections::HashSet;

use warpway_llvm::{Module, Opcode, Ordering, Value};

use crate::analysis::addresses::{accessed, origins};
use crate::analysis::effects::is_hint;
use crate::analysis::flow::{leading_to, returns};
use crate::analysis::graph::reachable_from;
use crate::ir::facts::has_attribute;
use crate::ir::{self, Builtin};

pub(crate) fn drop_idle_barriers(module: &Module) {
    let kernel = ir::kernel(module);
    let returning: HashSet<_> = leading_to(kernel, returns).into_iter().collect();
    let is_barrier = |it| Builtin::Barrier.is_called_by(it);
    let earlier = |it| -> Vec<Value<'_>> {
        let it: Value<'_> = it;
        let across =
            || it.block().predecessors().into_iter().map(|block| block.terminator()).collect();
        it.previous().map_or_else(across, |previous| vec![previous])
    };
    for barrier in Builtin::Barrier.calls(module) {
        let since =
            reachable_from(
                earlier(barrier),
                |it| if is_barrier(it) { Vec::new() } else { earlier(it) },
            );
        // A fault must keep the others from going on, which takes a barrier.
        let may_fault = |it: Value<'_>| {
            it == it.block().terminator()
                && it.block().successors().iter().any(|to| !returning.contains(to))
        };
        if since.into_iter().all(|it| is_barrier(it) || is_private(it, kernel) && !may_fault(it)) {
            barrier.erase();
        }
    }
}

/// Whether an instruction has nothing to do with other items.
fn is_private<'m>(instruction: Value<'m>, kernel: Value<'m>) -> bool {
    let is_constant = |origin: Value<'m>| {
        let is_promised = || ["noalias", "readonly"].iter().all(|name| has_attribute(origin, name));
        origin.is_read_only() || kernel.parameters().contains(&origin) && is_promised()
    };
    match (instruction.opcode(), accessed(instruction)) {
        _ if instruction.ordering() != Ordering::NotAtomic => false,
        (_, Some(address)) => {
            !instruction.is_volatile()
                && origins(address).into_iter().all(|it| it.is(Opcode::Alloca) || is_constant(it))
        }
        (Some(Opcode::Call), _) => {
            let is_pure =
                instruction.called_function().is_some_and(|callee| callee.has("speculatable"));
            is_pure || is_hint(instruction) || ir::calls_accessor(instruction)
        }
        _ => true,
    }
}
