//! What C++ code expects of its runtime library. `new` and `delete` use the device's heap, and a
//! `throw` is a fault. Nothing runs at exit, and no stream is set up.
//!
//! ```text
//! before:  %exception = call ptr @__cxa_allocate_exception(i64 16)
//!          call void @__cxa_throw(ptr %exception, ptr @_ZTISt13runtime_error, ..)
//! after:   call void @warpway_fault(ptr @"threw std::runtime_error", ..)
//! ```

use warpway_llvm::{Builder, Linkage, Module, Opcode, Value};

use crate::Code;
use crate::analysis::constants::Constant;
use crate::ir::{self, Arithmetic, define, end_in_fault, fault, literally};
use crate::passes::explain;

/// Functions that end the program, and what the fault says in their place.
const ENDINGS: [(&str, &str); 7] = [
    ("__cxa_pure_virtual", "called a pure virtual function"),
    ("__cxa_deleted_virtual", "called a deleted virtual function"),
    ("__cxa_throw_bad_array_new_length", "threw std::bad_array_new_length"),
    ("__cxa_bad_cast", "threw std::bad_cast"),
    ("__cxa_bad_typeid", "threw std::bad_typeid"),
    ("_ZSt9terminatev", "called std::terminate"),
    ("_ZSt21__glibcxx_assert_failPKciS0_S0_", "an assertion of the C++ library failed"),
];

/// What `<iostream>` runs in every file that includes it, and the registration of destructors.
const IDLE: [&str; 3] = ["_ZNSt8ios_base4InitC1Ev", "_ZNSt8ios_base4InitD1Ev", "__cxa_atexit"];
/// How the members of `std::allocator<char>` start, which only make and end an empty object.
const IDLE_MEMBERS: [&str; 2] = ["_ZNSaIcEC", "_ZNSaIcED"];
/// Variables for which zeros will do. Items are threads, so `shared_ptr` must count with atomics.
const BLANK: [&str; 2] = ["__libc_single_threaded", "_ZSt7nothrow"];

pub(in crate::frontends) fn define_runtime(module: &Module) {
    for function in module.functions().into_iter().filter(|it| it.is_declaration()) {
        let name = function.name();
        let result = function.content_type().result();
        if let Some((_, message)) = ENDINGS.iter().find(|(known, _)| *known == name) {
            end_in_fault(&define(function), message, &[]);
        } else if let Some(exception) = thrown_by(&name) {
            for call in function.calls().into_iter().filter(|&call| !is_caught(call)) {
                // The text of a `_fmt` function is only a format.
                let makers = (!name.contains("_fmt")).then_some(call);
                throw_before(call, &format!("std::{exception}"), makers.as_slice());
            }
        } else if name == "__cxa_allocate_exception" {
            function.calls().into_iter().for_each(replace_throw);
            explain(
                function,
                Code::CatchUnwind,
                "the kernel throws an exception that it catches",
                "a `throw` on a device ends its work item; return an error instead",
            );
        } else if name == "__cxa_guard_acquire" {
            explain(
                function,
                Code::Threads,
                "the kernel uses a `static` local whose first value depends on more than constants, or may fail",
                "all items would wait for the first; pass the value to the kernel, or drop the `static`",
            );
        } else if IDLE.contains(&name.as_str()) {
            // Its arguments would keep variables that it never changes from being constants.
            for call in function.calls().into_iter().filter(|call| call.is(Opcode::Call)) {
                match call.ty().is_void() {
                    true => call.erase(),
                    false => call.replace_with(call.ty().zero()),
                }
            }
        } else if result.is_void() && IDLE_MEMBERS.iter().any(|start| name.starts_with(start)) {
            define(function).ret(None);
        } else if result.is_void() || result == module.ptr() {
            define_allocator(function, &name);
        }
    }
    for table in module.variables().into_iter().filter(|it| it.is_declaration()) {
        // Each class's description points into such a table, which only `dynamic_cast` and `catch` read.
        let is_blank =
            table.name().starts_with("_ZTVN10__cxxabiv1") || BLANK.contains(&&*table.name());
        if is_blank && table.content_type().is_sized() {
            let blank =
                module.add_constant(&ir::own_name("type_info"), module.bytes(128).zero(), 8);
            blank.set_linkage(Linkage::Internal);
            if blank.ty() == table.ty() {
                table.replace_uses(blank);
            }
        }
    }
}

/// `length_error` for the symbol of libstdc++'s `std::__throw_length_error`.
fn thrown_by(symbol: &str) -> Option<&str> {
    let rest = symbol.strip_prefix("_ZSt")?;
    let (length, rest) = rest.split_at(rest.find('_')?);
    let exception = rest.get(..length.parse().ok()?)?.strip_prefix("__throw_")?;
    Some(exception.trim_end_matches("_fmt"))
}

/// A throw that its own function catches is left, for that `catch` to be refused.
fn is_caught(call: Value<'_>) -> bool {
    call.is(Opcode::Invoke) && crate::frontends::is_caught(call)
}

/// Faults where the exception would be allocated, so that its constructor need not run.
fn replace_throw(exception: Value<'_>) {
    let calls: Vec<_> = exception.users().into_iter().filter(|user| user.is_call()).collect();
    let is_throw = |call: &Value<'_>| {
        call.called_function().is_some_and(|it| it.name() == "__cxa_throw")
            && call.arguments().len() == 3
    };
    let Some(throw) = calls.iter().copied().find(is_throw).filter(|&it| !is_caught(it)) else {
        return;
    };
    let description = ir::demangle(&throw.operand(1).name());
    let ty = description.strip_prefix("typeinfo for ").unwrap_or("an exception");
    throw_before(exception, ty, &calls);
}

/// One of `makers` may be given the exception's text.
fn throw_before<'m>(place: Value<'m>, ty: &str, makers: &[Value<'m>]) {
    let is_text = |it: &Value<'_>| it.ty().is_pointer() && it.name().starts_with(".str");
    let text = makers.iter().flat_map(|call| call.arguments()).find(is_text).and_then(Constant::at);
    let text = text.and_then(|text| text.c_string()).map(|text| literally(&text));
    let detail = text.map(|text| format!(": {text}")).unwrap_or_default();
    fault(&Builder::before(place), &format!("threw {}{detail}", literally(ty.as_bytes())), &[]);
}

/// Defines `function` if it is one of the forms of `operator new` or `operator delete`.
fn define_allocator(function: Value<'_>, name: &str) {
    let (module, parameters) = (function.module(), function.parameters());
    let (word, result) = (module.int(64), function.content_type().result());
    let has = |index: usize, ty| parameters.get(index).is_some_and(|it| it.ty() == ty);
    let form = name.trim_end_matches("RKSt9nothrow_t");
    let (routine, arguments) = match form {
        "_Znwm" | "_Znam" if has(0, word) && !result.is_void() => ("malloc", vec![parameters[0]]),
        "_ZnwmSt11align_val_t" | "_ZnamSt11align_val_t"
            if has(0, word) && has(1, word) && !result.is_void() =>
        {
            ("aligned_alloc", vec![parameters[1], parameters[0]])
        }
        _ => match form.trim_end_matches("St11align_val_t").trim_end_matches('m') {
            "_ZdlPv" | "_ZdaPv" if has(0, module.ptr()) && result.is_void() => {
                ("free", vec![parameters[0]])
            }
            _ => return,
        },
    };
    let builder = define(function);
    let value = builder.call_named(routine, result, &arguments);
    builder.ret((!result.is_void()).then_some(value));
}
