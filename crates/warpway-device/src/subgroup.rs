//! Operations among 32 neighbouring items of a group.
//!
//! Subgroups have 32 items on every device, in the order of [`local_index`]; the last of a group
//! may have fewer. All items of a subgroup must come to the same call; if only some do, that is a
//! fault. A kernel is fastest when the whole group does.

use core::panic::Location;

use crate::builtins::{Site, note_site, warpway_subgroup_ballot, warpway_subgroup_shuffle};
use crate::f16;
use crate::position::{group_len, local_index};

/// The items of a whole subgroup.
pub const SIZE: usize = 32;

/// A value that can pass between lanes: a number, a `bool`, or an array or pair of them.
pub trait Shuffle: Copy {
    #[doc(hidden)]
    fn of_lane(self, lane: u32) -> Self;
}

macro_rules! by_words {
    ($($ty:ty: |$value:ident, $get:ident| $body:expr;)*) => {$(
        impl Shuffle for $ty {
            #[inline(always)]
            fn of_lane(self, lane: u32) -> $ty {
                let ($value, $get) = (self, lane);
                $body
            }
        }
    )*};
}

by_words! {
    u32: |value, lane| warpway_subgroup_shuffle(value, lane);
    u64: |value, lane| u64::from(((value >> 32) as u32).of_lane(lane)) << 32 | u64::from((value as u32).of_lane(lane));
    u8: |value, lane| u32::from(value).of_lane(lane) as u8;
    u16: |value, lane| u32::from(value).of_lane(lane) as u16;
    usize: |value, lane| (value as u64).of_lane(lane) as usize;
    i8: |value, lane| (value as u32).of_lane(lane) as i8;
    i16: |value, lane| (value as u32).of_lane(lane) as i16;
    i32: |value, lane| (value as u32).of_lane(lane) as i32;
    i64: |value, lane| (value as u64).of_lane(lane) as i64;
    isize: |value, lane| (value as u64).of_lane(lane) as isize;
    bool: |value, lane| u32::from(value).of_lane(lane) != 0;
    f16: |value, lane| f16::from_bits(value.to_bits().of_lane(lane));
    f32: |value, lane| f32::from_bits(value.to_bits().of_lane(lane));
    f64: |value, lane| f64::from_bits(value.to_bits().of_lane(lane));
}

impl<T: Shuffle, const N: usize> Shuffle for [T; N] {
    #[inline(always)]
    fn of_lane(self, lane: u32) -> Self {
        self.map(|part| part.of_lane(lane))
    }
}

impl<A: Shuffle, B: Shuffle> Shuffle for (A, B) {
    #[inline(always)]
    fn of_lane(self, lane: u32) -> Self {
        (self.0.of_lane(lane), self.1.of_lane(lane))
    }
}

/// This item's number in its subgroup.
#[inline(always)]
pub fn lane() -> usize {
    local_index() % SIZE
}

/// The items of this subgroup.
#[inline(always)]
pub fn lanes() -> usize {
    group_len().wrapping_sub(local_index() & !(SIZE - 1)).min(SIZE)
}

/// What the item at `lane` passes as `value`, or this item's own if there is no such lane.
#[inline(always)]
#[track_caller]
pub fn shuffle<T: Shuffle>(value: T, lane: usize) -> T {
    note_site(Location::caller(), Site::Only);
    value.of_lane(lane.min(SIZE) as u32)
}

/// A bit for each lane, set if it passes `true`.
#[inline(always)]
#[track_caller]
pub fn ballot(vote: bool) -> u32 {
    note_site(Location::caller(), Site::Only);
    warpway_subgroup_ballot(vote.into())
}

/// Whether any lane passes `true`.
#[inline(always)]
#[track_caller]
pub fn any(vote: bool) -> bool {
    ballot(vote) != 0
}

/// Whether every lane passes `true`.
#[inline(always)]
#[track_caller]
pub fn all(vote: bool) -> bool {
    ballot(!vote) == 0
}

/// Gives each lane all the lanes' values combined, in order: neighbours first, then pairs, and so on.
#[inline(always)]
#[track_caller]
pub fn reduce<T: Shuffle>(mut value: T, combine: impl Fn(T, T) -> T) -> T {
    for round in 0..SIZE.ilog2() {
        let partner = lane() + (1 << round);
        let theirs = shuffle(value, partner);
        if lane().is_multiple_of(2 << round) && partner < lanes() {
            value = combine(value, theirs);
        }
    }
    shuffle(value, 0)
}

/// Gives each lane the values of the lanes up to and with its own, combined in order.
#[inline(always)]
#[track_caller]
pub fn scan<T: Shuffle>(mut value: T, combine: impl Fn(T, T) -> T) -> T {
    for round in 0..SIZE.ilog2() {
        let earlier = shuffle(value, lane().wrapping_sub(1 << round));
        if lane() >= 1 << round {
            value = combine(earlier, value);
        }
    }
    value
}

/// Gives each lane `first` and the values of the lanes before its own, combined in order.
#[inline(always)]
#[track_caller]
pub fn exclusive_scan<T: Shuffle>(value: T, first: T, combine: impl Fn(T, T) -> T) -> T {
    let earlier = shuffle(value, lane().wrapping_sub(1));
    scan(if lane() == 0 { first } else { earlier }, combine)
}
