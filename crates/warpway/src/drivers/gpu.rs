//! What a launch needs on CUDA and HIP alike, and on the devices that emulate them: limits, the
//! state variable, the stack, and the block of arguments.

use std::sync::{Mutex, PoisonError};

use warpway_device::abi::slot;
use warpway_image::{Needs, Parameter};

use super::choice::{Candidate, Found, PassedOver};
use super::{DEFAULT_HEAP_SIZE, Executable, Launch};
use crate::grid::Geometry;
use crate::{Error, Result};

pub(super) use warpway_device::abi::symbol::STATE;

/// Drivers reserve this for every item that the GPU can hold at once.
pub(super) const DEFAULT_STACK_SIZE: usize = 8 << 10;
/// Of what both drivers allocate.
pub(super) const ALIGNMENT: usize = 256;

/// How large a GPU is.
#[derive(Clone, Copy)]
pub(super) struct Size {
    /// Its multiprocessors or compute units.
    pub(super) units: usize,
    pub(super) memory: usize,
}

impl Size {
    /// A GPU runs far more items at once than a CPU, and all of them share the heap. So it has
    /// 16 KiB for each, if that is no more than an eighth of the memory.
    pub(super) fn default_heap_size(self) -> usize {
        const ITEMS_OF_A_UNIT: usize = 2048;
        (self.units * ITEMS_OF_A_UNIT * (16 << 10)).min(self.memory / 8).max(DEFAULT_HEAP_SIZE)
    }
}

/// Drivers give the time between two events in milliseconds, and below zero if they are the wrong way round.
pub(super) fn duration(milliseconds: f32) -> std::time::Duration {
    std::time::Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default()
}

/// The most that a launch may have in each dimension.
pub(super) struct Limits {
    group_size: [u64; 3],
    group_count: [u64; 3],
    items: u64,
}

pub(super) const NVIDIA: Limits = Limits {
    group_size: [1024, 1024, 64],
    group_count: [(1 << 31) - 1, 65535, 65535],
    items: u64::MAX,
};
pub(super) const AMD: Limits = Limits {
    group_size: [1024; 3],
    group_count: [(1 << 31) - 1, 65535, 65535],
    items: u32::MAX as u64,
};
pub(super) const APPLE: Limits =
    Limits { group_size: [1024; 3], group_count: [u32::MAX as u64; 3], items: u32::MAX as u64 };

/// A queue in a vendor's driver, whose calls work on the thread's current GPU.
pub(super) trait Stream {
    /// Runs `calls` with the stream's GPU current, and leaves the thread's as it was.
    fn enter<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T>;
    /// Waits for the stream, within [`Stream::enter`].
    fn synchronize(&self) -> Result<()>;

    /// Releases something once the stream is done with it. There is nobody to tell of a failure.
    fn release(&self, call: impl FnOnce() -> Result<()>) {
        let _ = self.enter(|| self.synchronize().and(call()));
    }
}

/// A kernel in a vendor's driver.
pub(super) trait Function: Send + Sync {
    /// The bytes of stack that the driver gives an item whose need it cannot work out.
    fn stack_size(&self) -> Result<usize>;
    fn set_stack_size(&self, size: usize) -> Result<()>;
    /// # Safety
    ///
    /// As for [`Executable::launch`]. The geometry is within the limits.
    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()>;
}

/// What a driver says of a kernel that it has loaded.
pub(super) struct Facts {
    pub(super) limits: &'static Limits,
    /// The largest group, which falls as the kernel takes more registers.
    pub(super) most_items: u64,
    /// The bytes of stack that the back end has counted, spills included.
    pub(super) stack: u64,
    /// The address and size of [`STATE`], if the kernel reads it.
    pub(super) state: Option<(u64, usize)>,
}

struct Kernel<F> {
    function: F,
    facts: Facts,
    needs: Needs,
    /// What [`STATE`] holds now. It seldom changes.
    written: Mutex<Vec<u64>>,
}

pub(super) fn executable(
    function: impl Function + 'static,
    facts: Facts,
    needs: &Needs,
) -> Box<dyn Executable> {
    Box::new(Kernel { function, facts, needs: needs.clone(), written: Mutex::default() })
}

impl<F: Function> Kernel<F> {
    fn check_limits(&self, geometry: &Geometry) -> Result<()> {
        let check = |what: &str, count: u64, unit: &str, axis: &str, limit: u64| match count > limit
        {
            true => Err(Error::Limit(format!(
                "a {what} of {count} {unit}{axis} is past the GPU's limit of {limit}"
            ))),
            false => Ok(()),
        };
        let Facts { limits, most_items, .. } = self.facts;
        check("group", geometry.items_in_group(), "items", "", most_items)?;
        for (at, axis) in [" along x", " along y", " along z"].into_iter().enumerate() {
            let (size, count) = (geometry.group_size[at], geometry.group_count[at]);
            check("group", size, "items", axis, limits.group_size[at])?;
            check("grid", count, "groups", axis, limits.group_count[at])?;
            check("grid", count * size, "items", axis, limits.items)?;
        }
        Ok(())
    }

    /// The driver sizes the stack itself only where there is no recursion.
    fn reserve_stack(&self, recursion: u64) -> Result<()> {
        static ALONE: Mutex<()> = Mutex::new(());
        let _alone = ALONE.lock().unwrap_or_else(PoisonError::into_inner);
        let wanted = (recursion + self.needs.stack.max(self.facts.stack)) as usize;
        if self.function.stack_size()? >= wanted {
            return Ok(());
        }
        // A driver is free to give less than it was asked for.
        let why =
            match self.function.set_stack_size(wanted).and_then(|()| self.function.stack_size()) {
                Ok(given) if given >= wanted => return Ok(()),
                Ok(given) => format!("it gives {given}"),
                Err(error) => error.to_string(),
            };
        Err(Error::Limit(format!(
            "the GPU cannot give each item {wanted} bytes of stack; lower WARPWAY_STACK_SIZE ({why})"
        )))
    }
}

impl<F: Function> Executable for Kernel<F> {
    fn preferred_group(&self, _: u64, _: bool, _: u64) -> u64 {
        self.facts.most_items.clamp(1, 256)
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        self.check_limits(&launch.geometry)?;
        let mut written = self.written.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((address, size)) = self.facts.state.filter(|_| *written != launch.state) {
            let words = launch.state.iter().flat_map(|word| word.to_le_bytes());
            let bytes = Vec::from_iter(words.take(size));
            written.clear();
            // SAFETY: no more is written than the variable has.
            unsafe { launch.queue.send(address, bytes.as_ptr(), bytes.len())? };
            written.extend(launch.state);
        }
        if self.needs.recursion {
            self.reserve_stack(launch.state[slot::STACK_SIZE as usize])?;
        }
        // SAFETY: the limits are checked, and the rest is the caller's promise.
        unsafe { self.function.launch(launch) }
    }
}

/// The size and alignment of each of a launch's arguments.
pub(super) fn shapes<'a>(launch: &Launch<'a>) -> impl Iterator<Item = (usize, usize)> + 'a {
    let shape = |parameter: &Parameter| match *parameter {
        Parameter::Pointer | Parameter::Copied(..) => (8, 8),
        Parameter::Int(bits) | Parameter::Float(bits) => (bits as usize / 8, bits as usize / 8),
        Parameter::Bytes(size, align) => (size as usize, align as usize),
    };
    launch.parameters.iter().map(shape).filter(|&(size, _)| size > 0)
}

/// The arguments as one block, each at the next multiple of its alignment, which is what HIP takes.
///
/// # Safety
///
/// The arguments must fit the parameters.
pub(super) unsafe fn pack(launch: &Launch<'_>) -> Vec<u8> {
    let mut block = Vec::<u8>::new();
    for ((size, align), &argument) in shapes(launch).zip(launch.arguments) {
        let offset = block.len().next_multiple_of(align);
        block.resize(offset + size, 0);
        // SAFETY: the block has just grown by the argument's size.
        unsafe { argument.copy_to_nonoverlapping(block.as_mut_ptr().add(offset), size) };
    }
    block
}

/// The `N` of `kind:N`, which must be below the `count` of GPUs.
pub(super) fn number(kind: &str, detail: Option<&str>, count: fn() -> Result<i32>) -> Result<i32> {
    let detail = detail.unwrap_or("0");
    let number = detail.parse::<u16>().map(i32::from).map_err(|_| {
        Error::NoDevice(format!("no device is called `{kind}:{detail}`; try `{kind}:0`"))
    })?;
    match count().map_err(|error| Error::NoDevice(error.to_string()))? {
        count if number < count => Ok(number),
        count => Err(Error::NoDevice(format!(
            "there is no {kind}:{number}; the driver has {count} GPUs"
        ))),
    }
}

/// Describes `count` GPUs, the one with most units first.
pub(super) fn list<H: Candidate + 'static>(
    kind: &str,
    count: i32,
    describe: fn(i32) -> Result<H>,
    size: fn(&H) -> Size,
) -> Vec<Found> {
    let find = |number| {
        describe(number).map_err(|error| PassedOver::new(format!("{kind}:{number}"), error))
    };
    let mut gpus: Vec<_> = (0..count).map(find).collect();
    gpus.sort_by_key(|gpu| std::cmp::Reverse(gpu.as_ref().map_or(usize::MAX, |it| size(it).units)));
    gpus.into_iter().map(|gpu| Ok(Box::new(gpu?) as _)).collect()
}
