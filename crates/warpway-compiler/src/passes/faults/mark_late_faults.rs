//! Shows the optimiser the faults that are added only after it has run: a stack overflow and a trap.
//!
//! The host reads memory after a fault. An optimiser that took such a place for harmless would drop
//! a store before it that a later one overwrites, and so could leave half of a value behind. The
//! mark is a call that may throw and may touch any memory, as a panic does. `drop_fault_marks`
//! removes it.
//!
//! ```text
//! before:  define i64 @recursive(i64 %n) memory(none) {
//! after:   define i64 @recursive(i64 %n) {
//!            call void @warpway_opaque(ptr null)
//! ```

use std::collections::HashMap;

use warpway_llvm::{Builder, Module, Opcode, Type, Value};

use crate::analysis::addresses::is_variable_slot;
use crate::analysis::effects::is_trap;
use crate::analysis::graph::{callers, cycle_heads};
use crate::ir::{self, Builtin, first_after_slots};
use crate::passes::dispatch_indirect_calls::is_address_taken;

pub(crate) fn mark_late_faults(module: &Module) {
    let mut places = module.instructions();
    places.retain(|&it| is_variable_slot(it) || is_trap(it));
    places.extend(recursion_heads(module).into_iter().map(first_after_slots));
    places.into_iter().for_each(mark_fault_at);
    forget_harmlessness(module);
}

pub(crate) fn mark_fault_at(place: Value<'_>) {
    Builtin::Opaque.call(&Builder::before(place), &[place.module().ptr().zero()]);
}

/// Functions of which each recursion holds one, whichever calls the optimiser makes direct.
fn recursion_heads(module: &Module) -> Vec<Value<'_>> {
    let mut by_type = HashMap::<Type<'_>, Vec<_>>::new();
    for function in module.definitions().into_iter().filter(|&it| is_address_taken(it)) {
        by_type.entry(function.content_type()).or_default().push(function);
    }
    let mut edges = HashMap::<_, Vec<_>>::new();
    for call in module.instructions().into_iter().filter(|it| it.is(Opcode::Call)) {
        let targets = edges.entry(call.parent()).or_default();
        match call.called_function() {
            Some(callee) => targets.push(callee),
            None if call.callee().as_assembly().is_some() => {}
            None => targets.extend(by_type.get(&call.call_signature()).into_iter().flatten()),
        }
    }
    cycle_heads(module.definitions(), |function| edges.get(&function).cloned().unwrap_or_default())
}

/// An optimised input says that `malloc`, or a function that only computes, returns and leaves the
/// caller's memory alone. LLVM moves stores past such a call even if it may throw.
fn forget_harmlessness(module: &Module) {
    let may_fault = |function: &Value<'_>| {
        function.has("allockind")
            || ir::routine_of(*function).is_some()
            || matches!(Builtin::of(*function), Some(Builtin::Opaque | Builtin::Fault))
    };
    let mut faulting = module.functions();
    faulting.retain(may_fault);
    faulting.extend(callers(faulting.clone()));
    for holder in faulting.into_iter().flat_map(|it| it.calls().into_iter().chain([it])) {
        ["memory", "willreturn", "speculatable"].into_iter().for_each(|it| holder.unmark(it));
    }
}
