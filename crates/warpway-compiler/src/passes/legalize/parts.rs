//! Replaces each value of some types with a list of parts. This file does what is the same for any
//! such types: parameters, results, calls, phis and choices.
//!
//! A function whose result has several parts returns the last, and stores the others behind one
//! more parameter.

use std::collections::HashMap;

use warpway_llvm::{Builder, Module, Opcode, Type, Value, ValueKind};

use crate::{Error, Result};

pub(crate) struct Scheme {
    /// The types of a type's parts, or `None` if it stays.
    pub(crate) types: for<'m> fn(Type<'m>) -> Option<Vec<Type<'m>>>,
    /// The parts of a constant that is neither zero nor undefined.
    pub(crate) constant: for<'m> fn(Value<'m>) -> Vec<Value<'m>>,
    /// Whether to rewrite an instruction even if all its types stay.
    pub(crate) also: fn(Value<'_>) -> bool,
    /// Builds the parts of an instruction's result, or gives `None` if there is no way to.
    pub(crate) rewrite:
        for<'m> fn(&Parts<'_, 'm>, &Builder<'m>, Value<'m>) -> Option<Vec<Value<'m>>>,
}

pub(crate) struct Parts<'a, 'm> {
    scheme: &'a Scheme,
    values: HashMap<Value<'m>, Vec<Value<'m>>>,
    /// The new function for each whose signature has changed.
    moved: HashMap<Value<'m>, Value<'m>>,
    /// Whether values are whole again where they enter or leave a function.
    is_inside: bool,
}

pub(crate) fn split(module: &mut Module, scheme: &Scheme) -> Result<()> {
    let mut parts =
        Parts { scheme, values: HashMap::new(), moved: HashMap::new(), is_inside: false };
    let functions: Vec<_> =
        module.definitions().into_iter().map(|it| parts.change_signature(it)).collect();
    functions.into_iter().try_for_each(|function| parts.rewrite_body(function))?;
    Ok(module.run_passes("globaldce", None)?)
}

/// Changes only the bodies of `functions`. The scheme's parts must be the members of composites.
pub(crate) fn split_inside(functions: &[Value<'_>], scheme: &Scheme) -> Result<()> {
    let mut parts =
        Parts { scheme, values: HashMap::new(), moved: HashMap::new(), is_inside: true };
    functions.iter().try_for_each(|&function| parts.rewrite_body(function))
}

impl<'m> Parts<'_, 'm> {
    pub(crate) fn types(&self, ty: Type<'m>) -> Vec<Type<'m>> {
        (self.scheme.types)(ty).unwrap_or_else(|| if ty.is_void() { Vec::new() } else { vec![ty] })
    }

    fn splits(&self, ty: Type<'m>) -> bool {
        (self.scheme.types)(ty).is_some()
    }

    /// The parts of a value. One whose type stays is its own only part.
    pub(crate) fn of(&self, value: Value<'m>) -> Vec<Value<'m>> {
        match (self.scheme.types)(value.ty()) {
            None => vec![value],
            Some(_) if !value.is_constant() => self.values[&value].clone(),
            Some(types) if value.is_zero() || value.kind() == ValueKind::Undefined => {
                types.into_iter().map(Type::zero).collect()
            }
            Some(_) => (self.scheme.constant)(value),
        }
    }

    /// A `bitcast`, `load` or `store` of a float that is kept as its bits.
    pub(crate) fn move_bits(&self, builder: &Builder<'m>, old: Value<'m>) -> Value<'m> {
        let bits = |index| self.of(old.operand(index))[0];
        let access = match old.opcode() {
            Some(Opcode::Load) => builder.load(self.types(old.ty())[0], bits(0), old.align()),
            Some(Opcode::Store) => builder.store(bits(0), bits(1), old.align()),
            _ => return bits(0),
        };
        access.set_volatile(old.is_volatile());
        access
    }

    fn change_signature(&mut self, old: Value<'m>) -> Value<'m> {
        let (module, signature) = (old.module(), old.content_type());
        if !signature.parameters().into_iter().chain([signature.result()]).any(|ty| self.splits(ty))
        {
            return old;
        }
        let results = self.types(signature.result());
        let mut types: Vec<_> =
            signature.parameters().into_iter().flat_map(|ty| self.types(ty)).collect();
        types.extend((results.len() > 1).then(|| module.ptr()));
        let new = old.move_body(results.last().copied().unwrap_or(module.void()).function(&types));
        let mut parameters = new.parameters().into_iter();
        for parameter in old.parameters() {
            let parts: Vec<_> =
                parameters.by_ref().take(self.types(parameter.ty()).len()).collect();
            parts.iter().for_each(|part| part.set_name(&parameter.name()));
            self.assign(parameter, parts);
        }
        self.moved.insert(old, new);
        new
    }

    fn assign(&mut self, value: Value<'m>, parts: Vec<Value<'m>>) {
        if self.splits(value.ty()) {
            self.values.insert(value, parts);
        } else if !value.ty().is_void() {
            value.replace_uses(parts[0]);
        }
    }

    fn rewrite_body(&mut self, function: Value<'m>) -> Result<()> {
        let mut old = Vec::new();
        let instructions: Vec<_> = function
            .reverse_postorder()
            .into_iter()
            .flat_map(|block| block.instructions())
            .collect();
        for parameter in function.parameters() {
            if self.splits(parameter.ty()) {
                self.assign(parameter, self.take_apart(&Builder::at_start(function), parameter));
            }
        }
        for instruction in instructions {
            let touches = |it: Value<'m>| self.splits(it.ty());
            if instruction.operands().chain([instruction]).any(touches)
                || (self.scheme.also)(instruction)
            {
                let parts = self.rewrite(instruction).ok_or_else(|| {
                    Error::Input(format!("this target has nothing for `{instruction}`"))
                })?;
                self.assign(instruction, parts);
                old.push(instruction);
            }
        }
        for phi in old.iter().filter(|it| it.is(Opcode::Phi)) {
            for (value, block) in phi.incoming() {
                let parts = self.values[phi].iter().zip(self.of(value));
                parts.for_each(|(new, part)| new.add_incoming(part, block));
            }
        }
        old.into_iter().rev().for_each(Value::erase);
        Ok(())
    }

    fn rewrite(&self, instruction: Value<'m>) -> Option<Vec<Value<'m>>> {
        let (builder, ty) = (Builder::before(instruction), instruction.ty());
        let operand = |index| self.of(instruction.operand(index));
        if let Some(&callee) = instruction.called_function().and_then(|it| self.moved.get(&it)) {
            return Some(self.call(&builder, instruction, callee));
        }
        let is_call = instruction.is(Opcode::Call)
            && !instruction.called_function().is_some_and(Value::is_intrinsic);
        if self.is_inside && (is_call || instruction.is(Opcode::Ret)) {
            let whole = |it: Value<'m>| self.join(&builder, it.ty(), &mut self.of(it).into_iter());
            let operands: Vec<_> = instruction.operands().map(whole).collect();
            let copy = builder.copy(instruction);
            (0..).zip(operands).for_each(|(index, operand)| copy.set_operand(index, operand));
            return Some(self.take_apart(&builder, copy));
        }
        Some(match instruction.opcode()? {
            Opcode::Phi => self.types(ty).into_iter().map(|ty| builder.phi(ty)).collect(),
            Opcode::Freeze => operand(0).into_iter().map(|part| builder.freeze(part)).collect(),
            Opcode::Select if !self.splits(instruction.operand(0).ty()) => {
                let choose =
                    |(then, otherwise)| builder.select(instruction.operand(0), then, otherwise);
                operand(1).into_iter().zip(operand(2)).map(choose).collect()
            }
            Opcode::Ret => {
                let (mut parts, memory) = (operand(0), instruction.parent().parameters().pop());
                let last = parts.pop();
                let offsets = offsets(parts.iter().map(|part| part.ty()));
                for (part, offset) in parts.into_iter().zip(offsets) {
                    builder.store(part, builder.offset(memory?, offset), 8);
                }
                builder.ret(last);
                Vec::new()
            }
            _ => return (self.scheme.rewrite)(self, &builder, instruction),
        })
    }

    fn take_apart(&self, builder: &Builder<'m>, whole: Value<'m>) -> Vec<Value<'m>> {
        let member = |index| self.take_apart(builder, builder.extract(whole, index));
        if self.splits(whole.ty()) {
            (0..whole.ty().len() as u32).flat_map(member).collect()
        } else {
            vec![whole]
        }
    }

    fn join(
        &self,
        builder: &Builder<'m>,
        ty: Type<'m>,
        parts: &mut std::vec::IntoIter<Value<'m>>,
    ) -> Value<'m> {
        if !self.splits(ty) {
            return parts.next().expect("each scalar has a part");
        }
        let member = |index| self.join(builder, ty.member(index), parts);
        builder.compose(ty, (0..ty.len() as u32).map(member))
    }

    fn call(&self, builder: &Builder<'m>, call: Value<'m>, callee: Value<'m>) -> Vec<Value<'m>> {
        let mut arguments: Vec<_> =
            call.arguments().into_iter().flat_map(|it| self.of(it)).collect();
        let mut stored = self.types(call.ty());
        let (last, offsets) = (stored.pop(), offsets(stored.iter().copied()));
        let size = call.module().bytes(offsets[stored.len()]);
        let memory = (!stored.is_empty()).then(|| Builder::at_start(call.parent()).alloca(size, 8));
        arguments.extend(memory);
        let returned = builder.call(callee, &arguments);
        let load = |(ty, offset)| Some(builder.load(ty, builder.offset(memory?, offset), 8));
        stored.into_iter().zip(offsets).filter_map(load).chain(last.map(|_| returned)).collect()
    }
}

/// The only part of a float that is kept as its bits.
pub(crate) fn bits_of_constant(value: Value<'_>) -> Vec<Value<'_>> {
    let ty = value.module().int(crate::ir::width(value.ty()));
    value.as_words().into_iter().flatten().map(|bits| ty.constant(bits)).collect()
}

/// Where each stored part of a result lies, and then where they end.
fn offsets<'m>(types: impl Iterator<Item = Type<'m>>) -> Vec<u64> {
    let ends = types.scan(0, |end, ty| {
        *end += ty.module().layout().size(ty).next_multiple_of(8);
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}
