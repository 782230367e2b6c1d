//! A rough count of the instructions that one item runs, by which the launcher decides whether a loop is
//! worth its copies. It need only tell a few instructions from hundreds.

use std::collections::HashMap;

use warpway_llvm::Value;

use super::flow::{Flow, leading_to, returns};
use super::graph::{callees, components};

/// Each loop is taken to have this many rounds, and each recursion this many calls.
const ROUNDS: u64 = warpway_device::abi::ASSUMED_ROUNDS;

pub(crate) fn estimate(kernel: Value<'_>) -> u64 {
    let mut costs = HashMap::new();
    for component in components([kernel], callees) {
        let is_recursive = component.len() > 1 || callees(component[0]).contains(&component[0]);
        let own = component.iter().map(|&function| of_body(function, &costs));
        let cost =
            own.fold(0, u64::saturating_add).saturating_mul(if is_recursive { ROUNDS } else { 1 });
        costs.extend(component.into_iter().map(|function| (function, cost)));
    }
    costs[&kernel]
}

/// The ways to faults are left out.
fn of_body<'m>(function: Value<'m>, costs: &HashMap<Value<'m>, u64>) -> u64 {
    let flow = Flow::among(leading_to(function, returns));
    let loops = flow.loops();
    let of_instruction =
        |it: Value<'m>| it.called_function().and_then(|it| costs.get(&it).copied()).unwrap_or(1);
    let of_block = |block: &warpway_llvm::Block<'m>| {
        let depth = loops.iter().filter(|it| it.inside.contains(block)).count().min(3);
        let once =
            block.instructions().into_iter().map(of_instruction).fold(0, u64::saturating_add);
        once.saturating_mul(ROUNDS.pow(depth as u32))
    };
    flow.blocks.iter().map(of_block).fold(0, u64::saturating_add)
}
