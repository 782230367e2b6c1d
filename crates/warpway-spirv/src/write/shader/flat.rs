//! Writes a function without jumps, for one that is large or would nest deeply.
//!
//! Each block ends by setting a variable to the number of the next, and each follower stands behind a test of that.
//!
//! ```text
//! a; if (c) { b; next = d } else { next = e }
//! if (next == d) { d; next = e }
//! if (next == e) { do { e; .. } while (next == e) }
//! ```
//!
//! A jump would need a loop of one round around it. Mesa's time grows with the number of those times the size of the
//! function, and it nests all that comes after a jump.

use rspirv::spirv::{Op, Word};

use super::Result;
use super::body::Body;
use super::graph::Graph;

/// No block has this number.
const END: u32 = u32::MAX;

/// A longer row of followers is cut into parts, each of which one test skips.
const LONGEST_ROW: usize = 24;

/// How many branches and loops lie around each block.
pub(super) fn depths(graph: &Graph<'_>) -> Vec<usize> {
    let mut depths = vec![0; graph.blocks.len()];
    for (block, &parent) in graph.parents.iter().enumerate().skip(1) {
        let is_in_part = graph.followers[parent].iter().any(|row| row.len() > LONGEST_ROW);
        depths[block] =
            depths[parent] + 1 + usize::from(is_in_part) + usize::from(graph.is_header(block));
    }
    depths
}

impl Body<'_, '_> {
    /// `result` is the type that the function returns, if any.
    pub(super) fn write_flat(&mut self, result: Option<Word>) -> Result<()> {
        let variable = result.map(|ty| self.variable(ty, None));
        if let Some((ty, variable)) = result.zip(variable) {
            self.clear(ty, variable);
        }
        self.tree(0, variable)?;
        match result.zip(variable).map(|(ty, variable)| self.make(Op::Load, ty, &[variable])) {
            Some(value) => self.add(Op::ReturnValue, &[value]),
            None => self.add(Op::Return, &[]),
        }
        Ok(())
    }

    /// Writes a block and all below it.
    fn tree(&mut self, block: usize, result: Option<Word>) -> Result<()> {
        if !self.graph.is_header(block) {
            return self.round(block, result);
        }
        let [header, latch, exit] = self.start_loop();
        self.round(block, result)?;
        let goes_round = self.test_target(Op::IEqual, block as u32);
        self.add(Op::BranchConditional, &[goes_round, latch, exit]);
        self.end_loop([header, latch, exit]);
        self.row(&self.graph.followers[block][1], result)
    }

    /// The same, without a header's loop and what follows that.
    fn round(&mut self, block: usize, result: Option<Word>) -> Result<()> {
        self.code(block)?;
        let (graph, end) = (self.graph, self.graph.blocks[block].terminator());
        let operand = |body: &mut Self| end.operands().next().map(|it| body.value(it)).transpose();
        match graph.successors[block][..] {
            [] => {
                if let Some((variable, value)) = result.zip(operand(self)?) {
                    self.add(Op::Store, &[variable, value]);
                }
                self.set_target(END);
            }
            [to] => self.go(block, to, result)?,
            [then, otherwise] => {
                let condition = self.value(end.operand(0))?;
                let [first, second, join] = [(); 3].map(|()| self.shader.id());
                self.add(Op::SelectionMerge, &[join, 0]);
                self.add(Op::BranchConditional, &[condition, first, second]);
                for (label, to) in [(first, then), (second, otherwise)] {
                    self.add(Op::Label, &[label]);
                    self.go(block, to, result)?;
                    self.add(Op::Branch, &[join]);
                }
                self.add(Op::Label, &[join]);
            }
            _ => unreachable!("there is no switch"),
        }
        self.row(&graph.followers[block][0], result)
    }

    fn go(&mut self, from: usize, to: usize, result: Option<Word>) -> Result<()> {
        self.edge(from, to)?;
        if to <= from || self.graph.is_follower[to] {
            self.set_target(to as u32);
            return Ok(());
        }
        self.tree(to, result)
    }

    fn row(&mut self, row: &[usize], result: Option<Word>) -> Result<()> {
        let each = |body: &mut Self, blocks: &[usize]| {
            blocks.iter().try_for_each(|&block| {
                let is_next = body.test_target(Op::IEqual, block as u32);
                body.when(is_next, |body| body.tree(block, result).map(|()| true))
            })
        };
        if row.len() <= LONGEST_ROW {
            return each(self, row);
        }
        // The numbers rise along a row.
        row.chunks(row.len().isqrt()).try_for_each(|part| {
            let (word, bool) = (self.shader.int(32), self.shader.bool());
            let [first, span] =
                [part[0], part[part.len() - 1] - part[0]].map(|it| self.shader.word(it as u32));
            let target = self.load_target();
            let distance = self.make(Op::ISub, word, &[target, first]);
            let is_within = self.make(Op::ULessThanEqual, bool, &[distance, span]);
            self.when(is_within, |body| each(body, part).map(|()| true))
        })
    }
}
