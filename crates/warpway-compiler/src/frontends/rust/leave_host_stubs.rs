//! Undoes what a Rust program's code has only for the host's sake. Each builtin is a function of
//! `warpway_device` that serves the `host` device; and a build for coverage counts.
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
        match stub_name(function).as_deref() {
            Some("in_kernel" | "in_item") => {
                define(function).ret(Some(module.bool(true)));
                function.calls().into_iter().for_each(|it| it.replace_with(module.bool(true)));
            }
            Some("note_site") => function.calls().into_iter().for_each(Value::erase),
            Some("on_host") => _ = define(function).unreachable(),
            Some(name) => {
                function.calls().into_iter().for_each(|call| call.unmark("noinline"));
                function.replace_uses(module.declare(name, function.content_type()));
            }
            None if function.name().starts_with("llvm.instrprof.") => {
                function.calls().into_iter().for_each(Value::erase);
            }
            None => {}
        }
    }
}

/// The name of the stub that `symbol` is, without generic arguments.
pub(super) fn stub_name(symbol: Value<'_>) -> Option<String> {
    let is_candidate = symbol.is_function() && symbol.name().contains(ir::HOST_STUBS.0);
    let path = is_candidate.then(|| ir::path_of(symbol))?;
    let name = path.strip_prefix(ir::HOST_STUBS.1)?.split("::<").next()?;
    (!name.contains(':')).then(|| name.into())
}
