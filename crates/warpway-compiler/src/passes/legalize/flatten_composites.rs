//! Replaces structs, arrays and vectors with their scalars. SPIR-V lacks most vector widths and
//! cannot choose between structs, and a GPU computes one lane at a time anyway.
//!
//! ```text
//! before:  %sum = add <2 x i32> %a, %b
//! after:   %sum.0 = add i32 %a.0, %b.0
//!          %sum.1 = add i32 %a.1, %b.1
//! ```

use warpway_llvm::{Builder, Layout, Module, Opcode, Type, TypeKind, Value, ValueKind};

use super::parts::{Parts, Scheme, split, split_inside};
use super::simplify_addresses::chain;
use crate::Result;
use crate::analysis::addresses::offset_terms;
use crate::analysis::effects::intrinsic_stem;
use crate::ir::{Arithmetic, align_at, width};

type Scalars<'m> = Vec<Value<'m>>;

pub(super) fn flatten_composites(module: &mut Module) -> Result<()> {
    split(module, &Scheme { types, constant, also: |_| false, rewrite })
}

/// The same within some functions, whose signatures and calls stay as they are.
pub(crate) fn flatten_inside(functions: &[Value<'_>]) -> Result<()> {
    split_inside(functions, &Scheme { types, constant, also: |_| false, rewrite })
}

fn is_vector(ty: Type<'_>) -> bool {
    ty.kind() == TypeKind::Vector
}

fn types(ty: Type<'_>) -> Option<Vec<Type<'_>>> {
    let members = || (0..ty.len() as u32).flat_map(|index| leaves(ty.member(index))).collect();
    matches!(ty.kind(), TypeKind::Struct | TypeKind::Array | TypeKind::Vector).then(members)
}

fn leaves(ty: Type<'_>) -> Vec<Type<'_>> {
    types(ty).unwrap_or_else(|| vec![ty])
}

fn constant(value: Value<'_>) -> Scalars<'_> {
    match value.ty().kind() {
        TypeKind::Struct | TypeKind::Array | TypeKind::Vector => (0..value.ty().len() as u32)
            .filter_map(|index| value.member(index))
            .flat_map(constant)
            .collect(),
        _ if value.kind() == ValueKind::Undefined => vec![value.ty().zero()],
        _ => vec![value],
    }
}

fn rewrite<'m>(
    parts: &Parts<'_, 'm>,
    builder: &Builder<'m>,
    instruction: Value<'m>,
) -> Option<Scalars<'m>> {
    let (ty, opcode, layout) =
        (instruction.ty(), instruction.opcode()?, || instruction.module().layout());
    let operand = |index| parts.of(instruction.operand(index));
    let is_lane = |lane: usize, index: Value<'m>| {
        builder.equal(builder.fit(index, 64), index.module().i64(lane as u64))
    };
    let choose = |test: Value<'m>, then, otherwise| {
        test.as_u64().map_or_else(
            || builder.select(test, then, otherwise),
            |it| if it == 1 { then } else { otherwise },
        )
    };
    let is_volatile = || instruction.is_volatile();
    Some(match opcode {
        Opcode::ExtractValue => operand(0)[range(instruction)].to_vec(),
        Opcode::InsertValue => {
            let mut whole = operand(0);
            whole[range(instruction)].copy_from_slice(&operand(1));
            whole
        }
        Opcode::ExtractElement => {
            let pick = |other, (lane, value)| choose(is_lane(lane, operand(1)[0]), value, other);
            vec![operand(0).into_iter().enumerate().fold(ty.zero(), pick)]
        }
        Opcode::InsertElement => {
            let put =
                |(lane, old)| choose(is_lane(lane, operand(2)[0]), instruction.operand(1), old);
            operand(0).into_iter().enumerate().map(put).collect()
        }
        Opcode::ShuffleVector => {
            let lanes = [operand(0), operand(1)].concat();
            instruction
                .shuffle_mask()
                .into_iter()
                .map(|lane| lane.map_or(ty.scalar().zero(), |it| lanes[it as usize]))
                .collect()
        }
        Opcode::BitCast => regroup(builder, &operand(0), ty),
        Opcode::Load => {
            let load = |(offset, ty): (u64, Type<'m>)| {
                let address = builder.offset(instruction.operand(0), offset);
                let loaded =
                    builder.load(in_memory(ty), address, align_at(instruction.align(), offset));
                loaded.set_volatile(is_volatile());
                if is_vector(ty) { regroup(builder, &[loaded], ty) } else { vec![loaded] }
            };
            fields(&layout(), ty, 0).into_iter().flat_map(load).collect()
        }
        Opcode::Store => {
            let mut scalars = operand(0).into_iter();
            for (offset, ty) in fields(&layout(), instruction.operand(0).ty(), 0) {
                let field: Vec<_> = scalars.by_ref().take(leaves(ty).len()).collect();
                let value = regroup(builder, &field, in_memory(ty))[0];
                let address = builder.offset(instruction.operand(1), offset);
                builder
                    .store(value, address, align_at(instruction.align(), offset))
                    .set_volatile(is_volatile());
            }
            Vec::new()
        }
        Opcode::CmpXchg => members(builder, builder.copy(instruction)),
        Opcode::Call => return intrinsic(parts, builder, instruction),
        Opcode::GetElementPtr => {
            let (offset, terms) = offset_terms(&layout(), instruction);
            let address = |at| {
                let terms = terms.iter().map(|&(index, stride)| (lane(parts, index, at), stride));
                chain(builder, lane(parts, instruction.operand(0), at), offset, terms)
            };
            (0..ty.len() as usize).map(address).collect()
        }
        Opcode::AtomicRmw => return None,
        _ if is_vector(ty) => {
            let operands: Vec<_> = instruction.operands().map(|it| parts.of(it)).collect();
            let compute = |at: usize| {
                let lanes: Vec<_> = operands.iter().map(|lanes| lanes[at]).collect();
                match (opcode, &lanes[..]) {
                    (Opcode::ICmp, &[a, b]) => builder.compare(instruction.predicate(), a, b),
                    (Opcode::FCmp, &[a, b]) => {
                        builder.compare_floats(instruction.float_predicate(), a, b)
                    }
                    (Opcode::FNeg, &[a]) => builder.negate_float(a),
                    (_, &[a]) => builder.cast(opcode, a, ty.scalar()),
                    (_, &[a, b]) => builder.binary(opcode, a, b),
                    _ => builder.select(lanes[0], lanes[1], lanes[2]),
                }
            };
            (0..ty.len() as usize).map(compute).collect()
        }
        _ => return None,
    })
}

/// One lane of a vector, or a scalar that stands for all lanes.
fn lane<'m>(parts: &Parts<'_, 'm>, value: Value<'m>, at: usize) -> Value<'m> {
    if is_vector(value.ty()) { parts.of(value)[at] } else { value }
}

fn members<'m>(builder: &Builder<'m>, value: Value<'m>) -> Scalars<'m> {
    match value.ty().kind() {
        TypeKind::Struct => builder.lanes(value),
        _ => vec![value],
    }
}

/// The scalars that an `extractvalue` or `insertvalue` names.
fn range(instruction: Value<'_>) -> std::ops::Range<usize> {
    let (mut ty, mut start) = (instruction.operand(0).ty(), 0);
    for index in instruction.indices() {
        start += (0..index).map(|before| leaves(ty.member(before)).len()).sum::<usize>();
        ty = ty.member(index);
    }
    start..start + leaves(ty).len()
}

/// What can be accessed alone, by offset: scalars, and vectors whose lanes are not whole bytes.
fn fields<'m>(layout: &Layout, ty: Type<'m>, start: u64) -> Vec<(u64, Type<'m>)> {
    let is_packed = is_vector(ty) && u64::from(width(ty.scalar())) != 8 * layout.size(ty.scalar());
    if is_packed || types(ty).is_none() {
        return vec![(start, ty)];
    }
    (0..ty.len() as u32)
        .flat_map(|index| fields(layout, ty.member(index), start + layout.offset(ty, index)))
        .collect()
}

fn in_memory(field: Type<'_>) -> Type<'_> {
    if is_vector(field) {
        field.module().int(field.len() as u32 * width(field.scalar()))
    } else {
        field
    }
}

/// The same bits as lanes of `ty`.
fn regroup<'m>(builder: &Builder<'m>, from: &[Value<'m>], ty: Type<'m>) -> Scalars<'m> {
    if from[0].ty() == ty.scalar() {
        return from.to_vec();
    }
    let (old, new) = (width(from[0].ty()), width(ty.scalar()));
    let gather = |start: u32| {
        let piece = |lane: u32| {
            let (bits, distance) =
                (builder.bits_of(from[lane as usize]), i64::from(lane * old) - i64::from(start));
            builder.shift(builder.fit(builder.shift(bits, distance.min(0)), new), distance.max(0))
        };
        let bits = (start / old..(start + new).div_ceil(old))
            .map(piece)
            .reduce(|low, high| builder.or(low, high));
        builder.with_bits(bits.expect("a lane has bits"), ty.scalar())
    };
    (0..ty.len().max(1) as u32).map(|lane| gather(lane * new)).collect()
}

fn intrinsic<'m>(
    parts: &Parts<'_, 'm>,
    builder: &Builder<'m>,
    call: Value<'m>,
) -> Option<Scalars<'m>> {
    let (name, arguments, ty) = (intrinsic_stem(call)?, call.arguments(), call.ty());
    if let Some(operation) = name.strip_prefix("vector.reduce.") {
        let combine = |a, b| match operation {
            "add" => builder.add(a, b),
            "mul" => builder.mul(a, b),
            "and" => builder.and(a, b),
            "or" => builder.or(a, b),
            "xor" => builder.xor(a, b),
            "fadd" => builder.binary(Opcode::FAdd, a, b),
            "fmul" => builder.binary(Opcode::FMul, a, b),
            "fmin" | "fmax" => builder.intrinsic(&format!("{}num", &operation[1..]), &[a, b]),
            _ => builder.intrinsic(operation.trim_start_matches('f'), &[a, b]),
        };
        return Some(vec![arguments.into_iter().flat_map(|it| parts.of(it)).reduce(combine)?]);
    }
    if ty.is_void()
        || ["masked.", "vector.", "vp.", "experimental.", "matrix."]
            .iter()
            .any(|it| name.starts_with(it))
    {
        return None;
    }
    if !ty.any(&is_vector) {
        let is_plain = arguments.iter().all(|argument| types(argument.ty()).is_none());
        return is_plain.then(|| members(builder, builder.copy(call)));
    }
    // The name of the scalar form has `i32` where this has `v4i32`.
    let full_name = call.callee().name();
    let scalar_name = full_name.split('.').map(|part| match part.strip_prefix('v') {
        Some(rest) if rest.starts_with(|c: char| c.is_ascii_digit()) => {
            rest.trim_start_matches(|c: char| c.is_ascii_digit())
        }
        _ => part,
    });
    let scalar_name = scalar_name.collect::<Vec<_>>().join(".");
    let (result, lanes) = match is_vector(ty) {
        true => (ty.scalar(), ty.len()),
        false => (
            call.module().struct_of(&[0, 1].map(|index| ty.member(index).scalar())),
            ty.member(0).len(),
        ),
    };
    let compute = |at| {
        let arguments: Vec<_> =
            arguments.iter().map(|&argument| lane(parts, argument, at)).collect();
        members(builder, builder.call_named(&scalar_name, result, &arguments))
    };
    let results: Vec<_> = (0..lanes as usize).map(compute).collect();
    let lanes_of = |member| results.iter().map(move |lane| lane[member]);
    Some((0..results[0].len()).flat_map(lanes_of).collect())
}
