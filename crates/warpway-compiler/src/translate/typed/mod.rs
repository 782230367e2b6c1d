//! Typed-pointer bitcode as the output of a translation. The writer respells what an old LLVM has
//! under another name; what it does not have at all is spelt out here first.

mod call_math_library;
mod classify_wide_floats;
mod expand_atomic_updates;
mod fit_libnvvm;
mod split_lanes;

use warpway_llvm::{AtomicOp, Builder, Module, Opcode, Predicate, Type, TypeKind, Value};
use warpway_typed::{Fixed, Version};

use super::input::bad;
use crate::analysis::effects::intrinsic_stem;
use crate::ir::{Arithmetic, replace_members, width};
use crate::passes::legalize::{expand_idioms_in, expand_intrinsic};
use crate::{Error, Result};

/// The bits of an `fcmp` predicate.
const EQUAL: u32 = 1;
const GREATER: u32 = 2;
const LESS: u32 = 4;
const UNORDERED: u32 = 8;

/// `name` is what errors call the module.
pub(super) fn write(name: &str, mut module: Module, version: Version) -> Result<Vec<u8>> {
    let is_for_libnvvm = version == Version::V7 && module.triple().starts_with("nvptx");
    let left = expand_all(&module, |instruction| {
        version.lacks(instruction) || is_for_libnvvm && fit_libnvvm::is_refused(instruction)
    });
    if is_for_libnvvm && !left.into_iter().any(|instruction| version.lacks(instruction)) {
        fit_libnvvm::fit_symbols_and_atomics(&mut module)?;
    }
    module.verify().map_err(|error| Error::from(error).during("lowering"))?;
    warpway_typed::write(&module, version, &Fixed::default()).map_err(|error| bad(name, error))
}

/// Expands the newest atomic operations, and the intrinsics that only move lanes.
pub(super) fn expand_what_spirv_lacks_too(module: &Module) {
    expand_all(module, |instruction| match intrinsic_stem(instruction) {
        Some(name) => name.contains("vector") && !name.contains(".reduce."),
        None => instruction.is(Opcode::AtomicRmw) && instruction.atomic_op() == AtomicOp::Other,
    });
}

/// Gives the instructions that could not be expanded. One expansion may be made of others.
fn expand_all(module: &Module, is_lacking: impl Fn(Value<'_>) -> bool) -> Vec<Value<'_>> {
    expand_idioms_in(module);
    loop {
        let mut lacking = module.instructions();
        lacking.retain(|&instruction| is_lacking(instruction));
        lacking.iter().for_each(|&instruction| expand(instruction));
        if !lacking.iter().any(|instruction| instruction.is_erased()) {
            return lacking;
        }
    }
}

fn expand(instruction: Value<'_>) {
    if instruction.is(Opcode::AtomicRmw) {
        return expand_atomic_updates::expand_atomic_update(instruction);
    }
    let Some(name) = intrinsic_stem(instruction).filter(|_| instruction.is(Opcode::Call)) else {
        return;
    };
    let arguments = instruction.arguments();
    let types = || arguments.iter().map(|it| it.ty()).chain([instruction.ty()]);
    if types().any(|ty| ty.kind() == TypeKind::Vector) {
        return split_lanes::split_lanes(instruction, &name);
    }
    // The expansions know neither scalable vectors nor the bits of a `bfloat`.
    let is_known = |ty: Type<'_>| {
        ty.kind() != TypeKind::Other || name != "is.fpclass" && ty.to_string() == "bfloat"
    };
    if !types().all(is_known) {
        return;
    }
    match respell(&Builder::before(instruction), &name, instruction).as_deref() {
        Some(&[value]) => instruction.replace_with(value),
        Some(members) => replace_members(instruction, members),
        None => expand_intrinsic(instruction),
    }
}

/// The members of a call's result, for the intrinsics that every GPU has or that none needs.
fn respell<'m>(builder: &Builder<'m>, name: &str, call: Value<'m>) -> Option<Vec<Value<'m>>> {
    let a = *call.arguments().first()?;
    let choose = |predicate| {
        let b = call.operand(1);
        builder.select(builder.compare(predicate, a, b), a, b)
    };
    // A result that is out of range is unspecified, but it is not poison.
    let to_integer = |rounding| {
        let convert = call.module().intrinsic("llvm.fptosi.sat", &[call.ty(), a.ty()]);
        builder.call(convert, &[builder.intrinsic(rounding, &[a])])
    };
    Some(match name {
        "smin" => vec![choose(Predicate::Slt)],
        "smax" => vec![choose(Predicate::Sgt)],
        "umin" => vec![choose(Predicate::Ult)],
        "umax" => vec![choose(Predicate::Ugt)],
        "roundeven" => vec![builder.intrinsic("rint", &[a])],
        "lround" | "llround" => vec![to_integer("round")],
        "lrint" | "llrint" => vec![to_integer("rint")],
        "sincos" => vec![builder.intrinsic("sin", &[a]), builder.intrinsic("cos", &[a])],
        "is.fpclass" if width(a.ty()) > 64 => {
            vec![classify_wide_floats::classify(builder, a, call.operand(1).as_u64()?)]
        }
        "fabs" | "rint" | "nearbyint" | "round" => vec![fit_libnvvm::respell(builder, name, a)?],
        _ => return call_math_library::call_math_library(builder, call),
    })
}
