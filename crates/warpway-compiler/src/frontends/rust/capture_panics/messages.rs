//! Gives the commonest panics a text in the image, so that they need no reporter: those whose
//! message is fixed but for a few `usize`s. Compiling a reporter takes longer than a small kernel.
//!
//! ```text
//! before:  call void @panic_bounds_check(i64 %i, i64 %len, ptr @at)
//! after:   call void @warpway_fault(ptr @"..the len is {0} but the index is {1}", i64 %len, i64 %i, ..)
//! ```

use std::collections::HashMap;

use warpway_llvm::{Opcode, Value, ValueKind};

use super::plan::stored_before;
use super::{is_panic, is_portable_call};
use crate::analysis::constants::Constant;
use crate::analysis::effects::is_opaque;
use crate::analysis::graph::mentioned;
use crate::frontends::rust::rust_std::{
    ARGUMENT, LOCATION_FILE_LENGTH, LOCATION_POSITION, LONGEST_PIECE, PLAIN_PLACEHOLDER, PLAIN_TEXT,
};
use crate::ir::{self, fault_instead};

const FORMATTERS: [&str; 2] =
    ["<usize as core::fmt::Display>::fmt", "<u64 as core::fmt::Display>::fmt"];

/// Replaces `call`, if it is such a panic.
pub(super) fn expand(call: Value<'_>) {
    if let Some((description, words)) =
        (is_panic(call) || is_portable_call(call)).then(|| describe(call)).flatten()
    {
        fault_instead(call, &description, &words);
    }
}

/// Whether a helper only chooses among such panics, as that for a slice's range does, and is called
/// seldom enough to be inlined for them.
pub(in crate::frontends::rust) fn saves_a_reporter(helper: Value<'_>) -> bool {
    const MOST_CALLS: usize = 4;
    let is_plain = |it: Value<'_>| {
        !it.is_function() || it.is_intrinsic() || ir::is_routine(it, "panic") || is_formatter(it)
    };
    helper.blocks().len() > 1
        && helper.calls().len() <= MOST_CALLS
        && mentioned(helper).into_iter().all(is_plain)
}

fn is_formatter(value: Value<'_>) -> bool {
    value.is_function() && FORMATTERS.contains(&ir::path_of(value).as_str())
}

fn describe<'m>(outermost: Value<'m>) -> Option<(String, Vec<Value<'m>>)> {
    // Follow helpers that do nothing but pass their arguments on.
    let (mut call, mut passed) = (outermost, HashMap::new());
    let outside = |value: Value<'m>, passed: &HashMap<_, _>| match value.kind() {
        ValueKind::Argument | ValueKind::Instruction if value.parent() != outermost.parent() => {
            passed.get(&value).copied()
        }
        _ => Some(value),
    };
    for _ in 0..4 {
        let helper = call.called_function()?;
        if is_panic(call) || helper == outermost.parent() {
            break;
        }
        let known = helper.parameters().into_iter().zip(call.arguments());
        passed = known
            .filter_map(|(parameter, argument)| Some((parameter, outside(argument, &passed)?)))
            .collect();
        let [block] = helper.blocks()[..] else { return None };
        call = block.instructions().into_iter().find(|&it| is_opaque(it))?;
    }
    let [template, arguments, location] = is_panic(call).then(|| call.arguments())?[..] else {
        return None;
    };
    let (template, location) =
        (Constant::at(outside(template, &passed)?)?, Constant::at(outside(location, &passed)?)?);
    let file =
        String::from_utf8(location.follow(0)?.bytes(0, location.word(LOCATION_FILE_LENGTH)?)?)
            .ok()?;
    let position = location.word(LOCATION_POSITION)?;
    let location = format!("{file}:{}:{}", position as u32, position >> 32);
    let literal = |at, length| {
        String::from_utf8(template.bytes(at, length)?).ok().filter(|it| !it.contains('{'))
    };

    let (mut text, mut words, module) = (String::new(), Vec::new(), call.module());
    if arguments.is(Opcode::IntToPtr) {
        text = literal(0, arguments.operand(0).as_u64().filter(|it| it & PLAIN_TEXT != 0)? >> 1)?;
    } else {
        let mut at = 0;
        while let byte @ 1.. = template.bytes(at, 1)?[0] {
            at += 1;
            if byte <= LONGEST_PIECE {
                text += &literal(at, byte.into())?;
                at += u64::from(byte);
                continue;
            }
            (byte == PLAIN_PLACEHOLDER && words.len() < 4).then_some(())?;
            let field = |offset| {
                stored_before(call, arguments, words.len() as u64 * ARGUMENT + offset, module.ptr())
            };
            field(8).filter(|&it| is_formatter(it))?;
            let word = outside(stored_before(call, field(0)?, 0, module.int(64))?, &passed)?;
            text += &format!("{{{}}}", words.len());
            words.push(word);
        }
    }
    ir::describe_located(&location, &text).map(|description| (description, words))
}
