//! Dominators in any graph of numbered nodes, by the iteration of Cooper, Harvey and Kennedy.

/// The nodes that `root` reaches, each after all that dominate it.
pub(crate) fn reverse_postorder(successors: &[Vec<usize>], root: usize) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::new(), vec![false; successors.len()]);
    let mut path = vec![(root, successors[root].iter().rev())];
    seen[root] = true;
    while let Some((node, rest)) = path.last_mut() {
        match rest.next() {
            Some(&next) if !std::mem::replace(&mut seen[next], true) => {
                path.push((next, successors[next].iter().rev()));
            }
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

/// The same graph with every edge turned round.
pub(crate) fn reversed(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (node, next) in successors.iter().enumerate() {
        next.iter().for_each(|&next| predecessors[next].push(node));
    }
    predecessors
}

/// For each node, the nearest other that lies on every path to it from `root`. The root has itself,
/// and a node that is not reached has none.
pub(crate) fn dominators(successors: &[Vec<usize>], root: usize) -> Vec<Option<usize>> {
    let (order, predecessors) = (reverse_postorder(successors, root), reversed(successors));
    let (mut rank, mut parents) = (vec![0; successors.len()], vec![None; successors.len()]);
    order.iter().enumerate().for_each(|(place, &node)| rank[node] = place);
    parents[root] = Some(root);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &node in &order[1..] {
            let known = predecessors[node].iter().copied().filter(|&it| parents[it].is_some());
            let common = known.reduce(|mut a, mut b| {
                while a != b {
                    let later = if rank[a] > rank[b] { &mut a } else { &mut b };
                    *later = parents[*later].unwrap_or(root);
                }
                a
            });
            changed |= std::mem::replace(&mut parents[node], common) != common;
        }
    }
    parents
}
