//! Keeps a module for NVIDIA's GPUs within the part of LLVM 7 that libNVVM compiles. That has few
//! intrinsics on floats, none on integers of unusual widths, no such integers in signatures, and no
//! atomics of less than 32 bits.
//!
//! ```text
//! before:  %size = call float @llvm.fabs.f32(float %x)
//! after:   %size = call float @llvm.copysign.f32(float %x, float 0.0)
//! ```

use warpway_llvm::{AtomicOp, Builder, Module, Opcode, Type, TypeKind, Value};

use super::{EQUAL, GREATER, LESS};
use crate::Result;
use crate::analysis::effects::intrinsic_stem;
use crate::ir::{Arithmetic, width};
use crate::passes::legalize::expand_atomics;

/// Whether this calls an intrinsic that LLVM 7 has and libNVVM refuses.
pub(super) fn is_refused(instruction: Value<'_>) -> bool {
    let Some(name) = intrinsic_stem(instruction) else { return false };
    let Some(ty) = instruction.arguments().first().map(|it| it.ty()) else { return false };
    let is_usual = |ty: Type<'_>| matches!(ty.kind(), TypeKind::Int(16 | 32 | 64));
    match name.as_str() {
        "fabs" | "rint" | "nearbyint" | "round" | "canonicalize" | "sin" | "cos" | "exp"
        | "exp2" | "log" | "log2" | "log10" | "pow" | "powi" => true,
        "ctpop" | "ctlz" | "cttz" | "fshl" | "fshr" => {
            !is_usual(ty.scalar()) && width(ty.scalar()) != 8
        }
        _ => (name == "bswap" || name.ends_with(".with.overflow")) && !is_usual(ty),
    }
}

/// Spells out the magnitude or a rounding of a scalar, exactly.
pub(super) fn respell<'m>(builder: &Builder<'m>, name: &str, x: Value<'m>) -> Option<Value<'m>> {
    let fraction_bits = match x.ty().kind() {
        TypeKind::Float(16) => 10,
        TypeKind::Float(32) => 23,
        TypeKind::Float(64) => 52,
        _ => return None,
    };
    let number = |value| builder.cast(Opcode::UiToFp, x.module().i64(value), x.ty());
    let magnitude = |value| builder.intrinsic("copysign", &[value, number(0)]);
    let rounded = match name {
        "fabs" => return Some(magnitude(x)),
        "rint" | "nearbyint" => {
            // From this number on, every float is whole.
            let (size, whole) = (magnitude(x), number(1 << fraction_bits));
            let raised = builder.binary(Opcode::FAdd, size, whole);
            let has_fraction = builder.compare_floats(LESS, size, whole);
            builder.select(has_fraction, builder.binary(Opcode::FSub, raised, whole), size)
        }
        "round" => {
            let size = magnitude(x);
            let below = builder.intrinsic("trunc", &[size]);
            let fraction = builder.binary(Opcode::FSub, size, below);
            let half = builder.binary(Opcode::FDiv, number(1), number(2));
            let goes_up = builder.compare_floats(GREATER | EQUAL, fraction, half);
            builder.select(goes_up, builder.binary(Opcode::FAdd, below, number(1)), below)
        }
        _ => return None,
    };
    Some(builder.intrinsic("copysign", &[rounded, x]))
}

/// Runs when the module holds no other atomics than those that LLVM 7 has.
pub(super) fn fit_symbols_and_atomics(module: &mut Module) -> Result<()> {
    rename_locals(module);
    inline_odd_signatures(module)?;
    expand_unusual_atomics(module)
}

/// A name must be one that PTX can spell.
fn rename_locals(module: &Module) {
    let is_foreign = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '$';
    for symbol in module.symbols().into_iter().filter(|it| it.is_local()) {
        let name = symbol.name();
        if name.contains(is_foreign) || !name.starts_with(|c: char| !c.is_ascii_digit()) {
            symbol.set_name(&format!("_${}", name.replace(is_foreign, "_")));
        }
    }
}

fn inline_odd_signatures(module: &mut Module) -> Result<()> {
    let is_odd = |ty: Type<'_>| matches!(ty.kind(), TypeKind::Int(bits @ 9..) if bits > 128 || !bits.is_power_of_two());
    let mut odd = module.definitions();
    odd.retain(|function| {
        let signature = function.content_type();
        let mut types = signature.parameters().into_iter().chain([signature.result()]);
        function.is_local() && types.any(|ty| ty.any(&is_odd))
    });
    for &function in &odd {
        function.unmark("optnone");
        function.calls().into_iter().chain([function]).for_each(|it| it.unmark("noinline"));
        function.mark("alwaysinline");
    }
    if !odd.is_empty() {
        module.run_passes("always-inline", None)?;
    }
    Ok(())
}

fn expand_unusual_atomics(module: &mut Module) -> Result<()> {
    let is_unusual = |atomic: Value<'_>| match atomic.opcode() {
        Some(Opcode::AtomicRmw) if atomic.atomic_op() == AtomicOp::Nand => true,
        Some(Opcode::AtomicRmw | Opcode::CmpXchg) => width(atomic.operand(1).ty()) < 32,
        _ => false,
    };
    if module.instructions().into_iter().any(is_unusual) {
        expand_atomics.apply(module)
    } else {
        Ok(())
    }
}
