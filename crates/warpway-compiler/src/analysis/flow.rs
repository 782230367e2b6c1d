//! A function's control flow: the order of its blocks, dominators, post-dominators, loops, and which
//! blocks a branch controls.

use std::collections::{HashMap, HashSet};

use warpway_llvm::graph::{Dominators, reversed};
use warpway_llvm::{Block, Opcode, Value};

use super::graph::{cycles, cyclic_components, reachable_from};

/// Some or all of the blocks that a function can reach, and the edges among them.
pub(crate) struct Flow<'m> {
    /// The entry comes first.
    pub(crate) blocks: Vec<Block<'m>>,
    pub(crate) numbers: HashMap<Block<'m>, usize>,
    /// Two edges in a row to one block count as one.
    pub(crate) successors: Vec<Vec<usize>>,
    pub(crate) predecessors: Vec<Vec<usize>>,
    pub(crate) dominators: Dominators,
}

/// A cycle of blocks, which may be irreducible.
pub(crate) struct Loop<'m> {
    /// The first is its header, which is one of its entries.
    pub(crate) blocks: Vec<Block<'m>>,
    pub(crate) inside: HashSet<Block<'m>>,
}

impl<'m> Flow<'m> {
    /// All that the entry reaches, numbered in reverse postorder.
    pub(crate) fn of(function: Value<'m>) -> Flow<'m> {
        Flow::among(function.reverse_postorder())
    }

    /// These blocks, in this order. Edges to others are left out.
    pub(crate) fn among(blocks: Vec<Block<'m>>) -> Flow<'m> {
        let numbers: HashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let next = |block: &Block<'m>| {
            let mut all =
                Vec::from_iter(block.successors().iter().filter_map(|to| numbers.get(to).copied()));
            all.dedup();
            all
        };
        let successors: Vec<_> = blocks.iter().map(next).collect();
        let dominators =
            if blocks.is_empty() { Dominators::default() } else { Dominators::of(&successors, 0) };
        Flow { predecessors: reversed(&successors), blocks, numbers, successors, dominators }
    }

    /// Where `block` goes next among these blocks, once for each edge.
    pub(crate) fn next(&self, block: Block<'m>) -> Vec<Block<'m>> {
        block.successors().into_iter().filter(|to| self.numbers.contains_key(to)).collect()
    }

    /// Whether every way to `later` passes `earlier`, which may be the same.
    pub(crate) fn dominates(&self, earlier: Block<'m>, later: Block<'m>) -> bool {
        let numbers = self.numbers.get(&earlier).zip(self.numbers.get(&later));
        numbers.is_some_and(|(&earlier, &later)| self.dominators.dominates(earlier, later))
    }

    /// For each block that can reach an end, the nearest that lies on every path from it to one, if any.
    pub(crate) fn post_dominators(&self) -> HashMap<Block<'m>, Block<'m>> {
        let exit = self.blocks.len();
        let ends = (0..exit).filter(|&block| self.successors[block].is_empty());
        let ending = reachable_from(ends, |block| self.predecessors[block].clone());
        let ending: HashSet<_> = ending.into_iter().collect();
        // A successor that never ends counts as an end, so that nothing is assumed about it.
        let leaves = |&block: &usize| {
            let next = &self.successors[block];
            ending.contains(&block)
                && (next.is_empty() || next.iter().any(|to| !ending.contains(to)))
        };
        let backwards =
            [self.predecessors.clone(), vec![(0..exit).filter(leaves).collect()]].concat();
        let pairs = self.blocks.iter().zip(Dominators::of(&backwards, exit).parents);
        pairs.filter_map(|(&block, parent)| Some((block, *self.blocks.get(parent?)?))).collect()
    }

    /// The blocks that are control dependent on `branch`, directly or not, if its ways meet at `join`.
    pub(crate) fn controlled(&self, branch: Block<'m>, join: Option<Block<'m>>) -> Vec<Block<'m>> {
        let onward = |block| self.next(block).into_iter().filter(move |&to| Some(to) != join);
        reachable_from(onward(branch), onward)
    }

    /// Each loop, before those within it.
    pub(crate) fn loops(&self) -> Vec<Loop<'m>> {
        let found = cycles(self.blocks.first().copied(), |block| self.next(block));
        let make = |blocks: Vec<_>| Loop { inside: blocks.iter().copied().collect(), blocks };
        found.into_iter().map(make).collect()
    }
}

impl<'m> Loop<'m> {
    /// The blocks at which a round can start.
    pub(crate) fn entries(&self) -> Vec<Block<'m>> {
        let is_outside = |from: &Block<'m>| !self.inside.contains(from);
        let is_entered = |block: &Block<'m>| block.predecessors().iter().any(is_outside);
        self.blocks.iter().copied().filter(is_entered).collect()
    }

    /// The blocks that go back to the header, once for each edge.
    pub(crate) fn latches(&self) -> Vec<Block<'m>> {
        self.blocks[0]
            .predecessors()
            .into_iter()
            .filter(|from| self.inside.contains(from))
            .collect()
    }
}

/// The blocks of `function` that lie in any loop.
pub(crate) fn blocks_in_loops(function: Value<'_>) -> Vec<Block<'_>> {
    cyclic_components([function.entry()], Block::successors).concat()
}

/// The blocks of `function` that lead to one which `is_end` accepts, in reverse postorder.
pub(crate) fn leading_to<'m>(
    function: Value<'m>,
    is_end: impl Fn(Block<'m>) -> bool,
) -> Vec<Block<'m>> {
    let mut blocks = function.reverse_postorder();
    let ends = blocks.iter().copied().filter(|&block| is_end(block));
    let leading: HashSet<_> = reachable_from(ends, Block::predecessors).into_iter().collect();
    blocks.retain(|block| leading.contains(block));
    blocks
}

pub(crate) fn returns(block: Block<'_>) -> bool {
    block.terminator().is(Opcode::Ret)
}
