//! Spells out, lane by lane, the intrinsics that LLVM's vectoriser makes of a search or a dot product. They come with
//! C that was optimised for the host. Only LLVM's back ends know them, and that for x86 aborts on some from AArch64.
//! The pass runs on the input, and for GPUs again after our own optimiser.
//!
//! ```text
//! before:  %at = call i64 @llvm.experimental.cttz.elts.i64.v2i1(<2 x i1> %found, i1 false)
//! after:   %rest = select i1 %found.1, i64 1, i64 2
//!          %at = select i1 %found.0, i64 0, i64 %rest
//! ```

use warpway_llvm::{Builder, Module, Opcode, TypeKind, Value};

use crate::Result;
use crate::analysis::effects::intrinsic_stem;
use crate::ir::{Arithmetic, width};

pub(super) fn expand_vector_idioms(module: &mut Module) -> Result<()> {
    expand_idioms_in(module);
    Ok(())
}

pub(crate) fn expand_idioms_in(module: &Module) {
    for call in module.functions().into_iter().filter(|it| it.is_intrinsic()).flat_map(Value::calls)
    {
        let is_fixed =
            call.arguments().first().is_some_and(|it| it.ty().kind() == TypeKind::Vector);
        let Some(stem) = intrinsic_stem(call).filter(|_| is_fixed) else { continue };
        let builder = Builder::before(call);
        call.replace_with(match stem.trim_start_matches("experimental.") {
            "cttz.elts" => first_set(&builder, call),
            "vector.extract.last.active" => last_active(&builder, call),
            "vector.partial.reduce.add" => partial_sums(&builder, call, Opcode::Add),
            "vector.partial.reduce.fadd" => partial_sums(&builder, call, Opcode::FAdd),
            _ => continue,
        });
    }
}

/// The number of the first lane that is not zero, or else the number of lanes.
fn first_set<'m>(builder: &Builder<'m>, call: Value<'m>) -> Value<'m> {
    let (lanes, number) = (builder.lanes(call.operand(0)), |at| call.ty().constant(at as u64));
    lanes.iter().enumerate().rfold(number(lanes.len()), |rest, (at, &lane)| {
        let is_set = if width(lane.ty()) == 1 { lane } else { builder.is_set(lane) };
        builder.select(is_set, number(at), rest)
    })
}

/// The last lane that the mask chooses, or else the third operand.
fn last_active<'m>(builder: &Builder<'m>, call: Value<'m>) -> Value<'m> {
    let [values, mask] = [0, 1].map(|at| builder.lanes(call.operand(at)));
    let choose = |earlier, (value, is_active)| builder.select(is_active, value, earlier);
    values.into_iter().zip(mask).fold(call.operand(2), choose)
}

/// Adds the lanes of the second operand to those of the first, which has fewer. Which goes to which is left open.
fn partial_sums<'m>(builder: &Builder<'m>, call: Value<'m>, add: Opcode) -> Value<'m> {
    let addends = builder.lanes(call.operand(1));
    addends.chunks(call.ty().len() as usize).fold(call.operand(0), |sums, chunk| {
        builder.binary(add, sums, builder.compose(call.ty(), chunk.iter().copied()))
    })
}
