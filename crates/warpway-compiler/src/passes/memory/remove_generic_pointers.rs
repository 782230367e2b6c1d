//! Gives each pointer its address space, for targets that have no generic pointers.
//!
//! Most pointers can only point into one memory, given those that their function was called with.
//! So a function is cloned for each combination, and such a pointer gets that memory's type. Any
//! other is *tagged*: it is an `i64` with the number of its space in bits 61 and 62, and an access
//! through it branches on those. Every pointer in memory or in an integer has that form.
//!
//! ```text
//! before:  %p = select i1 %c, ptr %slot, ptr %buffer
//!          %x = load i32, ptr %p
//! after:   %address = ptrtoint ptr %slot to i64
//!          %tagged = add i64 %address, 6917529027641081856
//!          %other = ptrtoint ptr addrspace(1) %buffer to i64
//!          %p = select i1 %c, i64 %tagged, i64 %other
//!          %x = call i32 @warpway.load(i64 %p)
//! ```
//!
//! Global memory has the number 0, so null is 0, and an address that the host puts in a buffer is
//! a tagged pointer as it stands. Constants become one variable, and a pointer to one is always
//! tagged, as an offset. That way those that point to each other need no relocation.

mod specialize;
mod tags;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use warpway_llvm::{Linkage, Module, Value};

use super::Packed;
use crate::analysis::spaces::Inference;
use crate::ir::Space;
use crate::passes::legalize::expand_constants;
use crate::{Error, Result};

/// Leaves only pointers whose type names their [`Space`], and no cast between those. Drops debug
/// information, and what parameters and accesses promised the optimiser.
///
/// The module has been through `expand_atomics` and `reduce`, and all its pointers have 64 bits.
/// Each function that is not local is an entry, whose pointers are to global memory unless they are
/// `byval` or to shared memory. Only constants may have addresses in their initial values, and only
/// those of constants. A declared function keeps its type, in which space 0 is private memory.
pub(crate) fn remove_generic_pointers(module: &mut Module) -> Result<()> {
    module.strip_debug_info();
    let (constants, others): (Vec<_>, Vec<_>) = (module.variables().into_iter())
        .filter(|it| it.linkage() != Linkage::Appending)
        .partition(|&it| Space::of_variable(it) == Space::Constant);
    let (mut tagger, mut addresses) = tags::Tagger::new(module, &constants)?;
    for variable in others {
        addresses.insert(variable, place(variable)?);
    }
    specialize::specialize(&Inference::of(module), &mut tagger, &addresses)?;
    tagger.define_accesses();
    module.run_passes("always-inline,globaldce", None)?;
    expand_constants.apply(module)
}

/// The address of each variable, as the new functions have it.
type Addresses<'m> = HashMap<Value<'m>, Value<'m>>;

/// A variable that can change, in its own space.
fn place(variable: Value<'_>) -> Result<Value<'_>> {
    let (module, space, name) = (variable.module(), Space::of_variable(variable), variable.name());
    if Space::of(variable.ty()) == Some(space) {
        return Ok(variable);
    }
    let packed = Packed::of(module, &[variable])?;
    if !packed.pointers.is_empty() {
        return Err(Error::Internal(format!("the variable `{name}` still holds its own address")));
    }
    variable.set_name("");
    Ok(packed.add_variable(&name, space))
}
