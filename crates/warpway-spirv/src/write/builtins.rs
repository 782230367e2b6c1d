//! Calls of OpenCL C's functions as SPIR-V's instructions, by the shared table.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, FPRoundingMode, Op, OpenclStd100Op as Cl, Scope, Word};
use warpway_llvm::{Place, TypeKind, Value, ValueKind};
use warpway_typed::mangle::{CType, demangle};

use super::atomics::MEMORIES;
use super::module::ids;
use super::spaces::Space;
use super::types::Kind;
use super::values::uncast;
use super::{Held, Result, Writer, refuse};
use crate::builtins::{
    self, CONVERSIONS, Class, FENCE_SHIFTS, Holds, ORDERS, Order, Parameter, ROUNDINGS, Returns,
    Row, SCOPES, Slot, Target, VARIABLES,
};
use crate::grammar::Operation;
use crate::handle::Handle;

/// A call of a function that may be a builtin.
pub(super) struct Call<'a, 'm> {
    pub(super) value: Value<'m>,
    /// Not mangled.
    pub(super) name: &'a str,
    pub(super) arguments: Vec<Value<'m>>,
    /// As many of the parameters' types as the mangled name tells.
    pub(super) types: Vec<CType>,
}

impl Call<'_, '_> {
    fn is_unsigned(&self, index: usize) -> bool {
        self.types.get(index).is_some_and(CType::is_unsigned)
    }

    /// Where the function has an argument, which may follow the address of its result.
    pub(super) fn place(&self, index: usize) -> Place {
        Place::Parameter((index + self.value.arguments().len() - self.arguments.len()) as u32)
    }

    fn kind(&self, index: usize) -> TypeKind {
        self.arguments[index].ty().scalar().kind()
    }

    /// Whether the call has the number and the kinds of arguments that a row is for.
    fn fits(&self, row: &Row) -> bool {
        let fits = |slot: &Slot| match *slot {
            Slot::Argument(index, Parameter::Pointer(..) | Parameter::Expected) => {
                self.arguments[index].ty().is_pointer()
            }
            Slot::Argument(_, Parameter::Data | Parameter::Handle(_)) => true,
            Slot::Argument(index, _) | Slot::Gather(index, _) => {
                matches!(self.kind(index), TypeKind::Int(_))
            }
            _ => true,
        };
        if row.arity() != self.arguments.len() || !row.operands.iter().all(fits) {
            return false;
        }
        let data = row.data().map(|it| it.1);
        let (kind, is_unsigned) = (
            data.map_or(self.value.ty().scalar().kind(), |it| self.kind(it)),
            self.is_unsigned(data.unwrap_or(0)),
        );
        let is_int = matches!(kind, TypeKind::Int(_));
        match (row.class, row.operation) {
            (Class::Any, Operation::Extended(op)) if (op as u32) < Cl::s_abs as u32 => {
                matches!(kind, TypeKind::Float(_))
            }
            (Class::Any, _) => true,
            (Class::Integer, _) => is_int,
            (Class::Signed | Class::Unsigned, _) => {
                is_int && is_unsigned == (row.class == Class::Unsigned)
            }
            (Class::Float, _) => matches!(kind, TypeKind::Float(_)),
        }
    }

    fn has_signs_of(&self, row: &Row) -> bool {
        row.operands.iter().all(|slot| match *slot {
            Slot::Argument(index, sign @ (Parameter::Signed | Parameter::Unsigned)) => {
                self.is_unsigned(index) == (sign == Parameter::Unsigned)
            }
            _ => true,
        })
    }
}

/// What the end of a conversion's name says: whether it saturates, and how it rounds.
pub(super) fn modifiers(name: &str) -> (bool, Option<FPRoundingMode>) {
    let rounding = ROUNDINGS.iter().position(|it| name.ends_with(it));
    (name.contains("_sat"), rounding.and_then(|it| FPRoundingMode::from_u32(it as u32)))
}

impl<'m> Writer<'m> {
    /// Whether a declared function is one that calls turn into instructions, as far as its name says.
    pub(super) fn is_builtin(&self, symbol: &str) -> bool {
        let name = demangle(symbol).map_or(symbol, |it| it.0);
        let is_mangled = name != symbol;
        symbol.starts_with("llvm.")
            || self.is_opencl
                && builtins::rows_named(name).iter().any(|it| it.is_mangled() == is_mangled)
    }

    /// Nothing, if the function is no builtin.
    pub(super) fn builtin(&mut self, value: Value<'m>, symbol: &str) -> Result<Option<Held>> {
        let (name, types) = demangle(symbol).unwrap_or((symbol, Vec::new()));
        let (call, is_mangled) =
            (Call { value, name, arguments: value.arguments(), types }, name != symbol);
        if symbol == "printf" || self.is_opencl && matches!(name, "printf" | "__spirv_ocl_printf") {
            return self.printf(&call);
        } else if !self.is_opencl {
            return Ok(None);
        } else if let Some(rest) = name.strip_prefix("__spirv_") {
            return self.spirv_function(&call, rest);
        }
        let rows = || {
            builtins::rows_named(name)
                .iter()
                .filter(|it| it.is_mangled() == is_mangled && call.fits(it))
        };
        if let Some(row) = rows().find(|it| call.has_signs_of(it)).or_else(|| rows().next()) {
            return self.by_row(&call, row).map(Some);
        }
        match (name, &call.arguments[..]) {
            ("__translate_sampler_initializer", [bits]) => match bits.as_u64() {
                Some(bits) => self.sampler(bits).map(Some),
                None => refuse("a sampler must be made from a constant".into()),
            },
            _ if !is_mangled || name.starts_with("ndrange_") => self.enqueue(&call),
            ("any" | "all", &[signs]) if matches!(call.kind(0), TypeKind::Int(_)) => {
                let signs = self.held(signs).map(|it| self.test(Op::SLessThan, it, 0))?;
                let (flag, ty) = (self.int(1), self.ty(value.ty())?);
                let op = if name == "any" { Op::Any } else { Op::All };
                let result = if signs.ty == flag { signs } else { self.apply(op, flag, &[signs]) };
                Ok(Some(self.resize(result, ty, false)))
            }
            ("atomic_init", &[pointer, initial]) => {
                let initial = self.held(initial)?;
                let pointer = self.pointer_to(pointer, initial.ty)?;
                self.statement(Op::Store, ids(&[pointer.id, initial.id]));
                Ok(Some(initial))
            }
            (_, [_]) if name.starts_with("convert_") => self.conversion(&call),
            _ => match VARIABLES.iter().find(|it| it.1 == name) {
                Some(&(which, _, holds)) => self.read_variable(&call, which, holds),
                None => self.image(&call),
            },
        }
    }

    pub(super) fn read_variable(
        &mut self,
        call: &Call<'_, 'm>,
        which: rspirv::spirv::BuiltIn,
        holds: Holds,
    ) -> Result<Option<Held>> {
        let ty = self.ty(call.value.ty())?;
        let lanes = if holds == Holds::Mask { 4 } else { 1 };
        if !matches!(self.scalar(ty), Kind::Int(_)) || self.lanes(ty).1 != lanes {
            return Ok(None);
        }
        let value = match (holds, &call.arguments[..]) {
            (Holds::Sizes(beyond), &[dimension])
                if matches!(dimension.ty().kind(), TypeKind::Int(8..)) =>
            {
                let (whole, beyond) =
                    (self.load_builtin(which, holds), self.number(self.size_bits, beyond.into()));
                match dimension.as_u64() {
                    Some(index @ 0..3) => self.extract(whole, index as u32),
                    Some(_) => beyond,
                    None => {
                        let index = self.held(dimension)?;
                        let (is_inside, lane) = (
                            self.test(Op::ULessThan, index, 3),
                            self.apply(Op::VectorExtractDynamic, beyond.ty, &[whole, index]),
                        );
                        self.apply(Op::Select, beyond.ty, &[is_inside, lane, beyond])
                    }
                }
            }
            (Holds::Size | Holds::Uint | Holds::Mask, []) => self.load_builtin(which, holds),
            _ => return Ok(None),
        };
        Ok(Some(self.resize(value, ty, false)))
    }

    fn conversion(&mut self, call: &Call<'_, 'm>) -> Result<Option<Held>> {
        let mut words = call.name.split('_').skip(1);
        let Some(to) = words.next().and_then(CType::from_source_name) else { return Ok(None) };
        let (value, ty) = (self.held(call.arguments[0])?, self.ty(call.value.ty())?);
        let sign = |ty: Word, is_unsigned: bool| match self.scalar(ty) {
            Kind::Int(8..) => Some(Some(!is_unsigned)),
            Kind::Float(_) => Some(None),
            _ => None,
        };
        let (Some(from), Some(to)) =
            (sign(value.ty, call.is_unsigned(0)), sign(ty, to.is_unsigned()))
        else {
            return Ok(None);
        };
        if !words.all(|it| matches!(it, "sat" | "rte" | "rtz" | "rtp" | "rtn"))
            || self.lanes(ty).1 != self.lanes(value.ty).1
        {
            return Ok(None);
        }
        // Without saturation, only the operand's sign matters between integers.
        let signs = [from, if modifiers(call.name).0 { to } else { to.and(from.or(to)) }];
        let op =
            CONVERSIONS.iter().find(|it| it.1 == signs).expect("every pair has a conversion").0;
        Ok(Some(self.convert_number(op, value, ty, call.name)))
    }

    /// A conversion, with the modifiers that end `name`.
    pub(super) fn convert_number(&mut self, op: Op, value: Held, ty: Word, name: &str) -> Held {
        if value.ty == ty && matches!(op, Op::UConvert | Op::SConvert | Op::FConvert) {
            return value;
        }
        let (result, (saturates, rounding)) = (self.apply(op, ty, &[value]), modifiers(name));
        if saturates
            && matches!(op, Op::ConvertFToU | Op::ConvertFToS | Op::UConvert | Op::SConvert)
        {
            self.decorate(result.id, Decoration::SaturatedConversion, None);
        }
        if let Some(rounding) =
            rounding.filter(|_| builtins::conversion(op).is_some_and(|it| it.contains(&None)))
        {
            self.decorate(result.id, Decoration::FPRoundingMode, Some(rounding.into()));
        }
        result
    }

    fn printf(&mut self, call: &Call<'_, 'm>) -> Result<Option<Held>> {
        let Some((&format, rest)) =
            call.arguments.split_first().filter(|it| it.0.ty().is_pointer())
        else {
            return Ok(None);
        };
        if call.value.ty().kind() != TypeKind::Int(32) {
            return Ok(None);
        }
        let (byte, source) = (self.int(8), uncast(format));
        let text = (source.kind() == ValueKind::Variable && source.is_read_only())
            .then(|| source.initializer())
            .flatten();
        let format = match text.filter(|it| it.as_bytes().is_some()) {
            _ if self.space(source)? == Space::Constant => self.pointer_to(source, byte)?,
            Some(text) => {
                let (text, ty) = (self.held(text)?, self.pointer(Space::Constant, byte));
                let copy = self.add_variable(Space::Constant, text.ty, Some(text));
                self.convert(copy, ty)?
            }
            None => {
                self.require_extension("SPV_EXT_relaxed_printf_string_address_space");
                self.pointer_to(format, byte)?
            }
        };
        let (operands, ty) =
            ([vec![format], self.all_held(rest.iter().copied())?].concat(), self.int(32));
        Ok(Some(self.extended(
            Cl::printf,
            ty,
            operands.iter().map(|it| Operand::IdRef(it.id)).collect(),
        )))
    }

    fn by_row(&mut self, call: &Call<'_, 'm>, row: &Row) -> Result<Held> {
        let own = self.preferred(call.value)?;
        let mut data =
            row.data().map_or(Ok(own), |(_, index)| self.preferred(call.arguments[index]))?;
        if matches!(row.operation, Operation::Core(op) if super::operations::is_dot(op)) {
            data = self.preferred(call.arguments[0])?;
        }
        let is_exchange = row.operation == Operation::Core(Op::AtomicCompareExchange);
        if let (true, &Kind::Float(bits)) = (is_exchange, self.kind(data)) {
            data = self.int(bits);
        }
        let (mut operands, mut expected) = (Vec::new(), None);
        for &slot in &row.operands {
            let operand = match slot {
                Slot::Literal(number) => {
                    operands.push(Operand::LiteralBit32(number));
                    continue;
                }
                Slot::Is(number) => self.word(number),
                Slot::One => self.number(self.size_bits, 1),
                Slot::Device => self.word(Scope::Device as u32),
                Slot::Ordered(order) => self.word(with_memories(order)),
                Slot::Fence(order) => self.fence(call, order)?,
                Slot::Gather(first, count) => {
                    let lanes = self.all_held(call.arguments[first..].iter().copied())?;
                    let ty = self.vector(lanes[0].ty, count);
                    if count == 1 { lanes[0] } else { self.compose(ty, &lanes) }
                }
                Slot::Argument(index, Parameter::Expected) => {
                    let pointer = self.pointer_to(call.arguments[index], data)?;
                    expected.insert([pointer, self.apply(Op::Load, data, &[pointer])])[1]
                }
                Slot::Argument(index, Parameter::Data) if is_exchange => {
                    self.held(call.arguments[index]).map(|it| {
                        if it.ty == data { it } else { self.apply(Op::Bitcast, data, &[it]) }
                    })?
                }
                Slot::Argument(index, Parameter::Scope) => {
                    self.look_up(call.arguments[index], SCOPES)?
                }
                Slot::Argument(index, Parameter::Order) => self.look_up(
                    call.arguments[index],
                    ORDERS.map(|(order, bits)| (order, with_memories(bits))),
                )?,
                Slot::Argument(index, parameter) => {
                    self.operand(call, index, parameter, row.operation, data)?
                }
            };
            operands.push(Operand::IdRef(operand.id));
        }
        if is_exchange {
            let old = self.perform(row.operation, data, data, operands)?;
            let Some([pointer, wanted]) = expected else {
                return Ok(if own == data { old } else { self.apply(Op::Bitcast, own, &[old]) });
            };
            self.statement(Op::Store, ids(&[pointer.id, old.id]));
            let flag = self.int(1);
            let has_exchanged = self.apply(Op::IEqual, flag, &[old, wanted]);
            return Ok(self.resize(has_exchanged, own, false));
        }
        self.finish_row(row, own, data, operands)
    }

    /// Writes a row's operation, and gives its result as C has it.
    pub(super) fn finish_row(
        &mut self,
        row: &Row,
        own: Word,
        data: Word,
        operands: Vec<Operand>,
    ) -> Result<Held> {
        let ty = match (row.result, self.kind(own)) {
            (Returns::Flag | Returns::Bool, _) => self.ints_like(own, 1),
            (Returns::Handle(handle), _) => self.handle(handle),
            (_, &Kind::Pointer(..))
                if row.operation == Operation::Core(Op::GenericCastToPtrExplicit) =>
            {
                let spaces = [Space::Global, Space::Shared, Space::Private];
                let space = spaces
                    .into_iter()
                    .find(|it| operands.contains(&Operand::LiteralBit32(it.class() as u32)));
                self.pointer_type(space.unwrap_or(Space::Global), self.llvm.int(8))?
            }
            _ => own,
        };
        let result = self.perform(row.operation, ty, data, operands)?;
        Ok(match row.result {
            Returns::Flag | Returns::Bool if *self.kind(own) != Kind::Void => {
                self.resize(result, own, self.lanes(own).1 > 1)
            }
            Returns::From(first) => self.apply_with(Op::IAdd, result, first.into()),
            Returns::Fence => {
                self.apply_with(Op::ShiftRightLogical, result, FENCE_SHIFTS[0].1.into())
            }
            _ => result,
        })
    }

    /// An argument that is an operand as it stands, but for its type.
    pub(super) fn operand(
        &mut self,
        call: &Call<'_, 'm>,
        index: usize,
        parameter: Parameter,
        operation: Operation,
        data: Word,
    ) -> Result<Held> {
        let argument = call.arguments[index];
        let target = match parameter {
            Parameter::Pointer(_, target) => target,
            Parameter::Handle(handle) => {
                let ty = self.handle(handle);
                return self.value_as(argument, ty);
            }
            _ => {
                if let Some(handle) = call.types.get(index).and_then(Handle::of_parameter) {
                    return self.handle_argument(argument, handle);
                }
                let value = self.held(argument)?;
                return Ok(match operation {
                    _ if parameter == Parameter::Flag && *self.scalar(value.ty) != Kind::Int(1) => {
                        self.test(Op::INotEqual, value, 0)
                    }
                    // OpenCL C lets a scalar stand for a vector in some functions.
                    Operation::Extended(op)
                        if !(Cl::vloadn as u32..=Cl::prefetch as u32).contains(&(op as u32)) =>
                    {
                        self.splat(value, call.value.ty().len().max(1) as u32)
                    }
                    _ => value,
                });
            }
        };
        let pointee = match target {
            Target::Data => data,
            Target::Lane => self.lanes(data).0,
            Target::Half => self.float(16),
            Target::Ints => self.ints_like(data, 32),
            Target::Void => self.int(8),
            Target::Handle(handle) => self.handle(handle),
            Target::Declared => self.declared_pointee(call)?,
        };
        self.pointer_to(argument, pointee)
    }

    /// What the first pointer parameter points to.
    fn declared_pointee(&mut self, call: &Call<'_, 'm>) -> Result<Word> {
        let (lane, count) = match call.types.iter().find_map(CType::pointee) {
            Some(CType::Vector(lane, count @ (2 | 3 | 4 | 8 | 16))) => (&**lane, *count),
            other => (other.unwrap_or(&CType::Void), 1),
        };
        let lane = match *lane {
            CType::Int { bits, .. } => self.int(bits),
            CType::Float(bits) => self.float(bits),
            _ => {
                return refuse(format!(
                    "the name of `{}` does not say what its pointer points to",
                    call.name
                ));
            }
        };
        Ok(self.vector(lane, count))
    }

    /// SPIR-V's number for one of OpenCL C's.
    fn look_up(&mut self, key: Value<'m>, pairs: [(u32, u32); 5]) -> Result<Held> {
        if let Some(key) = key.as_u64() {
            return Ok(
                self.word(pairs.iter().find(|it| u64::from(it.0) == key).unwrap_or(&pairs[0]).1)
            );
        }
        let (key, first) = (self.held(key)?, self.word(pairs[0].1));
        Ok(pairs[1..].iter().fold(first, |otherwise, &(number, spirv)| {
            let choice = [self.test(Op::IEqual, key, number.into()), self.word(spirv), otherwise];
            self.apply(Op::Select, otherwise.ty, &choice)
        }))
    }

    fn fence(&mut self, call: &Call<'_, 'm>, order: Order) -> Result<Held> {
        let flags = call.arguments[0];
        let known = match order {
            Order::Argument(index) => call.arguments[index]
                .as_u64()
                .map(|key| ORDERS.iter().find(|it| u64::from(it.0) == key).unwrap_or(&ORDERS[0]).1),
            Order::Is(bits) => Some(bits),
            Order::Strongest => Some(if flags.is_zero() { 0 } else { builtins::SEQ_CST }),
        };
        if let (Some(order), Some(flags)) = (known, flags.as_u64()) {
            return Ok(self.word(
                FENCE_SHIFTS
                    .iter()
                    .fold(order, |all, (mask, shift)| all | (flags as u32 & mask) << shift),
            ));
        }
        let order = match order {
            Order::Argument(index) => self.look_up(call.arguments[index], ORDERS)?,
            _ => self.word(known.unwrap_or(0)),
        };
        let flags = self.held(flags).map(|it| self.resize(it, order.ty, false))?;
        Ok(FENCE_SHIFTS.into_iter().fold(order, |all, (mask, shift)| {
            let some = self.apply_with(Op::BitwiseAnd, flags, mask.into());
            let moved = self.apply_with(Op::ShiftLeftLogical, some, shift.into());
            self.apply(Op::BitwiseOr, all.ty, &[all, moved])
        }))
    }
}

/// The semantics of an atomic with this order.
fn with_memories(order: u32) -> u32 {
    if order == 0 { 0 } else { order | MEMORIES.bits() }
}
