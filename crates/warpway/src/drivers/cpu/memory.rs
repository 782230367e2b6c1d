//! The memory of large buffers.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use warpway_system::Pages;

use crate::drivers::lock;

/// A processor guesses that a load depends on a store if their addresses are a multiple of this apart.
const ALIASING: usize = 4096;

static MAPPED: Mutex<BTreeMap<u64, Pages>> = Mutex::new(BTreeMap::new());

/// The address of `size` zeros. Each buffer starts elsewhere in its first page, so that a loop's loads and stores do
/// not seem to depend on each other.
pub(super) fn map(size: usize) -> Option<u64> {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let pages = Pages::new(size.checked_add(ALIASING)?)?;
    let offset = COUNT.fetch_add(1, Relaxed) % 16 * 7 * 256 % ALIASING;
    let address = (pages.start().expose_provenance() + offset) as u64;
    lock(&MAPPED).insert(address, pages);
    Some(address)
}

/// Undoes [`map`].
pub(super) fn unmap(address: u64) {
    // The system's call comes after the lock is free again.
    let pages = lock(&MAPPED).remove(&address);
    drop(pages);
}
