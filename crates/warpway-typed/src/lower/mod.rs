//! Rewrites what an old LLVM can express, but spells differently.

mod adapt_intrinsics;
mod fence_nvidia_atomics;
mod replace_freeze;
mod split_invoke_edges;

use warpway_llvm::{Builder, Module, Opcode, Value};

use crate::Version;

pub(crate) fn lower(module: &Module, version: Version) {
    if is_for_nvidia(module) {
        fence_nvidia_atomics::fence_nvidia_atomics(module);
    }
    for instruction in module.instructions() {
        if instruction.is_erased() {
            continue;
        }
        match instruction.opcode() {
            Some(Opcode::Call) => adapt_intrinsics::adapt_intrinsic(instruction, version),
            Some(Opcode::Invoke) => split_invoke_edges::split_invoke_edge(instruction),
            Some(Opcode::Freeze) if version == Version::V7 => {
                replace_freeze::replace_freeze(instruction);
            }
            Some(Opcode::FNeg) if version == Version::V7 => subtract_from_zero(instruction),
            _ => {}
        }
    }
}

pub(crate) fn is_for_nvidia(module: &Module) -> bool {
    module.triple().starts_with("nvptx")
}

/// Before there was `fneg`, `fsub -0.0, x` stood for it.
fn subtract_from_zero(negation: Value<'_>) {
    let builder = Builder::before(negation);
    let zero = builder.negate_float(negation.ty().zero());
    let difference = builder.binary(Opcode::FSub, zero, negation.operand(0));
    if let Some(flags) = negation.fast_math().filter(|_| difference.is_instruction()) {
        difference.add_fast_math(flags);
    }
    negation.replace_with(difference);
}
