//! The calls of `-D_FORTIFY_SOURCE`. Each gets the room at its destination as a last argument.

use super::strings::{explicit_bzero, mempcpy, stpcpy, stpncpy, strlen, strncat, strnlen};

fn check(needed: usize, room: usize) {
    if needed > room {
        let message = c"buffer overflow detected: {0} bytes do not fit into {1}";
        // SAFETY: the message is a constant.
        unsafe {
            crate::builtins::warpway_fault(message.as_ptr(), needed as u64, room as u64, 0, 0)
        }
    }
}

super::routines! {
    fn __mempcpy_chk(to: *mut u8, from: *const u8, count: usize, room: usize) -> *mut u8 {
        check(count, room);
        mempcpy(to, from, count)
    }
    fn __memcpy_chk(to: *mut u8, from: *const u8, count: usize, room: usize) -> *mut u8 {
        __mempcpy_chk(to, from, count, room);
        to
    }
    fn __memmove_chk(to: *mut u8, from: *const u8, count: usize, room: usize) -> *mut u8 {
        check(count, room);
        to.copy_from(from, count);
        to
    }
    fn __memset_chk(to: *mut u8, byte: i32, count: usize, room: usize) -> *mut u8 {
        check(count, room);
        to.write_bytes(byte as u8, count);
        to
    }
    fn __explicit_bzero_chk(to: *mut u8, count: usize, room: usize) {
        check(count, room);
        explicit_bzero(to, count)
    }
    fn __stpcpy_chk(to: *mut u8, from: *const u8, room: usize) -> *mut u8 {
        check(strlen(from) + 1, room);
        stpcpy(to, from)
    }
    fn __strcpy_chk(to: *mut u8, from: *const u8, room: usize) -> *mut u8 {
        __stpcpy_chk(to, from, room);
        to
    }
    fn __stpncpy_chk(to: *mut u8, from: *const u8, size: usize, room: usize) -> *mut u8 {
        check(size, room);
        stpncpy(to, from, size)
    }
    fn __strncpy_chk(to: *mut u8, from: *const u8, size: usize, room: usize) -> *mut u8 {
        __stpncpy_chk(to, from, size, room);
        to
    }
    fn __strncat_chk(to: *mut u8, from: *const u8, limit: usize, room: usize) -> *mut u8 {
        check(strlen(to) + strnlen(from, limit) + 1, room);
        strncat(to, from, limit)
    }
    fn __strcat_chk(to: *mut u8, from: *const u8, room: usize) -> *mut u8 { __strncat_chk(to, from, usize::MAX, room) }
}
