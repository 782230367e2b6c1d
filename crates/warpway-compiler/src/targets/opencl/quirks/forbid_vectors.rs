//! Keeps Intel's runtime for CPUs from vectorising a kernel that it would get wrong.
//! `docs/contributing/back-ends.md` has the kernel that shows whether it still does.
//!
//! Where items part ways, each way has a loop, and the ways give values that do not themselves depend
//! on the item, the runtime gives all lanes the value of one way. It also makes that shape itself, by
//! copying a loop for each side of a condition that the loop does not change. So no rewriting of ours
//! would last, and the kernel gets a `vec_type_hint`, at which the runtime leaves it scalar.
//!
//! So does a kernel that recurses or has large frames. Vector code would have a copy of its stack for
//! each lane, and the runtime does not check that those fit on its thread's.
//!
//! ```text
//! before:  define void @kernel(..) {      ; a = id & 1 ? first_loop(a) : second_loop(a)
//! after:   define void @kernel(..) "warpway-vector-hint" {
//! ```

use std::collections::HashSet;

use warpway_llvm::{Block, Module, Opcode, TypeKind, Value};

use crate::analysis::addresses::origins;
use crate::analysis::effects::is_opaque;
use crate::analysis::flow::{Flow, Loop, blocks_in_loops};
use crate::analysis::graph::{callers, reachable_from};
use crate::analysis::stack;
use crate::ir::facts::KERNEL;
use crate::ir::{self, Builtin, Mark};

pub(crate) const VECTOR_HINT: Mark = Mark::new("vector-hint");
/// Sixteen times this fits on any thread's stack.
const MOST_STACK: u64 = 32 << 10;

pub(crate) fn forbid_vectors(module: &Module) {
    let mut looping = module.definitions();
    looping.retain(|&function| !blocks_in_loops(function).is_empty());
    looping.extend(callers(looping.clone()));
    // The runtime chooses the dimension along which it vectorises.
    let is_at_risk = |dimension| {
        let mut ids = crate::targets::opencl::item_positions(module);
        ids.retain(|id| id.operand(0).as_u64() == Some(dimension));
        !ids.is_empty() && {
            let lanes = Lanes::of(module, ids, &looping);
            lanes.looping.iter().any(|&function| lanes.is_at_risk(function))
        }
    };
    let is_deep = !Builtin::StackMemory.calls(module).is_empty()
        || stack::estimate(ir::kernel(module)) > MOST_STACK;
    if is_deep || !looping.is_empty() && (0..3).any(is_at_risk) {
        VECTOR_HINT.put_on(ir::kernel(module));
    }
}

/// How values differ between the items along one dimension.
struct Lanes<'m> {
    may_differ: HashSet<Value<'m>>,
    /// What the runtime sees to be computed from the item's position, whichever way a branch goes.
    plainly_differs: HashSet<Value<'m>>,
    /// The functions that have a loop, or call one that has.
    looping: HashSet<Value<'m>>,
}

impl<'m> Lanes<'m> {
    fn of(module: &'m Module, ids: Vec<Value<'m>>, looping: &[Value<'m>]) -> Lanes<'m> {
        let is_private = |address| origins(address).iter().any(|it| it.is(Opcode::Alloca));
        let mut unknown = module.instructions();
        unknown.retain(|&it| {
            it.is(Opcode::Phi) || is_opaque(it) || it.is(Opcode::Load) && is_private(it.operand(0))
        });
        let helpers = module.definitions().into_iter().filter(|it| !KERNEL.is_on(*it));
        unknown.extend(helpers.flat_map(Value::parameters).chain(ids.clone()));
        Lanes {
            may_differ: reachable_from(unknown, Value::users).into_iter().collect(),
            plainly_differs: reachable_from(ids, carriers).into_iter().collect(),
            looping: looping.iter().copied().collect(),
        }
    }

    fn is_at_risk(&self, function: Value<'m>) -> bool {
        let flow = Flow::of(function);
        let (order, ranks) = (&flow.blocks, &flow.numbers);
        let ahead = |start: Block<'m>| -> HashSet<_> {
            let forward = |block: Block<'m>| {
                let rank = ranks[&block];
                Vec::from_iter(block.successors().into_iter().filter(|next| ranks[next] > rank))
            };
            reachable_from([start], forward).into_iter().collect()
        };
        let loops = flow.loops();
        let calls_loop =
            |it: &Value<'m>| it.called_function().is_some_and(|it| self.looping.contains(&it));
        let callers = order.iter().filter(|block| block.instructions().iter().any(calls_loop));
        let with_loops: Vec<_> =
            loops.iter().map(|cycle| &cycle.blocks[0]).chain(callers).collect();

        let parts_loops = |block: &Block<'m>| {
            let ways: Vec<_> = block.successors().into_iter().map(ahead).collect();
            let has_own_loop = |way: &HashSet<_>, other: &HashSet<_>| {
                with_loops.iter().any(|it| way.contains(*it) && !other.contains(*it))
            };
            let mut pairs = ways.iter().flat_map(|a| ways.iter().map(move |b| (a, b)));
            pairs.any(|(a, b)| {
                has_own_loop(a, b)
                    && has_own_loop(b, a)
                    && a.intersection(b).any(|&join| self.has_alike_phi(join))
            })
        };
        let is_divergent = |block: &&Block<'m>| {
            condition(block.terminator()).is_some_and(|it| self.may_differ.contains(&it))
        };
        with_loops.len() > 1 && order.iter().filter(is_divergent).any(parts_loops)
            || loops.iter().any(|cycle| self.is_at_risk_if_copied(cycle, &ahead))
    }

    /// Whether the runtime may copy the loop for the sides of a condition, and then join alike values.
    fn is_at_risk_if_copied(
        &self,
        Loop { blocks, inside: body }: &Loop<'m>,
        ahead: &dyn Fn(Block<'m>) -> HashSet<Block<'m>>,
    ) -> bool {
        let is_inside = |it: &Value<'m>| it.is_instruction() && body.contains(&it.block());
        let exits_of = |block: Block<'m>| {
            Vec::from_iter(block.successors().into_iter().filter(|next| !body.contains(next)))
        };
        let instructions: Vec<_> = blocks.iter().flat_map(|block| block.instructions()).collect();
        // A condition that only leaves the loop is moved before it, which copies nothing.
        let chooses = |it: &&Value<'m>| {
            it.is(Opcode::Select) || it.block().successors().len() > exits_of(it.block()).len() + 1
        };
        let conditions = instructions.iter().filter(chooses).filter_map(|&it| condition(it));
        let parts = reachable_from(conditions, |it| {
            let is_logic = is_inside(&it) && !it.is(Opcode::Phi);
            Vec::from_iter(it.operands().filter(|part| is_logic && is_flag(*part)))
        });
        if !parts.iter().any(|it| !is_inside(it) && self.may_differ.contains(it)) {
            return false;
        }
        let is_alike_result = |it: &Value<'m>| {
            !self.plainly_differs.contains(it) && !it.users().iter().all(is_inside)
        };
        let exits: Vec<_> = blocks.iter().flat_map(|&block| exits_of(block)).collect();
        let mut after = exits.iter().flat_map(|&exit| ahead(exit));
        instructions.iter().any(is_alike_result)
            || exits.len() > 1 && after.any(|block| self.has_alike_phi(block))
    }

    fn has_alike_phi(&self, block: Block<'m>) -> bool {
        let mut phis = block.instructions().into_iter().take_while(|it| it.is(Opcode::Phi));
        phis.any(|phi| !self.plainly_differs.contains(&phi))
    }
}

fn is_flag(value: Value<'_>) -> bool {
    value.ty().kind() == TypeKind::Int(1)
}

/// What a `select`, a `switch` or a conditional branch goes by.
fn condition(instruction: Value<'_>) -> Option<Value<'_>> {
    let chooses = match instruction.opcode()? {
        Opcode::Br => instruction.block().successors().len() > 1,
        opcode => matches!(opcode, Opcode::Select | Opcode::Switch),
    };
    chooses.then(|| instruction.operand(0))
}

/// What differs between items because `value` does. A single bit does not count, since it is a
/// constant on each side of a branch on it.
fn carriers(value: Value<'_>) -> Vec<Value<'_>> {
    let is_one_bit = |it: Value<'_>| {
        is_flag(it)
            || it.is(Opcode::And) && it.operand(1).as_u64().is_some_and(u64::is_power_of_two)
    };
    let mut carriers = Vec::new();
    for user in value.users().into_iter().filter(|&it| !is_one_bit(it)) {
        match user.called_function().filter(|callee| !callee.is_declaration()) {
            Some(callee) if callee.calls().len() == 1 => {
                let passed = user.arguments().into_iter().zip(callee.parameters());
                carriers.extend(passed.filter(|it| it.0 == value).map(|it| it.1));
            }
            Some(_) => {}
            None => carriers.push(user),
        }
    }
    carriers
}
