//! Names: those that Warpway reserves, and the user's in the forms that messages and targets need.

use std::fmt::Display;

use warpway_device::abi::symbol;
use warpway_llvm::{Linkage, Module, Value};

/// Starts the name of whatever the compiler adds to a module. No language can spell it.
const OWN: &str = "warpway.";
/// Starts the name of each routine of the device runtime.
const ROUTINE: &str = "__warpway_";
/// Starts the name of each variable whose value belongs to the host program.
const HOST_STATE: &str = "warpway.host.";
/// The section of a mutable static that no kernel may take for a cache of feature detection.
pub(crate) const SET_BY_HOST: &str = "warpway.set_by_host";
/// The module of `warpway-device` whose functions stand for the builtins in a Rust program.
pub(crate) const HOST_STUBS: (&str, &str) = ("warpway_device", "warpway_device::builtins::");

/// The name for something that the compiler adds.
pub(crate) fn own_name(name: impl Display) -> String {
    format!("{OWN}{name}")
}

/// The function that has this [`own_name`].
pub(crate) fn own_function(module: &Module, name: impl Display) -> Option<Value<'_>> {
    module.function(&own_name(name))
}

/// What follows the prefix of an [`own_name`].
pub(crate) fn strip_own(name: &str) -> Option<&str> {
    name.strip_prefix(OWN)
}

pub(crate) fn is_own_or_routine(name: &str) -> bool {
    name.starts_with(OWN) || name.starts_with(ROUTINE)
}

/// The same as a C identifier, where a vendor's file takes no other.
pub(crate) fn own_identifier(name: impl Display) -> String {
    format!("warpway_{name}")
}

/// The symbol of a routine of the device runtime.
pub(crate) fn routine(name: impl Display) -> String {
    format!("{ROUTINE}{name}")
}

/// Which routine of the device runtime `function` is.
pub(crate) fn routine_of(function: Value<'_>) -> Option<String> {
    function.name().strip_prefix(ROUTINE).map(String::from)
}

pub(crate) fn is_routine(function: Value<'_>, name: &str) -> bool {
    function.name().strip_prefix(ROUTINE) == Some(name)
}

/// Whether `function` is one of the routines that fill in the fault record.
pub(crate) fn records_fault(function: Value<'_>) -> bool {
    routine_of(function).is_some_and(|name| name == "claim" || name.starts_with("put_"))
}

/// Whether it is the variable in which CUDA and HIP put the launcher's state.
pub(crate) fn is_state(value: Value<'_>) -> bool {
    value.is_symbol() && value.name().as_bytes() == symbol::STATE.to_bytes()
}

/// Makes a variable one whose value belongs to the host program. Its name changes, so that nothing
/// which is linked later takes its place.
pub(crate) fn give_to_host(variable: Value<'_>) {
    variable.set_name(&format!("{HOST_STATE}{}", variable.name()));
    variable.set_linkage(Linkage::External);
    variable.set_externally_initialized();
}

/// The name that a variable had before [`give_to_host`].
pub(crate) fn host_state_name(variable: Value<'_>) -> Option<String> {
    variable.name().strip_prefix(HOST_STATE).map(String::from)
}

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

/// Whether `name` has only letters, digits and underscores.
pub(crate) fn is_plain_name(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// The calls of the function called `name`, which need not exist.
pub(crate) fn calls_of<'m>(module: &'m Module, name: &str) -> Vec<Value<'m>> {
    module.function(name).map(Value::calls).unwrap_or_default()
}
