//! The C library's comparisons, searches and strings. Copies and fills are LLVM's own.
//!
//! All go byte by byte, because a GPU faults on a wider load that is not aligned.

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_memcmp(left: *const u8, right: *const u8, count: usize) -> i32 {
    // SAFETY: the caller passes `count` readable bytes on each side.
    let difference = |at| unsafe { i32::from(*left.add(at)) - i32::from(*right.add(at)) };
    (0..count).map(difference).find(|&difference| difference != 0).unwrap_or(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_memchr(start: *const u8, byte: i32, count: usize) -> *const u8 {
    // SAFETY: the caller passes `count` readable bytes.
    let found =
        (0..count).map(|at| start.wrapping_add(at)).find(|&at| unsafe { *at } == byte as u8);
    found.unwrap_or(core::ptr::null())
}

#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn __warpway_strnlen(text: *const u8, limit: usize) -> usize {
    // SAFETY: the caller passes a C string, or `limit` readable bytes.
    (0..limit).find(|&at| unsafe { *text.add(at) } == 0).unwrap_or(limit)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_strlen(text: *const u8) -> usize {
    // SAFETY: the caller passes a C string.
    unsafe { __warpway_strnlen(text, usize::MAX) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_strncmp(left: *const u8, right: *const u8, limit: usize) -> i32 {
    // SAFETY: the caller passes C strings, and the comparison ends at the shorter one's NUL.
    unsafe { __warpway_memcmp(left, right, limit.min(__warpway_strnlen(left, limit) + 1)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_strcmp(left: *const u8, right: *const u8) -> i32 {
    // SAFETY: the caller passes C strings.
    unsafe { __warpway_strncmp(left, right, usize::MAX) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_strchr(text: *const u8, byte: i32) -> *const u8 {
    // SAFETY: the caller passes a C string.
    unsafe { __warpway_memchr(text, byte, __warpway_strlen(text) + 1) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_strrchr(text: *const u8, byte: i32) -> *const u8 {
    // SAFETY: the caller passes a C string.
    unsafe {
        let mut places = (0..__warpway_strlen(text) + 1).map(|at| text.add(at));
        places.rfind(|&at| *at == byte as u8).unwrap_or(core::ptr::null())
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_stpcpy(to: *mut u8, from: *const u8) -> *mut u8 {
    // SAFETY: the caller passes a C string, and room for it elsewhere.
    unsafe {
        let length = __warpway_strlen(from);
        to.copy_from_nonoverlapping(from, length + 1);
        to.add(length)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_strcpy(to: *mut u8, from: *const u8) -> *mut u8 {
    // SAFETY: as for `stpcpy`.
    unsafe { __warpway_stpcpy(to, from) };
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_strcat(to: *mut u8, from: *const u8) -> *mut u8 {
    // SAFETY: the caller passes C strings, the first with room for the second.
    unsafe { __warpway_stpcpy(to.add(__warpway_strlen(to)), from) };
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_strncpy(to: *mut u8, from: *const u8, size: usize) -> *mut u8 {
    // SAFETY: the caller passes a C string, and `size` writable bytes elsewhere.
    unsafe {
        let length = __warpway_strnlen(from, size);
        to.copy_from_nonoverlapping(from, length);
        to.add(length).write_bytes(0, size - length);
    }
    to
}
