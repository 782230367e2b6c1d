//! Has a shortcut compute its indices in 32 bits. A `usize` takes two of a GPU's registers, two to
//! four instructions to add, compare or multiply, and a subroutine to divide.
//!
//! Only what leads to an address is narrowed, and the comparisons and divisions of that. A seed or
//! a hash would fit in few launches, and so only keep the shortcut from running.
//!
//! ```text
//! before:  %at = add i64 %row, %x
//! after:   %narrow = add nsw i32 %row.32, %x.32        ; claimed: all three fit
//!          %at = sext i32 %narrow to i64
//! ```

use std::collections::HashSet;

use warpway_llvm::{Block, Builder, Opcode, Value};

use crate::analysis::effects::intrinsic_name;
use crate::analysis::ranges::{At, Ranges, bits_of, position};
use crate::ir::{Builtin, after_phis};

/// The instructions that `ranges` now claims to fit 32 bits, each with whether it is a load of an
/// argument.
pub(crate) struct NarrowIndices<'m>(Vec<(Value<'m>, bool)>);

impl<'m> NarrowIndices<'m> {
    pub(crate) fn find(blocks: &[Block<'m>], ranges: &mut Ranges<'m>) -> NarrowIndices<'m> {
        let instructions: Vec<_> = blocks.iter().flat_map(|block| block.instructions()).collect();
        let mut untried: HashSet<_> = instructions.iter().copied().collect();
        let addresses = instructions.iter().filter(|it| it.is(Opcode::GetElementPtr));
        let mut pending: Vec<_> = addresses.flat_map(|it| it.operands().skip(1)).collect();
        pending.extend(instructions.iter().filter(|&&it| position(it).is_some()));
        let mut found = Vec::new();
        while let Some(value) = pending.pop() {
            if !untried.remove(&value) || !try_narrow(value, ranges) {
                continue;
            }
            let is_argument = ranges.argument(value).is_some();
            found.push((value, is_argument));
            pending.extend(value.operands());
            let follows = |it: &Value<'_>| {
                [Opcode::ICmp, Opcode::UDiv, Opcode::URem].map(Some).contains(&it.opcode())
            };
            if !is_argument {
                pending.extend(value.users().into_iter().filter(follows));
            }
        }
        NarrowIndices(found)
    }

    /// Only the divisions among them.
    pub(crate) fn find_divisions(
        blocks: &[Block<'m>],
        ranges: &mut Ranges<'m>,
    ) -> NarrowIndices<'m> {
        let divides =
            |it: Value<'_>| (it.is(Opcode::UDiv) || it.is(Opcode::URem)) && bits_of(it) == Some(64);
        let has_any = blocks.iter().flat_map(|block| block.instructions()).any(divides);
        let NarrowIndices(mut found) =
            NarrowIndices::find(if has_any { blocks } else { &[] }, ranges);
        found.retain(|it| divides(it.0));
        NarrowIndices(found)
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn narrow_all(self) {
        for (wide, is_argument) in self.0 {
            let narrow = narrowed(wide, is_argument);
            let builder = Builder::before(after_phis(wide)).located_at(wide);
            wide.replace_with(builder.resize(narrow, wide.ty(), true));
        }
    }
}

/// For a minimum or maximum, the name of its intrinsic for any width.
fn extremum(value: Value<'_>) -> Option<&'static str> {
    let name = intrinsic_name(value)?;
    let all = ["llvm.umin", "llvm.umax", "llvm.smin", "llvm.smax"];
    all.into_iter().find(|it| name.strip_suffix(".i64") == it.strip_prefix("llvm."))
}

/// Claims what it takes to narrow `value`, if that can be done and is likely to hold.
fn try_narrow<'m>(value: Value<'m>, ranges: &mut Ranges<'m>) -> bool {
    use Opcode::{AShr, Add, And, ICmp, LShr, Mul, Or, Phi, Select, Shl, Sub, UDiv, URem, Xor};
    let pair = || vec![value.operand(0), value.operand(1)];
    let is_short_shift = || value.operand(1).as_u64().is_some_and(|places| places < 32);
    // Extending a sign keeps the order of unsigned numbers too, but not their quotients.
    let (mut numbers, are_unsigned) = match value.opcode() {
        Some(Add | Sub | Mul | And | Or | Xor | ICmp) => (pair(), false),
        Some(Shl | AShr) if is_short_shift() => (pair(), false),
        Some(LShr) if is_short_shift() => (pair(), true),
        Some(UDiv | URem) => (pair(), true),
        Some(Phi | Select) => (Vec::new(), false),
        _ if extremum(value).is_some() => (pair(), false),
        _ if position(value).is_some() || ranges.argument(value).is_some() => (Vec::new(), false),
        _ => return false,
    };
    numbers.extend((!value.is(ICmp)).then_some(value));
    if numbers.iter().any(|&it| bits_of(it) != Some(64)) {
        return false;
    }
    let mut claims = Vec::new();
    for number in numbers {
        if let Some(constant) = number.as_i64() {
            if i32::try_from(constant).is_err() || are_unsigned && constant < 0 {
                return false;
            }
            continue;
        }
        let node = ranges.at(number, At(value.block(), None));
        let [above_least, below_most] = ranges.draft.fits(node, 32);
        let lower = if are_unsigned { ranges.draft.is_not_negative(node) } else { above_least };
        claims.extend([lower, below_most]);
    }
    ranges.draft.try_claim(&claims)
}

/// Builds what `wide` computes, from the low halves of its operands.
fn narrowed<'m>(wide: Value<'m>, is_argument: bool) -> Value<'m> {
    let (module, builder) = (wide.module(), Builder::before(wide));
    let word = module.int(32);
    let half = |index| builder.resize(wide.operand(index), word, true);
    let exact = |opcode, left, right| {
        let result = builder.binary(opcode, left, right);
        result.promise_no_signed_wrap();
        result
    };
    if let Some((builtin, _)) = position(wide) {
        let ask = |builtin: Builtin| {
            builder.resize(builtin.call(&builder, &wide.arguments()), word, true)
        };
        if builtin != Builtin::GlobalId {
            return ask(builtin);
        }
        let first = exact(Opcode::Mul, ask(Builtin::GroupId), ask(Builtin::GroupSize));
        return exact(Opcode::Add, first, ask(Builtin::LocalId));
    }
    if let Some(name) = extremum(wide) {
        return builder.call(module.intrinsic(name, &[word]), &[half(0), half(1)]);
    }
    match wide.opcode().expect("it is an instruction") {
        _ if is_argument => builder.load(word, wide.operand(0), wide.align()),
        Opcode::ICmp => builder.compare(wide.predicate(), half(0), half(1)),
        Opcode::Select => builder.select(wide.operand(0), half(1), half(2)),
        Opcode::Phi => {
            let (phi, mut ways) = (builder.phi(word), Vec::<(Block<'m>, Value<'m>)>::new());
            for (value, from) in wide.incoming() {
                // Two edges from one block must bring the very same value.
                let known = ways.iter().find(|it| it.0 == from).map(|it| it.1);
                let cut = || Builder::before(from.terminator()).resize(value, word, true);
                ways.push((from, known.unwrap_or_else(cut)));
            }
            ways.into_iter().for_each(|(from, value)| phi.add_incoming(value, from));
            phi
        }
        Opcode::Or if wide.is_disjoint() => exact(Opcode::Add, half(0), half(1)),
        opcode => exact(opcode, half(0), half(1)),
    }
}
