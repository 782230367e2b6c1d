//! A driver's queue with what every kind of device needs around it: a pool of memory, and pinned memory
//! through which small copies go without a wait.

use std::ops::Deref;
use std::sync::{Arc, LazyLock, Mutex, Weak};
use std::time::Duration;

use super::pool::{self, Block, Pool};
use super::{Driver, Host, lock, pointer};
use crate::{Error, Result};

/// Copies to the device of up to this size go through pinned memory.
const SMALL: usize = 64 << 10;
/// The bytes that can be on their way to the device without a wait.
const OUTBOX: usize = 1 << 20;
/// So many threads at a time can read so many bytes through pinned memory.
const INBOXES: usize = 16;
const INBOX: usize = 16 << 10;
/// Below this size, the host's allocator is as fast as a pool.
const LEAST_POOLED_ON_HOST: usize = 128 << 10;

/// Any of them may hold memory that another needs.
static ALL: Mutex<Vec<Weak<Queue>>> = Mutex::new(Vec::new());

pub(crate) struct Queue {
    driver: Arc<dyn Driver>,
    pool: Mutex<Pool>,
    staging: Mutex<Staging>,
}

/// Pinned memory: a ring for what goes to the device, and after that the inboxes.
#[derive(Default)]
struct Staging {
    bytes: Option<PinnedBytes>,
    /// A bit for each inbox that a wait has taken.
    busy: u32,
    /// The bytes that were ever put in the ring, and those of them that the device is known to have taken.
    sent: usize,
    taken: usize,
}

/// A copy from the device to the host.
#[derive(Clone, Copy)]
pub(crate) struct Fetch {
    pub(crate) from: u64,
    pub(crate) to: *mut u8,
    pub(crate) size: usize,
}

impl Deref for Queue {
    type Target = dyn Driver;

    fn deref(&self) -> &Self::Target {
        &*self.driver
    }
}

impl Queue {
    pub(crate) fn new(driver: Arc<dyn Driver>) -> Arc<Queue> {
        let (pool, staging) = Default::default();
        let (queue, mut all) = (Arc::new(Queue { driver, pool, staging }), lock(&ALL));
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&queue));
        queue
    }

    /// For the launcher's own use of the host's memory.
    pub(crate) fn host() -> &'static Arc<Queue> {
        static HOST: LazyLock<Arc<Queue>> = LazyLock::new(|| Queue::new(Arc::new(Host)));
        &HOST
    }

    fn pools(&self, size: usize) -> bool {
        size <= self.most_idle() && (!self.is_cpu() || size >= LEAST_POOLED_ON_HOST)
    }

    /// At least `size` bytes, which is not 0, unless there is no room. The first `size` are zeros if asked
    /// for, and otherwise anything.
    pub(super) fn take(&self, size: usize, is_zeroed: bool) -> Result<Option<Block>> {
        let rounded = Some(pool::rounded(size)).filter(|&it| self.pools(it)).unwrap_or(size);
        let idle = self.pools(rounded).then(|| lock(&self.pool).take(rounded)).flatten();
        // The system's new pages are zeros at no cost.
        let comes_zeroed = is_zeroed && idle.is_none() && self.is_cpu();
        let allocate = |size| -> Result<_> {
            Ok(self.allocate(size, comes_zeroed)?.map(|address| Block { address, size }))
        };
        let mut found = idle;
        if found.is_none() {
            self.trim_to(self.most_idle())?;
            found = allocate(rounded)?;
        }
        if found.is_none() {
            Queue::trim_all();
            found = allocate(size)?;
        }
        if let Some(block) = found.filter(|_| is_zeroed && !comes_zeroed) {
            // SAFETY: the block has this size, and nobody else has it.
            unsafe { self.zero(block.address, size) }.inspect_err(|_| self.give_back(block))?;
        }
        Ok(found)
    }

    /// This never waits for the device.
    pub(super) fn give_back(&self, block: Block) {
        if !self.is_queued() && !self.pools(block.size) {
            // SAFETY: the block is the driver's, whose launches have all ended.
            return unsafe { self.free(block.address, block.size) };
        }
        lock(&self.pool).put(block);
        if !self.is_queued() {
            _ = self.trim_to(self.most_idle());
        }
    }

    /// Frees the idle memory of every queue. Another queue's failure is for its own user to see.
    pub(crate) fn trim_all() {
        let all = Vec::from_iter(lock(&ALL).iter().filter_map(Weak::upgrade));
        all.iter().for_each(|queue| drop(queue.trim_to(0)));
    }

    /// For a call that does nothing if it fails, and for which the driver may need memory that a pool holds.
    pub(crate) fn making_room<T>(&self, call: impl Fn() -> Result<T>) -> Result<T> {
        call().or_else(|error| {
            if !self.is_queued() {
                return Err(error);
            }
            Queue::trim_all();
            call()
        })
    }

    /// Frees idle memory until at most `bytes` are left. If there is any to free, it waits.
    pub(crate) fn trim_to(&self, bytes: usize) -> Result<()> {
        let blocks = lock(&self.pool).shrink_to(bytes);
        let waited = if blocks.is_empty() { Ok(()) } else { self.wait() };
        // SAFETY: the queue is done with them, or has failed for good.
        blocks.iter().for_each(|block| unsafe { self.free(block.address, block.size) });
        waited
    }

    /// Copies to the device. It waits only if the copy is large, or if very many are under way.
    ///
    /// # Safety
    ///
    /// Both ranges must be valid, and `from` need be so only for this call.
    pub(crate) unsafe fn send(&self, to: u64, from: *const u8, size: usize) -> Result<()> {
        if self.is_queued() && size <= SMALL {
            let outbox = &mut *lock(&self.staging);
            let fits = outbox.sent % OUTBOX + size <= OUTBOX;
            let start = outbox.sent.next_multiple_of(if fits { 1 } else { OUTBOX });
            if start + size - outbox.taken <= OUTBOX {
                let ring = self.staged(outbox)?;
                outbox.sent = (start + size).next_multiple_of(64);
                // SAFETY: no copy that is under way has this part of the ring.
                return unsafe {
                    let place = ring.add(start % OUTBOX);
                    place.copy_from_nonoverlapping(from, size);
                    self.write(to, place, size)
                };
            }
        }
        // SAFETY: the caller's promise, and the wait ends the copy.
        unsafe { self.write(to, from, size) }.and(self.wait())
    }

    fn staged(&self, staging: &mut Staging) -> Result<*mut u8> {
        Ok(match &mut staging.bytes {
            Some(bytes) => bytes.start(),
            none => none.insert(self.pin(OUTBOX + INBOXES * INBOX)?).start(),
        })
    }

    /// Makes all these copies, with one wait.
    ///
    /// # Safety
    ///
    /// Their ranges must be valid.
    pub(crate) unsafe fn fetch(&self, copies: &[Fetch]) -> Result<()> {
        // SAFETY: the caller's promise, and each place in the inbox has room. The wait ends every copy.
        unsafe {
            let start = |copy: &Fetch, to| match copy.size {
                0 => Ok(()),
                _ => self.read(copy.from, to, copy.size),
            };
            if !self.is_queued() || copies.is_empty() {
                return copies.iter().try_for_each(|copy| start(copy, copy.to)).and(self.wait());
            }
            let mut staging = lock(&self.staging);
            let number = staging.busy.trailing_ones() as usize;
            let (inbox, bit, room) = match number {
                ..INBOXES => {
                    (self.staged(&mut staging)?.add(OUTBOX + number * INBOX), 1 << number, INBOX)
                }
                _ => (std::ptr::dangling_mut(), 0, 0),
            };
            staging.busy |= bit;
            drop(staging);
            let (mut used, mut staged, mut direct) = (0, Vec::new(), Vec::new());
            for copy in copies {
                if copy.size <= room - used {
                    staged.push((copy, inbox.add(used)));
                    used = (used + copy.size).next_multiple_of(64);
                } else {
                    direct.push((copy, copy.to));
                }
            }
            // A copy to memory that is not pinned is itself a wait, so those come last.
            staged
                .iter()
                .chain(&direct)
                .try_for_each(|&(copy, to)| start(copy, to))
                .and(self.wait())?;
            staged
                .iter()
                .for_each(|&(copy, place)| copy.to.copy_from_nonoverlapping(place, copy.size));
            // After a failure a copy to it may still be under way.
            lock(&self.staging).busy &= !bit;
        }
        Ok(())
    }

    /// Waits for all that has been queued.
    pub(crate) fn wait(&self) -> Result<()> {
        if self.is_queued() {
            let sent = lock(&self.staging).sent;
            self.synchronize()?;
            let mut outbox = lock(&self.staging);
            outbox.taken = outbox.taken.max(sent);
        }
        Ok(())
    }

    /// `size` bytes, which is not 0, aligned to [`PINNED_ALIGN`](super::PINNED_ALIGN).
    pub(crate) fn pin(&self, size: usize) -> Result<PinnedBytes> {
        let no_room = || Error::OutOfMemory { bytes: size as u128, device: "the host".into() };
        let address = self.allocate_pinned(size)?.ok_or_else(no_room)?;
        Ok(PinnedBytes { driver: self.driver.clone(), block: Block { address, size } })
    }

    /// The point after all that has been queued so far.
    pub(crate) fn mark(&self) -> Result<Mark> {
        Ok(Mark { handle: self.record()?, driver: self.driver.clone() })
    }

    /// Holds back later work until `mark` is reached, which is of this device or of one of its other queues.
    pub(crate) fn follow(&self, mark: &Mark) -> Result<()> {
        self.wait_for(mark.handle)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // The ring may still be read. There is nobody to tell of a failure.
        _ = self.wait().and(self.trim_to(0));
    }
}

/// Host memory that a device can copy from and to by itself. No copy may be under way when it is dropped.
pub(crate) struct PinnedBytes {
    driver: Arc<dyn Driver>,
    block: Block,
}

impl PinnedBytes {
    pub(crate) fn start(&self) -> *mut u8 {
        pointer(self.block.address)
    }
}

impl Drop for PinnedBytes {
    fn drop(&mut self) {
        // SAFETY: this is what the driver gave, and it is freed once.
        unsafe { self.driver.free_pinned(self.block.address, self.block.size) };
    }
}

/// A point in a queue.
pub(crate) struct Mark {
    driver: Arc<dyn Driver>,
    handle: u64,
}

impl Mark {
    pub(crate) fn wait(&self) -> Result<()> {
        self.driver.wait_until(self.handle)
    }

    /// Both must have been reached, and be of one device.
    pub(crate) fn since(&self, earlier: &Mark) -> Result<Duration> {
        self.driver.elapsed(earlier.handle, self.handle)
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        self.driver.forget(self.handle);
    }
}
