//! Rust's and C's allocation functions, on the device heap.

use core::ptr::null_mut;

use super::bitmap::Bitmap;
use crate::abi::{Heap, slot};
use crate::builtins::*;

/// No host can grant this much either, so the caller gets the null that it would get there.
const IMPOSSIBLE: usize = 1 << 47;
/// C's blocks start with their size, in as many bytes as `malloc` aligns to.
const C_HEADER: usize = 16;

/// The allocator, and the first byte of the memory that it hands out.
#[inline]
fn open() -> (Bitmap<'static>, *mut u8) {
    let (start, size) = (warpway_state_pointer(slot::HEAP), warpway_state_word(slot::HEAP_SIZE));
    // SAFETY: the launcher gives a kernel that allocates a heap of this form and size.
    unsafe {
        let memory = start.add(Heap::header_size(size as usize));
        let words = start.add(size_of::<Heap>()).cast();
        let words = core::slice::from_raw_parts(words, size as usize / Heap::SPAN);
        (
            Bitmap { heap: &*start.cast(), words, base: memory.addr(), worker: warpway_worker() },
            memory,
        )
    }
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn __warpway_alloc(size: usize, align: usize) -> *mut u8 {
    if size >= IMPOSSIBLE {
        return null_mut();
    }
    let (bitmap, memory) = open();
    if let Some(offset) = bitmap.take(size, align) {
        return memory.wrapping_add(offset);
    }
    let message = c"the device heap of {1} bytes has no room for {0} more; raise WARPWAY_HEAP_SIZE";
    // SAFETY: the message is a constant.
    unsafe {
        warpway_fault(message.as_ptr(), size as u64, warpway_state_word(slot::HEAP_SIZE), 0, 0)
    }
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn __warpway_dealloc(block: *mut u8, size: usize, _align: usize) {
    let (bitmap, memory) = open();
    bitmap.give_back(block.addr() - memory.addr(), size);
}

#[unsafe(no_mangle)]
extern "C" fn __warpway_alloc_zeroed(size: usize, align: usize) -> *mut u8 {
    let block = __warpway_alloc(size, align);
    if !block.is_null() {
        // SAFETY: the block has this size.
        unsafe { block.write_bytes(0, size) };
    }
    block
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_realloc(
    old: *mut u8,
    size: usize,
    align: usize,
    new_size: usize,
) -> *mut u8 {
    if size.div_ceil(Heap::GRANULE) == new_size.div_ceil(Heap::GRANULE) {
        return old;
    }
    let new = __warpway_alloc(new_size, align);
    if !new.is_null() {
        // SAFETY: the blocks are distinct and have these sizes.
        unsafe { new.copy_from_nonoverlapping(old, size.min(new_size)) };
        __warpway_dealloc(old, size, align);
    }
    new
}

#[unsafe(no_mangle)]
fn __warpway_alloc_error(layout: core::alloc::Layout) -> ! {
    let message = c"memory allocation of {0} bytes failed; see WARPWAY_HEAP_SIZE";
    // SAFETY: the message is a constant.
    unsafe { warpway_fault(message.as_ptr(), layout.size() as u64, 0, 0, 0) }
}

#[unsafe(no_mangle)]
extern "C" fn __warpway_c_aligned_alloc(align: usize, size: usize) -> *mut u8 {
    let header = align.max(C_HEADER);
    let block = __warpway_alloc(size.saturating_add(header), header);
    if block.is_null() {
        return block;
    }
    // SAFETY: the header lies within the block, and is aligned.
    unsafe {
        block.add(header - C_HEADER).cast::<[usize; 2]>().write([size, header]);
        block.add(header)
    }
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn __warpway_c_malloc(size: usize) -> *mut u8 {
    __warpway_c_aligned_alloc(C_HEADER, size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_c_posix_memalign(
    out: *mut *mut u8,
    align: usize,
    size: usize,
) -> i32 {
    const ENOMEM: i32 = 12;
    let block = __warpway_c_aligned_alloc(align, size);
    if block.is_null() {
        return ENOMEM;
    }
    // SAFETY: the caller passes a place for the address.
    unsafe { out.write(block) };
    0
}

#[unsafe(no_mangle)]
extern "C" fn __warpway_c_calloc(count: usize, size: usize) -> *mut u8 {
    let block = __warpway_c_malloc(count.saturating_mul(size));
    if !block.is_null() {
        // SAFETY: the block has this size.
        unsafe { block.write_bytes(0, count * size) };
    }
    block
}

#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn __warpway_c_free(block: *mut u8) {
    if !block.is_null() {
        // SAFETY: the block came from `__warpway_c_aligned_alloc`, which wrote its header.
        let [size, header] = unsafe { block.sub(C_HEADER).cast::<[usize; 2]>().read() };
        __warpway_dealloc(block.wrapping_sub(header), size + header, header);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_c_realloc(old: *mut u8, size: usize) -> *mut u8 {
    let new = __warpway_c_malloc(size);
    if !old.is_null() && !new.is_null() {
        // SAFETY: as in `free`; the blocks are distinct and have these sizes.
        unsafe {
            new.copy_from_nonoverlapping(old, size.min(old.sub(C_HEADER).cast::<usize>().read()));
            __warpway_c_free(old);
        }
    }
    new
}
