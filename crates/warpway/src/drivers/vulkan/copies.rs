//! Copies and fills. Pinned memory is copied by the device. Other memory of the host's is copied straight to a buffer
//! that the host can see, and otherwise through two pinned blocks that take turns.

use super::memory::Allocation;
use super::stream::{Batches, SCRATCH};
use crate::drivers::{lock, pointer};
use crate::{Error, Result};

const BLOCK: usize = 1 << 20;

/// A buffer, and an offset in it.
type Place = (Allocation, u64);

/// # Safety
///
/// Both ranges must lie within their buffers, and the commands must be being recorded.
unsafe fn record(
    device: &ash::Device,
    commands: ash::vk::CommandBuffer,
    from: Place,
    to: Place,
    size: usize,
) {
    let region = ash::vk::BufferCopy { src_offset: from.1, dst_offset: to.1, size: size as u64 };
    // SAFETY: the caller's promise.
    unsafe { device.cmd_copy_buffer(commands, from.0.buffer, to.0.buffer, &[region]) };
}

/// # Safety
///
/// The place must be mapped, and both ranges valid and not in use.
unsafe fn copy_on_host((allocation, offset): Place, on_host: u64, size: usize, is_read: bool) {
    let (from, to) = if is_read {
        (allocation.mapped + offset, on_host)
    } else {
        (on_host, allocation.mapped + offset)
    };
    // SAFETY: the caller's promise.
    unsafe { pointer(to).copy_from_nonoverlapping(pointer(from), size) };
}

impl Batches {
    pub(super) fn find(&self, address: u64) -> Result<Place> {
        let foreign = || {
            Error::Invalid(format!(
                "Vulkan can copy only Warpway's own buffers, and {address:#x} is in none"
            ))
        };
        self.context.find(address, false).ok_or_else(foreign)
    }

    /// Returns the number of the batch.
    ///
    /// # Safety
    ///
    /// Both ranges must lie within their buffers.
    pub(super) unsafe fn copy(&self, from: Place, to: Place, size: usize) -> Result<u64> {
        self.add(|device, batch| {
            // SAFETY: the caller's promise.
            unsafe { record(device, batch.commands, from, to, size) };
            Ok(())
        })
    }

    /// Copies between the device and the host. With memory that is not pinned, it is done with that when it returns.
    ///
    /// # Safety
    ///
    /// Both ranges must be valid.
    pub(super) unsafe fn exchange(
        &self,
        on_device: u64,
        on_host: u64,
        size: usize,
        is_read: bool,
    ) -> Result<()> {
        let own = self.find(on_device)?;
        // SAFETY: the caller's promise. The scratch has room, and after a wait the device has left the range alone.
        unsafe {
            match self.context.find(on_host, true) {
                Some(pinned) if is_read => self.copy(own, pinned, size).map(drop),
                Some(pinned) => self.copy(pinned, own, size).map(drop),
                None if !is_read && size <= SCRATCH => {
                    let added = self.add(|device, batch| {
                        let scratch = batch.scratch(&self.context, size)?;
                        copy_on_host(scratch, on_host, size, false);
                        record(device, batch.commands, scratch, own, size);
                        Ok(())
                    });
                    added.map(drop)
                }
                None if own.0.mapped != 0 => {
                    self.wait(u64::MAX).map(|()| copy_on_host(own, on_host, size, is_read))
                }
                None => {
                    let no_room =
                        || Error::OutOfMemory { bytes: size as u128, device: "the host".into() };
                    let kept = lock(&self.staging).take();
                    let blocks = kept.map_or_else(
                        || self.context.allocate(2 * BLOCK, true)?.ok_or_else(no_room),
                        Ok,
                    )?;
                    let staged =
                        self.stage(own, blocks, on_host, size, is_read).and(self.wait(u64::MAX));
                    lock(&self.staging)
                        .replace(blocks)
                        .iter()
                        .for_each(|other| self.context.free(other.mapped, true));
                    staged
                }
            }
        }
    }

    /// While the device copies one part, the host copies the one before or after it.
    unsafe fn stage(
        &self,
        own: Place,
        blocks: Allocation,
        on_host: u64,
        size: usize,
        is_read: bool,
    ) -> Result<()> {
        let (starts, mut earlier) = ((0..size).step_by(BLOCK), None);
        let block =
            |start: usize| ((blocks, (start % (2 * BLOCK)) as u64), BLOCK.min(size - start));
        // SAFETY: the caller's promise, and the host touches a block only when the device is done with it.
        unsafe {
            for start in starts.map(Some).chain([None]) {
                let queued = start.map(|start| {
                    let ((block, len), part) = (block(start), (own.0, own.1 + start as u64));
                    (!is_read).then(|| copy_on_host(block, on_host + start as u64, len, false));
                    let number = if is_read {
                        self.copy(part, block, len)
                    } else {
                        self.copy(block, part, len)
                    }?;
                    self.flush().map(|()| (start, number))
                });
                if let Some((start, number)) = std::mem::replace(&mut earlier, queued.transpose()?)
                {
                    self.wait(number)?;
                    is_read.then(|| {
                        copy_on_host(block(start).0, on_host + start as u64, block(start).1, true)
                    });
                }
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The range must be valid.
    pub(super) unsafe fn zero(&self, address: u64, size: usize) -> Result<()> {
        // Only whole words can be filled.
        let (allocation, offset) = self.find(address)?;
        let head = (offset.wrapping_neg() as usize % 4).min(size);
        let (words, zeros) = ((size - head) / 4 * 4, [0u8; 4]);
        // SAFETY: the caller's promise.
        unsafe {
            for (start, len) in
                [(0, head), (head + words, size - head - words)].into_iter().filter(|it| it.1 > 0)
            {
                self.exchange(
                    address + start as u64,
                    zeros.as_ptr().expose_provenance() as u64,
                    len,
                    false,
                )?;
            }
            if words > 0 {
                self.add(|device, batch| {
                    device.cmd_fill_buffer(
                        batch.commands,
                        allocation.buffer,
                        offset + head as u64,
                        words as u64,
                        0,
                    );
                    Ok(())
                })?;
            }
        }
        Ok(())
    }
}
