//! One function: its parameters and its blocks.

use std::collections::HashMap;

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{
    Decoration, FunctionControl, FunctionParameterAttribute, LinkageType, Op, Word,
};
use warpway_llvm::{Block, Opcode, Place, TypeKind, Value};

use super::images::is_old_sampler;
use super::module::{ids, instruction, literals, statement};
use super::spaces::{Space, Spaces};
use super::types::Kind;
use super::{Goal, Held, Result, Writer, refuse, unsupported};
use crate::handle::Handle;

/// LLVM has already inlined what pays. Left to themselves, drivers inline all the rest too, and
/// then take minutes over formatting code.
const MOST_INLINED: usize = 64;
/// A function that is called with more combinations of spaces gets one copy for all the rest.
const MOST_COPIES: usize = 4;
const MOST_CASES: usize = 16383;
pub(super) const SPIR_FUNC: u32 = 75;
pub(super) const SPIR_KERNEL: u32 = 76;

/// One copy of a function. Nothing may call a kernel, and the target has a copy for each
/// combination of the parameters' spaces.
#[derive(Clone)]
pub(super) struct Instance<'m> {
    pub(super) function: Value<'m>,
    pub(super) spaces: Vec<Space>,
    pub(super) id: Word,
    pub(super) is_kernel: bool,
}

/// The function that is being written.
#[derive(Default)]
pub(super) struct Body<'m> {
    /// Whether operations make constants for now.
    pub(super) is_constant: bool,
    pub(super) spaces: Spaces<'m>,
    pub(super) values: HashMap<Value<'m>, Held>,
    result: Word,
    labels: HashMap<Block<'m>, Word>,
    blocks: Vec<dr::Block>,
    /// These must start the first block.
    slots: Vec<Instruction>,
    /// The operands of each phi, by its result.
    incoming: HashMap<Word, Vec<Word>>,
    line: Option<(String, u32, u32)>,
}

impl Body<'_> {
    pub(super) fn push(&mut self, instruction: Instruction) {
        self.blocks.last_mut().expect("a block has been started").instructions.push(instruction);
    }

    fn start(&mut self, label: Word) {
        let label = Some(instruction(Op::Label, None, Some(label), Vec::new()));
        self.blocks.push(dr::Block { label, instructions: Vec::new() });
        self.line = None;
    }

    fn finish(mut self) -> Vec<dr::Block> {
        for phi in self.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
            if phi.class.opcode == Op::Phi {
                phi.operands = ids(&phi
                    .result_id
                    .and_then(|id| self.incoming.remove(&id))
                    .unwrap_or_default());
            }
        }
        if let Some(first) = self.blocks.first_mut() {
            first.instructions.splice(0..0, self.slots);
        }
        self.blocks
    }
}

fn phis(block: Block<'_>) -> impl Iterator<Item = Value<'_>> {
    std::iter::successors(block.first(), |last| last.next()).take_while(|it| it.is(Opcode::Phi))
}

/// Whether a block can run twice in one call.
pub(super) fn repeats(block: Block<'_>) -> bool {
    let reached = warpway_llvm::graph::reverse_postorder(block, Block::successors);
    block.predecessors().iter().any(|from| reached.contains(from))
}

impl<'m> Writer<'m> {
    /// The copy of `function` that a call with pointers in `spaces` goes to.
    pub(super) fn instance(
        &mut self,
        function: Value<'m>,
        mut spaces: Vec<Space>,
        is_kernel: bool,
    ) -> Instance<'m> {
        let id = self.id();
        let copies = self.instances.entry(function).or_default();
        if self.is_flat
            && copies.len() >= MOST_COPIES
            && copies.iter().all(|it| it.spaces != spaces)
        {
            let widest = |parameter| Space::declared(parameter).unwrap_or(Space::Generic);
            spaces = function.parameters().into_iter().map(widest).collect();
        }
        let known = copies.iter().find(|it| it.spaces == spaces && it.is_kernel == is_kernel);
        known.cloned().unwrap_or_else(|| {
            let instance = Instance { function, spaces, id, is_kernel };
            copies.push(instance.clone());
            self.pending.push_back(instance.clone());
            instance
        })
    }

    /// The result's type, and then each parameter's.
    pub(super) fn signature_of(&mut self, instance: &Instance<'m>) -> Result<Vec<Word>> {
        let (function, signature) = (instance.function, instance.function.content_type());
        if signature.is_variadic() {
            return refuse(format!(
                "`{}` is variadic, which in SPIR-V only printf can be",
                function.name()
            ));
        }
        let mut all = match self.recovered() {
            Some(types) => {
                let ty = self.lower(
                    &types,
                    types.pointee(types.of(function)).unwrap_or(types.plain(signature)),
                )?;
                let Kind::Function(all) = self.kind(ty) else { return unsupported(signature) };
                all.to_vec()
            }
            None => vec![self.ty(signature.result())?],
        };
        for (index, parameter) in function.parameters().into_iter().enumerate() {
            let copied = function.byval_type(Place::Parameter(index as u32));
            match (&self.goal, copied) {
                // Intel's runtime passes only structs by value.
                (Goal::Target(..), Some(ty))
                    if instance.is_kernel && ty.kind() == TypeKind::Array =>
                {
                    let member = self.ty(ty.member(0))?;
                    let array = self.array(member, ty.len());
                    let pointee = self.record(&[array], false);
                    all.push(self.pointer(Space::Private, pointee));
                }
                (Goal::Target(..), Some(_)) => return unsupported(parameter),
                (Goal::Target(pointees, _), _) if parameter.ty().is_pointer() => {
                    all.push(self.pointer_type(instance.spaces[index], pointees.get(parameter))?);
                }
                (Goal::Target(..), _) => all.push(self.ty(parameter.ty())?),
                (_, Some(_)) if instance.is_kernel => {
                    let pointee = self.pointee(all[index + 1]);
                    all[index + 1] = self.pointer(Space::Private, pointee);
                }
                _ if self.is_opencl && is_old_sampler(parameter) => {
                    all[index + 1] = self.handle(Handle::Sampler)
                }
                _ => {}
            }
        }
        Ok(all)
    }

    pub(super) fn function(&mut self, instance: &Instance<'m>) -> Result<()> {
        let (function, types) = (instance.function, self.signature_of(instance)?);
        // The copy of a kernel that is called is local.
        let is_linked = !self.is_target() && !instance.is_kernel && !is_kernel(function);
        let linkage = if is_linked { self.linkage(function)? } else { None };
        self.body = Body { result: types[0], ..Body::default() };
        if let Goal::Target(_, kernels) = &self.goal {
            self.body.spaces = kernels.pointers(function, &instance.spaces);
        }
        let mut parameters = Vec::new();
        for ((index, parameter), &ty) in (0..).zip(function.parameters()).zip(&types[1..]) {
            let held = Held { id: self.id(), ty };
            self.describe_parameter(instance, index, parameter, held);
            self.body.values.insert(parameter, held);
            parameters.push(instruction(
                Op::FunctionParameter,
                Some(ty),
                Some(held.id),
                Vec::new(),
            ));
        }
        if linkage.as_ref().is_none_or(|it| it.1 != LinkageType::Import) {
            self.blocks(function)?;
        }
        let (blocks, signature) = (std::mem::take(&mut self.body).finish(), self.signature(&types));
        let is_large = self.is_target()
            && blocks.iter().map(|it| it.instructions.len()).sum::<usize>() > MOST_INLINED;
        let control = match () {
            _ if instance.is_kernel => FunctionControl::NONE,
            _ if is_large || function.has("noinline") => FunctionControl::DONT_INLINE,
            _ if !self.is_target() && function.has("alwaysinline") => FunctionControl::INLINE,
            _ => FunctionControl::NONE,
        };
        self.describe_function(instance, linkage)?;
        let operands = vec![control.into(), Operand::IdRef(signature)];
        let def = Some(instruction(Op::Function, Some(types[0]), Some(instance.id), operands));
        let end = Some(statement(Op::FunctionEnd, Vec::new()));
        self.out.module.functions.push(dr::Function { def, end, parameters, blocks });
        Ok(())
    }

    fn describe_function(
        &mut self,
        instance: &Instance<'m>,
        linkage: Option<(String, LinkageType)>,
    ) -> Result<()> {
        let (id, function) = (instance.id, instance.function);
        if self.is_target() {
            if !instance.is_kernel {
                // Consumers take a function with the name of one of OpenCL's, or of C's, for that one.
                self.name(id, &format!("f{id}.{}", function.name()));
            }
            return Ok(());
        }
        let is_copy = is_kernel(function) && !instance.is_kernel;
        self.name(id, &(function.name() + if is_copy { ".called" } else { "" }));
        self.add_attributes(id, function, Place::Result, &[]);
        if let Some((name, linkage)) = linkage {
            if !self.is_opencl && !matches!(function.convention(), 0 | SPIR_FUNC) {
                return refuse(format!(
                    "SPIR-V cannot keep the calling convention {}",
                    function.convention()
                ));
            }
            self.link(id, &name, linkage);
        }
        Ok(())
    }

    /// `more` are beside the two that extend an integer.
    fn add_attributes(
        &mut self,
        id: Word,
        function: Value<'m>,
        place: Place,
        more: &[(&str, FunctionParameterAttribute)],
    ) {
        let extensions = [
            ("zeroext", FunctionParameterAttribute::Zext),
            ("signext", FunctionParameterAttribute::Sext),
        ];
        let extensions = if self.is_target() { &[] } else { &extensions[..] };
        for &(_, attribute) in
            extensions.iter().chain(more).filter(|it| function.has_attribute(place, it.0))
        {
            self.decorate(id, Decoration::FuncParamAttr, Some(attribute.into()));
        }
    }

    fn describe_parameter(
        &mut self,
        instance: &Instance<'m>,
        index: u32,
        parameter: Value<'m>,
        held: Held,
    ) {
        use FunctionParameterAttribute::*;
        let (function, place) = (instance.function, Place::Parameter(index));
        let all = [("byval", ByVal), ("noalias", NoAlias), ("sret", Sret), ("readonly", NoWrite)];
        let is_pointer = matches!(self.kind(held.ty), Kind::Pointer(..));
        self.note_halves(held.ty);
        if self.is_target() {
            if instance.is_kernel {
                self.name(held.id, &parameter.name());
                let first = all[..2].iter().position(|it| function.has_attribute(place, it.0));
                self.add_attributes(
                    held.id,
                    function,
                    place,
                    first.map_or(&[], |it| &all[it..=it]),
                );
            }
            return;
        }
        let noted = function
            .attachment("kernel_arg_name")
            .and_then(|it| it.operand(index as usize)?.as_text());
        self.name(held.id, &noted.unwrap_or_else(|| parameter.name()));
        self.add_attributes(held.id, function, place, if is_pointer { &all } else { &[] });
        let copied = function.byval_type(place).map(|it| self.layout.align(it).into());
        if let Some(align) = function.align_attribute(place).or(copied).filter(|_| is_pointer) {
            self.align(held.id, align.min(1 << 31) as u32);
        }
    }

    fn blocks(&mut self, function: Value<'m>) -> Result<()> {
        if function.is_declaration() {
            return unsupported(function.name());
        }
        let order = function.reverse_postorder();
        self.body.labels = order.iter().map(|&block| (block, self.id())).collect();
        for phi in order.iter().flat_map(|&block| phis(block)) {
            let held = Held { id: self.id(), ty: self.at(phi, |writer| writer.preferred(phi))? };
            self.body.values.insert(phi, held);
        }
        for block in order {
            self.body.start(self.body.labels[&block]);
            for it in block.instructions() {
                self.at(it, |writer| writer.step(block, it))?;
            }
        }
        Ok(())
    }

    fn step(&mut self, block: Block<'m>, it: Value<'m>) -> Result<()> {
        if it.is(Opcode::Phi) {
            let Held { id, ty } = self.body.values[&it];
            self.body.push(instruction(Op::Phi, Some(ty), Some(id), Vec::new()));
            return Ok(());
        }
        let position =
            it.location().filter(|at| at.line != 0).map(|at| (at.file, at.line, at.column));
        if let Some((file, line, column)) = position.as_ref().filter(|_| position != self.body.line)
        {
            let operands =
                ids(&[self.string(file)]).into_iter().chain(literals(&[*line, *column])).collect();
            self.statement(Op::Line, operands);
            self.body.line = position;
        } else if position.is_none() && !self.is_target() && self.body.line.take().is_some() {
            self.statement(Op::NoLine, Vec::new());
        }
        if it.next().is_none() {
            return self.terminator(block, it);
        } else if let Some(held) = self.operation(it)? {
            self.body.values.insert(it, held);
        }
        Ok(())
    }

    /// Gives the phis their values. The result has the label for each edge, and the blocks to add.
    fn leave(&mut self, block: Block<'m>) -> Result<(Vec<Word>, Vec<[Word; 2]>)> {
        let (successors, here) = (block.successors(), self.body.labels[&block]);
        let (mut targets, mut detours) = (HashMap::new(), Vec::new());
        for &successor in &successors {
            if targets.contains_key(&successor) {
                continue;
            }
            // A phi names each block once, but consumers built on LLVM need it once for each edge.
            let (mut from, mut to) = (here, self.body.labels[&successor]);
            if phis(successor).next().is_some()
                && successors.iter().filter(|&&it| it == successor).count() > 1
            {
                from = self.id();
                detours.push([from, std::mem::replace(&mut to, from)]);
            }
            targets.insert(successor, to);
            for phi in phis(successor) {
                let Held { id, ty } = self.body.values[&phi];
                let entry = phi.incoming().into_iter().find(|&(_, from)| from == block);
                let value =
                    self.value_as(entry.expect("a phi has an entry for each edge").0, ty)?;
                self.body.incoming.entry(id).or_default().extend([value.id, from]);
            }
        }
        Ok((successors.iter().map(|successor| targets[successor]).collect(), detours))
    }

    fn terminator(&mut self, block: Block<'m>, terminator: Value<'m>) -> Result<()> {
        let ((labels, detours), result) = (self.leave(block)?, self.body.result);
        let (op, operands) = match terminator.opcode() {
            Some(Opcode::Br) if labels.len() == 1 => (Op::Branch, ids(&labels)),
            Some(Opcode::Br) if labels[0] == labels[1] => (Op::Branch, ids(&labels[..1])),
            Some(Opcode::Br) => (
                Op::BranchConditional,
                ids(&[self.held(terminator.operand(0))?.id, labels[0], labels[1]]),
            ),
            Some(Opcode::Switch) if labels.len() > MOST_CASES => {
                return refuse(format!("a switch has more than {MOST_CASES} cases"));
            }
            Some(Opcode::Switch) => {
                let selector = self.held(terminator.operand(0))?;
                let selector = self.widen(selector, false);
                let mut operands = ids(&[selector.id, labels[0]]);
                for ((case, _), &label) in terminator.cases().into_iter().zip(&labels[1..]) {
                    let number = case.as_u64().expect("the selector has at most 64 bits");
                    let is_wide = case.ty().kind() == TypeKind::Int(64);
                    let literal = if is_wide {
                        Operand::LiteralBit64(number)
                    } else {
                        Operand::LiteralBit32(number as u32)
                    };
                    operands.extend([literal, Operand::IdRef(label)]);
                }
                (Op::Switch, operands)
            }
            // The target never has `OpUnreachable`: drivers have miscompiled what leads to it.
            Some(Opcode::Unreachable) if !self.is_target() => (Op::Unreachable, Vec::new()),
            Some(Opcode::Ret | Opcode::Unreachable) if *self.kind(result) == Kind::Void => {
                (Op::Return, Vec::new())
            }
            Some(Opcode::Ret) => {
                (Op::ReturnValue, ids(&[self.value_as(terminator.operand(0), result)?.id]))
            }
            Some(Opcode::Unreachable) => (Op::ReturnValue, ids(&[self.null(result).id])),
            _ => return unsupported(terminator),
        };
        self.statement(op, operands);
        for [label, target] in detours {
            self.body.start(label);
            self.statement(Op::Branch, ids(&[target]));
        }
        Ok(())
    }

    /// The address of a new private variable that holds `content`.
    pub(super) fn slot(&mut self, content: Word) -> Held {
        let (id, ty) = (self.id(), self.pointer(Space::Private, content));
        self.body.slots.push(instruction(
            Op::Variable,
            Some(ty),
            Some(id),
            vec![Space::Private.class().into()],
        ));
        Held { id, ty }
    }
}

/// Whether a translation makes an entry point of a function.
pub(super) fn is_kernel(function: Value<'_>) -> bool {
    function.convention() == SPIR_KERNEL && !function.is_declaration()
}
