//! Host memory that a GPU copies from and to by itself, while the host and its kernels go on.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Mutex;

use crate::drivers::{Mark, PINNED_ALIGN, PinnedBytes, lock};
use crate::lanes::Writer;
use crate::range::check_lengths;
use crate::{Buffer, Destination, Device, Element, Error, Result, Slice, SliceMut, Source};

/// An array in the host's memory that the system does not move, from [`Device::pinned`].
///
/// A copy from or to it returns at once, and on a queue of its own overlaps with kernels. Whatever needs the
/// elements waits for the copies that are under way, and so does a drop.
///
/// ```
/// let device = warpway::Device::open()?;
/// let (mut host, mut values) = (device.pinned(2, 7u32)?, device.zeros(2)?);
/// values.start_write(&host)?;
/// device.update(&mut values, (), |i, value, ()| *value += i as u32)?;
/// values.start_read(&mut host)?;
/// assert_eq!(host.get()?, [7, 8]);
/// # Ok::<(), warpway::Error>(())
/// ```
pub struct Pinned<T> {
    /// The elements, and after them a word that says whether a launch had faulted when they were read.
    bytes: PinnedBytes,
    len: usize,
    device: Device,
    /// The end of the last copy on each queue, with whether one of them was to this memory.
    copies: Mutex<Vec<(Device, Mark, bool)>>,
    writer: Writer,
    elements: PhantomData<T>,
}

impl Device {
    /// `len` copies of `value` in pinned memory, for the buffers of this device and of its other queues.
    pub fn pinned<T: Element>(&self, len: usize, value: T) -> Result<Pinned<T>> {
        const { assert!(align_of::<T>() <= PINNED_ALIGN, "pinned memory is aligned to 256") };
        let bytes = (len as u128 * size_of::<T>() as u128).next_multiple_of(4) + 4;
        let size = usize::try_from(bytes)
            .map_err(|_| Error::OutOfMemory { bytes, device: "the host".into() })?;
        let (bytes, copies) = (self.queue().pin(size)?, Mutex::default());
        let pinned = Pinned {
            bytes,
            len,
            device: self.clone(),
            copies,
            writer: Writer::default(),
            elements: PhantomData,
        };
        // SAFETY: the memory is new, and has room for the elements and the word.
        unsafe {
            (0..len).for_each(|index| pinned.bytes.start().cast::<T>().add(index).write(value));
            pinned.claim().write(0);
        }
        Ok(pinned)
    }
}

impl<T: Element> Pinned<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Waits for the copies, but not for later work, and gives the elements. If a launch had faulted before they
    /// were read from a buffer, it returns that fault.
    pub fn get(&self) -> Result<&[T]> {
        self.finish()?;
        // SAFETY: no copy to the memory can start while it is borrowed, and a buffer holds only values.
        Ok(unsafe { std::slice::from_raw_parts(self.bytes.start().cast(), self.len) })
    }

    /// The same, to change them.
    pub fn get_mut(&mut self) -> Result<&mut [T]> {
        self.finish()?;
        // SAFETY: no copy at all can start while it is borrowed.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.bytes.start().cast(), self.len) })
    }

    fn size(&self) -> usize {
        self.len * size_of::<T>()
    }

    fn claim(&self) -> *mut u32 {
        self.bytes.start().wrapping_add(self.size().next_multiple_of(4)).cast()
    }

    fn finish(&self) -> Result<()> {
        let mut copies = lock(&self.copies);
        copies.iter().try_for_each(|(_, end, _)| end.wait())?;
        let reader = copies.drain(..).find(|&(.., is_read)| is_read);
        // SAFETY: no copy is under way, and the lock is held.
        let reader = reader.filter(|_| unsafe { self.claim().replace(0) } != 0);
        drop(copies);
        reader.map_or(Ok(()), |(device, ..)| {
            device.session().lanes.note_use(&self.writer, false);
            device.wait()
        })
    }

    /// Queues `copy` on the queue of `part`, after the copies that it must not overlap.
    fn start(
        &self,
        part: Slice<'_, T>,
        is_read: bool,
        copy: impl FnOnce(&Device, u64) -> Result<()>,
    ) -> Result<()> {
        let device = part.buffer.device();
        if !self.device.is_sibling_of(device) {
            return Err(Error::Invalid(format!(
                "this pinned memory is for another `Device` ({})",
                self.device.name()
            )));
        }
        let _visit = device.visit(&part.buffer.storage, false)?;
        let (queue, mut copies) = (device.queue(), lock(&self.copies));
        let mut conflicting =
            copies.iter().filter(|(other, _, was_read)| other != device && (is_read || *was_read));
        conflicting.try_for_each(|(_, end, _)| queue.follow(end))?;
        let started = if self.size() == 0 { Ok(()) } else { copy(device, part.address()) };
        // Unless its end is known, it must end here.
        let end = started.and_then(|()| queue.mark()).inspect_err(|_| _ = queue.wait())?;
        let was_read = copies.iter().any(|(other, _, was_read)| other == device && *was_read);
        copies.retain(|(other, ..)| other != device && !is_read);
        copies.push((device.clone(), end, is_read || was_read));
        Ok(())
    }
}

impl<T: Element> Slice<'_, T> {
    /// Copies the elements to `to`, after the launches that are under way, and does not wait. The lengths must
    /// be equal.
    pub fn start_read(&self, to: &mut Pinned<T>) -> Result<()> {
        check_lengths(self.len(), to.len)?;
        // SAFETY: both sides have this size, and `to` lets nothing near its memory until the copies have ended.
        to.start(*self, true, |device, from| unsafe {
            device.queue().read(from, to.bytes.start(), to.size())?;
            let mut session = device.session();
            session.lanes.note_use(&to.writer, true);
            if session.lanes.has_inherited() {
                // Another thread's record would have to be looked at too. An earlier copy may still write the word.
                drop(session);
                return device.queue().wait().map(|()| to.claim().write(1));
            }
            let record = session.lanes.open_record();
            record.map_or(Ok(()), |record| {
                device.queue().read(record.address(), to.claim().cast(), 4)
            })
        })
    }
}

impl<T: Element> SliceMut<'_, T> {
    /// Replaces the elements, after the launches that are under way, and does not wait. The lengths must be
    /// equal.
    pub fn start_write(&mut self, from: &Pinned<T>) -> Result<()> {
        check_lengths(from.len, self.len())?;
        // SAFETY: both sides have this size, and `from` does not change until the copy has ended.
        from.start(self.as_slice_mut().into_slice(), false, |device, to| unsafe {
            device.queue().write(to, from.bytes.start(), from.size())
        })
    }
}

impl<T: Element> Buffer<T> {
    /// As [`Slice::start_read`].
    pub fn start_read(&self, to: &mut Pinned<T>) -> Result<()> {
        self.as_slice().start_read(to)
    }

    /// As [`SliceMut::start_write`].
    pub fn start_write(&mut self, from: &Pinned<T>) -> Result<()> {
        self.as_slice_mut().start_write(from)
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        lock(&self.copies).iter().for_each(|(_, end, _)| _ = end.wait());
    }
}

impl<T> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Pinned<{}> of {} for {}",
            std::any::type_name::<T>(),
            self.len,
            self.device.name()
        )
    }
}
