//! The blocks from which a function can return, in the order in which vector code runs them.
//!
//! The order is topological but for the loops' back edges. A loop's blocks stand together, and so do
//! the blocks that one block dominates, as far as the loops allow.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use warpway_llvm::{Opcode, Value};

use crate::analysis::flow::{Flow, leading_to, returns};

pub(super) struct Graph<'m> {
    flow: Flow<'m>,
    /// Each loop, before those within it. Its first block is its header and its last its only latch.
    pub(super) loops: Vec<Range<usize>>,
}

impl<'m> std::ops::Deref for Graph<'m> {
    type Target = Flow<'m>;

    fn deref(&self) -> &Flow<'m> {
        &self.flow
    }
}

impl<'m> Graph<'m> {
    /// `None` unless there is exactly one return, and each cycle is a loop with a preheader and a
    /// latch of its own.
    pub(super) fn of(function: Value<'m>) -> Option<Graph<'m>> {
        let blocks = leading_to(function, returns);
        if blocks.iter().filter(|block| !block.terminator().is(Opcode::Br)).count() != 1 {
            return None;
        }
        let in_order = |flow: &Flow<'m>, order: &[usize]| {
            Flow::among(order.iter().map(|&it| flow.blocks[it]).collect())
        };
        let first = Flow::among(blocks);
        let first = in_order(&first, &first.dominators.order);
        let mut bodies = HashMap::new();
        for cycle in first.loops() {
            (cycle.entries().len() == 1).then_some(())?;
            let body = cycle.blocks.iter().map(|block| first.numbers[block]).collect();
            bodies.insert(first.numbers[&cycle.blocks[0]], body);
        }
        let mut order = Order { flow: &first, bodies, done: Vec::new() };
        order.visit(0, None);
        let span = |(at, header)| Some(at..at + order.bodies.get(header)?.len());
        let graph = Graph {
            flow: in_order(&first, &order.done),
            loops: order.done.iter().enumerate().filter_map(span).collect(),
        };
        let is_simple = |number: usize| {
            let (header, latch) = (graph.loops[number].start, graph.loops[number].end - 1);
            graph.predecessors[header] == [graph.preheader(number), latch]
                && graph.successors[graph.preheader(number)] == [header]
                && graph.loops_around(latch).next() == Some(number)
        };
        (0..graph.loops.len()).all(is_simple).then_some(graph)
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
    flow: &'a Flow<'m>,
    bodies: HashMap<usize, HashSet<usize>>,
    done: Vec<usize>,
}

impl Order<'_, '_> {
    /// Visits what `block` dominates within the loop of the header `within`, and returns the rest.
    fn visit(&mut self, block: usize, within: Option<usize>) -> Vec<usize> {
        self.done.push(block);
        let later = block + 1..self.flow.blocks.len();
        let mut next: Vec<_> =
            later.filter(|&it| self.flow.dominators.parents[it] == Some(block)).collect();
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
