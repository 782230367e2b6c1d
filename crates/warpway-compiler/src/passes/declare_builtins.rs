//! Tells the optimiser what the device's builtins do, before any target has defined them.
//!
//! ```text
//! before:  declare i64 @warpway_global_id(i32)
//! after:   declare i64 @warpway_global_id(i32) memory(none) nounwind speculatable willreturn
//! ```

use warpway_llvm::{Attribute, Module, Place, Value};

use crate::ir::{self, Builtin, Trait};

/// Each routine with the bits of its `allockind`, and its parameter for the size.
const ALLOCATOR: [(&str, u64, Option<u64>); 4] = [
    ("alloc", 1 | 8 | 32, Some(0)),
    ("alloc_zeroed", 1 | 16 | 32, Some(0)),
    ("realloc", 2 | 32, Some(3)),
    ("dealloc", 4, None),
];

pub(crate) fn declare_builtins(module: &Module) {
    let declared = |name: &str| module.function(name).filter(|function| function.is_declaration());
    let with = |wanted| Builtin::all(wanted).filter_map(|builtin| declared(builtin.symbol()));
    for query in with(Trait::Pure) {
        query.add_attribute(Place::Function, Attribute::Number("memory", 0));
        if query.content_type().result() == module.int(64) {
            query.add_attribute(Place::Result, Attribute::Flag("noundef"));
        }
        ["nounwind", "speculatable", "willreturn", "nosync"]
            .into_iter()
            .for_each(|flag| query.mark(flag));
    }
    with(Trait::Ends).chain(declared(&ir::routine("panic"))).for_each(declare_ending);
    declared(Builtin::Site.symbol()).into_iter().for_each(|site| site.mark("nomerge"));
    for function in module.definitions().into_iter().filter(|function| function.has("noreturn")) {
        function.mark("nomerge");
    }
    for (name, kind, size) in ALLOCATOR {
        declared(&ir::routine(name))
            .into_iter()
            .for_each(|function| describe_allocator(function, kind, size));
    }
}

/// Merged, two faults would have arguments that are no longer constants.
pub(crate) fn declare_ending(function: Value<'_>) {
    ["noreturn", "cold", "nomerge"].into_iter().for_each(|flag| function.mark(flag));
}

/// Lets the optimiser remove blocks that are never read, as it does on the host.
fn describe_allocator(function: Value<'_>, kind: u64, size: Option<u64>) {
    function.add_attribute(Place::Function, Attribute::Number("allockind", kind));
    function.add_attribute(Place::Function, Attribute::Text("alloc-family", "warpway"));
    if let Some(parameter) = size {
        let only = parameter << 32 | 0xffff_ffff;
        function.add_attribute(Place::Function, Attribute::Number("allocsize", only));
        function.add_attribute(Place::Result, Attribute::Flag("noalias"));
    }
    if size != Some(0) {
        function.add_attribute(Place::Parameter(0), Attribute::Flag("allocptr"));
    }
    if size.is_none() {
        function.mark("nounwind");
    }
}
