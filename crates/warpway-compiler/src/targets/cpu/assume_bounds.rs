//! Takes the checks of an item's own index out of the loop over the items.
//!
//! `xs[i]` and `if i < n` hold for a range of `i` that is known before the loop starts. Within
//! that range the loop runs a copy of the kernel without them, which vectorises with no masks.
//!
//! ```text
//! before:  %fits = icmp ult i64 %i, %length
//!          br i1 %fits, label %read, label %fault
//! after:   %known = call i1 @warpway.cpu.in_bounds()          ; a constant in each copy
//!          %either = select i1 %known, i1 true, i1 %fits
//!          br i1 %either, label %read, label %fault
//! bounds:  returns 0 and %length
//! ```

use warpway_llvm::{Block, Builder, Linkage, Opcode, Place, Predicate, Value, ValueKind};

use crate::analysis::addresses::split;
use crate::names;

/// A branch that leaves the kernel unless `index + offset` is below `limit`, or if there is no
/// limit unless it is above zero.
struct Check<'m> {
    branch: Value<'m>,
    /// The condition's value for an item that passes.
    passes: bool,
    offset: i64,
    limit: Option<Value<'m>>,
}

/// Returns a function of the kernel's parameters that gives the range of items that pass every
/// check, and whether there are any checks. `in_bounds` says whether an item is in that range.
pub(super) fn assume_bounds<'m>(
    kernel: Value<'m>,
    in_bounds: Value<'m>,
    wanted: bool,
) -> (Value<'m>, bool) {
    let (module, word) = (kernel.module(), kernel.module().int(64));
    let checks: Vec<_> = kernel.blocks().into_iter().filter(|_| wanted).filter_map(find).collect();
    let pair = module.struct_of(&[word, word]);
    let bounds = module
        .add_function("warpway.cpu.bounds", pair.function(&kernel.content_type().parameters()));
    bounds.set_linkage(Linkage::Internal);
    bounds.mark("alwaysinline");
    let builder = Builder::at_end(bounds.add_block("start"));
    let (mut first, mut end) = (0, module.i64(i64::MAX as u64));
    for check in &checks {
        first = first.max(i64::from(check.limit.is_none()) - check.offset);
        if let Some(limit) = check.limit {
            let call = |name, a, b| builder.call(module.intrinsic(name, &[word]), &[a, b]);
            let limit = builder.freeze(copy(&builder, limit, kernel, bounds));
            end = call(
                "llvm.umin",
                end,
                call("llvm.usub.sat", limit, module.i64(check.offset.max(0) as u64)),
            );
        }
        let builder = Builder::before(check.branch);
        let known = builder.call(in_bounds, &[]);
        check.branch.set_operand(
            0,
            builder.select(known, module.bool(check.passes), check.branch.operand(0)),
        );
    }
    builder.ret(Some(builder.compose(pair, [module.i64(first as u64), end])));
    (bounds, !checks.is_empty())
}

fn find(block: Block<'_>) -> Option<Check<'_>> {
    use Predicate::{Eq, Ne, Uge, Ugt, Ule, Ult};
    let (branch, [then, otherwise]) = (block.terminator(), block.successors().try_into().ok()?);
    let compare =
        branch.is(Opcode::Br).then(|| branch.operand(0)).filter(|it| it.is(Opcode::ICmp))?;
    let (offset, other, swapped) = match [0, 1].map(|side| index_offset(compare.operand(side))) {
        [Some(offset), None] => (offset, compare.operand(1), false),
        [None, Some(offset)] => (offset, compare.operand(0), true),
        _ => return None,
    };
    let (passes, limit) = match compare.predicate() {
        Eq | Ne if other.is_zero() => (compare.predicate() == Ne, None),
        Ult | Ule => (!swapped, Some(other)),
        Ugt | Uge => (swapped, Some(other)),
        _ => return None,
    };
    let fits = leaves(if passes { otherwise } else { then })
        && limit.is_none_or(|it| is_known_early(it, 6));
    fits.then_some(Check { branch, passes, offset, limit })
}

/// `c`, if `value` is the item's position along x plus the small constant `c`.
fn index_offset(value: Value<'_>) -> Option<i64> {
    if value.is(Opcode::Add) {
        let step = value.operand(1).as_i64().filter(|step| step.unsigned_abs() < 1 << 20)?;
        return Some(index_offset(value.operand(0))? + step);
    }
    let callee = value.called_function()?;
    (callee.name() == "warpway_global_id" && value.operand(0).is_zero()).then_some(0)
}

/// Whether `block` only faults or returns, so that few items come here or they do little.
fn leaves(block: Block<'_>) -> bool {
    let onward = |block: &Block<'_>| block.successors().len() == 1;
    let path =
        std::iter::successors(Some(block), |last| onward(last).then(|| last.successors()[0]));
    let is_claim =
        |it: Value<'_>| it.called_function().is_some_and(|callee| callee.name() == names::CLAIM);
    block.first().is_some_and(|first| first.is(Opcode::Ret))
        || path.take(3).flat_map(Block::instructions).any(is_claim)
}

/// Whether `value` depends only on the launch's arguments, and is safe to compute ahead of time.
fn is_known_early(value: Value<'_>, depth: u32) -> bool {
    use Opcode::{Add, And, LShr, Load, Mul, SExt, Shl, Sub, Trunc, ZExt};
    match value.opcode() {
        _ if value.is_constant() || value.kind() == ValueKind::Argument => true,
        Some(Add | Sub | Mul | Shl | LShr | And | ZExt | SExt | Trunc) => {
            depth > 0 && value.operands().all(|operand| is_known_early(operand, depth - 1))
        }
        Some(Load) => captured(value).is_some(),
        _ => false,
    }
}

/// The parameter and offset, if `load` reads a value that was passed by copy and never changes.
fn captured(load: Value<'_>) -> Option<(usize, u64)> {
    let (kernel, layout) = (load.parent(), load.module().layout());
    let (base, offset) = split(&layout, load.operand(0));
    let index = kernel.parameters().iter().position(|&parameter| parameter == base)?;
    let (place, offset) = (Place::Parameter(index as u32), u64::try_from(offset).ok()?);
    let within = offset + layout.store_size(load.ty()) <= layout.size(kernel.byval_type(place)?);
    (within && kernel.has_attribute(place, "readonly")).then_some((index, offset))
}

/// Computes in `bounds` what `value` is in `kernel`.
fn copy<'m>(
    builder: &Builder<'m>,
    value: Value<'m>,
    kernel: Value<'m>,
    bounds: Value<'m>,
) -> Value<'m> {
    let operand = |index| copy(builder, value.operand(index), kernel, bounds);
    match (value.opcode(), kernel.parameters().iter().position(|&parameter| parameter == value)) {
        (_, Some(index)) => bounds.parameters()[index],
        (Some(Opcode::Load), _) => {
            let (index, offset) = captured(value).expect("it is known early");
            builder.load(value.ty(), builder.offset(bounds.parameters()[index], offset), 1)
        }
        _ if value.is_constant() => value,
        (Some(opcode @ (Opcode::ZExt | Opcode::SExt | Opcode::Trunc)), _) => {
            builder.cast(opcode, operand(0), value.ty())
        }
        (opcode, _) => builder.binary(opcode.expect("it is known early"), operand(0), operand(1)),
    }
}
