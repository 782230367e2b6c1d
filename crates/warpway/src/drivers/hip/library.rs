//! The functions of AMD's `libamdhip64`, which is looked for at run time.

use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

use warpway_system::os::HIP;

use crate::drivers::library::functions;
use crate::{Error, Result};

/// A stream, module or function.
pub(super) type Handle = *mut c_void;

pub(super) const INVALID_VALUE: i32 = 1;
pub(super) const OUT_OF_MEMORY: i32 = 2;
pub(super) const NO_DEVICE: i32 = 100;
pub(super) const NOT_FOUND: i32 = 500;

/// The start of `hipDeviceProp_t` as HIP 6 and 7 have it, and room for the rest.
#[repr(C, align(8))]
pub(super) struct Properties {
    pub(super) name: [u8; 256],
    _limits: [u8; 132],
    pub(super) multiprocessors: i32,
    _features: [u8; 768],
    /// Such as `gfx90a:sramecc+:xnack-`.
    pub(super) architecture: [u8; 256],
    _rest: [u8; 56],
}

const _: () = assert!(size_of::<Properties>() == 1472);
const _: () = assert!(std::mem::offset_of!(Properties, architecture) == 1160);

functions! {
    hipInit(u32) -> i32;
    hipGetErrorString(i32) -> *const c_char;
    hipGetLastError() -> i32;
    hipRuntimeGetVersion(*mut i32) -> i32;
    hipDeviceTotalMem(*mut usize, i32) -> i32;
    hipGetDeviceCount(*mut i32) -> i32;
    hipGetDevice(*mut i32) -> i32;
    hipSetDevice(i32) -> i32;
    hipGetDevicePropertiesR0600(*mut Properties, i32) -> i32;
    hipDeviceGetLimit(*mut usize, u32) -> i32;
    hipDeviceSetLimit(u32, usize) -> i32;
    hipStreamCreateWithFlags(*mut Handle, u32) -> i32;
    hipStreamSynchronize(Handle) -> i32;
    hipStreamDestroy(Handle) -> i32;
    hipMalloc(*mut u64, usize) -> i32;
    hipFree(u64) -> i32;
    hipMemsetD8Async(u64, u8, usize, Handle) -> i32;
    hipMemcpyHtoDAsync(u64, *const u8, usize, Handle) -> i32;
    hipMemcpyDtoHAsync(*mut u8, u64, usize, Handle) -> i32;
    hipMemcpyDtoDAsync(u64, u64, usize, Handle) -> i32;
    hipMemcpyPeerAsync(u64, i32, u64, i32, usize, Handle) -> i32;
    hipHostMalloc(*mut u64, usize, u32) -> i32;
    hipHostFree(u64) -> i32;
    hipEventCreate(*mut u64) -> i32;
    hipEventRecord(u64, Handle) -> i32;
    hipEventSynchronize(u64) -> i32;
    hipEventElapsedTime(*mut f32, u64, u64) -> i32;
    hipEventDestroy(u64) -> i32;
    hipStreamWaitEvent(Handle, u64, u32) -> i32;
    hipModuleLoadData(*mut Handle, *const u8) -> i32;
    hipModuleUnload(Handle) -> i32;
    hipModuleGetFunction(*mut Handle, Handle, *const c_char) -> i32;
    hipModuleGetGlobal(*mut u64, *mut usize, Handle, *const c_char) -> i32;
    hipFuncGetAttribute(*mut i32, u32, Handle) -> i32;
    hipModuleLaunchKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut Handle, *mut Handle) -> i32;
}

static LIBRARY: LazyLock<Option<std::result::Result<Library, &str>>> =
    LazyLock::new(|| Library::load(HIP));

pub(super) fn find() -> Result<&'static Library> {
    let absent = || {
        format!("AMD's HIP runtime is not installed ({} was not found, nor an older one)", HIP[0])
    };
    let library = LIBRARY.as_ref().ok_or_else(|| Error::NoDevice(absent()))?.as_ref();
    library.map_err(|name| {
        Error::Driver(format!("libamdhip64 has no {name}; Warpway needs ROCm 6 or later"))
    })
}

pub(super) fn library() -> &'static Library {
    find().expect("nothing is called before the library has been found")
}

pub(super) fn check(status: i32, function: &str) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: the runtime returns null, or a static C string.
    let text = unsafe {
        // The runtime keeps the error for whoever asks next, which may be another library.
        (library().hipGetLastError)();
        let text = (library().hipGetErrorString)(status);
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    Err(Error::Driver(format!("HIP's {function} failed: {}", text.to_string_lossy())))
}
