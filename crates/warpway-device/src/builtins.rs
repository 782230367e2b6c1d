//! The C symbols through which a kernel reaches its device.

use core::ffi::c_char;

unsafe extern "C" {
    /// The item's position in the grid.
    pub safe fn warpway_global_id(dimension: u32) -> usize;
    /// The item's position in its group.
    pub safe fn warpway_local_id(dimension: u32) -> usize;
    /// The group's position in the grid.
    pub safe fn warpway_group_id(dimension: u32) -> usize;
    /// The items of a group.
    pub safe fn warpway_group_size(dimension: u32) -> usize;
    /// The groups of the grid.
    pub safe fn warpway_group_count(dimension: u32) -> usize;
    /// A number that items running at the same time seldom share, spread over all 32 bits.
    pub safe fn warpway_worker() -> u32;

    /// A word of the launcher's state; `slot` is a constant of [`crate::abi::slot`].
    pub safe fn warpway_state_word(slot: u32) -> u64;
    /// The same, for a word that holds an address.
    pub safe fn warpway_state_pointer(slot: u32) -> *mut u8;
    /// The device's copy of the static that `declaration` describes.
    pub fn warpway_static(declaration: *const u8) -> *mut u8;

    /// Faults with a constant message, in which `{0}` to `{3}` stand for the words.
    pub fn warpway_fault(message: *const c_char, a: u64, b: u64, c: u64, d: u64) -> !;
    /// The number of the fault site that a constant describes.
    pub fn warpway_site(description: *const c_char) -> u32;
    /// Ends the item, after a fault has been recorded.
    pub fn warpway_unwind() -> !;
}
