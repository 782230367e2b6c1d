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
#[cfg(has_drivers)]
mod stacks;

use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

pub(crate) use host::Host;
pub(crate) use memory::Memory;
use warpway_image::{Build, Image};

use crate::grid::Geometry;
use crate::{Error, Result};

const DEFAULT_HEAP_SIZE: usize = 256 << 20;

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

    /// Zeroed memory of `size` bytes, which is not 0, or `None` if there is no room.
    fn allocate(&self, size: usize) -> Result<Option<u64>>;
    /// The least alignment of what [`Driver::allocate`] returns.
    fn alignment(&self) -> usize;
    /// Frees an allocation, once the queue is done with it.
    unsafe fn free(&self, address: u64, size: usize);
    /// Notes that kernels may write to an allocation through pointers that are not their parameters.
    fn write_indirectly(&self, _address: u64) {}

    // These four are for the host's memory, unless a driver has its own.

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

    /// The index of the build to run, if any can be.
    fn best_build(&self, image: &Image) -> Option<usize>;
    fn load(&self, build: &Build) -> Result<Box<dyn Executable>>;
    fn wait(&self) -> Result<()>;
}

/// A build that a driver has loaded.
pub(crate) trait Executable: Send + Sync {
    /// A good group size for so many items. If `guarded`, the kernel does not look at its group.
    /// `stack_size` is the stack for recursion that the launch will have.
    fn preferred_group(&self, items: u64, guarded: bool, stack_size: u64) -> u64;
    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()>;
    /// The addresses of its machine code, if that lies in this process.
    fn code(&self) -> Option<std::ops::Range<usize>> {
        None
    }
}

pub(crate) struct Launch<'a> {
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
        #[cfg(not(has_drivers))]
        "cpu" | "cuda" | "hip" | "opencl" => {
            Err(Error::NoDevice(format!("`{kind}` needs x86-64 Linux; use `host`")))
        }
        "emulate" => emulate::open(detail),
        _ => Err(Error::NoDevice(format!(
            "no device is called `{name}`; try `host`, `cpu`, `cuda[:N]`, `hip[:N]`, `opencl[:NAME]` or `emulate:TARGET`"
        ))),
    }
}
