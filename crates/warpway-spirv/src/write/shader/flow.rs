//! Writes a function's statements as SPIR-V's selections and loops.
//!
//! SPIR-V can only leave or continue the innermost loop. Statements that must be left early become a loop of one
//! round. A jump out of several loops sets a variable and leaves the innermost, after which that is tested.

use std::collections::{BTreeSet, HashMap, HashSet};

use rspirv::spirv::{Op, Word};
use warpway_llvm::{Opcode, TypeKind, Value};

use super::memory::FUNCTION;
use super::structure::{Graph, Label, MOST_NESTED, Sequence, Statement};
use super::{Result, Shader, bits_of};

/// A loop that is being written.
struct Frame {
    /// The label that starts its next round, with SPIR-V's block for that.
    again: Option<(Label, Word)>,
    /// Where it goes on by itself once it is left, and SPIR-V's block after it.
    after: (Option<Label>, Word),
    /// The other labels for which it is left.
    escapes: BTreeSet<Label>,
    /// Whether the round has had a jump so far, and how many selections in it are open.
    has_jumped: bool,
    selections: usize,
}

pub(super) struct Body<'s, 'm> {
    pub(super) shader: &'s mut Shader<'m>,
    graph: &'s Graph<'m>,
    code: Vec<Word>,
    variables: Vec<Word>,
    /// What follows the variables.
    prologue: Vec<Word>,
    pub(super) unknown_zero: Option<Word>,
    pub(super) values: HashMap<Value<'m>, Word>,
    /// The variables of the slots that are arrays of their own.
    pub(super) arrays: HashMap<Value<'m>, Word>,
    /// The variables through which phis get their values, and those of values that are used after their loop.
    phis: HashMap<Value<'m>, Word>,
    kept: HashMap<Value<'m>, Word>,
    /// The block whose instructions are being written.
    at: usize,
    frames: Vec<Frame>,
    /// The variable that says where a jump out of several loops goes.
    target: Option<Word>,
}

fn number_of(label: Label) -> u32 {
    match label {
        Label::Follower(block) => 2 * block as u32 + 1,
        Label::Again(block) => 2 * block as u32 + 2,
    }
}

impl<'m> Shader<'m> {
    pub(super) fn define(&mut self, function: Value<'m>) -> Result<()> {
        let ((graph, all), signature) = (
            self.arranged.remove(&function).expect("the kernel reaches it"),
            function.content_type(),
        );
        let types =
            [signature.result()].into_iter().chain(signature.parameters()).map(|ty| self.ty(ty));
        let types: Vec<_> = types.collect::<Result<_>>()?;
        let (id, ty) = (self.function(function), self.declare(Op::TypeFunction, None, &types));
        let (code, variables, values, arrays, phis, kept, frames) = Default::default();
        let mut body = Body {
            shader: self,
            graph: &graph,
            code,
            variables,
            values,
            arrays,
            phis,
            kept,
            at: 0,
            frames,
            prologue: Vec::new(),
            unknown_zero: None,
            target: None,
        };
        body.add(Op::Function, &[types[0], id, 0, ty]);
        for (parameter, &ty) in function.parameters().into_iter().zip(&types[1..]) {
            let id = body.make(Op::FunctionParameter, ty, &[]);
            body.values.insert(parameter, id);
        }
        body.start_block();
        let head = std::mem::take(&mut body.code);
        body.add_variables()?;
        // Outside a loop, Mesa puts all that follows a return within a branch.
        if all.ends > MOST_NESTED {
            body.enclose(&all, None, None).map(|_| true)
        } else {
            body.sequence(&all.statements, None)
        }?
        .then(|| body.add(Op::Unreachable, &[]));
        body.add(Op::FunctionEnd, &[]);
        let words = [head, body.variables, body.prologue, body.code].concat();
        self.functions.extend(words);
        Ok(())
    }
}

impl<'m> Body<'_, 'm> {
    pub(super) fn add(&mut self, op: Op, operands: &[Word]) {
        super::add(&mut self.code, op, operands);
    }

    pub(super) fn make(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.shader.id();
        self.add(op, &[&[ty, id], operands].concat());
        id
    }

    /// Has `write` add to the start of the function.
    pub(super) fn at_start(&mut self, write: impl FnOnce(&mut Self) -> Word) -> Word {
        std::mem::swap(&mut self.code, &mut self.prologue);
        let id = write(self);
        std::mem::swap(&mut self.code, &mut self.prologue);
        id
    }

    /// Whether this place is in a loop of the kernel's own, and every item that has come to the loops around it gets here.
    pub(super) fn starts_round(&self) -> bool {
        let is_first = self.frames.last().is_some_and(|it| it.again.is_some());
        is_first
            && self.frames.iter().all(|it| !it.has_jumped && it.selections == 0)
            && self.graph.blocks[0].function() == self.shader.plan.kernel
    }

    fn start_block(&mut self) -> Word {
        let id = self.shader.id();
        self.add(Op::Label, &[id]);
        id
    }

    pub(super) fn variable(&mut self, ty: Word, first: Option<Word>) -> Word {
        let (pointer, id) = (self.shader.pointer(FUNCTION, ty), self.shader.id());
        super::add(
            &mut self.variables,
            Op::Variable,
            &Vec::from_iter([pointer, id, FUNCTION].into_iter().chain(first)),
        );
        id
    }

    fn add_variables(&mut self) -> Result<()> {
        let (graph, mut outliving) = (self.graph, HashSet::new());
        let instructions =
            Vec::from_iter(graph.blocks.iter().flat_map(|block| block.instructions()));
        for &user in &instructions {
            let uses = match user.is(Opcode::Phi) {
                true => user.incoming(),
                false => user.operands().map(|operand| (operand, user.block())).collect(),
            };
            for (value, place) in uses
                .into_iter()
                .filter(|(value, _)| value.is_instruction() && !value.is(Opcode::Alloca))
            {
                let ends = graph.numbers.get(&value.block()).zip(graph.numbers.get(&place));
                outliving.extend(
                    ends.is_some_and(|(&from, &to)| graph.is_cut_off(from, to)).then_some(value),
                );
            }
        }
        for value in instructions {
            if let Some(bytes) = self.shader.plan.arrays.get(&value) {
                let (word, len) = (self.shader.int(32), self.shader.word(bytes.div_ceil(4).max(1)));
                let ty = self.shader.declare(Op::TypeArray, None, &[word, len]);
                let variable = self.variable(ty, None);
                self.arrays.insert(value, variable);
            }
            for (is_needed, is_phi) in
                [(value.is(Opcode::Phi), true), (outliving.contains(&value), false)]
            {
                if is_needed {
                    let ty = self.shader.ty(value.ty())?;
                    let variable = self.variable(ty, None);
                    if is_phi { &mut self.phis } else { &mut self.kept }.insert(value, variable);
                }
            }
        }
        Ok(())
    }

    pub(super) fn value(&mut self, value: Value<'m>) -> Result<Word> {
        match self.kept.get(&value) {
            Some(&variable)
                if self.graph.is_cut_off(self.graph.numbers[&value.block()], self.at) =>
            {
                let ty = self.shader.ty(value.ty())?;
                Ok(self.make(Op::Load, ty, &[variable]))
            }
            _ if value.is_zero() && matches!(value.ty().kind(), TypeKind::Float(_)) => {
                let ty = self.shader.ty(value.ty())?;
                Ok(self.hidden_zero(ty, bits_of(value.ty())))
            }
            _ => self.values.get(&value).map_or_else(|| self.shader.constant(value), |&id| Ok(id)),
        }
    }

    fn code(&mut self, block: usize) -> Result<()> {
        self.at = block;
        let mut instructions = self.graph.blocks[block].instructions();
        instructions.pop();
        for instruction in instructions {
            let result = match self.phis.get(&instruction) {
                Some(&variable) => {
                    let ty = self.shader.ty(instruction.ty())?;
                    Some(self.make(Op::Load, ty, &[variable]))
                }
                None => self.instruction(instruction)?,
            };
            self.values.extend(result.map(|id| (instruction, id)));
            if let Some((&variable, id)) = self.kept.get(&instruction).zip(result) {
                self.add(Op::Store, &[variable, id]);
            }
        }
        Ok(())
    }

    /// Returns whether control can run off the end, which then takes it to `next`.
    fn sequence(&mut self, statements: &[Statement], next: Option<Label>) -> Result<bool> {
        let mut goes_on = true;
        for statement in statements {
            if !goes_on {
                self.start_block();
            }
            goes_on = true;
            match statement {
                Statement::Code(block) => self.code(*block)?,
                &Statement::Edge(from, to) => {
                    self.at = from;
                    for phi in self.graph.blocks[to]
                        .instructions()
                        .into_iter()
                        .take_while(|it| it.is(Opcode::Phi))
                    {
                        let incoming =
                            phi.incoming().into_iter().find(|it| it.1 == self.graph.blocks[from]);
                        let incoming = incoming.expect("a phi has a value for each edge").0;
                        if incoming != phi {
                            let value = self.value(incoming)?;
                            self.add(Op::Store, &[self.phis[&phi], value]);
                        }
                    }
                }
                Statement::End(block) => {
                    self.at = *block;
                    self.frames.iter_mut().for_each(|frame| frame.has_jumped = true);
                    let end = self.graph.blocks[*block].terminator();
                    match end.operands().next().map(|value| self.value(value)).transpose()? {
                        Some(value) => self.add(Op::ReturnValue, &[value]),
                        None => self.add(
                            if end.is(Opcode::Ret) { Op::Return } else { Op::Unreachable },
                            &[],
                        ),
                    }
                    goes_on = false;
                }
                Statement::Jump(label) => goes_on = self.jump(*label, next),
                Statement::If(block, ways) => {
                    self.frames.last_mut().into_iter().for_each(|frame| frame.selections += 1);
                    goes_on = self.choose(*block, ways, next)?;
                    self.frames.last_mut().into_iter().for_each(|frame| frame.selections -= 1);
                }
                Statement::Loop(header, body) => {
                    let again = Label::Again(*header);
                    let exits = Vec::from_iter(body.jumps().filter(|&label| label != again));
                    let after = next.filter(|next| exits.contains(next)).or(exits.last().copied());
                    self.repeat(body, Some(again), after)?;
                    goes_on = after.is_none_or(|after| self.jump(after, next));
                    if after.is_none() {
                        self.add(Op::Unreachable, &[]);
                        goes_on = false;
                    }
                }
                Statement::Row(first, blocks) => {
                    let mut escapes = self.enclose(first, None, None)?;
                    for (block, part) in blocks {
                        let label = Label::Follower(*block);
                        self.if_target(Op::IEqual, number_of(label), |body| {
                            body.set_target(0);
                            escapes.append(&mut body.enclose(part, None, None)?);
                            Ok(true)
                        })?;
                        escapes.remove(&label);
                    }
                    self.take_escapes(escapes)?;
                }
                Statement::Before(block, inner, true) => {
                    self.repeat(inner, None, Some(Label::Follower(*block)))?
                }
                Statement::Before(block, inner, false) => {
                    goes_on = self.sequence(&inner.statements, Some(Label::Follower(*block)))?
                }
            }
        }
        Ok(goes_on)
    }

    fn choose(&mut self, block: usize, ways: &[Sequence; 2], next: Option<Label>) -> Result<bool> {
        self.at = block;
        let condition = self.value(self.graph.blocks[block].terminator().operand(0))?;
        let [then, otherwise, join] = [(); 3].map(|()| self.shader.id());
        let (first, labels) = (usize::from(ways[1].size < ways[0].size), [then, otherwise]);
        self.add(Op::SelectionMerge, &[join, 0]);
        let merge = self.code.len() - 2;
        self.add(Op::BranchConditional, &[condition, then, otherwise]);
        self.add(Op::Label, &[labels[first]]);
        let is_chain = ways[1 - first].depth >= MOST_NESTED
            && next.is_some_and(|next| self.branch_to(next).is_some());
        let joins = self.sequence(&ways[first].statements, next.filter(|_| !is_chain))?;
        if joins {
            self.add(Op::Branch, &[join]);
        } else {
            // The longer way can follow the selection, and so need not lie within it.
            self.code[merge] = labels[1 - first];
        }
        self.add(Op::Label, &[labels[1 - first]]);
        let goes_on = self.sequence(&ways[1 - first].statements, next)?;
        if joins {
            if goes_on {
                self.add(Op::Branch, &[join]);
            }
            self.add(Op::Label, &[join]);
        }
        Ok(joins || goes_on)
    }

    /// Writes a loop, of one round unless there is a label for the next, and then takes each jump that has left
    /// it for another place than `after`.
    fn repeat(
        &mut self,
        body: &Sequence,
        again: Option<Label>,
        after: Option<Label>,
    ) -> Result<()> {
        let escapes = self.enclose(body, again, after)?;
        self.take_escapes(escapes)
    }

    /// Writes the loop, and returns those other places.
    fn enclose(
        &mut self,
        body: &Sequence,
        again: Option<Label>,
        after: Option<Label>,
    ) -> Result<BTreeSet<Label>> {
        let [header, start, latch, exit] = [(); 4].map(|()| self.shader.id());
        self.add(Op::Branch, &[header]);
        self.add(Op::Label, &[header]);
        self.add(Op::LoopMerge, &[exit, latch, 0]);
        self.add(Op::Branch, &[start]);
        self.add(Op::Label, &[start]);
        self.frames.push(Frame {
            again: again.map(|it| (it, latch)),
            after: (after, exit),
            escapes: BTreeSet::new(),
            has_jumped: false,
            selections: 0,
        });
        if self.sequence(&body.statements, again.or(after))? {
            self.add(Op::Branch, &[if again.is_some() { latch } else { exit }]);
        }
        let escapes = self.frames.pop().expect("it was pushed").escapes;
        self.add(Op::Label, &[latch]);
        self.add(Op::Branch, &[header]);
        self.add(Op::Label, &[exit]);
        Ok(escapes)
    }

    fn take_escapes(&mut self, escapes: BTreeSet<Label>) -> Result<()> {
        let (near, far): (Vec<_>, Vec<_>) =
            escapes.into_iter().partition(|&label| self.branch_to(label).is_some());
        for label in near {
            self.if_target(Op::IEqual, number_of(label), |body| {
                body.set_target(0);
                Ok(body.jump(label, None))
            })?;
        }
        if !far.is_empty() {
            self.if_target(Op::INotEqual, 0, |body| {
                body.escape(far);
                Ok(false)
            })?;
        }
        Ok(())
    }

    /// The block that takes the innermost loop straight to `label`, if there is one.
    fn branch_to(&self, label: Label) -> Option<Word> {
        let frame = self.frames.last()?;
        let ends =
            frame.again.map(|(label, block)| (Some(label), block)).into_iter().chain([frame.after]);
        ends.into_iter().find(|end| end.0 == Some(label)).map(|end| end.1)
    }

    /// Returns whether control only has to run on.
    fn jump(&mut self, label: Label, next: Option<Label>) -> bool {
        if Some(label) == next {
            return true;
        }
        self.frames.last_mut().into_iter().for_each(|frame| frame.has_jumped = true);
        match self.branch_to(label) {
            Some(block) => self.add(Op::Branch, &[block]),
            None => {
                self.set_target(number_of(label));
                self.escape([label]);
            }
        }
        false
    }

    fn escape(&mut self, labels: impl IntoIterator<Item = Label>) {
        let frame = self.frames.last_mut().expect("there is a loop to leave");
        frame.escapes.extend(labels);
        frame.has_jumped = true;
        let exit = frame.after.1;
        self.add(Op::Branch, &[exit]);
    }

    fn set_target(&mut self, number: u32) {
        let (ty, none, number) =
            (self.shader.int(32), self.shader.word(0), self.shader.word(number));
        let target = self.target.unwrap_or_else(|| self.variable(ty, Some(none)));
        self.target = Some(target);
        self.add(Op::Store, &[target, number]);
    }

    /// `then` returns whether control runs on.
    fn if_target(
        &mut self,
        test: Op,
        number: u32,
        then: impl FnOnce(&mut Self) -> Result<bool>,
    ) -> Result<()> {
        let (word, bool, number) =
            (self.shader.int(32), self.shader.bool(), self.shader.word(number));
        let target = self.make(Op::Load, word, &[self.target.expect("a jump has set it")]);
        let (holds, [inside, after]) =
            (self.make(test, bool, &[target, number]), [(); 2].map(|()| self.shader.id()));
        self.add(Op::SelectionMerge, &[after, 0]);
        self.add(Op::BranchConditional, &[holds, inside, after]);
        self.add(Op::Label, &[inside]);
        then(self)?.then(|| self.add(Op::Branch, &[after]));
        self.add(Op::Label, &[after]);
        Ok(())
    }
}
