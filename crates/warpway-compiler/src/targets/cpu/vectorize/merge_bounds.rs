//! Tests once whether all of an item's neighbouring indices are in bounds, and gives up if not.
//!
//! An item that takes several elements of its group's block, or an element and its neighbours,
//! compares each index with the same length. Where those indices advance through the buffer from
//! group to group, only the groups at its ends get another answer than yes.
//!
//! ```text
//! before:  %first = icmp ult i64 %i, %n           after:  %room = call i64 @llvm.usub.sat(i64 %n, i64 256)
//!          ..                                             %all = icmp ult i64 %i, %room
//!          %j = add i64 %i, 256                           br i1 %all, label %on, label %give.up
//!          %second = icmp ult i64 %j, %n                  ; and both comparisons are true
//! ```

use warpway_llvm::{Builder, Opcode, Predicate, Value, ValueKind};

use super::graph::Graph;
use super::restart::{Restart, add_give_up};
use crate::analysis::addresses::split;
use crate::ir::Arithmetic;

/// Indices at most this far apart are neighbours, however slowly they advance.
const NEAR: i64 = 64;
/// How many operations deep an index is followed.
const DEPTH: u32 = 8;

/// Where an item is, as its function sees it. The first parameter is the item's place in its row.
#[derive(Clone, Copy)]
pub(in crate::targets::cpu) struct Position<'m> {
    /// The parameter and the offset at which the group's place in its row is loaded.
    pub(in crate::targets::cpu) group: (Value<'m>, i64),
    /// The items in a row of a group.
    pub(in crate::targets::cpu) width: i64,
}

/// A comparison that says whether `base + offset` is below `limit`.
#[derive(Clone, Copy)]
struct Bound<'m> {
    compare: Value<'m>,
    base: Value<'m>,
    offset: i64,
    limit: Value<'m>,
}

/// Returns whether anything was merged.
pub(in crate::targets::cpu) fn merge_bounds<'m>(function: Value<'m>, at: Position<'m>) -> bool {
    let Some(graph) = Graph::of(function) else { return false };
    let instructions = graph.blocks.iter().flat_map(|block| block.instructions());
    let mut rest: Vec<_> = instructions.filter_map(bound).collect();
    if rest.len() < 2 {
        return false;
    }
    let (restart, mut families) = (Restart::of(&graph.blocks), Vec::new());
    while let Some(&first) = rest.first() {
        let home = graph.numbers[&first.compare.block()];
        let follows = |block| graph.dominators.dominates(home, graph.numbers[&block]);
        let family: Vec<_>;
        (family, rest) = rest.into_iter().partition(|it| {
            (it.base, it.limit) == (first.base, first.limit) && follows(it.compare.block())
        });
        let (low, span) = extent(&family);
        let sweeps = |by: i64| by > 0 && span <= by.max(NEAR);
        if span > 0
            && at.advance(first.base, DEPTH).is_some_and(sweeps)
            && at.advance(first.limit, DEPTH) == Some(0)
            && restart.is_safe(first.compare, |block| !follows(block))
        {
            families.push((family, low, span));
        }
    }
    families.iter().for_each(|(family, low, span)| merge(family, *low, *span));
    !families.is_empty()
}

fn bound(compare: Value<'_>) -> Option<Bound<'_>> {
    let (index, limit) = match compare.is(Opcode::ICmp).then(|| compare.predicate())? {
        Predicate::Ult => (compare.operand(0), compare.operand(1)),
        Predicate::Ugt => (compare.operand(1), compare.operand(0)),
        _ => return None,
    };
    let is_sum = index.is(Opcode::Add) || index.is(Opcode::Or) && index.is_disjoint();
    let offset = is_sum.then(|| i32::try_from(index.operand(1).as_i64()?).ok()).flatten();
    let (base, offset) = offset.map_or((index, 0), |it| (index.operand(0), it.into()));
    let is_length = limit.ty() == compare.module().int(64) && !limit.is_constant();
    is_length.then_some(Bound { compare, base, offset, limit })
}

/// The least offset, and how far the greatest is from it.
fn extent(family: &[Bound<'_>]) -> (i64, i64) {
    let offsets = || family.iter().map(|it| it.offset);
    let low = offsets().min().unwrap_or(0);
    (low, offsets().max().unwrap_or(0) - low)
}

fn merge(family: &[Bound<'_>], low: i64, span: i64) {
    let Bound { compare, base, limit, .. } = family[0];
    let (module, word) = (compare.module(), limit.ty());
    let builder = Builder::at_end(compare.split_before()).located_at(compare);
    let saturating = module.intrinsic("llvm.usub.sat", &[word]);
    let room = builder.call(saturating, &[limit, word.constant(span as u64)]);
    let least = builder.add(base, word.constant(low as u64));
    // An index that nothing branched on may be poison.
    let all = builder.freeze(builder.below(least, room));
    builder.branch(all, compare.block(), add_give_up(compare.parent()));
    family.iter().for_each(|it| it.compare.replace_with(module.bool(true)));
}

impl<'m> Position<'m> {
    /// How much more `value` is for the same item of the next group. Only speed rests on this.
    fn advance(self, value: Value<'m>, depth: u32) -> Option<i64> {
        use Opcode::{Add, Freeze, Load, Mul, Or, Shl, Sub};
        if value.kind() == ValueKind::Argument {
            return Some(if value == value.parent().parameters()[0] { self.width } else { 0 });
        }
        let Some(opcode) = value.opcode() else { return Some(0) };
        let of = |index| self.advance(value.operand(index), depth.checked_sub(1)?);
        match opcode {
            Load => {
                let place = split(&value.module().layout(), value.operand(0));
                (place.0.kind() == ValueKind::Argument).then_some((place == self.group).into())
            }
            Add => of(0)?.checked_add(of(1)?),
            Or if value.is_disjoint() => of(0)?.checked_add(of(1)?),
            Sub => of(0)?.checked_sub(of(1)?),
            Freeze => of(0),
            Mul | Shl => match value.operand(1).as_i64() {
                Some(by) if opcode == Mul => of(0)?.checked_mul(by),
                Some(by @ 0..32) => of(0)?.checked_mul(1 << by),
                _ => (of(0)? == 0 && of(1)? == 0).then_some(0),
            },
            _ => None,
        }
    }
}
