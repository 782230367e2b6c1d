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

use warpway_llvm::{Attribute, Module, Place};

use crate::names;

const MAY_PAD: &str = "warpway_may_pad";
const ABOUT_GROUPS: [&str; 7] = [
    "warpway_local_id",
    "warpway_group_id",
    "warpway_group_size",
    "warpway_group_count",
    "warpway_group_shape",
    "warpway_shared",
    names::SHARED_DYNAMIC,
];

/// The module must hold only what the kernel reaches, and not yet the runtime, which asks about
/// groups for its own ends.
pub(crate) fn settle_padding(module: &Module) {
    let is_used = |name| module.function(name).is_some_and(|it| !it.users().is_empty());
    let can_tell = ABOUT_GROUPS.into_iter().chain(names::MEETINGS).any(is_used);
    for question in names::calls_of(module, MAY_PAD) {
        question.replace_with(module.bool(!can_tell));
        if can_tell {
            let mark = Attribute::Text(names::EXACT_GRID, "");
            names::kernel(module).add_attribute(Place::Function, mark);
        }
    }
}
