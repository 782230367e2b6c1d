//! The instructions that compute with values, which a constant expression may do too.

use rspirv::spirv::{Decoration, FPFastMathMode, Op, Word};
use warpway_llvm::{Opcode, Ordering, Predicate, TypeKind, Value};

use super::constants::is_blank;
use super::module::{ids, literals};
use super::spaces::Space;
use super::types::Kind;
use super::{Held, Result, Writer, unsupported};
use crate::builtins::FLOAT_COMPARISONS;

/// LLVM's flags for fast math, as its C API numbers them.
const FAST_MATH: [(u32, FPFastMathMode); 5] = [
    (2, FPFastMathMode::NOT_NAN),
    (4, FPFastMathMode::NOT_INF),
    (8, FPFastMathMode::NSZ),
    (16, FPFastMathMode::ALLOW_RECIP),
    (127, FPFastMathMode::FAST),
];

fn is_bool(value: Value<'_>) -> bool {
    value.ty().scalar().kind() == TypeKind::Int(1)
}

/// The operation that takes the same operands, and whether it reads integers as signed.
pub(super) fn direct(opcode: Opcode) -> Option<(Op, bool)> {
    let op = match opcode {
        Opcode::Add => Op::IAdd,
        Opcode::Sub => Op::ISub,
        Opcode::Mul => Op::IMul,
        Opcode::UDiv => Op::UDiv,
        Opcode::SDiv => Op::SDiv,
        Opcode::URem => Op::UMod,
        Opcode::SRem => Op::SRem,
        Opcode::And => Op::BitwiseAnd,
        Opcode::Or => Op::BitwiseOr,
        Opcode::Xor => Op::BitwiseXor,
        Opcode::Shl => Op::ShiftLeftLogical,
        Opcode::LShr => Op::ShiftRightLogical,
        Opcode::AShr => Op::ShiftRightArithmetic,
        Opcode::FAdd => Op::FAdd,
        Opcode::FSub => Op::FSub,
        Opcode::FMul => Op::FMul,
        Opcode::FDiv => Op::FDiv,
        Opcode::FRem => Op::FRem,
        Opcode::FNeg => Op::FNegate,
        Opcode::FpTrunc | Opcode::FpExt => Op::FConvert,
        Opcode::FpToUi => Op::ConvertFToU,
        Opcode::FpToSi => Op::ConvertFToS,
        Opcode::UiToFp => Op::ConvertUToF,
        Opcode::SiToFp => Op::ConvertSToF,
        _ => return None,
    };
    Some((op, matches!(op, Op::SDiv | Op::SRem | Op::ShiftRightArithmetic | Op::ConvertSToF)))
}

impl<'m> Writer<'m> {
    /// Writes an instruction that is no phi and no terminator, or a constant expression.
    pub(super) fn operation(&mut self, it: Value<'m>) -> Result<Option<Held>> {
        let Some(opcode) = it.opcode() else { return unsupported(it) };
        let operand = |index| it.operand(index);
        let value = match opcode {
            Opcode::Call => return self.call(it),
            _ if it.is_instruction()
                && (opcode == Opcode::Fence || it.ordering() != Ordering::NotAtomic) =>
            {
                return self.atomic(it);
            }
            Opcode::Store => return self.store(it).map(|()| None),
            // Only a load can use the address of a builtin variable.
            Opcode::GetElementPtr | Opcode::AddrSpaceCast if self.builtin_behind(it).is_some() => {
                return Ok(None);
            }
            Opcode::Load => self.load(it)?,
            Opcode::GetElementPtr => self.address(it)?,
            Opcode::Alloca => self.allocate(it)?,
            Opcode::Freeze | Opcode::BitCast
                if it.ty() == operand(0).ty() && !(self.is_target() && it.ty().is_pointer()) =>
            {
                self.held(operand(0))?
            }
            Opcode::Freeze | Opcode::AddrSpaceCast | Opcode::BitCast if it.ty().is_pointer() => {
                // An image that was a pointer has no address space to change.
                let own = (!self.is_target()).then(|| self.preferred(operand(0))).transpose()?;
                match own.map(|ty| self.kind(ty)) {
                    Some(Kind::Handle(_)) => self.held(operand(0))?,
                    _ => self.in_space(operand(0), self.space(it)?)?,
                }
            }
            Opcode::BitCast if is_bool(it) || is_bool(operand(0)) => return unsupported(it),
            Opcode::BitCast => self.simply(Op::Bitcast, it)?,
            Opcode::IntToPtr => {
                let (address, ty) = (self.held(operand(0))?, self.preferred(it)?);
                let (address, pointee) = (self.widen(address, false), self.pointee(ty));
                let ty = self.pointer(self.space(it)?, pointee);
                self.apply(Op::ConvertUToPtr, ty, &[address])
            }
            Opcode::PtrToInt | Opcode::PtrToAddr => {
                // With flat pointers, private and shared memory have addresses that nothing may see.
                let space = self.visible_space(operand(0))?;
                let (pointer, ty) = (self.in_space(operand(0), space)?, self.ty(it.ty())?);
                self.narrowly(Op::ConvertPtrToU, ty, &[pointer])
            }
            Opcode::Trunc | Opcode::ZExt | Opcode::SExt => {
                let (value, ty) = (self.held(operand(0))?, self.ty(it.ty())?);
                self.resize(value, ty, opcode == Opcode::SExt)
            }
            Opcode::Select => self.select(it)?,
            Opcode::ICmp => self.compare(it)?,
            Opcode::FCmp => match FLOAT_COMPARISONS
                .get((it.float_predicate() as usize).wrapping_sub(1))
            {
                Some(&(_, op)) => self.simply(op, it)?,
                None => self.ty(it.ty()).map(|ty| self.bits(ty, it.float_predicate().into()))?,
            },
            Opcode::And if is_bool(it) => self.simply(Op::LogicalAnd, it)?,
            Opcode::Or if is_bool(it) => self.simply(Op::LogicalOr, it)?,
            Opcode::Xor if is_bool(it) => self.simply(Op::LogicalNotEqual, it)?,
            _ => match direct(opcode) {
                Some((op, is_signed)) => self.arithmetic(it, op, is_signed)?,
                None => self.composite_operation(it, opcode)?,
            },
        };
        Ok(Some(value))
    }

    /// The one operation that takes the same operands.
    fn simply(&mut self, op: Op, it: Value<'m>) -> Result<Held> {
        let (operands, ty) = (self.all_held(it.operands())?, self.ty(it.ty())?);
        Ok(self.apply(op, ty, &operands))
    }

    /// SPIR-V's Booleans are no numbers.
    pub(super) fn widen(&mut self, value: Held, is_signed: bool) -> Held {
        if *self.scalar(value.ty) != Kind::Int(1) {
            return value;
        }
        let ty = self.ints_like(value.ty, 32);
        self.resize(value, ty, is_signed)
    }

    /// An operation that gives a number, of which a Boolean is the lowest bit.
    fn narrowly(&mut self, op: Op, ty: Word, operands: &[Held]) -> Held {
        let wide = if *self.scalar(ty) == Kind::Int(1) { self.ints_like(ty, 32) } else { ty };
        let number = self.apply(op, wide, operands);
        self.resize(number, ty, false)
    }

    fn arithmetic(&mut self, it: Value<'m>, op: Op, is_signed: bool) -> Result<Held> {
        let (operands, ty) = (self.all_held(it.operands())?, self.ty(it.ty())?);
        let mut operands: Vec<_> =
            operands.into_iter().map(|it| self.widen(it, is_signed)).collect();
        // A longer shift is undefined, and SPIR-V has no `freeze` to contain that.
        if let (
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic,
            &Kind::Int(bits),
        ) = (op, self.scalar(ty))
        {
            let (amount, last) = (it.operand(1), u64::from(bits) - 1);
            let is_masked =
                amount.is(Opcode::And) && amount.operand(1).as_u64().is_some_and(|it| it <= last);
            operands[1] = match amount.as_u64() {
                Some(amount) => self.bits(operands[1].ty, amount & last),
                None if is_masked => operands[1],
                None => self.apply_with(Op::BitwiseAnd, operands[1], last),
            };
        }
        let result = self.narrowly(op, ty, &operands);
        if matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem) && !self.is_target() {
            let flags = it.fast_math().unwrap_or(0);
            let mode: FPFastMathMode =
                FAST_MATH.iter().filter(|it| flags & it.0 == it.0).map(|it| it.1).collect();
            if !mode.is_empty() {
                self.decorate(result.id, Decoration::FPFastMathMode, Some(mode.into()));
            }
        }
        Ok(result)
    }

    fn select(&mut self, it: Value<'m>) -> Result<Held> {
        let (ty, condition) = (self.preferred(it)?, self.held(it.operand(0))?);
        let choices = [self.value_as(it.operand(1), ty)?, self.value_as(it.operand(2), ty)?];
        if matches!(self.scalar(ty), Kind::Int(_) | Kind::Float(_) | Kind::Pointer(..)) {
            let condition = self.splat(condition, self.lanes(ty).1);
            return Ok(self.apply(Op::Select, ty, &[condition, choices[0], choices[1]]));
        }
        let [then, otherwise] = choices.map(|it| self.spill(it));
        let chosen = self.apply(Op::Select, then.ty, &[condition, then, otherwise]);
        Ok(self.apply(Op::Load, ty, &[chosen]))
    }

    /// The space in which a pointer has the address that LLVM gives it.
    fn visible_space(&self, pointer: Value<'m>) -> Result<Space> {
        match pointer.ty().kind() {
            TypeKind::Pointer(number) if !self.is_target() || !self.is_flat => {
                self.space_numbered(number)
            }
            _ => {
                self.space(pointer).map(|it| if it == Space::Global { it } else { Space::Generic })
            }
        }
    }

    fn compare(&mut self, it: Value<'m>) -> Result<Held> {
        let (left, right) = (it.operand(0), it.operand(1));
        let (op, is_signed) = match it.predicate() {
            Predicate::Eq if is_bool(left) => return self.simply(Op::LogicalEqual, it),
            Predicate::Ne if is_bool(left) => return self.simply(Op::LogicalNotEqual, it),
            Predicate::Eq => (Op::IEqual, false),
            Predicate::Ne => (Op::INotEqual, false),
            Predicate::Ugt => (Op::UGreaterThan, false),
            Predicate::Uge => (Op::UGreaterThanEqual, false),
            Predicate::Ult => (Op::ULessThan, false),
            Predicate::Ule => (Op::ULessThanEqual, false),
            Predicate::Sgt => (Op::SGreaterThan, true),
            Predicate::Sge => (Op::SGreaterThanEqual, true),
            Predicate::Slt => (Op::SLessThan, true),
            Predicate::Sle => (Op::SLessThanEqual, true),
            _ => return unsupported(it),
        };
        let operands = if left.ty().is_pointer() {
            let space = match self.space(left)? {
                _ if !self.is_target() => self.visible_space(left)?,
                space if right.is_zero() || space == self.space(right)? => space,
                _ => Space::Generic,
            };
            let (pointers, word) = (
                [self.in_space(left, space)?, self.in_space(right, space)?],
                self.int(self.size_bits),
            );
            pointers.map(|pointer| self.apply(Op::ConvertPtrToU, word, &[pointer]))
        } else {
            [self.held(left)?, self.held(right)?].map(|it| self.widen(it, is_signed))
        };
        self.ty(it.ty()).map(|ty| self.apply(op, ty, &operands))
    }

    fn composite_operation(&mut self, it: Value<'m>, opcode: Opcode) -> Result<Held> {
        use Opcode::*;
        if !matches!(
            opcode,
            ExtractValue | InsertValue | ExtractElement | InsertElement | ShuffleVector
        ) {
            return unsupported(it);
        }
        let (whole, last) =
            (self.held(it.operand(0))?, it.operand(it.operands().count() as u32 - 1));
        let path = match (opcode, last.as_u64()) {
            // A `cmpxchg` may be held as the old value.
            (ExtractValue, _)
                if !matches!(self.kind(whole.ty), Kind::Struct(_) | Kind::Array(_)) =>
            {
                return if is_bool(it) {
                    self.has_exchanged(it.operand(0), whole)
                } else {
                    Ok(whole)
                };
            }
            (ExtractValue | InsertValue, _) => it.indices(),
            (ShuffleVector, _) if it.is_instruction() => {
                let (other, ty) = (self.held(it.operand(1))?, self.ty(it.ty())?);
                let spare = if is_blank(it.operand(0)) { 0 } else { self.lanes(whole.ty).1 };
                let mask: Vec<_> =
                    it.shuffle_mask().into_iter().map(|lane| lane.unwrap_or(spare)).collect();
                let operands =
                    ids(&[whole.id, other.id]).into_iter().chain(literals(&mask)).collect();
                return Ok(self.compute(Op::VectorShuffle, ty, operands));
            }
            (ShuffleVector, _) => return unsupported(it),
            (_, Some(lane)) => vec![(lane % it.operand(0).ty().len()) as u32],
            _ => {
                let mut operands = self.all_held(it.operands())?;
                let index = operands.pop().map(|index| self.widen(index, false));
                operands.extend(index);
                let op = if opcode == ExtractElement {
                    Op::VectorExtractDynamic
                } else {
                    Op::VectorInsertDynamic
                };
                return self.ty(it.ty()).map(|ty| self.apply(op, ty, &operands));
            }
        };
        let member = path.iter().fold(whole.ty, |ty, &index| self.member(ty, index as usize));
        let (op, ty, operands) = match opcode {
            ExtractValue | ExtractElement => (Op::CompositeExtract, member, vec![whole.id]),
            _ => (
                Op::CompositeInsert,
                whole.ty,
                vec![self.value_as(it.operand(1), member)?.id, whole.id],
            ),
        };
        Ok(self.compute(op, ty, ids(&operands).into_iter().chain(literals(&path)).collect()))
    }
}
