//! Parts of Rust that GPUs have no instruction for.

mod atomics;
mod integers;
mod memory;
mod positions;
mod statics;
