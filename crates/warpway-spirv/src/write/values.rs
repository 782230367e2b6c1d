//! The type in which each value is held, and the casts to any other.

use rspirv::dr::Operand;
use rspirv::spirv::{Op, Word};
use warpway_llvm::{Opcode, Type, TypeKind, Value, ValueKind};

use super::constants::is_blank;
use super::module::{ids, instruction, literals};
use super::spaces::Space;
use super::types::Kind;
use super::{Goal, Held, Result, Writer, refuse, unsupported};
use crate::handle::Handle;

/// A pointer, without the casts between address spaces.
pub(super) fn uncast(mut pointer: Value<'_>) -> Value<'_> {
    while matches!(pointer.opcode(), Some(Opcode::AddrSpaceCast | Opcode::BitCast | Opcode::Freeze))
    {
        pointer = pointer.operand(0);
    }
    pointer
}

impl<'m> Writer<'m> {
    /// Adds an instruction with a result, or else makes a constant of it.
    pub(super) fn compute(&mut self, op: Op, ty: Word, mut operands: Vec<Operand>) -> Held {
        self.admit(op);
        self.note_halves(ty);
        if self.body.is_constant {
            operands.insert(0, Operand::LiteralSpecConstantOpInteger(op));
            let id = self.intern(Op::SpecConstantOp, Some(ty), operands);
            self.variables.special.insert(id);
            return Held { id, ty };
        }
        let id = self.id();
        self.body.push(instruction(op, Some(ty), Some(id), operands));
        Held { id, ty }
    }

    /// The same, where all operands are values.
    pub(super) fn apply(&mut self, op: Op, ty: Word, operands: &[Held]) -> Held {
        self.compute(op, ty, operands.iter().map(|it| Operand::IdRef(it.id)).collect())
    }

    /// An operation on a value and a constant of its type.
    pub(super) fn apply_with(&mut self, op: Op, left: Held, right: u64) -> Held {
        let right = self.bits(left.ty, right);
        self.apply(op, left.ty, &[left, right])
    }

    /// A comparison with a constant.
    pub(super) fn test(&mut self, op: Op, left: Held, right: u64) -> Held {
        let (right, ty) = (self.bits(left.ty, right), self.ints_like(left.ty, 1));
        self.apply(op, ty, &[left, right])
    }

    pub(super) fn statement(&mut self, op: Op, operands: Vec<Operand>) {
        self.admit(op);
        self.body.push(instruction(op, None, None, operands));
    }

    pub(super) fn extract(&mut self, whole: Held, index: u32) -> Held {
        let operands = ids(&[whole.id]).into_iter().chain(literals(&[index])).collect();
        self.compute(Op::CompositeExtract, self.member(whole.ty, index as usize), operands)
    }

    /// `llvm-spirv-15` crashes on an `OpCompositeConstruct` of anything but constants.
    pub(super) fn compose(&mut self, ty: Word, members: &[Held]) -> Held {
        (0..).zip(members).fold(self.null(ty), |whole, (index, member)| {
            let operands =
                ids(&[member.id, whole.id]).into_iter().chain(literals(&[index])).collect();
            self.compute(Op::CompositeInsert, ty, operands)
        })
    }

    /// A scalar in each of `count` lanes. A vector stays as it is.
    pub(super) fn splat(&mut self, value: Held, count: u32) -> Held {
        if self.lanes(value.ty).1 > 1 || count == 1 {
            return value;
        }
        let ty = self.vector(value.ty, count);
        self.compose(ty, &vec![value; count as usize])
    }

    /// Cuts or extends integers, of which Booleans are the narrowest.
    pub(super) fn resize(&mut self, value: Held, ty: Word, is_signed: bool) -> Held {
        match (self.scalar(value.ty), self.scalar(ty)) {
            _ if value.ty == ty => value,
            (Kind::Int(1), _) => {
                let choices =
                    [value, self.bits(ty, if is_signed { u64::MAX } else { 1 }), self.bits(ty, 0)];
                self.apply(Op::Select, ty, &choices)
            }
            (_, Kind::Int(1)) => {
                let bit = self.apply_with(Op::BitwiseAnd, value, 1);
                self.test(Op::INotEqual, bit, 0)
            }
            _ => self.apply(if is_signed { Op::SConvert } else { Op::UConvert }, ty, &[value]),
        }
    }

    /// Which memory a pointer points to.
    pub(super) fn space(&self, pointer: Value<'m>) -> Result<Space> {
        match (&self.goal, pointer.ty().kind()) {
            (Goal::Target(_, kernels), _) if pointer.kind() == ValueKind::Variable => {
                Ok(kernels.variable(pointer))
            }
            (Goal::Target(..), TypeKind::Pointer(number)) if !self.is_flat => {
                self.space_numbered(number)
            }
            (Goal::Target(..), _) => {
                let known = Space::declared(pointer).or(self.body.spaces.get(&pointer).copied());
                Ok(known.unwrap_or(Space::Generic))
            }
            (_, TypeKind::Pointer(number)) => {
                match self.body.values.get(&pointer).map(|it| self.kind(it.ty)) {
                    Some(&Kind::Pointer(space, _)) => Ok(space),
                    _ => self.space_numbered(number),
                }
            }
            _ => refuse(format!("`{}` stands where a pointer must", pointer.ty())),
        }
    }

    /// The type to declare a value with.
    pub(super) fn preferred(&mut self, value: Value<'m>) -> Result<Word> {
        match &self.goal {
            _ if !value.ty().is_pointer() => self.ty(value.ty()),
            Goal::Target(pointees, _) => self.pointer_type(self.space(value)?, pointees.get(value)),
            Goal::Translation(types) => self.lower(&types.clone(), types.of(value)),
        }
    }

    /// The type that a value has in memory, and as a function's result.
    pub(super) fn stored(&mut self, value: Value<'m>) -> Result<Word> {
        if self.is_target() { self.ty(value.ty()) } else { self.preferred(value) }
    }

    pub(super) fn pointer_type(&mut self, space: Space, pointee: Type<'m>) -> Result<Word> {
        self.ty(pointee).map(|pointee| self.pointer(space, pointee))
    }

    /// What a pointer type points to. Anything else is taken for a pointer to bytes.
    pub(super) fn pointee(&mut self, ty: Word) -> Word {
        if let &Kind::Pointer(_, pointee) = self.kind(ty) { pointee } else { self.int(8) }
    }

    /// A value, in whatever type it has.
    pub(super) fn held(&mut self, value: Value<'m>) -> Result<Held> {
        if let Some(&held) = self.body.values.get(&value) {
            return Ok(held);
        }
        match value.kind() {
            ValueKind::Variable => self.variable(value),
            ValueKind::Function if !self.is_target() => self.function_pointer(value),
            ValueKind::Expression if !self.is_target() => {
                self.operation(value)?.map_or_else(|| unsupported(value), Ok)
            }
            ValueKind::Int | ValueKind::Data | ValueKind::Undefined | ValueKind::Aggregate => {
                self.preferred(value).and_then(|ty| self.constant(value, ty))
            }
            _ if value.is_zero() => self.preferred(value).map(|ty| self.null(ty)),
            _ => unsupported(value),
        }
    }

    pub(super) fn all_held(
        &mut self,
        values: impl IntoIterator<Item = Value<'m>>,
    ) -> Result<Vec<Held>> {
        values.into_iter().map(|value| self.held(value)).collect()
    }

    /// A value, cast to `wanted` if it is a pointer or holds any.
    pub(super) fn value_as(&mut self, value: Value<'m>, wanted: Word) -> Result<Held> {
        let is_storage = *self.kind(wanted) == Kind::Handle(Handle::PipeStorage);
        let is_sampler = *self.kind(wanted) == Kind::Handle(Handle::Sampler);
        if let Some(bits) = is_sampler.then(|| sampler_bits(value)).flatten() {
            return self.sampler(bits);
        } else if is_storage && value.kind() == ValueKind::Variable {
            // `spirv-val` takes `OpConstantPipeStorage` only within a function, where it is no constant.
            return refuse("a pipe at program scope is not supported".into());
        } else if is_blank(value) {
            return Ok(self.null(wanted));
        } else if value.kind() == ValueKind::Aggregate {
            return self.constant(value, wanted);
        }
        let held = self.held(value)?;
        self.convert(held, wanted)
    }

    /// A pointer in the memory where it is, that points to `pointee`.
    pub(super) fn pointer_to(&mut self, pointer: Value<'m>, pointee: Word) -> Result<Held> {
        if is_blank(pointer) {
            let ty = self.pointer(self.space(pointer)?, pointee);
            return Ok(self.null(ty));
        }
        let held = self.held(pointer)?;
        let space = match self.kind(held.ty) {
            &Kind::Pointer(space, _) if !self.is_target() => space,
            _ => self.space(pointer)?,
        };
        let ty = self.pointer(space, pointee);
        self.convert(held, ty)
    }

    /// A pointer into `space`, that points to whatever it did.
    pub(super) fn in_space(&mut self, pointer: Value<'m>, space: Space) -> Result<Held> {
        // A null's own type would be generic, which not every device has.
        if is_blank(pointer) && self.is_target() {
            let ty = self.pointer_type(space, self.llvm.int(8))?;
            return Ok(self.null(ty));
        }
        let held = self.held(pointer)?;
        let pointee = self.pointee(held.ty);
        let ty = self.pointer(space, pointee);
        if is_blank(pointer) { Ok(self.null(ty)) } else { self.convert(held, ty) }
    }

    pub(super) fn convert(&mut self, mut value: Held, wanted: Word) -> Result<Held> {
        let is_address = |it: &Kind| matches!(it, Kind::Pointer(..) | Kind::Handle(_));
        let (from, to, pointee) = match (self.kind(value.ty), self.kind(wanted)) {
            _ if value.ty == wanted => return Ok(value),
            (&Kind::Pointer(from, _), &Kind::Pointer(to, pointee)) => (from, to, pointee),
            (Kind::Struct(_), Kind::Struct(_)) | (Kind::Array(_), Kind::Array(_)) => {
                return self.reinterpret(value, wanted);
            }
            (from, to) if is_address(from) && is_address(to) => {
                return self.reinterpret(value, wanted);
            }
            _ => return refuse("an operand has a type that SPIR-V does not take there".into()),
        };
        if from != to && [from, to].iter().any(|it| matches!(it, Space::Constant | Space::Input)) {
            return refuse("SPIR-V has no cast to or from constant memory".into());
        }
        // For the target, only a pointer that is undefined, or whose LLVM type names the space, is
        // ever narrowed.
        let generic = if from == to { from } else { Space::Generic };
        for (op, space) in
            [(Op::Bitcast, from), (Op::PtrCastToGeneric, generic), (Op::GenericCastToPtr, to)]
        {
            let ty = self.pointer(space, pointee);
            if ty != value.ty {
                value = self.apply(op, ty, &[value]);
            }
        }
        Ok(value)
    }

    /// The same bytes as another type, by way of memory.
    fn reinterpret(&mut self, value: Held, wanted: Word) -> Result<Held> {
        if self.body.is_constant {
            return refuse(
                "a constant cannot hold an image, a sampler or an event as a pointer".into(),
            );
        }
        let (slot, pointer) = (self.spill(value), self.pointer(Space::Private, wanted));
        let slot = self.convert(slot, pointer)?;
        Ok(self.apply(Op::Load, wanted, &[slot]))
    }

    /// The address of a copy in private memory.
    pub(super) fn spill(&mut self, value: Held) -> Held {
        let slot = self.slot(value.ty);
        self.statement(Op::Store, ids(&[slot.id, value.id]));
        slot
    }
}

/// The bits of a sampler that is spelt as a number, as it was before clang had a type for it.
fn sampler_bits(value: Value<'_>) -> Option<u64> {
    match value.opcode() {
        Some(Opcode::IntToPtr) => sampler_bits(value.operand(0)),
        Some(Opcode::Load)
            if value.operand(0).kind() == ValueKind::Variable
                && value.operand(0).is_read_only() =>
        {
            value.operand(0).initializer()?.as_u64()
        }
        _ => value.as_u64(),
    }
}
