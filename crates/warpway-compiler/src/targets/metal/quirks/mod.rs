//! Workarounds for the compiler in Apple's drivers.

mod merge_byte_offsets;
mod remove_dead_ends;
mod widen_slots;

crate::passes::table! {
    merge_byte_offsets,
    remove_dead_ends,
    widen_slots,
}
