//! Turns a placeholder, a function of no arguments, into a parameter of just the functions that
//! need its value. This is how state reaches code on targets that have no variable to keep it in.
//!
//! ```text
//! before:  define void @helper() {              after:  define void @helper(ptr %state) {
//!            %state = call ptr @placeholder()
//! ```

use std::collections::HashMap;

use warpway_llvm::{Builder, Value};

use crate::analysis::graph::callers;

/// `root` is not changed: within it the placeholder is `value`, which must dominate its uses. The
/// module has no indirect calls.
pub(crate) fn thread_parameter<'m>(placeholder: Value<'m>, root: Value<'m>, value: Value<'m>) {
    let mut values = HashMap::from([(root, value)]);
    let mut moved = Vec::new();
    for old in callers([placeholder]).into_iter().filter(|&function| function != root) {
        let signature = old.content_type();
        let parameters = [signature.parameters(), vec![value.ty()]].concat();
        let new = old
            .move_to_signature(signature.result().signature(&parameters, signature.is_variadic()));
        let parameter = new.parameters()[parameters.len() - 1];
        parameter.set_name(placeholder.name().rsplit('.').next().unwrap_or_default());
        values.insert(new, parameter);
        moved.push((old, new));
    }
    for (old, new) in moved {
        for call in old.calls() {
            call.replace_with(Builder::before(call).repeat_call(
                call,
                new,
                &[values[&call.parent()]],
            ));
        }
    }
    for call in placeholder.calls() {
        call.replace_with(values[&call.parent()]);
    }
}
