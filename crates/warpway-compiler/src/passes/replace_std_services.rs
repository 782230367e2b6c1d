//! Cuts Rust's standard library off where it asks the host for something that the device has its
//! own way to do: panicking, allocating, printing, locking, seeding hash maps and capturing
//! backtraces. This also replaces a `#[global_allocator]`.
//!
//! ```text
//! before:  define void @core::panicking::panic_fmt(ptr %text, ptr %arguments, ptr %at) { ... }
//! after:   define internal void @core::panicking::panic_fmt(ptr %text, ptr %arguments, ptr %at) alwaysinline {
//!            call void @__warpway_panic(ptr %text, ptr %arguments, ptr %at)
//! ```

mod threads;

use warpway_llvm::{Builder, Module, Opcode, Value};

use super::support::{c_string, call_routine, define, fault};
use crate::names;

/// A path, the routine that takes its place, and which parameters are passed on.
const FORWARDED: [(&str, &str, &[usize]); 15] = [
    ("core::panicking::panic_fmt", "panic", &[0, 1, 2]),
    ("core::panicking::panic_nounwind_fmt", "panic", &[0, 1, 3]),
    ("std::panicking::begin_panic::<alloc::string::String>", "panic_string", &[0, 1]),
    ("std::io::stdio::_print", "print", &[0, 1]),
    ("std::io::stdio::_eprint", "eprint", &[0, 1]),
    ("alloc::alloc::handle_alloc_error", "alloc_error", &[0, 1]),
    ("<std::backtrace::Backtrace>::capture", "backtrace", &[0]),
    ("<std::backtrace::Backtrace as core::fmt::Display>::fmt", "display_backtrace", &[1]),
    ("<std::backtrace::Backtrace as core::fmt::Debug>::fmt", "debug_backtrace", &[1]),
    // On x86-64 this one computes in `f64`.
    ("<f32>::midpoint", "midpointf", &[0, 1]),
    ("__rustc::__rust_alloc", "alloc", &[0, 1]),
    ("__rustc::__rust_alloc_zeroed", "alloc_zeroed", &[0, 1]),
    ("__rustc::__rust_realloc", "realloc", &[0, 1, 2, 3]),
    ("__rustc::__rust_dealloc", "dealloc", &[0, 1, 2]),
    ("__rustc::__rust_no_alloc_shim_is_unstable_v2", "", &[]),
];

/// One of these is in each symbol that is replaced, which saves demangling all the others.
const CLUES: [&str; 8] = [
    "midpoint",
    "panicking",
    "stdio",
    "handle_alloc_error",
    "__rust_",
    "abort",
    "Backtrace",
    "RandomState",
];

/// `RandomState::new`, and what is left of it where rustc has inlined it.
const NEW_SEEDS: [&str; 2] = [
    "<std::hash::random::RandomState>::new",
    "<std::thread::local::LocalKey<core::cell::Cell<(u64, u64)>>>::with::\
     <<std::hash::random::RandomState>::new::{closure#0}, std::hash::random::RandomState>",
];
/// The host's seeds are random, so any are an answer that it could give.
const SEEDS: [u64; 2] = [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7344];

pub(crate) fn replace_std_services(module: &Module) {
    threads::replace_threads(module);
    for function in module.functions() {
        let symbol = function.name();
        if function.has("warpway-replaced") || !CLUES.iter().any(|clue| symbol.contains(clue)) {
            continue;
        }
        let (path, parameters) = (names::path_of(function), function.parameters());
        let result = function.content_type().result();
        // In Rust 1.94 the symbols of `std` spell a method without brackets.
        let is_it = |known: &str| known == path || known.replace(['<', '>'], "") == path;
        let builder = if let Some((_, routine, passed)) =
            FORWARDED.iter().find(|(known, ..)| is_it(known))
        {
            let Some(passed) =
                passed.iter().map(|&at| parameters.get(at).copied()).collect::<Option<Vec<_>>>()
            else {
                continue;
            };
            let builder = define(function);
            let value =
                (!routine.is_empty()).then(|| call_routine(&builder, routine, result, &passed));
            if !function.has("noreturn") {
                builder.ret(value.filter(|_| !result.is_void()));
            }
            builder
        } else if let (Some(payload), Some(&at)) =
            (path.strip_prefix("std::panicking::begin_panic::<"), parameters.last())
            && !payload.contains('{')
        {
            let builder = define(function);
            match parameters[..] {
                [text, length, _] if payload == "&str>" => {
                    panic_with_text(&builder, text, length, at)
                }
                _ => {
                    panic_with_text(&builder, c_string(module, "Box<dyn Any>"), module.i64(12), at)
                }
            }
            builder
        } else if NEW_SEEDS.contains(&path.as_str())
            && result == module.struct_of(&[module.int(64); 2])
        {
            let builder = define(function);
            builder.ret(Some(builder.compose(result, SEEDS.map(|seed| module.i64(seed)))));
            builder
        } else if path == "std::panicking::panic_count::is_zero_slow_path" {
            let builder = define(function);
            builder.ret(Some(module.bool(true)));
            builder
        } else if path == "std::process::abort" {
            let builder = define(function);
            fault(&builder, "aborted", &[]);
            builder
        } else {
            continue;
        };
        if function.has("noreturn") {
            builder.unreachable();
        }
        function.add_attribute(
            warpway_llvm::Place::Function,
            warpway_llvm::Attribute::Text("warpway-replaced", ""),
        );
    }
}

/// A `fmt::Arguments` of plain text holds, in place of its arguments, twice the length plus one.
fn panic_with_text<'m>(builder: &Builder<'m>, text: Value<'m>, length: Value<'m>, at: Value<'m>) {
    let module = builder.module();
    let tagged = builder.binary(
        Opcode::Or,
        builder.binary(Opcode::Shl, length, module.i64(1)),
        module.i64(1),
    );
    call_routine(
        builder,
        "panic",
        module.void(),
        &[text, builder.cast(Opcode::IntToPtr, tagged, module.ptr()), at],
    );
}
