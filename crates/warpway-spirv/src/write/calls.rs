//! Calls: of functions, of the intrinsics that OpenCL has, and of the target's own builtins.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, FPRoundingMode, Op, OpenclStd100Op as Cl, Scope, Word};
use warpway_llvm::{Opcode, Ordering, Place, TypeKind, Value, ValueKind};

use super::instructions::direct;
use super::module::{OPENCL, ids, literals, statement};
use super::spaces::Space;
use super::types::{Kind, has_type};
use super::{Held, Result, Writer, refuse, unsupported};
use crate::builtins::{ARGUMENT_ATTRIBUTE, FLOAT_COMPARISONS, Holds, INTRINSICS};
use crate::grammar::Operation;
use crate::{Primitive, notes};

pub(super) const FUNCTION_POINTERS: &str = "SPV_INTEL_function_pointers";

const CONSTRAINED: [(&str, Opcode); 11] = [
    ("fadd", Opcode::FAdd),
    ("fsub", Opcode::FSub),
    ("fmul", Opcode::FMul),
    ("fdiv", Opcode::FDiv),
    ("frem", Opcode::FRem),
    ("fptrunc", Opcode::FpTrunc),
    ("fpext", Opcode::FpExt),
    ("fptoui", Opcode::FpToUi),
    ("fptosi", Opcode::FpToSi),
    ("uitofp", Opcode::UiToFp),
    ("sitofp", Opcode::SiToFp),
];

/// The name of an intrinsic, without `llvm.` and its overloaded types.
fn stem(name: &str) -> Option<String> {
    let mut parts = name.strip_prefix("llvm.")?.split('.');
    let is_word = |part: &&str| !part.contains(|it: char| it.is_ascii_digit());
    Some(parts.next().into_iter().chain(parts.take_while(is_word)).collect::<Vec<_>>().join("."))
}

/// Whether [`translate`](crate::translate) writes a call of an intrinsic as it stands.
pub fn has_intrinsic(call: Value<'_>) -> bool {
    let Some(stem) = call.called_function().and_then(|it| stem(&it.name())) else { return false };
    let is_known = INTRINSICS.iter().any(|it| it.0 == stem)
        || stem.starts_with("experimental.constrained.")
        || matches!(
            stem.as_str(),
            "ctpop" | "memcpy" | "memcpy.inline" | "stacksave" | "stackrestore"
        )
        || matches!(stem.as_str(), "fptosi.sat" | "fptoui.sat" | "frexp");
    is_known && has_type(call.ty()) && call.ty().scalar().kind() != TypeKind::Int(1)
}

impl<'m> Writer<'m> {
    pub(super) fn call(&mut self, call: Value<'m>) -> Result<Option<Held>> {
        let callee = call.called_function().filter(|it| it.content_type() == call.call_signature());
        if call.callee().kind() == ValueKind::Assembly || callee.is_none() && self.is_target() {
            return unsupported(call);
        }
        let Some(callee) = callee else { return self.call_pointer(call).map(Some) };
        let name = if callee.is_declaration() {
            callee.name()
        } else {
            return self.call_function(call, callee).map(Some);
        };
        if let Some(stem) = stem(&name) {
            return self.intrinsic(call, &stem);
        } else if let Some(primitive) = (self.primitives)(callee) {
            return self.primitive(call, primitive);
        } else if self.is_target() {
            return unsupported(call);
        }
        match self.builtin(call, &name)? {
            Some(result) => Ok(Some(result)),
            None => self.call_function(call, callee).map(Some),
        }
    }

    fn call_function(&mut self, call: Value<'m>, callee: Value<'m>) -> Result<Held> {
        let arguments = call.arguments();
        let spaces = arguments
            .iter()
            .filter(|_| self.is_target())
            .map(|&it| self.space(it))
            .collect::<Result<_>>()?;
        let instance = self.instance(callee, spaces, false);
        let (types, mut operands) = (self.signature_of(&instance)?, vec![instance.id]);
        for (argument, &ty) in arguments.into_iter().zip(&types[1..]) {
            operands.push(self.value_as(argument, ty)?.id);
        }
        Ok(self.compute(Op::FunctionCall, types[0], ids(&operands)))
    }

    pub(super) fn function_pointer(&mut self, function: Value<'m>) -> Result<Held> {
        if function.is_declaration() && self.is_builtin(&function.name()) {
            return refuse(format!("the builtin `{}` has no address", function.name()));
        }
        // Clang calls a block's function directly, and stores its address all the same.
        if self.is_opencl
            && function.name().contains("_block_invoke")
            && function.is_local()
            && !self.calls_pointers
        {
            let ty = self.pointer_type(Space::Private, self.llvm.int(8))?;
            return Ok(self.null(ty));
        }
        let instance = self.instance(function, Vec::new(), false);
        let signature = self.signature_of(&instance).map(|types| self.signature(&types))?;
        let ty = self.pointer(Space::Private, signature);
        Ok(Held {
            id: self.intern(Op::ConstantFunctionPointerINTEL, Some(ty), ids(&[instance.id])),
            ty,
        })
    }

    fn call_pointer(&mut self, call: Value<'m>) -> Result<Held> {
        let types = self.recovered().expect("this is a translation");
        let signature = self.lower(&types, types.signature(call))?;
        let Kind::Function(all) = self.kind(signature).clone() else { return unsupported(call) };
        let mut operands = vec![self.pointer_to(call.callee(), signature)?];
        for (argument, &ty) in call.arguments().into_iter().zip(&all[1..]) {
            operands.push(self.value_as(argument, ty)?);
        }
        let kinds = || (0..).zip(["zeroext", "signext", "byval", "sret"]);
        let places = (0..all.len() as u32 - 1).flat_map(|index| kinds().map(move |it| (index, it)));
        let given = places.filter(|(index, it)| call.has_attribute(Place::Parameter(*index), it.1));
        let passing: Vec<_> = given.map(|(index, it)| [index, it.0]).collect();
        // `spirv-val` does not know the decoration, and only our reader gives host IR back.
        if !self.is_opencl && !passing.is_empty() {
            operands[0] = self.apply(Op::CopyObject, operands[0].ty, &operands[..1]);
            self.name(operands[0].id, &notes::passing(&passing));
        }
        let result = self.apply(Op::FunctionPointerCallINTEL, all[0], &operands);
        for [index, kind] in passing.into_iter().filter(|_| self.is_opencl) {
            let words = [result.id, ARGUMENT_ATTRIBUTE, index, kind];
            self.out.module.annotations.push(statement(Op::Decorate, literals(&words).collect()));
        }
        Ok(result)
    }

    pub(super) fn extended(&mut self, op: Cl, ty: Word, operands: Vec<Operand>) -> Held {
        let first = [Operand::IdRef(OPENCL), Operand::LiteralExtInstInteger(op as u32)];
        self.compute(Op::ExtInst, ty, first.into_iter().chain(operands).collect())
    }

    /// An instruction of `OpenCL.std` that takes the first arguments of a call.
    fn extended_call(&mut self, call: Value<'m>, op: Cl) -> Result<Held> {
        let count = Operation::Extended(op).operands().len();
        let (mut operands, ty) = (self.all_held(call.operands().take(count))?, self.ty(call.ty())?);
        if matches!(op, Cl::pown | Cl::ldexp) {
            let (exponent, ints) =
                (self.splat(operands[1], self.lanes(ty).1), self.ints_like(ty, 32));
            if *self.scalar(exponent.ty) == Kind::Int(64) {
                return unsupported(call);
            }
            operands[1] = self.resize(exponent, ints, true);
        }
        Ok(self.extended(op, ty, operands.iter().map(|it| Operand::IdRef(it.id)).collect()))
    }

    fn intrinsic(&mut self, call: Value<'m>, stem: &str) -> Result<Option<Held>> {
        if let Some(&(_, op)) = INTRINSICS.iter().find(|it| it.0 == stem) {
            return self.extended_call(call, op).map(Some);
        }
        let (ty, first) = (self.stored(call)?, call.operand(0));
        let result = match stem {
            "ctpop" => self.held(first).map(|it| self.apply(Op::BitCount, ty, &[it]))?,
            _ if self.is_target() => return unsupported(call),
            "memcpy" | "memcpy.inline" => return self.copy(call).map(|()| None),
            "fptosi.sat" | "fptoui.sat" => {
                let op = if stem == "fptosi.sat" { Op::ConvertFToS } else { Op::ConvertFToU };
                let result = self.held(first).map(|it| self.apply(op, ty, &[it]))?;
                self.decorate(result.id, Decoration::SaturatedConversion, None);
                result
            }
            "frexp" => {
                let (value, ints) = (self.held(first)?, self.ints_like(self.member(ty, 0), 32));
                let slot = self.slot(ints);
                let fraction = self.extended(Cl::frexp, value.ty, ids(&[value.id, slot.id]));
                let exponent = self.apply(Op::Load, ints, &[slot]);
                let members = [fraction, self.resize(exponent, self.member(ty, 1), true)];
                self.compose(ty, &members)
            }
            "stacksave" => {
                let ty = self.pointer_type(Space::Private, self.llvm.int(8))?;
                self.apply(Op::SaveMemoryINTEL, ty, &[])
            }
            "stackrestore" => {
                let saved = self.in_space(first, Space::Private)?;
                self.statement(Op::RestoreMemoryINTEL, ids(&[saved.id]));
                return Ok(None);
            }
            _ => match stem.strip_prefix("experimental.constrained.") {
                Some(name) => self.constrained(call, name, ty)?,
                None => return unsupported(call),
            },
        };
        Ok(Some(result))
    }

    /// OpenCL has no exceptions, and only its conversions can round other than to the nearest.
    fn constrained(&mut self, call: Value<'m>, name: &str, ty: Word) -> Result<Held> {
        let (notes, values): (Vec<_>, Vec<_>) =
            call.arguments().into_iter().partition(|it| it.ty().kind() == TypeKind::Other);
        let (note, operands) = (
            notes[0].as_metadata().and_then(|it| it.as_text()).unwrap_or_default(),
            self.all_held(values)?,
        );
        let rounding = match note.as_str() {
            "round.towardzero" => Some(FPRoundingMode::RTZ),
            "round.upward" => Some(FPRoundingMode::RTP),
            "round.downward" => Some(FPRoundingMode::RTN),
            "round.tonearestaway" => return unsupported(call),
            _ => None,
        };
        let comparison = FLOAT_COMPARISONS.iter().find(|it| it.0 == note).map(|it| it.1);
        let op = comparison
            .or_else(|| direct(CONSTRAINED.iter().find(|it| it.0 == name)?.1).map(|it| it.0));
        let result = match (op, INTRINSICS.iter().find(|it| it.0 == name)) {
            _ if rounding.is_some() && op.and_then(crate::builtins::conversion).is_none() => {
                return unsupported(call);
            }
            (Some(op), _) => self.apply(op, ty, &operands),
            (_, Some(&(_, op))) => self.extended_call(call, op)?,
            _ => return unsupported(call),
        };
        if let Some(rounding) = rounding {
            self.decorate(result.id, Decoration::FPRoundingMode, Some(rounding.into()));
        }
        Ok(result)
    }

    fn primitive(&mut self, call: Value<'m>, primitive: Primitive) -> Result<Option<Held>> {
        let result = match primitive {
            Primitive::MultiplyHigh => self.extended_call(call, Cl::u_mul_hi)?,
            Primitive::Narrow => self.narrow(call)?,
            Primitive::Nothing => return Ok(None),
            Primitive::Stack => {
                let ty = self.stack();
                let slot = self.slot(ty);
                self.align(slot.id, 16);
                slot
            }
            Primitive::Barrier => {
                let (scope, order) =
                    (self.word(Scope::Workgroup as u32), self.semantics(Ordering::AcqRel));
                self.statement(Op::ControlBarrier, ids(&[scope.id, scope.id, order.id]));
                return Ok(None);
            }
            Primitive::Position(which) => {
                let Some(dimension @ 0..3) = call.operand(0).as_u64() else {
                    return unsupported(call);
                };
                let position = self.load_builtin(which, Holds::Sizes(0));
                self.extract(position, dimension as u32)
            }
        };
        Ok(Some(result))
    }

    /// Asks the device where a pointer points, unless that is known.
    fn narrow(&mut self, call: Value<'m>) -> Result<Held> {
        let (pointer, space, byte) = (call.operand(0), self.space(call)?, self.int(8));
        let ty = self.pointer(space, byte);
        match self.space(pointer)? {
            Space::Generic => {
                let operands =
                    vec![Operand::IdRef(self.pointer_to(pointer, byte)?.id), space.class().into()];
                Ok(self.compute(Op::GenericCastToPtrExplicit, ty, operands))
            }
            actual if actual == space => self.value_as(pointer, ty),
            _ => Ok(self.null(ty)),
        }
    }
}
