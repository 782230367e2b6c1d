//! What each kind of device must do, and their names.

// Without drivers, much of what they share goes unused.
#![cfg_attr(not(has_drivers), allow(dead_code))]

pub(crate) mod choice;
#[cfg(has_drivers)]
mod cpu;
#[cfg(has_drivers)]
mod cuda;
mod emulate;
mod gpu;
#[cfg(has_drivers)]
mod hip;
mod host;
#[cfg(has_drivers)]
mod library;
mod memory;
#[cfg(has_drivers)]
mod opencl;
mod pool;
mod queue;
#[cfg(has_drivers)]
mod vulkan;

use std::alloc::{self, Layout};
use std::ptr::with_exposed_provenance_mut;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub(crate) use host::Host;
pub(crate) use memory::Memory;
pub(crate) use queue::{Fetch, Mark, PinnedBytes, Queue};
use warpway_image::{Build, Image};

use crate::grid::Geometry;
use crate::{Error, Result, Traffic};

const DEFAULT_HEAP_SIZE: usize = 256 << 20;
/// The alignment of pinned memory.
pub(crate) const PINNED_ALIGN: usize = 256;

/// A device with one queue. Everything happens in the order in which it was asked for.
pub(crate) trait Driver: Send + Sync {
    /// As `WARPWAY_DEVICE` spells it.
    fn name(&self) -> String;
    /// Make and model.
    fn description(&self) -> String;
    /// The target that suits the device best, as `WARPWAY_TARGETS` spells it.
    fn target(&self) -> String;
    /// What some kernels need and it does not have, in words.
    fn lacks(&self) -> Vec<&'static str> {
        Vec::new()
    }
    fn default_heap_size(&self) -> usize {
        DEFAULT_HEAP_SIZE
    }
    fn default_stack_size(&self) -> usize;
    /// Whether its memory is the host's, and a launch has ended when it returns.
    fn is_cpu(&self) -> bool;

    /// On a CPU, the threads that share a launch.
    fn threads(&self) -> usize {
        rayon::current_num_threads()
    }
    /// Whether work may go on after the call that asked for it has returned.
    fn is_queued(&self) -> bool {
        false
    }
    /// Another queue, which can use the same memory.
    fn sibling(&self) -> Result<Arc<dyn Driver>>;
    /// The vendor's handle of the queue.
    fn native_queue(&self) -> Option<usize> {
        None
    }
    /// Starts or ends the counting of memory accesses, and returns what was counted, if it can count.
    fn count_traffic(&self, _is_on: bool) -> Option<Vec<Traffic>> {
        None
    }

    /// Memory of `size` bytes, which is not 0, or `None` if there is no room. Only a CPU is asked for zeros.
    fn allocate(&self, size: usize, is_zeroed: bool) -> Result<Option<u64>>;
    /// The least alignment of what [`Driver::allocate`] returns.
    fn alignment(&self) -> usize;
    /// Frees an allocation, with which every queue must be done.
    unsafe fn free(&self, address: u64, size: usize);
    /// The most bytes that are worth keeping for later allocations.
    fn most_idle(&self) -> usize {
        512 << 20
    }
    /// Notes that kernels may use memory which somebody else has allocated, or that they no longer do.
    fn note_foreign(&self, _address: u64, _is_used: bool) {}
    /// Notes that kernels may write to an allocation through pointers that are not their parameters.
    fn write_indirectly(&self, _address: u64) {}

    /// Host memory of `size` bytes, which is not 0, for copies that the host need not take part in.
    fn allocate_pinned(&self, size: usize) -> Result<Option<u64>> {
        let layout = Layout::from_size_align(size, PINNED_ALIGN).ok();
        // SAFETY: the size is not 0.
        let start = layout.map(|layout| unsafe { alloc::alloc(layout) });
        Ok(start.filter(|start| !start.is_null()).map(|start| start.expose_provenance() as u64))
    }

    unsafe fn free_pinned(&self, address: u64, size: usize) {
        // SAFETY: this undoes `allocate_pinned`, which has checked the layout.
        unsafe {
            alloc::dealloc(pointer(address), Layout::from_size_align_unchecked(size, PINNED_ALIGN))
        }
    }

    // These four are for the host's memory, unless a driver has its own. The host's side of a copy must stay
    // as it is until the queue has come that far.

    unsafe fn write(&self, to: u64, from: *const u8, size: usize) -> Result<()> {
        // SAFETY: the caller passes two separate ranges of this size.
        unsafe { pointer(to).copy_from_nonoverlapping(from, size) };
        Ok(())
    }

    unsafe fn read(&self, from: u64, to: *mut u8, size: usize) -> Result<()> {
        // SAFETY: as above.
        unsafe { to.copy_from_nonoverlapping(pointer(from), size) };
        Ok(())
    }

    unsafe fn copy(&self, from: u64, to: u64, size: usize) -> Result<()> {
        // SAFETY: as above.
        unsafe { self.write(to, pointer(from), size) }
    }

    unsafe fn zero(&self, address: u64, size: usize) -> Result<()> {
        // SAFETY: the caller passes a range of this size.
        unsafe { pointer(address).write_bytes(0, size) };
        Ok(())
    }

    /// If it can copy straight from other GPUs of its kind: that kind, and its number to them.
    fn peer(&self) -> Option<(&'static str, usize)> {
        None
    }

    unsafe fn copy_from_peer(
        &self,
        _peer: usize,
        _from: u64,
        _to: u64,
        _size: usize,
    ) -> Result<()> {
        unreachable!("it has no peers")
    }

    // These are about points in the queue, by a handle. Where nothing is queued, that is the time.

    fn record(&self) -> Result<u64> {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        Ok(START.elapsed().as_nanos() as u64)
    }

    /// Has the queue wait, and not the host.
    fn wait_for(&self, _point: u64) -> Result<()> {
        Ok(())
    }

    fn wait_until(&self, _point: u64) -> Result<()> {
        Ok(())
    }

    fn elapsed(&self, first: u64, last: u64) -> Result<Duration> {
        Ok(Duration::from_nanos(last.saturating_sub(first)))
    }

    fn forget(&self, _point: u64) {}

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    /// The index of the build to run, if any can be.
    fn best_build(&self, image: &Image) -> Option<usize>;
    fn load(&self, build: &Build) -> Result<Box<dyn Executable>>;
}

/// A build that a driver has loaded.
pub(crate) trait Executable: Send + Sync {
    /// A good group size for so many items. If `guarded`, the kernel does not look at its group.
    /// `stack_size` is the stack for recursion that the launch will have.
    fn preferred_group(&self, items: u64, guarded: bool, stack_size: u64) -> u64;
    /// Whether the driver compiles the kernel again for each shape of group.
    fn builds_each_shape(&self) -> bool {
        false
    }
    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()>;
    /// The addresses of its machine code, if that lies in this process.
    fn code(&self) -> Option<std::ops::Range<usize>> {
        None
    }
}

pub(crate) struct Launch<'a> {
    pub(crate) name: &'a str,
    pub(crate) queue: &'a Queue,
    /// Has at least one group.
    pub(crate) geometry: Geometry,
    /// The address of each parameter's value.
    pub(crate) arguments: &'a [*const u8],
    /// The words of [`warpway_device::abi::slot`].
    pub(crate) state: &'a [u64],
    /// The bytes of shared memory that are sized at launch.
    pub(crate) shared: u64,
    /// The kernel's parameters. Those of no size have no argument.
    pub(crate) parameters: &'a [warpway_image::Parameter],
}

/// Nothing that these locks guard is left half changed by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An address in the host's memory.
pub(crate) fn pointer(address: u64) -> *mut u8 {
    with_exposed_provenance_mut(address as usize)
}

/// The CPU, with the best instructions that it has, or where it has no driver the host.
pub(crate) fn processor() -> Arc<dyn Driver> {
    #[cfg(has_drivers)]
    return Arc::new(cpu::Cpu::best());
    #[cfg(not(has_drivers))]
    Arc::new(Host)
}

pub(crate) fn open(name: &str) -> Result<Arc<dyn Driver>> {
    let (kind, detail) =
        name.split_once(':').map_or((name, None), |(kind, rest)| (kind, Some(rest)));
    match kind {
        "host" if detail.is_none() => Ok(Arc::new(Host)),
        #[cfg(has_drivers)]
        "cpu" => Ok(Arc::new(cpu::Cpu::open(detail)?)),
        #[cfg(has_drivers)]
        "cuda" => cuda::open(detail),
        #[cfg(has_drivers)]
        "hip" => hip::open(detail),
        #[cfg(has_drivers)]
        "opencl" => opencl::open(detail),
        #[cfg(has_drivers)]
        "vulkan" => vulkan::open(detail),
        #[cfg(not(has_drivers))]
        "cpu" | "cuda" | "hip" | "vulkan" | "opencl" => Err(Error::NoDevice(format!(
            "`{kind}` needs Linux on x86-64 or AArch64, or Windows on x86-64; use `host`"
        ))),
        "emulate" => emulate::open(detail),
        _ => Err(Error::NoDevice(format!(
            "no device is called `{name}`; try `host`, `cpu`, `cuda[:N]`, `hip[:N]`, `vulkan[:NAME]`, `opencl[:NAME]` or `emulate:TARGET`"
        ))),
    }
}
