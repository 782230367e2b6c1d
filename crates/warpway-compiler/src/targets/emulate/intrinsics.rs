//! What LLVM's own intrinsics mean, from its language reference.

use warpway_emulator::Op;
use warpway_emulator::address::Space;
use warpway_llvm::Value;

use super::code::{Code, Register, mask};
use super::function::Body;
use super::unsupported;
use super::vendor::{self, space};
use crate::Result;

/// Those that only tell the optimiser something.
const HINTS: [&str; 7] = [
    "lifetime.",
    "invariant.",
    "experimental.noalias.scope.decl",
    "sideeffect",
    "donothing",
    "prefetch.",
    "fake.use",
];

pub(super) fn translate<'m>(body: &mut Body<'_, 'm>, call: Value<'m>) -> Result<Vec<Register>> {
    let (name, arguments) = (call.callee().name(), call.arguments());
    let name = name.trim_start_matches("llvm.");
    if HINTS.iter().any(|hint| name.starts_with(hint)) {
        return Ok(body.code.fresh(body.widths(call.ty()).len()));
    }
    // What follows the name, such as `i32` or `v4f32`, is types.
    let is_type = |word: &&str| word.len() > 1 && word.as_bytes()[1].is_ascii_digit();
    let stem = name.split('.').take_while(|word| !is_type(word)).collect::<Vec<_>>().join(".");
    let parts = arguments.iter().map(|&it| body.parts(it)).collect::<Result<Vec<_>>>()?;
    let all = parts.concat();
    if let Some(result) = vendor::intrinsic(&mut body.code, body.symbols.family, name, &all) {
        return Ok(vec![result]);
    }
    let bits = |ty| body.widths(ty).first().copied().unwrap_or(0);
    let (from, to) = (arguments.first().map_or(0, |it| bits(it.ty())), bits(call.ty()));
    let (code, family) = (&mut body.code, body.symbols.family);
    match stem.as_str() {
        "assume" => code.effect(Op::Assume, 0, [all[0]]),
        "memcpy" | "memmove" | "memcpy.inline" => {
            let (to, from) = (space(family, arguments[0].ty())?, space(family, arguments[1].ty())?);
            code.push(to, Op::Copy, 0, from as u32, [all[0], all[1], all[2]]);
        }
        "memset" | "memset.inline" => {
            code.push(space(family, arguments[0].ty())?, Op::Fill, 0, 0, [all[0], all[1], all[2]]);
        }
        "stacksave" => {
            let top = code.op(Op::StackSave, 64, []);
            return Ok(vec![code.cast(top, Space::Private, space(family, call.ty())?)]);
        }
        "stackrestore" => {
            let top = code.cast(all[0], space(family, arguments[0].ty())?, Space::Private);
            code.effect(Op::StackRestore, 0, [top]);
        }
        _ => return compute(body, call, &stem, from, to),
    }
    Ok(Vec::new())
}

pub(super) fn compute<'m>(
    body: &mut Body<'_, 'm>,
    call: Value<'m>,
    stem: &str,
    from: u8,
    to: u8,
) -> Result<Vec<Register>> {
    let (arguments, mut known) = (call.arguments(), true);
    let mut lane = |code: &mut Code, stem: &str, x: &[Register]| {
        scalar(code, stem, from, to, x).unwrap_or_else(|| {
            known = false;
            0
        })
    };
    let parts = if let Some(step) = stem.strip_prefix("vector.reduce.") {
        let step = match step {
            "fmin" => "minnum",
            "fmax" => "maxnum",
            "fminimum" | "fmaximum" => &step[1..],
            _ => step,
        };
        let mut lanes = Vec::new();
        for &argument in &arguments {
            lanes.extend(body.lanewise(call, &[argument], |_, x| x[0])?);
        }
        Vec::from_iter(lanes.into_iter().reduce(|a, b| lane(&mut body.code, step, &[a, b])))
    } else if let Some(operation) = stem.strip_suffix(".with.overflow") {
        let mut parts =
            body.lanewise(call, &arguments, |code, x| lane(code, &operation[1..], x))?;
        parts.extend(
            body.lanewise(call, &arguments, |code, x| overflows(code, operation, from, x))?,
        );
        parts
    } else {
        body.lanewise(call, &arguments, |code, x| lane(code, stem, x))?
    };
    if known { Ok(parts) } else { Err(unsupported(call.callee().name())) }
}

/// One lane, from operands of `bits` bits to a result of `to`.
fn scalar(code: &mut Code, stem: &str, bits: u8, to: u8, x: &[Register]) -> Option<Register> {
    let (a, b, sign) = (*x.first()?, *x.get(1).unwrap_or(&x[0]), 1u128 << bits.checked_sub(1)?);
    if let Some(op) = plain(stem) {
        return Some(code.op(op, bits, [a, b, to.into()]));
    }
    Some(match stem {
        "expect" | "launder.invariant.group" | "strip.invariant.group" | "arithmetic.fence" => a,
        "umin" | "umax" | "smin" | "smax" => extreme(code, stem, bits, a, b),
        "fma" | "fmuladd" => code.op(Op::Fma, bits, [a, b, x[2]]),
        "fabs" => code.with(Op::And, bits, a, sign - 1),
        "copysign" => {
            let parts = [code.with(Op::And, bits, a, sign - 1), code.with(Op::And, bits, b, sign)];
            code.op(Op::Or, bits, parts)
        }
        "canonicalize" => code.op(Op::FpToFp, bits, [a, a, to.into()]),
        "is.fpclass" => {
            let class = code.op(Op::Class, bits, [a]);
            let tested = code.op(Op::And, 32, [class, b]);
            code.with(Op::Ne, 32, tested, 0u8)
        }
        "abs" => {
            let zero = code.number(0u8);
            let negated = code.op(Op::Sub, bits, [zero, a]);
            extreme(code, "smax", bits, a, negated)
        }
        "ucmp" | "scmp" => {
            let less = if stem == "ucmp" { Op::Ult } else { Op::Slt };
            let sides = [code.op(less, bits, [b, a]), code.op(less, bits, [a, b])];
            code.op(Op::Sub, to, sides)
        }
        "fshl" | "fshr" => {
            let (shift, width) = (code.with(Op::URem, bits, x[2], bits), code.number(bits));
            let rest = code.op(Op::Sub, 32, [width, shift]);
            let (left, right, unshifted) =
                if stem == "fshl" { (shift, rest, a) } else { (rest, shift, b) };
            let halves = [code.op(Op::Shl, bits, [a, left]), code.op(Op::LShr, bits, [b, right])];
            let joined = code.op(Op::Or, bits, halves);
            code.select(shift, joined, unshifted)
        }
        "uadd.sat" | "usub.sat" | "sadd.sat" | "ssub.sat" => {
            let wrapped = code.op(plain(&stem[1..4])?, bits, [a, b]);
            let limit = match stem {
                "uadd.sat" => code.number(mask(bits)),
                "usub.sat" => code.number(0u8),
                _ => {
                    let negative = code.with(Op::LShr, bits, a, bits - 1);
                    code.with(Op::Add, bits, negative, sign - 1)
                }
            };
            let overflows = overflows(code, &stem[..4], bits, x);
            code.select(overflows, limit, wrapped)
        }
        _ => return None,
    })
}

/// The intrinsics, and steps of reductions, that are one instruction.
fn plain(stem: &str) -> Option<Op> {
    Some(match stem {
        "add" => Op::Add,
        "sub" => Op::Sub,
        "mul" => Op::Mul,
        "and" | "ptrmask" => Op::And,
        "or" => Op::Or,
        "xor" => Op::Xor,
        "ctpop" => Op::CtPop,
        "ctlz" => Op::Ctlz,
        "cttz" => Op::Cttz,
        "bswap" => Op::BSwap,
        "bitreverse" => Op::BitReverse,
        "fadd" => Op::FAdd,
        "fmul" => Op::FMul,
        "sqrt" => Op::Sqrt,
        "floor" => Op::Floor,
        "ceil" => Op::Ceil,
        "trunc" => Op::Trunc,
        "round" => Op::Round,
        "rint" | "nearbyint" | "roundeven" => Op::RoundEven,
        "minnum" | "minimumnum" => Op::MinimumNum,
        "maxnum" | "maximumnum" => Op::MaximumNum,
        "minimum" => Op::Minimum,
        "maximum" => Op::Maximum,
        "fptoui.sat" => Op::FpToUi,
        "fptosi.sat" => Op::FpToSi,
        _ => return None,
    })
}

/// `umin`, `umax`, `smin` or `smax`.
pub(super) fn extreme(code: &mut Code, name: &str, bits: u8, a: Register, b: Register) -> Register {
    let less = code.op(if name.starts_with('u') { Op::Ult } else { Op::Slt }, bits, [a, b]);
    if name.ends_with("min") { code.select(less, a, b) } else { code.select(less, b, a) }
}

fn overflows(code: &mut Code, operation: &str, bits: u8, x: &[Register]) -> Register {
    let (a, b) = (x[0], x[1]);
    match operation {
        "umul" => code.op(Op::UMulOverflows, bits, [a, b]),
        "smul" => code.op(Op::SMulOverflows, bits, [a, b]),
        "usub" => code.op(Op::Ult, bits, [a, b]),
        "uadd" => {
            let sum = code.op(Op::Add, bits, [a, b]);
            code.op(Op::Ult, bits, [sum, a])
        }
        // The result has moved the wrong way for the sign of `b`.
        _ => {
            let result = code.op(if operation == "sadd" { Op::Add } else { Op::Sub }, bits, [a, b]);
            let order = if operation == "sadd" { [result, a] } else { [a, result] };
            let signs = [code.op(Op::Slt, bits, order), code.with(Op::Slt, bits, b, 0u8)];
            code.op(Op::Xor, 1, signs)
        }
    }
}
