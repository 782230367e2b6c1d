//! Reduces IR to the small subset that a target without an LLVM back end can write out.
//!
//! These passes run after the optimiser, which would undo them.

mod copy_byval_arguments;
mod drop_unreachable_defaults;
mod expand_atomics;
mod expand_constants;
mod expand_intrinsics;
mod expand_memory_operations;
mod expand_vector_idioms;
mod expand_wide_division;
mod expand_wide_funnels;
mod flatten_composites;
mod gather_barriers;
mod limbs;
mod make_reducible;
mod move_frames_to_stack;
pub(crate) mod parts;
mod promote_halves;
mod round_exactly;
mod simplify_addresses;
mod soften_doubles;
mod split_integers;
mod store_initial_pointers;

pub(crate) use expand_atomics::{
    access_non_atomically, expand_atomic, expand_atomic_within, make_non_atomic, swap_loop, update,
};
pub(crate) use expand_intrinsics::expand_intrinsic;
pub(crate) use expand_vector_idioms::expand_idioms_in;
pub(crate) use flatten_composites::flatten_inside;
pub(crate) use move_frames_to_stack::{keep_in_frame, live_blocks, uses};
pub(crate) use round_exactly::round_exactly;
pub(crate) use soften_doubles::has_doubles;
pub(crate) use store_initial_pointers::lay_out;

use super::Pass;

super::table! {
    copy_byval_arguments,
    drop_unreachable_defaults,
    expand_atomics,
    expand_constants,
    expand_intrinsics,
    expand_memory_operations,
    expand_vector_idioms,
    expand_wide_division,
    expand_wide_funnels,
    flatten_composites,
    keep_barriers_in_step = gather_barriers::keep_barriers_in_step,
    link_arithmetic = round_exactly::link_arithmetic,
    make_reducible,
    move_frames_to_stack,
    promote_halves,
    simplify_addresses,
    soften_doubles,
    split_integers,
    store_initial_pointers,

    /// Without a machine, LLVM takes no masked access to be legal.
    expand_masked_accesses = "function(scalarize-masked-mem-intrin)",
    /// For any GPU, since the host's compiler may have vectorised the kernel's loops.
    expand_vector_calls = &[expand_masked_accesses, expand_vector_idioms][..],
    /// Leaves only scalars of 8 to 64 bits, pointers, and logic on `i1`; no constant expressions; and
    /// only the intrinsics that every GPU has.
    reduce = &[&[expand_vector_calls], TO_SCALARS, &[super::drop_dead_code, expand_constants]].concat()[..],
}

pub(crate) const TO_SCALARS: &[Pass] = &[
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
    split_integers,
];
