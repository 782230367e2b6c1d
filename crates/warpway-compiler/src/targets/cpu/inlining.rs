//! Decides which calls a kernel keeps, if it is to become vector code. A call runs lane by lane, so
//! all that can be is inlined; what is rare is marked `cold`, for the vector code to give up at.

use std::collections::HashMap;

use warpway_llvm::{Opcode, Value};

use super::vectorize::Reason;
use crate::analysis::graph::{callees, components, reachable_from};
use crate::ir;

/// The most instructions that a kernel may have, with all that it calls, to be tried as vector code.
const VECTORIZABLE: usize = 6000;
/// A part of a math routine that is longer than this is for extreme arguments.
const RARE: usize = 500;

/// If the kernel is worth trying as vector code, has what it calls inlined.
pub(super) fn flatten(kernel: Value<'_>) -> Result<(), Reason> {
    let all = reachable_from([kernel], callees);
    let is_routine = |it: &Value<'_>| ir::routine_of(*it).is_some();
    let reports = |it: &Value<'_>| ["claim", "panic"].iter().any(|name| ir::is_routine(*it, name));
    let within_routines =
        all.iter().filter(|it| is_routine(it)).flat_map(|&it| reachable_from(callees(it), callees));
    let mut rare: Vec<_> =
        within_routines.filter(|it| !is_routine(it) && it.instructions().len() > RARE).collect();
    // LLVM calls a kernel cold too, if every way through it has a cold call.
    rare.extend(all.iter().skip(1).filter(|it| reports(it) || it.has("cold")));
    let usual = |function| {
        callees(function).into_iter().filter(|it| !rare.contains(it)).collect::<Vec<_>>()
    };

    let mut sizes = HashMap::new();
    for component in components([kernel], usual) {
        let (function, instructions) = (component[0], component[0].instructions());
        // The heap and the output are locked or retried, which vector code does not do.
        let retries = function != kernel && instructions.iter().any(|it| it.is(Opcode::CmpXchg));
        if retries {
            return Err("it allocates, prints, or calls a function that compares and exchanges");
        } else if component.len() > 1 || usual(function).contains(&function) {
            return Err("it recurses");
        }
        let size = |it| {
            Value::called_function(it).and_then(|callee| sizes.get(&callee)).map_or(1, |&size| size)
        };
        let size = instructions.into_iter().map(size).fold(0usize, usize::saturating_add);
        sizes.insert(function, size);
    }
    if sizes[&kernel] > VECTORIZABLE {
        return Err("it has more than 6000 instructions");
    }
    for function in
        reachable_from([kernel], usual).into_iter().skip(1).filter(|it| !it.has("noinline"))
    {
        function.mark("alwaysinline");
    }
    for function in rare {
        function.unmark("alwaysinline");
        ["cold", "noinline"].into_iter().for_each(|flag| function.mark(flag));
    }
    Ok(())
}
