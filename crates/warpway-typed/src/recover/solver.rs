//! Unification of types with unknown parts, in which a wish that cannot be met changes nothing.
//!
//! A term may come to contain itself, as when a pointer is loaded from where it points. That is
//! allowed here, and cut when the terms are turned into types.

use std::collections::HashMap;

use crate::types::{Shape, Ty, Types};

/// How many pointers deep a type may be. Programs stay far below this, and an input that does not
/// costs only casts.
const DEPTH: usize = 8;

/// A type that may be partly unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Term(u32);

struct Node<'m> {
    /// The term that this one has been found equal to, or else itself.
    parent: Term,
    /// The number of terms that lead to this one, which keeps the chains short.
    weight: u32,
    shape: Option<Shape<'m, Term>>,
}

#[derive(Default)]
pub(super) struct Solver<'m> {
    nodes: Vec<Node<'m>>,
}

impl<'m> Solver<'m> {
    fn add(&mut self, shape: Option<Shape<'m, Term>>) -> Term {
        let term = Term(self.nodes.len() as u32);
        self.nodes.push(Node { parent: term, weight: 1, shape });
        term
    }

    pub(super) fn unknown(&mut self) -> Term {
        self.add(None)
    }

    pub(super) fn known(&mut self, shape: Shape<'m, Term>) -> Term {
        self.add(Some(shape))
    }

    fn node(&mut self, term: Term) -> &mut Node<'m> {
        &mut self.nodes[term.0 as usize]
    }

    fn root(&self, mut term: Term) -> Term {
        while self.nodes[term.0 as usize].parent != term {
            term = self.nodes[term.0 as usize].parent;
        }
        term
    }

    /// As much as is known of a term's outermost layer.
    pub(super) fn shape(&self, term: Term) -> Option<&Shape<'m, Term>> {
        self.nodes[self.root(term).0 as usize].shape.as_ref()
    }

    /// Makes two terms equal, if they can be.
    pub(super) fn unify(&mut self, a: Term, b: Term) {
        let (mut pending, mut joined) = (vec![(a, b)], Vec::new());
        while let Some((a, b)) = pending.pop() {
            let (mut light, mut heavy) = (self.root(a), self.root(b));
            if light == heavy {
                continue;
            }
            if let Some((a, b)) = self.shape(light).zip(self.shape(heavy)) {
                if a.map(drop) != b.map(drop) {
                    return self.undo(joined);
                }
                pending.extend(a.parts().into_iter().zip(b.parts()));
            }
            if self.node(light).weight > self.node(heavy).weight {
                std::mem::swap(&mut light, &mut heavy);
            }
            let was_unknown = self.node(heavy).shape.is_none();
            if was_unknown {
                self.node(heavy).shape = self.node(light).shape.clone();
            }
            self.node(light).parent = heavy;
            self.node(heavy).weight += self.node(light).weight;
            joined.push((light, heavy, was_unknown));
        }
    }

    fn undo(&mut self, joined: Vec<(Term, Term, bool)>) {
        for (light, heavy, was_unknown) in joined.into_iter().rev() {
            self.node(light).parent = light;
            self.node(heavy).weight -= self.node(light).weight;
            if was_unknown {
                self.node(heavy).shape = None;
            }
        }
    }
}

/// Turns terms into types. Equal terms get equal types, and what is unknown becomes `i8`.
pub(super) struct Resolver<'a, 'm> {
    solver: &'a Solver<'m>,
    types: &'a Types<'m>,
    byte: Ty,
    /// Each type, with how many pointers deep it is.
    done: HashMap<Term, (Ty, usize)>,
    /// The pointees that are being resolved.
    path: Vec<Term>,
}

impl<'a, 'm> Resolver<'a, 'm> {
    pub(super) fn new(solver: &'a Solver<'m>, types: &'a Types<'m>, byte: Ty) -> Self {
        Resolver { solver, types, byte, done: HashMap::new(), path: Vec::new() }
    }

    pub(super) fn resolve(&mut self, term: Term) -> Ty {
        self.measure(term).0
    }

    /// The type of a pointer in a register, which no other type contains and so needs no cut.
    pub(super) fn resolve_pointer(&mut self, term: Term) -> Ty {
        let Some(shape) = self.solver.shape(term) else { return self.byte };
        self.types.intern(shape.map(|pointee| self.resolve(pointee)))
    }

    fn measure(&mut self, term: Term) -> (Ty, usize) {
        let term = self.solver.root(term);
        if let Some(&done) = self.done.get(&term) {
            return done;
        }
        let Some(shape) = self.solver.shape(term) else { return (self.byte, 0) };
        let (is_pointer, mut depth) = (matches!(shape, Shape::Pointer { .. }), 0);
        let shape = shape.map(|part| {
            let (ty, below) = if is_pointer { self.pointee(part) } else { self.measure(part) };
            depth = depth.max(below + usize::from(is_pointer));
            ty
        });
        // A term that contains itself has been resolved on the way, and that answer stands.
        *self.done.entry(term).or_insert((self.types.intern(shape), depth))
    }

    fn pointee(&mut self, term: Term) -> (Ty, usize) {
        let term = self.solver.root(term);
        if self.path.len() >= DEPTH * DEPTH || self.path.contains(&term) {
            return (self.byte, 0);
        }
        self.path.push(term);
        let (ty, depth) = self.measure(term);
        self.path.pop();
        if depth < DEPTH { (ty, depth) } else { (self.byte, 0) }
    }
}
