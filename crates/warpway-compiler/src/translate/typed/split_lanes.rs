//! Does lane by lane what an intrinsic does to whole vectors.
//!
//! ```text
//! before:  %sum = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %v)
//! after:   %0 = extractelement <2 x i32> %v, i32 0
//!          %1 = extractelement <2 x i32> %v, i32 1
//!          %sum = add i32 %0, %1
//! ```

use warpway_llvm::{Builder, Opcode, Type, TypeKind, Value};

use crate::ir::{Arithmetic, replace_members};

/// The intrinsics whose lanes are independent, apart from those that end in `.with.overflow`.
const LANEWISE: &str = "abs smin smax umin umax scmp ucmp sadd.sat uadd.sat ssub.sat usub.sat \
    sshl.sat ushl.sat fptosi.sat fptoui.sat lround llround lrint llrint roundeven minimum maximum \
    minimumnum maximumnum is.fpclass ptrmask arithmetic.fence tan asin acos atan atan2 sinh cosh \
    tanh exp10 ldexp frexp modf sincos \
    fabs rint nearbyint round canonicalize sin cos exp exp2 log log2 log10 pow powi bswap ctpop \
    ctlz cttz fshl fshr";

pub(super) fn split_lanes(call: Value<'_>, name: &str) {
    let (builder, callee) = (Builder::before(call), call.callee().name());
    // These names have a digit, at which `name` has been cut.
    let stem = callee.split('.').nth(2).filter(|_| name == "vector");
    if let Some(operation) = name.strip_prefix("vector.reduce.") {
        if let Some(result) = reduce(&builder, operation, call) {
            call.replace_with(result);
        }
    } else if name.ends_with(".with.overflow") || LANEWISE.split(' ').any(|it| it == name) {
        replace_lanes(call, &call_for_each_lane(&builder, call));
    } else if let Some(members) = rearrange(&builder, stem.unwrap_or(name), call) {
        replace_lanes(call, &members);
    }
}

/// The vectors of a result: itself, or the fields of a struct.
fn vectors_of(ty: Type<'_>) -> Vec<Type<'_>> {
    match ty.kind() {
        TypeKind::Struct => (0..ty.len() as u32).map(|index| ty.member(index)).collect(),
        _ => vec![ty],
    }
}

/// `members` has the lanes of each vector of the result.
fn replace_lanes<'m>(call: Value<'m>, members: &[Vec<Value<'m>>]) {
    let builder = Builder::before(call);
    let vectors = vectors_of(call.ty()).into_iter().zip(members);
    let vectors: Vec<_> = vectors.map(|(ty, lanes)| builder.compose(ty, lanes.clone())).collect();
    match call.ty().kind() {
        TypeKind::Struct => replace_members(call, &vectors),
        _ => call.replace_with(vectors[0]),
    }
}

fn call_for_each_lane<'m>(builder: &Builder<'m>, call: Value<'m>) -> Vec<Vec<Value<'m>>> {
    let (module, vectors) = (call.module(), vectors_of(call.ty()));
    let scalars: Vec<_> = vectors.iter().map(|ty| ty.scalar()).collect();
    let result = if scalars.len() > 1 { module.struct_of(&scalars) } else { scalars[0] };
    // `llvm.abs.v4i32` becomes `llvm.abs.i32`.
    let (name, prefix) = (call.callee().name(), format!(".v{}", vectors[0].len()));
    let name = name.replace(&prefix, ".");
    let mut members = vec![Vec::new(); vectors.len()];
    for lane in 0..vectors[0].len() as u32 {
        let pick = |it: Value<'m>| match it.ty().kind() {
            TypeKind::Vector => builder.extract(it, lane),
            _ => it,
        };
        let arguments: Vec<_> = call.arguments().into_iter().map(pick).collect();
        let value = builder.call_named(&name, result, &arguments);
        for (index, member) in (0..).zip(&mut members) {
            member.push(if scalars.len() > 1 { builder.extract(value, index) } else { value });
        }
    }
    members
}

/// Combines the lanes in order, which is one of the orders that every reduction allows.
fn reduce<'m>(builder: &Builder<'m>, operation: &str, call: Value<'m>) -> Option<Value<'m>> {
    let (opcode, stem) = match operation {
        "add" => (Some(Opcode::Add), ""),
        "mul" => (Some(Opcode::Mul), ""),
        "and" => (Some(Opcode::And), ""),
        "or" => (Some(Opcode::Or), ""),
        "xor" => (Some(Opcode::Xor), ""),
        "fadd" => (Some(Opcode::FAdd), ""),
        "fmul" => (Some(Opcode::FMul), ""),
        "smin" | "smax" | "umin" | "umax" => (None, operation),
        "fmin" => (None, "minnum"),
        "fmax" => (None, "maxnum"),
        "fminimum" | "fmaximum" => (None, &operation[1..]),
        _ => return None,
    };
    let mut values = call.arguments();
    let vector = values.pop()?;
    values.into_iter().chain(builder.lanes(vector)).reduce(|a, b| match opcode {
        Some(opcode) => builder.binary(opcode, a, b),
        None => builder.intrinsic(stem, &[a, b]),
    })
}

/// The lanes of each result of an intrinsic that only moves them.
fn rearrange<'m>(
    builder: &Builder<'m>,
    name: &str,
    call: Value<'m>,
) -> Option<Vec<Vec<Value<'m>>>> {
    let (arguments, ty) = (call.arguments(), call.ty());
    let is_fixed = |ty: Type<'m>| !ty.any(&|it| it.scalar().kind() == TypeKind::Other);
    if !arguments.iter().map(|it| it.ty()).chain([ty]).all(is_fixed) {
        return None;
    }
    let (length, of) = (ty.len() as usize, |index: usize| builder.lanes(arguments[index]));
    let number = |index: usize| usize::try_from(arguments[index].as_u64()?).ok();
    Some(vec![match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "stepvector" => (0..length as u64).map(|lane| ty.scalar().constant(lane)).collect(),
        "vector.reverse" => of(0).into_iter().rev().collect(),
        "vector.extract" => of(0).get(number(1)?..)?.get(..length)?.to_vec(),
        "vector.insert" => {
            let (mut whole, part) = (of(0), of(1));
            whole.get_mut(number(2)?..)?.get_mut(..part.len())?.copy_from_slice(&part);
            whole
        }
        "vector.splice" => {
            let start = arguments[2].as_i64()?.rem_euclid(length as i64) as usize;
            [of(0), of(1)].concat()[start..][..length].to_vec()
        }
        "vector.splice.left" => [of(0), of(1)].concat().get(number(2)?..)?.get(..length)?.to_vec(),
        "vector.splice.right" => {
            [of(0), of(1)].concat()[length.checked_sub(number(2)?)?..][..length].to_vec()
        }
        "interleave" => {
            let all: Vec<_> = (0..arguments.len()).map(of).collect();
            (0..length).map(|lane| all[lane % all.len()][lane / all.len()]).collect()
        }
        "deinterleave" => {
            let all = of(0);
            let member = |first| all.iter().copied().skip(first).step_by(length).collect();
            return Some((0..length).map(member).collect());
        }
        _ => return None,
    }])
}
