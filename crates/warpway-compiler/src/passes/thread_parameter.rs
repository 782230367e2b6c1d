//! Turns a placeholder, a function of no arguments, into a parameter of just the functions that
//! need its value. This is how state reaches code on targets that have no variable to keep it in.
//!
//! ```text
//! before:  define void @helper() {              after:  define void @helper(ptr %state) {
//!            %state = call ptr @placeholder()
//! ```

use std::collections::HashMap;

use warpway_llvm::{Builder, Type, Value};

use crate::analysis::graph::callers;
use crate::ir::{self, replace_operand};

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
            let passed = values[&call.parent()];
            call.replace_with(Builder::before(call).repeat_call(call, new, &[passed]));
        }
    }
    for call in placeholder.calls() {
        call.replace_with(values[&call.parent()]);
    }
}

/// Gives the kernel a last parameter, and returns that.
pub(crate) fn append_parameter<'m>(ty: Type<'m>, name: &str) -> Value<'m> {
    let (module, kernel) = (ty.module(), ir::kernel(ty.module()));
    let types = [kernel.content_type().parameters(), vec![ty]].concat();
    let parameter =
        kernel.move_to_signature(module.void().function(&types)).parameters()[types.len() - 1];
    parameter.set_name(name);
    parameter
}

/// Has the instructions that use `variable` use what `address` builds, once at the start of each function.
pub(crate) fn replace_in_functions<'m>(
    variable: Value<'m>,
    address: impl Fn(Value<'m>, &Builder<'m>) -> Value<'m>,
) {
    let mut addresses = HashMap::new();
    for user in variable.users().into_iter().filter(|user| user.is_instruction()) {
        let build = || address(user.parent(), &Builder::at_start(user.parent()));
        replace_operand(user, variable, *addresses.entry(user.parent()).or_insert_with(build));
    }
}
