//! Arranges a reducible graph of blocks as nested statements, each block once.
//!
//! The method is Ramsey's, from "Beyond Relooper". A block with one way in lies in the branch that leads to it. One
//! with several follows its dominator, and one that a loop is left for follows that loop.
//!
//! Drivers limit how deep statements nest, and lavapipe silently ignores those past 80. So many blocks that follow the
//! same one stand in a row, each behind a test, and a long chain of branches is left by jumps. Mesa nests such a chain
//! again. If a function would then nest deeply, it is made *flat*: all the blocks of each loop stand in one row.

use std::collections::{BTreeSet, HashMap};

use warpway_llvm::graph::{Dominators, reverse_postorder, reversed};
use warpway_llvm::{Block, Opcode, Value};

/// Where a jump goes, by the number of a block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Label {
    /// On to a block that follows.
    Follower(usize),
    /// Back to a loop's header.
    Again(usize),
}

pub(super) enum Statement {
    /// A block's instructions, but for the last.
    Code(usize),
    /// Gives the phis of the second block their values from the first.
    Edge(usize, usize),
    /// The branch that ends a block, with its two ways.
    If(usize, [Sequence; 2]),
    /// The return or the `unreachable` that ends a block.
    End(usize),
    Jump(Label),
    Loop(usize, Sequence),
    /// Statements that jump to a block, which comes next. If they cannot all just run into it, this is true.
    Before(usize, Sequence, bool),
    /// Statements that all end in a jump, and then blocks, each of which runs if something has jumped to it.
    Row(Sequence, Vec<(usize, Sequence)>),
}

/// So many branches or followers may lie within each other, where that spares jumps.
pub(super) const MOST_NESTED: usize = 6;
/// A function that nests deeper, with its calls, is made flat. That leaves room for its callers, which are then flat too.
const DEEPEST: usize = 56;

#[derive(Default)]
pub(super) struct Sequence {
    pub(super) statements: Vec<Statement>,
    /// The labels outside that it jumps to as the last thing that it does.
    pub(super) last_jumps: BTreeSet<Label>,
    /// Those that it jumps to past some of its own statements.
    pub(super) early_jumps: BTreeSet<Label>,
    pub(super) size: usize,
    /// How many branches lie within each other, outside its loops.
    pub(super) depth: usize,
    /// How many branches and loops do, once a driver has moved what follows a branch with a jump into its other way.
    nesting: usize,
    /// How many such branches lie before its end.
    passed: usize,
    /// How many returns it has.
    pub(super) ends: usize,
}

impl Sequence {
    fn push(&mut self, statement: Statement) {
        self.early_jumps.append(&mut self.last_jumps);
        self.size += 1;
        match &statement {
            Statement::Code(_) | Statement::Edge(..) => {}
            Statement::End(_) => self.ends += 1,
            Statement::Row(first, blocks) => {
                let own = BTreeSet::from_iter(blocks.iter().map(|it| Label::Follower(it.0)));
                for part in blocks.iter().map(|it| &it.1).chain([first]) {
                    self.early_jumps.extend(part.jumps().filter(|label| !own.contains(label)));
                    self.include(part, 0, 2);
                }
            }
            Statement::Jump(label) => _ = self.last_jumps.insert(*label),
            Statement::If(_, ways) => {
                for way in ways {
                    self.last_jumps.extend(&way.last_jumps);
                    self.early_jumps.extend(&way.early_jumps);
                    self.include(way, way.depth + 1, 1);
                }
            }
            // Every jump out of a loop first leaves that.
            Statement::Loop(header, body) => {
                self.last_jumps
                    .extend(body.jumps().filter(|&label| label != Label::Again(*header)));
                self.include(body, 0, 1);
            }
            Statement::Before(block, inner, has_exit) => {
                self.early_jumps
                    .extend(inner.jumps().filter(|&label| label != Label::Follower(*block)));
                self.include(
                    inner,
                    if *has_exit { 0 } else { inner.depth },
                    usize::from(*has_exit),
                );
                if inner.ends > 0 || inner.jumps().any(|label| label != Label::Follower(*block)) {
                    self.passed += if *has_exit { 2 } else { inner.depth + inner.passed };
                }
            }
        }
        self.statements.push(statement);
    }

    fn include(&mut self, part: &Sequence, depth: usize, levels: usize) {
        self.nesting = self.nesting.max(self.passed + part.nesting + levels);
        (self.size, self.ends, self.depth) =
            (self.size + part.size, self.ends + part.ends, self.depth.max(depth));
    }

    pub(super) fn jumps(&self) -> impl Iterator<Item = Label> {
        self.last_jumps.union(&self.early_jumps).copied()
    }
}

/// The statements of each function that the kernel reaches.
pub(super) type Arranged<'m> = HashMap<Value<'m>, (Graph<'m>, Sequence)>;

pub(super) struct Graph<'m> {
    /// In reverse postorder.
    pub(super) blocks: Vec<Block<'m>>,
    pub(super) numbers: HashMap<Block<'m>, usize>,
    successors: Vec<Vec<usize>>,
    /// The headers of the loops around each block, the outermost first.
    loops: Vec<Vec<usize>>,
    /// For each block, how deep its calls nest once a driver has inlined them.
    called: Vec<usize>,
    is_flat: bool,
    is_follower: Vec<bool>,
    /// For each block, those that follow its branch, and for a header those that follow its loop.
    followers: Vec<[Vec<usize>; 2]>,
}

impl<'m> Graph<'m> {
    /// No function has a `switch`, and each loop has one entry.
    pub(super) fn arrange(kernel: Value<'m>) -> Arranged<'m> {
        let callees = |function: Value<'m>| {
            Vec::from_iter(function.instructions().into_iter().filter_map(Value::called_function))
        };
        let mut arranged = Arranged::new();
        for function in
            reverse_postorder(kernel, callees).into_iter().rev().filter(|it| !it.is_declaration())
        {
            let with = |is_flat| Graph::of(function, is_flat, &arranged).with_statements();
            let chosen = Some(with(false))
                .filter(|(_, all)| all.nesting <= DEEPEST)
                .unwrap_or_else(|| with(true));
            arranged.insert(function, chosen);
        }
        arranged
    }

    fn of(function: Value<'m>, is_flat: bool, callees: &Arranged<'m>) -> Graph<'m> {
        let blocks = function.reverse_postorder();
        let numbers: HashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let next =
            |block: &Block<'m>| Vec::from_iter(block.successors().iter().map(|to| numbers[to]));
        let successors = Vec::from_iter(blocks.iter().map(next));
        let (predecessors, count) = (reversed(&successors), blocks.len());
        let mut loops = vec![Vec::new(); count];
        for header in 0..count {
            let mut left =
                Vec::from_iter(predecessors[header].iter().copied().filter(|&from| from >= header));
            if !left.is_empty() {
                loops[header].push(header);
            }
            while let Some(block) = left.pop() {
                if loops[block].last() != Some(&header) {
                    loops[block].push(header);
                    left.extend(&predecessors[block]);
                }
            }
        }
        let (is_follower, followers) = (vec![false; count], vec![Default::default(); count]);
        let nesting = |it: Value<'m>| Some(callees.get(&it.called_function()?)?.1.nesting + 1);
        let called = blocks
            .iter()
            .map(|block| block.instructions().into_iter().filter_map(nesting).fold(0, usize::max))
            .collect();
        let dominators = Dominators::of(&successors, 0).parents;
        let mut graph =
            Graph { blocks, numbers, successors, loops, called, is_flat, is_follower, followers };
        for block in 1..count {
            let parent = dominators[block].expect("the entry reaches it");
            let left = graph.loops[parent]
                .iter()
                .copied()
                .find(|header| !graph.loops[block].contains(header));
            let ways_in = predecessors[block].iter().filter(|&&from| from < block).count();
            match left {
                _ if graph.only_ends(block) => continue,
                _ if is_flat => {
                    let around = graph.loops[block].iter().rfind(|&&header| header != block);
                    graph.followers[around.copied().unwrap_or(0)][0].push(block)
                }
                Some(header) => graph.followers[header][1].push(block),
                None if ways_in > 1 => graph.followers[parent][0].push(block),
                None => continue,
            }
            graph.is_follower[block] = true;
        }
        graph
    }

    /// Such a block is written wherever something jumps to it.
    fn only_ends(&self, block: usize) -> bool {
        let instructions = self.blocks[block].instructions();
        self.successors[block].is_empty()
            && instructions.iter().rev().skip(1).all(|it| it.is(Opcode::Phi))
    }

    /// Whether a block need not dominate a later one any more, once jumps out of several statements have been taken apart.
    pub(super) fn is_cut_off(&self, from: usize, to: usize) -> bool {
        self.is_flat && from != to
            || self.loops[from].last().is_some_and(|header| !self.loops[to].contains(header))
    }

    fn with_statements(self) -> (Graph<'m>, Sequence) {
        let mut all = Sequence::default();
        self.add_tree(0, &mut all);
        (self, all)
    }

    /// Adds a block and all that it dominates.
    fn add_tree(&self, mut block: usize, out: &mut Sequence) {
        // The last follower is taken in a loop, since chains of those are long.
        loop {
            let [inner, outer] = &self.followers[block];
            let last = if self.loops[block].last() == Some(&block) {
                self.add_followed(outer, out, &|out| {
                    let mut body = Sequence::default();
                    self.add_own(block, inner, &mut body)
                        .inspect(|&last| self.add_tree(last, &mut body));
                    out.push(Statement::Loop(block, body));
                })
            } else {
                self.add_own(block, inner, out)
            };
            let Some(last) = last else { return };
            block = last;
        }
    }

    fn add_own(&self, block: usize, followers: &[usize], out: &mut Sequence) -> Option<usize> {
        out.push(Statement::Code(block));
        out.nesting = out.nesting.max(out.passed + self.called[block]);
        self.add_followed(followers, out, &|out| match self.successors[block][..] {
            [] => out.push(Statement::End(block)),
            [to] => self.add_edge(block, to, out),
            [then, otherwise] => {
                let mut ways: [Sequence; 2] = Default::default();
                self.add_edge(block, then, &mut ways[0]);
                self.add_edge(block, otherwise, &mut ways[1]);
                out.push(Statement::If(block, ways));
            }
            _ => unreachable!("there is no switch"),
        })
    }

    /// Adds what `first` adds, and then each follower but the last, which it returns.
    fn add_followed(
        &self,
        followers: &[usize],
        out: &mut Sequence,
        first: &dyn Fn(&mut Sequence),
    ) -> Option<usize> {
        let Some((&last, earlier)) = followers.split_last() else {
            first(out);
            return None;
        };
        let mut inner = Sequence::default();
        if earlier.len() < MOST_NESTED {
            self.add_followed(earlier, &mut inner, first)
                .inspect(|&block| self.add_tree(block, &mut inner));
        } else {
            let part = |add: &dyn Fn(&mut Sequence)| {
                let mut part = Sequence::default();
                add(&mut part);
                part
            };
            let blocks =
                earlier.iter().map(|&block| (block, part(&|out| self.add_tree(block, out))));
            inner.push(Statement::Row(part(first), blocks.collect()));
        }
        let needs_exit =
            inner.early_jumps.contains(&Label::Follower(last)) || inner.depth > MOST_NESTED;
        out.push(Statement::Before(last, inner, needs_exit));
        Some(last)
    }

    fn add_edge(&self, from: usize, to: usize, out: &mut Sequence) {
        out.push(Statement::Edge(from, to));
        match to {
            _ if to <= from => out.push(Statement::Jump(Label::Again(to))),
            _ if self.is_follower[to] => out.push(Statement::Jump(Label::Follower(to))),
            _ => self.add_tree(to, out),
        }
    }
}
