//! A function's blocks, and which of them dominate which.

use std::collections::HashMap;
use std::ops::Range;

use rspirv::spirv::Op;
use warpway_llvm::graph::Dominators;

use super::Reader;
use super::decode::Instruction;
use super::error::{Result, invalid};
use super::types::Kind;

/// The blocks are numbered in the module's order.
#[derive(Default)]
pub(super) struct Flow {
    /// The indices of each block's instructions, from its label to its terminator.
    pub(super) blocks: Vec<Range<usize>>,
    /// By label.
    pub(super) numbers: HashMap<u32, usize>,
    /// One for each edge.
    pub(super) successors: Vec<Vec<usize>>,
    pub(super) dominators: Dominators,
}

fn is_terminator(op: Op) -> bool {
    matches!(
        op,
        Op::Branch
            | Op::BranchConditional
            | Op::Switch
            | Op::Return
            | Op::ReturnValue
            | Op::Unreachable
    )
}

impl<'a> Reader<'a> {
    /// `range` is what lies between a function's parameters and its end.
    pub(super) fn flow(&mut self, range: Range<usize>) -> Result<Flow> {
        let (mut flow, mut start) = (Flow::default(), None);
        for at in range.clone() {
            self.at = at;
            match (self.instructions[at], start) {
                (it, None) if it.op == Op::Label => {
                    flow.numbers.insert(it.id, flow.blocks.len());
                    start = Some(at);
                }
                (it, None)
                    if matches!(it.op, Op::Line | Op::NoLine | Op::Nop) || self.is_ignored(it) => {}
                (_, None) => return invalid("the instruction is in no block"),
                (it, Some(_)) if it.op == Op::Label => {
                    return invalid("the block before has no end");
                }
                (it, Some(first)) if is_terminator(it.op) => {
                    flow.blocks.push(first..at + 1);
                    start = None;
                }
                _ => {}
            }
        }
        if start.is_some() {
            self.at = range.end;
            return invalid("the last block has no end");
        }
        for block in &flow.blocks {
            self.at = block.end - 1;
            let number = |label| match flow.numbers.get(&label) {
                Some(0) => invalid("nothing may branch to a function's first block"),
                Some(&number) => Ok(number),
                None => invalid(format!("%{label} is not a block of this function")),
            };
            let labels = self.targets(self.instructions[self.at])?;
            flow.successors.push(labels.into_iter().map(number).collect::<Result<_>>()?);
        }
        if !flow.blocks.is_empty() {
            flow.dominators = Dominators::within(&flow.successors, 0, || self.spend(1))?;
        }
        Ok(flow)
    }

    /// Each case of a switch: the words of its literal, and then its label.
    pub(super) fn cases(&self, switch: Instruction<'a>) -> Result<std::slice::Chunks<'a, u32>> {
        match self.ty(self.definition(switch.word(0)?)?.ty)?.kind {
            Kind::Int(bits)
                if switch.from(2).len().is_multiple_of(bits.div_ceil(32) as usize + 1) =>
            {
                Ok(switch.from(2).chunks(bits.div_ceil(32) as usize + 1))
            }
            _ => invalid("the cases do not fit the selector"),
        }
    }

    fn targets(&self, it: Instruction<'a>) -> Result<Vec<u32>> {
        Ok(match it.op {
            Op::Branch => vec![it.word(0)?],
            Op::BranchConditional => vec![it.word(1)?, it.word(2)?],
            Op::Switch => [it.word(1)?]
                .into_iter()
                .chain(self.cases(it)?.map(|it| it[it.len() - 1]))
                .collect(),
            _ => Vec::new(),
        })
    }
}
