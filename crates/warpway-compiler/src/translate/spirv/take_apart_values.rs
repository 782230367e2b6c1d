//! Takes apart the values whose types SPIR-V lacks, with the legaliser's passes. Only a function that
//! has such a value loses its vectors and structs, and none its signature.
//!
//! ```text
//! before:  %sum = add <5 x i24> %a, %b
//! after:   five additions of `i64`, each cut to 24 bits
//! ```

use warpway_llvm::{Builder, Linkage, Module, Opcode, Type, TypeKind, Value};
use warpway_spirv::{has_intrinsic, has_type};

use super::replace_intrinsics::replace_intrinsics;
use crate::Result;
use crate::passes::legalize;

pub(super) fn take_apart_values(module: &mut Module) -> Result<()> {
    let is_awkward =
        |function: &Value<'_>| function.instructions().into_iter().any(needs_flattening);
    if module.definitions().iter().any(is_awkward) {
        prepare(module, needs_flattening)?;
        legalize::flatten_inside(
            &module.definitions().into_iter().filter(is_awkward).collect::<Vec<_>>(),
        )?;
        replace_intrinsics(module)?;
    }
    if !module.instructions().into_iter().any(needs_splitting) {
        return Ok(());
    }
    prepare(module, needs_splitting)?;
    module.instructions().into_iter().for_each(widen_indices);
    // The passes remove what nothing uses.
    let linkages = export_all(module);
    legalize::expand_wide_division.apply(module)?;
    legalize::split_integers.apply(module)?;
    for (name, was_named, linkage) in linkages {
        let symbol =
            module.function(&name).or_else(|| module.variable(&name)).expect("exports stay");
        symbol.set_linkage(linkage);
        if !was_named {
            symbol.set_name("");
        }
    }
    Ok(())
}

/// Leaves nothing that the legaliser's passes do not expect.
fn prepare(module: &mut Module, is_affected: fn(Value<'_>) -> bool) -> Result<()> {
    let affected = module.instructions().into_iter().filter(|&it| is_affected(it));
    affected.for_each(|instruction| instruction.parent().unmark("optnone"));
    module.run_passes("function(scalarize-masked-mem-intrin,unreachableblockelim)", None)?;
    legalize::expand_constants.apply(module)
}

fn types(instruction: Value<'_>) -> impl Iterator<Item = Type<'_>> {
    instruction.operands().chain([instruction]).map(Value::ty)
}

fn needs_flattening(it: Value<'_>) -> bool {
    let is_vector = |ty: Type<'_>| ty.kind() == TypeKind::Vector;
    let is_mask = |ty: Type<'_>| is_vector(ty) && ty.scalar().kind() == TypeKind::Int(1);
    let is_odd = |ty: Type<'_>| {
        matches!(ty.kind(), TypeKind::Vector | TypeKind::Array | TypeKind::Struct) && !has_type(ty)
    };
    match it.opcode() {
        _ if types(it).any(is_odd) => true,
        // Splitting an integer takes only scalars.
        Some(Opcode::BitCast) if types(it).any(is_vector) && needs_splitting(it) => true,
        // LLVM packs the bits of such a vector.
        Some(Opcode::BitCast | Opcode::Load | Opcode::Store) => {
            types(it).any(|ty| ty.any(&is_mask))
        }
        Some(Opcode::Call) => {
            it.called_function().is_some_and(Value::is_intrinsic)
                && !has_intrinsic(it)
                && types(it).any(is_vector)
        }
        _ => false,
    }
}

fn is_odd_integer(ty: Type<'_>) -> bool {
    matches!(ty.kind(), TypeKind::Int(_)) && !has_type(ty)
}

fn needs_splitting(it: Value<'_>) -> bool {
    types(it).any(is_odd_integer)
}

/// The legaliser takes such integers as numbers only, and not as indices or counts.
fn widen_indices(it: Value<'_>) {
    let first = match it.opcode() {
        Some(Opcode::Alloca) => 0,
        Some(Opcode::GetElementPtr | Opcode::ExtractElement) => 1,
        Some(Opcode::InsertElement) => 2,
        _ => return,
    };
    for (index, operand) in
        (0..).zip(it.operands()).skip(first).filter(|it| is_odd_integer(it.1.ty()))
    {
        let (word, is_signed) = (it.module().int(64), it.is(Opcode::GetElementPtr));
        it.set_operand(index, Builder::before(it).resize(operand, word, is_signed));
    }
}

/// Gives the name of each definition that could be removed, whether it had one, and its linkage.
fn export_all(module: &Module) -> Vec<(String, bool, Linkage)> {
    let removable = |it: &Value<'_>| it.is_local() || it.linkage() == Linkage::LinkOnce;
    let export = |symbol: Value<'_>| {
        let (was_named, linkage) = (!symbol.name().is_empty(), symbol.linkage());
        symbol.set_name(&if was_named { symbol.name() } else { "unnamed".into() });
        symbol.set_linkage(Linkage::External);
        (symbol.name(), was_named, linkage)
    };
    let symbols = module.definitions().into_iter().chain(module.variables());
    symbols.filter(removable).map(export).collect()
}
