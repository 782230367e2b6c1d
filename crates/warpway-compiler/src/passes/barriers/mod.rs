//! Barriers and subgroup operations, together called *collectives*, and faults between them.

mod check_divergence;
mod drop_idle_barriers;
mod expand_subgroups;
mod inline_collectives;
mod leave_together;
mod mark_convergent;

use warpway_llvm::Module;

use super::Run;
use crate::analysis::uniformity::Uniformity;
use crate::{Result, ir};

super::table! {
    check_divergence,
    drop_idle_barriers,
    expand_subgroups,
    inline_collectives,
    leave_together,
    mark_convergent,
}

/// Chooses between the two schemes of `leave_together`, and readies the kernel for the one chosen.
pub(crate) fn prepare_collectives(
    run: &Run<'_>,
    module: &mut Module,
    has_subgroups: bool,
) -> Result<()> {
    if !ir::is_cooperative(module) {
        return Ok(());
    }
    match (Uniformity::of(ir::kernel(module)).collectives_are_uniform(), has_subgroups) {
        (true, true) => run.apply(module, &[drop_idle_barriers]),
        (true, false) => run.apply(module, &[drop_idle_barriers, expand_subgroups]),
        (false, _) => run.apply(module, &[expand_subgroups, check_divergence]),
    }
}
