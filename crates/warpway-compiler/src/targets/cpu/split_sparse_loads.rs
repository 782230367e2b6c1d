//! Loads one by one the few lanes that a wide masked load wants. From 23 on, LLVM makes such a load of
//! the strided loads of vector code, and so reads each cache line once for every field of an element.
//!
//! ```text
//! before:  %wide = call <9 x i32> @llvm.masked.load(ptr %p, <9 x i1> <1, 0, .., 0, 1>, poison)
//!          %pair = shufflevector <9 x i32> %wide, poison, <0, 8>
//! after:   %pair = ; made of `load i32, ptr %p`, and of the same 32 bytes later
//! ```

use warpway_llvm::{Builder, Module, Opcode, TypeKind, Value};

/// A load is sparse if at most one in so many of its lanes is wanted.
const SPARSE: u64 = 4;

pub(super) fn split_sparse_loads(module: &Module) {
    let is_load = |function: &Value<'_>| function.name().starts_with("llvm.masked.load.");
    let loads = module.functions().into_iter().filter(is_load).flat_map(Value::calls);
    loads.for_each(|load| _ = split(load));
}

fn split(load: Value<'_>) -> Option<()> {
    let (&[shuffle], &[.., mask, _]) = (&load.users()[..], &load.arguments()[..]) else {
        return None;
    };
    let element = load.ty().scalar();
    let is_number =
        matches!(element.kind(), TypeKind::Int(8 | 16 | 32 | 64) | TypeKind::Float(..=64));
    (is_number
        && mask.is_constant()
        && shuffle.is(Opcode::ShuffleVector)
        && shuffle.operand(0) == load)
        .then_some(())?;
    let is_loaded = |&lane: &u32| {
        u64::from(lane) < load.ty().len() && mask.member(lane).and_then(Value::as_u64) == Some(1)
    };
    let lanes: Vec<_> = shuffle
        .shuffle_mask()
        .into_iter()
        .map(|lane| lane.filter(is_loaded))
        .collect::<Option<_>>()?;
    (SPARSE * (lanes.len() as u64 - 1) < load.ty().len()).then_some(())?;

    let (builder, size) = (Builder::before(load), load.module().layout().size(element));
    let one =
        |lane| builder.load(element, builder.offset(load.operand(0), u64::from(lane) * size), 1);
    shuffle.replace_with(builder.compose(shuffle.ty(), lanes.into_iter().map(one)));
    load.erase();
    Some(())
}
