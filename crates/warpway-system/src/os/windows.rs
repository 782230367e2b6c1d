//! What the launcher asks of Windows.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use windows_sys::Win32::System::Memory::{PAGE_EXECUTE_READ, VirtualProtect};
use windows_sys::Win32::System::Threading::GetCurrentThreadStackLimits;

/// NVIDIA's driver.
pub const CUDA: &[&str] = &["nvcuda.dll"];
/// AMD's HIP runtime, the newest first. Plain `amdhip64.dll` is version 5, which is too old.
pub const HIP: &[&str] = &["amdhip64_7.dll", "amdhip64_6.dll"];
/// Vulkan's loader.
pub const VULKAN: &str = "vulkan-1.dll";

pub(crate) unsafe fn make_executable(start: *mut u8, size: usize) -> io::Result<()> {
    // SAFETY: the caller passes whole pages of its own.
    match unsafe { VirtualProtect(start.cast(), size, PAGE_EXECUTE_READ, &mut 0) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// This thread's stack, without the pages that guard it and that are kept for reporting an overflow.
pub fn stack() -> Range<usize> {
    const GUARDS: usize = 48 << 10;
    let (mut start, mut end) = (0, 0);
    // SAFETY: it writes the two numbers.
    unsafe { GetCurrentThreadStackLimits(&mut start, &mut end) };
    start + GUARDS..end
}

/// The stack of a thread that a C library starts without asking for a size, unless the program was linked with another.
pub fn default_stack_size() -> u64 {
    1 << 20
}

/// The processor's make and model.
pub fn processor_name() -> Option<String> {
    std::env::var("PROCESSOR_IDENTIFIER").ok()
}

/// Opens a file for appending.
pub fn append_to_public_file(path: &Path) -> io::Result<File> {
    File::options().append(true).create(true).open(path)
}
