//! Lets variables point to themselves. PTX needs a name declared before it is used, and LLVM aborts
//! on a cycle, so the users of one variable in each cycle get a declaration instead. Its suffix is
//! removed from the text, which leaves a forward declaration.
//!
//! ```text
//! before:  @ring = internal constant ptr @ring
//! after:   @ring$ahead = external constant ptr
//!          @ring = constant ptr @ring$ahead
//! ```

use warpway_llvm::{Linkage, Module, TypeKind};

use crate::analysis::graph::{cycle_heads, mentioned};

/// No other name has it: `ir::identifier` leaves no dollar sign.
const AHEAD: &str = "$ahead";

pub(super) fn break_initializer_cycles(module: &Module) {
    for (number, variable) in cycle_heads(module.variables(), mentioned).into_iter().enumerate() {
        let TypeKind::Pointer(address_space) = variable.ty().kind() else {
            unreachable!("it is an address")
        };
        // The back end renames variables that it moves between address spaces, but keeps these.
        variable.set_name(&format!("cycle_${number}"));
        variable.set_linkage(Linkage::External);
        let name = format!("{}{AHEAD}", variable.name());
        let ahead = module.add_variable(&name, variable.content_type(), address_space);
        ahead.set_align(variable.align().max(1));
        variable.replace_uses(ahead);
    }
}

/// Makes forward declarations of them. LLVM declares bytes where it defines words, and `ptxas`
/// wants the two alike.
pub(super) fn declare_ahead(text: &str) -> String {
    let respell = |line: &str| {
        let name = line.strip_prefix(".extern")?.split_once(AHEAD)?.0.rsplit(' ').next()?;
        let defines = |head: &&str| head.split([' ', '[']).any(|word| word == name);
        let heads = text.lines().filter_map(|it| it.strip_prefix(".visible")?.split_once(" = "));
        Some(format!(".extern{};", heads.map(|(head, _)| head).find(defines)?))
    };
    text.lines()
        .map(|line| respell(line).unwrap_or_else(|| line.replace(AHEAD, "")) + "\n")
        .collect()
}
