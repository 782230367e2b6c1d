//! A premise in the making.
//!
//! Its numbers are not known before a launch, so each step is tried on a made-up one: a small grid,
//! long buffers, and scalars that equal the grid's width. What fails even there, such as an index
//! that is loaded from memory, is not claimed, since it would bar the shortcut from every launch.

use std::collections::HashMap;

use warpway_image::{Claim, Facts, Operation, Premise, Ranges, Step};
use warpway_llvm::{Opcode, Value};

use crate::ir::facts::{ELEMENT, GROUP_SHAPE};

/// The place of a step.
pub(crate) type Node = u32;

pub(crate) struct Draft {
    steps: Vec<Step>,
    places: HashMap<Step, Node>,
    claims: Vec<Claim>,
    trial: Trial,
    tried: Ranges,
}

/// Whose launches the claims must hold for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Launches {
    /// All: nothing is left for the launcher to check.
    All,
    Likely,
}

struct Trial {
    launches: Launches,
    /// For each parameter.
    arguments: Vec<u64>,
    group_size: Option<[u64; 3]>,
    width: Option<u64>,
}

impl Facts for Trial {
    fn argument(&self, number: u32, _: u32, _: u32) -> Option<u64> {
        self.arguments.get(number as usize).copied()
    }

    fn group_size(&self, dimension: u32) -> Option<u64> {
        self.group_size?.get(dimension as usize).copied()
    }

    fn group_count(&self, dimension: u32) -> Option<u64> {
        let width = self.width?;
        Some(if dimension == 2 { 1 } else { width / self.group_size(dimension)? })
    }
}

impl Draft {
    pub(super) fn new(kernel: Value<'_>, launches: Launches) -> Draft {
        let group_size = GROUP_SHAPE.of(kernel);
        let mut trial = Trial { launches, arguments: Vec::new(), group_size, width: None };
        if launches == Launches::Likely {
            let [x, y, _] = *trial.group_size.get_or_insert([16, 4, 1]);
            let width = *trial.width.insert(4 * x.max(y));
            let parameters = kernel.parameters();
            let is_length = |at: usize| at > 0 && ELEMENT.of(parameters[at - 1]).is_some();
            // A length that is multiplied, as in `matrix[y * vector.len()..]`, is that of one row.
            let is_factor = |at: usize| parameters[at].users().into_iter().any(multiplies);
            trial.arguments = (0..parameters.len())
                .map(|at| if is_length(at) && !is_factor(at) { 1 << 28 } else { width })
                .collect();
        }
        let (steps, places, claims, tried) = Default::default();
        Draft { steps, places, claims, trial, tried }
    }

    pub(crate) fn add(&mut self, step: Step) -> Node {
        *self.places.entry(step).or_insert_with(|| {
            self.steps.push(step);
            self.tried.push(step, &self.trial);
            self.steps.len() as Node - 1
        })
    }

    pub(crate) fn constant(&mut self, number: i64) -> Node {
        self.add(Step::Constant(number as u64))
    }

    pub(crate) fn apply(&mut self, operation: Operation, left: Node, right: Node) -> Node {
        self.add(Step::Apply(operation, left, right))
    }

    pub(super) fn plus(&mut self, node: Node, number: i64) -> Node {
        if number == 0 {
            return node;
        }
        let number = self.constant(number);
        self.apply(Operation::Add, node, number)
    }

    /// The numbers that both have.
    pub(super) fn meet(&mut self, left: Node, right: Node) -> Node {
        let capped = self.apply(Operation::AtMost, left, right);
        self.apply(Operation::AtLeast, capped, right)
    }

    pub(super) fn wrap(&mut self, node: Node, bits: u32, signed: bool) -> Node {
        match self.steps[node as usize] {
            Step::Constant(number) if number < 1 << (bits - 1) => node,
            Step::Wrap(_, same, is_signed) if (same, is_signed) == (bits, signed) => node,
            Step::Wrap(inner, same, _) if same == bits => self.add(Step::Wrap(inner, bits, signed)),
            _ => self.add(Step::Wrap(node, bits, signed)),
        }
    }

    pub(crate) fn is_not_negative(&mut self, node: Node) -> Claim {
        Claim { below: self.constant(-1), above: node }
    }

    /// That a step has only signed numbers of this many bits.
    pub(crate) fn fits(&mut self, node: Node, bits: u32) -> [Claim; 2] {
        let [least, most] = [i64::MIN, i64::MAX].map(|end| self.constant(end >> (64 - bits)));
        [
            Claim { below: self.plus(least, -1), above: node },
            Claim { below: node, above: self.plus(most, 1) },
        ]
    }

    /// Whether real launches can be expected to bear out all of `claims`. If both sides of one vary,
    /// they probably do so together, which ranges cannot show.
    pub(super) fn are_likely(&self, claims: &[Claim]) -> bool {
        let is_likely = |&it: &Claim| {
            let is_shaky = self.tried.varies(it.below) && self.tried.varies(it.above);
            self.tried.bear_out(it) && (self.trial.launches == Launches::All || !is_shaky)
        };
        claims.iter().all(is_likely)
    }

    /// Adds all of `claims`, if they are likely to hold.
    #[must_use]
    pub(crate) fn try_claim(&mut self, claims: &[Claim]) -> bool {
        let are_likely = self.are_likely(claims);
        claims.iter().filter(|_| are_likely).for_each(|&it| self.claim(it));
        are_likely
    }

    pub(crate) fn claim(&mut self, claim: Claim) {
        if !self.claims.contains(&claim) {
            self.claims.push(claim);
        }
    }

    /// The claims, with only the steps that they need.
    pub(crate) fn finish(mut self) -> Premise {
        let mut is_needed = vec![false; self.steps.len()];
        self.claims.iter_mut().flat_map(sides).for_each(|it| is_needed[*it as usize] = true);
        for (place, step) in self.steps.iter_mut().enumerate().rev() {
            if is_needed[place] {
                inputs(step).into_iter().for_each(|it| is_needed[*it as usize] = true);
            }
        }
        let (mut steps, mut moved) = (Vec::new(), Vec::new());
        for (mut step, is_needed) in self.steps.into_iter().zip(is_needed) {
            inputs(&mut step).into_iter().for_each(|it| *it = moved[*it as usize]);
            moved.push(steps.len() as Node);
            steps.extend(is_needed.then_some(step));
        }
        self.claims.iter_mut().flat_map(sides).for_each(|it| *it = moved[*it as usize]);
        Premise { steps, claims: self.claims }
    }
}

/// By a number that is no constant, with or without a check.
fn multiplies(instruction: Value<'_>) -> bool {
    let is_checked =
        super::checked_operation(instruction).is_some_and(|it| it.0 == Operation::Multiply);
    (instruction.is(Opcode::Mul) || is_checked) && !instruction.operand(1).is_constant()
}

fn sides(claim: &mut Claim) -> [&mut Node; 2] {
    [&mut claim.below, &mut claim.above]
}

fn inputs(step: &mut Step) -> Vec<&mut Node> {
    match step {
        Step::Apply(_, left, right) => vec![left, right],
        Step::Wrap(inner, ..) => vec![inner],
        Step::Choose(claim, then, otherwise) => {
            sides(claim).into_iter().chain([then, otherwise]).collect()
        }
        _ => Vec::new(),
    }
}
