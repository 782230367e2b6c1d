//! How large a kernel's integers can be, as steps that the launcher works out from its arguments and
//! its grid. The range of a value is of its signed meaning, and holds unless the value is poison.

mod conditions;
mod draft;
mod guards;
mod phis;

use std::collections::{HashMap, HashSet};

use warpway_image::{Operation, Step};
use warpway_llvm::{Block, Layout, Opcode, Ordering, Place, Predicate, TypeKind, Value};

use super::addresses::split;
use super::effects::intrinsic_name;
use crate::ir::Builtin;
pub(crate) use draft::{Draft, Launches, Node};
use guards::Guard;
pub(crate) use guards::{At, Guards, comparison, swapped};

/// Past so many questions, or so deep in one, any number is the answer.
const MOST_QUESTIONS: u32 = 20_000;
const DEEPEST: u32 = 48;

pub(crate) struct Ranges<'m> {
    pub(crate) draft: Draft,
    kernel: Value<'m>,
    layout: Layout,
    guards: Guards<'m>,
    /// Blocks whose branch is claimed to go one way, and so tells nothing new.
    settled: HashSet<Block<'m>>,
    known: HashMap<(Value<'m>, At<'m>), Node>,
    phis: HashMap<Value<'m>, Node>,
    /// Whether a test of a quotient has told something about what was divided.
    pub(crate) has_bounded_dividend: bool,
    questions: u32,
    depth: u32,
}

/// The bits of an integer that has a range.
pub(crate) fn bits_of(value: Value<'_>) -> Option<u32> {
    match value.ty().kind() {
        TypeKind::Int(bits @ ..=64) => Some(bits),
        _ => None,
    }
}

impl<'m> Ranges<'m> {
    pub(crate) fn of(kernel: Value<'m>, launches: Launches) -> Ranges<'m> {
        let (draft, layout, guards) =
            (Draft::new(kernel, launches), kernel.module().layout(), Guards::of(kernel));
        let (settled, known, phis, has_bounded_dividend, questions, depth) = Default::default();
        Ranges {
            draft,
            kernel,
            layout,
            guards,
            settled,
            known,
            phis,
            has_bounded_dividend,
            questions,
            depth,
        }
    }

    /// The range of `value` at a place that its definition dominates.
    pub(crate) fn at(&mut self, value: Value<'m>, at: At<'m>) -> Node {
        let bits = bits_of(value).expect("only integers of up to 64 bits are asked about");
        if let Some(node) = self.fixed(value, bits).or(self.known.get(&(value, at)).copied()) {
            return node;
        }
        if self.questions >= MOST_QUESTIONS || self.depth >= DEEPEST {
            return self.draft.add(Step::Any(bits));
        }
        (self.questions, self.depth) = (self.questions + 1, self.depth + 1);
        let mut node = match self.compute(value, at) {
            Some(exact) => self.draft.wrap(exact, bits, true),
            None => self.draft.add(Step::Any(bits)),
        };
        for guard in self.guards.about(value, at) {
            if !self.settled.contains(&guard.from) {
                node = self.narrow(node, bits, guard);
            }
        }
        node = self.narrow_dividend(node, value, at);
        self.depth -= 1;
        self.known.insert((value, at), node);
        node
    }

    /// The same, for one of its two meanings.
    fn read_as(&mut self, value: Value<'m>, at: At<'m>, signed: bool) -> Node {
        let node = self.at(value, at);
        if signed { node } else { self.draft.wrap(node, bits_of(value).unwrap_or(64), false) }
    }

    /// A constant, or a part of an argument.
    fn fixed(&mut self, value: Value<'m>, bits: u32) -> Option<Node> {
        if let Some(number) = value.as_i64() {
            return Some(self.draft.constant(number));
        }
        let (number, offset) = self.argument(value).filter(|_| bits.is_multiple_of(8))?;
        let bytes = self.draft.add(Step::Argument(number, offset, bits / 8));
        Some(self.draft.wrap(bytes, bits, true))
    }

    /// The parameter that `value` is, or is loaded from, and the offset in it.
    pub(crate) fn argument(&self, value: Value<'m>) -> Option<(u32, u32)> {
        let number = |it| self.kernel.parameters().iter().position(|&own| own == it);
        if !value.is(Opcode::Load) {
            return Some((number(value)? as u32, 0));
        }
        let (base, offset) = split(&self.layout, value.operand(0));
        let number = number(base)? as u32;
        let is_constant = self.kernel.byval_type(Place::Parameter(number)).is_some()
            && self.kernel.has_attribute(Place::Parameter(number), "readonly")
            && value.ordering() == Ordering::NotAtomic
            && !value.is_volatile();
        is_constant.then_some((number, offset.try_into().ok()?))
    }

    /// What an instruction gives before it wraps.
    fn compute(&mut self, value: Value<'m>, at: At<'m>) -> Option<Node> {
        use Operation::*;
        let first = || Some(value.operand(0)).filter(|&it| bits_of(it).is_some());
        let (operation, signed) = match value.opcode()? {
            Opcode::Phi => return Some(self.phi(value)),
            Opcode::Call => return self.call(value, at),
            Opcode::Trunc | Opcode::SExt => return Some(self.at(first()?, at)),
            Opcode::ZExt => return Some(self.read_as(first()?, at, false)),
            // Anything else might be poison, and then comes out as any number.
            Opcode::Freeze => return self.fixed(first()?, bits_of(value)?),
            Opcode::Select => {
                let [then, otherwise] = [1, 2].map(|index| self.at(value.operand(index), at));
                return Some(self.draft.apply(Hull, then, otherwise));
            }
            Opcode::ExtractValue if value.indices() == [0] => {
                let (operation, _) = checked_operation(value.operand(0))?;
                return Some(self.binary(operation, value.operand(0), at, true));
            }
            Opcode::Xor if value.operand(1).as_i64() == Some(-1) => {
                let [left, right] = [1, 0].map(|index| self.at(value.operand(index), at));
                return Some(self.draft.apply(Subtract, left, right));
            }
            Opcode::Add => (Add, true),
            Opcode::Or if value.is_disjoint() => (Add, true),
            Opcode::Sub => (Subtract, true),
            Opcode::Mul => (Multiply, true),
            Opcode::Shl => (ShiftLeft, true),
            Opcode::AShr => (ShiftRight, true),
            Opcode::LShr => (ShiftRight, false),
            Opcode::SDiv => (Divide, true),
            Opcode::UDiv => (Divide, false),
            Opcode::SRem => (Remainder, true),
            Opcode::URem => (Remainder, false),
            Opcode::And => (And, false),
            Opcode::Or | Opcode::Xor => (Or, false),
            _ => return None,
        };
        Some(self.binary(operation, value, at, signed))
    }

    fn binary(&mut self, operation: Operation, of: Value<'m>, at: At<'m>, signed: bool) -> Node {
        let [left, right] = [0, 1].map(|index| self.read_as(of.operand(index), at, signed));
        self.draft.apply(operation, left, right)
    }

    fn call(&mut self, call: Value<'m>, at: At<'m>) -> Option<Node> {
        let Some(intrinsic) = intrinsic_name(call) else { return self.position(call) };
        let zero = self.draft.constant(0);
        Some(match intrinsic.rsplit_once('.')?.0 {
            "umin" => self.binary(Operation::Min, call, at, false),
            "smin" => self.binary(Operation::Min, call, at, true),
            "umax" => self.binary(Operation::Max, call, at, false),
            "smax" => self.binary(Operation::Max, call, at, true),
            "usub.sat" => {
                let difference = self.binary(Operation::Subtract, call, at, false);
                self.draft.apply(Operation::Max, difference, zero)
            }
            "ctpop" | "ctlz" | "cttz" => {
                let bits = self.draft.constant(bits_of(call)?.into());
                self.draft.apply(Operation::Hull, zero, bits)
            }
            _ => return None,
        })
    }

    fn position(&mut self, call: Value<'m>) -> Option<Node> {
        let (builtin, dimension) = position(call)?;
        let [size, count] =
            [Step::GroupSize, Step::GroupCount].map(|step| self.draft.add(step(dimension)));
        let end = match builtin {
            Builtin::GroupSize => return Some(size),
            Builtin::GroupCount => return Some(count),
            Builtin::LocalId => size,
            Builtin::GroupId => count,
            _ => self.draft.apply(Operation::Multiply, size, count),
        };
        let (first, last) = (self.draft.constant(0), self.draft.plus(end, -1));
        Some(self.draft.apply(Operation::Hull, first, last))
    }

    /// The part of `node` whose quotients pass their guards, as where `row / height` is not the last plane.
    fn narrow_dividend(&mut self, mut node: Node, value: Value<'m>, at: At<'m>) -> Node {
        let divisions =
            value.users().into_iter().filter(|it| it.is(Opcode::UDiv) && it.operand(0) == value);
        for (division, bits) in divisions.filter_map(|it| Some((it, bits_of(it)?))) {
            for guard in self.guards.about(division, at) {
                if self.settled.contains(&guard.from) {
                    continue;
                }
                let divisor = self.read_as(division.operand(1), At(guard.from, None), false);
                let dividend = self.draft.wrap(node, bits, false);
                let quotient = self.draft.apply(Operation::Divide, dividend, divisor);
                let quotient = self.draft.wrap(quotient, bits, true);
                let (quotient, draft) = (self.narrow(quotient, bits, guard), &mut self.draft);
                let quotient = draft.wrap(quotient, bits, false);
                let (least, rest) =
                    (draft.apply(Operation::Multiply, quotient, divisor), draft.plus(divisor, -1));
                let most = draft.apply(Operation::Add, least, rest);
                let possible = draft.apply(Operation::Hull, least, most);
                let passed = draft.meet(dividend, possible);
                let passed = draft.wrap(passed, bits, true);
                (node, self.has_bounded_dividend) = (draft.meet(node, passed), true);
            }
        }
        node
    }

    /// The part of `node` that passes a guard.
    fn narrow(&mut self, node: Node, bits: u32, guard: Guard<'m>) -> Node {
        use Predicate::*;
        let signed = !matches!(guard.predicate, Ult | Ule | Ugt | Uge);
        let other = self.read_as(guard.other, At(guard.from, None), signed);
        let draft = &mut self.draft;
        let tested = draft.plus(node, guard.offset);
        let tested = if tested == node && signed { node } else { draft.wrap(tested, bits, signed) };
        let (operation, nudge) = match guard.predicate {
            Ult | Slt => (Some(Operation::AtMost), -1),
            Ule | Sle => (Some(Operation::AtMost), 0),
            Ugt | Sgt => (Some(Operation::AtLeast), 1),
            Uge | Sge => (Some(Operation::AtLeast), 0),
            Ne => (Some(Operation::Except), 0),
            _ => (None, 0),
        };
        let bound = draft.plus(other, nudge);
        let passed = match operation {
            Some(operation) => draft.apply(operation, tested, bound),
            None => draft.meet(tested, bound),
        };
        if tested == node {
            return passed;
        }
        let before = draft.plus(passed, guard.offset.wrapping_neg());
        let before = draft.wrap(before, bits, true);
        draft.meet(node, before)
    }
}

/// What a call asks about the grid, and its dimension.
pub(crate) fn position(call: Value<'_>) -> Option<(Builtin, u32)> {
    let builtin =
        Builtin::called_by(call).filter(|it| it.is_position() && call.callee().is_declaration())?;
    let dimension = call.arguments().first()?.as_u64().filter(|&it| it < 3)?;
    (bits_of(call) == Some(64)).then_some((builtin, dimension as u32))
}

/// For a call that also says whether it has overflowed: its operation, and whether it is signed.
fn checked_operation(call: Value<'_>) -> Option<(Operation, bool)> {
    let name = intrinsic_name(call)?;
    let (kind, _) = name.split_once(".with.overflow.")?;
    let operation = match &kind[1..] {
        "add" => Operation::Add,
        "sub" => Operation::Subtract,
        _ => Operation::Multiply,
    };
    bits_of(call.operand(0)).map(|_| (operation, kind.starts_with('s')))
}
