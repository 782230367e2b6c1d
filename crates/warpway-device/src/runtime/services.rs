//! Small services of the host that error types and big numbers use.

extern crate std;

use core::fmt;
use std::backtrace::Backtrace;

use super::c::strings::strnlen;
use crate::builtins::warpway_fault;

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_backtrace(out: *mut Backtrace) {
    // SAFETY: the caller passes the place for its result.
    unsafe { out.write(Backtrace::disabled()) };
}

#[unsafe(no_mangle)]
fn __warpway_display_backtrace(f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.write_str("disabled backtrace")
}

#[unsafe(no_mangle)]
fn __warpway_debug_backtrace(f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.write_str("<disabled>")
}

/// POSIX's `strerror_r`. `texts` holds a C string for each of the first `count` numbers.
#[unsafe(no_mangle)]
#[inline(never)]
unsafe extern "C" fn __warpway_strerror_r(
    number: i32,
    out: *mut u8,
    size: usize,
    mut texts: *const u8,
    count: i32,
) -> i32 {
    const EINVAL: i32 = 22;
    const ERANGE: i32 = 34;
    let mut length = 0;
    let mut push = |byte: u8| {
        if length + 1 < size {
            // SAFETY: the caller passes `size` writable bytes.
            unsafe { out.add(length).write(byte) };
        }
        length += 1;
    };
    let known = (0..count).contains(&number);
    if known {
        // SAFETY: there are this many strings.
        unsafe {
            (0..number).for_each(|_| texts = texts.add(strnlen(texts, usize::MAX) + 1));
            (0..strnlen(texts, usize::MAX)).for_each(|at| push(*texts.add(at)));
        }
    } else {
        b"Unknown error -".iter().take(14 + usize::from(number < 0)).for_each(|&it| push(it));
        let magnitude = number.unsigned_abs();
        for place in (0..=magnitude.checked_ilog10().unwrap_or(0)).rev() {
            let digits = magnitude.checked_div(10u32.wrapping_pow(place)).unwrap_or(0);
            push(b'0' + (digits % 10) as u8);
        }
    }
    if size > 0 {
        // SAFETY: as above.
        unsafe { out.add(length.min(size - 1)).write(0) };
    }
    match known {
        false => EINVAL,
        true if length >= size => ERANGE,
        true => 0,
    }
}

/// The quotient of x86's `div`.
#[unsafe(no_mangle)]
extern "C" fn __warpway_x86_div(high: u64, low: u64, divisor: u64) -> u64 {
    if high >= divisor {
        let message = c"the `div` instruction divided by zero, or its quotient overflowed";
        // SAFETY: the message is a constant.
        unsafe { warpway_fault(message.as_ptr(), 0, 0, 0, 0) }
    }
    ((u128::from(high) << 64 | u128::from(low)) / u128::from(divisor)) as u64
}
