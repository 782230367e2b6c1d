//! Makes each throw a fault. What comes before it only to build the exception goes too, since that
//! allocates and formats; what the caller could see stays.
//!
//! ```text
//! before:  store i64 %i, ptr %out
//!          %"box::ArgumentError" = call ptr @ijl_gc_small_alloc(..)
//!          call void @ijl_throw(ptr %"box::ArgumentError")
//! after:   store i64 %i, ptr %out
//!          call void @warpway_fault(ptr @"ArgumentError", ..)
//! ```

use std::collections::HashMap;

use warpway_llvm::{Block, Builder, Opcode, Place, Value};

use super::is_in_task;
use crate::analysis::addresses::{accessed, origins};
use crate::analysis::constants::Constant;
use crate::ir::{fault, literally};

/// A part of the name of a function that throws, or of what it is given, and the exception.
const EXCEPTIONS: [(&str, &str); 10] = [
    ("diverror", "DivideError: integer division error (division by zero, or of typemin by -1)"),
    ("bounds", "BoundsError: an index is out of bounds"),
    ("inexact", "InexactError: a number does not fit the type that it is converted to"),
    ("overflow", "OverflowError: checked arithmetic overflowed"),
    ("domainerror", "DomainError: an argument is outside the function's domain"),
    ("undefref", "UndefRefError: access to undefined reference"),
    ("undefined_var", "UndefVarError: a variable is not defined"),
    ("type_error", "TypeError: a value is not of the type that is asserted"),
    ("throw_methoderror", "MethodError: no method matches the arguments"),
    ("j_error_", "ErrorException: `error` was called"),
];

pub(super) fn is_runtime(name: &str) -> bool {
    ["ijl_", "jl_", "julia."].iter().any(|start| name.starts_with(start))
}

fn is_method(name: &str) -> bool {
    ["j_", "j1_", "j3_"].iter().any(|start| name.starts_with(start))
}

pub(super) fn replace<'m>(function: Value<'m>, task: Value<'m>) {
    // The blocks of which nothing is left but the fault, with the throw that it stands for.
    let mut bare = HashMap::<Block<'m>, (String, Value<'m>)>::new();
    for block in function.reverse_postorder().into_iter().rev() {
        let (end, successors) = (block.terminator(), block.successors());
        let throw = match successors.split_first() {
            None => end
                .previous()
                .filter(|&call| end.is(Opcode::Unreachable) && is_throw(call))
                .map(|call| (message(call), call)),
            Some((first, others)) => bare.get(first).cloned().filter(|(text, _)| {
                others.iter().all(|it| bare.get(it).is_some_and(|other| other.0 == *text))
                    && matches!(end.opcode(), Some(Opcode::Br | Opcode::Switch))
            }),
        };
        let Some((text, throw)) = throw else { continue };
        let before = block.instructions();
        let builder = Builder::at_end(block).located_at(throw);
        let is_idle = |it: &&Value<'m>| **it == end || **it == throw || !is_visible(**it, task);
        let idle: Vec<_> = before.iter().rev().take_while(is_idle).collect();
        let is_bare = idle.len() == before.len();
        idle.into_iter().for_each(|instruction| instruction.erase());
        fault(&builder, &text, &[]);
        let end = builder.unreachable();
        if is_bare {
            bare.insert(block, (text, end));
        }
    }
}

fn is_throw(call: Value<'_>) -> bool {
    let callee = call.called_function().filter(|it| it.is_declaration()).map(Value::name);
    callee.is_some_and(|name| is_runtime(&name) || is_method(&name))
}

fn message(throw: Value<'_>) -> String {
    let source = |value: Value<'_>| match value.opcode() {
        Some(Opcode::Load) => value.operand(0).name(),
        Some(Opcode::Call) if !value.name().starts_with("box::") => value.callee().name(),
        _ => value.name(),
    };
    let (callee, first) = (throw.callee().name(), throw.arguments().first().copied());
    let is_given = callee.ends_with("jl_throw");
    let clue = first.filter(|_| is_given).map_or(callee.clone(), source);
    let text = first.filter(|_| callee.ends_with("jl_error")).and_then(Constant::at);
    let made = clue.strip_prefix("box::").or(clue.strip_prefix("j1_").filter(|_| is_given));
    if let Some(text) = text.and_then(|text| text.c_string()) {
        format!("threw ErrorException: {}", literally(&text))
    } else if let Some(ty) = made {
        let ty = ty.trim_end_matches(|letter: char| letter.is_ascii_digit()).trim_end_matches('_');
        format!("threw {}", literally(ty.as_bytes()))
    } else if let Some((_, text)) = EXCEPTIONS.iter().find(|(part, _)| clue.contains(part)) {
        format!("threw {text}")
    } else {
        let method = throw.callee().text_attribute(super::SIGNATURE);
        let place = method.map(|it| format!(" in `{}`", literally(it.as_bytes())));
        format!("threw an exception{}", place.unwrap_or_default())
    }
}

/// Whether anything outside the work item could tell that `instruction` has run.
fn is_visible<'m>(instruction: Value<'m>, task: Value<'m>) -> bool {
    let is_private = |address: Value<'m>| {
        let is_own = |it: &Value<'m>| it.is(Opcode::Alloca) || it.is_call() && makes_object(*it);
        is_in_task(address, task) || origins(address).iter().all(is_own)
    };
    if !instruction.is_call() {
        return !instruction.is(Opcode::Load)
            && accessed(instruction).is_some_and(|it| !is_private(it));
    }
    let Some(callee) = instruction.called_function() else { return true };
    let name = callee.name();
    if name.starts_with("llvm.mem") || name.starts_with("llvm.masked") {
        !name.starts_with("llvm.mem")
            || !instruction.arguments().first().is_some_and(|&it| is_private(it))
    } else {
        !(callee.is_intrinsic() || is_runtime(&name) || makes_object(instruction))
    }
}

/// Whether `call` is of Julia's own code, and returns something of its heap.
fn makes_object(call: Value<'_>) -> bool {
    let name = call.callee().name();
    let returns_pointer =
        call.ty().any(&|ty| ty.is_pointer()) || call.has_attribute(Place::Parameter(0), "sret");
    (is_runtime(&name) || is_method(&name)) && returns_pointer
}
