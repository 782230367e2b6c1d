//! Shows the optimiser the faults that are added only after it has run: a stack overflow, a trap,
//! and an x86 instruction whose feature is reported absent.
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

use super::CPUID;
use super::dispatch_indirect_calls::is_address_taken;
use super::fold_feature_detection::absent_instruction;
use super::support::{call_named, first_after_slots};
use crate::analysis::addresses::is_variable_slot;
use crate::analysis::effects::is_trap;
use crate::analysis::graph::{callers, cycle_heads};
use crate::names;

pub(crate) fn mark_late_faults(module: &Module) {
    let asks_for_features = !names::calls_of(module, CPUID).is_empty();
    let is_absent = |it: Value<'_>| it.called_function().and_then(absent_instruction).is_some();
    let mut places = module.instructions();
    places.retain(|&it| is_variable_slot(it) || is_trap(it) || asks_for_features && is_absent(it));
    places.extend(recursion_heads(module).into_iter().map(first_after_slots));
    for place in places {
        call_named(&Builder::before(place), names::OPAQUE, module.void(), &[module.ptr().zero()]);
    }
    forget_harmlessness(module);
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
        let name = function.name();
        function.has("allockind")
            || name.starts_with(names::RUNTIME)
            || [names::OPAQUE, names::FAULT].contains(&name.as_str())
    };
    let mut faulting = module.functions();
    faulting.retain(may_fault);
    faulting.extend(callers(faulting.clone()));
    for holder in faulting.into_iter().flat_map(|it| it.calls().into_iter().chain([it])) {
        ["memory", "willreturn", "speculatable"].into_iter().for_each(|it| holder.unmark(it));
    }
}
