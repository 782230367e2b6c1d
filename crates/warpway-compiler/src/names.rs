//! The names by which passes recognise things in a module.

use warpway_llvm::{Module, Value};

/// The function attribute that marks the kernel.
pub(crate) const KERNEL: &str = "warpway-kernel";
/// Starts the name of each variable whose value belongs to the host program.
pub(crate) const HOST_STATE: &str = "warpway.host.";
/// The section of a mutable static that no kernel may take for a cache of feature detection.
pub(crate) const SET_BY_HOST: &str = "warpway.set_by_host";
/// Starts the name of each routine of the device runtime.
pub(crate) const RUNTIME: &str = "__warpway_";

pub(crate) const PANIC: &str = "__warpway_panic";
pub(crate) const FAULT: &str = "warpway_fault";
pub(crate) const SITE: &str = "warpway_site";
pub(crate) const UNWIND: &str = "warpway_unwind";
pub(crate) const CLAIM: &str = "__warpway_claim";
pub(crate) const STATE_WORD: &str = "warpway_state_word";
pub(crate) const STATE_POINTER: &str = "warpway_state_pointer";
/// Takes a pointer, and hides from the optimiser what happens to the memory behind it.
pub(crate) const OPAQUE: &str = "warpway_opaque";
/// Called where a panic would be caught.
pub(crate) const CATCH: &str = "warpway.catch";

pub(crate) const BARRIER: &str = "warpway_barrier";
pub(crate) const SHUFFLE: &str = "warpway_subgroup_shuffle";
pub(crate) const BALLOT: &str = "warpway_subgroup_ballot";
/// `warpway_shared`, with the number of its call in the input.
pub(crate) const SHARED_SITE: &str = "warpway.shared.site";
pub(crate) const SHARED_DYNAMIC: &str = "warpway_shared_dynamic";

/// A barrier for one subgroup, between the two halves of an expanded subgroup operation.
pub(crate) const SUBGROUP_BARRIER: &str = "warpway.subgroup_barrier";
/// The calls at which an item waits for others.
pub(crate) const MEETINGS: [&str; 4] = [BARRIER, SHUFFLE, BALLOT, SUBGROUP_BARRIER];
/// The kernel attribute that gives the most items that a group may have.
pub(crate) const GROUP_LIMIT: &str = "warpway-group-limit";
/// The one that gives the size of every group, as three numbers with commas.
pub(crate) const GROUP_SHAPE: &str = "warpway-group-shape";
/// The kernel attribute that forbids the launcher to pad its groups.
pub(crate) const EXACT_GRID: &str = "warpway-exact-grid";
/// The attribute of a buffer that [`element_size`] reads.
pub(crate) const ELEMENT: &str = "warpway-element";

/// What may be undefined when a kernel is validated, with its signature.
pub(crate) const BUILTINS: &[(&str, &str)] = &[
    ("warpway_global_id", "i64 (i32)"),
    ("warpway_local_id", "i64 (i32)"),
    ("warpway_group_id", "i64 (i32)"),
    ("warpway_group_size", "i64 (i32)"),
    ("warpway_group_count", "i64 (i32)"),
    ("warpway_worker", "i32 ()"),
    ("warpway_static", "ptr (ptr)"),
    (STATE_WORD, "i64 (i32)"),
    (STATE_POINTER, "ptr (i32)"),
    (FAULT, "void (ptr, i64, i64, i64, i64)"),
    (SITE, "i32 (ptr)"),
    (UNWIND, "void ()"),
    (OPAQUE, "void (ptr)"),
    (BARRIER, "void ()"),
    (SHUFFLE, "i32 (i32, i32)"),
    (BALLOT, "i32 (i32)"),
    (SHARED_DYNAMIC, "ptr ()"),
    (SHARED_SITE, "ptr (i32, i64, i64)"),
    ("warpway_shared", "ptr (i64, i64)"),
];

/// A Rust or C++ symbol as a path, without hashes or parameters. Any other is returned as it is.
pub(crate) fn demangle(symbol: &str) -> String {
    let cpp = || {
        let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
        let (parsed, _) = cpp_demangle::Symbol::with_tail(symbol.as_bytes()).ok()?;
        parsed.demangle_with_options(&options).ok()
    };
    match rustc_demangle::try_demangle(symbol) {
        Ok(path) => format!("{path:#}"),
        Err(_) => symbol.starts_with("_Z").then(cpp).flatten().unwrap_or_else(|| symbol.into()),
    }
}

/// The same for a function or variable, without the number that LLVM adds to tell copies apart.
pub(crate) fn path_of(symbol: Value<'_>) -> String {
    let path = demangle(&symbol.name());
    match path.rsplit_once('.') {
        Some((stem, number)) if number.bytes().all(|byte| byte.is_ascii_digit()) => stem.into(),
        _ => path,
    }
}

/// `name` as letters, digits and single underscores, starting with a letter.
pub(crate) fn identifier(name: &str) -> String {
    let words: Vec<_> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
    let mut joined = words.join("_");
    joined.truncate(80);
    if joined.starts_with(|c: char| c.is_ascii_alphabetic()) {
        joined
    } else {
        format!("kernel_{joined}")
    }
}

/// The kernel of a module that a front end has prepared.
pub(crate) fn kernel(module: &Module) -> Value<'_> {
    let mut functions = module.functions().into_iter();
    functions
        .find(|function| function.has(KERNEL) && !function.is_declaration())
        .expect("a module has a kernel")
}

/// The calls of the function called `name`, which need not exist.
pub(crate) fn calls_of<'m>(module: &'m Module, name: &str) -> Vec<Value<'m>> {
    module.function(name).map(Value::calls).unwrap_or_default()
}

/// Whether the kernel's items wait for each other or share memory.
pub(crate) fn is_cooperative(module: &Module) -> bool {
    MEETINGS.iter().any(|name| !calls_of(module, name).is_empty())
        || !crate::passes::shared_blocks(module).is_empty()
}

/// The kernel's launch bound, if it has one.
pub(crate) fn group_limit(module: &Module) -> Option<u64> {
    kernel(module).text_attribute(GROUP_LIMIT)?.parse().ok()
}

/// The size of every group, if the kernel gives it.
pub(crate) fn group_shape(module: &Module) -> Option<[u64; 3]> {
    let text = kernel(module).text_attribute(GROUP_SHAPE)?;
    text.split(',').map(|it| it.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// The most items that one of the kernel's groups can have.
pub(crate) fn most_items(module: &Module) -> u64 {
    group_limit(module).unwrap_or(warpway_device::abi::GROUP_LIMIT)
}

/// Whether `function` is one of the routines that fill in the fault record.
pub(crate) fn records_fault(function: Value<'_>) -> bool {
    let name = function.name();
    name == CLAIM || name.starts_with("__warpway_put_")
}

/// The bytes of an element, if that parameter of `kernel` is a buffer that its length follows.
pub(crate) fn element_size(kernel: Value<'_>, parameter: u32) -> Option<u64> {
    let attributes = kernel.text_attributes(warpway_llvm::Place::Parameter(parameter));
    attributes.into_iter().find(|(key, _)| key == ELEMENT)?.1.parse().ok()
}
