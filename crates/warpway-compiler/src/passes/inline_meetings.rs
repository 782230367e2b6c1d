//! Inlines every function that leads to a barrier or a subgroup operation, so that all of them lie
//! in the kernel, where control flow can be rearranged around them.
//!
//! ```text
//! before:  define void @kernel() { call void @helper_with_barrier() }
//! after:   define void @kernel() { call void @warpway_barrier() }
//! ```

use warpway_llvm::Module;

use crate::analysis::addresses::is_variable_slot;
use crate::analysis::graph::{callees, callers, cycle_heads};
use crate::analysis::uniformity::is_meeting;
use crate::validate::refuse_as;
use crate::{Code, Result, names};

pub(crate) fn inline_meetings(module: &mut Module) -> Result<()> {
    let kernel = names::kernel(module);
    let leading = callers(names::MEETINGS.iter().filter_map(|name| module.function(name)));
    if leading.is_empty() {
        return Ok(());
    }
    let recursive = cycle_heads([kernel], |function| {
        callees(function).into_iter().filter(|it| leading.contains(it)).collect()
    });
    let below = crate::analysis::graph::closure(recursive, callees);
    refuse_as(Code::Barrier, module, |instruction| {
        let message = "the kernel has a barrier or a subgroup operation within a recursion";
        (below.contains(&instruction.parent()) && is_meeting(instruction))
            .then(|| (message.into(), "use a loop".into()))
    })?;
    for function in leading.into_iter().filter(|&function| function != kernel) {
        function.calls().into_iter().chain([function]).for_each(|holder| holder.unmark("noinline"));
        function.mark("alwaysinline");
    }
    module.run_passes("always-inline,globaldce,function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)", None)?;

    let kernel = names::kernel(module);
    refuse_as(Code::Barrier, module, |it| {
        let problem = if it.parent() == kernel { is_variable_slot(it) } else { is_meeting(it) };
        problem.then(|| {
            (
                "the kernel has both a barrier and a stack array of variable size".into(),
                "give it a fixed size".into(),
            )
        })
    })
}
