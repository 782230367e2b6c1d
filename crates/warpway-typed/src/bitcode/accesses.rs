//! The records for stack slots, loads, stores and atomics.

use warpway_llvm::{Opcode, Ordering, TypeKind, Value};

use super::body::{BodyWriter, Operand};
use super::instructions::Spelling;
use crate::Version;
use crate::error::{Result, lack};
use crate::types::Ty;

const SLOT: u64 = 19;
const LOAD: u64 = 20;
const FENCE: u64 = 36;
const UPDATE_7: u64 = 38;
const ATOMIC_LOAD: u64 = 41;
const STORE: u64 = 44;
const ATOMIC_STORE: u64 = 45;
const COMPARE_EXCHANGE: u64 = 46;
const UPDATE: u64 = 59;

/// Whether this is an atomic access that `version` does not have for its type.
pub(crate) fn lacks_atomic(access: Value<'_>, version: Version) -> bool {
    const EXCHANGE: u32 = 0;
    if !access.is(Opcode::AtomicRmw) {
        return false;
    }
    let since = match (access.atomic_op_number(), access.ty().kind()) {
        (..=10, TypeKind::Int(_)) => Version::V7,
        (EXCHANGE | 11 | 12, TypeKind::Float(_)) => Version::V14,
        (EXCHANGE, TypeKind::Pointer(_)) | (13 | 14, TypeKind::Float(_)) => Version::V15,
        _ => return true,
    };
    version < since
}

fn ordering_code(ordering: Ordering) -> Operand {
    match ordering as u64 {
        weak @ ..=2 => weak,
        strong => strong - 1,
    }
    .into()
}

impl<'m> BodyWriter<'_, '_, 'm> {
    pub(super) fn access(&mut self, instruction: Value<'m>) -> Result<Spelling> {
        let ty = self.of(instruction);
        if instruction.is(Opcode::Fence) {
            return Ok((FENCE, self.synchronization(instruction), ty));
        }
        let align = Operand::from(self.writer.alignment(instruction.align())?);
        let (volatile, order) =
            (instruction.keywords().volatile.into(), self.synchronization(instruction));
        let operand = |index| instruction.operand(index);
        let (code, operands) = match instruction.opcode() {
            Some(Opcode::Alloca) => (SLOT, self.slot_operands(instruction)?),
            Some(Opcode::Load) => {
                let start = vec![self.place(operand(0), ty)?, self.ty(ty)?, align, volatile];
                (if order.is_empty() { LOAD } else { ATOMIC_LOAD }, [start, order].concat())
            }
            Some(Opcode::Store) => {
                let stored = self.stored_type(operand(0), operand(1));
                let start = vec![
                    self.place(operand(1), stored)?,
                    self.typed(operand(0), stored)?,
                    align,
                    volatile,
                ];
                (if order.is_empty() { STORE } else { ATOMIC_STORE }, [start, order].concat())
            }
            _ => self.read_and_write(instruction, order)?,
        };
        let is_vector = instruction.ordering() != Ordering::NotAtomic
            && [instruction.ty(), operand(0).ty()].iter().any(|it| it.kind() == TypeKind::Vector);
        if is_vector { lack("an atomic access to a vector") } else { Ok((code, operands, ty)) }
    }

    /// `address`, as a pointer to `content`.
    fn place(&mut self, address: Value<'m>, content: Ty) -> Result<Operand> {
        self.typed(address, self.writer.types.aim(address, content))
    }

    /// A stored pointer is cast to what its place holds, so that the place keeps one type.
    fn stored_type(&self, value: Value<'m>, address: Value<'m>) -> Ty {
        match value.ty().is_pointer() {
            true => self.writer.types.behind(self.of(address), value.ty()),
            false => self.of(value),
        }
    }

    /// The ordering and the scope of an atomic operation. Any other has neither.
    fn synchronization(&mut self, instruction: Value<'m>) -> Vec<Operand> {
        match instruction.ordering() {
            Ordering::NotAtomic => Vec::new(),
            ordering => vec![ordering_code(ordering), self.writer.scope(instruction).into()],
        }
    }

    fn slot_operands(&mut self, slot: Value<'m>) -> Result<Vec<Operand>> {
        const HAS_TYPE: u64 = 1 << 6;
        let content = self.writer.types.behind(self.of(slot), slot.allocated_type());
        let (count, align) = (slot.operand(0), self.writer.alignment(slot.align())?);
        let count_type = self.of(count);
        let count = Operand::Absolute(self.id(count, count_type)?);
        let mut operands = vec![self.ty(content)?, self.ty(count_type)?, count];
        // The alignment outgrew its five bits, and continues above the flags.
        operands.push((align & 31 | HAS_TYPE | (align >> 5) << 8).into());
        match slot.ty().kind() {
            TypeKind::Pointer(space) if space != self.writer.stack_space => {
                lack("a stack slot outside the address space that the data layout names")
            }
            _ => Ok(operands),
        }
    }

    fn read_and_write(
        &mut self,
        atomic: Value<'m>,
        mut order: Vec<Operand>,
    ) -> Result<(u64, Vec<Operand>)> {
        let (version, words) = (self.writer.version, atomic.keywords());
        let value = atomic.operand(1);
        if lacks_atomic(atomic, version) {
            return lack("this atomic operation");
        }
        let is_exchange = atomic.is(Opcode::CmpXchg);
        let ty = if is_exchange {
            self.writer.types.member(self.of(atomic), 0)
        } else {
            self.of(atomic)
        };
        let mut operands = vec![self.place(atomic.operand(0), ty)?];
        let code = if is_exchange {
            let [success, failure] = atomic.exchange_orderings();
            // In LLVM 7 success is at least as strong as failure, as `order` has it.
            if version > Version::V7 {
                order[0] = ordering_code(success);
            }
            operands.extend([
                self.typed(value, ty)?,
                self.bare(atomic.operand(2), ty)?,
                words.volatile.into(),
            ]);
            operands.extend(order.into_iter().chain([ordering_code(failure), words.weak.into()]));
            COMPARE_EXCHANGE
        } else {
            let is_old = version == Version::V7;
            operands.push(if is_old { self.bare(value, ty)? } else { self.typed(value, ty)? });
            operands.extend(
                [atomic.atomic_op_number().into(), words.volatile.into()].into_iter().chain(order),
            );
            if is_old { UPDATE_7 } else { UPDATE }
        };
        if version > Version::V7 {
            operands.push(self.writer.alignment(atomic.align())?.into());
        } else if u64::from(atomic.align()) < atomic.module().layout().store_size(value.ty()) {
            return lack("an atomic operation that is not aligned to its size");
        }
        Ok((code, operands))
    }
}
