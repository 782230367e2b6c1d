//! What each kind of device must do, and their names.

pub(crate) mod choice;
mod cpu;
mod cuda;
mod emulate;
mod gpu;
mod hip;
mod library;
mod memory;
mod opencl;
mod stacks;

use std::sync::Arc;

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
    /// Whether a launch has ended when it returns.
    fn is_synchronous(&self) -> bool;

    /// Zeroed memory of `size` bytes, which is not 0, or `None` if there is no room.
    fn allocate(&self, size: usize) -> Result<Option<u64>>;
    /// The least alignment of what [`Driver::allocate`] returns.
    fn alignment(&self) -> usize;
    /// Frees an allocation, once the queue is done with it.
    unsafe fn free(&self, address: u64, size: usize);
    unsafe fn write(&self, to: u64, from: *const u8, size: usize) -> Result<()>;
    unsafe fn read(&self, from: u64, to: *mut u8, size: usize) -> Result<()>;
    unsafe fn copy(&self, from: u64, to: u64, size: usize) -> Result<()>;
    unsafe fn zero(&self, address: u64, size: usize) -> Result<()>;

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

pub(crate) fn open(name: &str) -> Result<Arc<dyn Driver>> {
    let (kind, detail) =
        name.split_once(':').map_or((name, None), |(kind, rest)| (kind, Some(rest)));
    match kind {
        "cpu" => Ok(Arc::new(cpu::Cpu::open(detail)?)),
        "cuda" => cuda::open(detail),
        "hip" => hip::open(detail),
        "opencl" => opencl::open(detail),
        "emulate" => emulate::open(detail),
        _ => Err(Error::NoDevice(format!(
            "no device is called `{name}`; try `cpu`, `cuda[:N]`, `hip[:N]`, `opencl[:NAME]` or `emulate:TARGET`"
        ))),
    }
}
