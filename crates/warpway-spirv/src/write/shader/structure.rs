//! Arranges a function's tree of blocks as nested statements with jumps, by Ramsey's method from "Beyond Relooper".
//!
//! A long chain of branches is left by jumps, so that it need not nest. But Mesa nests it again, which is counted here.

use std::collections::BTreeSet;

use super::graph::Graph;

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
}

/// So many branches or followers may lie within each other, where that spares jumps.
pub(super) const MOST_NESTED: usize = 6;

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
    pub(super) nesting: usize,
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

/// `called` says for each block how deep its calls nest. There are no statements if too many blocks follow the same one.
pub(super) fn nest(graph: &Graph<'_>, called: &[usize]) -> Option<Sequence> {
    graph.followers.iter().flatten().all(|row| row.len() <= MOST_NESTED).then(|| {
        let mut all = Sequence::default();
        Nester { graph, called }.add_tree(0, &mut all);
        all
    })
}

struct Nester<'g, 'm> {
    graph: &'g Graph<'m>,
    called: &'g [usize],
}

impl Nester<'_, '_> {
    /// Adds a block and all that it dominates.
    fn add_tree(&self, mut block: usize, out: &mut Sequence) {
        // The last follower is taken in a loop, since chains of those are long.
        loop {
            let [inner, outer] = &self.graph.followers[block];
            let last = if self.graph.is_header(block) {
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
        self.add_followed(followers, out, &|out| match self.graph.successors[block][..] {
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
        self.add_followed(earlier, &mut inner, first)
            .inspect(|&block| self.add_tree(block, &mut inner));
        let needs_exit =
            inner.early_jumps.contains(&Label::Follower(last)) || inner.depth > MOST_NESTED;
        out.push(Statement::Before(last, inner, needs_exit));
        Some(last)
    }

    fn add_edge(&self, from: usize, to: usize, out: &mut Sequence) {
        out.push(Statement::Edge(from, to));
        match to {
            _ if to <= from => out.push(Statement::Jump(Label::Again(to))),
            _ if self.graph.is_follower[to] => out.push(Statement::Jump(Label::Follower(to))),
            _ => self.add_tree(to, out),
        }
    }
}
