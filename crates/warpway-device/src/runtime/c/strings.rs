//! `<string.h>` and `<strings.h>`. Plain copies and fills are LLVM's own.
//!
//! All go byte by byte, because a GPU faults on a wider load that is not aligned.

use core::ptr::{null, null_mut};

use crate::runtime::heap::__warpway_c_malloc as malloc;

/// The bytes of a C string, without its NUL.
pub(in crate::runtime) unsafe fn bytes<'a>(text: *const u8) -> &'a [u8] {
    // SAFETY: the caller passes a C string.
    unsafe { core::slice::from_raw_parts(text, strlen(text)) }
}

/// The first difference that is not 0.
unsafe fn compare(
    left: *const u8,
    right: *const u8,
    count: usize,
    as_compared: impl Fn(u8) -> u8,
) -> i32 {
    // SAFETY: the caller passes `count` readable bytes on each side, or fewer that differ.
    let difference = |at| unsafe {
        i32::from(as_compared(*left.add(at))) - i32::from(as_compared(*right.add(at)))
    };
    (0..count).map(difference).find(|&difference| difference != 0).unwrap_or(0)
}

super::routines! {
    fn memcmp(left: *const u8, right: *const u8, count: usize) -> i32 { compare(left, right, count, |byte| byte) }
    fn strncmp(left: *const u8, right: *const u8, limit: usize) -> i32 { memcmp(left, right, limit.min(strnlen(left, limit) + 1)) }
    fn strcmp(left: *const u8, right: *const u8) -> i32 { strncmp(left, right, usize::MAX) }
    fn strcoll(left: *const u8, right: *const u8) -> i32 { strcmp(left, right) }
    fn strncasecmp(left: *const u8, right: *const u8, limit: usize) -> i32 {
        compare(left, right, limit.min(strnlen(left, limit) + 1), |byte| byte.to_ascii_lowercase())
    }
    fn strcasecmp(left: *const u8, right: *const u8) -> i32 { strncasecmp(left, right, usize::MAX) }

    fn strnlen(text: *const u8, limit: usize) -> usize { (0..limit).find(|&at| *text.add(at) == 0).unwrap_or(limit) }
    fn strlen(text: *const u8) -> usize { strnlen(text, usize::MAX) }

    fn memchr(start: *const u8, byte: i32, count: usize) -> *const u8 {
        (0..count).map(|at| start.wrapping_add(at)).find(|&at| *at == byte as u8).unwrap_or(null())
    }
    fn memrchr(start: *const u8, byte: i32, count: usize) -> *const u8 {
        (0..count).map(|at| start.add(at)).rfind(|&at| *at == byte as u8).unwrap_or(null())
    }
    fn strchr(text: *const u8, byte: i32) -> *const u8 { memchr(text, byte, strlen(text) + 1) }
    fn strrchr(text: *const u8, byte: i32) -> *const u8 { memrchr(text, byte, strlen(text) + 1) }
    fn memmem(all: *const u8, size: usize, part: *const u8, length: usize) -> *const u8 {
        let mut places = (0..(size + 1).saturating_sub(length)).map(|at| all.add(at));
        places.find(|&at| memcmp(at, part, length) == 0).unwrap_or(null())
    }
    fn strstr(all: *const u8, part: *const u8) -> *const u8 { memmem(all, strlen(all), part, strlen(part)) }
    fn strspn(text: *const u8, set: *const u8) -> usize {
        bytes(text).iter().take_while(|&&byte| !strchr(set, byte.into()).is_null()).count()
    }
    fn strcspn(text: *const u8, set: *const u8) -> usize {
        bytes(text).iter().take_while(|&&byte| strchr(set, byte.into()).is_null()).count()
    }
    fn strpbrk(text: *const u8, set: *const u8) -> *const u8 {
        Some(text.add(strcspn(text, set))).filter(|&at| *at != 0).unwrap_or(null())
    }
    fn strsep(rest: &mut *mut u8, separators: *const u8) -> *mut u8 {
        let token = *rest;
        if !token.is_null() {
            let end = token.add(strcspn(token, separators));
            *rest = if *end == 0 { null_mut() } else { end.add(1) };
            *end = 0;
        }
        token
    }
    fn strtok_r(text: *mut u8, separators: *const u8, rest: *mut *mut u8) -> *mut u8 {
        let text = if text.is_null() { *rest } else { text };
        let token = text.add(strspn(text, separators));
        let end = token.add(strcspn(token, separators));
        rest.write(end.add(usize::from(end.replace(0) != 0)));
        if token == end { null_mut() } else { token }
    }

    fn mempcpy(to: *mut u8, from: *const u8, count: usize) -> *mut u8 {
        to.copy_from_nonoverlapping(from, count);
        to.add(count)
    }
    fn bzero(start: *mut u8, count: usize) { start.write_bytes(0, count) }
    fn explicit_bzero(start: *mut u8, count: usize) { (0..count).for_each(|at| start.add(at).write_volatile(0)) }
    fn stpcpy(to: *mut u8, from: *const u8) -> *mut u8 { mempcpy(to, from, strlen(from) + 1).sub(1) }
    fn strcpy(to: *mut u8, from: *const u8) -> *mut u8 {
        stpcpy(to, from);
        to
    }
    fn stpncpy(to: *mut u8, from: *const u8, size: usize) -> *mut u8 {
        let length = strnlen(from, size);
        bzero(to.add(length), size - length);
        mempcpy(to, from, length)
    }
    fn strncpy(to: *mut u8, from: *const u8, size: usize) -> *mut u8 {
        stpncpy(to, from, size);
        to
    }
    fn strncat(to: *mut u8, from: *const u8, limit: usize) -> *mut u8 {
        *mempcpy(to.add(strlen(to)), from, strnlen(from, limit)) = 0;
        to
    }
    fn strcat(to: *mut u8, from: *const u8) -> *mut u8 { strncat(to, from, usize::MAX) }
    fn strndup(text: *const u8, limit: usize) -> *mut u8 {
        let length = strnlen(text, limit);
        let copy = malloc(length + 1);
        if !copy.is_null() {
            *mempcpy(copy, text, length) = 0;
        }
        copy
    }
    fn strdup(text: *const u8) -> *mut u8 { strndup(text, usize::MAX) }
}
