//! Parts of Rust that GPUs have no instruction for.

mod atomics;
mod control_flow;
mod faults;
mod integers;
mod memory;
mod parted_loops;
mod positions;
mod reductions;
mod statics;
