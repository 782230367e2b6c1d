//! Joins the blocks of vector code, by the partial linearisation of Moll and Hack (PLDI 2018).
//!
//! A branch that all lanes agree on stays. At one that they may not, each target notes which lanes
//! are on their way to it, and is *deferred*: control goes to the earliest deferred block, and from
//! there on to the others. A loop that lanes leave one by one ends in a test of whether any wants
//! another round. Masks and phis live in stack slots, which LLVM turns back into registers.

use std::collections::{BTreeSet, HashMap};

use warpway_llvm::{Block, Builder, Opcode, Value};

use super::cost::is_cheap;
use super::divergence::Lanes;
use super::shapes::{Plan, Shape, UNIFORM, gives_up};
use super::widen::Widener;
use crate::ir::Arithmetic;

/// A place in the order: a block, or with a rank above 0 the test after the loop that ends in it.
type Node = (usize, usize);

struct Control<'a, 'm> {
    plan: &'a Plan<'m>,
    code: Widener<'a, 'm>,
    entries: HashMap<Node, Block<'m>>,
    deferred: HashMap<Node, BTreeSet<Node>>,
    /// The lanes that wait for each block that has its own.
    waiting: HashMap<usize, Value<'m>>,
    phis: HashMap<Value<'m>, Value<'m>>,
    masks: Vec<Option<Value<'m>>>,
}

pub(super) fn emit<'a, 'm>(plan: &'a Plan<'m>, code: Widener<'a, 'm>) {
    let (entries, deferred, waiting, phis, masks) = Default::default();
    let mut control = Control { plan, code, entries, deferred, waiting, phis, masks };
    control.go(&BTreeSet::new(), [(0, 0)]);
    for block in 0..plan.graph.blocks.len() {
        control.block(block);
        for number in plan.graph.loops_around(block) {
            if plan.divergence.is_divergent[number] && plan.graph.loops[number].end == block + 1 {
                control.loop_test(number);
            }
        }
    }
}

impl<'m> Control<'_, 'm> {
    fn entry(&mut self, node: Node) -> Block<'m> {
        *self.entries.entry(node).or_insert_with(|| self.code.function.add_block("lanes"))
    }

    /// Continues at `node`, and returns what is deferred there.
    fn start(&mut self, node: Node) -> BTreeSet<Node> {
        self.code.builder = Builder::at_end(self.entry(node));
        self.deferred.remove(&node).unwrap_or_default()
    }

    fn go(&mut self, deferred: &BTreeSet<Node>, targets: impl IntoIterator<Item = Node>) {
        let mut all = deferred.clone();
        all.extend(targets);
        let next = all.pop_first().expect("some lane is on its way to the return");
        self.deferred.entry(next).or_default().extend(all);
        let entry = self.entry(next);
        self.code.builder.jump(entry);
    }

    /// Builds `body` where `condition` is `value`, and goes on where it is not. `body` ends its block.
    fn when(&mut self, condition: Value<'m>, value: bool, body: impl FnOnce(&mut Self)) {
        let [inside, after] = ["when", "else"].map(|name| self.code.function.add_block(name));
        let [then, otherwise] = if value { [inside, after] } else { [after, inside] };
        self.code.builder.branch(condition, then, otherwise);
        self.code.builder = Builder::at_end(inside);
        body(self);
        self.code.builder = Builder::at_end(after);
    }

    fn test_of(&self, number: usize) -> Node {
        let blocks = &self.plan.graph.loops[number];
        (blocks.end - 1, usize::MAX - blocks.start)
    }

    /// Where control goes for lanes that take an edge, unless that is straight back to a header.
    fn node(&self, from: usize, to: usize) -> Option<Node> {
        match self.plan.graph.loop_at(to).filter(|_| to <= from) {
            Some(number) => self.plan.divergence.is_divergent[number].then(|| self.test_of(number)),
            None => {
                Some(self.plan.divergent_loop_left(from, to).map_or((to, 0), |it| self.test_of(it)))
            }
        }
    }

    fn waiting(&mut self, block: usize) -> Value<'m> {
        *self.waiting.entry(block).or_insert_with(|| self.code.variable(self.code.mask_type()))
    }

    fn phi(&mut self, phi: Value<'m>) -> Value<'m> {
        *self.phis.entry(phi).or_insert_with(|| self.code.variable(self.code.type_of(phi)))
    }

    fn block(&mut self, number: usize) {
        let (plan, deferred) = (self.plan, self.start((number, 0)));
        self.code.mask = match plan.divergence.lanes[number] {
            Lanes::All => None,
            Lanes::As(earlier) => self.masks[earlier],
            Lanes::Own => {
                let slot = self.waiting(number);
                let mask = self.code.read(slot);
                self.code.write(slot, mask.ty().zero());
                if self.may_skip(number, &deferred) {
                    self.when(self.code.any(mask), false, |control| control.go(&deferred, []));
                }
                Some(mask)
            }
        };
        self.masks.push(self.code.mask);
        let instructions = plan.graph.blocks[number].instructions();
        for &instruction in &instructions[..instructions.len() - 1] {
            if instruction.is(Opcode::Phi) {
                let slot = self.phi(instruction);
                self.code.values.insert(instruction, self.code.read(slot));
            } else {
                self.code.widen(instruction);
            }
        }
        self.leave(number, &deferred);
    }

    /// Whether a block can be reached with no lane, and is then better or must be left out.
    fn may_skip(&self, block: usize, deferred: &BTreeSet<Node>) -> bool {
        let graph = &self.plan.graph;
        // The other lanes of this round wait within the same loop.
        let end = graph.loops_around(block).next().map(|number| self.test_of(number));
        let may_be_empty = graph.loop_at(block).is_none()
            && deferred.first().is_some_and(|&next| end.is_none_or(|end| next <= end));
        let is_harmless = |&next: &usize| {
            graph.dominators.parents[next] != Some(block)
                && self.plan.divergence.is_join[next]
                && is_cheap(graph.blocks[block])
        };
        let has_one_way = graph.blocks[block].successors().len() == 1;
        may_be_empty && !(has_one_way && graph.successors[block].iter().all(is_harmless))
    }

    fn leave(&mut self, block: usize, deferred: &BTreeSet<Node>) {
        let (plan, mask) = (self.plan, self.code.mask);
        let branch = plan.graph.blocks[block].terminator();
        match plan.graph.successors[block][..] {
            [] => _ = self.code.builder.ret(Some(self.code.module.bool(true))),
            [next] => {
                if let Some(stays) =
                    plan.graph.staying_condition(block).filter(|_| gives_up(&plan.graph, block))
                {
                    let holds = match plan.shape(branch.operand(0)) {
                        UNIFORM => self.code.is(self.code.scalar(branch.operand(0)), stays),
                        _ => self.code.is(
                            self.code.any(self.code.lanes_where(branch.operand(0), !stays)),
                            false,
                        ),
                    };
                    self.code.require(holds);
                }
                self.take(block, next, deferred);
            }
            [then, otherwise] if plan.has_divergent_branch(block) => {
                for (next, value) in [(then, true), (otherwise, false)] {
                    self.send(block, next, Some(self.code.lanes_where(branch.operand(0), value)));
                }
                let node = |next| self.node(block, next).expect("its loop is divergent");
                self.go(deferred, [then, otherwise].map(node));
            }
            [then, otherwise, ..] => {
                self.when(self.code.scalar(branch.operand(0)), true, |control| {
                    control.take(block, then, deferred)
                });
                self.code.mask = mask;
                self.take(block, otherwise, deferred);
            }
        }
    }

    /// All the lanes of a block take one edge.
    fn take(&mut self, from: usize, to: usize, deferred: &BTreeSet<Node>) {
        self.send(from, to, self.code.mask);
        match self.node(from, to) {
            Some(node) => self.go(deferred, [node]),
            None => _ = self.code.builder.jump(self.entries[&(to, 0)]),
        }
    }

    /// Notes that `lanes` take an edge, with their values for its phis.
    fn send(&mut self, from: usize, to: usize, lanes: Option<Value<'m>>) {
        let (plan, blocks) = (self.plan, &self.plan.graph.blocks);
        if plan.divergence.lanes[to] == Lanes::Own {
            let slot = self.waiting(to);
            let more = lanes.unwrap_or_else(|| self.code.splat(self.code.module.bool(true)));
            self.code.write(slot, self.code.builder.or(self.code.read(slot), more));
        }
        for phi in blocks[to].instructions().into_iter().take_while(|it| it.is(Opcode::Phi)) {
            let entry = phi.incoming().into_iter().find(|&(_, block)| block == blocks[from]);
            let (value, slot) = (entry.expect("a phi has every edge").0, self.phi(phi));
            let value = match (plan.shape(phi), lanes.filter(|_| plan.divergence.is_join[to])) {
                (Shape::Linear(_), _) => self.code.scalar(value),
                (_, None) => self.code.vector(value),
                (_, Some(lanes)) => {
                    self.code.blend(lanes, self.code.vector(value), self.code.read(slot))
                }
            };
            self.code.write(slot, value);
        }
    }

    fn loop_test(&mut self, number: usize) {
        let (plan, deferred) = (self.plan, self.start(self.test_of(number)));
        let blocks = plan.graph.loops[number].clone();
        let (again, header) = (self.waiting(blocks.start), self.entries[&(blocks.start, 0)]);
        self.when(self.code.any(self.code.read(again)), true, |control| {
            _ = control.code.builder.jump(header)
        });
        let targets = blocks.clone().flat_map(|block| &plan.graph.successors[block]);
        let onward = |&to: &usize| {
            let mut outer = plan.graph.loops_around(blocks.start).skip(1);
            let left = outer.find(|&it| {
                plan.divergence.is_divergent[it] && !plan.graph.loops[it].contains(&to)
            });
            left.map_or((to, 0), |it| self.test_of(it))
        };
        let exits: Vec<_> = targets.filter(|to| !blocks.contains(to)).map(onward).collect();
        self.go(&deferred, exits);
    }
}
