//! LLVM's bitstream: nested blocks of records, which are lists of numbers.

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// How an abbreviation encodes an operand.
#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u64),
    Variable(u64),
    Array,
    Blob,
}

struct Block {
    /// Where its length in words is to be filled in.
    length_at: usize,
    abbreviations: u64,
    /// The abbreviation for records of bytes, once it is defined.
    for_bytes: Option<u64>,
}

#[derive(Default)]
pub(super) struct Stream {
    bytes: Vec<u8>,
    /// The bits that do not yet fill a word, and their number.
    pending: u64,
    filled: u32,
    blocks: Vec<Block>,
}

impl Stream {
    /// How many bits say which kind of entry follows, within every block.
    const WIDTH: u32 = 4;

    pub(super) fn new() -> Stream {
        Stream { bytes: b"BC\xc0\xde".to_vec(), ..Stream::default() }
    }

    pub(super) fn finish(self) -> Vec<u8> {
        self.bytes
    }

    fn fixed(&mut self, value: u64, bits: u32) {
        self.pending |= value << self.filled;
        self.filled += bits;
        if self.filled >= 32 {
            self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
            (self.pending, self.filled) = (self.pending >> 32, self.filled - 32);
        }
    }

    fn variable(&mut self, mut value: u64, bits: u32) {
        let more = 1 << (bits - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, bits);
            value >>= bits - 1;
        }
        self.fixed(value, bits);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.filled) % 32);
    }

    fn entry(&mut self, kind: u64) {
        self.fixed(kind, if self.blocks.is_empty() { 2 } else { Stream::WIDTH });
    }

    /// Writes a block, whose content is what `fill` writes.
    pub(super) fn block(&mut self, id: u64, fill: impl FnOnce(&mut Stream)) {
        self.entry(ENTER_BLOCK);
        self.variable(id, 8);
        self.variable(Stream::WIDTH.into(), 4);
        self.align();
        self.blocks.push(Block { length_at: self.bytes.len(), abbreviations: 0, for_bytes: None });
        self.fixed(0, 32);
        fill(self);
        self.entry(END_BLOCK);
        self.align();
        let at = self.current().length_at;
        let words = (self.bytes.len() - at) as u32 / 4 - 1;
        self.bytes[at..at + 4].copy_from_slice(&words.to_le_bytes());
        self.blocks.pop();
    }

    fn current(&mut self) -> &mut Block {
        self.blocks.last_mut().expect("records are written within a block")
    }

    pub(super) fn record(&mut self, code: u64, operands: &[u64]) {
        self.entry(PLAIN_RECORD);
        self.variable(code, 6);
        self.variable(operands.len() as u64, 6);
        for &operand in operands {
            self.variable(operand, 6);
        }
    }

    /// Writes a record of a number and then text.
    pub(super) fn named(&mut self, code: u64, number: u64, text: &[u8]) {
        let operands = std::iter::once(number).chain(text.iter().map(|&byte| byte.into()));
        self.record(code, &operands.collect::<Vec<_>>());
    }

    fn define(&mut self, encodings: &[Encoding]) -> u64 {
        self.entry(DEFINE_ABBREVIATION);
        self.variable(encodings.len() as u64, 5);
        for &encoding in encodings {
            let (kind, width) = match encoding {
                Encoding::Literal(value) => {
                    self.fixed(1, 1);
                    self.variable(value, 8);
                    continue;
                }
                Encoding::Fixed(width) => (1, Some(width)),
                Encoding::Variable(width) => (2, Some(width)),
                Encoding::Array => (3, None),
                Encoding::Blob => (5, None),
            };
            self.fixed(kind << 1, 4);
            width.into_iter().for_each(|width| self.variable(width, 5));
        }
        self.current().abbreviations += 1;
        FIRST_ABBREVIATION + self.current().abbreviations - 1
    }

    /// Writes a record whose operands are bytes.
    pub(super) fn text(&mut self, code: u64, text: &[u8]) {
        let known = self.current().for_bytes;
        let abbreviation = known.unwrap_or_else(|| {
            self.define(&[Encoding::Variable(6), Encoding::Array, Encoding::Fixed(8)])
        });
        self.current().for_bytes = Some(abbreviation);
        self.entry(abbreviation);
        self.variable(code, 6);
        self.variable(text.len() as u64, 6);
        for &byte in text {
            self.fixed(byte.into(), 8);
        }
    }

    /// Writes a record that ends in bytes which a reader can use in place. A block has at most one.
    pub(super) fn blob(&mut self, code: u64, operands: &[u64], blob: &[u8]) {
        let mut encodings = vec![Encoding::Literal(code)];
        encodings.extend(operands.iter().map(|_| Encoding::Variable(6)).chain([Encoding::Blob]));
        let abbreviation = self.define(&encodings);
        self.entry(abbreviation);
        operands.iter().for_each(|&operand| self.variable(operand, 6));
        self.variable(blob.len() as u64, 6);
        self.align();
        self.bytes.extend_from_slice(blob);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }

    /// Packs numbers into whole words, outside any stream.
    pub(super) fn pack(numbers: impl Iterator<Item = u64>) -> Vec<u8> {
        let mut stream = Stream::default();
        numbers.for_each(|number| stream.variable(number, 6));
        stream.align();
        stream.bytes
    }
}

/// A signed number, with its sign in the lowest bit.
pub(super) fn signed(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}
