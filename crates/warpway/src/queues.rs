//! Several queues on one device, the events that order them, and the device's clock.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, RwLock, Weak};
use std::time::Duration;

use crate::buffer::Storage;
use crate::drivers::{Mark, Memory, Queue, lock};
use crate::{Buffer, Device, Element, Error, Result, host};

/// What the queues of one device share.
#[derive(Default)]
pub(crate) struct Common {
    pub(crate) statics: Mutex<HashMap<[u8; 16], Memory>>,
    /// Read while a launch runs on the CPU, and written while the host uses a static.
    pub(crate) running: RwLock<()>,
    /// The same for launches of host code, which cannot hold a lock while they wait for rayon.
    pub(crate) host_users: host::Users,
    pub(crate) queues: Mutex<Vec<Weak<Queue>>>,
}

impl Common {
    pub(crate) fn wait_for_all(&self) -> Result<()> {
        let queues = Vec::from_iter(lock(&self.queues).iter().filter_map(Weak::upgrade));
        queues.iter().try_for_each(|queue| queue.wait())
    }
}

/// A point in a queue, from [`Device::record`].
pub struct Event {
    mark: Mark,
    device: Device,
}

/// While this lives, a queue uses a buffer of another queue. The owner's later work then comes after that.
pub(crate) struct Visit<'a>(Option<[&'a Device; 2]>);

impl Visit<'_> {
    /// Nothing need be kept for a queue's own buffer.
    pub(crate) fn if_needed(self) -> Option<Self> {
        self.0.is_some().then_some(self)
    }
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        if let Some([visitor, owner]) = self.0
            && owner.follow(visitor).is_err()
        {
            // A queue that is broken says so at its next wait.
            _ = visitor.queue().wait();
        }
    }
}

impl Device {
    /// Another queue on the same device, whose work can overlap with this one's.
    ///
    /// The two share their device statics and can use each other's buffers. A call that uses a buffer of
    /// another queue starts after all of that queue's work so far, and holds back its later work. To let
    /// them overlap, give each its own buffers, or hand one over with [`Buffer::move_to`].
    ///
    /// ```
    /// let device = warpway::Device::open()?;
    /// let copier = device.new_queue()?;
    /// let mut values = copier.upload(&[1u32, 2])?;
    /// values.move_to(&device)?;
    /// assert_eq!(device.reduce(&values, |a, b| a + b)?, Some(3));
    /// # Ok::<(), warpway::Error>(())
    /// ```
    pub fn new_queue(&self) -> Result<Device> {
        Ok(self.sibling(self.queue().sibling()?))
    }

    /// The point that the queue reaches when it has done all that it has been given so far.
    pub fn record(&self) -> Result<Event> {
        Ok(Event { mark: self.queue().mark()?, device: self.clone() })
    }

    /// Holds back this queue's later work until `event`. The host waits only if that is of another device.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        match self.is_sibling_of(&event.device) {
            true => self.queue().follow(&event.mark),
            false => event.wait(),
        }
    }

    /// Runs `work`, waits for what it launched, and returns its value and how long that took.
    ///
    /// The clock is the device's, and earlier launches do not count. A kernel's first launch also loads
    /// it: time a later one.
    ///
    /// ```
    /// let device = warpway::Device::open()?;
    /// let values = device.upload(&[1u32; 1000])?;
    /// let (sum, took) = device.time(|| device.reduce(&values, |a, b| a + b))?;
    /// println!("summed in {took:?}");
    /// assert_eq!(sum, Some(1000));
    /// # Ok::<(), warpway::Error>(())
    /// ```
    pub fn time<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
        self.wait()?;
        let start = self.record()?;
        // Some drivers would not look at the first event until there is more to do.
        start.wait()?;
        let value = work()?;
        let end = self.record()?;
        self.wait()?;
        Ok((value, end.since(&start)?))
    }

    /// The vendor's handle of this queue: a `CUstream`, a `hipStream_t` or a `cl_command_queue`. Other devices
    /// have none. It lasts as long as the `Device`.
    ///
    /// What another library puts on it runs in order with Warpway's work, so that library can use a
    /// [`Buffer::device_ptr`] with no wait. CUDA's stream is in the GPU's primary context.
    pub fn native_queue(&self) -> Option<*mut std::ffi::c_void> {
        self.queue().native_queue().map(std::ptr::with_exposed_provenance_mut)
    }

    /// Has this queue's later work come after all that `other` has so far.
    fn follow(&self, other: &Device) -> Result<()> {
        self.queue().follow(&other.queue().mark()?)
    }

    /// Must come before this queue uses a buffer, and its result must outlive the queueing of that use.
    pub(crate) fn visit<'a>(&'a self, storage: &'a Storage, is_written: bool) -> Result<Visit<'a>> {
        let owner = &storage.device;
        self.check_sibling(owner)?;
        if self != owner {
            self.follow(owner)?;
        }
        // On the CPU, a launch returns its own fault.
        if !self.queue().is_cpu() {
            self.session().lanes.note_use(&storage.writer, is_written);
        }
        Ok(Visit((self != owner).then_some([self, owner])))
    }

    pub(crate) fn is_sibling_of(&self, other: &Device) -> bool {
        Arc::ptr_eq(self.common(), other.common())
    }

    pub(crate) fn check_sibling(&self, owner: &Device) -> Result<()> {
        if self.is_sibling_of(owner) {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "a buffer of another `Device` ({}) was passed to {}; clone one `Device` to share \
             buffers, or copy with `buffer.to_device(&device)`",
            owner.name(),
            self.name()
        )))
    }
}

impl<T: Element> Buffer<T> {
    /// Hands the buffer to another queue of the same device, without a copy or a wait. That queue's later work
    /// comes after all that the present one has so far.
    pub fn move_to(&mut self, queue: &Device) -> Result<()> {
        queue.check_sibling(self.device())?;
        queue.follow(self.device())?;
        self.storage.memory.move_to(queue.queue());
        self.storage.device = queue.clone();
        Ok(())
    }
}

impl Event {
    /// Waits until the queue has come this far. Faults stay for that queue's next wait.
    pub fn wait(&self) -> Result<()> {
        self.mark.wait()
    }

    /// Waits for both events, which must be of one device, and returns the time between them by its clock.
    pub fn since(&self, earlier: &Event) -> Result<Duration> {
        if !self.device.is_sibling_of(&earlier.device) {
            return Err(Error::Invalid(
                "the events are of two devices, each with its own clock".into(),
            ));
        }
        earlier.wait().and(self.wait()).and_then(|()| self.mark.since(&earlier.mark))
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event on {}", self.device.name())
    }
}
