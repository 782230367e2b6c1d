//! Changes to a module that any target may need. `pipeline.rs` says in which order they run.
//!
//! Each has its tests in `tests/passes/`, as IR files that hold their own expected result.

macro_rules! passes {
    ($($name:ident),* $(,)?) => {$(
        mod $name;
        pub(crate) use $name::$name;
    )*};
}

passes! {
    call_runtime,
    capture_panics,
    check_stack,
    declare_builtins,
    define_c_library,
    dispatch_indirect_calls,
    fold_feature_detection,
    freeze_layout,
    hide_host_state,
    inline_panic_helpers,
    internalize,
    number_fault_sites,
    pack_printf_arguments,
    place_device_statics,
    propagate_faults,
    remove_unwinding,
    replace_std_services,
    resolve_aliases,
    strip_host_attributes,
    thread_parameter,
    translate_assembly,
    translate_x86,
}

mod support;
#[cfg(test)]
mod tests;

use fold_feature_detection::CPUID;
pub(crate) use support::{define, forget_inferred_attributes, return_on_fault};
