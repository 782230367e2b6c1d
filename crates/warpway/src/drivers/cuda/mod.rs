//! NVIDIA GPUs, through the driver's own library.

mod library;

use std::ffi::{CStr, CString};
use std::fmt;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use library::{
    Handle, INVALID_VALUE, NO_DEVICE, NOT_FOUND, OUT_OF_MEMORY, STUB_LIBRARY, check, library,
};
use warpway_image::{Build, Code, Image};

use super::choice::{Candidate, Found, add_target};
use super::gpu::{self, Facts, Function, Size, Stream};
use super::library::call;
use super::{Driver, Executable, Launch};
use crate::{Error, Result};

/// The oldest compute capability that there is a target for.
const OLDEST: u32 = 70;
const LIMIT_STACK_SIZE: u32 = 0;

/// The number of GPUs.
fn count() -> Result<i32> {
    library::find()?;
    let mut count = 0;
    if call!(cuInit(0) or [NO_DEVICE, STUB_LIBRARY])? {
        call!(cuDeviceGetCount(&mut count))?;
    }
    Ok(count)
}

pub(super) fn open(number: Option<&str>) -> Result<Arc<dyn Driver>> {
    Hardware::of(gpu::number("cuda", number, count)?)?.open()
}

pub(super) fn list() -> Result<Vec<Found>> {
    Ok(gpu::list("cuda", count()?, Hardware::of, |gpu| gpu.size))
}

/// What the driver says of a GPU without making a context on it.
#[derive(Clone)]
struct Hardware {
    number: i32,
    device: i32,
    model: String,
    /// 90 for `sm_90`.
    capability: u32,
    size: Size,
}

impl Hardware {
    fn of(number: i32) -> Result<Hardware> {
        const MULTIPROCESSORS: u32 = 16;
        const CAPABILITY_MAJOR: u32 = 75;
        const CAPABILITY_MINOR: u32 = 76;
        let (mut device, mut name, mut memory) = (0, [0u8; 256], 0);
        call!(cuDeviceGet(&mut device, number))?;
        call!(cuDeviceGetName(name.as_mut_ptr(), 255, device))?;
        call!(cuDeviceTotalMem_v2(&mut memory, device))?;
        let attribute = |attribute| {
            let mut value = 0;
            call!(cuDeviceGetAttribute(&mut value, attribute, device)).map(|()| value as u32)
        };
        let model: String =
            CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into();
        let capability = 10 * attribute(CAPABILITY_MAJOR)? + attribute(CAPABILITY_MINOR)?;
        if capability < OLDEST {
            return Err(Error::NoDevice(format!(
                "the {model} is sm_{capability}, and Warpway needs sm_{OLDEST} or later"
            )));
        }
        let size = Size { units: attribute(MULTIPROCESSORS)? as usize, memory };
        Ok(Hardware { number, device, model, capability, size })
    }

    fn description(&self) -> String {
        format!("{}, sm_{}", self.model, self.capability)
    }

    fn best_build(&self, image: &Image) -> Option<usize> {
        let usable =
            image.builds.iter().enumerate().filter_map(|(index, build)| match build.code {
                Code::Ptx(capability, ..) if capability <= self.capability => {
                    Some((capability, index))
                }
                _ => None,
            });
        usable.max().map(|(_, index)| index)
    }
}

impl fmt::Display for Hardware {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cuda:{} ({})", self.number, self.description())
    }
}

impl Candidate for Hardware {
    fn obstacle(&self, image: &Image) -> Option<String> {
        let lack = || format!("the program has no code for it; {}", add_target("ptx"));
        self.best_build(image).is_none().then(lack)
    }

    fn open(&self) -> Result<Arc<dyn Driver>> {
        const NON_BLOCKING: u32 = 1;
        let (mut context, mut stream) = (null_mut(), null_mut());
        call!(cuDevicePrimaryCtxRetain(&mut context, self.device))?;
        let mut queue = Queue { device: self.device, context, stream };
        queue.enter(|| call!(cuStreamCreate(&mut stream, NON_BLOCKING)))?;
        queue.stream = stream;
        Ok(Arc::new(Cuda { queue: Arc::new(queue), hardware: self.clone() }))
    }
}

/// A stream in a GPU's primary context, which other libraries in the process share.
struct Queue {
    device: i32,
    context: Handle,
    stream: Handle,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Queue {}
// SAFETY: the driver's functions are thread-safe.
unsafe impl Sync for Queue {}

impl Stream for Queue {
    fn enter<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        call!(cuCtxPushCurrent_v2(self.context))?;
        let result = calls();
        let popped = call!(cuCtxPopCurrent_v2(&mut null_mut()));
        result.and_then(|value| popped.map(|()| value))
    }

    fn synchronize(&self) -> Result<()> {
        call!(cuStreamSynchronize(self.stream))
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if !self.stream.is_null() {
            self.release(|| call!(cuStreamDestroy_v2(self.stream)));
        }
        let _ = call!(cuDevicePrimaryCtxRelease_v2(self.device));
    }
}

struct Cuda {
    queue: Arc<Queue>,
    hardware: Hardware,
}

impl Driver for Cuda {
    fn name(&self) -> String {
        format!("cuda:{}", self.hardware.number)
    }

    fn description(&self) -> String {
        self.hardware.description()
    }

    fn target(&self) -> String {
        // The driver compiles PTX for any later GPU, and our LLVM may not know the latest.
        format!("ptx:sm_{OLDEST}")
    }

    fn default_heap_size(&self) -> usize {
        self.hardware.size.default_heap_size()
    }

    fn default_stack_size(&self) -> usize {
        gpu::DEFAULT_STACK_SIZE
    }

    fn is_cpu(&self) -> bool {
        false
    }

    fn is_queued(&self) -> bool {
        true
    }

    fn sibling(&self) -> Result<Arc<dyn Driver>> {
        self.hardware.open()
    }

    fn native_queue(&self) -> Option<usize> {
        Some(self.queue.stream.expose_provenance())
    }

    fn allocate(&self, size: usize, _: bool) -> Result<Option<u64>> {
        let mut address = 0;
        let call = || call!(cuMemAlloc_v2(&mut address, size) or [OUT_OF_MEMORY, INVALID_VALUE]);
        Ok(self.queue.enter(call)?.then_some(address))
    }

    fn alignment(&self) -> usize {
        gpu::ALIGNMENT
    }

    unsafe fn free(&self, address: u64, _: usize) {
        _ = self.queue.enter(|| call!(cuMemFree_v2(address)));
    }

    fn most_idle(&self) -> usize {
        self.hardware.size.memory / 2
    }

    fn allocate_pinned(&self, size: usize) -> Result<Option<u64>> {
        // Every GPU may use it.
        const PORTABLE: u32 = 1;
        let mut address = 0;
        let call = || call!(cuMemHostAlloc(&mut address, size, PORTABLE) or [OUT_OF_MEMORY, INVALID_VALUE]);
        Ok(self.queue.enter(call)?.then_some(address))
    }

    unsafe fn free_pinned(&self, address: u64, _: usize) {
        _ = self.queue.enter(|| call!(cuMemFreeHost(address)));
    }

    unsafe fn write(&self, to: u64, from: *const u8, size: usize) -> Result<()> {
        self.queue.enter(|| call!(cuMemcpyHtoDAsync_v2(to, from, size, self.queue.stream)))
    }

    unsafe fn read(&self, from: u64, to: *mut u8, size: usize) -> Result<()> {
        self.queue.enter(|| call!(cuMemcpyDtoHAsync_v2(to, from, size, self.queue.stream)))
    }

    unsafe fn copy(&self, from: u64, to: u64, size: usize) -> Result<()> {
        self.queue.enter(|| call!(cuMemcpyDtoDAsync_v2(to, from, size, self.queue.stream)))
    }

    unsafe fn zero(&self, address: u64, size: usize) -> Result<()> {
        self.queue.enter(|| call!(cuMemsetD8Async(address, 0, size, self.queue.stream)))
    }

    fn peer(&self) -> Option<(&'static str, usize)> {
        Some(("cuda", self.queue.context.expose_provenance()))
    }

    unsafe fn copy_from_peer(&self, peer: usize, from: u64, to: u64, size: usize) -> Result<()> {
        let (own, peer) = (self.queue.context, std::ptr::with_exposed_provenance_mut(peer));
        self.queue.enter(|| call!(cuMemcpyPeerAsync(to, own, from, peer, size, self.queue.stream)))
    }

    fn record(&self) -> Result<u64> {
        let mut event = 0;
        self.queue.enter(|| {
            call!(cuEventCreate(&mut event, 0))?;
            call!(cuEventRecord(event, self.queue.stream))
                .inspect_err(|_| self.forget(event))
                .map(|()| event)
        })
    }

    fn wait_for(&self, point: u64) -> Result<()> {
        self.queue.enter(|| call!(cuStreamWaitEvent(self.queue.stream, point, 0)))
    }

    fn wait_until(&self, point: u64) -> Result<()> {
        self.queue.enter(|| call!(cuEventSynchronize(point)))
    }

    fn elapsed(&self, first: u64, last: u64) -> Result<Duration> {
        let mut milliseconds = 0.0;
        self.queue.enter(|| call!(cuEventElapsedTime(&mut milliseconds, first, last)))?;
        Ok(gpu::duration(milliseconds))
    }

    fn forget(&self, point: u64) {
        _ = self.queue.enter(|| call!(cuEventDestroy_v2(point)));
    }

    fn synchronize(&self) -> Result<()> {
        self.queue.enter(|| self.queue.synchronize())
    }

    fn best_build(&self, image: &Image) -> Option<usize> {
        self.hardware.best_build(image)
    }

    fn load(&self, build: &Build) -> Result<Box<dyn Executable>> {
        const ERROR_LOG: u32 = 5;
        const ERROR_LOG_SIZE: u32 = 6;
        const MAX_THREADS_PER_BLOCK: u32 = 0;
        const LOCAL_SIZE_BYTES: u32 = 3;
        let Code::Ptx(_, entry, _, text) = &build.code else {
            unreachable!("`best_build` chose it")
        };
        let c_string = |text: &[u8]| {
            CString::new(text).map_err(|_| Error::Driver("the PTX holds a NUL".into()))
        };
        let (entry, text) = (c_string(entry.as_bytes())?, c_string(text)?);
        let mut kernel =
            Kernel { queue: self.queue.clone(), module: null_mut(), function: null_mut() };
        let facts = self.queue.enter(|| {
            let mut log = [0u8; 4096];
            let mut options = [ERROR_LOG, ERROR_LOG_SIZE];
            let mut values = [log.as_mut_ptr().cast(), (log.len() - 1) as Handle];
            let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
            call!(cuModuleLoadDataEx(&mut kernel.module, text.as_ptr(), 2, options, values))
                .map_err(|error| {
                    let log =
                        CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
                    Error::Driver(format!("{error}\n{log}").trim_end().into())
                })?;
            call!(cuModuleGetFunction(&mut kernel.function, kernel.module, entry.as_ptr()))?;
            let attribute = |attribute| {
                let mut value = 0;
                call!(cuFuncGetAttribute(&mut value, attribute, kernel.function))
                    .map(|()| value as u64)
            };
            let (mut address, mut size, name) = (0, 0, gpu::STATE.as_ptr());
            let found = call!(cuModuleGetGlobal_v2(&mut address, &mut size, kernel.module, name) or [NOT_FOUND])?;
            Ok(Facts {
                limits: &gpu::NVIDIA,
                most_items: attribute(MAX_THREADS_PER_BLOCK)?,
                stack: attribute(LOCAL_SIZE_BYTES)?,
                state: found.then_some((address, size)),
            })
        })?;
        Ok(gpu::executable(kernel, facts, &build.needs))
    }
}

struct Kernel {
    queue: Arc<Queue>,
    module: Handle,
    function: Handle,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Kernel {}
// SAFETY: the driver's functions are thread-safe.
unsafe impl Sync for Kernel {}

impl Function for Kernel {
    fn stack_size(&self) -> Result<usize> {
        let mut size = 0;
        self.queue.enter(|| call!(cuCtxGetLimit(&mut size, LIMIT_STACK_SIZE))).map(|()| size)
    }

    fn set_stack_size(&self, size: usize) -> Result<()> {
        self.queue.enter(|| call!(cuCtxSetLimit(LIMIT_STACK_SIZE, size)))
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let [gx, gy, gz] = launch.geometry.group_count.map(|count| count as u32);
        let [x, y, z] = launch.geometry.group_size.map(|size| size as u32);
        let (function, shared, stream) = (self.function, launch.shared as u32, self.queue.stream);
        let list = launch.arguments.as_ptr().cast_mut().cast();
        self.queue.enter(|| {
            call!(cuLaunchKernel(function, gx, gy, gz, x, y, z, shared, stream, list, null_mut()))
        })
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        if !self.module.is_null() {
            self.queue.release(|| call!(cuModuleUnload(self.module)));
        }
    }
}
