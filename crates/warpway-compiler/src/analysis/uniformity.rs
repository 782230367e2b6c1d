//! Which values are the same for all items of a group, and which blocks all of them run together.
//!
//! Paths that end in a fault are left out: they are what the fault lowering is for. The answers are
//! conservative. A load from a uniform address is uniform, because it would be a race for another
//! item to change the value between two barriers.
//!
//! Items that part at a branch are together again at its nearest post-dominator that they reach *in
//! the same round* of every loop. One that some reach only after going round again does not count:
//! a GPU runs a loop's rounds in step, and would bring only some of its lanes to a barrier there.

use std::collections::{HashMap, HashSet};

use warpway_llvm::{Block, Opcode, Ordering, Value};

use super::graph::{closure, cycles};
use crate::names;

/// The builtins whose answer differs from item to item.
const PER_ITEM: [&str; 5] =
    ["warpway_global_id", "warpway_local_id", "warpway_worker", names::SHUFFLE, names::BALLOT];

pub(crate) struct Uniformity<'m> {
    /// The blocks from which a return or a meeting can still be reached.
    live: HashSet<Block<'m>>,
    /// Each branch, with the blocks whose execution it decides.
    regions: Vec<(Block<'m>, Vec<Block<'m>>)>,
    divergent: HashSet<Value<'m>>,
}

/// Whether `instruction` waits for other items.
pub(crate) fn is_meeting(instruction: Value<'_>) -> bool {
    instruction
        .called_function()
        .is_some_and(|callee| names::MEETINGS.contains(&callee.name().as_str()))
}

fn has_meeting(block: Block<'_>) -> bool {
    block.instructions().into_iter().any(is_meeting)
}

impl<'m> Uniformity<'m> {
    /// Analyses a kernel, whose parameters are uniform.
    pub(crate) fn of(kernel: Value<'m>) -> Uniformity<'m> {
        let blocks = closure([kernel.entry()], Block::successors);
        let ends = blocks
            .iter()
            .copied()
            .filter(|&block| block.terminator().is(Opcode::Ret) || has_meeting(block));
        let live = closure(ends, Block::predecessors).into_iter().collect();
        let mut analysis = Uniformity { live, regions: Vec::new(), divergent: HashSet::new() };
        let joins = analysis.post_dominators(&blocks);
        let loops = Loop::all(kernel, &analysis);
        let mut regions = HashMap::new();
        for &block in blocks.iter().filter(|block| analysis.live.contains(block)) {
            let successors = analysis.successors(block);
            if successors.iter().any(|&it| it != successors[0]) {
                let (region, join) = analysis.region(block, &joins, &loops);
                regions.insert(block, (analysis.regions.len(), join));
                analysis.regions.push((block, region));
            }
        }
        analysis.divergent = closure(sources(kernel), |value| {
            let mut affected = value.users();
            if let Some(&(index, join)) =
                regions.get(&value.block()).filter(|_| value == value.block().terminator())
            {
                affected.extend(
                    analysis.regions[index].1.iter().flat_map(|block| block.instructions()),
                );
                affected.extend(
                    join.into_iter().flat_map(Block::instructions).filter(|it| it.is(Opcode::Phi)),
                );
            }
            affected
        })
        .into_iter()
        .collect();
        analysis
    }

    pub(crate) fn is_uniform(&self, value: Value<'m>) -> bool {
        !self.divergent.contains(&value)
    }

    /// Whether an item in `block` can still return or meet the others.
    pub(crate) fn is_live(&self, block: Block<'m>) -> bool {
        self.live.contains(&block)
    }

    /// Where an item that does not fault goes next.
    pub(crate) fn successors(&self, block: Block<'m>) -> Vec<Block<'m>> {
        block.successors().into_iter().filter(|successor| self.live.contains(successor)).collect()
    }

    /// The branches that decide whether a meeting is reached.
    pub(crate) fn deciding_branches(&self) -> Vec<Value<'m>> {
        let deciding =
            self.regions.iter().filter(|(_, region)| region.iter().copied().any(has_meeting));
        deciding.map(|(block, _)| block.terminator()).collect()
    }

    /// Whether all items of a group reach each meeting together.
    pub(crate) fn meetings_are_uniform(&self) -> bool {
        self.deciding_branches().into_iter().all(|branch| self.is_uniform(branch))
    }

    /// The blocks that items may run after they part at `branch`, and the one where they are together again.
    fn region(
        &self,
        branch: Block<'m>,
        joins: &HashMap<Block<'m>, Option<Block<'m>>>,
        loops: &[Loop<'m>],
    ) -> (Vec<Block<'m>>, Option<Block<'m>>) {
        let mut last = branch;
        loop {
            let join = joins.get(&last).copied().flatten();
            let inside = |at| self.successors(at).into_iter().filter(move |&it| Some(it) != join);
            let region = closure(inside(branch), inside);
            let is_out_of_step = |join: &Block<'m>| {
                let mut around = loops.iter().filter(|it| it.blocks.contains(join));
                around.any(|it| it.entries.iter().any(|entry| region.contains(entry)))
            };
            match join.filter(is_out_of_step) {
                Some(join) => last = join,
                None => return (region, join),
            }
        }
    }

    /// For each live block that can reach an end, the nearest that lies on every path to one, if any.
    fn post_dominators(&self, blocks: &[Block<'m>]) -> HashMap<Block<'m>, Option<Block<'m>>> {
        // Number the reversed graph in post-order, from an exit that comes after every end.
        let is_end =
            |block: &Block<'m>| self.live.contains(block) && self.successors(*block).is_empty();
        let (mut order, mut seen) = (Vec::new(), HashSet::new());
        let mut path = vec![(None, blocks.iter().copied().filter(is_end).collect::<Vec<_>>())];
        while let Some((_, pending)) = path.last_mut() {
            match pending.pop() {
                Some(block) if seen.insert(block) => path.push((Some(block), block.predecessors())),
                Some(_) => {}
                None => order.extend(path.pop().map(|(block, _)| block)),
            }
        }
        let numbers: HashMap<_, _> =
            order.iter().enumerate().map(|(number, &block)| (block, number)).collect();

        // The iteration of Cooper, Harvey and Kennedy.
        let exit = order.len() - 1;
        let mut parents = vec![None; order.len()];
        parents[exit] = Some(exit);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (number, block) in
                order.iter().enumerate().rev().filter_map(|(at, block)| Some((at, (*block)?)))
            {
                // A successor that never ends counts as an end, so that nothing is assumed about it.
                let next = self
                    .successors(block)
                    .into_iter()
                    .map(|it| numbers.get(&Some(it)).copied().unwrap_or(exit));
                let known =
                    next.chain(is_end(&block).then_some(exit)).filter(|&it| parents[it].is_some());
                let common = known.reduce(|mut a, mut b| {
                    while a != b {
                        (a, b) = (parents[a.min(b)].unwrap_or(exit), a.max(b));
                    }
                    a
                });
                changed |= std::mem::replace(&mut parents[number], common) != common;
            }
        }
        order
            .iter()
            .zip(&parents)
            .filter_map(|(block, parent)| Some(((*block)?, order[(*parent)?])))
            .collect()
    }
}

/// A cycle, which may be irreducible.
struct Loop<'m> {
    blocks: HashSet<Block<'m>>,
    /// The blocks at which a round can start.
    entries: Vec<Block<'m>>,
}

impl<'m> Loop<'m> {
    fn all(kernel: Value<'m>, analysis: &Uniformity<'m>) -> Vec<Loop<'m>> {
        let describe = |mut entries: Vec<Block<'m>>| {
            let blocks: HashSet<_> = entries.iter().copied().collect();
            entries.retain(|it| it.predecessors().iter().any(|from| !blocks.contains(from)));
            Loop { blocks, entries }
        };
        cycles([kernel.entry()], |it| analysis.successors(it)).into_iter().map(describe).collect()
    }
}

/// The instructions of the kernel that differ between items, whatever their operands.
fn sources(kernel: Value<'_>) -> Vec<Value<'_>> {
    let module = kernel.module();
    let differs = |it: Value<'_>| {
        it.ordering() != Ordering::NotAtomic || it.is(Opcode::Load) && it.is_volatile()
    };
    // Recording a fault takes an atomic and the item's position, but a result never depends on them.
    let records = names::records_fault;
    let mut varying: Vec<_> = PER_ITEM.iter().filter_map(|name| module.function(name)).collect();
    varying.extend(
        module.definitions().into_iter().filter(|it| it.instructions().into_iter().any(differs)),
    );
    varying.retain(|&function| !records(function));
    let varying: HashSet<_> = closure(varying, |function| {
        function
            .calls()
            .into_iter()
            .map(Value::parent)
            .filter(|&it| !records(it))
            .collect::<Vec<_>>()
    })
    .into_iter()
    .collect();
    // Each item has stack slots of its own.
    let is_source = |&it: &Value<'_>| {
        differs(it)
            || it.is(Opcode::Alloca)
            || it.called_function().is_some_and(|callee| varying.contains(&callee))
    };
    kernel.instructions().into_iter().filter(is_source).collect()
}
