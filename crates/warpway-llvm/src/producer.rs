//! Which LLVM wrote some bitcode. An older reader fails on it with a puzzling message, or misreads it.

use crate::Error;

/// Fails if `content` is bitcode that says it is from a later LLVM than `ours`.
pub(crate) fn check(content: &[u8], ours: [u32; 3]) -> Result<(), Error> {
    let Some(producer) = producer(content) else { return Ok(()) };
    let Some(version) = producer.strip_prefix("LLVM") else { return Ok(()) };
    let ([major, minor, patch], theirs) = (ours, version.split('.').next().unwrap_or_default());
    match theirs.parse::<u32>().is_ok_and(|theirs| theirs > major) {
        false => Ok(()),
        true => Err(Error::Read(format!(
            "this bitcode is from LLVM {version}, but Warpway has LLVM {major}.{minor}.{patch}, \
             which reads nothing newer; make it with a compiler on LLVM {major} or older, or use a \
             Rust toolchain or a WARPWAY_LLVM that is as new"
        ))),
    }
}

/// The first record of the identification block, as LLVM's own writer spells it.
fn producer(content: &[u8]) -> Option<String> {
    let start = match content.strip_prefix(b"\xde\xc0\x17\x0b") {
        Some(wrapper) => u32::from_le_bytes(*wrapper.get(4..)?.first_chunk()?) as usize,
        None => 0,
    };
    let mut bits = Bits { bytes: content.get(start..)?.strip_prefix(b"BC\xc0\xde")?, at: 0 };
    // Enter the block.
    (bits.fixed(2)? == 1 && bits.variable(8)? == 13).then_some(())?;
    let width = bits.variable(4)?.min(32) as usize;
    bits.at = bits.at.next_multiple_of(32) + 32;
    // An abbreviation: the literal 1, then an array of one kind of letter.
    let abbreviation = [bits.fixed(width)?, bits.variable(5)?, bits.fixed(9)?, bits.fixed(4)?];
    (abbreviation == [2, 3, 3, 6] && bits.fixed(4)? == 8 && bits.fixed(width)? >= 3)
        .then_some(())?;
    const LETTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    // Text with other letters is written without the abbreviation, after the record's code.
    bits.at -= width;
    let is_abbreviated = bits.fixed(width)? == 4;
    (is_abbreviated || bits.variable(6)? == 1).then_some(())?;
    let letter = |bits: &mut Bits<'_>| match is_abbreviated {
        true => Some(char::from(LETTERS[bits.fixed(6)? as usize])),
        false => char::from_u32(bits.variable(6)? as u32).filter(char::is_ascii_graphic),
    };
    (0..bits.variable(6)?.min(80)).map(|_| letter(&mut bits)).collect()
}

pub(crate) struct Bits<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) at: usize,
}

impl Bits<'_> {
    pub(crate) fn fixed(&mut self, width: usize) -> Option<u64> {
        let start = self.at;
        self.at += width;
        let bit = |at: usize| Some(u64::from(self.bytes.get(at / 8)? >> (at % 8) & 1));
        (0..width).map(|place| Some(bit(start + place)? << place)).sum()
    }

    pub(crate) fn variable(&mut self, width: usize) -> Option<u64> {
        let (mut value, more) = (0, 1 << (width - 1));
        for shift in (0..32).step_by(width - 1) {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Some(value);
            }
        }
        None
    }
}
