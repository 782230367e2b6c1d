//! Leaves only the accesses that a shader can make. Global ones must be aligned to their size. Private and shared
//! memory are each an array of integers, of which an access must take exactly one. A part of a shared one is written
//! atomically, since other items may be writing the rest.
//!
//! ```text
//! before:  %byte = load i8, ptr %p
//! after:   %element = call ptr @warpway.vulkan.private_element(ptr %slot, i32 %p.index)
//!          %word = load i32, ptr %element
//!          %moved = lshr i32 %word, %p.bit
//!          %byte = trunc i32 %moved to i8
//! ```

use std::collections::HashSet;

use warpway_llvm::{AtomicOp, Builder, Module, Opcode, Ordering, Value};

use super::index_arrays::Places;
use crate::analysis::addresses::{accessed, is_whole_variable};
use crate::analysis::effects::{atomic_value, atomics};
use crate::ir::{self, Arithmetic, Space, align_at, width};
use crate::passes::legalize::{expand_atomic_within, make_non_atomic};

/// The bytes of an element of shared memory. An atomic cannot span two.
pub(super) fn shared_unit(module: &Module) -> u32 {
    let is_wide =
        |&it: &Value<'_>| space_of(it) == Some(Space::Shared) && width(atomic_value(it).ty()) == 64;
    if atomics(module).iter().any(is_wide) { 8 } else { 4 }
}

fn space_of(access: Value<'_>) -> Option<Space> {
    Space::of(accessed(access)?.ty())
}

/// Every pointer's type names its space.
pub(super) fn fit_accesses(module: &Module) {
    let shared = shared_unit(module);
    let is_plain_store =
        |it: &Value<'_>| it.is(Opcode::Store) && it.ordering() == Ordering::NotAtomic;
    for store in module
        .instructions()
        .into_iter()
        .filter(|it| is_plain_store(it) && space_of(*it) == Some(Space::Shared))
    {
        swap_parts(store, shared);
    }
    for atomic in atomics(module) {
        match (accessed(atomic), space_of(atomic)) {
            (Some(address), Some(Space::Private)) => make_non_atomic(atomic, address),
            (Some(address), Some(Space::Shared))
                if width(atomic_value(atomic).ty()) < 8 * shared =>
            {
                expand_atomic_within(atomic, address, 8 * shared)
            }
            _ => {}
        }
    }
    let variables: HashSet<_> =
        module.instructions().into_iter().filter(|&it| is_whole_variable(it)).collect();
    let mut places = Places::default();
    for access in module.instructions() {
        let (Some(pointer), Some(space)) =
            (accessed(access).filter(|it| !variables.contains(it)), space_of(access))
        else {
            continue;
        };
        let (ty, align, builder) =
            (atomic_value(access).ty(), access.align(), Builder::before(access));
        let (bytes, is_store) = (width(ty).div_ceil(8), access.is(Opcode::Store));
        let unit = match space {
            Space::Shared => shared,
            Space::Private => 4,
            _ if access.ordering() != Ordering::NotAtomic || align >= bytes && width(ty) > 1 => {
                continue;
            }
            _ => bytes.min(align),
        };
        if access.ordering() != Ordering::NotAtomic {
            access.set_operand(is_store.into(), places.element(&builder, pointer, 0, unit)[0]);
            continue;
        }
        let size = unit.min(align).min(bytes);
        let parts = (0..bytes).step_by(size as usize).map(|at| {
            let [address, byte] = match space {
                Space::Global => [builder.offset(pointer, at.into()), module.i32(0)],
                _ => places.element(&builder, pointer, at, unit),
            };
            let byte = if align_at(align, at.into()) >= unit { module.i32(0) } else { byte };
            let bit = builder.shift(builder.fit(byte, 8 * unit), 3);
            (8 * i64::from(at), Part { builder: &builder, access, address, bit, size, unit })
        });
        if is_store {
            let value = builder.fit(builder.bits_of(access.operand(0)), 8 * bytes);
            parts.for_each(|(bit, part)| {
                part.store(builder.fit(builder.shift(value, -bit), 8 * size))
            });
            access.erase();
        } else {
            let parts =
                parts.map(|(bit, part)| builder.shift(builder.fit(part.load(), 8 * bytes), bit));
            let whole =
                parts.reduce(|low, high| builder.or(low, high)).expect("a value has a byte");
            access.replace_with(builder.with_bits(builder.fit(whole, width(ty)), ty));
        }
    }
}

/// Makes a store an atomic exchange of each of its parts, if those are smaller than `unit`.
fn swap_parts(store: Value<'_>, unit: u32) {
    let (builder, bytes) = (Builder::before(store), width(store.operand(0).ty()).div_ceil(8));
    let size = store.align().min(bytes);
    if size < unit {
        let value = builder.fit(builder.bits_of(builder.freeze(store.operand(0))), 8 * bytes);
        for at in (0..bytes).step_by(size as usize) {
            let part = builder.fit(builder.shift(value, -8 * i64::from(at)), 8 * size);
            builder.atomic(
                AtomicOp::Xchg,
                builder.offset(store.operand(1), at.into()),
                part,
                Ordering::Relaxed,
            );
        }
        store.erase();
    }
}

/// `size` bytes, which start at `bit` within the integer of `unit` bytes at `address`.
struct Part<'b, 'm> {
    builder: &'b Builder<'m>,
    access: Value<'m>,
    address: Value<'m>,
    bit: Value<'m>,
    size: u32,
    unit: u32,
}

impl<'m> Part<'_, 'm> {
    fn load(&self) -> Value<'m> {
        let Part { builder, address, bit, .. } = *self;
        let whole = match self.size < self.unit && ir::is_shared(address) {
            true => builder.load_atomic(bit.ty(), address, Ordering::Relaxed),
            false => builder.load(bit.ty(), address, self.unit),
        };
        whole.set_volatile(self.access.is_volatile());
        builder.fit(if bit.is_zero() { whole } else { builder.lshr(whole, bit) }, 8 * self.size)
    }

    fn store(&self, value: Value<'m>) {
        let Part { builder, address, bit, .. } = *self;
        if self.size == self.unit {
            return builder
                .store(value, address, self.unit)
                .set_volatile(self.access.is_volatile());
        }
        let placed = |value| builder.shl(builder.fit(value, 8 * self.unit), bit);
        let (others, new) =
            (builder.not(placed(builder.ones(value.ty()))), placed(builder.freeze(value)));
        let old = builder.load(bit.ty(), address, self.unit);
        builder.store(builder.or(builder.and(old, others), new), address, self.unit);
    }
}
