//! An allocation on any device, with its bounds checked.

use std::alloc::{self, Layout};
use std::mem::ManuallyDrop;
use std::sync::Arc;

use super::pool::Block;
use super::{Fetch, Queue, pointer};
use crate::{Error, Result};

/// Device memory. It may be dropped while its queue still works on it.
pub(crate) struct Memory {
    queue: Arc<Queue>,
    origin: Origin,
    address: u64,
    size: usize,
}

enum Origin {
    /// It has no bytes.
    Nowhere,
    Pool(Block),
    /// The allocation of a `Vec`.
    Vector(Layout),
    Foreign,
}

impl Memory {
    /// Its bytes are whatever was there before, which nothing may take for a value.
    pub(crate) fn stale(queue: &Arc<Queue>, bytes: u128, align: usize) -> Result<Memory> {
        Memory::new(queue, bytes, align, false)
    }

    pub(crate) fn zeroed(queue: &Arc<Queue>, bytes: u128, align: usize) -> Result<Memory> {
        Memory::new(queue, bytes, align, true)
    }

    fn new(queue: &Arc<Queue>, bytes: u128, align: usize, is_zeroed: bool) -> Result<Memory> {
        let no_room = || Error::OutOfMemory { bytes, device: queue.name() };
        let slack = align.saturating_sub(queue.alignment());
        let total = isize::try_from(bytes + slack as u128).map_err(|_| no_room())? as usize;
        let block = match bytes {
            0 => None,
            _ => Some(queue.take(total, is_zeroed)?.ok_or_else(no_room)?),
        };
        // Even an empty slice needs an address that is aligned and not null.
        let address = block.map_or(1, |block| block.address).next_multiple_of(align as u64);
        let origin = block.map_or(Origin::Nowhere, Origin::Pool);
        Ok(Memory { queue: queue.clone(), origin, address, size: bytes as usize })
    }

    /// The elements of a vector, where they are. The queue must be a CPU's.
    pub(crate) fn of_vector<T: Copy>(queue: &Arc<Queue>, vector: Vec<T>) -> Memory {
        let mut vector = ManuallyDrop::new(vector);
        let layout = Layout::array::<T>(vector.capacity()).ok().filter(|it| it.size() > 0);
        let (address, size) =
            (vector.as_mut_ptr().expose_provenance() as u64, size_of_val(&vector[..]));
        Memory {
            queue: queue.clone(),
            origin: layout.map_or(Origin::Nowhere, Origin::Vector),
            address,
            size,
        }
    }

    /// The vector again, if that is where the memory came from. This is left empty.
    ///
    /// # Safety
    ///
    /// It must have been a vector of this type.
    pub(crate) unsafe fn take_vector<T>(&mut self) -> Option<Vec<T>> {
        let Origin::Vector(layout) = self.origin else { return None };
        let [len, capacity] = [self.size, layout.size()].map(|bytes| bytes / size_of::<T>());
        (self.origin, self.size) = (Origin::Nowhere, 0);
        // SAFETY: these are the vector's parts, which this no longer owns.
        Some(unsafe { Vec::from_raw_parts(pointer(self.address).cast(), len, capacity) })
    }

    /// # Safety
    ///
    /// The range must stay valid until this has been dropped and the queue is done with it.
    pub(crate) unsafe fn foreign(queue: &Arc<Queue>, address: u64, size: usize) -> Memory {
        queue.note_foreign(address, true);
        Memory { queue: queue.clone(), origin: Origin::Foreign, address, size }
    }

    /// Hands it to another queue of the same device, which must first follow the present one.
    pub(crate) fn move_to(&mut self, queue: &Arc<Queue>) {
        self.queue = queue.clone();
    }

    pub(crate) fn address(&self) -> u64 {
        self.address
    }

    /// Its addresses, and the one past its end.
    pub(crate) fn span(&self) -> std::ops::RangeInclusive<u64> {
        self.address..=self.address + self.size as u64
    }

    /// The address of a range.
    pub(crate) fn at(&self, offset: usize, size: usize) -> u64 {
        assert!(
            offset <= self.size && size <= self.size - offset,
            "a range lies within its memory"
        );
        self.address + offset as u64
    }

    /// Calls `access` with the address of a range, unless it is empty.
    fn within(
        &self,
        offset: usize,
        size: usize,
        access: impl FnOnce(u64) -> Result<()>,
    ) -> Result<()> {
        let address = self.at(offset, size);
        if size == 0 { Ok(()) } else { access(address) }
    }

    /// # Safety
    ///
    /// `from` must have `size` bytes, and no other thread may be using the range.
    pub(crate) unsafe fn write(&self, offset: usize, from: *const u8, size: usize) -> Result<()> {
        // SAFETY: the range is checked, and the rest is the caller's promise.
        self.within(offset, size, |to| unsafe { self.queue.send(to, from, size) })
    }

    /// A copy to the host, for the next wait to make.
    pub(crate) fn fetch(&self, offset: usize, to: *mut u8, size: usize) -> Fetch {
        Fetch { from: self.at(offset, size), to, size }
    }

    /// # Safety
    ///
    /// `to` must have room for `size` bytes.
    pub(crate) unsafe fn read(&self, offset: usize, to: *mut u8, size: usize) -> Result<()> {
        // SAFETY: the range is checked, and the rest is the caller's promise.
        self.within(offset, size, |from| unsafe { self.queue.fetch(&[Fetch { from, to, size }]) })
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
        self.within(offset, size, |address| unsafe { self.queue.zero(address, size) })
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
            |to| source.within(start, size, |from| unsafe { self.queue.copy(from, to, size) });
        self.within(offset, size, copy)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        match self.origin {
            Origin::Nowhere => {}
            Origin::Pool(block) => self.queue.give_back(block),
            // SAFETY: the vector had this layout, and on a CPU every launch has ended.
            Origin::Vector(layout) => unsafe { alloc::dealloc(pointer(self.address), layout) },
            Origin::Foreign => self.queue.note_foreign(self.address, false),
        }
    }
}
