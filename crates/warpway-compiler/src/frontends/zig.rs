//! Turns Zig's panics into faults. Its default handler locks standard error and prints a trace.
//!
//! ```text
//! before:  call fastcc void @"debug.FullPanic((function 'defaultPanic')).outOfBounds"(i64 %i, i64 3)
//! after:   call void @warpway_fault(ptr @"index out of bounds: index {0}, len {1}", i64 %i, i64 3, ..)
//! ```

use warpway_llvm::{Builder, Module, Opcode, Value};

use crate::analysis::constants::Constant;
use crate::ir::{define, end_in_fault, fault, literally};

/// Starts the name of the handler of each safety check, which ends in the check's name.
const CHECK: &str = "debug.FullPanic((function 'defaultPanic')).";

/// Zig's own words, for the checks whose names do not say them.
const MESSAGES: [(&str, &str); 6] = [
    ("outOfBounds", "index out of bounds"),
    ("divideByZero", "division by zero"),
    ("unwrapNull", "attempt to use null value"),
    ("unwrapError", "attempt to unwrap error"),
    ("reachedUnreachable", "reached unreachable code"),
    ("integerOutOfBounds", "integer does not fit in destination type"),
];

pub(in crate::frontends) fn replace_panics(module: &Module) {
    let is_panic = |name: &str| {
        name == "debug.defaultPanic"
            || [CHECK, "debug.panic__anon_", "debug.panicExtra__anon_"]
                .iter()
                .any(|start| name.starts_with(start))
    };
    let mut handlers = module.definitions();
    handlers.retain(|function| is_panic(&function.name()));
    for &handler in &handlers {
        for call in handler.calls() {
            let (message, words) = describe(&handler.name(), &call.arguments());
            fault(&Builder::before(call), &message, &words);
        }
    }
    for &handler in &handlers {
        end_in_fault(&define(handler), "panicked", &[]);
    }
    // Zig records these for traces that are now never printed.
    let traced = module.function("llvm.returnaddress").filter(|_| !handlers.is_empty());
    for call in traced.map(Value::calls).unwrap_or_default() {
        call.replace_with(call.ty().zero());
    }
}

/// Zig's bitcode is not optimised, and takes even constant slices apart at run time.
fn folded(value: Value<'_>) -> Value<'_> {
    let is_member = value.is(Opcode::ExtractValue) && value.operand(0).is_constant();
    let member =
        is_member.then(|| value.indices().into_iter().try_fold(value.operand(0), Value::member));
    member.flatten().unwrap_or(value)
}

fn describe<'m>(handler: &str, arguments: &[Value<'m>]) -> (String, Vec<Value<'m>>) {
    let is_word = |it: &Value<'_>| it.ty() == it.module().int(64);
    let Some(check) = handler.strip_prefix(CHECK) else {
        // A debug build passes a trace first.
        let text = |slice: &[Value<'_>]| {
            Constant::at(folded(slice[0]))?.bytes(0, folded(slice[1]).as_u64()?)
        };
        let text = arguments.windows(2).find_map(text).filter(|_| handler == "debug.defaultPanic");
        let detail = text.map(|text| format!(": {}", literally(&text)));
        return (format!("panicked{}", detail.unwrap_or_default()), Vec::new());
    };
    let check = check.split("__anon").next().unwrap_or(check);
    let spaced = |letter: char| match letter.is_ascii_uppercase() {
        true => format!(" {}", letter.to_ascii_lowercase()),
        false => letter.into(),
    };
    let known = MESSAGES.iter().find(|(name, _)| *name == check).map(|it| it.1.to_owned());
    let message =
        known.unwrap_or_else(|| literally(check.as_bytes()).chars().map(spaced).collect());
    match arguments {
        [.., index, length] if check == "outOfBounds" && is_word(index) && is_word(length) => {
            (message + ": index {0}, len {1}", vec![*index, *length])
        }
        _ => (message, Vec::new()),
    }
}
