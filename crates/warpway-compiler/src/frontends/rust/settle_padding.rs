//! Says whether the launcher may add idle items to fill the last groups of a `#[kernel]`, as it must
//! to give a grid of prime length groups of more than one item.
//!
//! It may unless the kernel can tell, by asking about its group or working with it. Such a kernel
//! is marked, and loses the test by which the added items would leave.
//!
//! ```text
//! before:  %is.padded = call i1 @warpway_may_pad()
//!          call void @warpway_barrier()
//! after:   ; %is.padded is false, and the kernel has "warpway-exact-grid"
//!          call void @warpway_barrier()
//! ```

use warpway_llvm::Module;

use crate::ir::facts::EXACT_GRID;
use crate::ir::{self, Builtin, Trait};

/// The module must hold only what the kernel reaches, and not yet the runtime, which asks about
/// groups for its own ends.
pub(crate) fn settle_padding(module: &Module) {
    let mut telling = Builtin::all(Trait::SeesGroup).filter_map(|builtin| builtin.function(module));
    let can_tell = telling.any(|function| !function.users().is_empty());
    for question in Builtin::MayPad.calls(module) {
        question.replace_with(module.bool(!can_tell));
        if can_tell {
            EXACT_GRID.put_on(ir::kernel(module));
        }
    }
}
