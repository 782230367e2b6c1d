//! What a module says in its strings and names, for which SPIR-V has no instruction.

const HOST: &str = "warpway.host ";
const PASSING: &str = "warpway.passing";
const STRUCTOR: &str = "warpway.structor.";
const LOCAL: &str = "warpway.local.";

/// The variables that list the functions to run before a program, and after it.
pub(crate) const STRUCTORS: [&str; 2] = ["llvm.global_ctors", "llvm.global_dtors"];

/// The metadata of a kernel that the Khronos translator also keeps in strings, as
/// `KIND.KERNEL.first,second,`.
pub(crate) const LISTS: [&str; 2] = ["kernel_arg_type", "kernel_arg_type_qual"];

/// The triple and the data layout of a module that was host IR.
pub(crate) fn read_host(note: &str) -> Option<(&str, &str)> {
    note.strip_prefix(HOST)?.split_once(' ')
}

/// `KIND.KERNEL`, and the list.
pub(crate) fn read_list(note: &str) -> Option<(&str, &str)> {
    note.rsplit_once('.').filter(|_| note.starts_with(LISTS[0]))
}

/// The items of a list. Those of C++ have commas of their own, between angle brackets.
pub(crate) fn items(list: &str) -> Vec<&str> {
    let mut depth = 0i64;
    let ends = |it| {
        depth += i64::from(it == '<') - i64::from(it == '>');
        it == ',' && depth == 0
    };
    list.split_terminator(ends).collect()
}

pub(crate) fn host(triple: &str, layout: &str) -> String {
    format!("{HOST}{triple} {layout}")
}

pub(crate) fn list(kind: &str, kernel: &str, items: &[String]) -> String {
    format!("{kind}.{kernel}.{},", items.join(","))
}

/// The name under which a local variable is exported, so that its own initial value can import it.
pub(crate) fn local(name: &str, id: u32) -> String {
    format!("{LOCAL}{name}.{id}")
}

pub(crate) fn is_local(name: &str) -> bool {
    name.starts_with(LOCAL)
}

/// The name of an indirect call's callee, from the index and the `FuncParamAttr` of its arguments that have one.
pub(crate) fn passing(attributes: &[[u32; 2]]) -> String {
    attributes.as_flattened().iter().fold(PASSING.into(), |name, it| format!("{name}.{it}"))
}

pub(crate) fn read_passing(name: &str) -> Vec<[u32; 2]> {
    let numbers = name.strip_prefix(PASSING).unwrap_or_default().split('.');
    numbers.filter_map(|it| it.parse().ok()).collect::<Vec<_>>().as_chunks().0.to_vec()
}

/// The name of an entry point that only calls an entry of one of the [`STRUCTORS`].
pub(crate) fn structor(which: usize, priority: u64, id: u32) -> String {
    format!("{STRUCTOR}{which}.{priority}.{id}")
}

/// Which list, and the priority.
pub(crate) fn read_structor(name: &str) -> Option<(usize, u32)> {
    let mut parts = name.strip_prefix(STRUCTOR)?.split('.');
    Some((
        parts.next()?.parse().ok().filter(|&it| it < STRUCTORS.len())?,
        parts.next()?.parse().ok()?,
    ))
}
