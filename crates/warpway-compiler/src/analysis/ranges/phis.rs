//! The ranges of phis, and so of the counters of loops.

use warpway_image::{Claim, Operation, Step};
use warpway_llvm::{Opcode, Predicate, Value};

use super::{At, Node, Ranges, bits_of};

/// A value, and the edge on which a phi takes it.
type Way<'m> = (Value<'m>, At<'m>);

impl<'m> Ranges<'m> {
    pub(super) fn phi(&mut self, phi: Value<'m>) -> Node {
        if let Some(&node) = self.phis.get(&phi) {
            return node;
        }
        let (head, any) = (phi.block(), self.draft.add(Step::Any(bits_of(phi).unwrap_or(64))));
        let ways = phi.incoming().into_iter().map(|(value, from)| (value, At(from, Some(head))));
        let (rounds, entries): (Vec<_>, Vec<_>) =
            ways.partition(|(_, at)| self.guards.flow.dominates(head, at.0));
        self.phis.insert(phi, any);
        let mut node = self.hull(&entries).unwrap_or(any);
        if !rounds.is_empty() {
            // What is found while the phi may be any number is true, but too vague to keep.
            let (first, kept) = (node, (std::mem::take(&mut self.known), self.phis.clone()));
            let later = self.hull(&rounds).unwrap_or(any);
            node = self.draft.apply(Operation::Hull, first, later);
            if let (&[entry], &[round]) = (&entries[..], &rounds[..]) {
                node = self.count_to_bound(phi, node, entry, round);
                node = self.keep_direction(phi, node, first, round);
            }
            (self.known, self.phis) = kept;
        }
        self.phis.insert(phi, node);
        node
    }

    fn hull(&mut self, ways: &[Way<'m>]) -> Option<Node> {
        let nodes: Vec<_> = ways.iter().map(|&(value, at)| self.at(value, at)).collect();
        nodes.into_iter().reduce(|left, right| self.draft.apply(Operation::Hull, left, right))
    }

    /// A counter that goes by ones until it equals a bound cannot pass it, if it starts short of it.
    fn count_to_bound(
        &mut self,
        phi: Value<'m>,
        mut node: Node,
        (start, entry): Way<'m>,
        (next, round): Way<'m>,
    ) -> Node {
        let is_counter = next.is(Opcode::Add) && next.operand(0) == phi;
        let Some(step @ (1 | -1)) = is_counter.then(|| next.operand(1).as_i64()).flatten() else {
            return node;
        };
        let head = phi.block();
        for guard in self.guards.about(phi, round) {
            let bound = guard.other;
            let is_steady = !bound.is_instruction()
                || bound.block() != head && self.guards.flow.dominates(bound.block(), head)
                || self.argument(bound).is_some();
            if guard.predicate != Predicate::Ne || ![0, step].contains(&guard.offset) || !is_steady
            {
                continue;
            }
            let [first, end] = [start, bound].map(|it| self.at(it, entry));
            let last = self.draft.plus(end, -guard.offset);
            let (low, high) = if step == 1 { (first, last) } else { (last, first) };
            // Where both ends vary, the test ahead of the loop shows their order.
            let before = self.guards.about(start, entry);
            let was_tested = |predicates: [Predicate; 2]| {
                let wanted = (0, predicates[usize::from(step == -1)], bound);
                before.iter().any(|it| (it.offset, it.predicate, it.other) == wanted)
            };
            let capped = self.draft.apply(Operation::AtMost, node, high);
            let between = self.draft.apply(Operation::AtLeast, capped, low);
            let claim = if was_tested([Predicate::Slt, Predicate::Sgt]) {
                node = between;
                continue;
            } else if was_tested([Predicate::Ult, Predicate::Ugt]) {
                self.draft.is_not_negative(if step == 1 { end } else { first })
            } else {
                Claim { below: low, above: self.draft.plus(high, 1) }
            };
            node = self.draft.add(Step::Choose(claim, between, node));
        }
        node
    }

    /// What only grows, or only shrinks, stays on one side of its first value, unless it wraps.
    fn keep_direction(
        &mut self,
        phi: Value<'m>,
        node: Node,
        first: Node,
        (next, round): Way<'m>,
    ) -> Node {
        use Opcode::{Add, And, LShr, Sub, UDiv};
        let operands: Vec<_> =
            next.is_instruction().then(|| next.operands()).into_iter().flatten().collect();
        let step = match (next.opcode(), &operands[..]) {
            (Some(LShr | UDiv | And), &[own, _]) if own == phi => {
                let claim = self.draft.is_not_negative(first);
                let zero = self.draft.constant(0);
                let downwards = self.draft.apply(Operation::Hull, zero, first);
                let downwards = self.draft.meet(node, downwards);
                return self.draft.add(Step::Choose(claim, downwards, node));
            }
            (Some(Add), &[own, step] | &[step, own]) if own == phi => self.at(step, round),
            (Some(Sub), &[own, step]) if own == phi => {
                let (zero, step) = (self.draft.constant(0), self.at(step, round));
                self.draft.apply(Operation::Subtract, zero, step)
            }
            _ => return node,
        };
        // Only those values matter with which the loop goes round.
        let going_on = self.at(phi, round);
        let going_on = self.draft.meet(node, going_on);
        let exact = self.draft.apply(Operation::Add, going_on, step);
        let [no_underflow, no_overflow] = self.draft.fits(exact, bits_of(phi).unwrap_or(64));
        let rises = self.draft.is_not_negative(step);
        let (claims, operation) = match self.draft.are_likely(&[rises]) {
            true => ([rises, no_overflow], Operation::AtLeast),
            false => {
                let falls = Claim { below: step, above: self.draft.constant(1) };
                ([falls, no_underflow], Operation::AtMost)
            }
        };
        let one_side = self.draft.apply(operation, node, first);
        claims.into_iter().fold(one_side, |then, it| self.draft.add(Step::Choose(it, then, node)))
    }
}
