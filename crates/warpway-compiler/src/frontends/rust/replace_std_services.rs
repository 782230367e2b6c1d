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

use warpway_llvm::{Builder, Module, Value};

use super::rust_std::{
    BEGIN_PANIC, CLUES, FORWARDED, IS_NOT_PANICKING, NEW_SEEDS, PLAIN_TEXT, is_path,
};
use crate::ir::{self, Arithmetic, Mark, c_string, call_routine, define, fault};

/// The host's seeds are random, so any are an answer that it could give.
const SEEDS: [u64; 2] = [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7344];

const REPLACED: Mark = Mark::new("replaced");

pub(crate) fn replace_std_services(module: &Module) {
    threads::replace_threads(module);
    // Every `io::Error` can ask Windows for the text of an error, but only one that is made from a number does.
    for call in
        ["GetModuleHandleW", "FormatMessageW"].map(|name| plain_calls(module, name)).concat()
    {
        ir::fault_instead(call, "asked Windows for the text of an error", &[]);
    }
    for function in module.functions() {
        let symbol = function.name();
        if REPLACED.is_on(function) || !CLUES.iter().any(|clue| symbol.contains(clue)) {
            continue;
        }
        let (path, parameters) = (ir::path_of(function), function.parameters());
        let result = function.content_type().result();
        let builder = if let Some((_, routine, passed)) =
            FORWARDED.iter().find(|(known, ..)| is_path(known, &path))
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
            (path.strip_prefix(BEGIN_PANIC), parameters.last())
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
        } else if path == IS_NOT_PANICKING {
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
        REPLACED.put_on(function);
    }
}

/// The calls of a function of the system that do not end their block, as one that may unwind does.
fn plain_calls<'m>(module: &'m Module, name: &str) -> Vec<Value<'m>> {
    let function = module.function(name).filter(|it| it.is_declaration());
    function.into_iter().flat_map(Value::calls).filter(|call| call.next().is_some()).collect()
}

fn panic_with_text<'m>(builder: &Builder<'m>, text: Value<'m>, length: Value<'m>, at: Value<'m>) {
    let module = builder.module();
    let tagged = builder.or(builder.shl(length, module.i64(1)), module.i64(PLAIN_TEXT));
    let tagged = builder.with_bits(tagged, module.ptr());
    call_routine(builder, "panic", module.void(), &[text, tagged, at]);
}
