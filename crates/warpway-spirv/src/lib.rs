//! Translates between LLVM IR and SPIR-V for OpenCL.
//!
//! **Internal to Warpway:** this interface may change in any release.
//!
//! - [`read`] and [`read_module`] take any bytes, and give LLVM IR as clang would or an error.
//! - [`translate`] writes a whole module, and [`write()`] the kernels of the compiler's `spirv` target.
//! - [`write_shader`] writes those of its `vulkan` target.
//!
//! This crate never changes an LLVM module, and knows nothing of drivers.
#![forbid(unsafe_code)]

mod builtins;
mod features;
mod floats;
mod grammar;
mod handle;
mod notes;
mod options;
mod read;
mod write;

pub use features::features;
pub use options::{Environment, Extensions, ReadOptions, SpecConstants, Version, WriteOptions};
pub use read::{Problem, ReadError, is_spirv, read, read_module};
pub use rspirv::spirv::BuiltIn;
pub use write::{
    Kernels, Primitive, Primitives, ShaderCall, ShaderModule, ShaderPlan, Space, Unsupported,
    Written, disassemble, has_intrinsic, has_type, translate, write, write_shader,
};

/// OpenCL's data layout in LLVM's notation, for pointers of 32 or 64 bits.
pub fn data_layout(pointer_bits: u32) -> String {
    let pointers = if pointer_bits == 32 { "p:32:32-" } else { "" };
    format!(
        "e-{pointers}i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
    )
}
