//! NVIDIA GPUs, through the driver's own library, which is looked for at run time.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};
use std::sync::{Arc, LazyLock};

use cudarc::driver::sys::CUdevice_attribute::{self, *};
use cudarc::driver::sys::CUfunction_attribute::{
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
};
use cudarc::driver::sys::CUjit_option::{
    CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
};
use cudarc::driver::sys::CUlimit::CU_LIMIT_STACK_SIZE;
use cudarc::driver::sys::{self, CUresult};
use warpway_image::{Build, Code, Image};

use super::gpu::{self, Facts, Function, Stream};
use super::{Driver, Executable, Launch};
use crate::{Error, Result};

/// Calls the driver, and names the call if it fails.
macro_rules! cuda {
    ($function:ident($($argument:expr),*)) => {{
        // SAFETY: the library is loaded, handles live as long as the `Queue` or `Kernel` that holds
        // them, results go to live variables, and ranges of memory are the caller's promise.
        let result = unsafe { sys::$function($($argument),*) };
        check(result, stringify!($function))
    }};
}

fn check(result: CUresult, function: &str) -> Result<()> {
    if result == CUresult::CUDA_SUCCESS {
        return Ok(());
    }
    let mut text = null();
    // SAFETY: the driver leaves null, or a static C string.
    let text = unsafe {
        sys::cuGetErrorString(result, &mut text);
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    Err(Error::Driver(format!("CUDA's {function} failed: {}", text.to_string_lossy())))
}

/// The number of GPUs, or why there are none.
static COUNT: LazyLock<std::result::Result<i32, String>> = LazyLock::new(|| {
    // SAFETY: this loads NVIDIA's library, whose initialisers are sound.
    if !unsafe { sys::is_culib_present() } {
        return Err("no NVIDIA driver is installed (libcuda.so.1 was not found)".into());
    }
    let mut count = 0;
    cuda!(cuInit(0))
        .and_then(|()| cuda!(cuDeviceGetCount(&mut count)))
        .map_err(|it| it.to_string())?;
    Ok(count)
});

fn device(number: i32) -> Result<sys::CUdevice> {
    let mut device = 0;
    cuda!(cuDeviceGet(&mut device, number))?;
    Ok(device)
}

fn attribute(device: sys::CUdevice, attribute: CUdevice_attribute) -> Result<u32> {
    let mut value = 0;
    cuda!(cuDeviceGetAttribute(&mut value, attribute, device))?;
    Ok(value as u32)
}

pub(super) fn open(number: Option<&str>) -> Result<Arc<dyn Driver>> {
    Ok(Arc::new(Cuda::open(gpu::number("cuda", number, &COUNT)?)?))
}

/// The GPUs, the one with most multiprocessors first.
pub(super) fn all(_gpus_only: bool) -> Vec<Arc<dyn Driver>> {
    let mut numbers: Vec<_> = (0..COUNT.clone().unwrap_or(0)).collect();
    let size = |number| attribute(device(number)?, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    numbers.sort_by_cached_key(|&number| std::cmp::Reverse(size(number).unwrap_or(0)));
    numbers.into_iter().filter_map(|number| Some(Arc::new(Cuda::open(number).ok()?) as _)).collect()
}

/// A stream in a GPU's primary context, which other libraries in the process share.
struct Queue {
    device: sys::CUdevice,
    context: sys::CUcontext,
    stream: sys::CUstream,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Queue {}
// SAFETY: the driver's functions are thread-safe.
unsafe impl Sync for Queue {}

impl Stream for Queue {
    fn enter<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        cuda!(cuCtxPushCurrent_v2(self.context))?;
        let result = calls();
        let popped = cuda!(cuCtxPopCurrent_v2(&mut null_mut()));
        result.and_then(|value| popped.map(|()| value))
    }

    fn synchronize(&self) -> Result<()> {
        cuda!(cuStreamSynchronize(self.stream))
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if !self.stream.is_null() {
            self.release(|| cuda!(cuStreamDestroy_v2(self.stream)));
        }
        let _ = cuda!(cuDevicePrimaryCtxRelease_v2(self.device));
    }
}

struct Cuda {
    queue: Arc<Queue>,
    number: i32,
    model: String,
    /// 90 for `sm_90`.
    capability: u32,
}

impl Cuda {
    fn open(number: i32) -> Result<Cuda> {
        const NON_BLOCKING: u32 = 1;
        let device = device(number)?;
        let capability = 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
            + attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let mut name = [0u8; 256];
        cuda!(cuDeviceGetName(name.as_mut_ptr().cast(), 255, device))?;
        let model = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into();

        let (mut context, mut stream) = (null_mut(), null_mut());
        cuda!(cuDevicePrimaryCtxRetain(&mut context, device))?;
        let mut queue = Queue { device, context, stream };
        queue.enter(|| cuda!(cuStreamCreate(&mut stream, NON_BLOCKING)))?;
        queue.stream = stream;
        Ok(Cuda { queue: Arc::new(queue), number, model, capability })
    }
}

impl Driver for Cuda {
    fn name(&self) -> String {
        format!("cuda:{}", self.number)
    }

    fn description(&self) -> String {
        format!("{}, sm_{}", self.model, self.capability)
    }

    fn target(&self) -> String {
        // The driver compiles PTX for any later GPU, and our LLVM may not know the latest.
        format!("ptx:sm_{}", if self.capability >= 75 { 75 } else { 70 })
    }

    fn default_stack_size(&self) -> usize {
        gpu::DEFAULT_STACK_SIZE
    }

    fn is_synchronous(&self) -> bool {
        false
    }

    fn allocate(&self, size: usize) -> Result<Option<u64>> {
        self.queue.enter(|| {
            let mut address = 0;
            // SAFETY: the context is current, and the result goes to a live variable.
            match unsafe { sys::cuMemAlloc_v2(&mut address, size) } {
                CUresult::CUDA_ERROR_OUT_OF_MEMORY | CUresult::CUDA_ERROR_INVALID_VALUE => {
                    return Ok(None);
                }
                result => check(result, "cuMemAlloc")?,
            }
            let zeroed = cuda!(cuMemsetD8Async(address, 0, size, self.queue.stream));
            zeroed.inspect_err(|_| drop(cuda!(cuMemFree_v2(address)))).map(|()| Some(address))
        })
    }

    fn alignment(&self) -> usize {
        gpu::ALIGNMENT
    }

    unsafe fn free(&self, address: u64, _: usize) {
        self.queue.release(|| cuda!(cuMemFree_v2(address)));
    }

    unsafe fn write(&self, to: u64, from: *const u8, size: usize) -> Result<()> {
        self.queue.finish(|| cuda!(cuMemcpyHtoDAsync_v2(to, from.cast(), size, self.queue.stream)))
    }

    unsafe fn read(&self, from: u64, to: *mut u8, size: usize) -> Result<()> {
        self.queue.finish(|| cuda!(cuMemcpyDtoHAsync_v2(to.cast(), from, size, self.queue.stream)))
    }

    unsafe fn copy(&self, from: u64, to: u64, size: usize) -> Result<()> {
        self.queue.enter(|| cuda!(cuMemcpyDtoDAsync_v2(to, from, size, self.queue.stream)))
    }

    unsafe fn zero(&self, address: u64, size: usize) -> Result<()> {
        self.queue.enter(|| cuda!(cuMemsetD8Async(address, 0, size, self.queue.stream)))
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

    fn load(&self, build: &Build) -> Result<Box<dyn Executable>> {
        let Code::Ptx(_, entry, text) = &build.code else { unreachable!("`best_build` chose it") };
        let c_string = |text: &[u8]| {
            CString::new(text).map_err(|_| Error::Driver("the PTX holds a NUL".into()))
        };
        let (entry, text) = (c_string(entry.as_bytes())?, c_string(text)?);
        let mut kernel =
            Kernel { queue: self.queue.clone(), module: null_mut(), function: null_mut() };
        let facts = self.queue.enter(|| {
            let mut log = [0u8; 4096];
            let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
            let mut values = [log.as_mut_ptr().cast(), (log.len() - 1) as *mut c_void];
            let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
            cuda!(cuModuleLoadDataEx(&mut kernel.module, text.as_ptr().cast(), 2, options, values))
                .map_err(|error| {
                    let log =
                        CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
                    Error::Driver(format!("{error}\n{log}").trim_end().into())
                })?;
            cuda!(cuModuleGetFunction(&mut kernel.function, kernel.module, entry.as_ptr()))?;
            let attribute = |attribute| {
                let mut value = 0;
                cuda!(cuFuncGetAttribute(&mut value, attribute, kernel.function))
                    .map(|()| value as u64)
            };
            let (mut address, mut size, name) = (0, 0, gpu::STATE.as_ptr());
            // SAFETY: the module is loaded, and the results go to live variables.
            let state = match unsafe {
                sys::cuModuleGetGlobal_v2(&mut address, &mut size, kernel.module, name)
            } {
                CUresult::CUDA_ERROR_NOT_FOUND => None,
                result => check(result, "cuModuleGetGlobal").map(|()| Some((address, size)))?,
            };
            Ok(Facts {
                limits: &gpu::NVIDIA,
                most_items: attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
                stack: attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
                state,
            })
        })?;
        Ok(gpu::executable(kernel, facts, &build.needs))
    }

    fn wait(&self) -> Result<()> {
        self.queue.finish(|| Ok(()))
    }
}

struct Kernel {
    queue: Arc<Queue>,
    module: sys::CUmodule,
    function: sys::CUfunction,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Kernel {}
// SAFETY: the driver's functions are thread-safe.
unsafe impl Sync for Kernel {}

impl Function for Kernel {
    unsafe fn write(&self, to: u64, bytes: &[u8]) -> Result<()> {
        let (from, stream) = (bytes.as_ptr().cast(), self.queue.stream);
        self.queue.finish(|| cuda!(cuMemcpyHtoDAsync_v2(to, from, bytes.len(), stream)))
    }

    fn stack_size(&self) -> Result<usize> {
        let mut size = 0;
        self.queue.enter(|| cuda!(cuCtxGetLimit(&mut size, CU_LIMIT_STACK_SIZE))).map(|()| size)
    }

    fn set_stack_size(&self, size: usize) -> Result<()> {
        self.queue.enter(|| cuda!(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, size)))
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let [gx, gy, gz] = launch.geometry.group_count.map(|count| count as u32);
        let [x, y, z] = launch.geometry.group_size.map(|size| size as u32);
        let (function, shared, stream) = (self.function, launch.shared as u32, self.queue.stream);
        let list = launch.arguments.as_ptr().cast_mut().cast();
        self.queue.enter(|| {
            cuda!(cuLaunchKernel(function, gx, gy, gz, x, y, z, shared, stream, list, null_mut()))
        })
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        if !self.module.is_null() {
            self.queue.release(|| cuda!(cuModuleUnload(self.module)));
        }
    }
}
