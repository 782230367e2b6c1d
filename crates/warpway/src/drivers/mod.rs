//! What each kind of device must do, and the choice among them.

mod cpu;
mod cuda;
mod memory;

use std::sync::Arc;

pub(crate) use memory::Memory;
use warpway_image::{Build, Image};

use crate::grid::Geometry;
use crate::{Error, Result};

/// A device with one queue. Everything happens in the order in which it was asked for.
pub(crate) trait Driver: Send + Sync {
    /// As `WARPWAY_DEVICE` spells it.
    fn name(&self) -> String;
    /// Make and model.
    fn description(&self) -> String;
    /// The target that suits the device best, as `WARPWAY_TARGETS` spells it.
    fn target(&self) -> String;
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
    fn preferred_group(&self, items: u64, guarded: bool) -> u64;
    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()>;
}

pub(crate) struct Launch<'a> {
    /// Has at least one group.
    pub(crate) geometry: Geometry,
    /// The address of each parameter's value.
    pub(crate) arguments: &'a [*const u8],
    /// The words of [`warpway_device::abi::slot`].
    pub(crate) state: &'a [u64],
}

pub(crate) fn open(name: &str) -> Result<Arc<dyn Driver>> {
    let (kind, detail) =
        name.split_once(':').map_or((name, None), |(kind, rest)| (kind, Some(rest)));
    match (kind, detail.map(str::parse)) {
        ("cpu", _) => Ok(Arc::new(cpu::Cpu::open(detail)?)),
        ("cuda", None) => Ok(Arc::new(cuda::Cuda::open(0)?)),
        ("cuda", Some(Ok(number))) => Ok(Arc::new(cuda::Cuda::open(number)?)),
        _ => Err(Error::NoDevice(format!("no device is called `{name}`; try `cpu` or `cuda[:N]`"))),
    }
}

/// Every device, the CPU last.
pub(crate) fn all() -> Vec<Arc<dyn Driver>> {
    let gpus = cuda::by_speed().into_iter().filter_map(|number| cuda::Cuda::open(number).ok());
    gpus.map(|gpu| Arc::new(gpu) as _).chain([Arc::new(cpu::Cpu::best()) as _]).collect()
}

/// The fastest device that can run `image`, or without one the fastest of all.
pub(crate) fn best(image: Option<&Image>) -> Arc<dyn Driver> {
    let has =
        |target| image.is_none_or(|it| it.builds.iter().any(|it| it.target.starts_with(target)));
    let runs = |driver: &dyn Driver| image.is_none_or(|image| driver.best_build(image).is_some());
    // Starting a driver is slow, so one that could not be chosen is left alone.
    let numbers = if has("ptx") { cuda::by_speed() } else { Vec::new() };
    match numbers
        .into_iter()
        .filter_map(|number| cuda::Cuda::open(number).ok())
        .find(|gpu| runs(gpu))
    {
        Some(gpu) => Arc::new(gpu),
        None => Arc::new(cpu::Cpu::best()),
    }
}
