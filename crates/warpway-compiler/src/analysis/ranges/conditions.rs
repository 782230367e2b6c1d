//! The claims under which a condition always has one outcome.

use warpway_image::Claim;
use warpway_llvm::{Opcode, Predicate, Value};

use super::guards::{comparison, junction, swapped};
use super::{At, Ranges, bits_of, checked_operation};

/// How far conditions are taken apart.
const DEEPEST: u32 = 6;

impl<'m> Ranges<'m> {
    /// Claims that the condition of `branch` is always `outcome`, if that is likely to hold.
    #[must_use]
    pub(crate) fn try_settle(&mut self, branch: Value<'m>, outcome: bool) -> bool {
        let claims = self.prove(branch.operand(0), outcome, At(branch.block(), None), DEEPEST);
        claims.is_some_and(|it| self.draft.try_claim(&it)) && self.settled.insert(branch.block())
    }

    fn prove(
        &mut self,
        condition: Value<'m>,
        outcome: bool,
        at: At<'m>,
        depth: u32,
    ) -> Option<Vec<Claim>> {
        if let Some((parts, both)) = junction(condition) {
            let depth = depth.checked_sub(1)?;
            let [first, second] = parts.map(|part| self.prove(part, outcome, at, depth));
            return if both == outcome {
                Some([first?, second?].concat())
            } else {
                first.or(second)
            };
        }
        let ways = match condition.opcode()? {
            Opcode::ICmp => self.compare(comparison(condition, outcome), at)?,
            Opcode::ExtractValue if !outcome && condition.indices() == [1] => {
                vec![self.stays_in_range(condition.operand(0), at)?]
            }
            _ => return None,
        };
        ways.into_iter().find(|claims| self.draft.are_likely(claims))
    }

    /// Sets of claims, any of which is enough.
    fn compare(
        &mut self,
        (left, predicate, right): (Value<'m>, Predicate, Value<'m>),
        at: At<'m>,
    ) -> Option<Vec<Vec<Claim>>> {
        use Predicate::*;
        bits_of(left)?;
        if matches!(predicate, Ugt | Uge | Sgt | Sge) {
            return self.compare((right, swapped(predicate), left), at);
        }
        let signed = !matches!(predicate, Ult | Ule);
        let [left, right] = [left, right].map(|it| self.read_as(it, at, signed));
        let mut under = |below, above, slack| Claim { below, above: self.draft.plus(above, slack) };
        Some(match predicate {
            Ult | Slt => vec![vec![under(left, right, 0)]],
            Ule | Sle => vec![vec![under(left, right, 1)]],
            Eq => vec![vec![under(left, right, 1), under(right, left, 1)]],
            _ => vec![vec![under(left, right, 0)], vec![under(right, left, 0)]],
        })
    }

    fn stays_in_range(&mut self, call: Value<'m>, at: At<'m>) -> Option<Vec<Claim>> {
        let (operation, signed) = checked_operation(call)?;
        let (exact, bits) = (self.binary(operation, call, at, signed), bits_of(call.operand(0))?);
        if signed {
            return Some(self.draft.fits(exact, bits).into());
        }
        let all_ones = self.draft.constant(-1);
        let most = self.draft.wrap(all_ones, bits, false);
        let end = self.draft.plus(most, 1);
        Some(vec![self.draft.is_not_negative(exact), Claim { below: exact, above: end }])
    }
}
