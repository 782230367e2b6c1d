//! Recording a fault on the device, and reading the record in the reporter.
//!
//! The functions that take a record do nothing with a null one, which is what an item gets when
//! another has faulted first. So the compiler can emit their calls in a straight line.

use core::ffi::{CStr, c_char};
use core::fmt::{self, Write};
use core::panic::Location;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::Relaxed;

use crate::abi::{END_OF_PIECE, Fault, slot};
use crate::builtins::*;

/// Takes the fault record for this item, if it is free.
#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_claim(site: u32) -> *mut Fault {
    let record = warpway_state_pointer(slot::FAULT).cast::<Fault>();
    // SAFETY: the launcher gives a record to each kernel that has sites, and only the item that
    // wins it writes to it. The host reads it after the launch has ended.
    unsafe {
        if (*record).claimed.compare_exchange(0, 1, Relaxed, Relaxed).is_err() {
            return null_mut();
        }
        (*record).site = site;
    }
    record
}

/// Records where the item is, and in which kernel. This comes after the operands, whose registers are then free.
#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_put_position(record: *mut Fault) {
    for dimension in 0..4 {
        // SAFETY: the record is null, or this item has claimed it.
        unsafe {
            // The load never gives 0, but `ptxas` cannot know. Given all these stores in one block,
            // it computes their values at once, which costs the whole kernel eight registers.
            if record.is_null() || (*record).claimed.load(Relaxed) == 0 {
                return;
            }
            if dimension == 3 {
                (*record).kernel = warpway_state_word(slot::KERNEL) as u32;
                return;
            }
            (*record).item[dimension] = warpway_global_id(dimension as u32) as u64;
            (*record).group[dimension] = warpway_group_id(dimension as u32) as u64;
        }
    }
}

/// Records operand `index`, which is below [`Fault::WORDS`].
#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_put_word(record: *mut Fault, index: usize, word: u64) {
    if !record.is_null() {
        // SAFETY: this item has claimed the record, and the compiler counts the operands.
        unsafe { (&raw mut (*record).words).cast::<u64>().add(index).write(word) };
    }
}

/// Reads operand `index`.
#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_get_word(record: *const Fault, index: usize) -> u64 {
    // SAFETY: as above, on the host's copy of the record.
    unsafe { (&raw const (*record).words).cast::<u64>().add(index).read() }
}

/// Appends to the text of a claimed record, dropping what does not fit.
struct Text {
    record: *mut Fault,
    /// Whether text is wanted. It is not between the arguments of a message.
    open: bool,
}

impl Text {
    fn push(&self, bytes: &[u8]) {
        // SAFETY: this item has claimed the record, and no byte goes past its end.
        unsafe {
            let text = (&raw mut (*self.record).text).cast::<u8>();
            let length = (*self.record).length as usize;
            let count = bytes.len().min(Fault::TEXT - length);
            text.add(length).copy_from_nonoverlapping(bytes.as_ptr(), count);
            (*self.record).length = (length + count) as u32;
        }
    }

    fn piece(&self, bytes: &[u8]) {
        self.push(bytes);
        self.push(&[END_OF_PIECE]);
    }
}

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.open {
            self.push(text.as_bytes());
        }
        Ok(())
    }
}

/// Records a piece of text.
#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_put_text(record: *mut Fault, start: *const u8, length: usize) {
    if !record.is_null() {
        // SAFETY: the compiler passes the two halves of a `&str`.
        Text { record, open: true }.piece(unsafe { core::slice::from_raw_parts(start, length) });
    }
}

/// Records a location as a piece of text and operand `index`.
#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_put_location(record: *mut Fault, index: usize, at: &Location<'_>) {
    let position = u64::from(at.line()) << 32 | u64::from(at.column());
    // SAFETY: the caller's promises are passed on.
    unsafe {
        __warpway_put_text(record, at.file().as_ptr(), at.file().len());
        __warpway_put_word(record, index, position);
    }
}

/// The last byte of a piece whose formatter has returned an error. UTF-8 never holds it.
const FAILED: u8 = 0xfe;

/// Piece `index` of the text, which is empty if it found no room.
fn piece(record: &Fault, index: usize) -> &[u8] {
    let text = record.text.get(..record.length as usize).unwrap_or_default();
    text.split(|&byte| byte == END_OF_PIECE).nth(index).unwrap_or_default()
}

/// The characters of piece `index`.
#[unsafe(no_mangle)]
fn __warpway_get_text(record: &Fault, index: usize) -> &str {
    piece(record, index).utf8_chunks().next().map_or("", |chunk| chunk.valid())
}

/// An argument that has to be formatted on the device, because it holds pointers.
#[repr(C)]
struct Piece {
    value: *const u8,
    format: unsafe fn(*const u8, &mut fmt::Formatter<'_>) -> fmt::Result,
    text: *mut Text,
}

/// Formats a [`Piece`] into the record. It takes the argument's place, to get its options.
#[unsafe(no_mangle)]
fn __warpway_format_piece(piece: &Piece, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    // SAFETY: `value` and `format` were a pair in the original message, and `text` is the sink
    // that `f` writes to, which `__warpway_put_pieces` reaches only through a raw pointer.
    unsafe {
        (*piece.text).open = true;
        let result = (piece.format)(piece.value, f);
        (*piece.text).open = false;
        (*piece.text).piece(if result.is_err() { &[FAILED] } else { &[] });
        result
    }
}

/// Takes the place of an argument that the host will format.
#[unsafe(no_mangle)]
fn __warpway_format_nothing(_: *const u8, _: &mut fmt::Formatter<'_>) -> fmt::Result {
    Ok(())
}

/// Walks a message whose arguments were replaced as above. `text` has room for two words.
#[unsafe(no_mangle)]
unsafe fn __warpway_put_pieces(record: *mut Fault, text: *mut Text, message: fmt::Arguments<'_>) {
    struct Sink(*mut Text);
    impl Write for Sink {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            // SAFETY: the pointer is to the `Text` written below.
            unsafe { (*self.0).write_str(text) }
        }
    }
    if !record.is_null() {
        // SAFETY: the compiler passes a stack slot of that size, and the record is claimed.
        unsafe {
            text.write(Text { record, open: false });
            format(record, &mut Sink(text), message);
        }
    }
}

/// # Safety
///
/// This item must have claimed the record.
#[inline(always)]
unsafe fn format(record: *mut Fault, sink: &mut dyn Write, message: fmt::Arguments<'_>) {
    // SAFETY: the caller's promise.
    let claimed = unsafe { &(*record).claimed };
    claimed.store(Fault::FORMATTING, Relaxed);
    let _ = fmt::write(sink, message);
    claimed.store(1, Relaxed);
}

/// In the reporter, takes the place of a [`Piece`]: each use writes the next piece of text, and
/// fails if the formatter did, which ends the message.
#[unsafe(no_mangle)]
fn __warpway_format_recorded(
    next: &mut (&Fault, usize),
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let (record, index) = *next;
    next.1 += 1;
    f.write_str(__warpway_get_text(record, index))?;
    if piece(record, index).last() == Some(&FAILED) { Err(fmt::Error) } else { Ok(()) }
}

/// Fills in the state of [`__warpway_format_recorded`], in room for two words.
#[unsafe(no_mangle)]
unsafe fn __warpway_start_pieces<'a>(
    next: *mut (&'a Fault, usize),
    record: &'a Fault,
    first: usize,
) {
    // SAFETY: the compiler passes a stack slot of that size.
    unsafe { next.write((record, first)) };
}

/// Formats a whole panic: the file, then the message, with line and column as the first operand.
#[unsafe(no_mangle)]
fn __warpway_panic_in(message: fmt::Arguments<'_>, file: &str, position: u64) -> ! {
    // SAFETY: the description is a constant, and the record is null or claimed.
    unsafe {
        let record = __warpway_claim(warpway_site(c"\x01".as_ptr()));
        if !record.is_null() {
            __warpway_put_word(record, 0, position);
            __warpway_put_position(record);
            let mut text = Text { record, open: true };
            text.piece(file.as_bytes());
            format(record, &mut text, message);
        }
        warpway_unwind()
    }
}

/// Stands in for `core::panicking::panic_fmt`.
#[unsafe(no_mangle)]
fn __warpway_panic(message: fmt::Arguments<'_>, at: &Location<'_>) -> ! {
    __warpway_panic_in(message, at.file(), u64::from(at.line()) << 32 | u64::from(at.column()))
}

/// Stands in for a panic whose payload is a `String`.
#[unsafe(no_mangle)]
#[allow(clippy::ptr_arg)]
fn __warpway_panic_string(message: &alloc::string::String, at: &Location<'_>) -> ! {
    __warpway_panic(format_args!("{}", message.as_str()), at)
}

/// Stands in for the C library's `__assert_fail`.
#[unsafe(no_mangle)]
unsafe extern "C" fn __warpway_assert_fail(
    test: *const c_char,
    file: *const c_char,
    line: u32,
) -> ! {
    // SAFETY: `assert` passes C strings.
    let [test, file] = [test, file].map(|text| unsafe { CStr::from_ptr(text) }.to_str());
    let message = format_args!("assertion failed: {}", test.unwrap_or_default());
    __warpway_panic_in(message, file.unwrap_or_default(), u64::from(line) << 32)
}
