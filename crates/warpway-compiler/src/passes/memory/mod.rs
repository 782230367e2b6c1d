//! Where things lie: layouts, shared memory, tables, address spaces and the launcher's state.

mod freeze_layout;
mod pack;
mod place_shared_memory;
mod place_tables;
mod pool_constants;
mod remove_generic_pointers;
mod scope_atomics;
pub(crate) mod state;
mod tag_shared_sites;

pub(crate) use freeze_layout::freeze_layout;
pub(crate) use pack::Packed;
pub(crate) use scope_atomics::{Scopes, narrow_shared_atomics, scope_atomics};

super::table! {
    drop_unused_state = state::drop_if_unused,
    inline_shared_accessors = place_shared_memory::inline_shared_accessors,
    place_shared_memory,
    place_tables,
    pool_constants,
    remove_generic_pointers,
    tag_shared_sites,
}
