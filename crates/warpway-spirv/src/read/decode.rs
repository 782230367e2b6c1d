//! Bytes to words, and words to instructions. Nothing here gives them meaning.

use rspirv::grammar::OperandKind;
use rspirv::spirv::{MAGIC_NUMBER, Op};

use super::error::{Problem, ReadError, Result, invalid};
use crate::grammar;

const HEADER: usize = 5;
/// SPIR-V's own limit, which every consumer must reach.
const MOST_IDS: u32 = 4_194_303;
const MOST_BYTES: usize = 1 << 30;

#[derive(Clone, Copy)]
pub(super) struct Instruction<'a> {
    pub(super) offset: u32,
    pub(super) op: Op,
    /// The result's type and the result, or zero.
    pub(super) ty: u32,
    pub(super) id: u32,
    /// The other operands.
    pub(super) words: &'a [u32],
}

/// A module's instructions up to the first that cannot be decoded, whose error comes with them: an
/// earlier instruction may have a better one, such as the extension that the opcode is from.
pub(super) struct Decoded<'a> {
    pub(super) instructions: Vec<Instruction<'a>>,
    /// For each id, one more than the index of its instruction.
    pub(super) definitions: Vec<u32>,
    pub(super) error: Option<ReadError>,
}

/// Whether `bytes` start as SPIR-V does, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// The words of a module whose header is sound.
pub(super) fn words(bytes: &[u8]) -> std::result::Result<Vec<u32>, ReadError> {
    let error = |offset, problem| Err(ReadError { offset, opcode: None, problem });
    if !is_spirv(bytes) {
        return error(0, Problem::Invalid("the magic number is not SPIR-V's".into()));
    }
    if bytes.len() > MOST_BYTES {
        return error(0, Problem::Limit("1 GiB"));
    }
    let word = if bytes[0] == 3 { u32::from_le_bytes } else { u32::from_be_bytes };
    let words: Vec<_> = bytes.as_chunks().0.iter().copied().map(word).collect();
    let [_, version, _, bound, schema, ..] = words[..] else {
        return error(words.len(), Problem::Invalid("the file ends early".into()));
    };
    match version.to_be_bytes() {
        [0, 1, 0..=6, 0] if bound > MOST_IDS => error(3, Problem::Limit("4194303 ids")),
        [0, 1, 0..=6, 0] if schema != 0 => error(4, Problem::Invalid("the schema is not 0".into())),
        [0, 1, 0..=6, 0] => Ok(words),
        [0, major, minor, 0] => error(1, Problem::Unsupported(format!("version {major}.{minor}"))),
        _ => error(1, Problem::Invalid(format!("{version:#x} is not a version"))),
    }
}

/// `is_whole` says that no bytes follow the last word.
pub(super) fn decode(words: &[u32], is_whole: bool) -> Decoded<'_> {
    let mut decoded =
        Decoded { instructions: Vec::new(), definitions: vec![0; words[3] as usize], error: None };
    let mut offset = HEADER;
    while let Some(&first) = words.get(offset) {
        let length = first as usize >> 16;
        let result = match words.get(offset + 1..offset + length) {
            _ if length == 0 => invalid("the instruction has a word count of zero"),
            None => invalid("the file ends inside the instruction"),
            Some(_) if !is_whole && offset + length == words.len() => {
                invalid("the file ends inside the word after the instruction")
            }
            Some(operands) => decoded.add(offset as u32, first & 0xffff, operands),
        };
        if let Err(problem) = result {
            decoded.error = Some(ReadError { offset, opcode: Some(first as u16), problem });
            break;
        }
        offset += length;
    }
    decoded
}

impl<'a> Decoded<'a> {
    fn add(&mut self, offset: u32, opcode: u32, mut words: &'a [u32]) -> Result<()> {
        let Some(grammar) = grammar::of(opcode) else { return invalid("the opcode is unknown") };
        let mut take = |kind| match words.split_first() {
            _ if grammar.operands.iter().take(2).all(|it| it.kind != kind) => Ok(0),
            Some((&id, rest)) if id != 0 => {
                words = rest;
                Ok(id)
            }
            _ => invalid("the result or its type is missing"),
        };
        let (ty, id) = (take(OperandKind::IdResultType)?, take(OperandKind::IdResult)?);
        self.instructions.push(Instruction { offset, op: grammar.opcode, ty, id, words });
        match self.definitions.get_mut(id as usize) {
            _ if id == 0 => {}
            Some(definition @ 0) => *definition = self.instructions.len() as u32,
            Some(_) => return invalid(format!("%{id} is defined twice")),
            None => return invalid(format!("%{id} is not below the header's bound")),
        }
        Ok(())
    }
}

impl<'a> Instruction<'a> {
    pub(super) fn word(&self, index: usize) -> Result<u32> {
        self.words.get(index).copied().map_or_else(|| invalid("an operand is missing"), Ok)
    }

    pub(super) fn from(&self, index: usize) -> &'a [u32] {
        self.words.get(index..).unwrap_or_default()
    }

    /// The string that starts at `index`, and the index of what follows it.
    pub(super) fn string(&self, index: usize) -> Result<(String, usize)> {
        string(self.from(index)).map(|(text, length)| (text, index + length))
    }

    /// The operand at `index`, as one of an enumeration.
    pub(super) fn choice<T>(&self, index: usize, from: fn(u32) -> Option<T>) -> Result<T> {
        let number = self.word(index)?;
        let name = std::any::type_name::<T>().rsplit(':').next().unwrap_or_default();
        from(number).map_or_else(|| invalid(format!("{number} is no {name}")), Ok)
    }
}

/// The string that `words` start with, and how many of them it takes.
pub(super) fn string(words: &[u32]) -> Result<(String, usize)> {
    let bytes: Vec<_> =
        words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&it| it != 0).collect();
    let length = bytes.len() / 4 + 1;
    if length > words.len() {
        return invalid("a string has no end");
    }
    Ok((String::from_utf8_lossy(&bytes).into_owned(), length))
}
