//! One function: its parameters, its blocks, and the form in which each of its values is held.

use std::collections::HashMap;

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{Decoration, FunctionControl, FunctionParameterAttribute, Op, Word};
use warpway_llvm::{Block, Opcode, Place, TypeKind, Value, ValueKind};

use crate::module::{Instance, Writer, ids};
use crate::spaces::{self, Space, Spaces};
use crate::{Result, unsupported};

/// LLVM has already inlined what pays. Left to themselves, drivers inline all the rest too, and
/// then take minutes over formatting code.
const MOST_INLINED: usize = 64;

/// What a pointer's type says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(crate) space: Space,
    pub(crate) pointee: Word,
    /// The pointee's bytes, if it is a scalar.
    pub(crate) size: Option<u64>,
}

pub(crate) struct Body<'a, 'm> {
    pub(crate) module: &'a mut Writer<'m>,
    spaces: Spaces<'m>,
    values: HashMap<Value<'m>, (Word, Option<Shape>)>,
    labels: HashMap<Block<'m>, Word>,
    blocks: Vec<dr::Block>,
    /// These must start the first block.
    slots: Vec<Instruction>,
    /// The operands of each phi, by its result.
    incoming: HashMap<Word, Vec<Word>>,
    line: Option<(String, u32, u32)>,
}

pub(crate) fn write<'m>(module: &mut Writer<'m>, instance: &Instance<'m>) -> Result<dr::Function> {
    let (function, order) = (instance.function, instance.function.reverse_postorder());
    let mut body = Body {
        spaces: spaces::of_function(function, &instance.spaces, &module.spaces),
        labels: order.iter().map(|&block| (block, module.id())).collect(),
        module,
        values: HashMap::new(),
        blocks: Vec::new(),
        slots: Vec::new(),
        incoming: HashMap::new(),
        line: None,
    };
    let parameters =
        (0..).zip(function.parameters()).map(|(index, it)| body.parameter(instance, index, it));
    let parameters = parameters.collect::<Result<Vec<_>>>()?;
    for phi in order.iter().flat_map(|&block| phis(block)) {
        let held = (body.module.id(), body.preferred(phi)?);
        body.values.insert(phi, held);
    }
    order.into_iter().try_for_each(|block| body.block(block))?;

    let Body { module, mut blocks, slots, mut incoming, .. } = body;
    for phi in blocks.iter_mut().flat_map(|block| &mut block.instructions) {
        if phi.class.opcode == Op::Phi {
            phi.operands =
                ids(&phi.result_id.and_then(|id| incoming.remove(&id)).unwrap_or_default());
        }
    }
    blocks[0].instructions.splice(0..0, slots);
    let result = module.ty(function.content_type().result())?;
    let types: Vec<_> =
        [result].into_iter().chain(parameters.iter().filter_map(|it| it.result_type)).collect();
    let signature = module.intern(Op::TypeFunction, None, ids(&types));
    if !instance.is_kernel {
        // Consumers take a function with the name of one of OpenCL's, or of C's, for that one.
        module.name(instance.id, &format!("f{}.{}", instance.id, function.name()));
    }
    let size: usize = blocks.iter().map(|block| block.instructions.len()).sum();
    let is_large = !instance.is_kernel && (size > MOST_INLINED || function.has("noinline"));
    let control = if is_large { FunctionControl::DONT_INLINE } else { FunctionControl::NONE };
    let operands = vec![control.into(), Operand::IdRef(signature)];
    let def = Some(Instruction::new(Op::Function, Some(result), Some(instance.id), operands));
    let end = Some(Instruction::new(Op::FunctionEnd, None, None, Vec::new()));
    Ok(dr::Function { def, end, parameters, blocks })
}

fn phis(block: Block<'_>) -> impl Iterator<Item = Value<'_>> {
    std::iter::successors(block.first(), |last| last.next()).take_while(|it| it.is(Opcode::Phi))
}

impl<'m> Body<'_, 'm> {
    fn parameter(
        &mut self,
        instance: &Instance<'m>,
        index: u32,
        parameter: Value<'m>,
    ) -> Result<Instruction> {
        let (id, place) = (self.module.id(), Place::Parameter(index));
        let mut shape = self.preferred(parameter)?;
        if instance.is_kernel {
            self.module.name(id, &parameter.name());
        }
        match instance.function.byval_type(place) {
            // Intel's runtime passes only structs by value.
            Some(ty) if instance.is_kernel && ty.kind() == TypeKind::Array => {
                let member = self.module.ty(ty.member(0))?;
                let array = self.module.array(member, ty.len());
                let pointee = self.module.intern(Op::TypeStruct, None, ids(&[array]));
                shape = Some(Shape { space: Space::Private, pointee, size: None });
                self.module.decorate(
                    id,
                    Decoration::FuncParamAttr,
                    Some(FunctionParameterAttribute::ByVal.into()),
                );
            }
            Some(_) => return unsupported(parameter),
            None if instance.is_kernel && instance.function.has_attribute(place, "noalias") => {
                self.module.decorate(
                    id,
                    Decoration::FuncParamAttr,
                    Some(FunctionParameterAttribute::NoAlias.into()),
                );
            }
            None => {}
        }
        self.values.insert(parameter, (id, shape));
        Ok(Instruction::new(
            Op::FunctionParameter,
            Some(self.type_of(parameter, shape)?),
            Some(id),
            Vec::new(),
        ))
    }

    fn start(&mut self, label: Word) {
        let label = Some(Instruction::new(Op::Label, None, Some(label), Vec::new()));
        self.blocks.push(dr::Block { label, instructions: Vec::new() });
        self.line = None;
    }

    fn block(&mut self, block: Block<'m>) -> Result<()> {
        self.start(self.labels[&block]);
        for instruction in block.instructions() {
            if instruction.is(Opcode::Phi) {
                let (id, shape) = self.values[&instruction];
                let ty = self.type_of(instruction, shape)?;
                self.push(Instruction::new(Op::Phi, Some(ty), Some(id), Vec::new()));
                continue;
            }
            let position = instruction.position().filter(|&(_, line, _)| line != 0);
            if let Some((file, line, column)) = position.as_ref().filter(|_| position != self.line)
            {
                let file = Operand::IdRef(self.module.file(file));
                self.statement(
                    Op::Line,
                    vec![file, Operand::LiteralBit32(*line), Operand::LiteralBit32(*column)],
                );
                self.line = position;
            }
            match instruction.next() {
                Some(_) => self.instruction(instruction)?,
                None => self.terminator(block, instruction)?,
            }
        }
        Ok(())
    }

    fn terminator(&mut self, block: Block<'m>, terminator: Value<'m>) -> Result<()> {
        let (successors, here) = (block.successors(), self.labels[&block]);
        let (mut targets, mut detours) = (HashMap::new(), Vec::new());
        for &successor in &successors {
            if targets.contains_key(&successor) {
                continue;
            }
            // A phi names each block once, but consumers built on LLVM need it once for each edge.
            let (mut from, mut to) = (here, self.labels[&successor]);
            if phis(successor).next().is_some()
                && successors.iter().filter(|&&it| it == successor).count() > 1
            {
                from = self.module.id();
                detours.push((from, std::mem::replace(&mut to, from)));
            }
            targets.insert(successor, to);
            for phi in phis(successor) {
                let (id, shape) = self.values[&phi];
                let entry = phi.incoming().into_iter().find(|&(_, from)| from == block);
                let value =
                    self.value_as(entry.expect("a phi has an entry for each edge").0, shape)?;
                self.incoming.entry(id).or_default().extend([value, from]);
            }
        }
        let labels: Vec<_> = successors.iter().map(|successor| targets[successor]).collect();
        let result = block.function().content_type().result();
        let (op, operands) = match terminator.opcode() {
            Some(Opcode::Br) if labels.len() == 1 => (Op::Branch, ids(&labels)),
            Some(Opcode::Br) => (
                Op::BranchConditional,
                ids(&[self.value(terminator.operand(0))?, labels[0], labels[1]]),
            ),
            Some(Opcode::Switch) => {
                let mut operands = ids(&[self.value(terminator.operand(0))?, labels[0]]);
                for ((case, _), &label) in terminator.cases().into_iter().zip(&labels[1..]) {
                    let literal = match (case.as_u64(), case.ty().kind()) {
                        (Some(number), TypeKind::Int(64)) => Operand::LiteralBit64(number),
                        (Some(number), TypeKind::Int(8..)) if labels.len() < 16384 => {
                            Operand::LiteralBit32(number as u32)
                        }
                        _ => {
                            return unsupported(format!(
                                "a switch over {} values of {}",
                                labels.len(),
                                case.ty()
                            ));
                        }
                    };
                    operands.extend([literal, Operand::IdRef(label)]);
                }
                (Op::Switch, operands)
            }
            // `OpUnreachable` is never written: drivers have miscompiled what leads to it.
            Some(Opcode::Ret | Opcode::Unreachable) if result.is_void() => (Op::Return, Vec::new()),
            Some(Opcode::Ret) => (Op::ReturnValue, ids(&[self.value(terminator.operand(0))?])),
            Some(Opcode::Unreachable) => (Op::ReturnValue, ids(&[self.value(result.zero())?])),
            _ => return unsupported(terminator),
        };
        self.statement(op, operands);
        for (label, target) in detours {
            self.start(label);
            self.statement(Op::Branch, ids(&[target]));
        }
        Ok(())
    }

    fn push(&mut self, instruction: Instruction) {
        self.blocks.last_mut().expect("a block has been started").instructions.push(instruction);
    }

    pub(crate) fn statement(&mut self, op: Op, operands: Vec<Operand>) {
        self.push(Instruction::new(op, None, None, operands));
    }

    pub(crate) fn compute(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.module.id();
        self.push(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }

    /// Makes `instruction` a private variable that holds `ty`.
    pub(crate) fn slot(&mut self, instruction: Value<'m>, ty: Word, align: u32) {
        let (id, pointer) = (self.module.id(), self.module.pointer(Space::Private, ty));
        self.slots.push(Instruction::new(
            Op::Variable,
            Some(pointer),
            Some(id),
            vec![Space::Private.class().into()],
        ));
        self.module.align(id, align);
        self.hold(instruction, id, Some(Shape { space: Space::Private, pointee: ty, size: None }));
    }

    pub(crate) fn hold(&mut self, value: Value<'m>, id: Word, shape: Option<Shape>) {
        self.values.insert(value, (id, shape));
    }

    pub(crate) fn space(&self, pointer: Value<'m>) -> Space {
        let known = self.spaces.get(&pointer).or_else(|| self.module.spaces.get(&pointer));
        known.copied().or_else(|| Space::declared(pointer)).unwrap_or(Space::Generic)
    }

    pub(crate) fn shape(&mut self, space: Space, pointee: warpway_llvm::Type<'_>) -> Result<Shape> {
        Ok(Shape {
            space,
            pointee: self.module.ty(pointee)?,
            size: Some(self.module.layout.size(pointee)),
        })
    }

    /// The shape to declare a pointer with. Other values have none.
    pub(crate) fn preferred(&mut self, value: Value<'m>) -> Result<Option<Shape>> {
        let shape = || self.shape(self.space(value), self.module.pointees.get(value));
        value.ty().is_pointer().then(shape).transpose()
    }

    /// The shape that a pointer has in memory, and as a function's result.
    pub(crate) fn stored(&mut self, value: Value<'m>) -> Result<Option<Shape>> {
        value
            .ty()
            .is_pointer()
            .then(|| self.shape(Space::Generic, value.module().int(8)))
            .transpose()
    }

    pub(crate) fn type_of(&mut self, value: Value<'m>, shape: Option<Shape>) -> Result<Word> {
        match shape {
            Some(shape) => Ok(self.module.pointer(shape.space, shape.pointee)),
            None => self.module.ty(value.ty()),
        }
    }

    /// A value in whatever shape it has.
    pub(crate) fn held(&mut self, value: Value<'m>) -> Result<(Word, Option<Shape>)> {
        if let Some(&held) = self.values.get(&value) {
            return Ok(held);
        }
        if value.kind() == ValueKind::Variable {
            let (id, pointee) = self.module.variable(value)?;
            return Ok((id, Some(Shape { space: self.space(value), pointee, size: None })));
        }
        let shape = self.preferred(value)?;
        let id = if shape.is_some() && is_null(value) {
            self.value_as(value, shape)?
        } else {
            self.module.constant(value)?
        };
        Ok((id, shape))
    }

    /// A value as it is stored.
    pub(crate) fn value(&mut self, value: Value<'m>) -> Result<Word> {
        let shape = self.stored(value)?;
        self.value_as(value, shape)
    }

    /// A value, cast to `wanted` if it is a pointer.
    pub(crate) fn value_as(&mut self, value: Value<'m>, wanted: Option<Shape>) -> Result<Word> {
        if let Some(shape) = wanted.filter(|_| is_null(value)) {
            let ty = self.module.pointer(shape.space, shape.pointee);
            return Ok(self.module.null(ty));
        }
        let (mut id, shape) = self.held(value)?;
        let (Some(shape), Some(wanted)) = (shape, wanted) else { return Ok(id) };
        let mut cast = |op, space| {
            let ty = self.module.pointer(space, wanted.pointee);
            id = self.compute(op, ty, ids(&[id]));
        };
        if shape.pointee != wanted.pointee {
            cast(Op::Bitcast, shape.space);
        }
        if shape.space != wanted.space && shape.space != Space::Generic {
            cast(Op::PtrCastToGeneric, Space::Generic);
        }
        // Only a pointer that is undefined, or whose LLVM type names the space, is ever narrowed.
        if shape.space != wanted.space && wanted.space != Space::Generic {
            cast(Op::GenericCastToPtr, wanted.space);
        }
        Ok(id)
    }
}

fn is_null(pointer: Value<'_>) -> bool {
    pointer.is_zero() || pointer.kind() == ValueKind::Undefined
}
