//! Writes a new function for each instance that inference has found.

use std::collections::HashMap;

use warpway_llvm::{Block, Builder, Linkage, Opcode, Place, Type, TypeKind, Value, ValueKind};

use super::Addresses;
use super::tags::{Tagger, address_index};
use crate::analysis::spaces::{Inference, Instance, Spaces};
use crate::ir::facts::KERNEL;
use crate::ir::{Arithmetic, Space};
use crate::{Error, Result};

/// The old functions are left without a name or a caller.
pub(super) fn specialize<'m>(
    inference: &Inference<'m>,
    tagger: &mut Tagger<'m>,
    addresses: &Addresses<'m>,
) -> Result<()> {
    let instances =
        || inference.reached.iter().map(|&number| (number, &inference.instances[number]));
    let names: Vec<_> = instances().map(|(_, it)| it.function.name()).collect();
    instances().for_each(|(_, it)| it.function.set_name(""));
    let declared =
        instances().zip(names).map(|((number, it), name)| (number, declare(tagger, it, &name)));
    let functions: HashMap<_, _> = declared.collect();
    for (number, instance) in instances() {
        let (values, blocks) = Default::default();
        let mut body =
            Body { inference, instance, functions: &functions, tagger, addresses, values, blocks };
        body.write(functions[&number])?;
    }
    for (_, instance) in instances() {
        instance.function.set_linkage(Linkage::Internal);
        KERNEL.take_off(instance.function);
    }
    Ok(())
}

fn declare<'m>(tagger: &Tagger<'m>, instance: &Instance<'m>, name: &str) -> Value<'m> {
    let old = instance.function;
    let ty = |ty: Type<'m>, spaces| if ty.is_pointer() { tagger.ty(spaces) } else { ty };
    let types: Vec<_> =
        old.parameters().into_iter().map(|it| ty(it.ty(), instance.of(it))).collect();
    let result = ty(old.content_type().result(), instance.result);
    let new = old.module().add_function(name, result.function(&types));
    new.set_linkage(old.linkage());
    new.copy_attributes(Place::Function, old, Place::Function);
    // These speak of pointers that may now be integers.
    ["allockind", "allocsize", "memory"].into_iter().for_each(|name| new.unmark(name));
    if !old.is_local() {
        new.set_convention(old.convention());
        for place in (0..types.len() as u32).map(Place::Parameter) {
            new.copy_attributes(place, old, place);
            // To tag a pointer is to capture it.
            new.remove_attribute(place, "captures");
        }
    }
    new
}

struct Body<'a, 'm> {
    inference: &'a Inference<'m>,
    instance: &'a Instance<'m>,
    /// The new function of each instance.
    functions: &'a HashMap<usize, Value<'m>>,
    tagger: &'a mut Tagger<'m>,
    addresses: &'a Addresses<'m>,
    values: HashMap<Value<'m>, Value<'m>>,
    blocks: HashMap<Block<'m>, Block<'m>>,
}

impl<'m> Body<'_, 'm> {
    fn write(&mut self, function: Value<'m>) -> Result<()> {
        let (old, mut phis) = (self.instance.function, Vec::new());
        for (old, new) in old.parameters().into_iter().zip(function.parameters()) {
            new.set_name(&old.name());
            self.values.insert(old, new);
        }
        let order = old.reverse_postorder();
        self.blocks = order.iter().map(|&it| (it, function.add_block(&it.label()))).collect();
        for block in order {
            let builder = Builder::at_end(self.blocks[&block]);
            for old in block.instructions() {
                let Some(new) = self.instruction(&builder, old)? else { continue };
                if new.is_instruction() && new.name().is_empty() {
                    new.set_name(&old.name());
                }
                self.values.insert(old, new);
                phis.extend(old.is(Opcode::Phi).then_some((old, new)));
            }
        }
        for (old, new) in phis {
            // A phi must have the same value for all edges from one block.
            let mut converted = HashMap::new();
            for (value, from) in old.incoming() {
                let Some(&from) = self.blocks.get(&from) else { continue };
                let convert = || self.get_as(&Builder::before(from.terminator()), value, new.ty());
                new.add_incoming(*converted.entry(from).or_insert_with(convert), from);
            }
        }
        Ok(())
    }

    fn get(&self, old: Value<'m>) -> Value<'m> {
        match old.kind() {
            ValueKind::Argument | ValueKind::Instruction => self.values[&old],
            ValueKind::Variable => self.addresses[&old],
            ValueKind::Data | ValueKind::Undefined if old.ty().is_pointer() => old.module().i64(0),
            _ => old,
        }
    }

    fn get_as(&self, builder: &Builder<'m>, old: Value<'m>, ty: Type<'m>) -> Value<'m> {
        match old.kind() {
            ValueKind::Undefined => ty.zero(),
            _ => self.tagger.convert(builder, self.get(old), ty),
        }
    }

    /// A value for memory or arithmetic, where a pointer is a tagged one.
    fn release(&mut self, builder: &Builder<'m>, old: Value<'m>) -> Value<'m> {
        if !old.ty().is_pointer() {
            return self.get(old);
        }
        self.tagger.escapes(self.instance.of(old));
        self.get_as(builder, old, old.module().int(64))
    }

    fn instruction(&mut self, builder: &Builder<'m>, old: Value<'m>) -> Result<Option<Value<'m>>> {
        use Opcode::*;
        let (word, is_pointer) = (old.module().int(64), old.ty().is_pointer());
        let ty = if is_pointer { self.tagger.ty(self.instance.of(old)) } else { old.ty() };
        let operand = |index, ty| self.get_as(builder, old.operand(index), ty);
        Ok(Some(match old.opcode().expect("it is an instruction") {
            Ret => {
                let result = self.blocks[&old.block()].function().content_type().result();
                builder.ret(old.operands().next().map(|_| operand(0, result)))
            }
            Br | Switch => self.branch(builder, old),
            Phi => builder.phi(ty),
            Call => return self.call(builder, old, ty),
            Load | Store | AtomicRmw | CmpXchg => {
                let (at, mut operands) = (address_index(old), Vec::new());
                for (index, it) in old.operands().enumerate() {
                    operands.push(if index == at {
                        self.get(it)
                    } else {
                        self.release(builder, it)
                    });
                }
                let spaces = self.instance.of(old.operand(at as u32));
                return Ok(self.tagger.access(builder, old, &operands, spaces));
            }
            PtrToInt | PtrToAddr => {
                builder.resize(self.release(builder, old.operand(0)), ty, false)
            }
            IntToPtr => builder.resize(self.get(old.operand(0)), word, false),
            // It only kept an expression from being folded.
            Freeze if old.operand(0).is_constant() => operand(0, ty),
            Freeze if is_pointer => builder.freeze(operand(0, ty)),
            AddrSpaceCast | BitCast if is_pointer => operand(0, ty),
            Select if is_pointer => {
                builder.select(self.get(old.operand(0)), operand(1, ty), operand(2, ty))
            }
            GetElementPtr => {
                offset(builder, old.indexed_type(), operand(0, ty), self.get(old.operand(1)))
            }
            ICmp if old.operand(0).ty().is_pointer() => {
                let [left, right] = [0, 1].map(|index| self.get(old.operand(index)).ty());
                let ty = if left == right { left } else { word };
                builder.compare(old.predicate(), operand(0, ty), operand(1, ty))
            }
            _ => self.copy(builder, old),
        }))
    }

    fn copy(&self, builder: &Builder<'m>, old: Value<'m>) -> Value<'m> {
        let new = builder.copy(old);
        (0..).zip(old.operands()).for_each(|(index, it)| new.set_operand(index, self.get(it)));
        new
    }

    fn branch(&self, builder: &Builder<'m>, old: Value<'m>) -> Value<'m> {
        let targets: Vec<_> = old.block().successors().iter().map(|it| self.blocks[it]).collect();
        match targets[..] {
            [only] => builder.jump(only),
            [then, otherwise] if old.is(Opcode::Br) => {
                builder.branch(self.get(old.operand(0)), then, otherwise)
            }
            _ => {
                let switch = builder.switch(self.get(old.operand(0)), targets[0]);
                old.cases().into_iter().for_each(|(it, to)| switch.add_case(it, self.blocks[&to]));
                switch
            }
        }
    }

    fn call(
        &mut self,
        builder: &Builder<'m>,
        old: Value<'m>,
        ty: Type<'m>,
    ) -> Result<Option<Value<'m>>> {
        let callee = match self.instance.callees.get(&old) {
            Some(number) => {
                let callee = &self.inference.instances[*number];
                for (argument, parameter) in old.operands().zip(callee.function.parameters()) {
                    if callee.of(parameter) == Spaces::ESCAPED {
                        self.tagger.escapes(self.instance.of(argument));
                    }
                }
                self.functions[number]
            }
            None if old.arguments().iter().all(|it| self.suits_declaration(*it)) => {
                match old.called_function() {
                    Some(callee) if old.arguments().iter().any(|it| it.ty().is_pointer()) => callee,
                    _ => return Ok(Some(self.copy(builder, old))),
                }
            }
            None => return Err(Error::Input(format!("this target has nothing for `{old}`"))),
        };
        let arguments = old.operands().zip(callee.content_type().parameters());
        let arguments: Vec<_> = arguments.map(|(it, ty)| self.get_as(builder, it, ty)).collect();
        Ok(Some(self.tagger.convert(builder, builder.call(callee, &arguments), ty)))
    }

    /// Whether an argument is what its type says to a function that is not ours to change.
    fn suits_declaration(&self, argument: Value<'m>) -> bool {
        !argument.ty().is_pointer()
            || self
                .instance
                .of(argument)
                .only()
                .is_some_and(|it| Some(it) == Space::of(argument.ty()))
    }
}

fn offset<'m>(
    builder: &Builder<'m>,
    element: Type<'m>,
    base: Value<'m>,
    index: Value<'m>,
) -> Value<'m> {
    let (module, size) = (base.module(), base.module().layout().size(element));
    match element.kind() {
        _ if !base.ty().is_pointer() => {
            builder.add(base, if size == 1 { index } else { builder.mul(index, module.i64(size)) })
        }
        _ if size == 1 => builder.offset_by(base, index),
        TypeKind::Int(16 | 32 | 64) | TypeKind::Float(32) => builder.element(element, base, index),
        _ => builder.element(module.bytes(size), base, index),
    }
}
