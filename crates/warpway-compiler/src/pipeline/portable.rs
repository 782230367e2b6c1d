//! From `linked` to `portable`: the steps that leave nothing of the host, in their order.

use warpway_image::Static;
use warpway_llvm::Module;

use super::Run;
use crate::validate::validate;
use crate::{Result, names, passes};

/// Unoptimised Rust is mostly tiny functions. This melts them together in a third of the time that
/// [`SIMPLIFY`] would take over each. An iterator's branches must stay branches, to be threaded.
pub(super) const FLATTEN: &str = "cgscc(inline,function(sroa,early-cse,simplifycfg<no-speculate-blocks>)),\
    globaldce,function(instcombine<no-verify-fixpoint>,jump-threading,simplifycfg<no-speculate-blocks>)";
/// Inlines and simplifies, but leaves unrolling and vectorising to the targets.
pub(super) const SIMPLIFY: &str = "thinlto-pre-link<O2>";

/// Optimises while panics, allocations and math are still recognisable, then moves the panics'
/// formatting out. Returns the reporter's module.
pub(super) fn simplify(run: &Run<'_>, module: &mut Module) -> Result<Option<Module>> {
    let optimize = |module: &mut Module| Ok(module.run_passes(SIMPLIFY, None)?);
    run.pass("leave-host", module, |module| {
        passes::internalize(module, names::kernel(module));
        module.name_frames_by_symbol(|symbol| symbol.starts_with("_R"));
        module.run_passes("globaldce,strip-nonlinetable-debuginfo", None)?;
        passes::strip_host_attributes(module);
        passes::hide_host_state(module, !run.has_host);
        passes::translate_assembly(module);
        passes::ease_constructors(module);
        passes::apply_kernel_options(module)?;
        passes::define_portable_builtins(module)?;
        passes::bound_positions(module);
        passes::tag_shared_sites(module);
        passes::declare_builtins(module);
        passes::mark_convergent(module, run.has_host);
        passes::mark_late_faults(module);
        Ok(())
    })?;
    if run.has_host {
        run.pass("merge-copied-meetings", module, passes::merge_copied_meetings)?;
    }
    let formats_on_host = !run.is_function() && !run.job().formats_on_device;
    run.pass("flatten", module, |module| {
        module.run_passes(FLATTEN, None)?;
        passes::merge_search_loops(module);
        if formats_on_host {
            passes::spell_panics(module);
        }
        Ok(module.run_passes("globaldce", None)?)
    })?;
    run.pass("simplify", module, optimize)?;
    passes::unpin_merged_branches(module);
    run.pass("fold-feature-detection", module, |module| {
        passes::fold_feature_detection(module, run.host_flags.is_none(), optimize)
    })?;
    run.pass("drop-fault-marks", module, |module| {
        passes::drop_fault_marks(module);
        Ok(())
    })?;
    run.pass("run-constructors", module, |module| {
        if !run.is_function() {
            passes::run_constructors(module);
        }
        Ok(())
    })?;
    run.pass("inline-panic-helpers", module, passes::inline_panic_helpers)?;
    run.pass("unroll-array-loops", module, passes::unroll_array_loops)?;
    if !formats_on_host {
        return Ok(None);
    }
    run.pass("capture-panics", module, |module| Ok(passes::capture_panics(module)))
}

/// Supplies everything that the kernel still calls, and refuses it if something cannot be supplied.
/// Adds to `statics` the memory that it wants from the launcher.
pub(super) fn complete(
    run: &Run<'_>,
    module: &mut Module,
    statics: &mut Vec<Static>,
) -> Result<()> {
    let has_routine = run.has_routine()?;
    run.pass("link-runtime", module, |module| {
        // Routines call the C library and `core`, and those call routines.
        loop {
            module.run_passes("globaldce", None)?;
            passes::hide_host_state(module, !run.has_host);
            passes::translate_assembly(module);
            passes::translate_x86(module, &has_routine);
            passes::pack_printf_arguments(module);
            passes::define_c_library(module, &has_routine);
            passes::call_runtime(module);
            if !run.link_runtime(module)? {
                return Ok(());
            }
        }
    })?;
    run.pass("place-device-statics", module, |module| {
        statics.extend(passes::place_device_statics(module));
        Ok(())
    })?;
    run.pass("dispatch-indirect-calls", module, |module| {
        passes::declare_builtins(module);
        passes::dispatch_indirect_calls(module);
        Ok(module.run_passes("always-inline,globaldce", None)?)
    })?;
    validate(module, run.host_flags.as_deref())?;
    passes::check_constructors(module)?;
    run.pass("inline-meetings", module, passes::inline_meetings)?;
    run.pass("place-shared-memory", module, |module| passes::place_shared_memory(module))?;
    run.pass("drop-proved-checks", module, passes::drop_proved_checks)?;
    run.pass("check-stack", module, |module| {
        // Nothing uses these any more.
        module.variables().into_iter().for_each(|it| {
            if it.name().starts_with(names::HOST_STATE) && !it.is_declaration() {
                it.set_linkage(warpway_llvm::Linkage::Internal);
            }
        });
        module.run_passes("globaldce", None)?;
        passes::check_stack(module);
        Ok(module.run_passes("globaldce", None)?)
    })?;
    // The file of a kernel from other inputs may go to a host that knows nothing of Warpway.
    if run.has_host {
        run.pass("place-tables", module, |module| {
            passes::place_tables(module, statics);
            Ok(module.run_passes("globaldce", None)?)
        })?;
    }
    Ok(())
}
