//! The functions of NVIDIA's `libcuda`, which is looked for at run time.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null;
use std::sync::LazyLock;

use warpway_system::os::CUDA;

use crate::drivers::library::functions;
use crate::{Error, Result};

/// A context, stream, module or function.
pub(super) type Handle = *mut c_void;

pub(super) const INVALID_VALUE: i32 = 1;
pub(super) const OUT_OF_MEMORY: i32 = 2;
pub(super) const STUB_LIBRARY: i32 = 34;
pub(super) const NO_DEVICE: i32 = 100;
pub(super) const NOT_FOUND: i32 = 500;

functions! {
    cuInit(u32) -> i32;
    cuGetErrorString(i32, *mut *const c_char) -> i32;
    cuDeviceGetCount(*mut i32) -> i32;
    cuDeviceGet(*mut i32, i32) -> i32;
    cuDeviceGetName(*mut u8, i32, i32) -> i32;
    cuDeviceGetAttribute(*mut i32, u32, i32) -> i32;
    cuDeviceTotalMem_v2(*mut usize, i32) -> i32;
    cuDevicePrimaryCtxRetain(*mut Handle, i32) -> i32;
    cuDevicePrimaryCtxRelease_v2(i32) -> i32;
    cuCtxPushCurrent_v2(Handle) -> i32;
    cuCtxPopCurrent_v2(*mut Handle) -> i32;
    cuCtxGetLimit(*mut usize, u32) -> i32;
    cuCtxSetLimit(u32, usize) -> i32;
    cuStreamCreate(*mut Handle, u32) -> i32;
    cuStreamSynchronize(Handle) -> i32;
    cuStreamDestroy_v2(Handle) -> i32;
    cuMemAlloc_v2(*mut u64, usize) -> i32;
    cuMemFree_v2(u64) -> i32;
    cuMemsetD8Async(u64, u8, usize, Handle) -> i32;
    cuMemcpyHtoDAsync_v2(u64, *const u8, usize, Handle) -> i32;
    cuMemcpyDtoHAsync_v2(*mut u8, u64, usize, Handle) -> i32;
    cuMemcpyDtoDAsync_v2(u64, u64, usize, Handle) -> i32;
    cuMemcpyPeerAsync(u64, Handle, u64, Handle, usize, Handle) -> i32;
    cuMemHostAlloc(*mut u64, usize, u32) -> i32;
    cuMemFreeHost(u64) -> i32;
    cuEventCreate(*mut u64, u32) -> i32;
    cuEventRecord(u64, Handle) -> i32;
    cuEventSynchronize(u64) -> i32;
    cuEventElapsedTime(*mut f32, u64, u64) -> i32;
    cuEventDestroy_v2(u64) -> i32;
    cuStreamWaitEvent(Handle, u64, u32) -> i32;
    cuModuleLoadDataEx(*mut Handle, *const c_char, u32, *mut u32, *mut Handle) -> i32;
    cuModuleUnload(Handle) -> i32;
    cuModuleGetFunction(*mut Handle, Handle, *const c_char) -> i32;
    cuModuleGetGlobal_v2(*mut u64, *mut usize, Handle, *const c_char) -> i32;
    cuFuncGetAttribute(*mut i32, u32, Handle) -> i32;
    cuLaunchKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut Handle, *mut Handle) -> i32;
}

static LIBRARY: LazyLock<Option<std::result::Result<Library, &str>>> =
    LazyLock::new(|| Library::load(CUDA));

pub(super) fn find() -> Result<&'static Library> {
    let absent = || format!("no NVIDIA driver is installed ({} was not found)", CUDA[0]);
    let library = LIBRARY.as_ref().ok_or_else(|| Error::NoDevice(absent()))?.as_ref();
    library.map_err(|name| Error::Driver(format!("libcuda has no {name}; update NVIDIA's driver")))
}

pub(super) fn library() -> &'static Library {
    find().expect("nothing is called before the library has been found")
}

pub(super) fn check(status: i32, function: &str) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    let mut text = null();
    // SAFETY: the driver leaves null, or a static C string.
    let text = unsafe {
        (library().cuGetErrorString)(status, &mut text);
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    Err(Error::Driver(format!("CUDA's {function} failed: {} ({status})", text.to_string_lossy())))
}
