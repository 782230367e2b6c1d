//! Memory straight from the system.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// No system has smaller pages.
const PAGE: usize = 4096;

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

/// The same for buffers, each of which starts elsewhere in its first page. A loop's loads and stores would otherwise
/// agree in their lowest twelve bits, by which a processor guesses that they depend on each other.
pub(super) fn map_staggered(size: usize) -> *mut u8 {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let start = map(size.saturating_add(PAGE));
    let offset = COUNT.fetch_add(1, Relaxed) % 16 * 7 * 256 % PAGE;
    if start.is_null() { start } else { start.wrapping_add(offset) }
}

/// # Safety
///
/// The arguments must be those of a [`map_staggered`] whose memory nothing uses any more.
pub(super) unsafe fn unmap_staggered(start: *mut u8, size: usize) {
    // SAFETY: the caller's promise, and the offset was less than a page.
    unsafe { unmap(start.map_addr(|address| address / PAGE * PAGE), size + PAGE) }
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
