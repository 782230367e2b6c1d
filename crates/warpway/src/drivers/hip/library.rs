//! The functions of AMD's `libamdhip64`, which is looked for at run time.

use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

use crate::{Error, Result};

/// A stream, module or function.
pub(super) type Handle = *mut c_void;

pub(super) const INVALID_VALUE: i32 = 1;
pub(super) const OUT_OF_MEMORY: i32 = 2;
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

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Library {
            $(pub(super) $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
        }

        impl Library {
            fn bind(library: Handle) -> std::result::Result<Library, String> {
                Ok(Library {$(
                    // SAFETY: this is the type that HIP's header gives the function, and the
                    // library is never closed.
                    $name: unsafe {
                        let address = symbol(library, concat!(stringify!($name), "\0"))?;
                        std::mem::transmute::<Handle, unsafe extern "C" fn($($parameter),*) -> $result>(address)
                    },
                )*})
            }
        }
    };
}

functions! {
    hipInit(u32) -> i32;
    hipGetErrorString(i32) -> *const c_char;
    hipGetLastError() -> i32;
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
    hipModuleLoadData(*mut Handle, *const u8) -> i32;
    hipModuleUnload(Handle) -> i32;
    hipModuleGetFunction(*mut Handle, Handle, *const c_char) -> i32;
    hipModuleGetGlobal(*mut u64, *mut usize, Handle, *const c_char) -> i32;
    hipFuncGetAttribute(*mut i32, u32, Handle) -> i32;
    hipModuleLaunchKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut Handle, *mut Handle) -> i32;
}

/// `name` ends in a NUL.
fn symbol(library: Handle, name: &str) -> std::result::Result<Handle, String> {
    // SAFETY: the library is open, and the name is a C string.
    let address = unsafe { libc::dlsym(library, name.as_ptr().cast()) };
    let name = name.trim_end_matches('\0');
    (!address.is_null())
        .then_some(address)
        .ok_or_else(|| format!("libamdhip64 has no {name}; Warpway needs ROCm 6 or later"))
}

/// The library, or why there is none.
pub(super) static LIBRARY: LazyLock<std::result::Result<Library, String>> = LazyLock::new(|| {
    let names = [
        c"libamdhip64.so.7",
        c"libamdhip64.so.6",
        c"libamdhip64.so",
        c"/opt/rocm/lib/libamdhip64.so",
    ];
    // SAFETY: this loads AMD's library, whose initialisers are sound.
    let open =
        |name: &CStr| unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL) };
    let library = names.into_iter().map(open).find(|library| !library.is_null());
    Library::bind(
        library.ok_or("AMD's HIP runtime is not installed (libamdhip64.so was not found)")?,
    )
});

pub(super) fn library() -> &'static Library {
    LIBRARY.as_ref().expect("nothing is called before the library has been found")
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
