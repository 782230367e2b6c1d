//! Ends a loop with a stride when its index reaches the bound. Rust's `step_by` counts the rounds instead. That takes a
//! division and a second counter, and hides from every analysis that the index stays below the bound.
//!
//! ```text
//! before:  %rounds = ; (%end - %start) / %step, rounded up         after:  %last = usub.sat(%end, %step)
//!          ..                                                              ..
//!          %fits = icmp ult i64 %i, %end                                   ; %fits is true
//!          %again = icmp ne i64 %count.next, %rounds                       %again = icmp ult i64 %i, %last
//! ```

use warpway_llvm::{Builder, Module, Opcode, Predicate, Value};

use crate::analysis::flow::Loop;
use crate::analysis::ranges::{At, Guards, comparison};
use crate::ir::{Arithmetic, OptionalPath};
use crate::{Result, passes};

pub(crate) fn step_to_bound(module: &mut Module) -> Result<()> {
    let mut has_changed = false;
    for function in module.definitions() {
        if function.instructions().into_iter().any(|it| rounded_up(it).is_some()) {
            let guards = Guards::of(function);
            let found = Vec::from_iter(
                guards.flow.loops().iter().filter_map(|it| Stepping::of(it, &guards)),
            );
            has_changed |= !found.is_empty();
            found.into_iter().for_each(Stepping::rewrite);
        }
    }
    if has_changed {
        OptionalPath::SteppedLoop.note(module);
        passes::drop_settled_branches.apply(module)?;
    }
    Ok(())
}

/// A loop that runs once for each `index` below `end`, and at least once.
struct Stepping<'m> {
    /// The branch at the end of a round, and the value of its condition for one more.
    latch: (Value<'m>, bool),
    way_in: Value<'m>,
    index: Value<'m>,
    step: Value<'m>,
    end: Value<'m>,
}

impl<'m> Stepping<'m> {
    fn of(cycle: &Loop<'m>, guards: &Guards<'m>) -> Option<Self> {
        let (header, &[latch]) = (cycle.blocks[0], &cycle.latches()[..]) else { return None };
        let (&[one, other], branch) = (&header.predecessors()[..], latch.terminator()) else {
            return None;
        };
        let (before, stays) =
            (if one == latch { other } else { one }, latch.successors()[0] == header);
        let is_plain =
            cycle.entries() == [header] && branch.is(Opcode::Br) && latch.successors().len() == 2;
        let condition = is_plain.then(|| branch.operand(0)).filter(|it| it.is(Opcode::ICmp))?;

        // Each counter, with its first value and its next.
        let counter = |phi: Value<'m>| {
            let from = |block| phi.incoming().into_iter().find(|it| it.1 == block).map(|it| it.0);
            Some((phi, from(before)?, from(latch).filter(|it| it.is(Opcode::Add))?))
        };
        let counters = Vec::from_iter(
            header.instructions().into_iter().filter(|it| it.is(Opcode::Phi)).filter_map(counter),
        );
        let (tested, Predicate::Ne, bound) = comparison(condition, stays) else { return None };
        let &(_, first, next) =
            counters.iter().find(|it| it.2 == tested && tested.operand(0) == it.0)?;
        let rounds = match next.operand(1).as_i64()? {
            1 if first.is_zero() => bound,
            -1 if bound.is_zero() => first,
            _ => return None,
        };
        let (distance, step) = rounded_up(rounds)?;
        let is_outside =
            |it: Value<'m>| !it.is_instruction() || !cycle.inside.contains(&it.block());
        (is_outside(distance) && is_outside(step)).then_some(())?;
        counters.into_iter().find_map(|(index, start, next)| {
            let terms = [next.operand(0), next.operand(1)];
            let end = end_of(start, distance)
                .filter(|_| terms == [index, step] || terms == [step, index])?;
            let is_below = guards.about(start, At(before, Some(header))).into_iter().any(|it| {
                let is_less = it.predicate == Predicate::Ult
                    || it.predicate == Predicate::Ne && start.is_zero();
                is_less && it.offset == 0 && it.other == end
            });
            is_below.then_some(Stepping {
                latch: (branch, stays),
                way_in: before.terminator(),
                index,
                step,
                end,
            })
        })
    }

    fn rewrite(self) {
        let Stepping { latch: (branch, stays), index, end, .. } = self;
        for user in index.users().into_iter().filter(|it| it.is(Opcode::ICmp)) {
            if comparison(user, true) == (index, Predicate::Ult, end) {
                user.replace_uses(user.module().bool(true));
            }
        }
        let last = Builder::before(self.way_in).intrinsic("usub.sat", &[end, self.step]);
        let predicate = if stays { Predicate::Ult } else { Predicate::Uge };
        branch.set_operand(0, Builder::before(branch).compare(predicate, index, last));
    }
}

/// The dividend and the divisor, if `value` is their quotient plus one for a remainder.
fn rounded_up(value: Value<'_>) -> Option<(Value<'_>, Value<'_>)> {
    let parts = value.is(Opcode::Add).then(|| [value.operand(0), value.operand(1)])?;
    let (quotient, carry) =
        if parts[0].is(Opcode::ZExt) { (parts[1], parts[0]) } else { parts.into() };
    let test = carry.is(Opcode::ZExt).then(|| carry.operand(0)).filter(|it| it.is(Opcode::ICmp))?;
    let (rest, Predicate::Ne, zero) = comparison(test, true) else { return None };
    let divisor = match (quotient.opcode()?, rest.opcode()?) {
        (Opcode::UDiv, Opcode::URem) => {
            Some(rest.operand(1)).filter(|&it| it == quotient.operand(1))?
        }
        (Opcode::LShr, Opcode::And) => {
            let power = 1u64.checked_shl(quotient.operand(1).as_u64()?.try_into().ok()?)?;
            (rest.operand(1).as_u64() == Some(power - 1) && power <= 1 << 30)
                .then(|| value.ty().constant(power))?
        }
        _ => return None,
    };
    (zero.is_zero() && !divisor.is_zero() && rest.operand(0) == quotient.operand(0))
        .then(|| (rest.operand(0), divisor))
}

/// `start + distance`, if the function has that.
fn end_of<'m>(start: Value<'m>, distance: Value<'m>) -> Option<Value<'m>> {
    let is_difference = match distance.opcode() {
        _ if start.ty() != distance.ty() => false,
        _ if start.is_zero() => return Some(distance),
        Some(Opcode::Sub) => distance.operand(1) == start,
        Some(Opcode::Add) => start
            .as_i64()
            .is_some_and(|it| distance.operand(1).as_i64() == it.checked_neg() && it > 0),
        _ => false,
    };
    is_difference.then(|| distance.operand(0))
}
