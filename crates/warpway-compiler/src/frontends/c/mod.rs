//! C and C++: their libraries, and their constructors.

pub(super) mod constructors;
pub(super) mod cpp;
mod define_c_library;
mod ease_constructors;
mod fold_long_doubles;
mod hoist_static_locals;
mod pack_printf_arguments;
mod run_constructors;

crate::passes::table! {
    check_constructors = run_constructors::check_constructors,
    declare_endings = define_c_library::declare_endings,
    define_c_library,
    ease_constructors,
    fold_long_doubles,
    hoist_static_locals,
    pack_printf_arguments,
    run_constructors,
}
