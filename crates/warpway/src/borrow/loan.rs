//! A copy on a device of host memory that a closure reaches.
//!
//! What overlaps is copied once, so two references to one value are still equal, and cycles end.

use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};
use std::sync::{PoisonError, RwLock, RwLockWriteGuard};

use super::reach::{Reach, at, word};
use crate::drivers::Memory;
use crate::output::Delay;
use crate::trace::span;
use crate::{Device, Error, Result};

/// Plain data of this size has a transfer of its own. All the rest is gathered for one.
const DIRECT: usize = 32 << 10;
/// Every address keeps its remainder by this, or by its type's alignment if that is more.
const ALIGN: usize = 16;

/// Written while atomics are lent, and read while the CPU updates them where they are. So loops on several
/// threads see each other's updates.
pub(super) static ATOMICS: RwLock<()> = RwLock::new(());

struct Region {
    host: Range<usize>,
    align: usize,
    /// Where its copy starts in the loan's memory.
    offset: usize,
}

pub(super) struct Loan {
    memory: Memory,
    /// In the order of their host addresses, and none touches another.
    regions: Vec<Region>,
    /// Their places in that list, in the order of their offsets.
    by_offset: Vec<usize>,
    /// What the start of the memory was filled with.
    staged: Vec<u8>,
    reach: Reach,
    _turn: Option<Delay<RwLockWriteGuard<'static, ()>>>,
}

/// Evaluates `$body` with `$atomic` as the atomic of `$size` bytes at `$address`.
macro_rules! with_atomic {
    ($address:expr, $size:expr, |$atomic:ident| $body:expr) => {
        with_atomic!(@each $address, $size, $atomic, $body, 1 AtomicU8 2 AtomicU16 4 AtomicU32 8 AtomicU64)
    };
    (@each $address:expr, $size:expr, $atomic:ident, $body:expr, $($bytes:literal $ty:ident)*) => {
        match $size {
            $($bytes => {
                let $atomic = $ty::from_ptr(at($address).cast());
                $body
            })*
            _ => unreachable!("no kernel has wider atomics"),
        }
    };
}

impl Loan {
    /// # Safety
    ///
    /// The memory must stay borrowed for as long as the loan lasts.
    pub(super) unsafe fn new(device: &Device, mut reach: Reach) -> Result<Loan> {
        let _turn = (!reach.atomics.is_empty())
            .then(|| Delay::during(ATOMICS.write().unwrap_or_else(PoisonError::into_inner)));
        reach.pointers.sort_unstable();
        reach.atomics.sort_unstable_by_key(|(run, _)| run.start);
        let mut regions = merge(std::mem::take(&mut reach.spans));
        let is_direct = |&index: &usize| {
            let host = &regions[index].host;
            let atomics =
                &reach.atomics[reach.atomics.partition_point(|(run, _)| run.start < host.start)..];
            // A run may have begun in the region before this one only if the two touch, which none do.
            host.len() >= DIRECT
                && within(&reach.pointers, host).is_empty()
                && atomics.first().is_none_or(|(run, _)| run.start >= host.end)
        };
        let (direct, gathered): (Vec<_>, Vec<_>) = (0..regions.len()).partition(is_direct);
        let mut end = 0usize;
        let [staged, size] = [&gathered, &direct].map(|indices| {
            for &index in indices {
                let region = &mut regions[index];
                region.offset = end + (region.host.start.wrapping_sub(end) & (region.align - 1));
                // With a byte between them, the end of one region is not the start of the next.
                end = region.offset + region.host.len() + 1;
            }
            end
        });
        span!("upload", device = device.name(), bytes = size);
        let align = regions.iter().map(|region| region.align).fold(ALIGN, usize::max);
        let memory = Memory::stale(device.queue(), size.next_multiple_of(ALIGN) as u128, align)?;
        // Even what is never copied back may be written, as the counts of an `Arc` are.
        if size > 0 {
            device.queue().write_indirectly(memory.address());
        }
        let by_offset = [&gathered[..], &direct].concat();
        let mut loan = Loan { memory, regions, by_offset, staged: Vec::new(), reach, _turn };
        let mut bytes = crate::buffer::host_vector(staged)?;
        bytes.resize(staged, 0);
        // SAFETY: the caller's promise, and each region has its room.
        unsafe {
            for region in gathered.into_iter().map(|index| &loan.regions[index]) {
                super::copy(
                    Some(&loan),
                    region.host.start,
                    &mut bytes[region.offset..][..region.host.len()],
                );
            }
            for (address, offset, size) in loan.atomics() {
                with_atomic!(address, size, |it| bytes[offset..][..size]
                    .copy_from_slice(&it.load(SeqCst).to_ne_bytes()));
            }
            loan.memory.write(0, bytes.as_ptr(), staged)?;
            for Region { host, offset, .. } in direct.into_iter().map(|index| &loan.regions[index])
            {
                loan.memory.write(*offset, at(host.start), host.len())?;
            }
        }
        if !loan.reach.atomics.is_empty() {
            loan.staged = bytes;
        }
        Ok(loan)
    }

    /// Where the copy of what lies at `address` is.
    fn offset_of(&self, address: usize) -> usize {
        let region = &self.regions[self.regions.partition_point(|it| it.host.start <= address) - 1];
        region.offset + (address - region.host.start)
    }

    /// The host's address for one of the device's, if that lies in the loan.
    pub(super) fn to_host(&self, address: u64) -> Option<usize> {
        let offset = usize::try_from(address.checked_sub(self.memory.address())?).ok()?;
        let after = self.by_offset.partition_point(|&index| self.regions[index].offset <= offset);
        let region = &self.regions[self.by_offset[after.checked_sub(1)?]];
        (offset - region.offset <= region.host.len())
            .then(|| region.host.start + (offset - region.offset))
    }

    /// Gives the pointers in `copy`, which has the host's bytes from `start` on, the device's addresses.
    ///
    /// # Safety
    ///
    /// Those bytes must be borrowed.
    pub(super) unsafe fn move_pointers(&self, start: usize, copy: &mut [u8]) {
        for &place in within(&self.reach.pointers, &(start..start + copy.len())) {
            // SAFETY: a pointer was found there.
            let address = self.memory.address() + self.offset_of(unsafe { word(place) }) as u64;
            copy[place - start..][..8].copy_from_slice(&address.to_ne_bytes());
        }
    }

    /// The address, the offset and the size of each atomic.
    fn atomics(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.reach.atomics.iter().flat_map(|(run, size)| {
            let offset = self.offset_of(run.start);
            (0..run.len()).step_by(*size).map(move |step| (run.start + step, offset + step, *size))
        })
    }

    /// Copies back what the kernel may have changed.
    ///
    /// # Safety
    ///
    /// As for [`Loan::new`], and no launch may come after this.
    pub(super) unsafe fn give_back(&mut self) -> Result<()> {
        let (small, large): (Vec<_>, Vec<_>) =
            self.reach.exclusive.iter().partition(|range| range.len() < DIRECT);
        // One transfer serves all that is small.
        let all = small.iter().copied().chain(self.reach.atomics.iter().map(|(run, _)| run));
        let offsets = all.map(|range| (self.offset_of(range.start), range.len()));
        let (first, end) = offsets
            .fold((usize::MAX, 0), |(first, end), (at, len)| (first.min(at), end.max(at + len)));
        let bytes = self.memory.read_bytes(first.min(end), end.saturating_sub(first))?;
        let (mut before, mut is_whole) = (std::mem::take(&mut self.staged), true);
        // SAFETY: the caller's promise. What is exclusive holds no pointer.
        unsafe {
            for range in large {
                self.memory.read(self.offset_of(range.start), at(range.start), range.len())?;
            }
            for range in small {
                at(range.start).copy_from_nonoverlapping(
                    bytes[self.offset_of(range.start) - first..].as_ptr(),
                    range.len(),
                );
            }
            for (address, offset, size) in self.atomics() {
                let (old, new) = (&mut before[offset..][..size], &bytes[offset - first..][..size]);
                if old != new {
                    is_whole &= with_atomic!(address, size, |it| {
                        let [old, new] = [&*old, new]
                            .map(|bytes| bytes.as_ptr().cast::<_>())
                            .map(|it| std::ptr::read_unaligned(it));
                        it.compare_exchange(old, new, SeqCst, SeqCst).is_ok()
                    });
                    // It may have been reached twice.
                    old.copy_from_slice(new);
                }
            }
        }
        is_whole.then_some(()).ok_or_else(|| {
            Error::Invalid(
                "another thread has changed an atomic while a kernel changed its copy on the device; \
                 give the kernel an atomic of its own, or run it on `cpu`"
                    .into(),
            )
        })
    }
}

fn merge(mut spans: Vec<(Range<usize>, usize)>) -> Vec<Region> {
    spans.sort_unstable_by_key(|(span, _)| span.start);
    let mut regions = Vec::<Region>::new();
    for (span, align) in spans {
        match regions.last_mut().filter(|last| span.start <= last.host.end) {
            Some(last) => {
                (last.host.end, last.align) = (last.host.end.max(span.end), last.align.max(align))
            }
            None => regions.push(Region { host: span, align: align.max(ALIGN), offset: 0 }),
        }
    }
    regions
}

/// The part of a sorted list that lies in `range`.
fn within<'a>(addresses: &'a [usize], range: &Range<usize>) -> &'a [usize] {
    let rest = &addresses[addresses.partition_point(|&address| address < range.start)..];
    &rest[..rest.partition_point(|&address| address < range.end)]
}
