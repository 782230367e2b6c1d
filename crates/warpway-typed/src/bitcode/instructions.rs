//! The record for each instruction, other than those that access memory.
//!
//! Of the flags that make a result poison, only those that LLVM 7 had are written. Leaving one out
//! never changes a defined result.

use warpway_llvm::{Opcode, TypeKind, Value};

use super::body::{BodyWriter, Id, Operand};
use crate::Version;
use crate::error::{Result, lack};
use crate::intrinsics;
use crate::types::Ty;

const BINARY: u64 = 2;
pub(super) const CAST: u64 = 3;
const EXTRACT_ELEMENT: u64 = 6;
const INSERT_ELEMENT: u64 = 7;
const SHUFFLE: u64 = 8;
const RETURN: u64 = 10;
const BRANCH: u64 = 11;
const SWITCH: u64 = 12;
const INVOKE: u64 = 13;
const UNREACHABLE: u64 = 15;
const PHI: u64 = 16;
const NEXT_ARGUMENT: u64 = 23;
const EXTRACT_VALUE: u64 = 26;
const INSERT_VALUE: u64 = 27;
const COMPARE: u64 = 28;
const SELECT: u64 = 29;
const INDIRECT_BRANCH: u64 = 31;
const CALL: u64 = 34;
const RESUME: u64 = 39;
const ADDRESS: u64 = 43;
const LANDING_PAD: u64 = 47;
const UNARY: u64 = 56;
const FREEZE: u64 = 58;

pub(super) const BITCAST: u64 = 11;

pub(super) fn cast_code(opcode: Opcode) -> Option<u64> {
    Some(match opcode {
        Opcode::Trunc => 0,
        Opcode::ZExt => 1,
        Opcode::SExt => 2,
        Opcode::FpToUi => 3,
        Opcode::FpToSi => 4,
        Opcode::UiToFp => 5,
        Opcode::SiToFp => 6,
        Opcode::FpTrunc => 7,
        Opcode::FpExt => 8,
        Opcode::PtrToInt | Opcode::PtrToAddr => 9,
        Opcode::IntToPtr => 10,
        Opcode::BitCast => BITCAST,
        Opcode::AddrSpaceCast => 12,
        _ => return None,
    })
}

pub(super) fn binary_code(opcode: Opcode) -> Option<u64> {
    Some(match opcode {
        Opcode::Add | Opcode::FAdd => 0,
        Opcode::Sub | Opcode::FSub => 1,
        Opcode::Mul | Opcode::FMul => 2,
        Opcode::UDiv => 3,
        Opcode::SDiv | Opcode::FDiv => 4,
        Opcode::URem => 5,
        Opcode::SRem | Opcode::FRem => 6,
        Opcode::Shl => 7,
        Opcode::LShr => 8,
        Opcode::AShr => 9,
        Opcode::And => 10,
        Opcode::Or => 11,
        Opcode::Xor => 12,
        _ => return None,
    })
}

/// A record's code and operands, and the type that a reader gives its result.
pub(super) type Spelling = (u64, Vec<Operand>, Ty);

impl<'m> BodyWriter<'_, '_, 'm> {
    pub(super) fn add_instruction(&mut self, instruction: Value<'m>) -> Result<()> {
        use Opcode::{Alloca, AtomicRmw, CmpXchg, Fence, Load, Store};
        let (code, operands, natural) = match instruction.opcode().unwrap_or(Opcode::Other) {
            Opcode::Call | Opcode::Invoke => self.call(instruction)?,
            Alloca | Load | Store | AtomicRmw | CmpXchg | Fence => self.access(instruction)?,
            Opcode::GetElementPtr => self.address(instruction)?,
            Opcode::Ret
            | Opcode::Br
            | Opcode::Switch
            | Opcode::IndirectBr
            | Opcode::Unreachable
            | Opcode::Resume
            | Opcode::LandingPad => self.control(instruction)?,
            opcode => self.computation(instruction, opcode)?,
        };
        self.define(instruction, natural, code, operands)
    }

    /// An instruction's flags, if it has any that the version lets it have.
    fn flags(&self, instruction: Value<'m>) -> Option<Operand> {
        const REASSOCIATE: u32 = 1 << 7;
        let words = instruction.keywords();
        let is_float = matches!(instruction.ty().scalar().kind(), TypeKind::Float(_));
        let may_be_fast = match instruction.opcode()? {
            Opcode::Phi | Opcode::Select => is_float && self.writer.version > Version::V7,
            Opcode::FCmp => true,
            _ => is_float,
        };
        let flags = match instruction.fast_math().filter(|_| may_be_fast) {
            Some(fast) => fast & !1 | if fast & 1 == 1 { REASSOCIATE } else { 0 },
            None => u32::from(words.nuw || words.exact) | u32::from(words.nsw) << 1,
        };
        (flags != 0).then(|| flags.into())
    }

    fn computation(&mut self, instruction: Value<'m>, opcode: Opcode) -> Result<Spelling> {
        let (types, ty) = (self.writer.types, self.of(instruction));
        let operand = |index| instruction.operand(index);
        if let Some(code) = cast_code(opcode) {
            return Ok((CAST, vec![self.own(operand(0))?, self.ty(ty)?, code.into()], ty));
        }
        let path = || instruction.indices().into_iter();
        let (code, mut operands, natural) = match opcode {
            Opcode::FNeg => (UNARY, vec![self.own(operand(0))?, 0u8.into()], ty),
            Opcode::Freeze => (FREEZE, vec![self.typed(operand(0), ty)?], ty),
            Opcode::ICmp | Opcode::FCmp => {
                let is_left_fixed = !operand(0).is_constant();
                let common = self.of(operand(if is_left_fixed { 0 } else { 1 }));
                let predicate = match opcode {
                    Opcode::ICmp => instruction.predicate() as u32,
                    _ => instruction.float_predicate(),
                };
                let (left, right) =
                    (self.typed(operand(0), common)?, self.bare(operand(1), common)?);
                (COMPARE, vec![left, right, predicate.into()], ty)
            }
            Opcode::Select => {
                let (then, otherwise) = (self.typed(operand(1), ty)?, self.bare(operand(2), ty)?);
                (SELECT, vec![then, otherwise, self.own(operand(0))?], ty)
            }
            Opcode::Phi => {
                let mut operands = vec![self.ty(ty)?];
                for (value, from) in instruction.incoming() {
                    operands.extend([self.incoming(value, from, ty)?, self.block(from)]);
                }
                (PHI, operands, ty)
            }
            Opcode::ExtractElement => {
                let lane = types.member(self.of(operand(0)), 0);
                (EXTRACT_ELEMENT, vec![self.own(operand(0))?, self.own(operand(1))?], lane)
            }
            Opcode::InsertElement => {
                let (whole, lane) =
                    (self.typed(operand(0), ty)?, self.bare(operand(1), types.member(ty, 0))?);
                (INSERT_ELEMENT, vec![whole, lane, self.own(operand(2))?], ty)
            }
            Opcode::ShuffleVector => {
                let (source, (mask_type, mask)) =
                    (types.plain(operand(0).ty()), self.writer.mask(instruction)?);
                let mask = Operand::Typed(Id::Constant(mask), self.writer.type_id(mask_type)?);
                (
                    SHUFFLE,
                    vec![self.typed(operand(0), source)?, self.bare(operand(1), source)?, mask],
                    ty,
                )
            }
            Opcode::ExtractValue => {
                let member = path().fold(self.of(operand(0)), |ty, index| types.member(ty, index));
                let operands = [self.own(operand(0))?].into_iter().chain(path().map(Into::into));
                (EXTRACT_VALUE, operands.collect(), member)
            }
            Opcode::InsertValue => {
                let member = path().fold(ty, |ty, index| types.member(ty, index));
                let values = [self.own(operand(0))?, self.typed(operand(1), member)?];
                (INSERT_VALUE, values.into_iter().chain(path().map(Into::into)).collect(), ty)
            }
            Opcode::VaArg => {
                let list = self.of(operand(0));
                (
                    NEXT_ARGUMENT,
                    vec![self.ty(list)?, self.bare(operand(0), list)?, self.ty(ty)?],
                    ty,
                )
            }
            _ => match binary_code(opcode) {
                Some(code) => (
                    BINARY,
                    vec![self.own(operand(0))?, self.bare(operand(1), ty)?, code.into()],
                    ty,
                ),
                None => return lack("this kind of instruction"),
            },
        };
        if matches!(code, UNARY | BINARY | COMPARE | SELECT | PHI) {
            operands.extend(self.flags(instruction));
        }
        Ok((code, operands, natural))
    }

    fn address(&mut self, address: Value<'m>) -> Result<Spelling> {
        let (types, base) = (self.writer.types, address.operand(0));
        let (source, natural) = types.indexed(address);
        let base = self.typed(base, types.aim(base, source))?;
        let mut operands = vec![address.keywords().inbounds.into(), self.ty(source)?, base];
        for index in address.operands().skip(1) {
            operands.push(self.own(index)?);
        }
        Ok((ADDRESS, operands, natural))
    }

    fn control(&mut self, instruction: Value<'m>) -> Result<Spelling> {
        let (types, first) = (self.writer.types, instruction.operands().next());
        let targets = match instruction.is(Opcode::LandingPad) {
            true => Vec::new(),
            false => {
                instruction.block().successors().into_iter().map(|it| self.block(it)).collect()
            }
        };
        let (code, operands) = match (instruction.opcode(), first) {
            (Some(Opcode::Ret), None) => (RETURN, Vec::new()),
            (Some(Opcode::Ret), Some(value)) => {
                let signature = types.behind(self.of(self.function), self.function.content_type());
                (RETURN, vec![self.typed(value, types.shape(signature).parts()[0])?])
            }
            (Some(Opcode::Br), Some(condition)) if targets.len() == 2 => {
                (BRANCH, vec![targets[0], targets[1], self.bare(condition, self.of(condition))?])
            }
            (Some(Opcode::Br), _) => (BRANCH, targets),
            (Some(Opcode::Switch), Some(value)) => {
                let ty = self.of(value);
                let mut operands = vec![self.ty(ty)?, self.bare(value, ty)?, targets[0]];
                for (case, target) in instruction.cases() {
                    operands.extend([self.writer.constant(case, ty)?.into(), self.block(target)]);
                }
                (SWITCH, operands)
            }
            (Some(Opcode::IndirectBr), Some(address)) => {
                let ty = self.of(address);
                (INDIRECT_BRANCH, [vec![self.ty(ty)?, self.bare(address, ty)?], targets].concat())
            }
            (Some(Opcode::Resume), Some(exception)) => (RESUME, vec![self.own(exception)?]),
            (Some(Opcode::LandingPad), _) => (LANDING_PAD, self.landing_pad(instruction)?),
            _ => (UNREACHABLE, Vec::new()),
        };
        Ok((code, operands, self.of(instruction)))
    }

    fn landing_pad(&mut self, pad: Value<'m>) -> Result<Vec<Operand>> {
        let count = pad.operands().count() as u64;
        let mut operands =
            vec![self.ty(self.of(pad))?, pad.keywords().cleanup.into(), count.into()];
        for clause in pad.operands() {
            let is_filter = !clause.ty().is_pointer();
            operands.extend([
                is_filter.into(),
                self.typed(clause, self.writer.types.plain(clause.ty()))?,
            ]);
        }
        Ok(operands)
    }

    fn call(&mut self, call: Value<'m>) -> Result<Spelling> {
        const INVOKE_HAS_TYPE: u64 = 1 << 13;
        let (types, version) = (self.writer.types, self.writer.version);
        if let Some(tag) = call.bundle_tags().first() {
            return lack(format!("the operand bundle `{tag}`"));
        }
        if let Some(callee) =
            call.called_function().filter(|it| !self.writer.symbol_ids.contains_key(it))
        {
            intrinsics::old_name(callee, types, version)?;
        }
        let signature = types.signature(call);
        let mut parameters = types.shape(signature).parts();
        let (result, arguments) = (parameters.remove(0), call.arguments());
        let passed: Vec<_> =
            (0..arguments.len()).map(|it| types.argument(call, &parameters, it)).collect();

        let convention = self.writer.convention(call)?;
        let mut operands = vec![self.writer.attributes(call, &passed)?.into()];
        if call.is(Opcode::Invoke) {
            operands.push((convention | INVOKE_HAS_TYPE).into());
            operands.extend(call.block().successors().into_iter().map(|it| self.block(it)));
        } else {
            let (words, flags) = (call.keywords(), self.flags(call));
            let bits = [
                (words.tail || words.musttail, 0),
                (words.musttail, 14),
                (true, 15),
                (words.notail, 16),
                (flags.is_some(), 17),
            ];
            let markers = bits
                .into_iter()
                .fold(convention << 1, |all, (is_set, at)| all | u64::from(is_set) << at);
            operands.extend([markers.into()].into_iter().chain(flags));
        }
        let callee = types.aim(call.callee(), signature);
        operands.extend([self.ty(signature)?, self.typed(call.callee(), callee)?]);
        for (index, (argument, ty)) in arguments.into_iter().zip(passed).enumerate() {
            let is_fixed = index < parameters.len();
            operands.push(if is_fixed {
                self.bare(argument, ty)?
            } else {
                self.typed(argument, ty)?
            });
        }
        Ok((if call.is(Opcode::Invoke) { INVOKE } else { CALL }, operands, result))
    }
}
