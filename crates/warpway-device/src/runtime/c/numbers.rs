//! The numbers of `<stdlib.h>`: reading them from text, and dividing. Nothing sets `errno`.

use core::ptr::null_mut;
use core::str::{FromStr, from_utf8_unchecked};

use super::ctype::isspace;
use super::strings::strncasecmp;

/// Where the end of a number is to be noted, or null.
type End = *mut *const u8;

/// A place in a C string.
#[derive(Clone, Copy)]
struct Cursor(*const u8);

impl Cursor {
    /// Past the spaces and the sign at the start of a C string, and whether that was a minus.
    unsafe fn start(text: *const u8) -> (Cursor, bool) {
        let mut at = Cursor(text);
        // SAFETY: that function takes any number.
        while at.take(|byte| (unsafe { isspace(byte.into()) } != 0).then_some(())).is_some() {}
        let sign = at.take(|byte| matches!(byte, b'+' | b'-').then_some(byte));
        (at, sign == Some(b'-'))
    }

    /// Goes past the next byte, if `read` makes something of it.
    fn take<T>(&mut self, read: impl Fn(u8) -> Option<T>) -> Option<T> {
        // SAFETY: a cursor never goes past the NUL.
        let found = Some(unsafe { *self.0 }).filter(|&byte| byte != 0).and_then(read)?;
        self.0 = self.0.wrapping_add(1);
        Some(found)
    }

    fn digit(&mut self, base: u32) -> Option<u32> {
        self.take(|byte| char::from(byte).to_digit(36).filter(|&digit| digit < base))
    }

    /// Goes past `word`, in either case, if that comes next.
    fn word(&mut self, word: &str) -> bool {
        // SAFETY: the comparison ends with the C string, or with the word.
        let is_next = unsafe { strncasecmp(self.0, word.as_ptr(), word.len()) } == 0;
        self.0 = self.0.wrapping_add(if is_next { word.len() } else { 0 });
        is_next
    }

    /// The same for the prefix of a base, if a digit follows it, or where `has_point` a point and a digit.
    fn prefix(&mut self, word: &str, base: u32, has_point: bool) -> bool {
        let mut after = *self;
        let is_there = after.word(word) && {
            let mut number = after;
            _ = has_point && number.word(".");
            number.digit(base).is_some()
        };
        if is_there {
            *self = after;
        }
        is_there
    }

    /// Goes past an exponent that starts with `letter`, if there is one.
    fn exponent(&mut self, letter: &str) -> i64 {
        let (mut at, mut number) = (*self, 0);
        if !at.word(letter) {
            return 0;
        }
        let sign = at.take(|byte| matches!(byte, b'+' | b'-').then_some(byte));
        while let Some(digit) = at.digit(10) {
            (*self, number) = (at, (10 * number + i64::from(digit)).min(1 << 40));
        }
        if sign == Some(b'-') { -number } else { number }
    }

    unsafe fn note(self, end: End) {
        if !end.is_null() {
            // SAFETY: the caller passes a place for it.
            unsafe { end.write(self.0) }
        }
    }
}

/// The integer at the start of `text`, or one that is past 64 bits. `0b` is a prefix from C23 on.
unsafe fn integer(text: *const u8, end: End, base: i32, has_binary: bool) -> i128 {
    // SAFETY: the caller passes a C string.
    let ((mut at, is_negative), mut last) = (unsafe { Cursor::start(text) }, Cursor(text));
    let base = match base {
        0 | 16 if at.prefix("0x", 16, false) => 16,
        0 | 2 if has_binary && at.prefix("0b", 2, false) => 2,
        0 if { at }.word("0") => 8,
        0 => 10,
        2..=36 => base as u32,
        _ => return 0,
    };
    let mut number = 0i128;
    while let Some(digit) = at.digit(base) {
        (last, number) = (at, (number * i128::from(base) + i128::from(digit)).min(1 << 64));
    }
    // SAFETY: the caller's promise.
    unsafe { last.note(end) };
    if is_negative { -number } else { number }
}

fn signed(number: i128) -> i64 {
    number.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

fn unsigned(number: i128) -> u64 {
    if number.unsigned_abs() >> 64 != 0 { u64::MAX } else { number as u64 }
}

/// The bits of the float that is nearest to the hexadecimal one at `at`. It has so many bits after its point, and
/// `bias` for its exponent.
fn hexadecimal(at: &mut Cursor, fraction: i64, bias: i64) -> u64 {
    let (mut digits, mut exponent, mut has_point) = (0u64, 0, false);
    loop {
        match at.digit(16) {
            Some(digit) if digits >> 60 == 0 => {
                (digits, exponent) =
                    (digits << 4 | u64::from(digit), exponent - 4 * i64::from(has_point))
            }
            // Digits that do not fit only say that there is more.
            Some(digit) => {
                (digits, exponent) =
                    (digits | u64::from(digit != 0), exponent + 4 * i64::from(!has_point))
            }
            None if !has_point && at.word(".") => has_point = true,
            None => break,
        }
    }
    exponent += at.exponent("p");
    let Some(highest) = digits.checked_ilog2() else { return 0 };
    let scale = (exponent + i64::from(highest)).max(1 - bias);
    if scale > bias {
        return ((2 * bias + 1) << fraction) as u64;
    }
    // Sixty-four more bits below the last place make every shift one to the right.
    let (wide, dropped) = (u128::from(digits) << 64, scale - fraction - exponent + 64);
    let halves = if dropped > 128 { 0 } else { wide >> (dropped - 1) };
    let is_above_half = dropped <= 128 && halves << (dropped - 1) != wide;
    let rounds_up = halves & 1 == 1 && (is_above_half || halves & 2 == 2);
    (((scale + bias - 1) << fraction) as u64) + (halves >> 1) as u64 + u64::from(rounds_up)
}

unsafe fn float<T: FromStr + Default + core::ops::Neg<Output = T>>(
    text: *const u8,
    end: End,
    hexadecimal: impl Fn(&mut Cursor) -> T,
) -> T {
    // SAFETY: the caller passes a C string.
    let (start, is_negative) = unsafe { Cursor::start(text) };
    let mut at = start;
    let value = if at.prefix("0x", 16, true) {
        Some(hexadecimal(&mut at))
    } else {
        let is_nan = at.word("nan");
        if !(is_nan || at.word("infinity") || at.word("inf")) {
            while at.digit(10).is_some() {}
            at.word(".");
            while at.digit(10).is_some() {}
            at.exponent("e");
        }
        // SAFETY: the cursor has gone past these bytes, which are all ASCII.
        let spelt = unsafe {
            from_utf8_unchecked(core::slice::from_raw_parts(start.0, at.0.addr() - start.0.addr()))
        };
        let mut payload = at;
        if is_nan && payload.word("(") {
            while payload.digit(36).is_some() || payload.word("_") {}
            at = if payload.word(")") { payload } else { at };
        }
        spelt.parse().ok()
    };
    // SAFETY: the caller's promise.
    unsafe { if value.is_some() { at } else { Cursor(text) }.note(end) };
    value.map(|value| if is_negative { -value } else { value }).unwrap_or_default()
}

macro_rules! integers {
    ($($fit:ident $result:ty, $has_binary:literal: $($name:ident)*;)*) => {
        super::routines! {$($(
            fn $name(text: *const u8, end: End, base: i32) -> $result { $fit(integer(text, end, base, $has_binary)) }
        )*)*}
    };
}

integers! {
    signed i64, false: strtol strtoll strtoimax;
    unsigned u64, false: strtoul strtoull strtoumax;
    signed i64, true: __isoc23_strtol __isoc23_strtoll __isoc23_strtoimax;
    unsigned u64, true: __isoc23_strtoul __isoc23_strtoull __isoc23_strtoumax;
}

super::routines! {
    fn atol(text: *const u8) -> i64 { strtol(text, null_mut(), 10) }
    fn atoll(text: *const u8) -> i64 { atol(text) }
    fn atoi(text: *const u8) -> i32 { atol(text) as i32 }
    fn strtod(text: *const u8, end: End) -> f64 { float(text, end, |at| f64::from_bits(hexadecimal(at, 52, 1023))) }
    fn strtof(text: *const u8, end: End) -> f32 { float(text, end, |at| f32::from_bits(hexadecimal(at, 23, 127) as u32)) }
    fn atof(text: *const u8) -> f64 { strtod(text, null_mut()) }

    fn out_div(out: *mut [i32; 2], x: i32, y: i32) { out.write([x / y, x % y]) }
    fn out_ldiv(out: *mut [i64; 2], x: i64, y: i64) { out.write([x / y, x % y]) }
    fn out_lldiv(out: *mut [i64; 2], x: i64, y: i64) { out_ldiv(out, x, y) }
    fn out_imaxdiv(out: *mut [i64; 2], x: i64, y: i64) { out_ldiv(out, x, y) }
    fn imaxabs(x: i64) -> i64 { x.wrapping_abs() }
    fn ffsll(x: i64) -> i32 { if x == 0 { 0 } else { x.trailing_zeros() as i32 + 1 } }
    fn ffsl(x: i64) -> i32 { ffsll(x) }
    fn ffs(x: i32) -> i32 { ffsll(x.into()) }

    /// Three steps of the generator in the C standard's example give 11, 10 and 10 bits.
    fn rand_r(seed: &mut u32) -> i32 {
        [11, 10, 10].into_iter().fold(0, |number, bits| {
            *seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12345);
            number << bits | (*seed >> 16) as i32 & ((1 << bits) - 1)
        })
    }
}
