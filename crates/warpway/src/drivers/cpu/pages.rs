//! Memory straight from the system.

/// Zeroed, writable pages, or null.
pub(super) fn map(size: usize) -> *mut u8 {
    let (access, kind) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new anonymous mapping touches no other memory, and the advice is only about it.
    unsafe {
        let start = libc::mmap(std::ptr::null_mut(), size, access, kind, -1, 0);
        if start == libc::MAP_FAILED {
            return std::ptr::null_mut();
        }
        libc::madvise(start, size, libc::MADV_HUGEPAGE);
        start.cast()
    }
}

/// # Safety
///
/// The arguments must be those of a [`map`] whose pages nothing uses any more.
pub(super) unsafe fn unmap(start: *mut u8, size: usize) {
    // SAFETY: the caller's promise.
    unsafe { libc::munmap(start.cast(), size) };
}

/// Makes pages executable, and no longer writable.
///
/// # Safety
///
/// They must come from [`map`], and not be written again.
pub(super) unsafe fn make_executable(start: *mut u8, size: usize) -> std::io::Result<()> {
    // SAFETY: the caller's promise.
    match unsafe { libc::mprotect(start.cast(), size, libc::PROT_READ | libc::PROT_EXEC) } {
        0 => Ok(()),
        _ => Err(std::io::Error::last_os_error()),
    }
}
