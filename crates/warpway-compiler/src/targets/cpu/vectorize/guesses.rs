//! What holds for nearly all runs of neighbouring items, and the checks that it holds for this one.
//!
//! `i / width` is the same for all lanes and `i % width` counts up with them, unless a row ends
//! among them. `min(i + 1, last)` counts up too, and all lanes agree about `i < len`. Taking that
//! for granted keeps addresses contiguous and masks full. Each check looks at the first and the last
//! lane alone, and gives up if it fails.

use std::collections::{HashMap, HashSet};

use warpway_llvm::{Opcode, Predicate, Value};

use super::divergence::Lanes;
use super::graph::Graph;
use super::shapes::{Plan, Shape, UNIFORM, bits, gives_up};
use super::widen::Widener;
use crate::analysis::effects::{intrinsic_name, is_hint};
use crate::ir::Arithmetic;

/// A constant period must span this many lanes for a guess to be right often enough.
const LONG: u64 = 128;
const MOST_LANES: u64 = 16;
/// A function without loops and with more instructions than this gains more from masks than from a
/// guess about a border, at which it would run as scalar code.
const LIGHT: usize = 160;

#[derive(Clone, Copy)]
pub(super) enum Guess {
    /// The operand does not wrap between the lanes.
    Extension { signed: bool },
    /// The lanes lie in one period of a division, a remainder, a shift or a mask.
    Period,
    /// No lane is held back by a minimum, a maximum or a saturating subtraction.
    Unclamped,
    /// Every lane is held back by a minimum.
    Clamped,
    /// A product's uniform factor is 1.
    UnitStride,
    /// A comparison gives the same in all lanes; if anything else gives up, this.
    Agreement(Option<bool>),
}

/// How much is guessed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Daring {
    /// Nothing that fails at the borders of a row.
    Careful,
    Usual,
    /// Also that a stride which only the launch knows is 1, and that an item's share of a buffer is whole.
    Bold,
}

pub(super) struct Advice<'m> {
    daring: Daring,
    /// The conditions that lead to giving up unless they have this value.
    wanted: HashMap<Value<'m>, bool>,
    /// Those that decide whether an item has anything to do.
    guarding: HashSet<Value<'m>>,
    is_light: bool,
    /// Whether a run of lanes usually starts at a multiple of [`MOST_LANES`].
    is_aligned: bool,
}

impl<'m> Advice<'m> {
    pub(super) fn of(graph: &Graph<'m>, row: Option<u64>, daring: Daring) -> Advice<'m> {
        let has_short_rows = row.is_some_and(|row| row < LONG);
        let is_aligned = row.is_none_or(|row| row % MOST_LANES == 0);
        let size: usize = graph.blocks.iter().map(|block| block.instructions().len()).sum();
        let is_light = graph.loops.is_empty() && size <= LIGHT && !has_short_rows;
        let mut advice = Advice {
            daring,
            wanted: HashMap::new(),
            guarding: HashSet::new(),
            is_light,
            is_aligned,
        };
        for (number, block) in graph.blocks.iter().enumerate() {
            let targets = block.successors();
            let returns =
                |it: &warpway_llvm::Block<'m>| it.first().is_some_and(|it| it.is(Opcode::Ret));
            let mut conditions = Vec::new();
            if let Some(stays) = graph.staying_condition(number).filter(|_| gives_up(graph, number))
            {
                implied(block.terminator().operand(0), stays, &mut conditions);
                advice.wanted.extend(conditions);
            } else if let [then, otherwise] = &targets[..]
                && (returns(then) || returns(otherwise))
                && !has_short_rows
            {
                implied(block.terminator().operand(0), returns(otherwise), &mut conditions);
                advice.guarding.extend(conditions.into_iter().map(|(condition, _)| condition));
            }
        }
        // A condition that is also tested elsewhere may well be false there.
        advice
            .wanted
            .retain(|condition, _| condition.is_instruction() && feeds_one_branch(*condition));
        advice
    }

    /// A better shape than `Varying` for an instruction of the block `block`, and what it rests on.
    pub(super) fn guess(
        &self,
        plan: &Plan<'m>,
        instruction: Value<'m>,
        block: usize,
    ) -> Option<(Shape, Guess)> {
        use Opcode::{AShr, And, Call, ICmp, LShr, SDiv, SExt, SRem, UDiv, URem, ZExt};
        if self.daring == Daring::Bold
            && let Some(index) = plan.scaled_index(instruction)
        {
            return Some((plan.shape(index), Guess::UnitStride));
        }
        let opcode = instruction.opcode().filter(|it| {
            matches!(it, AShr | And | Call | ICmp | LShr | SDiv | SExt | SRem | UDiv | URem | ZExt)
        })?;
        let (width, _) =
            (bits(instruction.operands().next()?).filter(|&it| it >= 32)?, bits(instruction)?);
        let small =
            |value| plan.stride_of(value).filter(|it| it.unsigned_abs() < 1 << (width - 12));
        let stride = small(instruction.operand(0))?;
        if matches!(opcode, ZExt | SExt) {
            return Some((Shape::Linear(stride), Guess::Extension { signed: opcode == SExt }));
        }
        // Within a loop, a border is met in some round by nearly every run of lanes.
        let is_once = plan.graph.loops_around(block).next().is_none();
        let right =
            instruction.operands().nth(1).filter(|it| it.ty() == instruction.operand(0).ty())?;
        let other = small(right)?;
        // Lanes that start at a multiple of their span never cross a multiple of a longer period.
        let span = MOST_LANES * stride.unsigned_abs();
        let is_tiled = |period: u64| {
            self.is_aligned
                && stride > 0
                && span.is_power_of_two()
                && period.is_multiple_of(span)
                && period > 0
                && low_zeros(instruction.operand(0), &mut vec![instruction]) >= span.ilog2()
        };
        let is_long = |period: u64| {
            period / LONG >= stride.unsigned_abs() && (is_once || period >> 32 != 0)
                || is_tiled(period)
        };
        let shape = match (opcode, right.as_u64()) {
            _ if is_only_assumed(instruction) => return None,
            (ICmp, _) => {
                let wanted = self.wanted.get(&instruction).copied();
                let is_likely = match is_once {
                    // A constant or an equality mostly marks a border of each row, and not an end.
                    true if self.daring == Daring::Careful => {
                        wanted.is_some() && plan.divergence.lanes[block] == Lanes::All
                            || self.guarding.contains(&instruction)
                    }
                    true => {
                        wanted.is_some()
                            || self.is_light
                            || self.guarding.contains(&instruction)
                            || !is_equality(instruction) && !right.is_constant()
                    }
                    // Lanes that have left may be far out of bounds.
                    false => wanted.is_some() && plan.divergence.lanes[block] == Lanes::All,
                };
                return is_likely.then_some((UNIFORM, Guess::Agreement(wanted)));
            }
            (Call, _) => {
                let name = intrinsic_name(instruction)
                    .filter(|_| is_once && self.daring != Daring::Careful)?;
                if self.daring == Daring::Bold
                    && name.starts_with("umin.")
                    && stride + other < 0
                    && (stride == 0 || other == 0)
                {
                    return Some((UNIFORM, Guess::Clamped));
                }
                let is_choice =
                    ["umin.", "umax.", "smin.", "smax."].iter().any(|it| name.starts_with(it));
                let is_clamp = is_choice && (stride == 0 || other == 0)
                    || name.starts_with("usub.sat.") && other == 0;
                let is_tight =
                    name[1..].starts_with("min") && right.as_u64().is_some_and(|it| it < LONG * 8);
                return (is_clamp && !is_tight)
                    .then_some((Shape::Linear(stride + other), Guess::Unclamped));
            }
            _ if other != 0 => return None,
            (UDiv | SDiv, period) if period.map_or(is_once, is_long) => UNIFORM,
            (URem | SRem, period) if period.map_or(is_once, is_long) => Shape::Linear(stride),
            (LShr | AShr, Some(by)) if by < width.into() && is_long(1 << by) => UNIFORM,
            (And, Some(mask)) if mask.wrapping_add(1).is_power_of_two() && is_long(mask + 1) => {
                Shape::Linear(stride)
            }
            // LLVM spells the extension of a narrow copy as two shifts.
            (LShr | AShr, Some(by)) if by < width.into() && stride % (1 << by) == 0 => {
                let guess = Guess::Extension { signed: opcode == AShr };
                return Some((Shape::Linear(stride >> by), guess));
            }
            _ => return None,
        };
        Some((shape, Guess::Period))
    }
}

impl<'m> Plan<'m> {
    /// The index, if this multiplies one that counts up with the lanes by a uniform factor that is not known.
    fn scaled_index(&self, product: Value<'m>) -> Option<Value<'m>> {
        let [left, right] =
            product.is(Opcode::Mul).then(|| [0, 1].map(|index| product.operand(index)))?;
        let (index, factor) =
            if self.shape(left) == UNIFORM { (right, left) } else { (left, right) };
        (self.stride_of(index) == Some(1) && self.shape(factor) == UNIFORM && !factor.is_constant())
            .then_some(index)
    }

    pub(super) fn has_unknown_stride(&self) -> bool {
        self.graph
            .blocks
            .iter()
            .flat_map(|it| it.instructions())
            .any(|it| self.scaled_index(it).is_some())
    }

    /// Whether it is code without loops, whose guesses would fail at both ends of each row.
    pub(super) fn guesses_about_borders(&self) -> bool {
        let is_about_border = |(&it, guess): (&Value<'m>, &Guess)| {
            matches!(guess, Guess::Agreement(None)) && is_equality(it)
        };
        self.graph.loops.is_empty() && self.guesses.iter().any(is_about_border)
    }
}

/// How many low bits of a value are likely to be zeros in the first lane. `path` leads to it from an instruction.
fn low_zeros<'m>(value: Value<'m>, path: &mut Vec<Value<'m>>) -> u32 {
    use Opcode::{Add, And, Freeze, Mul, Or, Phi, SExt, Shl, Sub, Trunc, ZExt};
    if let Some(number) = value.as_u64() {
        return number.trailing_zeros();
    } else if path.contains(&value) {
        return 64;
    } else if !value.is_instruction() || path.len() > 8 {
        let is_position = path[0].parent().parameters()[0] == value;
        return if is_position { MOST_LANES.ilog2() } else { 0 };
    }
    path.push(value);
    let mut of = |index| low_zeros(value.operand(index), path);
    let zeros = match value.opcode() {
        Some(Add | Sub | Or) => of(0).min(of(1)),
        Some(Phi) if value.operands().count() == 2 => of(0).min(of(1)),
        Some(And) => of(0).max(of(1)),
        Some(Mul) => of(0) + of(1),
        Some(Shl) => of(0) + value.operand(1).as_u64().map_or(0, |by| by.min(64) as u32),
        Some(Freeze | SExt | Trunc | ZExt) => of(0),
        _ => 0,
    };
    path.pop();
    zeros.min(64)
}

/// Hints are dropped, so such a comparison costs nothing, and needs no guess.
pub(super) fn is_only_assumed(instruction: Value<'_>) -> bool {
    instruction.is(Opcode::ICmp) && instruction.users().into_iter().all(is_hint)
}

pub(super) fn is_equality(compare: Value<'_>) -> bool {
    matches!(compare.predicate(), Predicate::Eq | Predicate::Ne)
}

/// Adds the conditions whose values follow from `condition` being `value`.
fn implied<'m>(condition: Value<'m>, value: bool, found: &mut Vec<(Value<'m>, bool)>) {
    let is = |index, constant: bool| condition.operand(index).as_u64() == Some(constant.into());
    let parts: &[u32] = match (condition.opcode(), value) {
        (Some(Opcode::And), true) | (Some(Opcode::Or), false) => &[0, 1],
        (Some(Opcode::Select), true) if is(2, false) => &[0, 1],
        (Some(Opcode::Select), false) if is(1, true) => &[0, 2],
        (Some(Opcode::Freeze), _) => &[0],
        (Some(Opcode::Xor), _) if is(1, true) => {
            return implied(condition.operand(0), !value, found);
        }
        _ => return found.push((condition, value)),
    };
    if found.len() < 64 {
        parts.iter().for_each(|&index| implied(condition.operand(index), value, found));
    }
}

/// Whether the condition's only use is a branch that comes right after it.
fn feeds_one_branch(condition: Value<'_>) -> bool {
    matches!(condition.users()[..], [user] if user.block() == condition.block() && !user.is(Opcode::Phi)
        && (user.is(Opcode::Br) || feeds_one_branch(user)))
}

impl<'m> Widener<'_, 'm> {
    /// Checks a guess, and returns the instruction's value in the first lane.
    pub(super) fn guessed(&mut self, instruction: Value<'m>, guess: Guess) -> Value<'m> {
        use Opcode::{AShr, And, LShr, SDiv, SRem, UDiv, URem};
        let (opcode, left) = (instruction.opcode(), instruction.operand(0));
        match guess {
            Guess::Extension { signed } => drop(self.ends(left, signed)),
            Guess::Period if matches!(opcode, Some(UDiv | URem | SDiv | SRem)) => {
                return self.divided(instruction);
            }
            Guess::Period => {
                let ([low, high], right) =
                    (self.ends(left, opcode == Some(AShr)), instruction.operand(1));
                let period = |end| match opcode {
                    Some(And) => self.builder.or(end, right),
                    _ => self.builder.binary(LShr, end, right),
                };
                self.require(self.builder.equal(period(low), period(high)));
            }
            Guess::Clamped => {
                let (moving, bound) = self.moving_and_uniform(instruction);
                let ([low, _], bound) = (self.ends(moving, false), self.scalar(bound));
                self.require(self.builder.compare(Predicate::Uge, low, bound));
                return bound;
            }
            Guess::UnitStride => {
                let (index, factor) = self.moving_and_uniform(instruction);
                self.require(self.builder.equal(self.scalar(factor), factor.ty().constant(1)));
                return self.scalar(index);
            }
            Guess::Unclamped => return self.unclamped(instruction),
            Guess::Agreement(wanted) => return self.agreed(instruction, wanted),
        }
        self.for_first_lane(instruction)
    }

    /// A linear value as a number in the first lane, and how far the last lane is from it.
    pub(super) fn span(&self, value: Value<'m>) -> (Value<'m>, i64) {
        let first = self.builder.freeze(self.scalar(value));
        let first = match first.ty().is_pointer() {
            true => self.builder.cast(Opcode::PtrToInt, first, self.module.int(64)),
            false => first,
        };
        (first, self.plan.stride_of(value).unwrap_or(0) * i64::from(self.lanes - 1))
    }

    /// The least and the greatest of the lanes of a linear value, which is checked not to wrap.
    fn ends(&mut self, value: Value<'m>, signed: bool) -> [Value<'m>; 2] {
        let (first, span) = self.span(value);
        let last = self.builder.add(first, first.ty().constant(span as u64));
        let [low, high] = if span < 0 { [last, first] } else { [first, last] };
        if span != 0 {
            let less = if signed { Predicate::Slt } else { Predicate::Ult };
            self.require(self.builder.compare(less, low, high));
        }
        [low, high]
    }

    fn moving_and_uniform(&self, instruction: Value<'m>) -> (Value<'m>, Value<'m>) {
        let (left, right) = (instruction.operand(0), instruction.operand(1));
        if self.plan.shape(left) == UNIFORM { (right, left) } else { (left, right) }
    }

    fn divided(&mut self, instruction: Value<'m>) -> Value<'m> {
        use Opcode::{SDiv, SRem, Sub, UDiv, URem};
        let (first, span) = self.span(instruction.operand(0));
        let (divisor, ty) = (self.builder.freeze(self.scalar(instruction.operand(1))), first.ty());
        let [low, high] = self.ends(instruction.operand(0), false);
        if instruction.is(SDiv) || instruction.is(SRem) {
            // A lane that does not run must not overflow the division.
            let signs = self.builder.or(high, divisor);
            self.require(self.builder.compare(Predicate::Sge, signs, ty.zero()));
        }
        let (quotient, rest) = [UDiv, URem].map(|it| self.builder.binary(it, low, divisor)).into();
        let room = self.builder.binary(Sub, divisor, rest);
        self.require(self.builder.compare(Predicate::Ugt, room, ty.constant(span.unsigned_abs())));
        match instruction.is(UDiv) || instruction.is(SDiv) {
            true => quotient,
            false => self.builder.add(rest, ty.constant(span.min(0).unsigned_abs())),
        }
    }

    fn unclamped(&mut self, instruction: Value<'m>) -> Value<'m> {
        use Predicate::{Sge, Sle, Uge, Ule};
        let name = intrinsic_name(instruction).unwrap_or_default();
        let (moving, bound) = self.moving_and_uniform(instruction);
        let ([low, high], bound) = (self.ends(moving, name.starts_with('s')), self.scalar(bound));
        let (predicate, end) = match &name[..4] {
            "umin" => (Ule, high),
            "smin" => (Sle, high),
            "smax" => (Sge, low),
            _ => (Uge, low),
        };
        self.require(self.builder.compare(predicate, end, bound));
        match name.starts_with("usub") {
            true => self.builder.sub(self.scalar(moving), bound),
            false => self.scalar(moving),
        }
    }

    fn agreed(&mut self, compare: Value<'m>, wanted: Option<bool>) -> Value<'m> {
        use Predicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let (predicate, sides) = (compare.predicate(), [0, 1].map(|index| compare.operand(index)));
        let [(left, left_span), (right, right_span)] = sides.map(|side| self.span(side));
        let number = |value: i64| left.ty().constant(value as u64);
        if matches!(predicate, Eq | Ne) {
            // The difference steps through a short range, which must not hold zero.
            let span = left_span - right_span;
            let (from, to) = if span < 0 { (right, left) } else { (left, right) };
            let distance = self.builder.sub(to, from);
            self.require(self.builder.compare(Ugt, distance, number(span.abs())));
            return self.module.bool(predicate == Ne);
        }
        // The check of an index costs one comparison, with a limit that no loop computes again.
        let index = match predicate {
            Ult | Uge if right_span == 0 && left_span > 0 => Some((left, left_span, right)),
            Ugt | Ule if left_span == 0 && right_span > 0 => Some((right, right_span, left)),
            _ => None,
        };
        let if_within = matches!(predicate, Ult | Ugt);
        if let Some((first, span, length)) = index.filter(|_| wanted != Some(!if_within)) {
            let limit = self.builder.intrinsic("usub.sat", &[length, number(span)]);
            let within = self.builder.compare(Ult, first, limit);
            if wanted.is_some() {
                self.require(within);
                return self.module.bool(if_within);
            }
            // The lanes also agree if the first is past the end, and none wraps round.
            let past = self.builder.compare(Uge, first, length);
            let beyond = self.builder.and(past, self.builder.compare(Ult, first, number(-span)));
            self.require(self.builder.or(within, beyond));
            return self.builder.equal(within, self.module.bool(if_within));
        }
        // Sides that do not wrap differ by a linear amount, which changes its sign at most once.
        sides
            .into_iter()
            .for_each(|side| _ = self.ends(side, matches!(predicate, Sgt | Sge | Slt | Sle)));
        let at_first = self.builder.compare(predicate, left, right);
        let holds = if right_span == 0 && left_span > 0 {
            // The last number on the near side of the bound is in no lane but perhaps the last.
            let distance = self.builder.sub(right, left);
            let nudge = number(matches!(predicate, Ult | Uge | Slt | Sge).into());
            self.builder.compare(Uge, self.builder.sub(distance, nudge), number(left_span))
        } else {
            let last = |first, span| self.builder.add(first, number(span));
            let (left, right) = (last(left, left_span), last(right, right_span));
            self.builder.compare(Eq, at_first, self.builder.compare(predicate, left, right))
        };
        self.require(holds);
        at_first
    }
}
