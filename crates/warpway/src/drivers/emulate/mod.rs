//! `emulate:TARGET`: a GPU's driver, played by `warpway-emulator`. Launches go through the same code
//! as on CUDA and HIP, and meet the same limits.

mod metal;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use warpway_emulator::{Counts, Family, Gpu, Module, Program, SECTOR, UNDEFINED};
use warpway_image::{Build, Code, Image, Needs};

use super::gpu::{self, Facts, Function};
use super::{Driver, Executable, Launch, lock};
use crate::{Error, Result, Traffic};

/// What both drivers give a kernel that recurses, until they are told otherwise.
const FIRST_STACK_SIZE: usize = 1024;

pub(super) fn open(target: Option<&str>) -> Result<Arc<dyn Driver>> {
    let target = target.unwrap_or_default();
    let family = match target.split(':').next() {
        Some("ptx") => Family::Ptx,
        Some("gcn") => Family::Gcn,
        Some("metal") => Family::Metal,
        _ => {
            return Err(Error::NoDevice(format!(
                "no device is called `emulate:{target}`; try `emulate:ptx`, `emulate:gcn` or `emulate:metal`"
            )));
        }
    };
    let gpu = Arc::new(Mutex::new(Gpu::new(family)));
    Ok(Arc::new(Emulated {
        name: format!("emulate:{target}"),
        family,
        gpu,
        traffic: Arc::default(),
    }))
}

#[derive(Clone)]
struct Emulated {
    name: String,
    family: Family,
    gpu: Arc<Mutex<Gpu>>,
    /// While it is being counted.
    traffic: Arc<Mutex<Option<Vec<Traffic>>>>,
}

impl Emulated {
    fn gpu(&self) -> MutexGuard<'_, Gpu> {
        lock(&self.gpu)
    }

    /// Notes the work of the device's copy engine.
    fn count(&self, name: &str, read: usize, written: usize) {
        let [sectors_read, sectors_written] =
            [read, written].map(|bytes| (bytes as u64).div_ceil(SECTOR));
        let counts = Counts { sectors_read, sectors_written, ..Counts::default() };
        lock(&self.traffic).iter_mut().for_each(|all| all.push(Traffic::of(name, counts)));
    }

    fn access<T>(&self, address: u64, size: usize, with: impl FnOnce(&mut [u8]) -> T) -> Result<T> {
        self.gpu().bytes(address, size).map(with).ok_or_else(|| {
            Error::Driver(format!("{} has no {size} bytes at {address:#x}", self.name))
        })
    }

    fn most_stack(&self) -> usize {
        match self.family {
            Family::Ptx | Family::Metal => 512 << 10,
            Family::Gcn => (128 << 10) - 16,
        }
    }
}

impl Driver for Emulated {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn description(&self) -> String {
        let vendor = match self.family {
            Family::Ptx => "NVIDIA",
            Family::Gcn => "AMD",
            Family::Metal => "Apple",
        };
        format!("an {vendor} GPU, emulated")
    }

    fn target(&self) -> String {
        self.name.clone()
    }

    fn default_stack_size(&self) -> usize {
        if self.family == Family::Metal { metal::STACK } else { gpu::DEFAULT_STACK_SIZE }
    }

    fn is_cpu(&self) -> bool {
        // As on a GPU, a fault is returned by the next call that waits.
        false
    }

    fn sibling(&self) -> Result<Arc<dyn Driver>> {
        Ok(Arc::new(self.clone()))
    }

    fn count_traffic(&self, is_on: bool) -> Option<Vec<Traffic>> {
        Some(std::mem::replace(&mut *lock(&self.traffic), is_on.then(Vec::new)).unwrap_or_default())
    }

    fn most_idle(&self) -> usize {
        // An overrun, or a use of freed memory, is found only if each allocation is new and of its exact size.
        0
    }

    fn allocate(&self, size: usize, _: bool) -> Result<Option<u64>> {
        // On Metal, an atomic on a byte works on the word around it.
        let unit = if self.family == Family::Metal { 4 } else { 1 };
        let address = self.gpu().allocate(size.next_multiple_of(unit));
        address
            .map(|address| {
                self.access(address, size, |bytes| bytes.fill(UNDEFINED)).map(|()| address)
            })
            .transpose()
    }

    fn alignment(&self) -> usize {
        gpu::ALIGNMENT
    }

    unsafe fn free(&self, address: u64, _: usize) {
        self.gpu().free(address);
    }

    fn write_indirectly(&self, address: u64) {
        self.gpu().write_indirectly(address);
    }

    unsafe fn write(&self, to: u64, from: *const u8, size: usize) -> Result<()> {
        // SAFETY: the caller promises that `from` has `size` bytes.
        self.access(to, size, |to| unsafe { from.copy_to_nonoverlapping(to.as_mut_ptr(), size) })
    }

    unsafe fn read(&self, from: u64, to: *mut u8, size: usize) -> Result<()> {
        // SAFETY: the caller promises that `to` has room.
        self.access(from, size, |from| unsafe { to.copy_from_nonoverlapping(from.as_ptr(), size) })
    }

    unsafe fn copy(&self, from: u64, to: u64, size: usize) -> Result<()> {
        self.count("(copy)", size, size);
        let bytes = self.access(from, size, |from| from.to_vec())?;
        self.access(to, size, |to| to.copy_from_slice(&bytes))
    }

    unsafe fn zero(&self, address: u64, size: usize) -> Result<()> {
        self.count("(zeros)", 0, size);
        self.access(address, size, |bytes| bytes.fill(0))
    }

    fn best_build(&self, image: &Image) -> Option<usize> {
        let prefix = format!("{}:", self.name);
        image.builds.iter().position(|build| format!("{}:", build.target).starts_with(&prefix))
    }

    fn load(&self, build: &Build) -> Result<Box<dyn Executable>> {
        let Code::Emulated(bytes) = &build.code else { unreachable!("`best_build` chose it") };
        let program = Program::from_bytes(bytes).filter(|program| program.family == self.family);
        let program =
            program.ok_or_else(|| Error::Driver("the emulated program is damaged".into()))?;
        let module = self.gpu().load(program);
        let facts = Facts {
            limits: match self.family {
                Family::Ptx => &gpu::NVIDIA,
                Family::Gcn => &gpu::AMD,
                Family::Metal => &gpu::APPLE,
            },
            most_items: 1024,
            stack: 0,
            state: module.variable(&gpu::STATE.to_string_lossy()),
        };
        let stack = if build.needs.recursion { FIRST_STACK_SIZE } else { self.most_stack() };
        let needs = build.needs.clone();
        let kernel = Kernel { device: self.clone(), module, needs, stack: stack.into() };
        Ok(gpu::executable(kernel, facts, &build.needs))
    }
}

struct Kernel {
    device: Emulated,
    module: Module,
    needs: Needs,
    stack: AtomicUsize,
}

impl Kernel {
    /// Does what CUDA does with a list of arguments: puts each where the kernel has its parameter.
    ///
    /// # Safety
    ///
    /// The arguments must fit the launch's parameters.
    unsafe fn place(&self, launch: &Launch<'_>) -> std::result::Result<Vec<u8>, String> {
        let declared: Vec<_> = self.module.parameters().iter().map(|it| it.1 as usize).collect();
        let given: Vec<_> = gpu::shapes(launch).map(|(size, _)| size).collect();
        if declared != given {
            return Err(format!("it has parameters of {declared:?} bytes, but got {given:?}"));
        }
        let mut block = Vec::<u8>::new();
        for (&(offset, size), argument) in self.module.parameters().iter().zip(launch.arguments) {
            block.resize((offset + size) as usize, 0);
            let place = &mut block[offset as usize..];
            // SAFETY: the argument has been seen to have this size.
            unsafe { argument.copy_to_nonoverlapping(place.as_mut_ptr(), place.len()) };
        }
        Ok(block)
    }
}

impl Function for Kernel {
    fn stack_size(&self) -> Result<usize> {
        Ok(self.stack.load(Relaxed))
    }

    fn set_stack_size(&self, size: usize) -> Result<()> {
        self.stack.store(size.min(self.device.most_stack()), Relaxed);
        Ok(())
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let stopped =
            |why| Error::Driver(format!("{} stopped the kernel: {why}", self.device.name));
        let (mut gpu, mut made) = (self.device.gpu(), Vec::new());
        let shared = match self.device.family {
            Family::Metal => metal::check_limits(&self.needs, launch)?,
            _ => launch.shared,
        };
        // SAFETY: the caller's promise.
        let arguments = unsafe {
            match self.device.family {
                Family::Ptx => self.place(launch).map_err(stopped)?,
                Family::Gcn => gpu::pack(launch),
                Family::Metal => {
                    metal::bind(&mut gpu, &self.module, launch, &mut made).map_err(stopped)?
                }
            }
        };
        let (name, mut traffic) = (launch.name, lock(&self.device.traffic));
        let launch = warpway_emulator::Launch {
            group_size: launch.geometry.group_size.map(|size| size as u32),
            group_count: launch.geometry.group_count.map(|count| count as u32),
            arguments: &arguments,
            shared: shared as u32,
            stack: self.stack.load(Relaxed) as u64,
        };
        let outcome = match &mut *traffic {
            None => gpu.launch(&self.module, &launch),
            Some(all) => gpu.count(&self.module, &launch).map(|it| all.push(Traffic::of(name, it))),
        };
        made.into_iter().for_each(|address| gpu.free(address));
        outcome.map_err(stopped)
    }
}
