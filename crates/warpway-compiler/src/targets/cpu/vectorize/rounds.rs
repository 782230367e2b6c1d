//! The control flow of one round of each loop: a graph without cycles.
//!
//! Lanes that run side by side are always in the same round of every loop. So a block that every
//! item reaches *sooner or later* does not bring lanes together; only one that they reach in the same
//! round does. To make post-dominance mean that, each loop gets a node for the end of its round. The
//! back edge and all exits lead there, and from there edges lead to the exits' targets.
//!
//! ```text
//! loop:   head -> body, latch      rounds:   head -> body, latch      `body` post-dominates `head`
//!         body -> exit, latch                body -> end, latch       on the left, but not on the
//!         latch -> head                      latch -> end             right
//!                                            end -> exit
//! ```

use warpway_llvm::graph::{Dominators, reversed};

use super::graph::Graph;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Node {
    Block(usize),
    /// The end of a round of the loop with this number.
    End(usize),
}

/// Nodes are numbered so that every edge leads to a higher number.
pub(super) struct Rounds {
    pub(super) nodes: Vec<Node>,
    pub(super) successors: Vec<Vec<usize>>,
    pub(super) dominator: Vec<usize>,
    pub(super) post_dominator: Vec<usize>,
}

impl Rounds {
    pub(super) fn of(graph: &Graph<'_>) -> Rounds {
        let (mut nodes, mut blocks, mut ends) =
            (Vec::new(), Vec::new(), vec![0; graph.loops.len()]);
        for block in 0..graph.blocks.len() {
            blocks.push(nodes.len());
            nodes.push(Node::Block(block));
            for number in graph.loops_around(block).filter(|&it| graph.loops[it].end == block + 1) {
                ends[number] = nodes.len();
                nodes.push(Node::End(number));
            }
        }
        let mut successors = vec![Vec::new(); nodes.len()];
        for (from, targets) in graph.successors.iter().enumerate() {
            for &to in targets {
                let is_ended =
                    |&it: &usize| graph.loops[it].start == to || !graph.loops[it].contains(&to);
                let passed = graph.loops_around(from).take_while(is_ended).map(|it| ends[it]);
                let mut at = blocks[from];
                for next in passed.chain((to > from).then_some(blocks[to])) {
                    if !successors[at].contains(&next) {
                        successors[at].push(next);
                    }
                    at = next;
                }
            }
        }
        let tree = |edges: &[Vec<usize>], root| {
            let parents = Dominators::of(edges, root).parents.into_iter();
            parents.map(|it| it.expect("every block is reached, and can return")).collect()
        };
        Rounds {
            dominator: tree(&successors, 0),
            post_dominator: tree(&reversed(&successors), nodes.len() - 1),
            nodes,
            successors,
        }
    }
}
