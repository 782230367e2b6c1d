//! Reachability and cycles in any graph, and who calls and mentions whom.
//! All results are in an order that depends only on the module.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use warpway_llvm::{Value, ValueKind};

/// Everything that can be reached from `roots`, breadth first and with the roots first.
pub(crate) fn reachable_from<T: Copy + Eq + Hash, I: IntoIterator<Item = T>>(
    roots: impl IntoIterator<Item = T>,
    mut next: impl FnMut(T) -> I,
) -> Vec<T> {
    let mut seen = HashSet::new();
    let mut found: Vec<T> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
    let mut done = 0;
    while let Some(&node) = found.get(done) {
        found.extend(next(node).into_iter().filter(|&it| seen.insert(it)));
        done += 1;
    }
    found
}

/// The symbols that a value names, looking through constant expressions and aggregates.
pub(crate) fn symbols_in<'m>(values: impl IntoIterator<Item = Value<'m>>) -> Vec<Value<'m>> {
    let nested =
        |value: Value<'m>| matches!(value.kind(), ValueKind::Expression | ValueKind::Aggregate);
    let worth_a_look = |value: &Value<'m>| value.is_symbol() || nested(*value);
    let parts = |value: Value<'m>| {
        nested(value).then(|| value.operands().filter(worth_a_look)).into_iter().flatten()
    };
    let mut found = reachable_from(values.into_iter().filter(worth_a_look), parts);
    found.retain(|value| value.is_symbol());
    found
}

/// The symbols that a function's body or a variable's initial value names.
pub(crate) fn mentioned(symbol: Value<'_>) -> Vec<Value<'_>> {
    match symbol.kind() {
        ValueKind::Function => {
            symbols_in(symbol.instructions().into_iter().flat_map(Value::operands))
        }
        _ => symbols_in(symbol.operands()),
    }
}

/// The symbols that `value` names, and all that those mention in turn.
pub(crate) fn reachable(value: Value<'_>) -> Vec<Value<'_>> {
    reachable_from(symbols_in([value]), mentioned)
}

/// The functions with a body that `function` calls by name.
pub(crate) fn callees(function: Value<'_>) -> Vec<Value<'_>> {
    let mut seen = HashSet::new();
    let called = function.instructions().into_iter().filter_map(Value::called_function);
    called.filter(|callee| !callee.is_declaration() && seen.insert(*callee)).collect()
}

/// The functions from which a chain of calls leads to one of `functions`, which are not included
/// unless that holds for them too.
pub(crate) fn callers<'m>(functions: impl IntoIterator<Item = Value<'m>>) -> Vec<Value<'m>> {
    let direct = |function: Value<'m>| function.calls().into_iter().map(Value::parent);
    reachable_from(functions.into_iter().flat_map(direct), direct)
}

/// The strongly connected components that `roots` reach, each after all that it reaches.
pub(crate) fn components<T: Copy + Eq + Hash>(
    roots: impl IntoIterator<Item = T>,
    mut next: impl FnMut(T) -> Vec<T>,
) -> Vec<Vec<T>> {
    // Tarjan's algorithm, on a stack of our own because real graphs are deep.
    const DONE: usize = usize::MAX;
    let (mut numbers, mut open, mut found) = (HashMap::<T, usize>::new(), Vec::new(), Vec::new());
    let mut path = vec![(None, roots.into_iter().collect::<Vec<_>>().into_iter(), DONE)];
    while let Some((_, successors, lowest)) = path.last_mut() {
        if let Some(successor) = successors.next() {
            if let Some(&number) = numbers.get(&successor) {
                *lowest = number.min(*lowest);
            } else {
                numbers.insert(successor, open.len());
                path.push((Some(open.len()), next(successor).into_iter(), open.len()));
                open.push(successor);
            }
        } else if let Some((Some(number), _, lowest)) = path.pop() {
            if lowest == number {
                let component = open.split_off(number);
                numbers.extend(component.iter().map(|&node| (node, DONE)));
                found.push(component);
            } else if let Some((.., above)) = path.last_mut() {
                *above = lowest.min(*above);
            }
        }
    }
    found
}

/// Those of the [`components`] that hold a cycle.
pub(crate) fn cyclic_components<T: Copy + Eq + Hash>(
    roots: impl IntoIterator<Item = T>,
    next: impl Fn(T) -> Vec<T>,
) -> Vec<Vec<T>> {
    let mut found = components(roots, &next);
    found.retain(|nodes| nodes.len() > 1 || next(nodes[0]).contains(&nodes[0]));
    found
}

/// The cycles that `roots` reach, each before those within it. The first node of each is its head,
/// and the cycles within it are those that are left without the head.
pub(crate) fn cycles<T: Copy + Eq + Hash>(
    roots: impl IntoIterator<Item = T>,
    next: impl Fn(T) -> Vec<T>,
) -> Vec<Vec<T>> {
    let (mut found, mut pending) = (Vec::new(), cyclic_components(roots, &next));
    while let Some(cycle) = pending.pop() {
        let inside: HashSet<T> = cycle[1..].iter().copied().collect();
        let within = |node| next(node).into_iter().filter(|it| inside.contains(it)).collect();
        pending.extend(cyclic_components(cycle[1..].iter().copied(), within));
        found.push(cycle);
    }
    found
}

/// Nodes of which every cycle that `roots` reach holds at least one.
pub(crate) fn cycle_heads<T: Copy + Eq + Hash>(
    roots: impl IntoIterator<Item = T>,
    next: impl Fn(T) -> Vec<T>,
) -> Vec<T> {
    cycles(roots, next).into_iter().map(|cycle| cycle[0]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const EDGES: [&[usize]; 7] = [&[1, 5], &[2], &[3, 1], &[2, 4], &[], &[5, 4], &[0]];

    #[test]
    fn components_come_after_what_they_reach() {
        assert_eq!(
            components([0], |node: usize| EDGES[node].to_vec()),
            [&[4][..], &[1, 2, 3], &[5], &[0]]
        );
    }

    #[test]
    fn every_cycle_has_a_head() {
        assert_eq!(cycle_heads([0], |node: usize| EDGES[node].to_vec()), [5, 1, 2]);
    }
}
