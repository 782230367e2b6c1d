//! Adds a fault after each barrier of a kernel that will go through the state machine, for when only
//! part of the group has come. It gets the barrier's own source location.
//!
//! ```text
//! before:  call void @warpway_barrier()
//! after:   call void @warpway_barrier()
//!          %diverged = call i1 @warpway.diverged()
//!          br i1 %diverged, label %fault, label %next
//! ```

use warpway_device::abi;
use warpway_llvm::{Builder, Module};

use crate::ir::{self, Builtin, end_in_fault, is_collective};

pub(crate) fn check_divergence(module: &Module) {
    let kernel = ir::kernel(module);
    for collective in kernel.instructions().into_iter().filter(|&it| is_collective(it)) {
        let next = collective.next().expect("a call does not end its block");
        let builder = Builder::at_end(next.split_before()).located_at(collective);
        let failed = kernel.add_block("diverged");
        builder.branch(Builtin::Diverged.call(&builder, &[]), failed, next.block());
        let message = match Builtin::Barrier.is_called_by(collective) {
            true => abi::BARRIER_DIVERGED,
            false => abi::SUBGROUP_DIVERGED,
        };
        let builder = Builder::at_end(failed).located_at(collective);
        end_in_fault(&builder, message, &[]);
    }
}
