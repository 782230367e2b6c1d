//! Which lanes run each block, given the branches that they may disagree on.
//!
//! This is the sync dependence analysis of Rosemann, Moll and Hack ("An Abstract Interpretation for
//! SPMD Divergence on Reducible Control Flow Graphs", POPL 2021), on the graph of [`Rounds`].
//!
//! **Invariant.** Whenever a block runs, its mask holds exactly the lanes whose items would be in
//! that block in the current round of every loop around it. A block gets the mask of its dominator
//! only if it is control dependent, within that round, on no divergent branch between the two.
//! Any other block collects its mask from the edges that lead to it.

use std::collections::HashSet;

use super::graph::Graph;
use super::rounds::{Node, Rounds};

/// The lanes that run a block.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) enum Lanes {
    All,
    /// Those that ran this earlier block.
    As(usize),
    /// Those that its predecessors have sent, which may be none.
    Own,
}

pub(super) struct Divergence {
    pub(super) lanes: Vec<Lanes>,
    /// For each loop, whether lanes may leave it in different rounds or by different edges.
    pub(super) is_divergent: Vec<bool>,
    /// For each block, whether lanes may come to it by different edges or at different times.
    pub(super) is_join: Vec<bool>,
    /// The blocks whose branch the lanes may disagree on.
    pub(super) branches: HashSet<usize>,
    /// For each place where lanes part, the blocks that they may run before they are together again.
    regions: Vec<HashSet<usize>>,
}

impl Divergence {
    pub(super) fn of(graph: &Graph<'_>, rounds: &Rounds, branches: HashSet<usize>) -> Divergence {
        let mut found = Divergence {
            lanes: Vec::new(),
            is_divergent: vec![false; graph.loops.len()],
            is_join: vec![false; graph.blocks.len()],
            branches,
            regions: Vec::new(),
        };
        // For each node, the last place that parts the lanes on their way to it.
        let mut parted_at = vec![None; rounds.nodes.len()];
        for (at, &node) in rounds.nodes.iter().enumerate() {
            let parts = match node {
                Node::Block(block) => found.branches.contains(&block),
                Node::End(number) => found.is_divergent[number],
            };
            if parts {
                found.part(rounds, at).into_iter().for_each(|inside| parted_at[inside] = Some(at));
            }
        }
        for (at, &node) in rounds.nodes.iter().enumerate() {
            let Node::Block(block) = node else { continue };
            let dominator = rounds.dominator[at];
            let earlier = match rounds.nodes[dominator] {
                Node::Block(earlier) => earlier,
                // All that have entered a loop come to its end.
                Node::End(number) => graph.preheader(number),
            };
            let shrinks = graph.loop_at(block).is_some_and(|number| found.is_divergent[number]);
            found.lanes.push(match parted_at[at] {
                _ if shrinks => Lanes::Own,
                Some(branch) if branch >= dominator => Lanes::Own,
                _ if block == 0 || found.lanes[earlier] == Lanes::All => Lanes::All,
                _ => Lanes::As(earlier),
            });
            let leaves_loop = |&from: &usize| found.loop_left(graph, from, block).is_some();
            found.is_join[block] |= graph.predecessors[block].iter().any(leaves_loop);
        }
        found
    }

    /// Notes what follows from lanes taking different edges at `branch`, and returns the nodes that
    /// are control dependent on it, directly or not.
    fn part(&mut self, rounds: &Rounds, branch: usize) -> Vec<usize> {
        let meeting = rounds.post_dominator[branch];
        if let Node::End(number) = rounds.nodes[meeting] {
            self.is_divergent[number] = true;
        }
        // A label stands for one way from the branch. Where two meet, there is a join, and a new label.
        let (mut labels, mut region) = (vec![None; meeting + 1], Vec::new());
        rounds.successors[branch].iter().for_each(|&next| labels[next] = Some(next));
        for at in branch + 1..meeting {
            let Some(label) = labels[at] else { continue };
            region.push(at);
            for &next in &rounds.successors[at] {
                if *labels[next].get_or_insert(label) != label {
                    labels[next] = Some(next);
                    if let Node::Block(block) = rounds.nodes[next] {
                        self.is_join[block] = true;
                    }
                }
            }
        }
        let block = |&at: &usize| match rounds.nodes[at] {
            Node::Block(block) => Some(block),
            Node::End(_) => None,
        };
        self.regions.push(region.iter().filter_map(block).collect());
        region
    }

    /// Whether some lanes may run the one block while others wait for the other.
    pub(super) fn may_interleave(&self, one: usize, other: usize) -> bool {
        self.regions.iter().any(|region| region.contains(&one) && region.contains(&other))
    }

    /// The innermost divergent loop that holds `block` and does not hold `outside`.
    pub(super) fn loop_left(
        &self,
        graph: &Graph<'_>,
        block: usize,
        outside: usize,
    ) -> Option<usize> {
        let is_left = |&it: &usize| self.is_divergent[it] && !graph.loops[it].contains(&outside);
        graph.loops_around(block).find(is_left)
    }
}
