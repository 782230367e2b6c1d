//! Writes LLVM IR as SPIR-V 1.2 for OpenCL.
//!
//! This crate never changes a module, and takes only the subset that the compiler's legaliser
//! leaves:
//!
//! - Values are `i1` (logic only), `i8` to `i64`, `float`, `double` and pointers.
//! - A `getelementptr` has one index, an `i64`. There are no constant expressions.
//! - Variables hold bytes. Stack slots have a fixed size, and nothing recurses.
//! - Atomics are on `i32` or `i64`, and the only undefined functions are the [`builtin`]s and the
//!   intrinsics that OpenCL has.
//!
//! Address space 0 is the host's flat one, and not SPIR-V's private memory: the writer works out
//! where each pointer points. Space 3 is shared memory.
#![forbid(unsafe_code)]

#[allow(dead_code)]
mod builtins;
mod calls;
mod floats;
mod function;
#[allow(dead_code)]
mod grammar;
#[allow(dead_code)]
mod handle;
mod instructions;
#[allow(dead_code)]
mod mangle;
mod module;
mod notes;
mod options;
mod read;
mod spaces;

use rspirv::binary::{Assemble, Disassemble};
use warpway_llvm::Value;

pub use options::{Environment, Extensions, ReadOptions, SpecConstants, Version, WriteOptions};
pub use read::{Problem, ReadError, is_spirv, read, read_module};

/// The undefined functions that the writer knows, beside LLVM's intrinsics.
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
}

/// Something outside the subset that the writer takes.
#[derive(Debug, thiserror::Error)]
#[error("SPIR-V has nothing for {0}")]
pub struct Unsupported(String);

type Result<T> = std::result::Result<T, Unsupported>;

fn unsupported<T>(what: impl std::fmt::Display) -> Result<T> {
    Err(Unsupported(format!("`{what}`")))
}

/// A SPIR-V module.
pub struct Written(rspirv::dr::Module);

/// Writes the functions `entries` as kernels, with all that they reach. Their pointer parameters
/// point to global memory, unless they are `byval` or in space 3.
pub fn write(entries: &[Value<'_>]) -> Result<Written> {
    let Some(first) = entries.first() else { return unsupported("a module without a kernel") };
    module::Writer::new(first.module()).write(entries).map(Written)
}

impl Written {
    /// The binary form.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.assemble().into_iter().flat_map(u32::to_le_bytes).collect()
    }

    /// The text form.
    pub fn to_text(&self) -> String {
        self.0.disassemble() + "\n"
    }
}

/// What a binary module needs that not every device has: `f64`, `atomics64`, `generic` (pointers),
/// `globals` (variables in global memory), `denormals` and `division` (both of `f32`, exact).
pub fn features(binary: &[u8]) -> Result<Vec<String>> {
    use rspirv::dr::Operand;
    use rspirv::spirv::{Capability, Op, StorageClass};

    let module = rspirv::dr::load_bytes(binary).or_else(unsupported)?;
    let is_float = |it: &&rspirv::dr::Instruction| {
        it.class.opcode == Op::TypeFloat && it.operands[0] == Operand::LiteralBit32(32)
    };
    let float = module.types_global_values.iter().find(is_float).and_then(|it| it.result_id);
    let mut features = std::collections::BTreeSet::new();
    for instruction in module.all_inst_iter() {
        let gives_float = float.is_some() && instruction.result_type == float;
        features.extend(match (instruction.class.opcode, &instruction.operands[..]) {
            (_, [Operand::Capability(Capability::Float64)]) => &["f64"][..],
            (_, [Operand::Capability(Capability::Int64Atomics)]) => &["atomics64"],
            (_, [Operand::Capability(Capability::GenericPointer)]) => &["generic"],
            (Op::Variable, [Operand::StorageClass(StorageClass::CrossWorkgroup), ..]) => {
                &["globals"]
            }
            (Op::FConvert, _) if float.is_some() => &["denormals"],
            (op, _)
                if float.is_some() && builtins::FLOAT_COMPARISONS.iter().any(|it| it.1 == op) =>
            {
                &["denormals"]
            }
            _ if !gives_float => &[],
            (Op::FDiv, _) | (_, [_, Operand::LiteralExtInstInteger(calls::SQRT), _]) => {
                &["denormals", "division"]
            }
            (Op::FAdd | Op::FSub | Op::FMul | Op::ExtInst, _) => &["denormals"],
            _ => &[],
        });
    }
    Ok(features.into_iter().map(|&it: &&str| it.to_owned()).collect())
}
