//! Reduces IR to the small subset that a target without an LLVM back end can spell out.
//!
//! The passes run after the optimiser, which would undo them, and in the order of [`reduce`]. Each
//! has its tests in `tests/`, as IR files that hold their own expected result.

mod copy_byval_arguments;
mod drop_unreachable_defaults;
mod expand_atomics;
mod expand_constants;
mod expand_intrinsics;
mod expand_memory_operations;
mod expand_wide_division;
mod expand_wide_funnels;
mod flatten_composites;
mod limbs;
mod make_reducible;
mod move_frames_to_stack;
pub(crate) mod parts;
mod promote_halves;
mod simplify_addresses;
mod split_integers;
mod store_initial_pointers;
pub(crate) mod support;

use warpway_llvm::Module;

pub(crate) use copy_byval_arguments::copy_byval_arguments;
pub(crate) use expand_atomics::{expand_atomic, expand_atomics, plainly};
pub(crate) use expand_constants::expand_constants;
pub(crate) use expand_intrinsics::expand_intrinsic;
pub(crate) use expand_wide_division::expand_wide_division;
pub(crate) use expand_wide_funnels::expand_wide_funnels;
pub(crate) use flatten_composites::flatten_inside;
pub(crate) use move_frames_to_stack::move_frames_to_stack;
pub(crate) use split_integers::split_integers;
pub(crate) use store_initial_pointers::{INITIALIZE, spell, store_initial_pointers};

use crate::Result;

type Pass = fn(&mut Module) -> Result<()>;

macro_rules! passes {
    ($($name:ident),*) => { &[$((stringify!($name), $name::$name)),*] };
}

#[cfg(test)]
mod tests;

const REDUCE: &[(&str, Pass)] = passes![
    make_reducible,
    drop_unreachable_defaults,
    copy_byval_arguments,
    expand_memory_operations,
    expand_constants,
    flatten_composites,
    expand_constants,
    simplify_addresses,
    expand_intrinsics,
    expand_wide_division,
    promote_halves,
    split_integers
];

/// Leaves only scalars of 8 to 64 bits, pointers, and logic on `i1`; no constant expressions; and
/// only the intrinsics that every GPU has.
pub(crate) fn reduce(module: &mut Module) -> Result<()> {
    // Without a machine, LLVM takes no masked access to be legal.
    module.run_passes("function(scalarize-masked-mem-intrin)", None)?;
    for (name, pass) in REDUCE {
        let verify =
            |module: &Module| if cfg!(debug_assertions) { module.verify() } else { Ok(()) };
        pass(module).and_then(|()| Ok(verify(module)?)).map_err(|error| error.during(name))?;
    }
    module.run_passes("function(early-cse,adce),globaldce", None)?;
    expand_constants(module)
}
