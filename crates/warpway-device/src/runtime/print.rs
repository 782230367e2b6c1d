//! `print!`, `eprint!` and `printf`, as records that the host joins into lines.

use core::fmt::{self, Write};
use core::slice;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::c::strings::strnlen;
use crate::abi::{Output, Printed, is_printf_format, is_printf_modifier, slot};
use crate::builtins::*;

/// Adds `size` to the count of `reserved` bytes and returns the old count, unless that is past the end.
///
/// A small record takes one addition: in a compare-and-swap loop, each item that won would make all
/// others try again. The count cannot wrap round, since a capacity is at most 2^31 and a device has
/// fewer than 2^21 items between the test and the addition.
fn take(reserved: &AtomicU32, size: usize, capacity: usize) -> Option<usize> {
    const SMALL: usize = 1 << 10;
    let mut at = reserved.load(Relaxed);
    while at as usize <= capacity {
        if size <= SMALL {
            return Some(reserved.fetch_add(size as u32, Relaxed) as usize);
        }
        let end = (at as usize + size).min(capacity + 1) as u32;
        match reserved.compare_exchange(at, end, Relaxed, Relaxed) {
            Ok(_) => return Some(at as usize),
            Err(now) => at = now,
        }
    }
    None
}

/// Starts a record and returns the place for its `length` bytes. If there is no room, counts the
/// line ends of `text` as dropped.
#[inline(never)]
fn reserve(kind: u32, length: usize, text: &[u8]) -> Option<*mut u8> {
    let start = warpway_state_pointer(slot::OUTPUT);
    // SAFETY: the launcher gives a kernel that prints an `Output` followed by its capacity.
    let output = unsafe { &*start.cast::<Output>() };
    let capacity = output.capacity as usize;
    let size = (size_of::<Printed>() + length + 7) & !7;
    let place = take(&output.reserved, size, capacity);
    let Some(at) = place.filter(|at| at + size <= capacity) else {
        output
            .dropped
            .fetch_add(text.iter().filter(|&&byte| byte == b'\n').count() as u32, Relaxed);
        return None;
    };
    output.written.fetch_add(size as u32, Relaxed);
    let extent = |dimension| warpway_group_size(dimension) * warpway_group_count(dimension);
    let row = warpway_global_id(2) * extent(1) + warpway_global_id(1);
    let item = (row * extent(0) + warpway_global_id(0)) as u64;
    // SAFETY: these bytes are within the capacity, and no other item has reserved them.
    unsafe {
        let record = start.add(size_of::<Output>() + at).cast::<Printed>();
        record.write(Printed { item, kind, length: length as u32 });
        Some(record.add(1).cast())
    }
}

fn emit(kind: u32, text: &[u8]) {
    if !text.is_empty()
        && let Some(place) = reserve(kind, text.len(), text)
    {
        // SAFETY: the place has this length.
        unsafe { place.copy_from_nonoverlapping(text.as_ptr(), text.len()) };
    }
}

/// Gathers the many small writes of one message into few records.
struct Gather {
    kind: u32,
    length: usize,
    bytes: [u8; 112],
}

impl Gather {
    fn flush(&mut self) {
        emit(self.kind, self.bytes.get(..self.length).unwrap_or_default());
        self.length = 0;
    }
}

impl Write for Gather {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        match self.bytes.get_mut(self.length..).and_then(|room| room.get_mut(..text.len())) {
            Some(room) => {
                room.iter_mut().zip(text.bytes()).for_each(|(place, byte)| *place = byte);
                self.length += text.len();
            }
            None => {
                self.flush();
                emit(self.kind, text.as_bytes());
            }
        }
        Ok(())
    }
}

#[inline(never)]
fn print(kind: u32, message: fmt::Arguments<'_>) {
    let mut gather = Gather { kind, length: 0, bytes: [0; _] };
    let result = fmt::write(&mut gather, message);
    gather.flush();
    if result.is_err() {
        let message = c"a formatting trait implementation returned an error when the underlying stream did not";
        // SAFETY: the message is a constant.
        unsafe { warpway_fault(message.as_ptr(), 0, 0, 0, 0) }
    }
}

#[unsafe(no_mangle)]
fn __warpway_print(message: fmt::Arguments<'_>) {
    print(Printed::STDOUT, message);
}

#[unsafe(no_mangle)]
fn __warpway_eprint(message: fmt::Arguments<'_>) {
    print(Printed::STDERR, message);
}

/// Calls `piece` with each run of bytes of the record for a `printf`.
///
/// # Safety
///
/// Each `%s` must have a C string among the arguments, or null.
unsafe fn printf_pieces(format: &[u8], arguments: &[u64], mut piece: impl FnMut(&[u8])) {
    piece(format);
    piece(&[0]);
    let (mut bytes, mut arguments) = (format.iter().copied(), arguments.iter().copied());
    while bytes.any(|byte| byte == b'%') {
        let mut precision = None;
        for byte in bytes.by_ref() {
            match (byte, precision) {
                (b'%', _) => break,
                (b'.', _) => precision = Some(0usize),
                (b'0'..=b'9', Some(digits)) => {
                    precision =
                        Some(digits.saturating_mul(10).saturating_add(usize::from(byte - b'0')));
                }
                (b'*', _) => {
                    let count = arguments.next().unwrap_or(0);
                    precision = precision.and(usize::try_from(count as i32).ok());
                    piece(&count.to_le_bytes());
                }
                _ if is_printf_modifier(byte) => {}
                (b's', _) => {
                    let text = match arguments.next() {
                        // glibc prints all of its word for null, or none of it.
                        None | Some(0) if precision.is_some_and(|it| it < 6) => c"".as_ptr().cast(),
                        None | Some(0) => c"(null)".as_ptr().cast(),
                        Some(address) => address as *const u8,
                    };
                    // SAFETY: the caller's promise; C reads no further than the precision either.
                    piece(unsafe {
                        slice::from_raw_parts(text, strnlen(text, precision.unwrap_or(usize::MAX)))
                    });
                    piece(&[0]);
                    break;
                }
                _ => {
                    piece(&arguments.next().unwrap_or(0).to_le_bytes());
                    break;
                }
            }
        }
    }
}

/// A `FILE *`. The compiler gives `stdout` and `stderr` addresses that end in their kind of record.
#[repr(transparent)]
struct Stream(*const u8);

impl Stream {
    fn kind(&self) -> u32 {
        self.0.addr() as u32 & Printed::STDERR
    }
}

/// Comes before a `printf` whose format the compiler could not check.
#[unsafe(no_mangle)]
#[inline(never)]
unsafe extern "C" fn __warpway_check_format(format: *const u8) {
    let message = c"the format of `printf` has a conversion that a device cannot print, such as `%n`, `%1$d` or `%ls`";
    // SAFETY: the caller passes a C string, and the message is a constant.
    unsafe {
        if !is_printf_format(slice::from_raw_parts(format, strnlen(format, usize::MAX))) {
            warpway_fault(message.as_ptr(), 0, 0, 0, 0)
        }
    }
}

/// `fprintf`, with each argument widened to a word.
#[unsafe(no_mangle)]
#[inline(never)]
unsafe extern "C" fn __warpway_printf(
    stream: Stream,
    format: *const u8,
    arguments: *const u64,
    count: usize,
) {
    // SAFETY: the compiler passes its array, and the rest is what C asks of `printf`'s caller. The
    // second walk writes the bytes that the first has counted.
    unsafe {
        let format = slice::from_raw_parts(format, strnlen(format, usize::MAX));
        let arguments = slice::from_raw_parts(arguments, count);
        let mut length = 0;
        printf_pieces(format, arguments, |piece| length += piece.len());
        if let Some(mut place) = reserve(Printed::PRINTF | stream.kind(), length, format) {
            printf_pieces(format, arguments, |piece| {
                place.copy_from_nonoverlapping(piece.as_ptr(), piece.len());
                place = place.add(piece.len());
            });
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_puts(text: *const u8) -> i32 {
    // SAFETY: the caller passes a C string.
    let text = unsafe { slice::from_raw_parts(text, strnlen(text, usize::MAX)) };
    emit(Printed::STDOUT, text);
    emit(Printed::STDOUT, b"\n");
    text.len() as i32 + 1
}

#[unsafe(no_mangle)]
extern "C" fn __warpway_putchar(character: i32) -> i32 {
    emit(Printed::STDOUT, &[character as u8]);
    character & 0xff
}

#[unsafe(no_mangle)]
extern "C" fn __warpway_fputc(character: i32, stream: Stream) -> i32 {
    emit(stream.kind(), &[character as u8]);
    character & 0xff
}

#[unsafe(no_mangle)]
extern "C" fn __warpway_putc(character: i32, stream: Stream) -> i32 {
    __warpway_fputc(character, stream)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_fputs(text: *const u8, stream: Stream) -> i32 {
    // SAFETY: the caller passes a C string.
    unsafe { __warpway_fwrite(text, 1, strnlen(text, usize::MAX), stream) };
    1
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_fwrite(
    start: *const u8,
    size: usize,
    count: usize,
    stream: Stream,
) -> usize {
    if size == 0 || count == 0 {
        return 0;
    }
    // SAFETY: the caller passes this many readable bytes.
    emit(stream.kind(), unsafe { slice::from_raw_parts(start, size * count) });
    count
}

#[unsafe(no_mangle)]
extern "C" fn __warpway_fflush(_: Stream) -> i32 {
    0
}
