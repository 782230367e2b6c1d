//! What must be true of a launch for a [`Shortcut`](crate::Shortcut) to stand in for its kernel.
//!
//! A premise is a straight line of steps, each of which gives a range of integers. Its leaves are a
//! launch's arguments and the positions in its grid. So the compiler only has to say how an index
//! comes about, and the launcher, which has the numbers, finds how large it can be.

use crate::wire::{self, choice, record};

record! {
    /// Ranges, and what must hold between them.
    #[derive(Default)]
    Premise {
        /// Each may name those before it, by their place in this list.
        steps: Vec<Step>,
        /// All must hold.
        claims: Vec<Claim>,
    }

    /// That every number of one step is below every number of another. It holds if either has none.
    #[derive(Copy, Hash)]
    Claim {
        /// The step with the smaller numbers.
        below: u32,
        /// The step with the larger ones.
        above: u32,
    }
}

choice! {
    /// One range of a [`Premise`].
    #[derive(Copy, Hash)]
    Step {
        /// These 64 bits, as a signed number.
        0 => Constant(bits: u64),
        /// Every signed number of this many bits.
        1 => Any(bits: u32),
        /// Up to 8 bytes of an argument, as an unsigned number. Arguments of no size do not count.
        2 => Argument(number: u32, offset: u32, size: u32),
        /// The items of a group along a dimension.
        3 => GroupSize(dimension: u32),
        /// The groups along a dimension.
        4 => GroupCount(dimension: u32),
        /// Exact arithmetic, which does not wrap.
        5 => Apply(operation: Operation, left: u32, right: u32),
        /// The low bits of a step, as a signed or an unsigned number.
        6 => Wrap(step: u32, bits: u32, signed: bool),
        /// One step if a claim holds, and otherwise another.
        7 => Choose(claim: Claim, then: u32, otherwise: u32),
    }

    /// What a [`Step::Apply`] does with two ranges.
    #[derive(Copy, Hash)]
    Operation {
        /// The sums.
        0 => Add,
        /// The differences.
        1 => Subtract,
        /// The products.
        2 => Multiply,
        /// The quotients, rounded towards 0. Anything, unless all divisors are positive.
        3 => Divide,
        /// The remainders of that.
        4 => Remainder,
        /// Shifts by 0 to 63 places.
        5 => ShiftLeft,
        /// Shifts by 0 to 63 places, which keep the sign.
        6 => ShiftRight,
        /// Bitwise and. Anything, if a number is negative.
        7 => And,
        /// Bitwise or, be it inclusive or exclusive. Anything, if a number is negative.
        8 => Or,
        /// The smaller of two.
        9 => Min,
        /// The larger of two.
        10 => Max,
        /// The numbers of both, and those between.
        11 => Hull,
        /// The left numbers that are no larger than some right one.
        12 => AtMost,
        /// The left numbers that are no smaller than some right one.
        13 => AtLeast,
        /// The left numbers, less an end of their range that is the only right one.
        14 => Except,
    }
}

/// What a premise may ask of a launch. `None` stands for any number.
pub trait Facts {
    /// See [`Step::Argument`].
    fn argument(&self, number: u32, offset: u32, size: u32) -> Option<u64>;
    /// See [`Step::GroupSize`].
    fn group_size(&self, dimension: u32) -> Option<u64>;
    /// See [`Step::GroupCount`].
    fn group_count(&self, dimension: u32) -> Option<u64>;
}

impl Premise {
    /// Whether every claim holds for a launch.
    pub fn holds(&self, launch: &impl Facts) -> bool {
        let mut ranges = Ranges(Vec::with_capacity(self.steps.len()));
        self.steps.iter().for_each(|&step| ranges.push(step, launch));
        self.claims.iter().all(|&claim| ranges.bear_out(claim))
    }
}

/// The ranges of a premise's steps so far, for one launch.
#[derive(Default)]
pub struct Ranges(Vec<Range>);

impl Ranges {
    /// Works out the next step.
    pub fn push(&mut self, step: Step, launch: &impl Facts) {
        let given = |number: Option<u64>| number.map_or(ALL, |it| Range::only(it.into()));
        let range = match step {
            Step::Constant(bits) => Range::only((bits as i64).into()),
            Step::Any(bits) => ALL.wrap(bits, true),
            Step::Argument(number, offset, size) => given(launch.argument(number, offset, size)),
            Step::GroupSize(dimension) => given(launch.group_size(dimension)),
            Step::GroupCount(dimension) => given(launch.group_count(dimension)),
            Step::Apply(operation, left, right) => self.get(left).apply(operation, self.get(right)),
            Step::Wrap(step, bits, signed) => self.get(step).wrap(bits, signed),
            Step::Choose(claim, then, otherwise) => {
                self.get(if self.bear_out(claim) { then } else { otherwise })
            }
        };
        self.0.push(range);
    }

    /// Whether a claim holds.
    pub fn bear_out(&self, claim: Claim) -> bool {
        let (below, above) = (self.get(claim.below), self.get(claim.above));
        below.is_empty() || above.is_empty() || below.high < above.low
    }

    /// Whether a step has more than one number.
    pub fn varies(&self, step: u32) -> bool {
        self.get(step).low < self.get(step).high
    }

    fn get(&self, step: u32) -> Range {
        self.0.get(step as usize).copied().unwrap_or(ALL)
    }
}

/// The numbers from `low` to `high`.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Range {
    low: i128,
    high: i128,
}

/// No range goes past these ends, and one that would becomes this.
const ALL: Range = Range { low: -(1 << 100), high: 1 << 100 };

impl Range {
    fn only(number: i128) -> Range {
        Range { low: number, high: number }
    }

    fn is_empty(self) -> bool {
        self.low > self.high
    }

    fn wrap(self, bits: u32, signed: bool) -> Range {
        let count = 1i128 << bits.clamp(1, 64);
        let low = if signed { -count / 2 } else { 0 };
        let shift = (self.low - low) & -count;
        match self.high - shift < low + count {
            _ if self.is_empty() => self,
            true => Range { low: self.low - shift, high: self.high - shift },
            false => Range { low, high: low + count - 1 },
        }
    }

    fn apply(self, operation: Operation, other: Range) -> Range {
        let (a, b) = (self, other);
        let corners = |of: fn(i128, i128) -> i128| {
            let all = [of(a.low, b.low), of(a.low, b.high), of(a.high, b.low), of(a.high, b.high)];
            (all.into_iter().fold(all[0], i128::min), all.into_iter().fold(all[0], i128::max))
        };
        let are_single = a.low == a.high && b.low == b.high;
        let (low, high) = match operation {
            Operation::Hull if a.is_empty() => return b,
            Operation::Hull if b.is_empty() => return a,
            _ if a.is_empty() || b.is_empty() => (1, 0),
            // It stands for numbers past its ends too.
            Operation::AtMost | Operation::AtLeast | Operation::Except if b == ALL => return a,
            _ if a == ALL || b == ALL => return ALL,
            Operation::Add => (a.low + b.low, a.high + b.high),
            Operation::Subtract => (a.low - b.high, a.high - b.low),
            Operation::Multiply => corners(i128::saturating_mul),
            Operation::Divide | Operation::Remainder if b.low < 1 => return ALL,
            Operation::Divide => corners(|a, b| a / b),
            Operation::Remainder if are_single => corners(|a, b| a % b),
            Operation::Remainder if a.low >= 0 && a.high < b.low => return a,
            Operation::Remainder => (a.low.clamp(1 - b.high, 0), a.high.clamp(0, b.high - 1)),
            Operation::ShiftLeft => corners(|a, b| a.saturating_mul(1 << b.clamp(0, 63))),
            Operation::ShiftRight => corners(|a, b| a >> b.clamp(0, 63)),
            Operation::And | Operation::Or if a.low < 0 || b.low < 0 => return ALL,
            Operation::And if are_single => corners(|a, b| a & b),
            Operation::And => (0, a.high.min(b.high)),
            Operation::Or => (0, i128::MAX >> ((a.high | b.high).leading_zeros() - 1)),
            Operation::Min => corners(i128::min),
            Operation::Max => corners(i128::max),
            Operation::Hull => (a.low.min(b.low), a.high.max(b.high)),
            Operation::AtMost => (a.low, a.high.min(b.high)),
            Operation::AtLeast => (a.low.max(b.low), a.high),
            Operation::Except => {
                let is_only = |end| i128::from(b == Range::only(end));
                (a.low + is_only(a.low), a.high - is_only(a.high))
            }
        };
        if low <= ALL.low || high >= ALL.high { ALL } else { Range { low, high } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranges() -> impl Iterator<Item = Range> {
        (-5..=5).flat_map(|low| (low..=6).map(move |high| Range { low, high }))
    }

    fn numbers(range: Range) -> impl Iterator<Item = i128> {
        range.low..=range.high
    }

    /// What an operation may give for two numbers.
    fn results(operation: Operation, a: i128, b: i128) -> Vec<i128> {
        let when = |holds: bool, result: &dyn Fn() -> i128| Vec::from_iter(holds.then(result));
        match operation {
            Operation::Add => vec![a + b],
            Operation::Subtract => vec![a - b],
            Operation::Multiply => vec![a * b],
            Operation::Divide => when(b != 0, &|| a / b),
            Operation::Remainder => when(b != 0, &|| a % b),
            Operation::ShiftLeft => when(b >= 0, &|| a << b),
            Operation::ShiftRight => when(b >= 0, &|| a >> b),
            Operation::And => vec![a & b],
            Operation::Or => vec![a | b, a ^ b],
            Operation::Min => vec![a.min(b)],
            Operation::Max => vec![a.max(b)],
            Operation::Hull => vec![a, b],
            Operation::AtMost => when(a <= b, &|| a),
            Operation::AtLeast => when(a >= b, &|| a),
            Operation::Except => when(a != b, &|| a),
        }
    }

    #[test]
    fn a_range_has_every_result_of_its_operation() {
        let operations: Vec<Operation> =
            (0..=u8::MAX).filter_map(|tag| wire::Wire::read(&mut &[tag][..])).collect();
        assert_eq!(operations.len(), 15);
        for (a, b) in ranges().flat_map(|a| ranges().map(move |b| (a, b))) {
            for &operation in &operations {
                let range = a.apply(operation, b);
                let pairs = numbers(a).flat_map(|a| numbers(b).map(move |b| (a, b)));
                for result in pairs.flat_map(|(a, b)| results(operation, a, b)) {
                    assert!(
                        range.low <= result && result <= range.high,
                        "{a:?} {operation:?} {b:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_wrapped_range_is_the_least_that_has_every_number() {
        for (range, bits, signed) in ranges().flat_map(|it| [(it, 2, true), (it, 3, false)]) {
            let cut = |it: i128| match signed {
                true => it << (128 - bits) >> (128 - bits),
                false => it & ((1 << bits) - 1),
            };
            let (low, high) = (numbers(range).map(cut).min(), numbers(range).map(cut).max());
            assert_eq!(range.wrap(bits, signed), Range { low: low.unwrap(), high: high.unwrap() });
        }
    }

    #[test]
    fn what_grows_too_large_stays_unknown() {
        let large = Range::only(u64::MAX.into());
        let square = large.apply(Operation::Multiply, large);
        assert_eq!(square.apply(Operation::ShiftRight, Range::only(63)), ALL);
        assert_eq!(square.wrap(8, false), Range { low: 0, high: 255 });
    }
}
