//! Workarounds for OpenCL's runtimes: `keep_globals_in_kernel` for PoCL, and the others for Intel's
//! runtime for CPUs. One module serves every device, so all get them.

mod forbid_vectors;
mod hide_reductions;
mod hide_round_trips;
mod hide_strides;
mod keep_globals_in_kernel;
mod unknown_zero;

pub(super) use forbid_vectors::VECTOR_HINT;

crate::passes::table! {
    forbid_vectors,
    hide_reductions,
    hide_round_trips,
    hide_strides,
    keep_globals_in_kernel,
    keep_positions_in_kernel = keep_globals_in_kernel::pass_positions,
}
