//! Control flow: small random graphs, each of whose nodes may hold another graph or a counted loop.
//!
//! An edge can lead anywhere in its own graph or out of it, so loops have several back edges and
//! exits, and no counter. Unless the program is to be irreducible, back edges lead to dominators.

use super::{Generator, Theme};
use crate::program::variable::COUNTERS;
use crate::program::{Block, End, Expr, Statement, U32};

/// Where a graph lies.
#[derive(Clone, Default)]
struct Scope {
    /// Whether the whole group runs it together, and should go on doing so.
    is_together: bool,
    /// Blocks outside it that its edges may lead to.
    escapes: Vec<usize>,
}

impl Generator {
    /// Puts a function's body between two blocks.
    pub(super) fn connect(&mut self, start: usize, exit: usize) {
        let has_barriers = matches!(self.theme, Theme::Barriers | Theme::LooseBarriers);
        let size = match (self.function, self.theme) {
            (0, Theme::Flow) => self.random.usize(3..7),
            (0, Theme::Indices | Theme::Strides) => self.random.usize(1..3),
            (0, _) => self.random.usize(2..5),
            _ => self.random.usize(1..3),
        };
        let scope = Scope { is_together: has_barriers && self.function < 2, escapes: Vec::new() };
        self.blocks[start].end = End::Jump(self.graph(size, exit, &scope));
    }

    pub(super) fn block(&mut self) -> usize {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    /// Returns the first block.
    fn graph(&mut self, size: usize, exit: usize, scope: &Scope) -> usize {
        let nodes: Vec<_> = (0..size).map(|_| self.block()).chain([exit]).collect();
        let edges = self.edges(size);
        for (at, (targets, dominators)) in edges.into_iter().enumerate() {
            let mut targets: Vec<_> = targets.into_iter().map(|it| nodes[it]).collect();
            if !scope.escapes.is_empty() && self.chance(25) {
                targets.push(self.pick(&scope.escapes));
            }
            let outward = dominators.into_iter().map(|it| nodes[it]).chain([exit]);
            let escapes = [&targets[..], &scope.escapes, &outward.collect::<Vec<_>>()].concat();
            let last = self.node(nodes[at], &Scope { escapes, ..scope.clone() });
            targets.sort_unstable();
            targets.dedup();
            self.random.shuffle(&mut targets);
            self.blocks[last].end = self.end(targets, scope.is_together);
        }
        nodes[0]
    }

    /// For each node, its targets and those that a back edge from it could have. `size` is the exit.
    fn edges(&mut self, size: usize) -> Vec<(Vec<usize>, Vec<usize>)> {
        let (mut edges, mut dominators) = (Vec::new(), vec![u32::MAX; size + 1]);
        dominators[0] = 0;
        for at in 0..size {
            dominators[at] |= 1 << at;
            let may_go_back = |&to: &usize| {
                self.features.has_loops
                    && (self.features.is_irreducible || dominators[at] >> to & 1 == 1)
            };
            let behind: Vec<_> = (0..=at).filter(may_go_back).collect();
            // A node that only goes back makes those after it depend on some other edge.
            let is_passed = dominators[at + 1] != u32::MAX && !behind.is_empty() && self.chance(40);
            let mut targets = vec![if is_passed { self.pick(&behind) } else { at + 1 }];
            for _ in 0..self.pick(&[0, 0, 1, 1, 1, 1, 1, 1, 2]) {
                targets.push(match !behind.is_empty() && self.chance(40) {
                    true => self.pick(&behind),
                    false => self.random.usize(size.min(at + 2)..=size),
                });
            }
            targets.iter().filter(|&&to| to > at).for_each(|&to| dominators[to] &= dominators[at]);
            edges.push((targets, behind));
        }
        edges
    }

    /// Fills a node that starts at `first`, and returns its last block.
    fn node(&mut self, first: usize, scope: &Scope) -> usize {
        self.blocks[first].statements = self.statements(scope.is_together);
        let is_wanted = self.chance(if matches!(self.theme, Theme::Indices | Theme::Strides) {
            80
        } else {
            35
        });
        if self.nestings == 0 || !is_wanted {
            return first;
        }
        self.nestings -= 1;
        let (last, size) = (self.block(), self.random.usize(1..4));
        let scope = match scope.is_together && self.chance(60) {
            true if self.theme == Theme::Barriers => Scope::default(),
            true => Scope { is_together: false, ..scope.clone() },
            false => scope.clone(),
        };
        if self.counters == 0 && scope.is_together && self.features.subgroups && self.chance(60) {
            self.exchange_loop(first, last);
        } else if self.theme == Theme::Indices && self.chance(30) {
            self.some_rows(first, last);
        } else if self.counters == 0 && self.features.strides && self.chance(80) {
            self.strided_loop(first, last, scope.is_together);
        } else if self.features.counted_loops && self.counters < COUNTERS.len() && self.chance(70) {
            self.counted_loop(first, last, &scope);
        } else {
            self.blocks[first].end = End::Jump(self.graph(size, last, &scope));
        }
        last
    }

    fn end(&mut self, targets: Vec<usize>, is_together: bool) -> End {
        let is_steady = match self.theme {
            Theme::LooseBarriers => self.chance(60),
            _ => is_together || self.chance(25),
        };
        match targets[..] {
            [target] => End::Jump(target),
            [then, otherwise] => {
                let mut condition = self.condition(is_steady);
                if is_steady && self.theme == Theme::LooseBarriers && self.chance(70) {
                    condition = condition.with("xor", self.seldom());
                }
                End::Branch(condition, [then, otherwise])
            }
            _ => End::Switch(self.int(U32, 1, is_steady).with_int("and", 3), targets),
        }
    }

    /// Any start, step and test. A bound on the rounds is up to the launch.
    fn counted_loop(&mut self, before: usize, after: usize, scope: &Scope) {
        let (number, [head, latch]) = (COUNTERS[self.counters], [(); 2].map(|()| self.block()));
        let (counter, is_steady) = (self.variable(number), scope.is_together || self.chance(60));
        let [start, bound] = [(); 2].map(|()| match is_steady || self.chance(50) {
            true => self.steady_number(),
            false => self.number(0),
        });
        let (step, tests): (_, &[_]) = match self.random.u32(..8) {
            0..3 => (counter.clone().with_int("add", 1), &["ne", "ult", "ult", "slt", "ule"]),
            3 => (counter.clone().with_int("add_nsw", 1), &["slt"]),
            4 => (counter.clone().with_int("sub", 1), &["ne", "ugt", "sgt", "sge"]),
            5 => (counter.clone().with("add", self.steady_number()), &["ult", "slt", "sgt"]),
            6 => (counter.clone().with_int("shl", 1), &["ult", "ule", "slt"]),
            _ => (counter.clone().with_int("lshr", 1), &["ugt", "ne", "sgt"]),
        };
        let test = counter.test(self.pick(tests), bound);
        self.blocks[before].statements.push(Statement::Set(number, start));
        self.blocks[latch].statements.push(Statement::Set(number, step));
        self.counters += 1;
        let size = self.random.usize(1..3);
        let escapes = [&scope.escapes[..], &[after]].concat();
        let body = self.graph(size, latch, &Scope { escapes, ..scope.clone() });
        self.counters -= 1;
        let decide = |test: Expr| End::Branch(test, [body, after]);
        (self.blocks[head].end, self.blocks[latch].end) = match self.random.u32(..3) {
            0 => (decide(test), End::Jump(head)),
            1 => (decide(test.clone()), decide(test)),
            _ => (End::Jump(body), decide(test)),
        };
        self.blocks[before].end = End::Jump(head);
    }
}
