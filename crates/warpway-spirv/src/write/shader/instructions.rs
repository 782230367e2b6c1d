//! A shader's arithmetic, conversions and calls.

use rspirv::spirv::{BuiltIn, Decoration, GlslStd450Op as Glsl, Op, Word};
use warpway_llvm::{Opcode, Predicate, TypeKind, Value};

use super::body::Body;
use super::{GLSL, Result, ShaderCall, bits_of, unsupported};

/// LLVM's flag `afn`.
const APPROXIMATE: u32 = 64;

/// Whether a quotient is `1 / sqrt(x)` within one block, and need only be an estimate.
fn is_inverted_root(quotient: Value<'_>) -> bool {
    let (above, below) = (quotient.operand(0), quotient.operand(1));
    let one = if bits_of(above.ty()) == 32 { 1f32.to_bits().into() } else { 1f64.to_bits() };
    let is_estimate = |it: Value<'_>| it.fast_math().unwrap_or(0) & APPROXIMATE != 0;
    let is_root = below.is_call()
        && below.callee().name().starts_with("llvm.sqrt.")
        && below.block() == quotient.block();
    is_root
        && is_estimate(quotient)
        && is_estimate(below)
        && above.is_constant()
        && above.as_words() == Some(vec![one])
}

impl<'m> Body<'_, 'm> {
    /// Returns its value, if it has one.
    pub(super) fn instruction(&mut self, it: Value<'m>) -> Result<Option<Word>> {
        use Opcode::*;
        let Some(opcode) = it.opcode() else { return unsupported(it) };
        match opcode {
            Load | Store | AtomicRmw | CmpXchg | Fence => return self.access(it),
            Call => return self.call(it),
            Alloca if self.arrays.contains_key(&it) => return Ok(None),
            Alloca if self.shader.plan.offsets.contains_key(&it) => {
                return self.shader.constant(it).map(Some);
            }
            Alloca => {
                return self.shader.ty(it.allocated_type()).map(|ty| Some(self.variable(ty, None)));
            }
            _ => {}
        }
        let (ty, bits) = (self.shader.ty(it.ty())?, bits_of(it.ty()));
        let operands: Vec<_> =
            it.operands().map(|operand| self.value(operand)).collect::<Result<_>>()?;
        let (from, is_logic) = (bits_of(it.operand(0).ty()), bits == 1);
        // An offset into an array may stray below it.
        let is_offset = from == 32 && it.operand(0).ty().is_pointer();
        if matches!(opcode, FAdd | FSub | FMul | FDiv | FCmp | FpTrunc | FpExt) {
            [it, it.operand(0)].into_iter().for_each(|it| self.shader.computes_with(it.ty()));
        }
        let op = match opcode {
            Freeze => return Ok(Some(operands[0])),
            BitCast if it.ty() == it.operand(0).ty() => return Ok(Some(operands[0])),
            Trunc | ZExt | SExt | PtrToInt | PtrToAddr | IntToPtr => {
                return Ok(Some(self.resize(
                    operands[0],
                    [from, bits],
                    opcode == SExt || is_offset,
                )));
            }
            GetElementPtr if operands.len() == 2 => {
                let stride = it.module().layout().size(it.indexed_type());
                let mut offset =
                    self.resize(operands[1], [bits_of(it.operand(1).ty()), bits], true);
                if stride != 1 {
                    let stride = self.shader.number(bits, stride);
                    offset = self.make(Op::IMul, ty, &[offset, stride]);
                }
                return Ok(Some(self.make(Op::IAdd, ty, &[operands[0], offset])));
            }
            FDiv if is_inverted_root(it) => {
                let square = self.value(it.operand(1).operand(0))?;
                self.shader.computes_with(it.ty());
                return Ok(Some(self.make(
                    Op::ExtInst,
                    ty,
                    &[GLSL, Glsl::InverseSqrt as Word, square],
                )));
            }
            // Vulkan leaves the remainder of a negative number undefined.
            SRem => {
                let quotient = self.make(Op::SDiv, ty, &operands);
                let product = self.make(Op::IMul, ty, &[quotient, operands[1]]);
                return Ok(Some(self.make(Op::ISub, ty, &[operands[0], product])));
            }
            ExtractValue => {
                return Ok(Some(self.make(
                    Op::CompositeExtract,
                    ty,
                    &[operands, it.indices()].concat(),
                )));
            }
            InsertValue => {
                return Ok(Some(self.make(
                    Op::CompositeInsert,
                    ty,
                    &[vec![operands[1], operands[0]], it.indices()].concat(),
                )));
            }
            FCmp => return Ok(Some(self.compare_floats(it.float_predicate(), &operands))),
            ICmp => match (it.predicate(), from) {
                (Predicate::Eq, 1) => Op::LogicalEqual,
                (Predicate::Ne, 1) => Op::LogicalNotEqual,
                (_, 1) => return unsupported(it),
                (Predicate::Eq, _) => Op::IEqual,
                (Predicate::Ne, _) => Op::INotEqual,
                (Predicate::Ugt, _) if is_offset => Op::SGreaterThan,
                (Predicate::Uge, _) if is_offset => Op::SGreaterThanEqual,
                (Predicate::Ult, _) if is_offset => Op::SLessThan,
                (Predicate::Ule, _) if is_offset => Op::SLessThanEqual,
                (Predicate::Ugt, _) => Op::UGreaterThan,
                (Predicate::Uge, _) => Op::UGreaterThanEqual,
                (Predicate::Ult, _) => Op::ULessThan,
                (Predicate::Ule, _) => Op::ULessThanEqual,
                (Predicate::Sgt, _) => Op::SGreaterThan,
                (Predicate::Sge, _) => Op::SGreaterThanEqual,
                (Predicate::Slt, _) => Op::SLessThan,
                _ => Op::SLessThanEqual,
            },
            And if is_logic => Op::LogicalAnd,
            Or if is_logic => Op::LogicalOr,
            Xor if is_logic => Op::LogicalNotEqual,
            Select => Op::Select,
            _ if is_logic || from == 1 => return unsupported(it),
            Add => Op::IAdd,
            Sub => Op::ISub,
            Mul => Op::IMul,
            UDiv => Op::UDiv,
            SDiv => Op::SDiv,
            URem => Op::UMod,
            Shl => Op::ShiftLeftLogical,
            LShr => Op::ShiftRightLogical,
            AShr => Op::ShiftRightArithmetic,
            And => Op::BitwiseAnd,
            Or => Op::BitwiseOr,
            Xor => Op::BitwiseXor,
            FAdd => Op::FAdd,
            FSub => Op::FSub,
            FMul => Op::FMul,
            FDiv => Op::FDiv,
            FpToUi => Op::ConvertFToU,
            FpToSi => Op::ConvertFToS,
            UiToFp => Op::ConvertUToF,
            SiToFp => Op::ConvertSToF,
            FpTrunc | FpExt => Op::FConvert,
            BitCast => Op::Bitcast,
            _ => return unsupported(it),
        };
        let result = self.make(op, ty, &operands);
        if matches!(opcode, FAdd | FSub | FMul | FDiv) {
            self.keep_exact(it, result);
        }
        Ok(Some(result))
    }

    /// Without this a driver may both contract and reorder, so the instruction must allow both, or be an estimate.
    fn keep_exact(&mut self, it: Value<'m>, result: Word) {
        const REORDERS_AND_CONTRACTS: u32 = 1 | 32;
        let flags = it.fast_math().unwrap_or(0);
        if flags & REORDERS_AND_CONTRACTS != REORDERS_AND_CONTRACTS
            && !(it.is(Opcode::FDiv) && flags & APPROXIMATE != 0)
        {
            self.shader.decorate(result, Decoration::NoContraction, &[]);
        }
    }

    fn resize(&mut self, value: Word, [from, to]: [u32; 2], is_signed: bool) -> Word {
        let ty = if to == 1 { self.shader.bool() } else { self.shader.int(to) };
        match (from, to) {
            _ if from == to => value,
            (1, _) => {
                let [set, clear] =
                    [if is_signed { u64::MAX } else { 1 }, 0].map(|it| self.shader.number(to, it));
                self.make(Op::Select, ty, &[value, set, clear])
            }
            (_, 1) => {
                let (wide, one) = (self.shader.int(from), self.shader.number(from, 1));
                let lowest = self.make(Op::BitwiseAnd, wide, &[value, one]);
                self.make(Op::IEqual, ty, &[lowest, one])
            }
            _ => self.make(if is_signed { Op::SConvert } else { Op::UConvert }, ty, &[value]),
        }
    }

    /// The bits of `predicate` are for equal, greater, less and unordered.
    fn compare_floats(&mut self, predicate: u32, operands: &[Word]) -> Word {
        let ty = self.shader.bool();
        if predicate & 8 != 0 {
            let opposite = self.compare_floats(predicate ^ 15, operands);
            return self.make(Op::LogicalNot, ty, &[opposite]);
        }
        let op = match predicate {
            0 => return self.shader.declare(Op::ConstantNull, Some(ty), &[]),
            1 => Op::FOrdEqual,
            2 => Op::FOrdGreaterThan,
            3 => Op::FOrdGreaterThanEqual,
            4 => Op::FOrdLessThan,
            5 => Op::FOrdLessThanEqual,
            6 => Op::FOrdNotEqual,
            _ => {
                let [left, right] = [0, 1].map(|side| self.make(Op::IsNan, ty, &[operands[side]]));
                let either = self.make(Op::LogicalOr, ty, &[left, right]);
                return self.make(Op::LogicalNot, ty, &[either]);
            }
        };
        self.make(op, ty, operands)
    }

    fn call(&mut self, call: Value<'m>) -> Result<Option<Word>> {
        let Some(function) = call.called_function() else { return unsupported(call) };
        let (ty, meaning) = (self.shader.ty(call.ty())?, (self.shader.plan.call)(function));
        let constant = || {
            call.arguments()
                .first()
                .and_then(|it| it.as_u64())
                .map_or_else(|| unsupported(call), |it| Ok(it as u32))
        };
        let arguments = |body: &mut Self| {
            call.arguments().into_iter().map(|it| body.value(it)).collect::<Result<Vec<_>>>()
        };
        let result = match meaning {
            Some(ShaderCall::Barrier) => {
                self.barrier();
                return Ok(None);
            }
            Some(ShaderCall::Specialised(number)) => self.shader.specialised(number, 0),
            Some(ShaderCall::Argument | ShaderCall::ReadOnlyArgument) => {
                self.argument(constant()?, bits_of(call.ty()))
            }
            Some(ShaderCall::LocalId) => self.position(BuiltIn::LocalInvocationId, constant()?),
            Some(ShaderCall::GroupId) => self.position(BuiltIn::WorkgroupId, constant()?),
            Some(ShaderCall::GroupSize) => self.shader.specialised(constant()?, 1),
            Some(ShaderCall::Stack) => self.shader.word(self.shader.plan.stack),
            Some(ShaderCall::Fuses) => {
                let (number, feature) = if constant()? == 32 { (5, "fma") } else { (6, "fma64") };
                self.shader.features.insert(feature);
                self.shader.specialised(number, 0)
            }
            Some(ShaderCall::Element) => {
                let index = self.value(call.operand(1))?;
                self.element(call.operand(0), index)
            }
            Some(ShaderCall::MultiplyHigh) => {
                let (pair, factors) =
                    (self.shader.declare(Op::TypeStruct, None, &[ty, ty]), arguments(self)?);
                let product = self.make(Op::UMulExtended, pair, &factors);
                self.make(Op::CompositeExtract, ty, &[product, 1])
            }
            None if !function.is_declaration() => {
                let operands = [vec![self.shader.function(function)], arguments(self)?].concat();
                self.make(Op::FunctionCall, ty, &operands)
            }
            None => {
                let (name, arguments) = (function.name(), arguments(self)?);
                let is_word = call.ty().kind() == TypeKind::Int(32);
                let (operation, count) =
                    match name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next()) {
                        Some("ctpop") if is_word => {
                            return Ok(Some(self.make(Op::BitCount, ty, &arguments)));
                        }
                        Some("ctlz") if is_word => {
                            let (last, found) = (
                                self.shader.word(31),
                                self.make(
                                    Op::ExtInst,
                                    ty,
                                    &[GLSL, Glsl::FindUMsb as Word, arguments[0]],
                                ),
                            );
                            return Ok(Some(self.make(Op::ISub, ty, &[last, found])));
                        }
                        Some("cttz") if is_word => {
                            let (all, found) = (
                                self.shader.word(32),
                                self.make(
                                    Op::ExtInst,
                                    ty,
                                    &[GLSL, Glsl::FindILsb as Word, arguments[0]],
                                ),
                            );
                            return Ok(Some(self.make(
                                Op::ExtInst,
                                ty,
                                &[GLSL, Glsl::UMin as Word, found, all],
                            )));
                        }
                        Some("floor") => (Glsl::Floor, 1),
                        Some("ceil") => (Glsl::Ceil, 1),
                        Some("trunc") => (Glsl::Trunc, 1),
                        Some("rint" | "nearbyint" | "roundeven") => (Glsl::RoundEven, 1),
                        Some("sqrt") => (Glsl::Sqrt, 1),
                        Some("fma") => (Glsl::Fma, 3),
                        Some("minnum") => (Glsl::NMin, 2),
                        Some("maxnum") => (Glsl::NMax, 2),
                        Some("umin") => (Glsl::UMin, 2),
                        Some("umax") => (Glsl::UMax, 2),
                        Some("smin") => (Glsl::SMin, 2),
                        Some("smax") => (Glsl::SMax, 2),
                        _ => return unsupported(call),
                    };
                let result = self.make(
                    Op::ExtInst,
                    ty,
                    &[&[GLSL, operation as Word], &arguments[..count]].concat(),
                );
                self.shader.computes_with(call.ty());
                if operation == Glsl::Fma {
                    self.keep_exact(call, result);
                }
                match operation {
                    Glsl::Floor | Glsl::Ceil | Glsl::RoundEven => {
                        self.mend_rounding(operation, ty, arguments[0], result)
                    }
                    _ => result,
                }
            }
        };
        Ok((!call.ty().is_void()).then_some(result))
    }
}
