//! Formats a device's `printf` with the host's C library, one conversion at a time.

use std::ffi::{CStr, CString, c_char};

use warpway_device::abi::is_printf_modifier;

/// Appends the text of a [`Printed::PRINTF`](warpway_device::abi::Printed::PRINTF) record.
pub(super) fn format(mut record: &[u8], out: &mut Vec<u8>) {
    let mut format = take_text(&mut record).to_bytes();
    while let Some(start) = format.iter().position(|&byte| byte == b'%') {
        out.extend(&format[..start]);
        let modifiers = format[start + 1..].iter().take_while(|&&byte| is_printf_modifier(byte));
        let end = format.len().min(start + modifiers.count() + 2);
        convert(&format[start..end], &mut record, out);
        format = &format[end..];
    }
    out.extend(format);
}

fn take_text<'a>(record: &mut &'a [u8]) -> &'a CStr {
    let text = CStr::from_bytes_until_nul(record).unwrap_or_default();
    *record = record.get(text.count_bytes() + 1..).unwrap_or_default();
    text
}

fn take_word(record: &mut &[u8]) -> u64 {
    record.split_off(..8).map_or(0, |bytes| super::number::<8>(bytes, 0))
}

/// Appends one conversion, from its `%` to its letter.
fn convert(conversion: &[u8], record: &mut &[u8], out: &mut Vec<u8>) {
    let Some((&letter, modifiers)) = conversion[1..].split_last() else { return };
    let mut spelt = vec![b'%'];
    for &byte in modifiers {
        match byte {
            b'*' => match take_word(record) as i32 {
                // A negative precision counts as none.
                ..0 if spelt.ends_with(b".") => spelt.truncate(spelt.len() - 1),
                count => spelt.extend(count.to_string().bytes()),
            },
            b'h' | b'l' | b'j' | b'z' | b't' if !b"diouxX".contains(&letter) => {}
            _ => spelt.push(byte),
        }
    }
    spelt.push(letter);
    let spelt = CString::new(spelt).unwrap_or_default();
    let mut print = |call: &dyn Fn(*mut c_char, usize) -> i32| {
        let length = usize::try_from(call(std::ptr::null_mut(), 0)).unwrap_or(0);
        let mut text = vec![0u8; length + 1];
        call(text.as_mut_ptr().cast(), text.len());
        out.extend(&text[..length]);
    };
    macro_rules! with {
        ($value:expr) => {{
            let value = $value;
            // SAFETY: the format is one conversion, without `*` or `$`, that takes this type.
            print(&|text, room| unsafe { libc::snprintf(text, room, spelt.as_ptr(), value) })
        }};
    }
    match letter {
        b'%' => out.push(b'%'),
        b's' => with!(take_text(record).as_ptr()),
        b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'c' | b'p' => with!(take_word(record)),
        b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
            with!(f64::from_bits(take_word(record)))
        }
        // Only a kernel from an image of version 1 can ask for anything else.
        _ => {
            take_word(record);
            out.extend(conversion);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn conversions_take_their_arguments_in_order() {
        let record = [
            b"%5d|%-*.*f|%%|%.2s|%#llx|%n|%\0".as_slice(),
            &(-3i64).to_le_bytes(),
            &7u64.to_le_bytes(),
            &2u64.to_le_bytes(),
            &1.5f64.to_le_bytes(),
            b"ab\0",
            &u64::MAX.to_le_bytes(),
            &0u64.to_le_bytes(),
        ];
        let mut out = Vec::new();
        super::format(&record.concat(), &mut out);
        assert_eq!(str::from_utf8(&out), Ok("   -3|1.50   |%|ab|0xffffffffffffffff|%n|"));
    }
}
