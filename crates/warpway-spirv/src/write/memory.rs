//! Addresses, and the accesses that are not atomic.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, MemoryAccess, Op, Word};
use warpway_llvm::{Opcode, Place, Type, TypeKind, Value, ValueKind};

use super::function::repeats;
use super::module::ids;
use super::types::Kind;
use super::{Held, Result, Writer, unsupported};
use crate::builtins::{self, Holds};

fn memory_operands(is_volatile: bool, align: u64) -> [Operand; 2] {
    let volatile = if is_volatile { MemoryAccess::VOLATILE } else { MemoryAccess::NONE };
    [(MemoryAccess::ALIGNED | volatile).into(), Operand::LiteralBit32(align.min(128) as u32)]
}

impl<'m> Writer<'m> {
    pub(super) fn allocate(&mut self, it: Value<'m>) -> Result<Held> {
        let (content, count) = (it.allocated_type(), it.operand(0));
        let address = match (self.recovered(), count.as_u64()) {
            (None, None) => return unsupported(it),
            (None, Some(count)) => {
                let ty = self.storage(count.saturating_mul(self.layout.size(content)), it.align());
                self.slot_of_words(ty)
            }
            (Some(types), _) => {
                let element = self.lower_content(
                    &types,
                    types.pointee(types.of(it)).unwrap_or(types.plain(content)),
                )?;
                self.allocate_many(it, element)?
            }
        };
        self.align(address.id, it.align());
        Ok(address)
    }

    /// The struct and the start of the lifetime each avoid a fault of Intel's runtime for CPUs,
    /// which `docs/contributing/back-ends.md` describes.
    fn slot_of_words(&mut self, words: Word) -> Held {
        let ty = self.record(&[words], false);
        let slot = self.slot(ty);
        self.statement(Op::LifetimeStart, vec![Operand::IdRef(slot.id), Operand::LiteralBit32(0)]);
        slot
    }

    fn allocate_many(&mut self, it: Value<'m>, element: Word) -> Result<Held> {
        // Each round of a loop gets new memory.
        let (count, is_once) =
            (it.operand(0), it.block() == it.parent().entry() || !repeats(it.block()));
        let ty = match count.as_u64() {
            Some(0 | 1) if is_once => element,
            Some(count) if is_once => self.array(element, count),
            _ => {
                let count = self.held(count)?;
                if !is_once || !self.variables.special.contains(&count.id) {
                    let ty = self.pointer(super::Space::Private, element);
                    return Ok(self.apply(Op::VariableLengthArrayINTEL, ty, &[count]));
                }
                self.array_of(element, count.id)
            }
        };
        Ok(self.slot(ty))
    }

    pub(super) fn address(&mut self, gep: Value<'m>) -> Result<Held> {
        let Some(types) = self.recovered() else { return self.offset(gep) };
        let (base, indices) = (gep.operand(0), gep.operands().skip(1).collect::<Vec<_>>());
        if !gep.ty().is_pointer() {
            return unsupported(gep);
        } else if indices.is_empty() {
            return self.held(base);
        } else if !self.fits(gep.indexed_type())
            || gep.indexed_type().scalar().kind() == TypeKind::Int(1)
        {
            return self.offset_in_bytes(gep, &indices);
        }
        let mut target = self.lower(&types, types.indexed(gep).0)?;
        let mut operands = vec![self.pointer_to(base, target)?];
        for (depth, index) in indices.into_iter().enumerate() {
            if depth > 0 {
                target = self.member(target, index.as_u64().unwrap_or(0) as usize);
            }
            let index = self.held(index)?;
            operands.push(self.widen(index, true));
        }
        let &Kind::Pointer(space, _) = self.kind(operands[0].ty) else { return unsupported(gep) };
        let op =
            if gep.keywords().inbounds { Op::InBoundsPtrAccessChain } else { Op::PtrAccessChain };
        let ty = self.pointer(space, target);
        Ok(self.apply(op, ty, &operands))
    }

    /// For a type that SPIR-V lacks.
    fn offset_in_bytes(&mut self, gep: Value<'m>, indices: &[Value<'m>]) -> Result<Held> {
        let (byte, word) = (self.int(8), self.int(self.size_bits));
        let (mut address, mut constant) = (self.pointer_to(gep.operand(0), byte)?, 0u64);
        let mut whole = gep.indexed_type().array(1);
        for &index in indices {
            let field =
                index.as_u64().filter(|_| whole.kind() == TypeKind::Struct).map(|it| it as u32);
            let member = whole.member(field.unwrap_or(0));
            let bytes = match (field, index.as_i64()) {
                (Some(field), _) => self.layout.offset(whole, field),
                (_, Some(count)) => self.layout.size(member).wrapping_mul(count as u64),
                _ => {
                    let count = self.held(index).map(|it| self.resize(it, word, true))?;
                    let bytes = self.apply_with(Op::IMul, count, self.layout.size(member));
                    address = self.apply(Op::PtrAccessChain, address.ty, &[address, bytes]);
                    0
                }
            };
            (whole, constant) = (member, constant.wrapping_add(bytes));
        }
        let bytes = self.bits(word, constant);
        Ok(self.apply(Op::PtrAccessChain, address.ty, &[address, bytes]))
    }

    /// The bytes of a scalar.
    fn size_of(&self, ty: Word) -> Option<i64> {
        match self.kind(ty) {
            Kind::Int(bits) | Kind::Float(bits) => Some(bits.div_ceil(8).into()),
            Kind::Pointer(..) => Some((self.size_bits / 8).into()),
            _ => None,
        }
    }

    /// For the target: steps in elements of the base's type, or else of the result's, or else in bytes.
    fn offset(&mut self, gep: Value<'m>) -> Result<Held> {
        let (base, index) = (gep.operand(0), gep.operand(1));
        if gep.operands().count() != 2 || index.ty() != self.llvm.int(64) {
            return unsupported(gep);
        }
        let step =
            (self.layout.size(gep.indexed_type()) as i64).wrapping_mul(index.as_i64().unwrap_or(1));
        let (own, preferred) = (self.held(base)?.ty, self.preferred(gep)?);
        let choices = [self.pointee(own), self.pointee(preferred), self.int(8)];
        let fitting =
            |element| Some((element, self.size_of(element).filter(|size| step % size == 0)?));
        let (element, size) = choices.into_iter().find_map(fitting).expect("bytes always fit");
        let index = match (index.as_i64(), (step / size) as u64) {
            (Some(_), elements) => self.number(64, elements),
            (None, 1) => self.held(index)?,
            (None, elements) => {
                self.held(index).map(|it| self.apply_with(Op::IMul, it, elements))?
            }
        };
        let ty = self.pointer(self.space(gep)?, element);
        let base = self.value_as(base, ty)?;
        Ok(self.apply(Op::PtrAccessChain, ty, &[base, index]))
    }

    /// The address that a load or a store uses, and the type of `value` there.
    fn place(
        &mut self,
        access: Value<'m>,
        pointer: Value<'m>,
        value: Value<'m>,
    ) -> Result<(Held, Word)> {
        let is_bool = value.ty().scalar().kind() == TypeKind::Int(1);
        if is_bool && (self.is_target() || value.ty().kind() == TypeKind::Vector)
            || !self.fits(value.ty())
        {
            return unsupported(access);
        }
        let mut ty = self.stored(value)?;
        // Casting a pointer is simpler than casting the address where it lies.
        if let Some(types) = self.recovered().filter(|_| value.ty().is_pointer())
            && let Some(there) =
                types.pointee(types.of(pointer)).filter(|&it| types.erase(it) == Some(value.ty()))
        {
            ty = self.lower(&types, there)?;
        }
        Ok((self.pointer_to(pointer, ty)?, ty))
    }

    pub(super) fn load(&mut self, it: Value<'m>) -> Result<Held> {
        if let Some((which, holds)) = self.builtin_behind(it.operand(0)) {
            return self.load_from_builtin(it, which, holds);
        }
        let (pointer, ty) = self.place(it, it.operand(0), it)?;
        let details = memory_operands(it.is_volatile(), it.align().into());
        Ok(self.compute(Op::Load, ty, [&ids(&[pointer.id])[..], &details].concat()))
    }

    pub(super) fn store(&mut self, it: Value<'m>) -> Result<()> {
        let (pointer, ty) = self.place(it, it.operand(1), it.operand(0))?;
        let (value, details) = (
            self.value_as(it.operand(0), ty)?,
            memory_operands(it.is_volatile(), it.align().into()),
        );
        self.statement(Op::Store, [&ids(&[pointer.id, value.id])[..], &details].concat());
        Ok(())
    }

    pub(super) fn copy(&mut self, call: Value<'m>) -> Result<()> {
        if call.operand(2).is_zero() {
            return Ok(());
        }
        let byte = self.int(8);
        let operands = [
            self.pointer_to(call.operand(0), byte)?,
            self.pointer_to(call.operand(1), byte)?,
            self.held(call.operand(2))?,
        ];
        let align = |index| call.align_attribute(Place::Parameter(index)).unwrap_or(1);
        let details = memory_operands(!call.operand(3).is_zero(), align(0).min(align(1)));
        self.statement(
            Op::CopyMemorySized,
            [&ids(&operands.map(|it| it.id))[..], &details].concat(),
        );
        Ok(())
    }

    /// The builtin variable that a pointer points into.
    pub(super) fn builtin_behind(&self, mut pointer: Value<'m>) -> Option<(BuiltIn, Holds)> {
        self.is_opencl.then_some(())?;
        for _ in 0..4 {
            if pointer.is(Opcode::GetElementPtr) || pointer.is(Opcode::AddrSpaceCast) {
                pointer = pointer.operand(0);
            }
        }
        let name = (pointer.kind() == ValueKind::Variable).then(|| pointer.name())?;
        builtins::variable_named(&name).map(|(which, _, holds)| (which, holds))
    }

    fn load_from_builtin(&mut self, load: Value<'m>, which: BuiltIn, holds: Holds) -> Result<Held> {
        let (whole, ty) = (self.load_builtin(which, holds), self.ty(load.ty())?);
        let (mut pointer, mut offset) = (load.operand(0), None);
        while pointer.kind() != ValueKind::Variable {
            if pointer.is(Opcode::GetElementPtr) && offset.replace(pointer).is_some() {
                return unsupported(load);
            }
            pointer = pointer.operand(0);
        }
        let (content, lanes) = (pointer.content_type(), self.lanes(whole.ty).1);
        let lane: Type<'m> =
            if content.kind() == TypeKind::Array { content.member(0) } else { content.scalar() };
        let index =
            match offset.map(|it| (it.indexed_type(), it.operands().skip(1).collect::<Vec<_>>())) {
                None if self.lanes(ty).1 == lanes && load.ty().scalar() == lane => {
                    return Ok(self.resize(whole, ty, false));
                }
                _ if load.ty() != lane || lanes == 1 => return unsupported(load),
                None => self.word(0),
                Some((stepped, indices)) => match (&indices[..], indices[0].as_u64()) {
                    (&[_, index], Some(0)) if stepped == content => self.held(index)?,
                    (&[index], _) if stepped == lane => self.held(index)?,
                    ([_], Some(bytes)) if stepped == self.llvm.int(8) => {
                        self.number(32, bytes / self.layout.size(lane))
                    }
                    _ => return unsupported(load),
                },
            };
        let value = self.apply(Op::VectorExtractDynamic, self.lanes(whole.ty).0, &[whole, index]);
        Ok(self.resize(value, ty, false))
    }
}
