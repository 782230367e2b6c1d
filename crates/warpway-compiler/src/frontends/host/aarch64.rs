//! Spells the NEON intrinsics that have an exact equal in portable IR. Most of `arm_neon.h` is
//! portable IR already; what is left after this is refused by name.
//!
//! ```text
//! before:  %sum = call <4 x i32> @llvm.aarch64.neon.sqadd.v4i32(<4 x i32> %a, <4 x i32> %b)
//! after:   %sum = call <4 x i32> @llvm.sadd.sat.v4i32(<4 x i32> %a, <4 x i32> %b)
//! ```

use warpway_llvm::{Builder, Module, Opcode, Predicate, TypeKind, Value};

use crate::ir::Arithmetic;

/// Operations lane by lane, with two operands of the result's type.
const RENAMED: [(&str, &str); 10] = [
    ("smax", "smax"),
    ("smin", "smin"),
    ("umax", "umax"),
    ("umin", "umin"),
    ("sqadd", "sadd.sat"),
    ("uqadd", "uadd.sat"),
    ("sqsub", "ssub.sat"),
    ("uqsub", "usub.sat"),
    ("fmax", "maximum"),
    ("fmin", "minimum"),
];

/// Operations across the lanes of integers.
const REDUCED: [(&str, &str); 6] = [
    ("saddv", "add"),
    ("uaddv", "add"),
    ("smaxv", "smax"),
    ("sminv", "smin"),
    ("umaxv", "umax"),
    ("uminv", "umin"),
];

pub(super) fn translate(module: &Module) {
    for intrinsic in module.functions().into_iter().filter(|it| it.is_intrinsic()) {
        let name = intrinsic.name();
        let Some(rest) = name.strip_prefix("llvm.aarch64.neon.") else { continue };
        let stem = rest.split('.').next().unwrap_or(rest);
        for call in intrinsic.calls().into_iter().filter(|call| call.is(Opcode::Call)) {
            if let Some(value) = portable(call, stem) {
                call.replace_with(value);
            }
        }
    }
}

fn portable<'m>(call: Value<'m>, stem: &str) -> Option<Value<'m>> {
    let (module, builder, ty) = (call.module(), Builder::before(call), call.ty());
    let (arguments, signed) = (call.arguments(), stem.starts_with('s'));
    let apply = |name: &str, operands: &[Value<'m>]| {
        builder.call(module.intrinsic(&format!("llvm.{name}"), &[operands[0].ty()]), operands)
    };
    let find = |table: &[(&str, &'static str)]| table.iter().find(|it| it.0 == stem).map(|it| it.1);
    let lanes = |vector: Value<'m>| -> Vec<_> {
        (0..vector.ty().len() as u32).map(|lane| builder.extract(vector, lane)).collect()
    };
    let is_float = matches!(ty.scalar().kind(), TypeKind::Float(_));
    let pairwise = |all: Vec<Value<'m>>| -> Vec<_> {
        let add = if is_float { Opcode::FAdd } else { Opcode::Add };
        all.as_chunks().0.iter().map(|&[a, b]| builder.binary(add, a, b)).collect()
    };
    let width = |value: warpway_llvm::Type<'m>| module.layout().size(value.scalar());
    let widen = |value| builder.cast(if signed { Opcode::SExt } else { Opcode::ZExt }, value, ty);
    let first = arguments.first()?.ty();
    let is_vector = first.kind() == TypeKind::Vector && first.len().is_power_of_two();
    let is_plain = matches!(ty.scalar().kind(), TypeKind::Int(_) | TypeKind::Float(_));
    if !is_plain || is_float != stem.starts_with('f') && !stem.starts_with("fcvtz") {
        return None;
    }
    Some(match (stem, &arguments[..]) {
        (_, [_, _]) if find(&RENAMED).is_some() => apply(find(&RENAMED)?, &arguments),
        (_, &[all]) if is_vector && ty.len() == 0 && find(&REDUCED).is_some() => {
            matches!(first.scalar().kind(), TypeKind::Int(_)).then_some(())?;
            let combine = |a, b| match find(&REDUCED) {
                Some(name @ ("smax" | "smin" | "umax" | "umin")) => apply(name, &[a, b]),
                _ => builder.add(a, b),
            };
            builder.resize(lanes(all).into_iter().reduce(combine)?, ty, signed)
        }
        ("abs", &[x]) => apply("abs", &[x, module.bool(false)]),
        ("sabd" | "uabd", &[a, b]) => {
            let is_less =
                builder.compare(if signed { Predicate::Slt } else { Predicate::Ult }, a, b);
            let [down, up] = [(b, a), (a, b)].map(|(a, b)| builder.sub(a, b));
            builder.select(is_less, down, up)
        }
        ("fabd", &[a, b]) => apply("fabs", &[builder.binary(Opcode::FSub, a, b)]),
        ("smull" | "umull", &[a, b]) if width(first) < width(ty) => builder.mul(widen(a), widen(b)),
        ("addp" | "faddp", &[a, b]) if is_vector => {
            builder.compose(ty, pairwise([lanes(a), lanes(b)].concat()))
        }
        // Neighbours are added first, then their sums.
        ("faddv", &[all]) if is_vector && first.scalar() == ty => {
            (0..first.len().ilog2()).fold(lanes(all), |sums, _| pairwise(sums))[0]
        }
        ("fcvtzs" | "fcvtzu", &[x]) if !is_float && first.len() == ty.len() => {
            let name = if stem == "fcvtzs" { "llvm.fptosi.sat" } else { "llvm.fptoui.sat" };
            builder.call(module.intrinsic(name, &[ty, first]), &[x])
        }
        _ => return None,
    })
}
