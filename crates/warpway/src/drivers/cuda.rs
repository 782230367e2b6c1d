//! NVIDIA GPUs, through the driver's own library, which is looked for at run time.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use cudarc::driver::sys::CUdevice_attribute::{self, *};
use cudarc::driver::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
use cudarc::driver::sys::CUjit_option::{
    CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
};
use cudarc::driver::sys::CUlimit::CU_LIMIT_STACK_SIZE;
use cudarc::driver::sys::{self, CUresult};
use warpway_device::abi::slot;
use warpway_image::{Build, Code, Image, Needs};

use super::{Driver, Executable, Launch};
use crate::{Error, Result};

/// The variable of a module that holds the words of [`slot`].
const STATE: &CStr = c"__warpway_state";
const GROUP_SIZE_LIMITS: [u64; 3] = [1024, 1024, 64];
const GROUP_COUNT_LIMITS: [u64; 3] = [(1 << 31) - 1, 65535, 65535];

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

fn device(number: u32) -> Result<sys::CUdevice> {
    let count = COUNT.clone().map_err(Error::NoDevice)?;
    if i64::from(number) >= count.into() {
        return Err(Error::NoDevice(format!(
            "there is no cuda:{number}; the driver has {count} GPUs"
        )));
    }
    let mut device = 0;
    cuda!(cuDeviceGet(&mut device, number as i32))?;
    Ok(device)
}

fn attribute(device: sys::CUdevice, attribute: CUdevice_attribute) -> Result<u32> {
    let mut value = 0;
    cuda!(cuDeviceGetAttribute(&mut value, attribute, device))?;
    Ok(value as u32)
}

pub(super) fn open(number: Option<&str>) -> Result<Arc<dyn Driver>> {
    let number = number.unwrap_or("0");
    let no_number =
        |_| Error::NoDevice(format!("no device is called `cuda:{number}`; try `cuda:0`"));
    Ok(Arc::new(Cuda::open(number.parse().map_err(no_number)?)?))
}

/// The GPUs, the one with most multiprocessors first.
pub(super) fn all(_gpus_only: bool) -> Vec<Arc<dyn Driver>> {
    let mut numbers: Vec<_> = (0..COUNT.clone().unwrap_or(0) as u32).collect();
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

impl Queue {
    /// Runs `calls` with the context current, and leaves the thread's as it was.
    fn enter<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        cuda!(cuCtxPushCurrent_v2(self.context))?;
        let result = calls();
        let popped = cuda!(cuCtxPopCurrent_v2(&mut null_mut()));
        result.and_then(|value| popped.map(|()| value))
    }

    /// The same, then waits for the stream.
    fn finish(&self, calls: impl FnOnce() -> Result<()>) -> Result<()> {
        self.enter(|| calls().and_then(|()| cuda!(cuStreamSynchronize(self.stream))))
    }

    /// Releases something once the stream is done with it. There is nobody to tell of a failure.
    fn release(&self, call: impl FnOnce() -> Result<()>) {
        let _ = self.enter(|| cuda!(cuStreamSynchronize(self.stream)).and(call()));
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

pub(super) struct Cuda {
    queue: Arc<Queue>,
    number: u32,
    model: String,
    /// 90 for `sm_90`.
    capability: u32,
}

impl Cuda {
    pub(super) fn open(number: u32) -> Result<Cuda> {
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
        // The driver reserves this for every thread that the GPU can hold at once.
        8 << 10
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
            cuda!(cuMemsetD8Async(address, 0, size, self.queue.stream))?;
            Ok(Some(address))
        })
    }

    fn alignment(&self) -> usize {
        256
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
        let mut kernel = Kernel {
            queue: self.queue.clone(),
            module: null_mut(),
            function: null_mut(),
            needs: build.needs.clone(),
            most_items: 0,
            state: None,
            written: Mutex::default(),
        };
        self.queue.enter(|| {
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
            let most = CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
            cuda!(cuFuncGetAttribute(&mut kernel.most_items, most, kernel.function))?;
            let (mut address, mut size) = (0, 0);
            // SAFETY: the module is loaded, and the results go to live variables.
            match unsafe {
                sys::cuModuleGetGlobal_v2(&mut address, &mut size, kernel.module, STATE.as_ptr())
            } {
                CUresult::CUDA_ERROR_NOT_FOUND => Ok(()),
                result => check(result, "cuModuleGetGlobal")
                    .map(|()| kernel.state = Some((address, size))),
            }
        })?;
        Ok(Box::new(kernel))
    }

    fn wait(&self) -> Result<()> {
        self.queue.finish(|| Ok(()))
    }
}

struct Kernel {
    queue: Arc<Queue>,
    module: sys::CUmodule,
    function: sys::CUfunction,
    needs: Needs,
    /// The largest group, which falls as the kernel takes more registers.
    most_items: i32,
    /// The address and size of [`STATE`], if the kernel reads it.
    state: Option<(u64, usize)>,
    /// What that holds now. It seldom changes.
    written: Mutex<Vec<u64>>,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Kernel {}
// SAFETY: the driver's functions are thread-safe.
unsafe impl Sync for Kernel {}

impl Kernel {
    fn check_limits(&self, launch: &Launch<'_>) -> Result<()> {
        let past = |what: String, limit: u64| {
            Err(Error::Limit(format!("{what} is past the GPU's limit of {limit}")))
        };
        let geometry = &launch.geometry;
        if geometry.items_in_group() > self.most_items as u64 {
            return past(
                format!("a group of {} items", geometry.items_in_group()),
                self.most_items as u64,
            );
        }
        for (at, axis) in ["x", "y", "z"].into_iter().enumerate() {
            let (size, count) = (geometry.group_size[at], geometry.group_count[at]);
            if size > GROUP_SIZE_LIMITS[at] {
                return past(
                    format!("a group of {size} items along {axis}"),
                    GROUP_SIZE_LIMITS[at],
                );
            }
            if count > GROUP_COUNT_LIMITS[at] {
                return past(
                    format!("a grid of {count} groups along {axis}"),
                    GROUP_COUNT_LIMITS[at],
                );
            }
        }
        Ok(())
    }

    /// The driver sizes the stack itself only where there is no recursion.
    fn reserve_stack(&self, recursion: u64) -> Result<()> {
        static ALONE: Mutex<()> = Mutex::new(());
        let _alone = ALONE.lock().unwrap_or_else(PoisonError::into_inner);
        let (wanted, mut current) = ((recursion + self.needs.stack) as usize, 0);
        cuda!(cuCtxGetLimit(&mut current, CU_LIMIT_STACK_SIZE))?;
        if current >= wanted {
            return Ok(());
        }
        cuda!(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, wanted)).map_err(|error| {
            Error::Limit(format!("the GPU cannot give each item {wanted} bytes of stack; lower WARPWAY_STACK_SIZE ({error})"))
        })
    }
}

impl Executable for Kernel {
    fn preferred_group(&self, _: u64, _: bool) -> u64 {
        self.most_items.clamp(1, 256) as u64
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        self.check_limits(launch)?;
        let stream = self.queue.stream;
        let mut written = self.written.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((address, size)) = self.state.filter(|_| *written != launch.state) {
            let (words, size) = (launch.state.as_ptr().cast(), size.min(size_of_val(launch.state)));
            self.queue.finish(|| cuda!(cuMemcpyHtoDAsync_v2(address, words, size, stream)))?;
            *written = launch.state.to_vec();
        }
        self.queue.enter(|| {
            if self.needs.recursion {
                self.reserve_stack(launch.state[slot::STACK_SIZE as usize])?;
            }
            let [gx, gy, gz] = launch.geometry.group_count.map(|count| count as u32);
            let [x, y, z] = launch.geometry.group_size.map(|size| size as u32);
            let arguments = launch.arguments.as_ptr().cast_mut().cast();
            cuda!(cuLaunchKernel(
                self.function,
                gx,
                gy,
                gz,
                x,
                y,
                z,
                launch.shared as u32,
                stream,
                arguments,
                null_mut()
            ))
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
