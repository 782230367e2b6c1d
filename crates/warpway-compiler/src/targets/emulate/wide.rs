//! Integers of more than 128 bits, which the optimiser makes of arrays and vectors.

use warpway_emulator::Op;
use warpway_llvm::{Opcode, Value};

use super::code::{Code, Register, mask};
use super::function::{Body, comparison, namesake};
use super::unsupported;
use crate::Result;

pub(super) fn compute<'m>(
    body: &mut Body<'_, 'm>,
    it: Value<'m>,
    opcode: Opcode,
) -> Result<Vec<Register>> {
    use Opcode::*;
    let last = it.operands().last().expect("it has operands");
    let (a, b) = (body.parts(it.operand(0))?, body.parts(last)?);
    let (from, to) = (body.widths(it.operand(0).ty()), body.widths(it.ty()));
    let code = &mut body.code;
    Ok(match (opcode, namesake(opcode)) {
        (Trunc | ZExt, _) => code.regroup(&a, &from, &to, 0),
        (SExt, _) => with_sign(code, &a, &from, &to, 0),
        (And | Or | Xor, Some(op)) => {
            (0..a.len()).map(|at| code.op(op, to[at], [a[at], b[at]])).collect()
        }
        (Add, _) => add(code, &a, &b, &to, 0),
        (Sub, _) => {
            let inverse: Vec<_> =
                (0..b.len()).map(|at| code.with(Op::Xor, to[at], b[at], mask(to[at]))).collect();
            add(code, &a, &inverse, &to, 1)
        }
        (Mul, _) => multiply(code, &a, &b, &to),
        (Shl | LShr | AShr, _) => {
            // By each power of two in the amount.
            let steps = 0..=(64 * to.len()).ilog2();
            steps.fold(a, |value, power| {
                let shifted = match opcode {
                    Shl => code.regroup(&value, &to, &to, -(1 << power)),
                    LShr => code.regroup(&value, &to, &to, 1 << power),
                    _ => with_sign(code, &value, &to, &to, 1 << power),
                };
                let wanted = code.with(Op::And, 64, b[0], 1u64 << power);
                let pairs = shifted.into_iter().zip(value);
                pairs.map(|(new, old)| code.select(wanted, new, old)).collect()
            })
        }
        (ICmp, _) => {
            let ((op, [left, right]), sides) = (comparison(it.predicate()), [a, b]);
            let unsigned = match op {
                Op::Slt => Op::Ult,
                Op::Sle => Op::Ule,
                _ => op,
            };
            // The highest limbs that differ decide.
            let mut result = None;
            for (at, &bits) in from.iter().enumerate() {
                let pair = [sides[left][at], sides[right][at]];
                let own = code.op(if at + 1 == from.len() { op } else { unsigned }, bits, pair);
                let same = code.op(Op::Eq, bits, pair);
                result = Some(result.map_or(own, |lower| code.select(same, lower, own)));
            }
            Vec::from_iter(result)
        }
        _ => return Err(unsupported(it)),
    })
}

/// As [`Code::regroup`], with copies of the sign above the value.
fn with_sign(
    code: &mut Code,
    parts: &[Register],
    from: &[u8],
    to: &[u8],
    start: i64,
) -> Vec<Register> {
    let negative = code.with(Op::Slt, from[from.len() - 1], parts[parts.len() - 1], 0u8);
    let sign = code.resize(negative, 1, 128, true);
    let parts = [parts, &vec![sign; to.len()]].concat();
    code.regroup(&parts, &[from, &vec![128; to.len()]].concat(), to, start)
}

fn add(code: &mut Code, a: &[Register], b: &[Register], widths: &[u8], carry: u8) -> Vec<Register> {
    let (mut carry, one) = (code.number(carry), code.number(1u8));
    let limb = |at: usize| accumulate(code, a[at], [b[at], one], &mut carry, widths[at]);
    (0..widths.len()).map(limb).collect()
}

fn multiply(code: &mut Code, a: &[Register], b: &[Register], widths: &[u8]) -> Vec<Register> {
    let mut product = vec![code.number(0u8); widths.len()];
    for (row, &factor) in a.iter().enumerate() {
        let mut carry = code.number(0u8);
        for at in row..widths.len() {
            product[at] =
                accumulate(code, product[at], [factor, b[at - row]], &mut carry, widths[at]);
        }
    }
    product
}

/// The low `bits` bits of `sum + x * y + carry`. What lies above 64 bits is the new carry.
fn accumulate(
    code: &mut Code,
    sum: Register,
    [x, y]: [Register; 2],
    carry: &mut Register,
    bits: u8,
) -> Register {
    let sum = code.op(Op::MulAdd, 128, [sum, x, y]);
    let sum = code.op(Op::Add, 128, [sum, *carry]);
    *carry = code.with(Op::LShr, 128, sum, 64u8);
    code.resize(sum, 128, bits, false)
}
