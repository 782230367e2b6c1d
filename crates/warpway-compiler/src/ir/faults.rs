//! Faults before they are lowered: calls whose first argument is a constant that describes the site.

use warpway_image::Report;
use warpway_llvm::{Builder, Value};

use super::{Builtin, c_string, cut_before, path_of};

/// A site is described by its message, or by one of these and for a case its number. The device
/// runtime uses the first.
const RECORDED: &str = "\x01";
const CASE: char = '\x02';
/// Stands before and after a location, which the message follows.
const LOCATED: char = '\x03';

/// The description of a site whose message is this case of the reporter.
pub(crate) fn describe_case(case: u32) -> String {
    format!("{CASE}{case}")
}

pub(crate) fn describe_located(location: &str, message: &str) -> Option<String> {
    let is_plain = !location.contains([LOCATED, '\0']) && !message.contains('\0');
    is_plain.then(|| format!("{LOCATED}{location}{LOCATED}{message}"))
}

/// Where a site's message comes from, and its location if the description has one.
pub(crate) fn read_description(text: &str) -> (Report, Option<&str>) {
    match text.strip_prefix(LOCATED).and_then(|rest| rest.split_once(LOCATED)) {
        Some((location, message)) => (Report::Text(message.into()), Some(location)),
        None if text == RECORDED => (Report::Recorded, None),
        None => {
            let case = text.strip_prefix(CASE).and_then(|case| case.parse().ok());
            (case.map_or_else(|| Report::Text(text.into()), Report::Reporter), None)
        }
    }
}

/// A user's text as part of a fault's message, which gives braces a meaning.
pub(crate) fn literally(text: &[u8]) -> String {
    String::from_utf8_lossy(text).replace('{', "{{").replace(char::is_control, " ")
}

/// Adds a call that faults with `message`, in which `{0}` to `{3}` stand for the 64-bit `words`.
pub(crate) fn fault<'m>(builder: &Builder<'m>, message: &str, words: &[Value<'m>]) -> Value<'m> {
    let module = builder.module();
    let words = (0..4).map(|index| words.get(index).copied().unwrap_or(module.i64(0)));
    Builtin::Fault
        .call(builder, &Vec::from_iter([c_string(module, message)].into_iter().chain(words)))
}

/// Ends the builder's block with a fault.
pub(crate) fn end_in_fault<'m>(builder: &Builder<'m>, message: &str, words: &[Value<'m>]) {
    fault(builder, message, words);
    builder.unreachable();
}

/// Faults in place of `instruction` and of all that follows it.
pub(crate) fn fault_instead<'m>(instruction: Value<'m>, message: &str, words: &[Value<'m>]) {
    end_in_fault(&cut_before(instruction), message, words);
}

/// Ends the builder's block with the fault of `function` needing more than `limit` bytes of stack.
pub(crate) fn end_in_overflow<'m>(builder: &Builder<'m>, function: Value<'m>, limit: Value<'m>) {
    let name = path_of(function).replace('{', "{{");
    let message = format!("stack overflow in `{name}`: past {{0}} bytes; raise WARPWAY_STACK_SIZE");
    end_in_fault(builder, &message, &[limit]);
}
