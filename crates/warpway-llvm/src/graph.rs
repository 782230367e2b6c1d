//! Orders and dominators in any graph: of a function's blocks, of SPIR-V's, or of a pass's own making.

use std::collections::HashSet;
use std::convert::Infallible;
use std::hash::Hash;
use std::ops::Range;

/// The nodes that `root` reaches, each after all that dominate it.
pub fn reverse_postorder<T: Copy + Eq + Hash>(root: T, next: impl Fn(T) -> Vec<T>) -> Vec<T> {
    let (mut order, mut seen) = (Vec::new(), HashSet::from([root]));
    let mut path = vec![(root, next(root))];
    while let Some((node, rest)) = path.last_mut() {
        match rest.pop() {
            Some(successor) if seen.insert(successor) => path.push((successor, next(successor))),
            Some(_) => {}
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// The same graph of numbered nodes, with every edge turned round.
pub fn reversed(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (node, next) in successors.iter().enumerate() {
        next.iter().for_each(|&next| predecessors[next].push(node));
    }
    predecessors
}

/// The dominator tree of a graph of numbered nodes. That of the reversed graph has the post-dominators.
#[derive(Default)]
pub struct Dominators {
    /// The nodes that the root reaches, in reverse postorder.
    pub order: Vec<usize>,
    /// For each node, the nearest other that lies on every path to it. The root has itself, and a node
    /// that is not reached has none.
    pub parents: Vec<Option<usize>>,
    /// A node dominates those whose range starts within its own.
    spans: Vec<Range<usize>>,
}

impl Dominators {
    /// By the iteration of Cooper, Harvey and Kennedy.
    pub fn of(successors: &[Vec<usize>], root: usize) -> Dominators {
        let Ok(tree) = Dominators::within(successors, root, || Ok::<_, Infallible>(()));
        tree
    }

    /// The same, for a graph that may be made to take long. `spend` is called for each step.
    pub fn within<E>(
        successors: &[Vec<usize>],
        root: usize,
        spend: impl Fn() -> Result<(), E>,
    ) -> Result<Dominators, E> {
        let order = reverse_postorder(root, |node| successors[node].clone());
        let (mut ranks, mut parents) = (vec![0; successors.len()], vec![None; successors.len()]);
        order.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);
        parents[root] = Some(root);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &from in &order {
                for &to in &successors[from] {
                    let (mut one, mut other) = (from, parents[to].unwrap_or(from));
                    while spend().map(|()| one != other)? {
                        let later = if ranks[one] > ranks[other] { &mut one } else { &mut other };
                        *later = parents[*later].unwrap_or(root);
                    }
                    has_changed |= parents[to].replace(one) != Some(one);
                }
            }
        }

        let parent = |node: usize| parents[node].unwrap_or(root);
        let mut sizes = vec![1; successors.len()];
        order[1..].iter().rev().for_each(|&node| sizes[parent(node)] += sizes[node]);
        let (mut spans, mut free) = (vec![0..0; successors.len()], vec![1; successors.len()]);
        spans[root] = 0..sizes[root];
        for &node in &order[1..] {
            let start = free[parent(node)];
            (free[parent(node)], free[node]) = (start + sizes[node], start + 1);
            spans[node] = start..start + sizes[node];
        }
        Ok(Dominators { order, parents, spans })
    }

    /// Whether both are reached, and every path to `later` passes `earlier`, which may be the same.
    pub fn dominates(&self, earlier: usize, later: usize) -> bool {
        !self.spans[later].is_empty() && self.spans[earlier].contains(&self.spans[later].start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every graph of four nodes, against the definition.
    #[test]
    fn a_dominator_is_what_no_path_avoids() {
        for edges in 0..1u32 << 16 {
            let next =
                |from: usize| Vec::from_iter((0..4).filter(|to| edges >> (4 * from + to) & 1 == 1));
            let tree = Dominators::of(&[0, 1, 2, 3].map(next), 0);
            for earlier in 0..4 {
                let avoiding =
                    reverse_postorder(0, |at| if at == earlier { vec![] } else { next(at) });
                for later in 0..4 {
                    let is_cut_off = later == earlier || !avoiding.contains(&later);
                    let expected = tree.order.contains(&later) && is_cut_off;
                    assert_eq!(tree.dominates(earlier, later), expected, "{edges:#x}");
                }
            }
        }
    }
}
