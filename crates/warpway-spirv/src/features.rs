//! What a kernel needs of a device.

use std::collections::BTreeSet;

use rspirv::dr::{self, Operand};
use rspirv::spirv::{Capability, Op, OpenclStd100Op, StorageClass};

use crate::builtins::FLOAT_COMPARISONS;
use crate::write::{Unsupported, unsupported};

const SQRT: u32 = OpenclStd100Op::sqrt as u32;

/// What a binary module needs that not every device has: `f64`, `atomics64`, `generic` (pointers),
/// `globals` (variables in global memory), `denormals` and `division` (both of `f32`, exact).
pub fn features(binary: &[u8]) -> Result<Vec<String>, Unsupported> {
    let module = dr::load_bytes(binary).or_else(unsupported)?;
    let is_float = |it: &&dr::Instruction| {
        it.class.opcode == Op::TypeFloat && it.operands[0] == Operand::LiteralBit32(32)
    };
    let float = module.types_global_values.iter().find(is_float).and_then(|it| it.result_id);
    let mut features = BTreeSet::new();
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
            (op, _) if float.is_some() && FLOAT_COMPARISONS.iter().any(|it| it.1 == op) => {
                &["denormals"]
            }
            _ if !gives_float => &[],
            (Op::FDiv, _) | (_, [_, Operand::LiteralExtInstInteger(SQRT), _]) => {
                &["denormals", "division"]
            }
            (Op::FAdd | Op::FSub | Op::FMul | Op::ExtInst, _) => &["denormals"],
            _ => &[],
        });
    }
    Ok(features.into_iter().map(|&it: &&str| it.to_owned()).collect())
}
