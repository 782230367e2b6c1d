//! Refuses closures that capture host addresses.
//!
//! `Copy + Send + 'static` still admits a `&'static` and a function pointer, and no trait bound
//! can see inside a closure. Debug information can.

use warpway_llvm::{DebugType, Value};

use crate::analysis::graph::{mentioned, reachable_from};
use crate::{Code, Diagnostic, Error, Frame, Location, Owner, Result};

const HELP: &str = "a device cannot follow a host address: capture the value itself with `move`, \
                    pass data as a `Buffer`, or name a `static`, `const` or function directly";

/// The problems of the kernel called `name`, whose entry is generic over its `Captures`.
pub(super) fn check(entry: Value<'_>, name: &str) -> Result<Vec<Diagnostic>> {
    let arguments = entry.type_arguments();
    let captures = arguments.into_iter().find(|(parameter, _)| parameter == "Captures");
    // To see no field in a closure that has a size is to misread the debug information.
    let Some((_, captures)) = captures.filter(|(_, ty)| ty.bits() == 0 || !ty.parts().is_empty())
    else {
        return Err(Error::Internal(format!(
            "`{name}` has no debug information for what it captures"
        )));
    };
    let mut found = Vec::new();
    find_pointers(captures, &mut Vec::new(), &mut found);
    let explain = |(path, ty): (Vec<String>, String)| {
        // The launcher's own closure holds the user's as its first level.
        let path =
            path.get(1..).unwrap_or_default().join(".").replace("_ref__", "").replace("__", "");
        let message = match path.is_empty() {
            true => format!("the kernel is itself a pointer, of type `{ty}`"),
            false => format!("the kernel captures `{path}`, a reference or pointer of type `{ty}`"),
        };
        let chain = definition(entry).into_iter().collect();
        Diagnostic::new(Code::HostPointer, message, HELP.into(), chain)
    };
    Ok(found.into_iter().map(explain).collect())
}

fn find_pointers(
    ty: DebugType<'_>,
    path: &mut Vec<String>,
    found: &mut Vec<(Vec<String>, String)>,
) {
    let name = ty.name();
    // A function item is described as a pointer of no size, and a wide pointer as a struct.
    if ty.bits() == 0 && (ty.is_pointer() || ty.is_member()) {
        return;
    }
    if ty.is_pointer() || !ty.is_member() && name.starts_with(['&', '*']) {
        found.push((path.clone(), name));
        return;
    }
    let named =
        ty.is_member() && !name.is_empty() && !name.starts_with(|c: char| c.is_ascii_digit());
    path.extend(named.then_some(name));
    ty.parts().into_iter().for_each(|part| find_pointers(part, path, found));
    path.truncate(path.len() - usize::from(named));
}

/// Where the user's closure starts: the first code that the entry reaches outside the launcher.
pub(super) fn definition(entry: Value<'_>) -> Option<Frame> {
    let is_theirs = |at: &Location| at.line != 0 && at.owner() < Owner::Std;
    let mut found = None;
    reachable_from([entry], |symbol| {
        if found.is_none() && symbol.is_function() {
            let frames = symbol.instructions().into_iter().filter_map(|it| it.frames().pop());
            found = frames.map(Frame::from).find(|it| it.location.as_ref().is_some_and(is_theirs));
        }
        if found.is_none() { mentioned(symbol) } else { Vec::new() }
    });
    found
}
