//! Turns a gather at constant places of a stack array into one load and a shuffle. That is what a subgroup's shuffle
//! has become, once the optimiser knows each lane's number. The load takes a whole vector as it was stored, because the
//! processor stalls on one that spans two recent stores.
//!
//! ```text
//! before:  %each = getelementptr i32, ptr %words, <4 x i64> <1, 2, 3, 3>
//!          %got = call <4 x i32> @llvm.masked.gather(%each, splat (i1 true), poison)
//! after:   %all = load <4 x i32>, ptr %words
//!          %got = shufflevector <4 x i32> %all, poison, <1, 2, 3, 3>
//! ```

use warpway_llvm::{Builder, Layout, Module, Opcode, Value};

use super::vectorize::is_packed;
use crate::analysis::addresses::{slot_size, split};
use crate::ir::OptionalPath;

pub(super) fn load_known_lanes(module: &Module) {
    let is_gather = |function: &Value<'_>| function.name().starts_with("llvm.masked.gather.");
    module
        .functions()
        .into_iter()
        .filter(is_gather)
        .flat_map(Value::calls)
        .for_each(|it| _ = replace(it));
}

fn replace(gather: Value<'_>) -> Option<()> {
    let (&[addresses, .., mask, _], layout) = (&gather.arguments()[..], gather.module().layout())
    else {
        return None;
    };
    let (element, lanes) = (gather.ty().scalar(), gather.ty().len());
    (mask.is_constant()
        && (0..lanes as u32).all(|lane| mask.member(lane).and_then(Value::as_u64) == Some(1)))
    .then_some(())?;
    let ((base, offsets), size) = (constant_offsets(&layout, addresses)?, layout.size(element));
    let ((slot, start), bytes) = (split(&layout, base), size * lanes);
    let offsets: Vec<_> = offsets
        .into_iter()
        .map(|it| u64::try_from(it.checked_add(start)?).ok())
        .collect::<Option<_>>()?;
    let first = offsets[0] / bytes * bytes;
    (is_packed(element) && slot.is(Opcode::Alloca) && first + bytes <= slot_size(&layout, slot)?)
        .then_some(())?;
    let place = |offset: &u64| {
        offset
            .checked_sub(first)
            .filter(|&it| it < bytes && it.is_multiple_of(size))
            .map(|it| (it / size) as u32)
    };
    let places: Vec<_> = offsets.iter().map(place).collect::<Option<_>>()?;

    let builder = Builder::before(gather);
    let all = builder.load(gather.ty(), builder.offset(slot, first), 1);
    gather.replace_with(builder.shuffle(all, all, &places));
    OptionalPath::KnownLanes.note(all.module());
    Some(())
}

/// A vector of addresses as one address, and each lane's distance from it.
fn constant_offsets<'m>(layout: &Layout, addresses: Value<'m>) -> Option<(Value<'m>, Vec<i64>)> {
    let is_simple = addresses.is_instruction()
        && addresses.is(Opcode::GetElementPtr)
        && addresses.operands().count() == 2;
    let (base, index) = is_simple
        .then(|| (addresses.operand(0), addresses.operand(1)))
        .filter(|it| it.1.is_constant())?;
    let (lanes, size) =
        (addresses.ty().len() as usize, layout.size(addresses.indexed_type()) as i64);
    let (base, offsets) = if base.ty().is_pointer() {
        (base, vec![0; lanes])
    } else {
        constant_offsets(layout, base)?
    };
    let count =
        |lane| if index.ty().len() == 0 { index.as_i64() } else { index.member(lane)?.as_i64() };
    let moved = (0..)
        .zip(offsets)
        .map(|(lane, offset)| count(lane)?.checked_mul(size)?.checked_add(offset));
    Some((base, moved.collect::<Option<_>>()?))
}
