//! The blocks from which a function can return, in the order in which vector code runs them.
//!
//! The order is topological but for the loops' back edges. A loop's blocks stand together, and so do
//! the blocks that one block dominates, as far as the loops allow.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use warpway_llvm::{Block, Opcode, Value};

use crate::analysis::dominators::{dominators, reverse_postorder, reversed};
use crate::analysis::graph::closure;

pub(super) struct Graph<'m> {
    pub(super) blocks: Vec<Block<'m>>,
    pub(super) numbers: HashMap<Block<'m>, usize>,
    pub(super) successors: Vec<Vec<usize>>,
    pub(super) predecessors: Vec<Vec<usize>>,
    pub(super) dominator: Vec<usize>,
    /// Each loop, before those within it. Its first block is its header and its last its only latch.
    pub(super) loops: Vec<Range<usize>>,
}

impl<'m> Graph<'m> {
    /// `None` unless there is exactly one return, and each cycle is a loop with a preheader and a
    /// latch of its own.
    pub(super) fn of(function: Value<'m>) -> Option<Graph<'m>> {
        let mut blocks = function.reverse_postorder();
        let returns = blocks.iter().copied().filter(|it| it.terminator().is(Opcode::Ret));
        let [exit] = returns.collect::<Vec<_>>()[..] else { return None };
        let returning: HashSet<_> = closure([exit], Block::predecessors).into_iter().collect();
        blocks.retain(|block| returning.contains(block));
        if blocks.iter().any(|&block| block != exit && !block.terminator().is(Opcode::Br)) {
            return None;
        }

        let first = Graph::numbered(blocks)?;
        let first = Graph::numbered(first.pick(reverse_postorder(&first.successors, 0)))?;
        let mut order = Order { graph: &first, bodies: first.loop_bodies()?, done: Vec::new() };
        order.visit(0, None);
        let sizes: Vec<_> =
            order.done.iter().map(|it| order.bodies.get(it).map(HashSet::len)).collect();
        let mut graph = Graph::numbered(first.pick(order.done))?;
        let loops = sizes.into_iter().enumerate().filter_map(|(at, size)| Some(at..at + size?));
        graph.loops = loops.collect();
        let is_simple = |number: usize| {
            let (header, latch) = (graph.loops[number].start, graph.loops[number].end - 1);
            graph.predecessors[header] == [graph.preheader(number), latch]
                && graph.successors[graph.preheader(number)] == [header]
                && graph.loops_around(latch).next() == Some(number)
        };
        (0..graph.loops.len()).all(is_simple).then_some(graph)
    }

    fn pick(&self, order: Vec<usize>) -> Vec<Block<'m>> {
        order.into_iter().map(|number| self.blocks[number]).collect()
    }

    fn numbered(blocks: Vec<Block<'m>>) -> Option<Graph<'m>> {
        let numbers: HashMap<_, _> = blocks.iter().enumerate().map(|(at, &it)| (it, at)).collect();
        let next = |block: &Block<'m>| {
            let mut all: Vec<_> =
                block.successors().iter().filter_map(|it| numbers.get(it).copied()).collect();
            all.dedup();
            all
        };
        let successors: Vec<_> = blocks.iter().map(next).collect();
        let predecessors = reversed(&successors);
        Some(Graph {
            dominator: dominators(&successors, 0).into_iter().collect::<Option<_>>()?,
            blocks,
            numbers,
            successors,
            predecessors,
            loops: Vec::new(),
        })
    }

    /// The blocks of each header's loop. The numbers are a reverse postorder.
    fn loop_bodies(&self) -> Option<HashMap<usize, HashSet<usize>>> {
        let mut bodies = HashMap::new();
        for (latch, successors) in self.successors.iter().enumerate() {
            for &header in successors.iter().filter(|&&it| it <= latch) {
                let body: HashSet<_> = self.between(header, [latch]).into_iter().collect();
                // With a second entry, the walk has gone round the header and up to the start.
                if body.contains(&0) || bodies.insert(header, body).is_some() {
                    return None;
                }
            }
        }
        Some(bodies)
    }

    /// The blocks that reach one of `ends` without passing `start`, and `start` and `ends` themselves.
    fn between(&self, start: usize, ends: impl IntoIterator<Item = usize>) -> Vec<usize> {
        closure(ends, |block| {
            if block == start { &[][..] } else { &self.predecessors[block] }.to_vec()
        })
    }

    /// Whether every way to `later` leads through `block`.
    pub(super) fn dominates(&self, block: usize, mut later: usize) -> bool {
        while later > block {
            later = self.dominator[later];
        }
        later == block
    }

    /// The block from which a loop is entered.
    pub(super) fn preheader(&self, number: usize) -> usize {
        self.predecessors[self.loops[number].start][0]
    }

    /// The numbers of the loops that hold `block`, the innermost first.
    pub(super) fn loops_around(&self, block: usize) -> impl Iterator<Item = usize> {
        (0..self.loops.len()).rev().filter(move |&number| self.loops[number].contains(&block))
    }

    /// The loop that starts at `block`.
    pub(super) fn loop_at(&self, block: usize) -> Option<usize> {
        self.loops.iter().position(|it| it.start == block)
    }

    /// If a block's branch may lead where nothing returns, the value of its condition that does not.
    pub(super) fn staying_condition(&self, block: usize) -> Option<bool> {
        let [then, otherwise] = self.blocks[block].successors()[..] else { return None };
        let stays = [then, otherwise].map(|it| self.numbers.contains_key(&it));
        (stays[0] != stays[1]).then_some(stays[0])
    }
}

/// A walk of the dominator tree that finishes each loop before it takes the loop's exits.
struct Order<'a, 'm> {
    graph: &'a Graph<'m>,
    bodies: HashMap<usize, HashSet<usize>>,
    done: Vec<usize>,
}

impl Order<'_, '_> {
    /// Visits what `block` dominates within the loop of the header `within`, and returns the rest.
    fn visit(&mut self, block: usize, within: Option<usize>) -> Vec<usize> {
        self.done.push(block);
        let later = block + 1..self.graph.blocks.len();
        let mut next: Vec<_> = later.filter(|&it| self.graph.dominator[it] == block).collect();
        if self.bodies.contains_key(&block) {
            next = self.visit_all(next, Some(block));
        }
        self.visit_all(next, within)
    }

    fn visit_all(&mut self, mut blocks: Vec<usize>, within: Option<usize>) -> Vec<usize> {
        blocks.sort_unstable();
        let mut outside = Vec::new();
        for block in blocks {
            match within.is_none_or(|header| self.bodies[&header].contains(&block)) {
                true => outside.extend(self.visit(block, within)),
                false => outside.push(block),
            }
        }
        outside
    }
}
