//! AMD GPUs, through the HIP runtime.

mod library;

use std::ffi::{CStr, CString};
use std::fmt;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use library::{
    Handle, INVALID_VALUE, NO_DEVICE, NOT_FOUND, OUT_OF_MEMORY, Properties, check, library,
};
use warpway_image::{Build, Code, Image, amd};

use super::choice::{Candidate, Found, add_target};
use super::gpu::{self, Facts, Function, Size, Stream};
use super::library::call;
use super::{Driver, Executable, Launch};
use crate::{Error, Result};

/// ROCm 6.4, as `hipRuntimeGetVersion` spells it.
const ROCM_6_4: i32 = 60_400_000;

/// The number of GPUs.
fn count() -> Result<i32> {
    library::find()?;
    let mut count = 0;
    // Without a GPU, ROCm 6 fails with the status for an invalid device.
    if call!(hipInit(0) or [NO_DEVICE, NO_DEVICE + 1])? {
        call!(hipGetDeviceCount(&mut count) or [NO_DEVICE])?;
    }
    Ok(count)
}

pub(super) fn open(number: Option<&str>) -> Result<Arc<dyn Driver>> {
    Hardware::of(gpu::number("hip", number, count)?)?.open()
}

pub(super) fn list() -> Result<Vec<Found>> {
    Ok(gpu::list("hip", count()?, Hardware::of, |gpu| gpu.size))
}

/// What the runtime says of a GPU and of itself.
#[derive(Clone)]
struct Hardware {
    device: i32,
    model: String,
    /// Such as `gfx90a`.
    processor: String,
    size: Size,
    runtime: i32,
}

impl Hardware {
    fn of(device: i32) -> Result<Hardware> {
        // SAFETY: all its fields are numbers.
        let mut properties: Properties = unsafe { std::mem::zeroed() };
        let (mut memory, mut runtime) = (0, 0);
        call!(hipGetDevicePropertiesR0600(&mut properties, device))?;
        call!(hipDeviceTotalMem(&mut memory, device))?;
        call!(hipRuntimeGetVersion(&mut runtime))?;
        let text = |bytes| CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy();
        // Our code objects run with XNACK and ECC on or off, so what follows the name is no matter.
        let processor: String =
            text(&properties.architecture).split(':').next().unwrap_or_default().into();
        if !amd::targets().any(|known| known == processor) {
            let model = text(&properties.name);
            return Err(Error::NoDevice(format!(
                "the {model} is a {processor}, for which Warpway has no target"
            )));
        }
        let size = Size { units: properties.multiprocessors as usize, memory };
        Ok(Hardware { device, model: text(&properties.name).into(), processor, size, runtime })
    }

    fn description(&self) -> String {
        format!("{}, {}", self.model, self.processor)
    }

    fn target(&self) -> String {
        format!("gcn:{}", self.processor)
    }

    /// The one for this very processor, or else for its family, if the runtime loads such code.
    fn best_build(&self, image: &Image) -> Option<usize> {
        let find = |name: &str| {
            image.builds.iter().position(|it| matches!(&it.code, Code::Gcn(it, ..) if it == name))
        };
        let family = amd::family_of(&self.processor).filter(|_| self.runtime >= ROCM_6_4);
        find(&self.processor).or_else(|| find(family?))
    }

    /// An earlier runtime accepts a larger stack, but launches with only this much.
    fn most_stack(&self) -> usize {
        if self.runtime < ROCM_6_4 { 16 << 10 } else { usize::MAX }
    }
}

impl fmt::Display for Hardware {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "hip:{} ({})", self.device, self.description())
    }
}

impl Candidate for Hardware {
    fn obstacle(&self, image: &Image) -> Option<String> {
        let lack = || format!("the program has no code for it; {}", add_target(&self.target()));
        self.best_build(image).is_none().then(lack)
    }

    fn open(&self) -> Result<Arc<dyn Driver>> {
        const NON_BLOCKING: u32 = 1;
        let mut stream = null_mut();
        let mut queue = Queue { device: self.device, stream };
        queue.enter(|| call!(hipStreamCreateWithFlags(&mut stream, NON_BLOCKING)))?;
        queue.stream = stream;
        Ok(Arc::new(Hip { queue: Arc::new(queue), hardware: self.clone() }))
    }
}

/// A stream of one GPU.
struct Queue {
    device: i32,
    stream: Handle,
}

// SAFETY: the runtime's handles may be used from any thread.
unsafe impl Send for Queue {}
// SAFETY: the runtime's functions are thread-safe.
unsafe impl Sync for Queue {}

impl Stream for Queue {
    fn enter<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut previous = 0;
        call!(hipGetDevice(&mut previous))?;
        if previous == self.device {
            return calls();
        }
        call!(hipSetDevice(self.device))?;
        let (result, restored) = (calls(), call!(hipSetDevice(previous)));
        result.and_then(|value| restored.map(|()| value))
    }

    fn synchronize(&self) -> Result<()> {
        call!(hipStreamSynchronize(self.stream))
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if !self.stream.is_null() {
            self.release(|| call!(hipStreamDestroy(self.stream)));
        }
    }
}

struct Hip {
    queue: Arc<Queue>,
    hardware: Hardware,
}

impl Driver for Hip {
    fn name(&self) -> String {
        format!("hip:{}", self.queue.device)
    }

    fn description(&self) -> String {
        self.hardware.description()
    }

    fn target(&self) -> String {
        self.hardware.target()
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
        let call = || call!(hipMalloc(&mut address, size) or [OUT_OF_MEMORY, INVALID_VALUE]);
        Ok(self.queue.enter(call)?.then_some(address))
    }

    fn alignment(&self) -> usize {
        gpu::ALIGNMENT
    }

    unsafe fn free(&self, address: u64, _: usize) {
        _ = self.queue.enter(|| call!(hipFree(address)));
    }

    fn most_idle(&self) -> usize {
        self.hardware.size.memory / 2
    }

    fn allocate_pinned(&self, size: usize) -> Result<Option<u64>> {
        // Every GPU may use it.
        const PORTABLE: u32 = 1;
        let mut address = 0;
        let call =
            || call!(hipHostMalloc(&mut address, size, PORTABLE) or [OUT_OF_MEMORY, INVALID_VALUE]);
        Ok(self.queue.enter(call)?.then_some(address))
    }

    unsafe fn free_pinned(&self, address: u64, _: usize) {
        _ = self.queue.enter(|| call!(hipHostFree(address)));
    }

    unsafe fn write(&self, to: u64, from: *const u8, size: usize) -> Result<()> {
        self.queue.enter(|| call!(hipMemcpyHtoDAsync(to, from, size, self.queue.stream)))
    }

    unsafe fn read(&self, from: u64, to: *mut u8, size: usize) -> Result<()> {
        self.queue.enter(|| call!(hipMemcpyDtoHAsync(to, from, size, self.queue.stream)))
    }

    unsafe fn copy(&self, from: u64, to: u64, size: usize) -> Result<()> {
        self.queue.enter(|| call!(hipMemcpyDtoDAsync(to, from, size, self.queue.stream)))
    }

    unsafe fn zero(&self, address: u64, size: usize) -> Result<()> {
        self.queue.enter(|| call!(hipMemsetD8Async(address, 0, size, self.queue.stream)))
    }

    fn peer(&self) -> Option<(&'static str, usize)> {
        Some(("hip", self.queue.device as usize))
    }

    unsafe fn copy_from_peer(&self, peer: usize, from: u64, to: u64, size: usize) -> Result<()> {
        let (own, peer) = (self.queue.device, peer as i32);
        self.queue.enter(|| call!(hipMemcpyPeerAsync(to, own, from, peer, size, self.queue.stream)))
    }

    fn record(&self) -> Result<u64> {
        let mut event = 0;
        self.queue.enter(|| {
            call!(hipEventCreate(&mut event))?;
            call!(hipEventRecord(event, self.queue.stream))
                .inspect_err(|_| self.forget(event))
                .map(|()| event)
        })
    }

    fn wait_for(&self, point: u64) -> Result<()> {
        self.queue.enter(|| call!(hipStreamWaitEvent(self.queue.stream, point, 0)))
    }

    fn wait_until(&self, point: u64) -> Result<()> {
        self.queue.enter(|| call!(hipEventSynchronize(point)))
    }

    fn elapsed(&self, first: u64, last: u64) -> Result<Duration> {
        let mut milliseconds = 0.0;
        self.queue.enter(|| call!(hipEventElapsedTime(&mut milliseconds, first, last)))?;
        Ok(gpu::duration(milliseconds))
    }

    fn forget(&self, point: u64) {
        _ = self.queue.enter(|| call!(hipEventDestroy(point)));
    }

    fn synchronize(&self) -> Result<()> {
        self.queue.enter(|| self.queue.synchronize())
    }

    fn best_build(&self, image: &Image) -> Option<usize> {
        self.hardware.best_build(image)
    }

    fn load(&self, build: &Build) -> Result<Box<dyn Executable>> {
        const MAX_THREADS_PER_BLOCK: u32 = 0;
        const LOCAL_SIZE_BYTES: u32 = 3;
        let Code::Gcn(_, entry, _, object) = &build.code else {
            unreachable!("`best_build` chose it")
        };
        let entry = CString::new(entry.as_bytes())
            .map_err(|_| Error::Driver("the kernel's name holds a NUL".into()))?;
        let (queue, object) = (self.queue.clone(), object.clone());
        let most_stack = self.hardware.most_stack();
        let mut kernel =
            Kernel { queue, object, most_stack, module: null_mut(), function: null_mut() };
        let facts = self.queue.enter(|| {
            let mut module = null_mut();
            call!(hipModuleLoadData(&mut module, kernel.object.as_ptr()))?;
            kernel.module = module;
            call!(hipModuleGetFunction(&mut kernel.function, module, entry.as_ptr()))?;
            let attribute = |attribute| {
                let mut value = 0;
                call!(hipFuncGetAttribute(&mut value, attribute, kernel.function)).map(|()| value as u64)
            };
            let (mut address, mut size) = (0, 0);
            let found = call!(hipModuleGetGlobal(&mut address, &mut size, module, gpu::STATE.as_ptr()) or [NOT_FOUND])?;
            Ok(Facts {
                limits: &gpu::AMD,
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
    /// The reference does not promise that the runtime copies it.
    object: Vec<u8>,
    most_stack: usize,
    module: Handle,
    function: Handle,
}

// SAFETY: the runtime's handles may be used from any thread.
unsafe impl Send for Kernel {}
// SAFETY: the runtime's functions are thread-safe.
unsafe impl Sync for Kernel {}

const LIMIT_STACK_SIZE: u32 = 0;

impl Function for Kernel {
    fn stack_size(&self) -> Result<usize> {
        let mut size = 0;
        self.queue.enter(|| call!(hipDeviceGetLimit(&mut size, LIMIT_STACK_SIZE)))?;
        Ok(size.min(self.most_stack))
    }

    fn set_stack_size(&self, size: usize) -> Result<()> {
        self.queue.enter(|| call!(hipDeviceSetLimit(LIMIT_STACK_SIZE, size)))
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        // `HIP_LAUNCH_PARAM_*`. Unlike CUDA's, this list does not end in a null.
        let [block_follows, size_follows, end] = [1, 2, 3].map(std::ptr::without_provenance_mut);
        // SAFETY: the caller's promise.
        let mut block = unsafe { gpu::pack(launch) };
        let mut size = block.len();
        let mut extra =
            [block_follows, block.as_mut_ptr().cast(), size_follows, (&raw mut size).cast(), end];
        let [gx, gy, gz] = launch.geometry.group_count.map(|count| count as u32);
        let [x, y, z] = launch.geometry.group_size.map(|size| size as u32);
        let (shared, stream, extra) = (launch.shared as u32, self.queue.stream, extra.as_mut_ptr());
        self.queue.enter(|| {
            call!(hipModuleLaunchKernel(
                self.function,
                gx,
                gy,
                gz,
                x,
                y,
                z,
                shared,
                stream,
                null_mut(),
                extra
            ))
        })
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        if !self.module.is_null() {
            self.queue.release(|| call!(hipModuleUnload(self.module)));
        }
    }
}
