//! What the launcher asks of Linux. On any other Unix, what only Linux can tell is unknown.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// NVIDIA's driver. Only the driver installs this name: a `libcuda.so` may be a toolkit's stub.
pub const CUDA: &[&str] = &["libcuda.so.1"];
/// AMD's HIP runtime, the newest first.
pub const HIP: &[&str] =
    &["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so", "/opt/rocm/lib/libamdhip64.so"];
/// Vulkan's loader.
pub const VULKAN: &str = "libvulkan.so.1";

pub(crate) unsafe fn make_executable(start: *mut u8, size: usize) -> io::Result<()> {
    // SAFETY: the caller passes whole pages of its own.
    match unsafe { libc::mprotect(start.cast(), size, libc::PROT_READ | libc::PROT_EXEC) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// This thread's stack, without its guard page. It is empty if it is unknown.
pub fn stack() -> Range<usize> {
    #[cfg(not(target_os = "linux"))]
    return 0..0;
    #[cfg(target_os = "linux")]
    // SAFETY: the attributes are read and destroyed only once the first call has filled them.
    unsafe {
        let (mut attributes, mut start, mut size) = (std::mem::zeroed(), std::ptr::null_mut(), 0);
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
            libc::pthread_attr_getstack(&attributes, &mut start, &mut size);
            libc::pthread_attr_destroy(&mut attributes);
        }
        start.addr()..start.addr() + size
    }
}

/// The stack of a thread that a C library starts without asking for a size. `ulimit -s` sets it.
pub fn default_stack_size() -> u64 {
    // SAFETY: as above.
    unsafe {
        let (mut attributes, mut size) = (std::mem::zeroed(), 0);
        if libc::pthread_attr_init(&mut attributes) == 0 {
            libc::pthread_attr_getstacksize(&attributes, &mut size);
            libc::pthread_attr_destroy(&mut attributes);
        }
        size as u64
    }
}

/// The processor's make and model.
pub fn processor_name() -> Option<String> {
    let info = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let (_, model) =
        info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "))?;
    Some(model.into())
}

/// Opens a file for appending in a folder that other users can write to, and so follows no link.
pub fn append_to_public_file(path: &Path) -> io::Result<File> {
    File::options().append(true).create(true).custom_flags(libc::O_NOFOLLOW).open(path)
}
