//! What addresses look like.
//!
//! The high half of a generic address names a region, and the low half is an offset into it. Each
//! buffer and variable is a region, and so is the group's shared memory and each item's stack, so
//! no overrun reaches a neighbour. Global and constant addresses are the same as generic ones;
//! shared and private ones are only the offset, as on the hardware.
//!
//! Metal has no generic addresses and no casts. There every address keeps its region, so that an
//! access through the wrong space is always found, also by way of an integer.

use crate::Family;
use crate::program::numbered;

numbered! {
    /// A kind of memory, or of address.
    Space {
        /// An address of any of the others.
        Generic,
        /// Buffers and variables.
        Global,
        /// A group's own memory.
        Shared,
        /// What does not change during a launch.
        Constant,
        /// An item's stack.
        Private,
    }
}

/// The distance between two regions, and so between two variables of a module.
pub const REGION: u64 = 1 << 32;
/// The distance between two variables in shared memory.
pub const SHARED_VARIABLE: u64 = 1 << 20;
/// The region of the functions, whose addresses can only be compared.
pub const FUNCTIONS: u64 = 1;
pub(crate) const SHARED: u64 = 2;
/// The region of the first item's stack. Those of the others follow.
pub(crate) const STACKS: u64 = 1024;
/// The first region in global or constant memory.
pub(crate) const MEMORY: u64 = 2048;
/// The offset that a cast gives to an address of another space. The cast itself is allowed, because
/// optimisers move casts ahead of the tests that guard them.
pub(crate) const MISCAST: u64 = 0xfff0_0000;

/// The space in which a generic address lies; for constant memory too, the global one.
pub(crate) fn space_of(address: u64) -> Space {
    match address / REGION {
        SHARED => Space::Shared,
        STACKS..MEMORY => Space::Private,
        MEMORY.. => Space::Global,
        _ => Space::Generic,
    }
}

/// An address of the space `from` as one of `to`, for the item numbered `item` in its group.
pub fn cast(family: Family, address: u64, from: Space, to: Space, item: u32) -> u64 {
    // AMD's shared and private memories start at 0, so their null is the last address.
    const NULL: u64 = u32::MAX as u64;
    let keeps_null = family == Family::Gcn;
    let region = |space| match space {
        Space::Shared => Some(SHARED),
        Space::Private => Some(STACKS + u64::from(item)),
        _ => None,
    };
    let generic = match region(from) {
        Some(_) if keeps_null && address == NULL => 0,
        Some(region) => (region * REGION).wrapping_add(address),
        None => address,
    };
    match region(to) {
        Some(_) if keeps_null && generic == 0 => NULL,
        Some(region) if generic / REGION == region => generic % REGION,
        Some(_) => MISCAST,
        None => generic,
    }
}
