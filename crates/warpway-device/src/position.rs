//! Where a work item is. Outside a kernel, these functions panic.

use crate::builtins::*;

macro_rules! per_dimension {
    ($($(#[$doc:meta])* $name:ident = $builtin:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name() -> [usize; 3] {
            [$builtin(0), $builtin(1), $builtin(2)]
        }
    )*};
}

per_dimension! {
    /// The item's position in the grid, as x, y and z.
    global_id = warpway_global_id;
    /// The item's position in its group.
    local_id = warpway_local_id;
    /// The group's position in the grid.
    group_id = warpway_group_id;
    /// The items of a group, along each dimension.
    group_size = warpway_group_size;
    /// The groups of the grid, along each dimension.
    group_count = warpway_group_count;
}

/// The item's number in its group, counted along x first.
#[inline(always)]
pub fn local_index() -> usize {
    let ([x, y, z], [width, height, _]) = (local_id(), group_size());
    z.wrapping_mul(height).wrapping_add(y).wrapping_mul(width).wrapping_add(x)
}

/// The items of a group.
#[inline(always)]
pub fn group_len() -> usize {
    let [width, height, depth] = group_size();
    width.wrapping_mul(height).wrapping_mul(depth)
}

/// Waits until every item of the group has come here, and makes what they wrote before visible.
/// If only part of the group comes, that is a fault.
#[inline(always)]
#[track_caller]
pub fn barrier() {
    note_site(core::panic::Location::caller(), Site::Only);
    warpway_barrier();
}
