//! What an emulated GPU counts of its kernels' memory accesses.

use std::fmt;

use warpway_emulator::{Counts, SECTOR};

use crate::{Device, Error, Result};

/// How one launch has used memory, from [`Device::count_traffic`].
///
/// A *request* is one load or store that the lanes of a warp make together. Global memory serves it in
/// *sectors* of 32 bytes, so 32 neighbouring `f32`s take 4, and 32 scattered ones take 32.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// The kernel's name, or `(copy)` or `(zeros)` for work of the device's own.
    pub kernel: String,
    /// The requests to global memory.
    pub requests: u64,
    /// The sectors that its loads have touched, each request counted by itself, as if there were no cache.
    pub sectors_read: u64,
    /// The same for its stores. An atomic update is both.
    pub sectors_written: u64,
    /// The requests to shared memory.
    pub shared_requests: u64,
    /// The extra turns that those have taken, because lanes wanted different words of one of the 32 banks.
    pub bank_conflicts: u64,
    /// The accesses to a byte of shared memory that another item has used since the last barrier, where one of the
    /// two writes and not both are atomic. Safe code has none.
    pub races: u64,
}

impl Traffic {
    pub(crate) fn of(kernel: &str, counts: Counts) -> Traffic {
        let Counts {
            requests,
            sectors_read,
            sectors_written,
            shared_requests,
            bank_conflicts,
            races,
        } = counts;
        Traffic {
            kernel: kernel.into(),
            requests,
            sectors_read,
            sectors_written,
            shared_requests,
            bank_conflicts,
            races,
        }
    }

    /// The bytes of all the sectors.
    pub fn bytes(&self) -> u64 {
        (self.sectors_read + self.sectors_written) * SECTOR
    }
}

impl fmt::Display for Traffic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Traffic {
            kernel,
            requests,
            sectors_read,
            sectors_written,
            shared_requests,
            bank_conflicts,
            races,
        } = self;
        write!(
            f,
            "{kernel}: {sectors_read} sectors read and {sectors_written} written in {requests} requests; \
             {bank_conflicts} bank conflicts in {shared_requests} requests to shared memory"
        )?;
        if *races > 0 { write!(f, ", of which {races} accesses race") } else { Ok(()) }
    }
}

impl Device {
    /// Runs `work`, and returns its value and the traffic of each launch that the device has meanwhile.
    /// Only an emulated device can count.
    pub fn count_traffic<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<(T, Vec<Traffic>)> {
        if self.queue().count_traffic(true).is_none() {
            return Err(Error::Invalid(format!(
                "{} cannot count traffic; use a device such as `emulate:ptx`",
                self.name()
            )));
        }
        let outcome = work();
        let counted = self.queue().count_traffic(false).unwrap_or_default();
        Ok((outcome?, counted))
    }
}
