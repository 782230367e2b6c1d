//! Replaces the operations that a back end would leave to the host's libraries with routines of
//! the runtime: math, `frem`, and the division and conversion of wide integers. Traps become
//! faults, `fmuladd` is split, because the host does not fuse it, and fences against signal
//! handlers go, because a device has none.
//!
//! ```text
//! before:  %y = call float @llvm.sin.f32(float %x)
//! after:   %y = call float @__warpway_sinf(float %x)
//! ```

use warpway_llvm::{Builder, Module, Opcode, Type, TypeKind, Value};

use crate::analysis::effects::is_trap;
use crate::ir::{call_routine, fault, map_lanes};

/// Intrinsics that take and return what the C function of the same name does.
const MATH: [&str; 19] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2",
    "exp10", "log", "log2", "log10", "pow", "powi", "ldexp",
];
const TO_INTEGER: [&str; 4] = ["lrint", "llrint", "lround", "llround"];

pub(crate) fn call_runtime(module: &Module) {
    for instruction in module.instructions() {
        if let Some(value) = replacement(instruction) {
            instruction.replace_with(value);
        } else if instruction.is(Opcode::Fence) && instruction.is_single_thread() {
            instruction.erase();
        }
    }
}

fn is_wide(ty: Type<'_>) -> bool {
    matches!(ty.scalar().kind(), TypeKind::Int(65..=128))
}

fn is_float(ty: Type<'_>) -> bool {
    matches!(ty.scalar().kind(), TypeKind::Float(..=64))
}

fn replacement(instruction: Value<'_>) -> Option<Value<'_>> {
    use Opcode::{Call, FRem, FpToSi, FpToUi, SDiv, SRem, SiToFp, UDiv, URem, UiToFp};
    let (ty, opcode) = (instruction.ty(), instruction.opcode()?);
    let source = || instruction.operand(0).ty();
    match opcode {
        FRem if is_float(ty) => {
            Some(each_lane(instruction, |builder, operands| math(builder, "fmod", operands)))
        }
        UDiv | URem | SDiv | SRem if is_wide(ty) => {
            Some(each_lane(instruction, |builder, operands| {
                let routine = [(UDiv, "udivti3"), (URem, "umodti3"), (SDiv, "divti3")]
                    .into_iter()
                    .find(|it| it.0 == opcode);
                let (wide, signed) = (builder.module().int(128), matches!(opcode, SDiv | SRem));
                let operands = [0, 1].map(|at| builder.resize(operands[at], wide, signed));
                let result =
                    call_routine(builder, routine.map_or("modti3", |it| it.1), wide, &operands);
                builder.resize(result, ty.scalar(), false)
            }))
        }
        SiToFp | UiToFp if is_wide(source()) && is_float(ty) => {
            Some(each_lane(instruction, |builder, operands| {
                // What a `half` can hold is exact in a `float`, so it is rounded only once.
                let (module, signed) = (builder.module(), opcode == SiToFp);
                let (via, suffix) = if ty.scalar() == module.double() {
                    (module.double(), "df")
                } else {
                    (module.float(), "sf")
                };
                let routine = format!("float{}ti{suffix}", if signed { "" } else { "un" });
                let wide = builder.resize(operands[0], module.int(128), signed);
                let float = call_routine(builder, &routine, via, &[wide]);
                builder.cast(Opcode::FpTrunc, float, ty.scalar())
            }))
        }
        FpToSi | FpToUi if is_wide(ty) && is_float(source()) => {
            Some(to_wide(instruction, opcode == FpToSi))
        }
        Call => intrinsic(instruction),
        _ => None,
    }
}

fn intrinsic(call: Value<'_>) -> Option<Value<'_>> {
    let name = call.called_function().filter(|callee| callee.is_intrinsic())?.name();
    let (stem, ty) = (name.split('.').nth(1)?, call.ty());
    let takes_float = call.arguments().first().is_some_and(|first| is_float(first.ty()));
    Some(match stem {
        _ if is_trap(call) => fault(&Builder::before(call), "reached a trap", &[]),
        "fmuladd" => {
            let builder = Builder::before(call);
            builder.binary(
                Opcode::FAdd,
                builder.binary(Opcode::FMul, call.operand(0), call.operand(1)),
                call.operand(2),
            )
        }
        _ if !takes_float => return None,
        // The routines saturate to 128 bits, which is the only wide integer that Rust has.
        "fptosi" | "fptoui" if ty.scalar().kind() == TypeKind::Int(128) => {
            to_wide(call, stem == "fptosi")
        }
        _ if MATH.contains(&stem) => {
            each_lane(call, |builder, operands| math(builder, stem, operands))
        }
        _ if TO_INTEGER.contains(&stem) => each_lane(call, |builder, operands| {
            let (x, suffix) = promote(builder, operands[0]);
            let whole =
                call_routine(builder, &format!("{stem}{suffix}"), builder.module().int(64), &[x]);
            builder.resize(whole, ty.scalar(), true)
        }),
        "frexp" | "modf" | "sincos" if ty.member(0).scalar() == ty.member(0) => pair(call, stem),
        _ => return None,
    })
}

fn each_lane<'m>(
    instruction: Value<'m>,
    scalar: impl Fn(&Builder<'m>, &[Value<'m>]) -> Value<'m>,
) -> Value<'m> {
    let builder = Builder::before(instruction);
    let operands = if instruction.is_call() {
        instruction.arguments()
    } else {
        instruction.operands().collect()
    };
    map_lanes(&builder, instruction.ty(), &operands, |operands| scalar(&builder, operands))
}

/// A `half` as a `float`, and the suffix that C's functions have for the type.
fn promote<'m>(builder: &Builder<'m>, x: Value<'m>) -> (Value<'m>, &'static str) {
    match x.ty().kind() {
        TypeKind::Float(64) => (x, ""),
        TypeKind::Float(_) => (builder.cast(Opcode::FpExt, x, builder.module().float()), "f"),
        _ => (builder.resize(x, builder.module().int(32), true), ""),
    }
}

fn math<'m>(builder: &Builder<'m>, name: &str, operands: &[Value<'m>]) -> Value<'m> {
    let (promoted, suffixes): (Vec<_>, Vec<_>) =
        operands.iter().map(|&it| promote(builder, it)).unzip();
    let result =
        call_routine(builder, &format!("{name}{}", suffixes[0]), promoted[0].ty(), &promoted);
    builder.cast(Opcode::FpTrunc, result, operands[0].ty())
}

fn to_wide(instruction: Value<'_>, signed: bool) -> Value<'_> {
    each_lane(instruction, |builder, operands| {
        let (x, suffix) = promote(builder, operands[0]);
        let routine = format!(
            "fix{}{}fti",
            if signed { "" } else { "uns" },
            if suffix.is_empty() { "d" } else { "s" }
        );
        let wide = call_routine(builder, &routine, builder.module().int(128), &[x]);
        builder.resize(wide, instruction.ty().scalar(), false)
    })
}

/// An intrinsic with two results, of which C returns the second through a pointer.
fn pair<'m>(call: Value<'m>, stem: &str) -> Value<'m> {
    let (builder, ty) = (Builder::before(call), call.ty());
    if stem == "sincos" {
        return builder
            .compose(ty, ["sin", "cos"].map(|name| math(&builder, name, &[call.operand(0)])));
    }
    let (x, suffix) = promote(&builder, call.operand(0));
    let second = if stem == "frexp" { call.module().int(32) } else { x.ty() };
    let slot = Builder::at_start(call.parent()).alloca(second, 8);
    let first = call_routine(&builder, &format!("{stem}{suffix}"), x.ty(), &[x, slot]);
    let second = match builder.load(second, slot, 8) {
        exponent if stem == "frexp" => builder.resize(exponent, ty.member(1), true),
        whole => builder.cast(Opcode::FpTrunc, whole, ty.member(1)),
    };
    builder.compose(ty, [builder.cast(Opcode::FpTrunc, first, ty.member(0)), second])
}
