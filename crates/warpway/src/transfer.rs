//! The ways into and out of a buffer, other than a copy from or to the host: another device, a vector that is
//! moved, and memory that another library owns.

use crate::buffer::host_vector;
use crate::drivers::{Memory, pointer};
use crate::range::check_lengths;
use crate::{Buffer, Destination, Device, Element, Error, Result, SliceMut, Source};

/// The bytes that the host holds at a time, of a copy between two GPUs that cannot reach each other.
const STEP: usize = 16 << 20;

impl Device {
    /// A buffer with the elements of `values`. On `cpu` and `host` they stay where they are.
    pub fn upload_vec<T: Element>(&self, values: Vec<T>) -> Result<Buffer<T>> {
        match self.queue().is_cpu() {
            true => Ok(Buffer::new(self, values.len(), Memory::of_vector(self.queue(), values))),
            false => self.upload(&values),
        }
    }

    /// A buffer over `len` elements that another library has allocated. Dropping it frees nothing.
    ///
    /// An `address` that is null or not aligned is an [`Error::Invalid`].
    ///
    /// # Safety
    ///
    /// The address must be one that this device's kernels can use: of the host's memory on `cpu` and `host`, of
    /// the same GPU's on CUDA and HIP, and on OpenCL of shared virtual memory in the context of
    /// [`Device::native_queue`]. The elements must be values of `T`, and stay allocated until the buffer has been
    /// dropped and all queues of the device have done their work. Until then, others may write them only in order with that work,
    /// and may read them only so if the buffer is written.
    pub unsafe fn buffer_at<T: Element>(&self, address: u64, len: usize) -> Result<Buffer<T>> {
        let size = len
            .checked_mul(size_of::<T>())
            .filter(|&size| address.checked_add(size as u64).is_some());
        match size {
            Some(0) => self.allocate(len),
            Some(size) if address != 0 && address.is_multiple_of(align_of::<T>() as u64) => {
                // SAFETY: the caller's promise.
                Ok(Buffer::new(self, len, unsafe { Memory::foreign(self.queue(), address, size) }))
            }
            _ => Err(Error::Invalid(format!(
                "{len} of `{}` cannot lie at {address:#x}",
                std::any::type_name::<T>()
            ))),
        }
    }
}

impl<T: Element> Buffer<T> {
    /// The elements as a vector. On `cpu` and `host`, a buffer from [`Device::upload_vec`] gives its vector back
    /// without a copy; any other does as [`Buffer::to_vec`].
    pub fn into_vec(mut self) -> Result<Vec<T>> {
        // SAFETY: only `upload_vec` gives a buffer a vector's memory.
        unsafe { self.storage.memory.take_vector() }.map_or_else(|| self.to_vec(), Ok)
    }

    /// A copy on any device.
    pub fn to_device(&self, device: &Device) -> Result<Buffer<T>> {
        let mut copy = device.allocate(self.len())?;
        copy.copy_from(self).map(|()| copy)
    }

    /// As [`SliceMut::copy_from`].
    pub fn copy_from(&mut self, from: &impl Source<Element = T>) -> Result<()> {
        self.as_slice_mut().copy_from(from)
    }
}

impl<T: Element> SliceMut<'_, T> {
    /// Replaces the elements with those of a buffer on any device. The lengths must be equal.
    ///
    /// From another device it waits for both, and returns a fault of the source's. Between two NVIDIA or two AMD
    /// GPUs the driver makes the copy, and between other GPUs it goes through the host.
    pub fn copy_from(&mut self, from: &impl Source<Element = T>) -> Result<()> {
        let (from, device) = (from.as_slice(), self.as_slice().buffer.device().clone());
        let (source, len) = (from.buffer.device(), from.len());
        check_lengths(len, self.len())?;
        if device.is_sibling_of(source) {
            return device.copy(self, &from);
        }
        let (to, size) = (self.as_slice_mut().into_slice().address(), len * size_of::<T>());
        from.slice(..0)?.read(&mut [])?;
        // SAFETY: both ranges have this size, they are borrowed, and each copy ends before this returns.
        unsafe {
            match (source.queue().peer(), device.queue().peer()) {
                _ if size == 0 => Ok(()),
                (Some((kind, peer)), Some((own, _))) if kind == own => device
                    .queue()
                    .copy_from_peer(peer, from.address(), to, size)
                    .and(device.queue().wait()),
                _ if source.queue().is_cpu() => {
                    self.write(std::slice::from_raw_parts(pointer(from.address()).cast(), len))
                }
                _ if device.queue().is_cpu() => from.read_to(pointer(to).cast()),
                _ => {
                    let step = (STEP / size_of::<T>()).clamp(1, len);
                    let mut room = host_vector::<T>(step)?;
                    (0..len).step_by(step).try_for_each(|start| {
                        let part = start..len.min(start + step);
                        from.slice(part.clone())?.read_to(room.as_mut_ptr())?;
                        room.set_len(part.len());
                        self.slice_mut(part)?.write(&room)
                    })
                }
            }
        }
    }
}
