//! Writes a function's statements as SPIR-V's selections and loops.
//!
//! SPIR-V can only leave or continue the innermost loop. Statements that must be left early become a loop of one
//! round. A jump out of several loops sets a variable and leaves the innermost, after which that is tested.

use std::collections::BTreeSet;

use rspirv::spirv::{Op, Word};
use warpway_llvm::Opcode;

use super::Result;
use super::body::Body;
use super::structure::{Label, MOST_NESTED, Sequence, Statement};

/// A loop that is being written.
pub(super) struct Frame {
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

fn number_of(label: Label) -> u32 {
    match label {
        Label::Follower(block) => 2 * block as u32 + 1,
        Label::Again(block) => 2 * block as u32 + 2,
    }
}

impl Body<'_, '_> {
    pub(super) fn write_nested(&mut self, all: &Sequence) -> Result<()> {
        // Outside a loop, Mesa puts all that follows a return within a branch.
        if all.ends > MOST_NESTED {
            self.enclose(all, None, None).map(|_| true)
        } else {
            self.sequence(&all.statements, None)
        }?
        .then(|| self.add(Op::Unreachable, &[]));
        Ok(())
    }

    /// Whether this place is in a loop of the kernel's own, and every item that has come to the loops around it gets here.
    pub(super) fn starts_round(&self) -> bool {
        let is_first = self.frames.last().is_some_and(|it| it.again.is_some());
        is_first
            && self.frames.iter().all(|it| !it.has_jumped && it.selections == 0)
            && self.graph.blocks[0].function() == self.shader.plan.kernel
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
                &Statement::Edge(from, to) => self.edge(from, to)?,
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
        let [header, latch, exit] = self.start_loop();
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
        self.end_loop([header, latch, exit]);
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

    /// `then` returns whether control runs on.
    fn if_target(
        &mut self,
        test: Op,
        number: u32,
        then: impl FnOnce(&mut Self) -> Result<bool>,
    ) -> Result<()> {
        let holds = self.test_target(test, number);
        self.when(holds, then)
    }
}
