//! Typed device memory.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Mutex;

use crate::drivers::Memory;
use crate::lanes::Writer;
use crate::{Destination, Device, Element, Error, Result, Source};

/// An array in a device's memory, made by [`Device::upload`], [`Device::zeros`] or
/// [`Device::filled`].
///
/// It can be used only with the `Device` that made it, and that one's clones and other queues. Launches
/// borrow it as Rust would. It may be dropped while they run, and a drop never waits.
pub struct Buffer<T> {
    pub(crate) storage: Storage,
    len: usize,
    elements: PhantomData<T>,
}

pub(crate) struct Storage {
    pub(crate) memory: Memory,
    pub(crate) device: Device,
    pub(crate) writer: Writer,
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
        Ok(Buffer::new(
            self,
            len,
            Memory::zeroed(self.queue(), bytes_of::<T>(len), align_of::<T>())?,
        ))
    }

    /// A buffer of `len` copies of `value`.
    pub fn filled<T: Element>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        let mut buffer = self.allocate::<T>(len)?;
        buffer.fill(value).map(|()| buffer)
    }

    /// A buffer of stale bytes, which the caller must fill with values before anything reads it. An item that
    /// panics leaves such bytes, so a launch that fills it must be awaited.
    pub(crate) fn allocate<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        Ok(Buffer::new(
            self,
            len,
            Memory::stale(self.queue(), bytes_of::<T>(len), align_of::<T>())?,
        ))
    }
}

pub(crate) fn bytes_of<T>(len: usize) -> u128 {
    len as u128 * size_of::<T>() as u128
}

impl<T: Element> Buffer<T> {
    pub(crate) fn new(device: &Device, len: usize, memory: Memory) -> Buffer<T> {
        let (writer, mirrors) = Default::default();
        Buffer {
            storage: Storage { memory, device: device.clone(), writer, mirrors },
            len,
            elements: PhantomData,
        }
    }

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
        self.as_slice().to_vec()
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

    /// The device's address of the first element, for a vendor's library. Have that library work on
    /// [`Device::native_queue`], or else call [`Device::synchronize`] before it starts, and keep the buffer until it
    /// has finished.
    pub fn device_ptr(&self) -> u64 {
        self.memory().address()
    }

    pub(crate) fn memory(&self) -> &Memory {
        &self.storage.memory
    }
}

/// An empty vector with room for `len` elements.
pub(crate) fn host_vector<T>(len: usize) -> Result<Vec<T>> {
    let (mut values, bytes) = (Vec::new(), bytes_of::<T>(len));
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
