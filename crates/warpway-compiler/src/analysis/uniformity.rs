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

use super::flow::{Flow, Loop, leading_to, returns};
use super::graph::reachable_from;
use crate::ir::is_collective;
use crate::ir::{self, Builtin, Trait};

pub(crate) struct Uniformity<'m> {
    /// The blocks from which a return or a collective can still be reached.
    live: Flow<'m>,
    /// Each branch, with the blocks whose execution it decides.
    regions: Vec<(Block<'m>, Vec<Block<'m>>)>,
    divergent: HashSet<Value<'m>>,
}

fn has_collective(block: Block<'_>) -> bool {
    block.instructions().into_iter().any(is_collective)
}

impl<'m> Uniformity<'m> {
    /// Analyses a kernel, whose parameters are uniform.
    pub(crate) fn of(kernel: Value<'m>) -> Uniformity<'m> {
        let live = Flow::among(leading_to(kernel, |block| returns(block) || has_collective(block)));
        let (joins, loops, blocks) = (live.post_dominators(), live.loops(), live.blocks.clone());
        let loops = Vec::from_iter(loops.into_iter().map(|it| (it.entries(), it.inside)));
        let mut analysis = Uniformity { live, regions: Vec::new(), divergent: HashSet::new() };
        let mut regions = HashMap::new();
        for block in blocks {
            let successors = analysis.successors(block);
            if successors.iter().any(|&it| it != successors[0]) {
                let (region, join) = analysis.region(block, &joins, &loops);
                regions.insert(block, (analysis.regions.len(), join));
                analysis.regions.push((block, region));
            }
        }
        analysis.divergent = reachable_from(sources(kernel), |value| {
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
        self.live.numbers.contains_key(&block)
    }

    /// Where an item that does not fault goes next.
    pub(crate) fn successors(&self, block: Block<'m>) -> Vec<Block<'m>> {
        self.live.next(block)
    }

    /// The branches that decide whether an instruction that `is_wanted` is reached.
    pub(crate) fn deciding_branches(&self, is_wanted: fn(Value<'_>) -> bool) -> Vec<Value<'m>> {
        let has_one = |block: &&Block<'m>| block.instructions().into_iter().any(is_wanted);
        let wanted: HashSet<_> = self.live.blocks.iter().filter(has_one).collect();
        let deciding =
            self.regions.iter().filter(|(_, region)| region.iter().any(|it| wanted.contains(it)));
        deciding.map(|(block, _)| block.terminator()).collect()
    }

    /// The loops that items can run without faulting, each before those within it.
    pub(crate) fn loops(&self) -> Vec<Loop<'m>> {
        self.live.loops()
    }

    /// Whether all items of a group reach each collective together.
    pub(crate) fn collectives_are_uniform(&self) -> bool {
        self.deciding_branches(is_collective).into_iter().all(|branch| self.is_uniform(branch))
    }

    /// The blocks that items may run after they part at `branch`, and the one where they are together again.
    fn region(
        &self,
        branch: Block<'m>,
        joins: &HashMap<Block<'m>, Block<'m>>,
        loops: &[(Vec<Block<'m>>, HashSet<Block<'m>>)],
    ) -> (Vec<Block<'m>>, Option<Block<'m>>) {
        let mut last = branch;
        loop {
            let join = joins.get(&last).copied();
            let region = self.live.controlled(branch, join);
            let is_out_of_step = |join: &Block<'m>| {
                let mut around = loops.iter().filter(|(_, inside)| inside.contains(join));
                around.any(|(entries, _)| entries.iter().any(|entry| region.contains(entry)))
            };
            match join.filter(is_out_of_step) {
                Some(join) => last = join,
                None => return (region, join),
            }
        }
    }
}

/// The instructions of the kernel that differ between items, whatever their operands.
fn sources(kernel: Value<'_>) -> Vec<Value<'_>> {
    let module = kernel.module();
    let differs = |it: Value<'_>| {
        it.ordering() != Ordering::NotAtomic || it.is(Opcode::Load) && it.is_volatile()
    };
    // Recording a fault takes an atomic and the item's position, but a result never depends on them.
    let records = ir::records_fault;
    let mut varying: Vec<_> =
        Builtin::all(Trait::Divergent).filter_map(|builtin| builtin.function(module)).collect();
    varying.extend(
        module.definitions().into_iter().filter(|it| it.instructions().into_iter().any(differs)),
    );
    varying.retain(|&function| !records(function));
    let varying: HashSet<_> = reachable_from(varying, |function| {
        let callers = function.calls().into_iter().map(Value::parent);
        Vec::from_iter(callers.filter(|&it| !records(it)))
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
