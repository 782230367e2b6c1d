//! The evidence in instructions and initialisers.

use std::collections::HashSet;

use warpway_llvm::{Layout, Opcode, Type, TypeKind, Value, ValueKind};

use super::solver::Term;
use super::{Recovery, field_index};
use crate::types::{Shape, attribute_type};

impl<'m> Recovery<'m> {
    pub(super) fn apply_uses(&mut self, instructions: &[Value<'m>]) {
        let variables = self.module.variables();
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        for &user in variables.iter().chain(&self.module.aliases()).chain(instructions) {
            expressions_in(user, &mut seen, &mut all);
        }
        all.extend(instructions);
        for &value in &all {
            self.value(value);
        }
        all.iter().for_each(|&it| self.apply_indexing(it));
        all.iter().for_each(|&it| self.apply_access(it));
        all.iter().for_each(|&it| self.apply_flow(it));
        let layout = self.module.layout();
        all.iter().for_each(|&it| self.apply_field_access(it, &layout));
        for variable in variables {
            let pointer = self.value(variable);
            if let Some((content, value)) = self.pointee(pointer).zip(variable.initializer()) {
                self.apply_initializer(content, value);
            }
        }
        for &address in all.iter().filter(|it| is_byte_offset(**it)) {
            self.apply_byte_offset(address, &layout);
        }
    }

    fn apply_indexing(&mut self, address: Value<'m>) {
        if !address.is(Opcode::GetElementPtr) || is_byte_offset(address) {
            return;
        }
        let (base, source) = (self.value(address.operand(0)), self.memory(address.indexed_type()));
        self.point(base, source);
        let step = |term, index| self.member(term, field_index(index));
        if let Some(target) = address.operands().skip(2).try_fold(source, step) {
            let result = self.value(address);
            self.point(result, target);
        }
    }

    fn apply_access(&mut self, instruction: Value<'m>) {
        if instruction.is_call() {
            return self.apply_indirect_call(instruction);
        }
        let Some((address, content)) = access(instruction) else { return };
        let (address, content) = (self.value(address), self.value(content));
        self.point(address, content);
    }

    fn apply_indirect_call(&mut self, call: Value<'m>) {
        for (index, argument) in call.arguments().into_iter().enumerate() {
            if argument.ty().is_pointer()
                && let Some(content) = attribute_type(call, index)
            {
                let (argument, content) = (self.value(argument), self.memory(content));
                self.point(argument, content);
            }
        }
        if !call.callee().is_function() {
            let (callee, signature) =
                (self.value(call.callee()), self.memory(call.call_signature()));
            self.point(callee, signature);
        }
    }

    fn apply_flow(&mut self, instruction: Value<'m>) {
        let Some(opcode) = instruction.opcode() else { return };
        if instruction.is_call() {
            return self.apply_call(instruction);
        }
        let result = self.value(instruction);
        match opcode {
            Opcode::Phi | Opcode::Freeze => {
                instruction.operands().for_each(|it| self.flow(it, result))
            }
            Opcode::Select => instruction.operands().skip(1).for_each(|it| self.flow(it, result)),
            Opcode::AddrSpaceCast => {
                let from = self.decayed(instruction.operand(0));
                if let Some(pointee) = self.pointee(from) {
                    self.point(result, pointee);
                }
            }
            Opcode::Ret => {
                let result = self.signature(instruction.parent())[0];
                instruction.operands().for_each(|it| self.flow(it, result));
            }
            Opcode::CmpXchg => {
                if let Some(old) = self.member(result, 0) {
                    instruction.operands().skip(1).for_each(|it| self.flow(it, old));
                }
            }
            Opcode::ExtractValue | Opcode::InsertValue => {
                let whole = self.register(instruction.operand(0).ty());
                let path = instruction.indices().into_iter();
                let is_insertion = opcode == Opcode::InsertValue;
                if let Some(member) =
                    { path }.try_fold(whole, |term, index| self.member(term, index))
                {
                    self.flow(
                        if is_insertion { instruction.operand(1) } else { instruction },
                        member,
                    );
                }
            }
            _ => {}
        }
    }

    fn apply_call(&mut self, call: Value<'m>) {
        let callee = self.value(call.callee());
        let Some(signature @ Shape::Function { .. }) =
            self.pointee(callee).and_then(|it| self.solver.shape(it))
        else {
            return;
        };
        let signature = signature.parts();
        // `memcpy` takes bytes whatever it copies, which says nothing about its arguments.
        let is_generic = call.called_function().is_some_and(|it| it.name().starts_with("llvm."));
        if !is_generic {
            let arguments = call.arguments().into_iter().zip(&signature[1..]);
            arguments.for_each(|(argument, &parameter)| self.flow(argument, parameter));
        }
        self.flow(call, signature[0]);
    }

    fn flow(&mut self, value: Value<'m>, place: Term) {
        if value.ty().is_pointer() {
            let term = self.decayed(value);
            self.solver.unify(term, place);
        }
    }

    /// The term for a pointer that is handed on. As in C, an array stands for its first element.
    fn decayed(&mut self, value: Value<'m>) -> Term {
        let term = self.value(value);
        let is_object = value.kind() == ValueKind::Variable || value.is(Opcode::Alloca);
        match (self.pointee(term).and_then(|it| self.solver.shape(it)), value.ty().kind()) {
            (Some(&Shape::Array(_, element)), TypeKind::Pointer(space)) if is_object => {
                self.pointer_to(space, element)
            }
            _ => term,
        }
    }

    fn apply_initializer(&mut self, place: Term, constant: Value<'m>) {
        if constant.kind() != ValueKind::Aggregate {
            return self.flow(constant, place);
        }
        for (index, member) in (0..).zip(constant.operands()) {
            if let Some(place) = self.member(place, index) {
                self.apply_initializer(place, member);
            }
        }
    }

    /// A pointer that is loaded or stored some bytes into an object has the type of the field that
    /// lies there. The optimiser leaves no other trace of the field.
    fn apply_field_access(&mut self, instruction: Value<'m>, layout: &Layout) {
        let Some((mut base, content)) = access(instruction).filter(|it| it.1.ty().is_pointer())
        else {
            return;
        };
        let mut offset = 0;
        if is_byte_offset(base) {
            let Some(constant) = base.operand(1).as_u64() else { return };
            (base, offset) = (base.operand(0), constant);
        }
        let base = self.value(base);
        if let Some(field) = self.pointee(base).and_then(|it| self.pointer_at(it, offset, layout)) {
            self.flow(content, field);
        }
    }

    /// The pointer that lies `offset` bytes into an object.
    fn pointer_at(&self, object: Term, offset: u64, layout: &Layout) -> Option<Term> {
        let ty = self.erase(object).filter(|ty| ty.is_sized())?;
        let (index, start) = match ty.kind() {
            TypeKind::Pointer(_) => return (offset == 0).then_some(object),
            TypeKind::Array => (0, offset - offset.checked_rem(layout.size(ty.member(0)))?),
            TypeKind::Struct => (0..ty.len() as u32)
                .map(|index| (index, layout.offset(ty, index)))
                .take_while(|&(_, start)| start <= offset)
                .last()?,
            _ => return None,
        };
        self.pointer_at(self.member(object, index)?, offset - start, layout)
    }

    /// The LLVM type of a term, unless it is a literal struct or has none.
    fn erase(&self, term: Term) -> Option<Type<'m>> {
        match *self.solver.shape(term)? {
            Shape::Leaf(ty) | Shape::Struct(ty) => Some(ty),
            Shape::Pointer { space, .. } => Some(self.module.ptr_in(space)),
            Shape::Array(length, element) => Some(self.erase(element)?.array(length)),
            _ => None,
        }
    }

    /// A pointer about which nothing else is known points at numbers, if one lies a whole number of
    /// them away.
    fn apply_byte_offset(&mut self, address: Value<'m>, layout: &Layout) {
        let (base, result) = (self.value(address.operand(0)), self.value(address));
        if let Some(pointee) = self.pointee(result)
            && let Some(&Shape::Leaf(ty)) = self.solver.shape(pointee)
            && let Some(offset) = address.operand(1).as_i64()
            && ty.is_sized()
            && offset.unsigned_abs().is_multiple_of(layout.size(ty))
        {
            self.point(base, pointee);
        }
    }
}

/// Adds the constant expressions that `user` is made of, each after its own.
fn expressions_in<'m>(user: Value<'m>, seen: &mut HashSet<Value<'m>>, found: &mut Vec<Value<'m>>) {
    for operand in user.operands() {
        let kind = operand.kind();
        if matches!(kind, ValueKind::Expression | ValueKind::Aggregate) && seen.insert(operand) {
            expressions_in(operand, seen, found);
            found.extend((kind == ValueKind::Expression).then_some(operand));
        }
    }
}

/// Whether this is a `getelementptr` that counts bytes, and so says nothing about types.
fn is_byte_offset(value: Value<'_>) -> bool {
    value.is(Opcode::GetElementPtr)
        && value.indexed_type().kind() == TypeKind::Int(8)
        && value.operands().count() == 2
}

/// The address that an instruction accesses, and a value that is found or left there.
pub(crate) fn access(instruction: Value<'_>) -> Option<(Value<'_>, Value<'_>)> {
    Some(match instruction.opcode()? {
        Opcode::Load => (instruction.operand(0), instruction),
        Opcode::Store => (instruction.operand(1), instruction.operand(0)),
        Opcode::AtomicRmw | Opcode::CmpXchg => (instruction.operand(0), instruction.operand(1)),
        _ => return None,
    })
}
