//! Tells the optimiser what the device's builtins do, before any target has defined them.
//!
//! ```text
//! before:  declare i64 @warpway_global_id(i32)
//! after:   declare i64 @warpway_global_id(i32) memory(none) nounwind speculatable willreturn
//! ```

use warpway_llvm::{Attribute, Module, Place, Value};

use super::CPUID;
use crate::names;

/// These give an item the same answer each time.
const QUERIES: [&str; 10] = [
    "warpway_global_id",
    "warpway_local_id",
    "warpway_group_id",
    "warpway_group_size",
    "warpway_group_count",
    "warpway_worker",
    "warpway_static",
    names::STATE_WORD,
    names::STATE_POINTER,
    CPUID,
];

/// Each routine with the bits of its `allockind`, and its parameter for the size.
const ALLOCATOR: [(&str, u64, Option<u64>); 4] = [
    ("__warpway_alloc", 1 | 8 | 32, Some(0)),
    ("__warpway_alloc_zeroed", 1 | 16 | 32, Some(0)),
    ("__warpway_realloc", 2 | 32, Some(3)),
    ("__warpway_dealloc", 4, None),
];

pub(crate) fn declare_builtins(module: &Module) {
    let declared = |name: &str| module.function(name).filter(|function| function.is_declaration());
    for query in QUERIES.into_iter().filter_map(declared) {
        query.add_attribute(Place::Function, Attribute::Number("memory", 0));
        if query.content_type().result() == module.int(64) {
            query.add_attribute(Place::Result, Attribute::Flag("noundef"));
        }
        ["nounwind", "speculatable", "willreturn", "nosync"]
            .into_iter()
            .for_each(|flag| query.mark(flag));
    }
    // Merged, two faults would have arguments that are no longer constants.
    for name in [names::PANIC, names::FAULT, names::UNWIND, "abort", "__assert_fail"] {
        declared(name).into_iter().for_each(|it| {
            ["noreturn", "cold", "nomerge"].into_iter().for_each(|flag| it.mark(flag))
        });
    }
    declared(names::SITE).into_iter().for_each(|site| site.mark("nomerge"));
    for function in module.definitions().into_iter().filter(|function| function.has("noreturn")) {
        function.mark("nomerge");
    }
    for (name, kind, size) in ALLOCATOR {
        declared(name).into_iter().for_each(|function| describe_allocator(function, kind, size));
    }
}

/// Lets the optimiser remove blocks that are never read, as it does on the host.
fn describe_allocator(function: Value<'_>, kind: u64, size: Option<u64>) {
    function.add_attribute(Place::Function, Attribute::Number("allockind", kind));
    function.add_attribute(Place::Function, Attribute::Text("alloc-family", "warpway"));
    if let Some(parameter) = size {
        function.add_attribute(
            Place::Function,
            Attribute::Number("allocsize", parameter << 32 | 0xffff_ffff),
        );
        function.add_attribute(Place::Result, Attribute::Flag("noalias"));
    }
    if size != Some(0) {
        function.add_attribute(Place::Parameter(0), Attribute::Flag("allocptr"));
    }
    if size.is_none() {
        function.mark("nounwind");
    }
}
