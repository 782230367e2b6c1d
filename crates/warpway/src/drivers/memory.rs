//! An allocation on any device, with its bounds checked.

use std::sync::Arc;

use super::Driver;
use crate::{Error, Result};

/// Device memory, zeroed at first and freed on drop.
pub(crate) struct Memory {
    driver: Arc<dyn Driver>,
    /// What the driver gave, unless the size is 0.
    allocation: Option<(u64, usize)>,
    address: u64,
    size: usize,
}

impl Memory {
    pub(crate) fn new(driver: &Arc<dyn Driver>, bytes: u128, align: usize) -> Result<Memory> {
        let no_room = || Error::OutOfMemory { bytes, device: driver.name() };
        let slack = align.saturating_sub(driver.alignment());
        let total = isize::try_from(bytes + slack as u128).map_err(|_| no_room())? as usize;
        let allocation = match bytes {
            0 => None,
            _ => Some((driver.allocate(total)?.ok_or_else(no_room)?, total)),
        };
        // Even an empty slice needs an address that is aligned and not null.
        let address = allocation.map_or(1, |(address, _)| address).next_multiple_of(align as u64);
        Ok(Memory { driver: driver.clone(), allocation, address, size: bytes as usize })
    }

    pub(crate) fn address(&self) -> u64 {
        self.address
    }

    /// Its addresses, and the one past its end.
    pub(crate) fn span(&self) -> std::ops::RangeInclusive<u64> {
        self.address..=self.address + self.size as u64
    }

    /// Calls `access` with the address of a range, unless it is empty.
    fn within(
        &self,
        offset: usize,
        size: usize,
        access: impl FnOnce(u64) -> Result<()>,
    ) -> Result<()> {
        assert!(
            offset <= self.size && size <= self.size - offset,
            "a range lies within its memory"
        );
        if size == 0 { Ok(()) } else { access(self.address + offset as u64) }
    }

    /// # Safety
    ///
    /// `from` must have `size` bytes, and no other thread may be using the range.
    pub(crate) unsafe fn write(&self, offset: usize, from: *const u8, size: usize) -> Result<()> {
        // SAFETY: the range is checked, and the rest is the caller's promise.
        self.within(offset, size, |to| unsafe { self.driver.write(to, from, size) })
    }

    /// # Safety
    ///
    /// `to` must have room for `size` bytes.
    pub(crate) unsafe fn read(&self, offset: usize, to: *mut u8, size: usize) -> Result<()> {
        // SAFETY: the range is checked, and the rest is the caller's promise.
        self.within(offset, size, |from| unsafe { self.driver.read(from, to, size) })
    }

    pub(crate) fn write_bytes(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: the slice has this length. Only the session's own memory is written this way,
        // under its lock.
        unsafe { self.write(offset, bytes.as_ptr(), bytes.len()) }
    }

    pub(crate) fn read_bytes(&self, offset: usize, size: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; size];
        // SAFETY: the vector has this length.
        unsafe { self.read(offset, bytes.as_mut_ptr(), size)? };
        Ok(bytes)
    }

    pub(crate) fn zero(&self, offset: usize, size: usize) -> Result<()> {
        // SAFETY: the range is checked.
        self.within(offset, size, |address| unsafe { self.driver.zero(address, size) })
    }

    /// Copies a range of `source`, which is on the same device and does not overlap this one.
    pub(crate) fn copy_from(
        &self,
        offset: usize,
        source: &Memory,
        start: usize,
        size: usize,
    ) -> Result<()> {
        // SAFETY: both ranges are checked.
        let copy =
            |to| source.within(start, size, |from| unsafe { self.driver.copy(from, to, size) });
        self.within(offset, size, copy)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some((address, size)) = self.allocation {
            // SAFETY: this is what the driver gave, and it is freed once.
            unsafe { self.driver.free(address, size) };
        }
    }
}
