//! Does subgroup operations through shared memory: each item leaves its value, the subgroup meets,
//! each reads what it wants, and the subgroup meets again. This serves targets that have no
//! subgroups of 32, and kernels that go through the state machine.
//!
//! ```text
//! before:  %got = call i32 @warpway_subgroup_shuffle(i32 %value, i32 %lane)
//! after:   store i32 %value, ptr %mine
//!          call void @warpway.subgroup_barrier()
//!          %got = load i32, ptr %theirs
//!          call void @warpway.subgroup_barrier()
//! ```

use warpway_llvm::Module;

use crate::Result;
use crate::ir::{self, Builtin, add_shared_block, link_text};

pub(crate) fn expand_subgroups(module: &mut Module) -> Result<()> {
    if [Builtin::Shuffle, Builtin::Ballot].iter().all(|builtin| builtin.calls(module).is_empty()) {
        return Ok(());
    }
    link_text(module, include_str!("expand_subgroups.ll"))?;
    add_shared_block(module, "exchange", 4 * ir::facts::most_items(module), 16);
    Ok(module.run_passes("always-inline,globaldce", None)?)
}
