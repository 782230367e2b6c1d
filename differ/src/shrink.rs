//! Makes a failing program as small as it can, while it still fails in the same way.

use std::time::{Duration, Instant};

use crate::Result;
use crate::launch::Launch;
use crate::program::{End, Expr, Program, Type};
use crate::trial::{Difference, Laboratory};

/// After this long, the smallest program so far will do.
const PATIENCE: Duration = Duration::from_secs(90);

/// Makes the change with this number, and says whether there is one.
type Change = fn(&mut Program, usize) -> bool;

const CHANGES: [Change; 5] =
    [drop_edges, empty_block, drop_statement, simplify_expression, simplify_form];

pub fn shrink(
    laboratory: &mut Laboratory,
    mut program: Program,
    launches: &[Launch],
    mut difference: Difference,
) -> Result<(Program, Difference)> {
    let (start, subjects) = (Instant::now(), [difference.subject.clone()]);
    let launches = difference.launch.map_or(launches.into(), |launch| vec![launch]);
    let mut has_shrunk = true;
    while std::mem::take(&mut has_shrunk) {
        for change in CHANGES {
            let mut number = 0;
            while start.elapsed() < PATIENCE {
                let mut smaller = program.clone();
                if !change(&mut smaller, number) {
                    break;
                }
                let found = laboratory.try_out(&smaller, &launches, &subjects)?.differences.pop();
                match found.filter(|it| kind(it) == kind(&difference)) {
                    Some(found) => (program, difference, has_shrunk) = (smaller, found, true),
                    None => number += 1,
                }
            }
        }
    }
    Ok((program, difference))
}

/// Wrong values are one kind of failure. Others are told apart by their first words.
fn kind(difference: &Difference) -> Option<&str> {
    difference.what.get(..18).filter(|_| difference.launch.is_none())
}

/// Leaves a branch only one of its edges.
fn drop_edges(program: &mut Program, number: usize) -> bool {
    let mut edges = Vec::new();
    for (owner, function) in program.functions.iter().enumerate() {
        for (at, block) in function.blocks.iter().enumerate() {
            let targets = block.end.targets();
            edges.extend(targets.iter().filter(|_| targets.len() > 1).map(|&to| (owner, at, to)));
        }
    }
    let Some(&(owner, at, to)) = edges.get(number) else { return false };
    program.functions[owner].blocks[at].end = End::Jump(to);
    program.functions[owner].tidy();
    true
}

fn empty_block(program: &mut Program, number: usize) -> bool {
    let blocks = program.functions.iter_mut().flat_map(|it| &mut it.blocks);
    blocks
        .filter(|it| it.statements.len() > 1)
        .nth(number)
        .map(|it| it.statements.clear())
        .is_some()
}

fn drop_statement(program: &mut Program, mut number: usize) -> bool {
    for block in program.functions.iter_mut().flat_map(|it| &mut it.blocks) {
        if number < block.statements.len() {
            block.statements.remove(number);
            return true;
        }
        number -= block.statements.len();
    }
    false
}

/// Replaces an expression by one of its operands, or by a constant.
fn simplify_expression(program: &mut Program, mut number: usize) -> bool {
    let mut pending = program.expressions_mut();
    while let Some(expression) = pending.pop() {
        let ty = expression.ty();
        let mut simpler: Vec<_> =
            expression.operands_mut().into_iter().map(|it| it.clone()).collect();
        let is_compound = !simpler.is_empty();
        simpler.retain(|it| it.ty() == ty);
        simpler.extend((is_compound && matches!(ty, Type::Int(_))).then(|| Expr::int(ty, 1)));
        if number < simpler.len() {
            *expression = simpler.swap_remove(number);
            return true;
        }
        number -= simpler.len();
        pending.extend(expression.operands_mut());
    }
    false
}

fn simplify_form(program: &mut Program, number: usize) -> bool {
    let form = &mut program.form;
    let extras = [&mut form.forces_paths, &mut form.is_restrict];
    let functions = program.functions.iter_mut().map(|it| &mut it.is_noinline);
    extras
        .into_iter()
        .chain(functions)
        .filter(|it| **it)
        .nth(number)
        .map(|it| *it = false)
        .is_some()
}
