//! The instructions that are neither calls nor the ends of blocks.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, MemoryAccess, MemorySemantics, Op, Scope, Word};
use warpway_llvm::{AtomicOp, Opcode, Ordering, Predicate, Type, TypeKind, Value};

use crate::function::{Body, Shape};
use crate::module::ids;
use crate::spaces::Space;
use crate::{Result, unsupported};

/// By LLVM's predicate, from 1. `Ordered` and `Unordered` need the `Kernel` capability.
const FLOAT_COMPARISONS: [Op; 14] = [
    Op::FOrdEqual,
    Op::FOrdGreaterThan,
    Op::FOrdGreaterThanEqual,
    Op::FOrdLessThan,
    Op::FOrdLessThanEqual,
    Op::FOrdNotEqual,
    Op::Ordered,
    Op::Unordered,
    Op::FUnordEqual,
    Op::FUnordGreaterThan,
    Op::FUnordGreaterThanEqual,
    Op::FUnordLessThan,
    Op::FUnordLessThanEqual,
    Op::FUnordNotEqual,
];

fn is_bool(value: Value<'_>) -> bool {
    value.ty().kind() == TypeKind::Int(1)
}

/// The operation that takes the same operands as `instruction`.
fn direct(instruction: Value<'_>) -> Option<Op> {
    let on_bools = instruction.operands().chain([instruction]).any(is_bool);
    Some(match instruction.opcode()? {
        Opcode::And if on_bools => Op::LogicalAnd,
        Opcode::Or if on_bools => Op::LogicalOr,
        Opcode::Xor if on_bools => Op::LogicalNotEqual,
        Opcode::FCmp => {
            *FLOAT_COMPARISONS.get((instruction.float_predicate() as usize).checked_sub(1)?)?
        }
        _ if on_bools => return None,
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
        Opcode::FAdd => Op::FAdd,
        Opcode::FSub => Op::FSub,
        Opcode::FMul => Op::FMul,
        Opcode::FDiv => Op::FDiv,
        Opcode::FNeg => Op::FNegate,
        Opcode::Trunc | Opcode::ZExt => Op::UConvert,
        Opcode::SExt => Op::SConvert,
        Opcode::FpTrunc | Opcode::FpExt => Op::FConvert,
        Opcode::FpToUi => Op::ConvertFToU,
        Opcode::FpToSi => Op::ConvertFToS,
        Opcode::UiToFp => Op::ConvertUToF,
        Opcode::SiToFp => Op::ConvertSToF,
        Opcode::BitCast => Op::Bitcast,
        _ => return None,
    })
}

impl<'m> Body<'_, 'm> {
    pub(crate) fn instruction(&mut self, instruction: Value<'m>) -> Result<()> {
        let Some(opcode) = instruction.opcode() else { return unsupported(instruction) };
        let operand = |index| instruction.operand(index);
        let (op, operands) = match opcode {
            Opcode::Call => return self.call(instruction),
            Opcode::GetElementPtr => return self.offset(instruction),
            Opcode::Fence => {
                let operands = self.scope_and_order(Scope::Device, instruction.ordering());
                self.statement(Op::MemoryBarrier, operands.into());
                return Ok(());
            }
            _ if instruction.ordering() != Ordering::NotAtomic => return self.atomic(instruction),
            Opcode::Load | Opcode::Store => return self.access(instruction),
            Opcode::Alloca => {
                let Some(count) = operand(0).as_u64() else { return unsupported(instruction) };
                let size =
                    count.saturating_mul(self.module.layout.size(instruction.allocated_type()));
                let ty = self.module.storage(size, instruction.align());
                self.slot(instruction, ty, instruction.align());
                return Ok(());
            }
            Opcode::Freeze | Opcode::AddrSpaceCast | Opcode::BitCast
                if instruction.ty().is_pointer() || instruction.ty() == operand(0).ty() =>
            {
                let space = self.space(instruction);
                let shape = self.held(operand(0))?.1.map(|shape| Shape { space, ..shape });
                let id = self.value_as(operand(0), shape)?;
                self.hold(instruction, id, shape);
                return Ok(());
            }
            // A `cmpxchg` is held as the old value.
            Opcode::ExtractValue if operand(0).is(Opcode::CmpXchg) => {
                let (old, _) = self.held(operand(0))?;
                match is_bool(instruction) {
                    true => (Op::IEqual, vec![old, self.value(operand(0).operand(1))?]),
                    false => (Op::CopyObject, vec![old]),
                }
            }
            Opcode::Select => {
                let (shape, condition) = (self.preferred(instruction)?, self.value(operand(0))?);
                (
                    Op::Select,
                    vec![
                        condition,
                        self.value_as(operand(1), shape)?,
                        self.value_as(operand(2), shape)?,
                    ],
                )
            }
            Opcode::ICmp => self.compare(instruction)?,
            Opcode::PtrToInt | Opcode::PtrToAddr => {
                // Private and shared memory have addresses of their own, which nothing may see.
                let space = self.space(operand(0));
                let space = if space == Space::Global { space } else { Space::Generic };
                (Op::ConvertPtrToU, vec![self.in_space(operand(0), space)?])
            }
            Opcode::IntToPtr => (Op::ConvertUToPtr, vec![self.value(operand(0))?]),
            Opcode::Shl | Opcode::LShr | Opcode::AShr => self.shift(instruction)?,
            Opcode::ZExt | Opcode::SExt if is_bool(operand(0)) => {
                let (ty, set) =
                    (instruction.ty(), if opcode == Opcode::ZExt { 1 } else { u64::MAX });
                (Op::Select, self.values([operand(0), ty.constant(set), ty.zero()])?)
            }
            Opcode::Trunc if is_bool(instruction) => {
                let ty = operand(0).ty();
                let (word, masked) =
                    (self.module.ty(ty)?, self.values([operand(0), ty.constant(1)])?);
                (
                    Op::INotEqual,
                    vec![self.compute(Op::BitwiseAnd, word, ids(&masked)), self.value(ty.zero())?],
                )
            }
            Opcode::FCmp if matches!(instruction.float_predicate(), 0 | 15) => {
                (Op::CopyObject, vec![self.module.number(1, instruction.float_predicate().into())])
            }
            _ => match direct(instruction) {
                Some(op) => (op, self.values(instruction.operands())?),
                None => return unsupported(instruction),
            },
        };
        let shape = self.preferred(instruction)?;
        self.define(instruction, shape, op, ids(&operands))
    }

    pub(crate) fn values(
        &mut self,
        values: impl IntoIterator<Item = Value<'m>>,
    ) -> Result<Vec<Word>> {
        values.into_iter().map(|value| self.value(value)).collect()
    }

    /// Writes the one operation that `instruction` is.
    pub(crate) fn define(
        &mut self,
        instruction: Value<'m>,
        shape: Option<Shape>,
        op: Op,
        operands: Vec<Operand>,
    ) -> Result<()> {
        let ty = self.type_of(instruction, shape)?;
        let id = self.compute(op, ty, operands);
        self.hold(instruction, id, shape);
        Ok(())
    }

    fn in_space(&mut self, pointer: Value<'m>, space: Space) -> Result<Word> {
        let shape = self.held(pointer)?.1.map(|shape| Shape { space, ..shape });
        self.value_as(pointer, shape)
    }

    fn pointer_to(&mut self, pointer: Value<'m>, ty: Type<'m>) -> Result<Operand> {
        let shape = self.shape(self.space(pointer), ty)?;
        self.value_as(pointer, Some(shape)).map(Operand::IdRef)
    }

    fn compare(&mut self, comparison: Value<'m>) -> Result<(Op, Vec<Word>)> {
        let (left, right) = (comparison.operand(0), comparison.operand(1));
        let op = match comparison.predicate() {
            Predicate::Eq if is_bool(left) => Op::LogicalEqual,
            Predicate::Ne if is_bool(left) => Op::LogicalNotEqual,
            _ if is_bool(left) => return unsupported(comparison),
            Predicate::Eq => Op::IEqual,
            Predicate::Ne => Op::INotEqual,
            Predicate::Ugt => Op::UGreaterThan,
            Predicate::Uge => Op::UGreaterThanEqual,
            Predicate::Ult => Op::ULessThan,
            Predicate::Ule => Op::ULessThanEqual,
            Predicate::Sgt => Op::SGreaterThan,
            Predicate::Sge => Op::SGreaterThanEqual,
            Predicate::Slt => Op::SLessThan,
            Predicate::Sle => Op::SLessThanEqual,
            Predicate::Other => return unsupported(comparison),
        };
        if !left.ty().is_pointer() {
            return Ok((op, self.values([left, right])?));
        }
        let is_shared = right.is_zero() || self.space(left) == self.space(right);
        let (space, word) =
            (if is_shared { self.space(left) } else { Space::Generic }, self.module.int(64));
        let pointers = [self.in_space(left, space)?, self.in_space(right, space)?];
        Ok((
            op,
            pointers.map(|pointer| self.compute(Op::ConvertPtrToU, word, ids(&[pointer]))).into(),
        ))
    }

    /// The amount is masked. A longer shift is undefined, and SPIR-V has no `freeze` to contain that.
    fn shift(&mut self, shift: Value<'m>) -> Result<(Op, Vec<Word>)> {
        let (ty, amount) = (shift.ty(), shift.operand(1));
        let TypeKind::Int(bits @ 8..) = ty.kind() else { return unsupported(shift) };
        let amount = match amount.as_u64() {
            Some(amount) => self.value(ty.constant(amount % u64::from(bits)))?,
            None => {
                let operands = self.values([amount, ty.constant(u64::from(bits) - 1)])?;
                let word = self.module.int(bits);
                self.compute(Op::BitwiseAnd, word, ids(&operands))
            }
        };
        let op = match shift.opcode() {
            Some(Opcode::Shl) => Op::ShiftLeftLogical,
            Some(Opcode::LShr) => Op::ShiftRightLogical,
            _ => Op::ShiftRightArithmetic,
        };
        Ok((op, vec![self.value(shift.operand(0))?, amount]))
    }

    /// Steps in elements of the base's type, or else of the result's, or else in bytes.
    fn offset(&mut self, gep: Value<'m>) -> Result<()> {
        let (base, index, llvm) = (gep.operand(0), gep.operand(1), self.module.llvm);
        if gep.operands().count() != 2 || index.ty() != llvm.int(64) {
            return unsupported(gep);
        }
        let (space, stride) = (self.space(gep), self.module.layout.size(gep.indexed_type()) as i64);
        let step = stride.wrapping_mul(index.as_i64().unwrap_or(1));
        let fitting = |shape: Shape| {
            Some((shape, shape.size.filter(|&size| step % size as i64 == 0)? as i64))
        };
        let choices =
            [self.held(base)?.1, self.preferred(gep)?, Some(self.shape(space, llvm.int(8))?)];
        let (shape, size) =
            choices.into_iter().flatten().find_map(fitting).expect("bytes always fit");
        let (shape, elements) = (Some(Shape { space, ..shape }), (step / size) as u64);
        let index = match index.as_i64() {
            Some(_) => self.module.number(64, elements),
            None if elements == 1 => self.value(index)?,
            None => {
                let (word, operands) =
                    (self.module.int(64), self.values([index, llvm.i64(elements)])?);
                self.compute(Op::IMul, word, ids(&operands))
            }
        };
        let base = self.value_as(base, shape)?;
        self.define(gep, shape, Op::PtrAccessChain, ids(&[base, index]))
    }

    fn access(&mut self, access: Value<'m>) -> Result<()> {
        let volatile =
            if access.is_volatile() { MemoryAccess::VOLATILE } else { MemoryAccess::NONE };
        let flags = [
            (MemoryAccess::ALIGNED | volatile).into(),
            Operand::LiteralBit32(access.align().min(128)),
        ];
        let value = if access.is(Opcode::Load) { access } else { access.operand(0) };
        if is_bool(value) {
            return unsupported(access);
        }
        let pointer = self.pointer_to(access.operand(u32::from(value != access)), value.ty())?;
        if value == access {
            let shape = self.stored(access)?;
            return self.define(access, shape, Op::Load, [&[pointer][..], &flags].concat());
        }
        let value = Operand::IdRef(self.value(value)?);
        self.statement(Op::Store, [[pointer, value], flags].concat());
        Ok(())
    }

    pub(crate) fn scope_and_order(&mut self, scope: Scope, ordering: Ordering) -> [Operand; 2] {
        let memories = MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
        let semantics = match ordering {
            Ordering::Acquire => MemorySemantics::ACQUIRE | memories,
            Ordering::Release => MemorySemantics::RELEASE | memories,
            Ordering::AcqRel => MemorySemantics::ACQUIRE_RELEASE | memories,
            Ordering::SeqCst => MemorySemantics::SEQUENTIALLY_CONSISTENT | memories,
            _ => MemorySemantics::empty(),
        };
        let [scope, semantics] =
            [scope as u32, semantics.bits()].map(|it| self.module.number(32, it.into()));
        [Operand::IdScope(scope), Operand::IdMemorySemantics(semantics)]
    }

    fn atomic(&mut self, atomic: Value<'m>) -> Result<()> {
        let operand = |index| atomic.operand(index);
        let (op, address, values) = match atomic.opcode() {
            Some(Opcode::Load) => (Op::AtomicLoad, operand(0), vec![]),
            Some(Opcode::Store) => (Op::AtomicStore, operand(1), vec![operand(0)]),
            Some(Opcode::CmpXchg) => {
                (Op::AtomicCompareExchange, operand(0), vec![operand(2), operand(1)])
            }
            _ => {
                let op = match atomic.atomic_op() {
                    AtomicOp::Xchg => Op::AtomicExchange,
                    AtomicOp::Add => Op::AtomicIAdd,
                    AtomicOp::Sub => Op::AtomicISub,
                    AtomicOp::And => Op::AtomicAnd,
                    AtomicOp::Or => Op::AtomicOr,
                    AtomicOp::Xor => Op::AtomicXor,
                    AtomicOp::Max => Op::AtomicSMax,
                    AtomicOp::Min => Op::AtomicSMin,
                    AtomicOp::UMax => Op::AtomicUMax,
                    AtomicOp::UMin => Op::AtomicUMin,
                    _ => return unsupported(atomic),
                };
                (op, operand(0), vec![operand(1)])
            }
        };
        let ty = values.first().unwrap_or(&atomic).ty();
        match ty.kind() {
            TypeKind::Int(32) => {}
            TypeKind::Int(64) => self.module.require(Capability::Int64Atomics),
            _ => return unsupported(atomic),
        }
        let scope =
            if self.space(address) == Space::Shared { Scope::Workgroup } else { Scope::Device };
        let mut operands = vec![self.pointer_to(address, ty)?];
        operands.extend(self.scope_and_order(scope, atomic.ordering()));
        if op == Op::AtomicCompareExchange {
            let [_, on_failure] = self.scope_and_order(
                scope,
                match atomic.ordering() {
                    Ordering::Release => Ordering::Relaxed,
                    Ordering::AcqRel => Ordering::Acquire,
                    same => same,
                },
            );
            operands.push(on_failure);
        }
        operands.extend(ids(&self.values(values)?));
        if op == Op::AtomicStore {
            self.statement(op, operands);
        } else {
            let ty = self.module.ty(ty)?;
            let old = self.compute(op, ty, operands);
            self.hold(atomic, old, None);
        }
        Ok(())
    }
}
