//! Translates between LLVM IR and SPIR-V for OpenCL.
//!
//! **Internal to Warpway:** this interface may change in any release.
//!
//! - [`read`] and [`read_module`] take any bytes, and give LLVM IR as clang would or an error.
//! - [`translate`] writes a whole module, and [`write()`] the kernels of the compiler's `spirv` target.
//!
//! This crate never changes an LLVM module, and knows nothing of drivers.
#![forbid(unsafe_code)]

mod builtins;
mod features;
mod floats;
mod grammar;
mod handle;
mod mangle;
mod notes;
mod options;
mod read;
mod write;

pub use features::features;
pub use options::{Environment, Extensions, ReadOptions, SpecConstants, Version, WriteOptions};
pub use read::{Problem, ReadError, is_spirv, read, read_module};
pub use write::{Unsupported, Written, has_intrinsic, has_type, translate, write};

/// The undefined functions that [`write()`] knows, beside LLVM's intrinsics.
pub mod builtin {
    /// `void ()`: waits for the group, and orders shared and global memory within it.
    pub const BARRIER: &str = "warpway_barrier";
    /// `i64 (i64, i64)`: the upper half of an unsigned product.
    pub const MULTIPLY_HIGH: &str = "warpway.multiply_high";
    /// `ptr ()`: private memory, aligned to 16, whose size is the specialisation constant 0.
    pub const STACK: &str = "warpway.stack.memory";
    /// `ptr addrspace(1) (ptr)`: the pointer if it is to global memory, and otherwise null.
    pub const TO_GLOBAL: &str = "warpway.spirv.to_global";
    /// `ptr addrspace(3) (ptr)`: the same for shared memory.
    pub const TO_SHARED: &str = "warpway.spirv.to_shared";
    /// `void (ptr)`: nothing, but the optimiser did not know.
    pub const OPAQUE: &str = "warpway.spirv.opaque";
    /// Starts the name of each `i64 (i32)` that reads a constant dimension of `global_id`,
    /// `local_id`, `group_id`, `group_size` or `group_count`.
    pub const POSITION: &str = "warpway.spirv.position.";
    /// The attribute of a kernel that gets the `vec_type_hint` of `float4`.
    pub const VECTOR_HINT: &str = "warpway-vector-hint";
}

/// OpenCL's data layout in LLVM's notation, for pointers of 32 or 64 bits.
pub fn data_layout(pointer_bits: u32) -> String {
    let pointers = if pointer_bits == 32 { "p:32:32-" } else { "" };
    format!(
        "e-{pointers}i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
    )
}
