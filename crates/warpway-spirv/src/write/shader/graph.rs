//! Gives each block of a reducible function its place in a tree, from which its statements are made.
//!
//! A block with one way in lies in the branch that leads to it. One with several *follows* the last block that has all
//! those below it, and one that a loop is left for follows that loop. So a jump always goes to a later follower of a block
//! above it, or back to a header above it.

use std::collections::HashMap;

use warpway_llvm::graph::{Dominators, reversed};
use warpway_llvm::{Block, Opcode, Value};

pub(super) struct Graph<'m> {
    /// In reverse postorder.
    pub(super) blocks: Vec<Block<'m>>,
    pub(super) numbers: HashMap<Block<'m>, usize>,
    pub(super) successors: Vec<Vec<usize>>,
    /// The headers of the loops around each block, the outermost first.
    loops: Vec<Vec<usize>>,
    /// The block above each, which dominates it.
    pub(super) parents: Vec<usize>,
    tree: Dominators,
    pub(super) is_follower: Vec<bool>,
    /// For each block, those that follow its branch, and for a header those that follow its loop.
    pub(super) followers: Vec<[Vec<usize>; 2]>,
}

impl<'m> Graph<'m> {
    /// The function has no `switch`, and each loop has one entry. A block that would have more than `height` above it
    /// follows the header of its loop instead, or the function's entry.
    pub(super) fn of(function: Value<'m>, height: usize) -> Graph<'m> {
        let blocks = function.reverse_postorder();
        let numbers: HashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let next =
            |block: &Block<'m>| Vec::from_iter(block.successors().iter().map(|to| numbers[to]));
        let successors = Vec::from_iter(blocks.iter().map(next));
        let (predecessors, count) = (reversed(&successors), blocks.len());
        let mut graph = Graph {
            blocks,
            numbers,
            successors,
            loops: find_loops(&predecessors),
            parents: vec![0; count],
            tree: Dominators::default(),
            is_follower: vec![false; count],
            followers: vec![Default::default(); count],
        };
        let (mut depths, mut children) = (vec![0; count], vec![Vec::new(); count]);
        for block in 1..count {
            let ways_in = || predecessors[block].iter().copied().filter(|&from| from < block);
            let mut parent =
                ways_in().reduce(|a, b| graph.above_both(a, b)).expect("the entry reaches it");
            let (own, only_ends) = (&graph.loops[block], graph.only_ends(block));
            let is_raised = depths[parent] >= height && !only_ends;
            if is_raised {
                parent = own.iter().copied().rfind(|&header| header != block).unwrap_or(0);
            }
            let left = graph.loops[parent].iter().copied().find(|header| !own.contains(header));
            parent = left.unwrap_or(parent);
            if !only_ends && (is_raised || left.is_some() || ways_in().count() > 1) {
                graph.followers[parent][usize::from(left.is_some())].push(block);
                graph.is_follower[block] = true;
            }
            (graph.parents[block], depths[block]) = (parent, depths[parent] + 1);
            children[parent].push(block);
        }
        Graph { tree: Dominators::of(&children, 0), ..graph }
    }

    /// The lowest block that is above both, or is one of them.
    pub(super) fn above_both(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            (a, b) = (a.min(b), self.parents[a.max(b)]);
        }
        a
    }

    pub(super) fn is_header(&self, block: usize) -> bool {
        self.loops[block].last() == Some(&block)
    }

    /// Such a block is written wherever something jumps to it.
    fn only_ends(&self, block: usize) -> bool {
        let instructions = self.blocks[block].instructions();
        self.successors[block].is_empty()
            && instructions.iter().rev().skip(1).all(|it| it.is(Opcode::Phi))
    }

    /// Whether a block need not dominate a later one any more, once jumps out of several statements have been taken apart.
    pub(super) fn is_cut_off(&self, from: usize, to: usize) -> bool {
        !self.tree.dominates(from, to)
            || self.loops[from].last().is_some_and(|header| !self.loops[to].contains(header))
    }
}

fn find_loops(predecessors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut loops = vec![Vec::new(); predecessors.len()];
    for (header, ways_in) in predecessors.iter().enumerate() {
        let mut left = Vec::from_iter(ways_in.iter().copied().filter(|&from| from >= header));
        if !left.is_empty() {
            loops[header].push(header);
        }
        while let Some(block) = left.pop() {
            if loops[block].last() != Some(&header) {
                loops[block].push(header);
                left.extend(&predecessors[block]);
            }
        }
    }
    loops
}
