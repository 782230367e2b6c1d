//! LLVM's operations on the bits of constants, for which it has no constant expressions.
//!
//! Each gives zero where the result is undefined, and nothing for an operation that it lacks.

use super::types::Type;
use super::values::Value;
use crate::floats::{from_double, to_double};

/// Applies `operation` to each lane of constant operands, with the first one's width.
pub(super) fn lanewise(
    ty: &Type,
    operands: &[&Value],
    operation: impl Fn(&[u128], u32) -> Option<u128>,
) -> Option<Value> {
    if !operands.iter().all(|it| it.is_constant() && it.ty.lanes() == ty.lanes()) {
        return None;
    }
    let width = operands[0].ty.bits().filter(|_| ty.bits().is_some())?;
    let lane = |index: u32| {
        let bits = |it: &&Value| it.as_bits().or_else(|| it.member(index.into())?.as_bits());
        let bits: Vec<_> = operands.iter().map(bits).collect::<Option<_>>()?;
        Some(Value::number(ty.scalar(), operation(&bits, width)?))
    };
    match ty.lanes() {
        1 => lane(0),
        count => Some(Value::composite(ty, (0..count).map(lane).collect::<Option<_>>()?)),
    }
}

fn signed(bits: u128, width: u32) -> i128 {
    (bits as i128) << (128 - width) >> (128 - width)
}

pub(super) fn integers(name: &str, left: u128, right: u128, width: u32) -> Option<u128> {
    let (a, b) = (signed(left, width), signed(right, width));
    Some(match name {
        "add" => left.wrapping_add(right),
        "sub" => left.wrapping_sub(right),
        "mul" => left.wrapping_mul(right),
        "udiv" => left.checked_div(right).unwrap_or(0),
        "urem" => left.checked_rem(right).unwrap_or(0),
        "sdiv" => a.checked_div(b).unwrap_or(0) as u128,
        "srem" => a.checked_rem(b).unwrap_or(0) as u128,
        "and" => left & right,
        "or" => left | right,
        "xor" => left ^ right,
        "shl" | "lshr" | "ashr" if right >= width.into() => 0,
        "shl" => left << right,
        "lshr" => left >> right,
        "ashr" => (a >> right) as u128,
        "eq" => (left == right).into(),
        "ne" => (left != right).into(),
        "ult" => (left < right).into(),
        "ule" => (left <= right).into(),
        "ugt" => (left > right).into(),
        "uge" => (left >= right).into(),
        "slt" => (a < b).into(),
        "sle" => (a <= b).into(),
        "sgt" => (a > b).into(),
        "sge" => (a >= b).into(),
        _ => return None,
    })
}

/// A double is so much wider than the others that rounding twice gives the same as rounding once.
pub(super) fn floats(name: &str, left: u128, right: u128, width: u32) -> Option<u128> {
    let (a, b) = (to_double(left as u64, width), to_double(right as u64, width));
    let result = match name {
        "fadd" => a + b,
        "fsub" => a - b,
        "fmul" => a * b,
        "fdiv" => a / b,
        "frem" => a % b,
        _ if a.is_nan() || b.is_nan() => return Some(name.starts_with('u').into()),
        _ => {
            let holds = match &name[1..] {
                "eq" => a == b,
                "ne" => a != b,
                "lt" => a < b,
                "le" => a <= b,
                "gt" => a > b,
                "ge" => a >= b,
                _ => name == "ord",
            };
            return Some(holds.into());
        }
    };
    Some(from_double(result, width).into())
}

pub(super) fn cast(name: &str, bits: u128, from: u32, to: u32) -> Option<u128> {
    let float = || to_double(bits as u64, from);
    Some(match name {
        "trunc" | "zext" => bits,
        "bitcast" if from == to => bits,
        "sext" => signed(bits, from) as u128,
        "fpext" | "fptrunc" => from_double(float(), to).into(),
        "fptoui" => float() as u128,
        "fptosi" => float() as i128 as u128,
        "uitofp" if to == 32 => (bits as f32).to_bits().into(),
        "sitofp" if to == 32 => (signed(bits, from) as f32).to_bits().into(),
        "uitofp" => from_double(bits as f64, to).into(),
        "sitofp" => from_double(signed(bits, from) as f64, to).into(),
        _ => return None,
    })
}
