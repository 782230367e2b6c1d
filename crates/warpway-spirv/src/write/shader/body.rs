//! A function that is being written: its variables, its values and the code of its blocks.
//!
//! A phi is a variable, and so is a value whose block does not lie above each use. A driver makes registers of them again.

use std::collections::HashMap;

use rspirv::spirv::{Op, Word};
use warpway_llvm::{Opcode, TypeKind, Value};

use super::arrange::Arranged;
use super::flow::Frame;
use super::graph::Graph;
use super::memory::FUNCTION;
use super::{Result, Shader, bits_of};

pub(super) struct Body<'s, 'm> {
    pub(super) shader: &'s mut Shader<'m>,
    pub(super) graph: &'s Graph<'m>,
    pub(super) code: Vec<Word>,
    variables: Vec<Word>,
    /// What follows the variables.
    prologue: Vec<Word>,
    pub(super) unknown_zero: Option<Word>,
    pub(super) values: HashMap<Value<'m>, Word>,
    /// The variables of the slots that are arrays of their own.
    pub(super) arrays: HashMap<Value<'m>, Word>,
    /// The variables through which phis get their values, and those of values that are cut off from a use.
    phis: HashMap<Value<'m>, Word>,
    kept: HashMap<Value<'m>, Word>,
    /// For each block, the types and ids of the variables whose old values end at its start.
    cleared: Vec<Vec<[Word; 2]>>,
    /// The block whose instructions are being written.
    pub(super) at: usize,
    pub(super) frames: Vec<Frame>,
    /// The variable that says where a jump out of several loops goes, or in a flat function which block is next.
    target: Option<Word>,
}

impl<'m> Shader<'m> {
    pub(super) fn define(&mut self, function: Value<'m>) -> Result<()> {
        let (Arranged { graph, statements, .. }, signature) = (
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
            cleared: vec![Vec::new(); graph.blocks.len()],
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
        match &statements {
            Some(all) => body.write_nested(all)?,
            None => body.write_flat((!signature.result().is_void()).then_some(types[0]))?,
        }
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

    pub(super) fn start_block(&mut self) -> Word {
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
        // Each such value has the lowest block that is above its own and those that use it.
        let (graph, mut outliving) = (self.graph, HashMap::new());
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
                if let Some((&from, &to)) = ends.filter(|&(&from, &to)| graph.is_cut_off(from, to))
                {
                    let above = outliving.entry(value).or_insert(from);
                    *above = graph.above_both(*above, to);
                }
            }
        }
        for value in instructions {
            if let Some(bytes) = self.shader.plan.arrays.get(&value) {
                let (word, len) = (self.shader.int(32), self.shader.word(bytes.div_ceil(4).max(1)));
                let ty = self.shader.declare(Op::TypeArray, None, &[word, len]);
                let variable = self.variable(ty, None);
                self.arrays.insert(value, variable);
            }
            let before =
                value.is(Opcode::Phi).then(|| graph.parents[graph.numbers[&value.block()]]);
            for (above, is_phi) in [(before, true), (outliving.get(&value).copied(), false)] {
                if let Some(above) = above {
                    let ty = self.shader.ty(value.ty())?;
                    let variable = self.variable(ty, None);
                    self.cleared[above].push([ty, variable]);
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

    /// Ends the life of a variable's value. A driver cannot see that the test of `target` before a load holds only after
    /// a store. It would keep the old value through all the loops around, and so spill thousands in a large shader.
    pub(super) fn clear(&mut self, ty: Word, variable: Word) {
        let nothing = self.shader.declare(Op::Undef, Some(ty), &[]);
        self.add(Op::Store, &[variable, nothing]);
    }

    /// Gives the phis of `to` their values.
    pub(super) fn edge(&mut self, from: usize, to: usize) -> Result<()> {
        self.at = from;
        for phi in
            self.graph.blocks[to].instructions().into_iter().take_while(|it| it.is(Opcode::Phi))
        {
            let incoming = phi.incoming().into_iter().find(|it| it.1 == self.graph.blocks[from]);
            let incoming = incoming.expect("a phi has a value for each edge").0;
            if incoming != phi {
                let value = self.value(incoming)?;
                self.add(Op::Store, &[self.phis[&phi], value]);
            }
        }
        Ok(())
    }

    pub(super) fn code(&mut self, block: usize) -> Result<()> {
        self.at = block;
        for [ty, variable] in std::mem::take(&mut self.cleared[block]) {
            self.clear(ty, variable);
        }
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

    /// Returns its header, the block that goes back to that, and the one after it.
    pub(super) fn start_loop(&mut self) -> [Word; 3] {
        let [header, start, latch, exit] = [(); 4].map(|()| self.shader.id());
        self.add(Op::Branch, &[header]);
        self.add(Op::Label, &[header]);
        self.add(Op::LoopMerge, &[exit, latch, 0]);
        self.add(Op::Branch, &[start]);
        self.add(Op::Label, &[start]);
        [header, latch, exit]
    }

    pub(super) fn end_loop(&mut self, [header, latch, exit]: [Word; 3]) {
        self.add(Op::Label, &[latch]);
        self.add(Op::Branch, &[header]);
        self.add(Op::Label, &[exit]);
    }

    pub(super) fn set_target(&mut self, number: u32) {
        let (ty, none, number) =
            (self.shader.int(32), self.shader.word(0), self.shader.word(number));
        let target = self.target.unwrap_or_else(|| self.variable(ty, Some(none)));
        self.target = Some(target);
        self.add(Op::Store, &[target, number]);
    }

    pub(super) fn load_target(&mut self) -> Word {
        let word = self.shader.int(32);
        self.make(Op::Load, word, &[self.target.expect("a jump has set it")])
    }

    pub(super) fn test_target(&mut self, test: Op, number: u32) -> Word {
        let (bool, number) = (self.shader.bool(), self.shader.word(number));
        let target = self.load_target();
        self.make(test, bool, &[target, number])
    }

    /// `then` returns whether control runs on.
    pub(super) fn when(
        &mut self,
        holds: Word,
        then: impl FnOnce(&mut Self) -> Result<bool>,
    ) -> Result<()> {
        let [inside, after] = [(); 2].map(|()| self.shader.id());
        self.add(Op::SelectionMerge, &[after, 0]);
        self.add(Op::BranchConditional, &[holds, inside, after]);
        self.add(Op::Label, &[inside]);
        then(self)?.then(|| self.add(Op::Branch, &[after]));
        self.add(Op::Label, &[after]);
        Ok(())
    }
}
