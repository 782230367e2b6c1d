//! What AIR's functions mean, from the Metal Shading Language Specification, with the names and
//! operands that Apple's compiler gives them.

use warpway_emulator::address::Space;
use warpway_emulator::{Family, Op, Warp};
use warpway_llvm::Metadata;
use warpway_llvm::{Type, TypeKind, Value};

use crate::Result;
use crate::targets::emulate::code::{Address, Register};
use crate::targets::emulate::function::Body;
use crate::targets::emulate::vendor::space;
use crate::targets::emulate::{intrinsics, invalid};

/// Those that do what an intrinsic of LLVM's does, with the kind of number and how many operands.
const ARITHMETIC: [(&str, &str, char, usize); 17] = [
    ("fabs", "fabs", 'f', 1),
    ("floor", "floor", 'f', 1),
    ("ceil", "ceil", 'f', 1),
    ("trunc", "trunc", 'f', 1),
    ("round", "round", 'f', 1),
    ("rint", "rint", 'f', 1),
    ("sqrt", "sqrt", 'f', 1),
    ("fma", "fma", 'f', 3),
    ("fmin", "minnum", 'f', 2),
    ("fmax", "maxnum", 'f', 2),
    ("min.s", "smin", 'i', 2),
    ("max.s", "smax", 'i', 2),
    ("min.u", "umin", 'i', 2),
    ("max.u", "umax", 'i', 2),
    ("popcount", "ctpop", 'i', 1),
    ("clz", "ctlz", 'i', 2),
    ("ctz", "cttz", 'i', 2),
];
const THREADGROUP_MEMORY: u64 = 2;
/// The `c` of [`Op::Fence`].
const ACQUIRE: u32 = 1;
const RELEASE: u32 = 2;

pub(in super::super) fn call<'m>(
    body: &mut Body<'_, 'm>,
    call: Value<'m>,
) -> Result<Vec<Register>> {
    let (name, arguments) = (call.callee().name(), call.arguments());
    let x = arguments.iter().map(|&it| body.scalar(it)).collect::<Result<Vec<_>>>()?;
    let name = name.strip_prefix("air.").unwrap_or_default();
    let is_named = |it: &&(&str, _, char, usize)| {
        name == format!("{}.{}", it.0, spell(call.ty()))
            && spell(call.ty()).starts_with(it.2)
            && x.len() == it.3
    };
    if let Some(&(_, stem, ..)) = ARITHMETIC.iter().find(is_named) {
        let bits = body.widths(call.ty())[0];
        return intrinsics::compute(body, call, stem, bits, bits);
    }
    if name == "mul_hi.u.i64" && call.call_signature().to_string() == "i64 (i64, i64)" {
        let product = body.code.op(Op::Mul, 128, [x[0], x[1]]);
        return Ok(vec![body.code.with(Op::LShr, 128, product, 64u8)]);
    }
    let parts = match name.split_once('.') {
        Some(("atomic", operation)) if operation != "fence" => atomic(body, call, operation, &x),
        Some(("load" | "store", _)) => coherent(body, call, name, &x),
        _ => collective(body, call, name, &x),
    };
    parts.ok_or_else(|| invalid(format!("`{call}` is nothing that this version of AIR has")))
}

fn spell(ty: Type<'_>) -> String {
    if ty.kind() == TypeKind::Float(32) { "f32".into() } else { ty.to_string() }
}

/// Whether the language is 3.2 or later.
fn has_fences(call: Value<'_>) -> bool {
    let version = call.module().named_metadata("air.language_version").pop();
    let part = |index| version.and_then(|it| it.operand(index)).and_then(Metadata::as_u64);
    (part(1), part(2)) >= (Some(3), Some(2))
}

fn collective(
    body: &mut Body<'_, '_>,
    call: Value<'_>,
    name: &str,
    x: &[Register],
) -> Option<Vec<Register>> {
    let constants: Vec<_> = call.arguments().into_iter().map(Value::as_u64).collect();
    let (code, signature) = (&mut body.code, call.call_signature().to_string());
    let operation = match (name, signature.as_str(), &constants[..]) {
        ("atomic.fence", "void (i32, i32, i32)", [Some(0..16), Some(0 | 5), Some(0..=2 | 4)]) => {
            return has_fences(call).then(Vec::new);
        }
        _ if !call.callee().has("convergent") => return None,
        ("wg.barrier", "void (i32, i32)", &[Some(flags), Some(1)]) => {
            let orders = u32::from(flags & THREADGROUP_MEMORY != 0);
            code.effect(Op::Fence, 0, [0, 0, orders * RELEASE]);
            code.op(Op::Barrier, 0, []);
            code.effect(Op::Fence, 0, [0, 0, orders * ACQUIRE]);
            return Some(Vec::new());
        }
        ("simd_shuffle.u.i32", "i32 (i32, i16)", _) => Warp::Shuffle,
        ("simd_ballot.i64", "i64 (i1)", _) => Warp::Ballot,
        _ => return None,
    };
    let all = code.number(u64::MAX);
    let (start, end) = code.list(&[&[all], x].concat());
    Some(vec![code.op(Op::Warp, 64, [operation as u32, start, end])])
}

fn address(pointer: Value<'_>, base: Register, align: u64, wanted: Space) -> Option<Address> {
    let space = space(Family::Metal, pointer.ty()).ok().filter(|&space| space == wanted)?;
    Some(Address { space, base, align: align as u32, offset: 0 })
}

fn coherent(
    body: &mut Body<'_, '_>,
    call: Value<'_>,
    name: &str,
    x: &[Register],
) -> Option<Vec<Register>> {
    let (verb, ty) = match x.len() {
        1 => ("load", call.ty()),
        2 => ("store", call.operand(0).ty()),
        _ => return None,
    };
    let (layout, last) = (&body.symbols.layout, x.len() - 1);
    (name == format!("{verb}.device_coherent.{0}.p1{0}", spell(ty)) && has_fences(call))
        .then_some(())?;
    let at = address(call.operand(last as u32), x[last], layout.size(ty), Space::Global)?;
    if verb == "load" {
        return Some(body.code.load(layout, ty, at));
    }
    body.code.store(layout, ty, at, &x[..1]);
    Some(Vec::new())
}

/// Before version 4.1 of the language there is only the relaxed order, which is 0.
fn atomic(
    body: &mut Body<'_, '_>,
    call: Value<'_>,
    name: &str,
    x: &[Register],
) -> Option<Vec<Register>> {
    let (memory, operation) = name.split_once('.')?;
    let (space, scope) = match memory {
        "global" => (Space::Global, 2),
        "local" if !operation.ends_with("f32") => (Space::Shared, 1),
        _ => return None,
    };
    let (operands, orders) = match operation {
        "load.i32" => (1, 1),
        "cmpxchg.weak.i32" => (3, 2),
        _ => (2, 1),
    };
    let (arguments, word) = (call.arguments(), call.module().int(32));
    let rest = arguments.get(operands..)?.iter().map(|it| it.as_u64());
    let ty = if operands == 1 { call.ty() } else { arguments[operands - 1].ty() };
    let fits = rest.eq([vec![0; orders], vec![scope, 1]].concat().into_iter().map(Some));
    (fits && operation.ends_with(&spell(ty)) && (call.ty() == ty || operation == "store.i32"))
        .then_some(())?;

    let (layout, code) = (&body.symbols.layout, &mut body.code);
    let at = address(arguments[0], x[0], 4, space)?;
    let old = code.load(layout, word, at)[0];
    let new = match operation.strip_suffix(".i32").unwrap_or(operation) {
        "load" => return Some(vec![old]),
        "store" | "xchg" => x[1],
        "cmpxchg.weak" => {
            let slot = address(arguments[1], x[1], 4, Space::Private)?;
            let expected = code.load(layout, word, slot)[0];
            code.store(layout, word, slot, &[old]);
            let matches = code.op(Op::Eq, 32, [old, expected]);
            code.select(matches, x[2], old)
        }
        "add.f32" => code.op(Op::FAdd, 32, [old, x[1]]),
        operation => match operation.split_once('.').filter(|it| matches!(it.1, "s" | "u"))? {
            (extreme @ ("min" | "max"), sign) => {
                intrinsics::extreme(code, &format!("{sign}{extreme}"), 32, old, x[1])
            }
            (name, _) => {
                let all = [
                    ("add", Op::Add),
                    ("sub", Op::Sub),
                    ("and", Op::And),
                    ("or", Op::Or),
                    ("xor", Op::Xor),
                ];
                code.op(all.into_iter().find(|it| it.0 == name)?.1, 32, [old, x[1]])
            }
        },
    };
    code.store(layout, word, at, &[new]);
    Some(Vec::from_iter((!call.ty().is_void()).then_some(old)))
}
