//! The instructions that only compute with numbers.

use rspirv::spirv::{Decoration, FPFastMathMode, FPRoundingMode, Op};
use warpway_typed::mangle::CType;

use super::Reader;
use super::build::emit;
use super::decode::Instruction;
use super::error::{Result, invalid, unsupported};
use super::types::{Kind, Type};
use super::values::Value;
use crate::builtins::{FLOAT_COMPARISONS, ROUNDINGS};
use crate::{Environment, builtins};

fn binary(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IAdd => "add",
        Op::ISub => "sub",
        Op::IMul => "mul",
        Op::UDiv => "udiv",
        Op::SDiv => "sdiv",
        Op::UMod => "urem",
        Op::SRem => "srem",
        Op::FAdd => "fadd",
        Op::FSub => "fsub",
        Op::FMul => "fmul",
        Op::FDiv => "fdiv",
        Op::FRem => "frem",
        Op::BitwiseAnd | Op::LogicalAnd => "and",
        Op::BitwiseOr | Op::LogicalOr => "or",
        Op::BitwiseXor | Op::LogicalNotEqual => "xor",
        Op::ShiftLeftLogical => "shl",
        Op::ShiftRightLogical => "lshr",
        Op::ShiftRightArithmetic => "ashr",
        _ => return None,
    })
}

/// The predicate, and whether it is for floats.
fn comparison(op: Op) -> Option<(&'static str, bool)> {
    let predicate = match op {
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => "eq",
        Op::INotEqual | Op::PtrNotEqual => "ne",
        Op::UGreaterThan => "ugt",
        Op::UGreaterThanEqual => "uge",
        Op::ULessThan => "ult",
        Op::ULessThanEqual => "ule",
        Op::SGreaterThan => "sgt",
        Op::SGreaterThanEqual => "sge",
        Op::SLessThan => "slt",
        Op::SLessThanEqual => "sle",
        Op::LessOrGreater => return Some(("one", true)),
        _ => return FLOAT_COMPARISONS.iter().find(|it| it.1 == op).map(|it| (it.0, true)),
    };
    Some((predicate, false))
}

impl<'a> Reader<'a> {
    /// The result of an instruction that a constant may also be made with, unless it is another.
    pub(super) fn compute(&mut self, it: Instruction<'a>, ty: &Type) -> Result<Option<Value>> {
        if let Some(name) = binary(it.op) {
            let [left, mut right] = self.first(it)?;
            if name.contains("sh") {
                right = self.resize(&right, &left.ty, false)?;
            }
            let name = self.with_flags(name, it.id)?;
            return self.binary(&name, &left, &right).map(Some);
        } else if let Some((predicate, of_floats)) = comparison(it.op) {
            let [left, right] = self.first(it)?;
            if left.ty.is_float() != of_floats {
                return invalid(format!("`{}` cannot be compared like this", left.ty));
            }
            return self.compare(predicate, &left, &right).map(Some);
        } else if let Some(signs) = builtins::conversion(it.op) {
            return self.convert(it, ty, signs).map(Some);
        }
        let value = match it.op {
            Op::SNegate => {
                let [value] = self.first(it)?;
                let name = self.with_flags("sub", it.id)?;
                self.binary(&name, &Value::zero(&value.ty), &value)
            }
            Op::Not | Op::LogicalNot => {
                self.first(it).and_then(|[it]| self.binary_with("xor", &it, u128::MAX))
            }
            Op::FNegate => self.first(it).and_then(|[it]| self.negate(&it)),
            Op::SMod | Op::FMod => {
                self.first(it).and_then(|[left, right]| self.modulo(&left, &right))
            }
            Op::Select => self
                .first(it)
                .and_then(|[test, then, otherwise]| self.select(&test, &then, &otherwise)),
            Op::Any | Op::All => {
                let lanes = self.first(it).and_then(|[it]| self.members(&it))?;
                self.reduce(if it.op == Op::Any { "or" } else { "and" }, lanes)
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.extended(it, ty)
            }
            Op::BitCount => {
                let counted = self.first(it).and_then(|[it]| self.on_integer("ctpop", it))?;
                self.resize(&counted, ty, false)
            }
            Op::BitReverse => self.first(it).and_then(|[it]| self.on_integer("bitreverse", it)),
            _ => {
                return match self.composite(it, ty)? {
                    None => self.address(it, ty),
                    value => Ok(value),
                };
            }
        };
        value.map(Some)
    }

    fn on_integer(&mut self, intrinsic: &str, value: Value) -> Result<Value> {
        let ty = value.ty.clone();
        if !ty.is_int() {
            return invalid(format!("`{ty}` is not an integer"));
        }
        self.intrinsic(intrinsic, &[&ty], &ty, &[value])
    }

    /// Joins values from the left, with a binary operation.
    pub(super) fn reduce(&mut self, name: &str, values: Vec<Value>) -> Result<Value> {
        let mut values = values.into_iter();
        let Some(first) = values.next() else { return invalid("an operand has no members") };
        values.try_fold(first, |sum, next| self.binary(name, &sum, &next))
    }

    fn with_flags(&self, name: &str, id: u32) -> Result<String> {
        let (mut text, preamble) = (name.to_owned(), &self.preamble);
        if preamble.all_decorations(id).is_empty() {
            return Ok(text);
        } else if preamble.number(id, Decoration::FPRoundingMode).is_some_and(|it| it != 0) {
            return unsupported("arithmetic that does not round to the nearest");
        }
        let mode =
            preamble.number(id, Decoration::FPFastMathMode).filter(|_| name.starts_with('f'));
        let allows = |flag| FPFastMathMode::from_bits_truncate(mode.unwrap_or(0)).contains(flag);
        let may_wrap = matches!(name, "add" | "sub" | "mul" | "shl");
        let flags = [
            (may_wrap && preamble.has(id, Decoration::NoUnsignedWrap), " nuw"),
            (may_wrap && preamble.has(id, Decoration::NoSignedWrap), " nsw"),
            (allows(FPFastMathMode::NOT_NAN), " nnan"),
            (allows(FPFastMathMode::NOT_INF), " ninf"),
            (allows(FPFastMathMode::NSZ), " nsz"),
            (allows(FPFastMathMode::ALLOW_RECIP), " arcp"),
            (allows(FPFastMathMode::FAST), " fast"),
            (allows(FPFastMathMode::ALLOW_CONTRACT), " contract"),
            (allows(FPFastMathMode::ALLOW_REASSOC), " reassoc"),
        ];
        text.extend(flags.iter().filter(|it| it.0).map(|it| it.1));
        Ok(text)
    }

    fn negate(&mut self, value: &Value) -> Result<Value> {
        match value.ty.scalar().kind {
            Kind::Float(_) if !self.is_global() => emit!(self, &value.ty, "fneg {value}"),
            Kind::Float(width) => {
                let bits = self.cast("bitcast", value, &value.ty.with_scalar(Type::int(width)))?;
                let negated = self.binary_with("xor", &bits, 1 << (width - 1))?;
                self.cast("bitcast", &negated, &value.ty)
            }
            _ => invalid(format!("`{}` is not a float", value.ty)),
        }
    }

    /// The remainder that has the divisor's sign.
    fn modulo(&mut self, left: &Value, right: &Value) -> Result<Value> {
        let [remainder, add, less, differs] = if left.ty.is_float() {
            ["frem", "fadd", "olt", "one"]
        } else {
            ["srem", "add", "slt", "ne"]
        };
        let (rest, zero) = (self.binary(remainder, left, right)?, Value::zero(&left.ty));
        let signs = [self.compare(less, &rest, &zero)?, self.compare(less, right, &zero)?];
        let tests =
            [self.binary("xor", &signs[0], &signs[1])?, self.compare(differs, &rest, &zero)?];
        let (is_wrong, moved) =
            (self.binary("and", &tests[0], &tests[1])?, self.binary(add, &rest, right)?);
        self.select(&is_wrong, &moved, &rest)
    }

    /// The instructions that give the low half of a result and then the high half.
    fn extended(&mut self, it: Instruction<'a>, ty: &Type) -> Result<Value> {
        let [left, right] = self.first(it)?;
        let Some(bits @ ..=64) = left.ty.bits() else {
            return invalid("the operands are not integers");
        };
        let halves = if matches!(it.op, Op::IAddCarry | Op::ISubBorrow) {
            let low =
                self.binary(if it.op == Op::IAddCarry { "add" } else { "sub" }, &left, &right)?;
            let carried = match it.op {
                Op::IAddCarry => self.compare("ult", &low, &left)?,
                _ => self.compare("ult", &left, &right)?,
            };
            vec![low, self.resize(&carried, &left.ty, false)?]
        } else {
            let (wide, is_signed) =
                (left.ty.with_scalar(Type::int(2 * bits)), it.op == Op::SMulExtended);
            let factors =
                [self.resize(&left, &wide, is_signed)?, self.resize(&right, &wide, is_signed)?];
            let product = self.binary("mul", &factors[0], &factors[1])?;
            let high = self.binary_with("lshr", &product, bits.into())?;
            vec![self.resize(&product, &left.ty, false)?, self.resize(&high, &left.ty, false)?]
        };
        self.compose(ty, halves)
    }

    /// `signs` are those of the operand and of the result, of which a float has none.
    fn convert(
        &mut self,
        it: Instruction<'a>,
        ty: &Type,
        signs: [Option<bool>; 2],
    ) -> Result<Value> {
        let [value] = self.first(it)?;
        let rounding = self
            .preamble
            .number(it.id, Decoration::FPRoundingMode)
            .filter(|_| signs.contains(&None));
        let is_saturated = signs[1].is_some()
            && (self.preamble.has(it.id, Decoration::SaturatedConversion)
                || matches!(it.op, Op::SatConvertSToU | Op::SatConvertUToS));
        let usual = if signs[1].is_some() { FPRoundingMode::RTZ } else { FPRoundingMode::RTE };
        if !is_saturated && rounding.is_none_or(|mode| mode == usual as u32) {
            return match signs {
                [Some(is_signed), Some(_)] => self.resize(&value, ty, is_signed),
                [Some(is_signed), None] => {
                    self.cast(if is_signed { "sitofp" } else { "uitofp" }, &value, ty)
                }
                [None, Some(is_signed)] => {
                    self.cast(if is_signed { "fptosi" } else { "fptoui" }, &value, ty)
                }
                _ => self.cast(
                    if ty.bits() < value.ty.bits() { "fptrunc" } else { "fpext" },
                    &value,
                    ty,
                ),
            };
        }
        let fits = |ty: &Type, sign: Option<bool>| {
            if sign.is_some() { ty.is_int() } else { ty.is_float() }
        };
        if !fits(&value.ty, signs[0]) || !fits(ty, signs[1]) || ty.lanes() != value.ty.lanes() {
            return invalid(format!("`{}` cannot be converted to `{ty}` like this", value.ty));
        } else if self.is_host() && signs[0].is_none() && is_saturated && rounding.is_none() {
            let stem = if signs[1] == Some(true) { "fptosi.sat" } else { "fptoui.sat" };
            return self.intrinsic(stem, &[ty, &value.ty.clone()], ty, &[value]);
        }
        let rounding = match rounding.map(|mode| ROUNDINGS.get(mode as usize)) {
            Some(None) => return invalid("the rounding mode is unknown"),
            suffix => suffix.flatten().unwrap_or(&""),
        };
        let [from, to]: [CType; 2] = [(&value.ty, signs[0]), (ty, signs[1])]
            .map(|(ty, is_signed)| self.c_type(ty, is_signed.unwrap_or(true)));
        let suffix =
            format!("{}{}{rounding}", to.source_name(), if is_saturated { "_sat" } else { "" });
        let arguments = [(value, from)];
        if self.options.environment != Environment::SpirvIr
            && let Some(result) = self.call_opencl(&format!("convert_{suffix}"), ty, &arguments)?
        {
            return Ok(result);
        }
        self.call_mangled(&format!("__spirv_{:?}_R{suffix}", it.op), ty, &arguments)
    }
}
