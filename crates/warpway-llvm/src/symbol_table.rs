//! The symbols that a file of bitcode defines, from the table that LLVM writes for linkers. To read
//! the module for them would take far longer, because its debug information comes too.

use std::io::{Read, Seek, SeekFrom};

use crate::producer::Bits;

const STRINGS_BLOCK: u32 = 23;
const SYMBOLS_BLOCK: u32 = 25;
/// The version of the table, which is no stable format. LLVM 21 and 22 write this one.
const VERSION: usize = 3;
/// The word of the table's header that says where its symbols are. The next says how many.
const SYMBOLS_WORD: usize = 7;
/// A symbol has six words: two for its name in an object, two for that in IR, a comdat and flags.
const SYMBOL_WORDS: usize = 6;
const UNDEFINED: usize = 1 << 3;
const GLOBAL: usize = 1 << 10;

/// Each symbol that `file` defines, and whether other modules can name it. Only the file's end is
/// read. There is no answer if it has no table, or one of an unknown version.
pub fn defined_symbols(file: &mut (impl Read + Seek)) -> Option<Vec<(String, bool)>> {
    let (mut strings, mut table) = (None, None);
    file.seek(SeekFrom::Start(4)).ok()?;
    // The outermost blocks start with two words: one that has their kind, and their length.
    let mut header = [0; 8];
    while file.read_exact(&mut header).is_ok() {
        let kind = u32::from_le_bytes(*header.first_chunk()?) >> 2 & 0xff;
        let length = 4 * u64::from(u32::from_le_bytes(*header.last_chunk()?));
        match kind {
            STRINGS_BLOCK => strings = Some(blob(file, length)?),
            SYMBOLS_BLOCK => table = Some(blob(file, length)?),
            _ => drop(file.seek(SeekFrom::Current(length as i64)).ok()?),
        }
    }
    let (strings, table) = (strings?, table?);
    let word = |at: usize| Some(u32::from_le_bytes(*table.get(4 * at..)?.first_chunk()?) as usize);
    (word(0)? == VERSION).then_some(())?;
    let (first, mut defined) = (word(SYMBOLS_WORD)? / 4, Vec::new());
    for symbol in (0..word(SYMBOLS_WORD + 1)?).map(|index| first + index * SYMBOL_WORDS) {
        let name = strings.get(word(symbol + 2)?..)?.get(..word(symbol + 3)?)?;
        let flags = word(symbol + 5)?;
        // What only the module's assembly defines has no name in IR.
        if flags & UNDEFINED == 0 && !name.is_empty() {
            defined.push((String::from_utf8_lossy(name).into_owned(), flags & GLOBAL != 0));
        }
    }
    Some(defined)
}

/// The bytes of the one record in the block of `length` bytes that comes next in `file`.
fn blob(file: &mut impl Read, length: u64) -> Option<Vec<u8>> {
    let mut block = Vec::new();
    file.take(length).read_to_end(&mut block).ok()?;
    let mut bits = Bits { bytes: &block, at: 0 };
    // An abbreviation of two fields, the literal 1 and a blob, and then its use.
    let fields = [3, 5, 9, 4, 3].map(|width| bits.fixed(width));
    (fields == [2, 2, 3, 10, 4].map(Some)).then_some(())?;
    let size = bits.variable(6)? as usize;
    Some(block.get(bits.at.next_multiple_of(32) / 8..)?.get(..size)?.to_vec())
}
