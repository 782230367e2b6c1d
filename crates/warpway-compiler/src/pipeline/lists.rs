//! The passes between the stages, in their order.

use warpway_image::Host;

use crate::frontends::{self, c, host, rust};
use crate::passes::{self, Pass, Run, barriers, faults, memory};
use crate::targets::Target;

/// A list of passes, some of which have a condition.
macro_rules! list {
    ($($pass:path $(where $condition:expr)?,)*) => {
        [$(Some($pass) $(.filter(|_| $condition))?),*].into_iter().flatten().collect()
    };
}

/// From `linked`: optimises while panics, allocations and math are still recognisable, then moves the
/// formatting of panics out to the reporter.
pub(super) fn simplify(run: &Run<'_>) -> Vec<Pass> {
    let (has_host, is_kernel) = (run.has_host, !run.is_function());
    let system = run.services.toolchain().host;
    let formats_on_host = is_kernel && !run.job().formats_on_device;
    list![
        c::hoist_static_locals where is_kernel && !has_host,
        passes::internalize,
        rust::keep_line_tables,
        host::strip_host_attributes,
        rust::hide_host_state where has_host,
        rust::hide_thread_locals where !has_host,
        host::translate_assembly,
        passes::legalize::expand_vector_idioms,
        host::aarch64::ask_for_features where system == Host::ArmLinux,
        host::raise_as_windows_does where system == Host::X86Windows,
        c::ease_constructors,
        passes::apply_kernel_options,
        passes::define_portable_builtins,
        passes::bound_positions,
        memory::tag_shared_sites,
        passes::declare_builtins,
        c::declare_endings,
        barriers::mark_convergent,
        host::mark_absent_features,
        faults::mark_late_faults,
        rust::merge_copied_collectives where has_host,
        passes::flatten,
        rust::forward_borrows where run.job().source.plan().is_some(),
        passes::merge_search_loops,
        rust::expand_panic_messages where formats_on_host,
        passes::drop_unused,
        passes::simplify,
        rust::unpin_merged_branches,
        host::fold_feature_detection,
        c::fold_long_doubles,
        faults::drop_fault_marks,
        c::run_constructors where is_kernel,
        rust::inline_panic_helpers,
        passes::unroll_array_loops,
        passes::step_to_bound,
        rust::capture_panics where formats_on_host,
    ]
}

/// On to `portable`, for the kernel and for its reporter: supplies what it still calls, and refuses it
/// if something cannot be supplied.
pub(super) fn complete(run: &Run<'_>, is_kernel: bool) -> Vec<Pass> {
    let plan = run.job().source.plan();
    let (borrows, returns_pointers) =
        (plan.is_some(), plan.is_some_and(|plan| plan.results.is_some()));
    list![
        frontends::supply_routines,
        rust::place_device_statics,
        passes::declare_builtins,
        passes::dispatch_indirect_calls,
        passes::inline_marked,
        frontends::validate,
        rust::check_static_addresses where is_kernel && borrows,
        c::check_constructors,
        barriers::inline_collectives,
        memory::place_shared_memory,
        faults::drop_proved_checks,
        rust::release_host_state,
        passes::drop_unused,
        faults::check_stack,
        passes::drop_unused,
        memory::pool_constants where is_kernel && returns_pointers,
        // The file of a kernel from other inputs may go to a host that knows nothing of Warpway.
        memory::place_tables where run.has_host,
        passes::drop_unused where run.has_host,
        passes::order_phis,
    ]
}

/// Towards `lowered`: turns faults into records and returns, also between barriers.
pub(super) fn lower_faults(run: &Run<'_>, target: &dyn Target) -> Vec<Pass> {
    list![
        faults::number_fault_sites,
        passes::link_runtime,
        faults::forget_inferred_attributes,
        faults::propagate_faults,
        passes::drop_unreachable,
        passes::check_plain_function where run.is_function(),
        faults::return_zero_on_fault where run.is_function(),
        barriers::leave_together,
        memory::inline_shared_accessors where target.has_shared_memory(),
    ]
}
