//! Rust: the launches of a program, its standard library, its panics, and the device runtime.

mod capture_panics;
mod captures;
mod check_static_addresses;
mod feature_caches;
mod forward_borrows;
mod hide_host_state;
mod hoist;
mod inline_panic_helpers;
mod launches;
mod leave_host_stubs;
mod merge_copied_collectives;
mod place_device_statics;
mod replace_std_services;
pub(super) mod runtime;
mod rust_std;
mod rust_types;
mod settle_padding;
mod source_type;
mod units;
mod writers;

pub(crate) use launches::gather;
pub(super) use launches::load;

crate::passes::table! {
    capture_panics,
    check_static_addresses,
    expand_panic_messages = capture_panics::expand_panic_messages,
    forward_borrows,
    hide_host_state,
    hide_thread_locals = hide_host_state::hide_thread_locals,
    inline_panic_helpers,
    /// Keeps what a fault's call chain needs of the debug information.
    keep_line_tables = |module: &mut warpway_llvm::Module| {
        module.name_frames_by_symbol(|symbol| symbol.starts_with("_R"));
        Ok::<_, crate::Error>(module.run_passes("globaldce,strip-nonlinetable-debuginfo", None)?)
    },
    leave_host_stubs,
    merge_copied_collectives,
    place_device_statics,
    release_host_state = hide_host_state::release_host_state,
    replace_std_services,
    settle_padding,
    unpin_merged_branches = merge_copied_collectives::unpin_merged_branches,
}
