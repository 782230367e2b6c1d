//! A module that was host IR gets LLVM's own intrinsics and atomics back, since a host has no
//! OpenCL builtins.

use rspirv::spirv::{Op, OpenclStd100Op as Cl};

use super::Reader;
use super::build::emit;
use super::error::Result;
use super::types::Type;
use super::values::Value;
use crate::builtins::{INTRINSICS, ORDER_BITS};
use crate::grammar::Operation;

/// The operations of `atomicrmw`.
const UPDATES: [(&str, Op); 13] = [
    ("xchg", Op::AtomicExchange),
    ("add", Op::AtomicIAdd),
    ("sub", Op::AtomicISub),
    ("and", Op::AtomicAnd),
    ("or", Op::AtomicOr),
    ("xor", Op::AtomicXor),
    ("max", Op::AtomicSMax),
    ("min", Op::AtomicSMin),
    ("umax", Op::AtomicUMax),
    ("umin", Op::AtomicUMin),
    ("fadd", Op::AtomicFAddEXT),
    ("fmax", Op::AtomicFMaxEXT),
    ("fmin", Op::AtomicFMinEXT),
];

fn ordering(semantics: &Value) -> &'static str {
    match semantics.as_bits().map(|it| it as u32 & ORDER_BITS) {
        Some(0) => "monotonic",
        Some(2) => "acquire",
        Some(4) => "release",
        Some(8) => "acq_rel",
        _ => "seq_cst",
    }
}

impl Reader<'_> {
    /// Nothing, if LLVM has nothing for the operation.
    pub(super) fn on_host(
        &mut self,
        operation: Operation,
        operands: &[Value],
        ty: &Type,
    ) -> Result<Option<Value>> {
        let op = match operation {
            Operation::Core(op) => op,
            Operation::Extended(op) => return self.host_function(op, operands, ty),
        };
        let value = match (op, operands) {
            (Op::MemoryBarrier, [_, order]) if ordering(order) == "monotonic" => {
                Ok(Value::undefined(ty))
            }
            (Op::MemoryBarrier, [_, order]) => emit!(self, ty, "fence {}", ordering(order)),
            (Op::AtomicLoad, [pointer, _, order]) => {
                emit!(
                    self,
                    ty,
                    "load atomic {ty}, {pointer} {}, align {}",
                    ordering(order),
                    ty.align
                )
            }
            (Op::AtomicStore, [pointer, _, order, value]) => {
                emit!(
                    self,
                    ty,
                    "store atomic {value}, {pointer} {}, align {}",
                    ordering(order),
                    value.ty.align
                )
            }
            (Op::AtomicCompareExchange, [pointer, _, equal, unequal, value, expected]) => {
                let pair = Type::structure(None, vec![value.ty.clone(), Type::int(1)], false)?;
                let (equal, unequal) = (ordering(equal), ordering(unequal));
                let pair =
                    emit!(self, &pair, "cmpxchg {pointer}, {expected}, {value} {equal} {unequal}")?;
                self.extract(&pair, 0)
            }
            (_, [pointer, _, order, value]) => match UPDATES.iter().find(|it| it.1 == op) {
                Some((name, _)) => emit!(
                    self,
                    &value.ty,
                    "atomicrmw {name} {pointer}, {value} {}",
                    ordering(order)
                ),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        value.map(Some)
    }

    fn host_function(&mut self, op: Cl, operands: &[Value], ty: &Type) -> Result<Option<Value>> {
        let is_all = operands.len() == Operation::Extended(op).operands().len();
        if let (Cl::frexp, [value, pointer]) = (op, operands) {
            let ints = ty.with_scalar(Type::int(32));
            let pair = Type::structure(None, vec![ty.clone(), ints.clone()], false)?;
            let pair =
                self.intrinsic("frexp", &[ty, &ints], &pair, &[value.clone().expect(ty)?])?;
            let exponent = self.extract(&pair, 1)?;
            self.statement(format_args!("store {exponent}, {pointer}"))?;
            return self.extract(&pair, 0).map(Some);
        }
        let has_exponent = matches!(op, Cl::ldexp | Cl::pown);
        let alike = if has_exponent { &operands[..1] } else { operands };
        if !is_all || alike.iter().any(|it| it.ty != *ty) {
            return Ok(None);
        } else if let (Cl::u_mul_hi, Some(bits @ ..=64)) = (op, ty.bits()) {
            let wide = ty.with_scalar(Type::int(2 * bits));
            let factors = [
                self.resize(&operands[0], &wide, false)?,
                self.resize(&operands[1], &wide, false)?,
            ];
            let product = self.binary("mul", &factors[0], &factors[1])?;
            let high = self.binary_with("lshr", &product, bits.into())?;
            return self.resize(&high, ty, false).map(Some);
        }
        let Some((stem, _)) = INTRINSICS.iter().find(|it| it.1 == op) else { return Ok(None) };
        let mut arguments = operands.to_vec();
        if matches!(op, Cl::clz | Cl::ctz) {
            arguments.push(Value::zero(&Type::int(1)));
        }
        // A host's `powi` has one exponent for all lanes.
        if op == Cl::pown && ty.lanes() > 1 {
            let pairs = self.members(&operands[0])?.into_iter().zip(self.members(&operands[1])?);
            let power = |(base, exponent): (Value, Value)| {
                self.intrinsic(
                    stem,
                    &[ty.scalar(), &exponent.ty.clone()],
                    ty.scalar(),
                    &[base, exponent],
                )
            };
            let lanes = pairs.map(power).collect::<Result<_>>()?;
            return self.compose(ty, lanes).map(Some);
        }
        let overloads = if has_exponent { vec![ty, &operands[1].ty] } else { vec![ty] };
        self.intrinsic(stem, &overloads, ty, &arguments).map(Some)
    }
}
