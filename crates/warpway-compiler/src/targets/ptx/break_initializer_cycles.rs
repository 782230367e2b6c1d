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

/// No other name has it: `names::identifier` leaves no dollar sign.
pub(super) const AHEAD: &str = "$ahead";

pub(super) fn break_initializer_cycles(module: &Module) {
    for (number, variable) in cycle_heads(module.variables(), mentioned).into_iter().enumerate() {
        let TypeKind::Pointer(address_space) = variable.ty().kind() else {
            unreachable!("it is an address")
        };
        // The back end renames variables that it moves between address spaces, but keeps these.
        variable.set_name(&format!("cycle_${number}"));
        variable.set_linkage(Linkage::External);
        let ahead = module.add_variable(
            &format!("{}{AHEAD}", variable.name()),
            variable.content_type(),
            address_space,
        );
        ahead.set_align(variable.align().max(1));
        variable.replace_uses(ahead);
    }
}
