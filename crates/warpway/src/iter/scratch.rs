//! Room for the items of a batch, before they are packed together.
//!
//! Each thread keeps its last. The system takes longer to supply fresh pages than a cheap loop to fill them.

use std::cell::Cell;
use std::mem::MaybeUninit;

/// The most bytes that stay with a thread, and about what a CPU's cache holds.
pub(super) const KEPT: usize = 2 << 20;

thread_local!(static LAST: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });

pub(super) struct Scratch(Vec<u8>);

impl Scratch {
    pub(super) fn take() -> Scratch {
        Scratch(LAST.try_with(Cell::take).unwrap_or_default())
    }

    pub(super) fn room<T>(&mut self, len: usize) -> &mut [MaybeUninit<T>] {
        let align = align_of::<T>();
        self.0.reserve_exact(len.saturating_mul(size_of::<T>()).saturating_add(align));
        let start = self.0.as_mut_ptr();
        // SAFETY: the vector is empty, and has room for the elements after any padding.
        unsafe {
            std::slice::from_raw_parts_mut(
                start.add(start.addr().wrapping_neg() % align).cast(),
                len,
            )
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // A batch rounds its runs up.
        if self.0.capacity() <= KEPT + KEPT / 8 {
            _ = LAST.try_with(|last| last.set(std::mem::take(&mut self.0)));
        }
    }
}
