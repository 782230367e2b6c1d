//! `<ctype.h>`. Glibc's macros read its tables, which go from -128 to 255, and its functions return a class's bit.

use core::ptr::from_ref;

const BLANK: u16 = 1;
const CONTROL: u16 = 1 << 1;
const PUNCTUATION: u16 = 1 << 2;
const ALPHANUMERIC: u16 = 1 << 3;
const UPPER: u16 = 1 << 8;
const LOWER: u16 = 1 << 9;
const LETTER: u16 = 1 << 10;
const DIGIT: u16 = 1 << 11;
const HEXADECIMAL: u16 = 1 << 12;
const SPACE: u16 = 1 << 13;
const PRINTABLE: u16 = 1 << 14;
const GRAPHIC: u16 = 1 << 15;

const fn classes(character: i32) -> u16 {
    const SEEN: u16 = PRINTABLE | GRAPHIC;
    const WORDY: u16 = SEEN | ALPHANUMERIC | LETTER;
    match if character as u32 > 0x7f { 0x80 } else { character as u8 } {
        b'\t' => BLANK | CONTROL | SPACE,
        b'\n'..=b'\r' => CONTROL | SPACE,
        ..b' ' | 0x7f => CONTROL,
        b' ' => BLANK | SPACE | PRINTABLE,
        b'0'..=b'9' => SEEN | ALPHANUMERIC | DIGIT | HEXADECIMAL,
        b'A'..=b'F' => WORDY | UPPER | HEXADECIMAL,
        b'G'..=b'Z' => WORDY | UPPER,
        b'a'..=b'f' => WORDY | LOWER | HEXADECIMAL,
        b'g'..=b'z' => WORDY | LOWER,
        0x80.. => 0,
        _ => SEEN | PUNCTUATION,
    }
}

/// `character` in the other case, if it has the class `from`. A negative `char` becomes its byte, unless it is `EOF`.
const fn recased(character: i32, from: u16) -> i32 {
    match character {
        -128..-1 => character + 256,
        _ if classes(character) & from != 0 => character ^ 0x20,
        _ => character,
    }
}

/// The place that holds the address of a table's entry 0.
macro_rules! table {
    ($ty:ty, |$character:ident| $entry:expr) => {{
        static ENTRIES: [$ty; 384] = {
            let (mut all, mut $character) = ([0; 384], -128);
            while $character < 256 {
                all[($character + 128) as usize] = $entry;
                $character += 1;
            }
            all
        };
        static START: &$ty = &ENTRIES[128];
        from_ref(&START).cast()
    }};
}

macro_rules! tests {
    ($($name:ident $class:ident)*) => {
        super::routines! { $(fn $name(character: i32) -> i32 { (classes(character) & $class).into() })* }
    };
}

tests! {
    isblank BLANK iscntrl CONTROL ispunct PUNCTUATION isalnum ALPHANUMERIC isupper UPPER islower LOWER isalpha LETTER
    isdigit DIGIT isxdigit HEXADECIMAL isspace SPACE isprint PRINTABLE isgraph GRAPHIC
}

super::routines! {
    fn isascii(character: i32) -> i32 { (character & !0x7f == 0).into() }
    fn toascii(character: i32) -> i32 { character & 0x7f }
    fn tolower(character: i32) -> i32 { recased(character, UPPER) }
    fn toupper(character: i32) -> i32 { recased(character, LOWER) }
    fn __ctype_b_loc() -> *const *const u16 { table!(u16, |character| classes(character)) }
    fn __ctype_tolower_loc() -> *const *const i32 { table!(i32, |character| recased(character, UPPER)) }
    fn __ctype_toupper_loc() -> *const *const i32 { table!(i32, |character| recased(character, LOWER)) }
}
