//! Finds the stack arrays whose copies can be interleaved, so that an element that all lanes name is
//! one vector. That takes accesses of a single size, so copies and wider accesses are cut up.
//!
//! ```text
//! before:  %w = alloca [64 x i32]                     after:  store i32 0, ptr %w
//!          call void @llvm.memset(ptr %w, i8 0, ..)           store i32 0, ptr %w.4  ; and so on
//! ```

use std::collections::{HashMap, HashSet};

use warpway_llvm::{Builder, Layout, Opcode, Type, TypeKind, Value};

use super::memory::{is_packed, moved};
use crate::analysis::addresses::{accessed, origins, slot_uses};
use crate::ir::Arithmetic;

/// The most elements of a copy that is spelt out.
const LONGEST: u64 = 256;

#[derive(Default)]
pub(super) struct Interleaved<'m> {
    slots: HashSet<Value<'m>>,
    accesses: HashMap<Value<'m>, Value<'m>>,
}

impl<'m> Interleaved<'m> {
    pub(super) fn has_slot(&self, slot: Value<'m>) -> bool {
        self.slots.contains(&slot)
    }

    pub(super) fn slot_of(&self, access: Value<'m>) -> Option<Value<'m>> {
        self.accesses.get(&access).copied()
    }
}

fn slots(function: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    function.entry().instructions().into_iter().filter(|it| it.is(Opcode::Alloca))
}

pub(super) fn cut_accesses(function: Value<'_>) {
    let layout = function.module().layout();
    for slot in slots(function) {
        let Some(uses) = slot_uses(slot) else { continue };
        let Some(size) = smallest(&layout, &uses) else { continue };
        let piece = function.module().int(8 * size as u32);
        if uses.iter().all(|&it| divides(&layout, it, slot, size)) {
            uses.into_iter().for_each(|it| cut(&layout, it, piece));
        }
    }
}

/// Changes nothing.
pub(super) fn interleaved(function: Value<'_>) -> Interleaved<'_> {
    let (layout, mut found) = (function.module().layout(), Interleaved::default());
    for slot in slots(function) {
        let Some(uses) = slot_uses(slot) else { continue };
        let size = smallest(&layout, &uses).unwrap_or(0);
        let fits = |&it: &Value<'_>| {
            accessed(it).is_some()
                && divides(&layout, it, slot, size)
                && layout.size(moved(it)) == size
        };
        if uses.iter().all(fits) {
            found.slots.insert(slot);
            found.accesses.extend(uses.into_iter().map(|access| (access, slot)));
        }
    }
    found
}

fn smallest(layout: &Layout, uses: &[Value<'_>]) -> Option<u64> {
    let sizes = uses.iter().filter(|it| accessed(**it).is_some()).map(|&it| layout.size(moved(it)));
    sizes.min().filter(|size| [1, 2, 4, 8].contains(size))
}

/// Whether a use of `slot` covers whole elements of `size` bytes.
fn divides<'m>(layout: &Layout, user: Value<'m>, slot: Value<'m>, size: u64) -> bool {
    if u64::from(slot.align()) < size {
        return false;
    } else if accessed(user).is_some() {
        let ty = moved(user);
        let can_be_cut = matches!(ty.kind(), TypeKind::Int(_) | TypeKind::Float(_));
        return is_packed(ty)
            && u64::from(user.align()) >= size
            && (can_be_cut || layout.size(ty) == size);
    }
    let is_aligned = |index: u32| {
        let (pointer, place) = (user.operand(index), warpway_llvm::Place::Parameter(index));
        !pointer.ty().is_pointer()
            || origins(pointer) != [slot]
            || user.align_attribute(place).unwrap_or(1) >= size
    };
    user.operand(2).as_u64().is_some_and(|it| it % size == 0 && it / size <= LONGEST)
        && is_aligned(0)
        && is_aligned(1)
}

fn cut<'m>(layout: &Layout, user: Value<'m>, piece: Type<'m>) {
    let (builder, module, size) = (Builder::before(user), user.module(), layout.size(piece));
    let length = if user.is_call() {
        user.operand(2).as_u64().unwrap_or(0)
    } else {
        layout.size(moved(user))
    };
    if length == size && !user.is_call() {
        return;
    }
    let offsets = (0..length).step_by(size as usize);
    let align = |index| match user.is_call() {
        true => user.align_attribute(warpway_llvm::Place::Parameter(index)).unwrap_or(1).min(size)
            as u32,
        false => size as u32,
    };
    let load = |index: u32| -> Vec<_> {
        offsets
            .clone()
            .map(|offset| {
                builder.load(piece, builder.offset(user.operand(index), offset), align(index))
            })
            .collect()
    };
    let whole = || module.int(8 * length as u32);
    let shift =
        |opcode, value, offset: u64| builder.binary(opcode, value, whole().constant(8 * offset));
    let (pieces, target) = match user.opcode() {
        Some(Opcode::Load) => {
            let placed = load(0).into_iter().zip(offsets).map(|(it, offset)| {
                shift(Opcode::Shl, builder.resize(builder.freeze(it), whole(), false), offset)
            });
            let joined = placed.fold(whole().zero(), |all, it| builder.or(all, it));
            return user.replace_with(builder.cast(Opcode::BitCast, joined, user.ty()));
        }
        Some(Opcode::Store) => {
            let bits = builder.cast(Opcode::BitCast, user.operand(0), whole());
            let part = |offset| builder.resize(shift(Opcode::LShr, bits, offset), piece, false);
            (offsets.clone().map(part).collect(), 1)
        }
        _ if user.operand(1).ty().is_pointer() => (load(1), 0),
        _ => {
            let byte = builder.resize(user.operand(1), piece, false);
            let repeated = builder.mul(byte, piece.constant(u64::MAX / 255));
            (vec![repeated; offsets.clone().count()], 0)
        }
    };
    for (value, offset) in pieces.into_iter().zip(offsets) {
        builder.store(value, builder.offset(user.operand(target), offset), align(target));
    }
    user.erase();
}
