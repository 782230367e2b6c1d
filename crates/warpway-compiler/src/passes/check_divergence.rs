//! Adds a fault after each barrier of a kernel that will go through the state machine, for when only
//! part of the group has come. It gets the barrier's own source location.
//!
//! ```text
//! before:  call void @warpway_barrier()
//! after:   call void @warpway_barrier()
//!          %diverged = call i1 @warpway.diverged()
//!          br i1 %diverged, label %fault, label %next
//! ```

use warpway_llvm::{Builder, Module};

use super::support::{call_named, fault};
use crate::analysis::uniformity::is_meeting;
use crate::names;

/// Whether the meeting that was just passed lacked some of its items. The state machine defines it.
pub(super) const DIVERGED: &str = "warpway.diverged";

pub(crate) fn check_divergence(module: &Module) {
    let kernel = names::kernel(module);
    for meeting in kernel.instructions().into_iter().filter(|&it| is_meeting(it)) {
        let next = meeting.next().expect("a call does not end its block");
        let (builder, failed) = (
            Builder::at_end(next.split_before()).located_at(meeting),
            kernel.add_block("diverged"),
        );
        builder.branch(call_named(&builder, DIVERGED, module.int(1), &[]), failed, next.block());
        let message = match meeting.callee().name() == names::BARRIER {
            true => "only part of the group reached this barrier",
            false => "only part of the subgroup reached this subgroup operation",
        };
        let builder = Builder::at_end(failed).located_at(meeting);
        fault(&builder, message, &[]);
        builder.unreachable();
    }
}
