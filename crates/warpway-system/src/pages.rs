//! Memory straight from the system.

use std::io;

use memmap2::{MmapOptions, MmapRaw};

use crate::{os, processor};

/// Pages that start out as writable zeros, and cost nothing until they are touched.
pub struct Pages(MmapRaw);

impl Pages {
    /// At least `size` bytes, unless there is no room.
    pub fn new(size: usize) -> Option<Pages> {
        let pages = MmapOptions::new().len(size).map_anon().ok()?;
        #[cfg(target_os = "linux")]
        let _ = pages.advise(memmap2::Advice::HugePage);
        Some(Pages(pages.into()))
    }

    /// The first byte.
    pub fn start(&self) -> *mut u8 {
        self.0.as_mut_ptr()
    }

    /// The bytes that were asked for.
    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// Makes the pages that hold `size` bytes from `offset` on executable, and no longer writable. A thread must call
    /// [`processor::fetch_anew`] before it runs them.
    ///
    /// # Safety
    ///
    /// A page must start at `offset`, and nothing may write to those pages again.
    pub unsafe fn make_executable(&self, offset: usize, size: usize) -> io::Result<()> {
        assert!(offset + size <= self.size(), "the code lies outside its pages");
        // SAFETY: the bytes lie within the mapping, and the rest is the caller's promise.
        unsafe {
            let start = self.start().add(offset);
            processor::publish_code(start, size);
            os::make_executable(start, size)
        }
    }
}
