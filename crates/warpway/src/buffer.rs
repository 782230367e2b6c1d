//! Typed device memory.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Mutex;

use crate::drivers::Memory;
use crate::trace::span;
use crate::{Destination, Device, Element, Error, Result};

/// An array in a device's memory, made by [`Device::upload`], [`Device::zeros`] or
/// [`Device::filled`].
///
/// It can be used only with the `Device` that made it, and that one's clones. Launches borrow it as
/// Rust would, and it may be dropped while they run.
pub struct Buffer<T> {
    pub(crate) storage: Storage,
    len: usize,
    elements: PhantomData<T>,
}

pub(crate) struct Storage {
    pub(crate) memory: Memory,
    pub(crate) device: Device,
    /// Copies on the host of parts of the buffer, each with its addresses there, to which the results of loops may point.
    pub(crate) mirrors: Mutex<Vec<(std::ops::RangeInclusive<u64>, Memory)>>,
}

impl Device {
    /// A buffer that holds a copy of `values`.
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(values.len())?;
        buffer.write(values)?;
        Ok(buffer)
    }

    /// A buffer of `len` values whose bytes are all zero. For a type of which zeros are no value,
    /// or may not be, this does not compile: use [`Device::filled`].
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        const { assert!(T::ZEROABLE, "zeros may be no value of this type: use `Device::filled`") };
        self.allocate(len)
    }

    /// A buffer of `len` copies of `value`.
    pub fn filled<T: Element>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        let mut buffer = self.allocate::<T>(len)?;
        buffer.fill(value).map(|()| buffer)
    }

    /// Zeroed memory, which the caller must fill with values before anything reads it. An item that
    /// panics leaves zeros, which may be no value, so a launch that fills it must be awaited.
    pub(crate) fn allocate<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = len as u128 * size_of::<T>() as u128;
        let memory = Memory::new(self.driver(), bytes, align_of::<T>())?;
        let storage = Storage { memory, device: self.clone(), mirrors: Mutex::default() };
        Ok(Buffer { storage, len, elements: PhantomData })
    }
}

impl<T: Element> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that holds the buffer.
    pub fn device(&self) -> &Device {
        &self.storage.device
    }

    /// Waits for the device, as [`Device::synchronize`] does, and copies the elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.download(0, self.len)
    }

    /// Copies `len` elements from `start`, which the caller has checked.
    pub(crate) fn download(&self, start: usize, len: usize) -> Result<Vec<T>> {
        self.storage.device.synchronize()?;
        let (mut values, bytes) = (host_vector::<T>(len)?, len * size_of::<T>());
        span!("download", device = self.storage.device.name(), bytes = bytes);
        // SAFETY: the vector has room, and a buffer only ever holds values of its type.
        unsafe {
            self.storage.memory.read(start * size_of::<T>(), values.as_mut_ptr().cast(), bytes)?;
            values.set_len(len);
        }
        Ok(values)
    }

    /// Replaces the elements, after the launches that are under way. The lengths must be equal.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        self.as_slice_mut().write(values)
    }

    /// A copy on the same device. [`Clone::clone`] does the same, but panics if that fails.
    pub fn try_clone(&self) -> Result<Buffer<T>> {
        let mut copy = self.device().allocate(self.len)?;
        self.device().copy(&mut copy, self).map(|()| copy)
    }

    /// The device's address of the first element, for a vendor's library. Call [`Device::synchronize`]
    /// before that library reads it.
    pub fn device_ptr(&self) -> u64 {
        self.memory().address()
    }

    pub(crate) fn memory(&self) -> &Memory {
        &self.storage.memory
    }
}

/// An empty vector with room for `len` elements.
pub(crate) fn host_vector<T>(len: usize) -> Result<Vec<T>> {
    let (mut values, bytes) = (Vec::new(), len as u128 * size_of::<T>() as u128);
    let no_room = |_| Error::OutOfMemory { bytes, device: "the host".into() };
    values.try_reserve_exact(len).map_err(no_room)?;
    Ok(values)
}

impl<T: Element> Clone for Buffer<T> {
    fn clone(&self) -> Buffer<T> {
        self.try_clone().unwrap_or_else(|error| panic!("{error}"))
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Buffer<{}> of {} on {}",
            std::any::type_name::<T>(),
            self.len,
            self.storage.device.name()
        )
    }
}
