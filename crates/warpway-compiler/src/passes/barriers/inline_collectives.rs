//! Inlines every function that leads to a barrier or a subgroup operation, so that all of them lie
//! in the kernel, where control flow can be rearranged around them.
//!
//! ```text
//! before:  define void @kernel() { call void @helper_with_barrier() }
//! after:   define void @kernel() { call void @warpway_barrier() }
//! ```

use warpway_llvm::Module;

use crate::analysis::addresses::is_variable_slot;
use crate::analysis::graph::{callees, callers, cycle_heads, reachable_from};
use crate::ir::{self, force_inline, is_collective};
use crate::passes::refuse_as;
use crate::{Code, Result};

pub(crate) fn inline_collectives(module: &mut Module) -> Result<()> {
    let kernel = ir::kernel(module);
    let leading = callers(ir::collectives(module));
    if leading.is_empty() {
        return Ok(());
    }
    let recursive = cycle_heads([kernel], |function| {
        callees(function).into_iter().filter(|it| leading.contains(it)).collect()
    });
    let below = reachable_from(recursive, callees);
    refuse_as(Code::Barrier, module, |instruction| {
        let message = "the kernel has a barrier or a subgroup operation within a recursion";
        (below.contains(&instruction.parent()) && is_collective(instruction))
            .then(|| (message.into(), "use a loop".into()))
    })?;
    leading.into_iter().filter(|&function| function != kernel).for_each(force_inline);
    module.run_passes("always-inline,globaldce,function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)", None)?;

    let kernel = ir::kernel(module);
    refuse_as(Code::Barrier, module, |it| {
        let problem = if it.parent() == kernel { is_variable_slot(it) } else { is_collective(it) };
        problem.then(|| {
            (
                "the kernel has both a barrier and a stack array of variable size".into(),
                "give it a fixed size".into(),
            )
        })
    })
}
