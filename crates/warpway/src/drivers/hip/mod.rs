//! AMD GPUs, through the HIP runtime.

mod library;

use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use std::sync::{Arc, LazyLock};

use library::{
    Handle, INVALID_VALUE, LIBRARY, NOT_FOUND, OUT_OF_MEMORY, Properties, check, library,
};
use warpway_image::{Build, Code, Image};

use super::gpu::{self, Facts, Function, Stream};
use super::{Driver, Executable, Launch};
use crate::{Error, Result};

/// Calls the runtime, and names the call if it fails. With `or`, those statuses give `false`.
macro_rules! hip {
    ($function:ident($($argument:expr),*)) => {
        hip!($function($($argument),*) or []).map(drop)
    };
    ($function:ident($($argument:expr),*) or $expected:expr) => {{
        // SAFETY: handles live as long as the `Queue` or `Kernel` that holds them, results go to
        // live variables, and ranges of memory are the caller's promise.
        let status = unsafe { (library().$function)($($argument),*) };
        match check(status, stringify!($function)) {
            Err(_) if $expected.contains(&status) => Ok(false),
            result => result.map(|()| true),
        }
    }};
}

/// The number of GPUs, or why there are none.
static COUNT: LazyLock<std::result::Result<i32, String>> = LazyLock::new(|| {
    LIBRARY.as_ref()?;
    let mut count = 0;
    hip!(hipInit(0))
        .and_then(|()| hip!(hipGetDeviceCount(&mut count)))
        .map_err(|it| it.to_string())?;
    Ok(count)
});

pub(super) fn open(number: Option<&str>) -> Result<Arc<dyn Driver>> {
    Ok(Arc::new(Hip::open(gpu::number("hip", number, &COUNT)?)?))
}

/// The GPUs, the one with most compute units first.
pub(super) fn all(_gpus_only: bool) -> Vec<Arc<dyn Driver>> {
    let numbers = 0..COUNT.clone().unwrap_or(0);
    let mut gpus: Vec<_> = numbers.filter_map(|number| Hip::open(number).ok()).collect();
    gpus.sort_by_key(|gpu| std::cmp::Reverse(gpu.units));
    gpus.into_iter().map(|gpu| Arc::new(gpu) as _).collect()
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
        hip!(hipGetDevice(&mut previous))?;
        if previous == self.device {
            return calls();
        }
        hip!(hipSetDevice(self.device))?;
        let (result, restored) = (calls(), hip!(hipSetDevice(previous)));
        result.and_then(|value| restored.map(|()| value))
    }

    fn synchronize(&self) -> Result<()> {
        hip!(hipStreamSynchronize(self.stream))
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if !self.stream.is_null() {
            self.release(|| hip!(hipStreamDestroy(self.stream)));
        }
    }
}

struct Hip {
    queue: Arc<Queue>,
    model: String,
    /// Such as `gfx90a`.
    processor: String,
    units: i32,
}

impl Hip {
    fn open(device: i32) -> Result<Hip> {
        const NON_BLOCKING: u32 = 1;
        // SAFETY: all its fields are numbers.
        let mut properties: Properties = unsafe { std::mem::zeroed() };
        hip!(hipGetDevicePropertiesR0600(&mut properties, device))?;
        let text = |bytes| CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy();
        // Our code objects run with XNACK and ECC on or off, so what follows the name is no matter.
        let processor = text(&properties.architecture).split(':').next().unwrap_or_default().into();

        let mut stream = null_mut();
        let mut queue = Queue { device, stream };
        queue.enter(|| hip!(hipStreamCreateWithFlags(&mut stream, NON_BLOCKING)))?;
        queue.stream = stream;
        let (model, units) = (text(&properties.name).into(), properties.multiprocessors);
        Ok(Hip { queue: Arc::new(queue), model, processor, units })
    }
}

impl Driver for Hip {
    fn name(&self) -> String {
        format!("hip:{}", self.queue.device)
    }

    fn description(&self) -> String {
        format!("{}, {}", self.model, self.processor)
    }

    fn target(&self) -> String {
        format!("gcn:{}", self.processor)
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
            if !hip!(hipMalloc(&mut address, size) or [OUT_OF_MEMORY, INVALID_VALUE])? {
                return Ok(None);
            }
            let zeroed = hip!(hipMemsetD8Async(address, 0, size, self.queue.stream));
            zeroed.inspect_err(|_| drop(hip!(hipFree(address)))).map(|()| Some(address))
        })
    }

    fn alignment(&self) -> usize {
        gpu::ALIGNMENT
    }

    unsafe fn free(&self, address: u64, _: usize) {
        self.queue.release(|| hip!(hipFree(address)));
    }

    unsafe fn write(&self, to: u64, from: *const u8, size: usize) -> Result<()> {
        self.queue.finish(|| hip!(hipMemcpyHtoDAsync(to, from, size, self.queue.stream)))
    }

    unsafe fn read(&self, from: u64, to: *mut u8, size: usize) -> Result<()> {
        self.queue.finish(|| hip!(hipMemcpyDtoHAsync(to, from, size, self.queue.stream)))
    }

    unsafe fn copy(&self, from: u64, to: u64, size: usize) -> Result<()> {
        self.queue.enter(|| hip!(hipMemcpyDtoDAsync(to, from, size, self.queue.stream)))
    }

    unsafe fn zero(&self, address: u64, size: usize) -> Result<()> {
        self.queue.enter(|| hip!(hipMemsetD8Async(address, 0, size, self.queue.stream)))
    }

    fn best_build(&self, image: &Image) -> Option<usize> {
        let fits =
            |build: &Build| matches!(&build.code, Code::Gcn(it, ..) if *it == self.processor);
        image.builds.iter().position(fits)
    }

    fn load(&self, build: &Build) -> Result<Box<dyn Executable>> {
        const MAX_THREADS_PER_BLOCK: u32 = 0;
        const LOCAL_SIZE_BYTES: u32 = 3;
        let Code::Gcn(_, entry, object) = &build.code else {
            unreachable!("`best_build` chose it")
        };
        let entry = CString::new(entry.as_bytes())
            .map_err(|_| Error::Driver("the kernel's name holds a NUL".into()))?;
        let (queue, object) = (self.queue.clone(), object.clone());
        let mut kernel = Kernel { queue, object, module: null_mut(), function: null_mut() };
        let facts = self.queue.enter(|| {
            let mut module = null_mut();
            hip!(hipModuleLoadData(&mut module, kernel.object.as_ptr()))?;
            kernel.module = module;
            hip!(hipModuleGetFunction(&mut kernel.function, module, entry.as_ptr()))?;
            let attribute = |attribute| {
                let mut value = 0;
                hip!(hipFuncGetAttribute(&mut value, attribute, kernel.function)).map(|()| value as u64)
            };
            let (mut address, mut size) = (0, 0);
            let found = hip!(hipModuleGetGlobal(&mut address, &mut size, module, gpu::STATE.as_ptr()) or [NOT_FOUND])?;
            Ok(Facts {
                limits: &gpu::AMD,
                most_items: attribute(MAX_THREADS_PER_BLOCK)?,
                stack: attribute(LOCAL_SIZE_BYTES)?,
                state: found.then_some((address, size)),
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
    /// The reference does not promise that the runtime copies it.
    object: Vec<u8>,
    module: Handle,
    function: Handle,
}

// SAFETY: the runtime's handles may be used from any thread.
unsafe impl Send for Kernel {}
// SAFETY: the runtime's functions are thread-safe.
unsafe impl Sync for Kernel {}

const LIMIT_STACK_SIZE: u32 = 0;

impl Function for Kernel {
    unsafe fn write(&self, to: u64, bytes: &[u8]) -> Result<()> {
        self.queue
            .finish(|| hip!(hipMemcpyHtoDAsync(to, bytes.as_ptr(), bytes.len(), self.queue.stream)))
    }

    fn stack_size(&self) -> Result<usize> {
        let mut size = 0;
        self.queue.enter(|| hip!(hipDeviceGetLimit(&mut size, LIMIT_STACK_SIZE))).map(|()| size)
    }

    fn set_stack_size(&self, size: usize) -> Result<()> {
        self.queue.enter(|| hip!(hipDeviceSetLimit(LIMIT_STACK_SIZE, size)))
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
            hip!(hipModuleLaunchKernel(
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
            self.queue.release(|| hip!(hipModuleUnload(self.module)));
        }
    }
}
