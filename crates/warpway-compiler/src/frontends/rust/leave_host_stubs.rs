//! Undoes what a Rust program's code has only for the host's sake. Each builtin is a function of
//! `warpway_device` that panics, so that the program links; and a build for coverage counts.
//!
//! ```text
//! before:  %inside = call i1 @warpway_device::builtins::in_kernel()
//!          call void @llvm.instrprof.increment(ptr @name, i64 7, i32 1, i32 0)
//!          call void @warpway_device::builtins::warpway_barrier()
//! after:   ; %inside is true
//!          call void @warpway_barrier()
//! ```

use warpway_llvm::{Module, Value};

use crate::ir::{self, define};

pub(crate) fn leave_host_stubs(module: &Module) {
    for function in module.functions() {
        let symbol = function.name();
        if symbol.starts_with("llvm.instrprof.") {
            function.calls().into_iter().for_each(Value::erase);
        } else if symbol.contains(ir::HOST_STUBS.0) {
            match ir::path_of(function).strip_prefix(ir::HOST_STUBS.1) {
                Some("in_kernel") => {
                    define(function).ret(Some(module.bool(true)));
                    function.calls().into_iter().for_each(|it| it.replace_with(module.bool(true)));
                }
                Some(name) if !name.contains(':') => {
                    function.calls().into_iter().for_each(|call| call.unmark("noinline"));
                    function.replace_uses(module.declare(name, function.content_type()));
                }
                _ => {}
            }
        }
    }
}
