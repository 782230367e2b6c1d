//! Instructions and builtin variables as calls of OpenCL C's functions, by the shared table.

use rspirv::spirv::{BuiltIn, Op, Scope, StorageClass};
use warpway_typed::mangle::{CType, mangle};

use super::Reader;
use super::calls::Argument;
use super::error::{Result, invalid, unsupported};
use super::types::{Kind, Type};
use super::values::Value;
use crate::Environment;
use crate::builtins::{
    self, Access, Class, FENCE_SHIFTS, Guard, Holds, ORDER_BITS, ORDERS, Order, Parameter, Returns,
    Row, SCOPES, Slot, Target, VARIABLES,
};
use crate::grammar::Operation;

fn variable(which: BuiltIn) -> Result<(&'static str, Holds)> {
    let known = VARIABLES.iter().find(|it| it.0 == which).map(|it| (it.1, it.2));
    known.map_or_else(|| unsupported(format!("the builtin {which:?} in a kernel")), Ok)
}

/// The type that a row's other types follow from.
fn data<'t>(row: &Row, operands: &'t [Value], result: &'t Type) -> &'t Type {
    row.data().map_or(result, |(operand, _)| &operands[operand].ty)
}

fn fits(row: &Row, operands: &[Value], result: &Type) -> bool {
    let fits = |(slot, operand): (&Slot, &Value)| {
        let bits = operand.as_bits().map(|it| it as u32);
        match *slot {
            Slot::Is(number) | Slot::Literal(number) => bits == Some(number),
            Slot::One => operand.as_bits() == Some(1),
            Slot::Device => bits
                .is_some_and(|it| (Scope::Device as u32..=Scope::Invocation as u32).contains(&it)),
            Slot::Ordered(order) | Slot::Fence(Order::Is(order)) => {
                bits.is_some_and(|it| it & ORDER_BITS == order)
            }
            Slot::Gather(_, count) => operand.ty.lanes() == count,
            Slot::Argument(_, Parameter::Pointer(Access::Volatile, _)) => {
                matches!(operand.ty.space(), Some(1 | 3))
            }
            Slot::Argument(_, Parameter::Handle(handle)) => operand.ty.handle() == Some(handle),
            _ => true,
        }
    };
    row.operands.len() == operands.len()
        && row.operands.iter().zip(operands).all(fits)
        && match row.guard {
            Guard::None => true,
            Guard::Bits(bits) => data(row, operands, result).bits() == Some(bits),
            Guard::Lanes(lanes) => data(row, operands, result).lanes() == lanes,
        }
}

impl Reader<'_> {
    /// Nothing, if OpenCL C has no function for these operands. `element` is what untyped pointers
    /// point to.
    pub(super) fn builtin(
        &mut self,
        operation: Operation,
        operands: &[Value],
        ty: &Type,
        element: Option<&Type>,
    ) -> Result<Option<Value>> {
        let takes_legacy = self.options.environment == Environment::OpenCl12;
        if takes_legacy && let Some(value) = self.legacy_access(operation, operands, ty)? {
            return Ok(Some(value));
        }
        let mut rows =
            builtins::rows_for(operation).iter().filter(|it| takes_legacy || !it.is_legacy);
        let Some(row) = rows.find(|row| fits(row, operands, ty)) else {
            let op = match operation {
                Operation::Core(Op::AtomicIIncrement) if ty.is_int() => Op::AtomicIAdd,
                Operation::Core(Op::AtomicIDecrement) if ty.is_int() => Op::AtomicISub,
                _ => return Ok(None),
            };
            return self.builtin(
                Operation::Core(op),
                &[operands, &[Value::number(ty, 1)]].concat(),
                ty,
                None,
            );
        };
        let (data, mut arguments, mut found) = (data(row, operands, ty), Vec::new(), None);
        for (&slot, operand) in row.operands.iter().zip(operands) {
            match slot {
                Slot::Argument(index, parameter) => {
                    let argument = self.argument(row, parameter, operand, data, element)?;
                    found =
                        found.or((parameter == Parameter::Expected).then(|| argument.0.clone()));
                    arguments.push((index, argument));
                }
                Slot::Gather(first, _) => {
                    let is_subgroup = operands[0].as_bits() == Some(Scope::Subgroup as u128);
                    let wanted = if is_subgroup { Type::int(32) } else { self.size_type() };
                    for (index, lane) in (first..).zip(self.members(operand)?) {
                        arguments.push((
                            index,
                            (self.resize(&lane, &wanted, false)?, self.c_type(&wanted, false)),
                        ));
                    }
                }
                Slot::Fence(order) => {
                    arguments
                        .push((0, (self.fence_flags(operand)?, self.c_type(&operand.ty, false))));
                    if let Order::Argument(index) = order {
                        arguments.push((
                            index,
                            self.argument(row, Parameter::Order, operand, data, None)?,
                        ));
                    }
                }
                _ => {}
            }
        }
        arguments.sort_by_key(|it| it.0);
        let arguments: Vec<_> = arguments.into_iter().map(|it| it.1).collect();
        let result = match row.result {
            _ if found.is_some() => Type::int(1),
            Returns::Flag if ty.lanes() > 1 => ty.with_scalar(Type::int(data.bits().unwrap_or(32))),
            Returns::Flag => Type::int(32),
            _ => ty.clone(),
        };
        let Some(value) = self.call_opencl(&row.name, &result, &arguments)? else {
            return Ok(None);
        };
        let value = match (found, row.result) {
            (Some(found), _) => self.load(ty, &found),
            (_, Returns::Flag) => self.compare("ne", &value, &Value::zero(&result)),
            (_, Returns::From(first)) => self.binary_with("sub", &value, first.into()),
            (_, Returns::Fence) => self.binary_with("shl", &value, FENCE_SHIFTS[0].1.into()),
            _ => Ok(value),
        };
        value.map(Some)
    }

    /// OpenCL C 1.2 loads by adding zero, and stores by exchanging.
    fn legacy_access(
        &mut self,
        operation: Operation,
        operands: &[Value],
        ty: &Type,
    ) -> Result<Option<Value>> {
        let (op, operands) = match operation {
            Operation::Core(Op::AtomicLoad) => {
                (Op::AtomicIAdd, [operands, &[Value::zero(ty)]].concat())
            }
            Operation::Core(Op::AtomicStore) => (Op::AtomicExchange, operands.to_vec()),
            _ => return Ok(None),
        };
        let (operation, data) = (Operation::Core(op), &operands[operands.len() - 1].ty);
        let is_legacy = |row: &&Row| row.is_legacy && fits(row, &operands, data);
        if !data.is_int() || !builtins::rows_for(operation).iter().any(is_legacy) {
            return Ok(None);
        }
        let old = self.builtin(operation, &operands, data, None)?;
        Ok(old.map(|old| if ty.is_void() { Value::undefined(ty) } else { old }))
    }

    fn argument(
        &mut self,
        row: &Row,
        parameter: Parameter,
        operand: &Value,
        data: &Type,
        element: Option<&Type>,
    ) -> Result<Argument> {
        let signed = row.class != Class::Unsigned;
        let (access, target, pointer) = match parameter {
            Parameter::Data | Parameter::Handle(_) => {
                return Ok(self.typed(operand.clone(), signed));
            }
            Parameter::Signed => return Ok(self.typed(operand.clone(), true)),
            Parameter::Unsigned => return Ok(self.typed(operand.clone(), false)),
            Parameter::Flag => {
                let flag = self.resize(operand, &operand.ty.with_scalar(Type::int(32)), false)?;
                return Ok(self.typed(flag, true));
            }
            Parameter::Scope => {
                return Ok((self.look_up(operand, &SCOPES)?, CType::Named("memory_scope".into())));
            }
            Parameter::Order => {
                let bits = self.binary_with("and", operand, ORDER_BITS.into())?;
                return Ok((self.look_up(&bits, &ORDERS)?, CType::Named("memory_order".into())));
            }
            Parameter::Expected => (Access::Plain, Target::Data, self.spill(operand)?),
            Parameter::Pointer(access, target) => (access, target, operand.clone()),
        };
        let is_generic = access == Access::Atomic || parameter == Parameter::Expected;
        let pointer = if is_generic { self.generic(&pointer)? } else { pointer };
        let pointee = match target {
            Target::Data => self.c_type(data, signed),
            Target::Lane => self.c_type(data.scalar(), signed),
            Target::Half => CType::Float(16),
            Target::Ints => self.c_type(&data.with_scalar(Type::int(32)), true),
            Target::Void => CType::Void,
            Target::Handle(handle) => CType::Named(handle.mangled_name()),
            Target::Declared => {
                let declared = element.cloned().or(self.pointee(&pointer.ty)?);
                self.c_type(&declared.unwrap_or(Type::int(8)), signed)
            }
        };
        let pointee =
            if access == Access::Atomic { CType::Atomic(pointee.into()) } else { pointee };
        let Some(space) = pointer.ty.space() else { return invalid("an operand is not a pointer") };
        let is_volatile = matches!(access, Access::Volatile | Access::Atomic);
        Ok((pointer, pointee.pointer(space, access == Access::Const, is_volatile)))
    }

    pub(super) fn typed(&self, value: Value, signed: bool) -> Argument {
        let ty = self.c_type(&value.ty, signed);
        (value, ty)
    }

    pub(super) fn generic(&mut self, pointer: &Value) -> Result<Value> {
        self.cast_pointer(pointer, &self.pointer_type(StorageClass::Generic, None)?)
    }

    /// OpenCL C's number for one of SPIR-V's.
    fn look_up(&mut self, key: &Value, pairs: &[(u32, u32)]) -> Result<Value> {
        let key = self.resize(key, &Type::int(32), false)?;
        pairs[1..].iter().try_fold(Value::word(pairs[0].0), |otherwise, &(number, spirv)| {
            let is_it = self.compare("eq", &key, &Value::word(spirv))?;
            self.select(&is_it, &Value::word(number), &otherwise)
        })
    }

    fn fence_flags(&mut self, semantics: &Value) -> Result<Value> {
        let part = |(mask, shift): (u32, u32)| {
            let shifted = self.binary_with("lshr", semantics, shift.into())?;
            self.binary_with("and", &shifted, mask.into())
        };
        let parts = FENCE_SHIFTS.into_iter().map(part).collect::<Result<_>>()?;
        self.reduce("or", parts)
    }

    pub(super) fn builtin_type(&self, which: BuiltIn) -> Result<Type> {
        Ok(match variable(which)?.1 {
            Holds::Sizes(_) => self.size_type().vector(3),
            Holds::Size => self.size_type(),
            Holds::Uint => Type::int(32),
            Holds::Mask => Type::int(32).vector(4),
        })
    }

    /// Loads a `ty` from a builtin variable, starting at a lane.
    pub(super) fn read_builtin(
        &mut self,
        which: BuiltIn,
        first: Option<Value>,
        ty: &Type,
    ) -> Result<Value> {
        let ((name, holds), own) = (variable(which)?, self.builtin_type(which)?);
        let first = self.resize(&first.unwrap_or(Value::word(0)), &Type::int(32), false)?;
        let has_lanes = matches!(holds, Holds::Sizes(_));
        let index =
            |signed| if has_lanes { vec![CType::Int { bits: 32, signed }] } else { Vec::new() };
        let mut symbol = mangle(name, &index(false));
        if self.options.environment == Environment::SpirvIr || self.defined.contains(&symbol) {
            symbol = mangle(&format!("__spirv_BuiltIn{which:?}"), &index(true));
        }
        let ints = match ty.kind {
            Kind::Array(_, count @ ..=4) => ty.member(0)?.vector(count as u32),
            _ => ty.clone(),
        };
        if !has_lanes {
            let mut whole = self.call_symbol(&symbol, &own, &[])?;
            if own.lanes() > ty.lanes() {
                whole = super::build::emit!(self, own.scalar(), "extractelement {whole}, {first}")?;
            }
            return self.resize(&whole, ty, false);
        }
        let mut lanes = Vec::new();
        for lane in 0..ints.lanes() {
            let dimension = self.binary_with("add", &first, lane.into())?;
            let size = self.call_symbol(&symbol, own.scalar(), &[dimension])?;
            lanes.push(self.resize(&size, ints.scalar(), false)?);
        }
        self.compose(ty, lanes)
    }
}
