//! Tells inputs apart by content, and finds the modules in each.

use std::borrow::Cow;

use object::{BinaryFormat, FileKind, Object, ObjectSection, ObjectSymbol};

use super::text;
use crate::Result;
use crate::frontends::libraries::{BITCODE_SECTIONS, is_bitcode};

pub(super) const NO_BITCODE: &str = "it holds no bitcode, only machine code; compile with clang's \
     -fembed-bitcode or -emit-llvm, rustc's -Cembed-bitcode=yes for an rlib, or zig's -femit-llvm-bc";

const MAGIC: &[u8] = b"BC\xc0\xde";
/// Apple's header, which gives the place and size of the bitcode.
const WRAPPER: &[u8] = b"\xde\xc0\x17\x0b";

const ENTER_BLOCK: usize = 1;

pub(super) enum Content<'a> {
    /// Text, bitcode or SPIR-V, one module each.
    Modules(Vec<Cow<'a, [u8]>>),
    /// An object or shared library without bitcode.
    MachineCode,
}

pub(super) fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(b"!<arch>\n") || bytes.starts_with(b"!<thin>\n")
}

pub(super) fn is_object(bytes: &[u8]) -> bool {
    use FileKind::{Coff, CoffBig, MachO32, MachO64, Pe32, Pe64};
    bytes.starts_with(b"\x7fELF")
        || matches!(FileKind::parse(bytes), Ok(Coff | CoffBig | MachO32 | MachO64 | Pe32 | Pe64))
}

pub(super) fn open(bytes: &[u8]) -> Result<Content<'_>, String> {
    if let Some(end) = promised_end(bytes).filter(|&end| end > bytes.len()) {
        Err(format!(
            "this bitcode is truncated: it has {} bytes, and needs at least {end}",
            bytes.len()
        ))
    } else if is_bitcode(bytes) {
        Ok(Content::Modules(split(bytes)))
    } else if is_object(bytes) {
        embedded(bytes).map_err(|error| format!("this object is corrupt: {error}"))
    } else if warpway_spirv::is_spirv(bytes) {
        Ok(Content::Modules(vec![bytes.into()]))
    } else if let Some(text) = text::decode(bytes) {
        Ok(Content::Modules(text::modules(&text)))
    } else if matches!(FileKind::parse(bytes), Ok(FileKind::MachOFat32 | FileKind::MachOFat64)) {
        Err("this universal file has code for several processors; take one out with `lipo -thin`"
            .into())
    } else {
        Err("this is neither LLVM text nor bitcode, SPIR-V, an object or an archive (text has no NUL bytes)".into())
    }
}

fn embedded(bytes: &[u8]) -> object::Result<Content<'_>> {
    let object = object::File::parse(bytes)?;
    // An object that has two of these sections has the same module in each.
    for name in BITCODE_SECTIONS {
        let mut modules = Vec::new();
        for section in object.sections().filter(|section| section.name() == Ok(name)) {
            modules.extend(split(section.data()?));
        }
        if !modules.is_empty() {
            return Ok(Content::Modules(modules));
        }
    }
    Ok(Content::MachineCode)
}

/// What the machine code of an object defines for others.
pub(super) fn exported(bytes: &[u8]) -> Vec<String> {
    let Ok(object) = object::File::parse(bytes) else { return Vec::new() };
    let exported = object.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined());
    let prefix = if object.format() == BinaryFormat::MachO { "_" } else { "" };
    exported.filter_map(|it| Some(it.name().ok()?.strip_prefix(prefix)?.to_owned())).collect()
}

fn word(bytes: &[u8], index: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(4 * index..)?.first_chunk()?) as usize)
}

/// Where a bitcode file ends, going by the lengths in its wrapper or in its blocks.
fn promised_end(bytes: &[u8]) -> Option<usize> {
    if bytes.starts_with(WRAPPER) {
        return Some(word(bytes, 2).zip(word(bytes, 3)).map_or(20, |(start, size)| start + size));
    }
    let mut end = bytes.starts_with(MAGIC).then_some(MAGIC.len())?;
    while bytes.get(end).is_some_and(|&header| usize::from(header) & 3 == ENTER_BLOCK) {
        end += 8 + 4 * word(&bytes[end..], 1).unwrap_or(0);
    }
    Some(end.max(MAGIC.len() + 8))
}

/// The modules of bitcode files that follow one another, as a linker leaves them, with zeros
/// between. Whatever makes no sense is passed on as a module, for LLVM to say what is wrong.
fn split(mut bytes: &[u8]) -> Vec<Cow<'_, [u8]>> {
    let mut modules = Vec::new();
    while let Some(start) = bytes.iter().position(|&byte| byte != 0) {
        bytes = &bytes[start..];
        let size = match bytes.starts_with(WRAPPER) {
            true => unwrap(bytes).map(|(inner, size)| {
                modules.extend(split_file(inner).map_or(vec![inner.into()], |it| it.0));
                size
            }),
            false => split_file(bytes).map(|(found, size)| {
                modules.extend(found);
                size
            }),
        };
        let Some(size) = size else {
            modules.push(bytes.into());
            break;
        };
        bytes = &bytes[size..];
    }
    modules
}

/// The bitcode behind a wrapper, and where it ends.
fn unwrap(bytes: &[u8]) -> Option<(&[u8], usize)> {
    let (start, size) = (word(bytes, 2).filter(|&start| start > 0)?, word(bytes, 3)?);
    Some((bytes.get(start..start + size)?, start + size))
}

/// The modules of the bitcode file that `bytes` starts with, each as a file, and its size.
///
/// A file is a series of blocks, each with its kind and length in its first two words. A module is
/// one block, after one that names its producer; its names are in the next table of strings.
fn split_file(bytes: &[u8]) -> Option<(Vec<Cow<'_, [u8]>>, usize)> {
    const MODULE: usize = 8;
    const PRODUCER: usize = 13;
    const STRINGS: usize = 23;
    let (mut rest, mut blocks) = (bytes.strip_prefix(MAGIC)?, Vec::new());
    while let Some(header) = word(rest, 0).filter(|header| header & 3 == ENTER_BLOCK) {
        let (block, after) = rest.split_at_checked(8 + 4 * word(rest, 1)?)?;
        blocks.push((header >> 2 & 0xff, block));
        rest = after;
    }
    let size = bytes.len() - rest.len();
    let file = |at: usize| {
        let producer = blocks[..at].last().filter(|block| block.0 == PRODUCER);
        let strings = blocks[at..].iter().find(|block| block.0 == STRINGS);
        let parts = [producer, Some(&blocks[at]), strings].into_iter().flatten().map(|it| it.1);
        Cow::Owned([MAGIC].into_iter().chain(parts).collect::<Vec<_>>().concat())
    };
    let modules: Vec<_> = (0..blocks.len()).filter(|&at| blocks[at].0 == MODULE).collect();
    match modules.len() {
        0 => None,
        1 => Some((vec![bytes[..size].into()], size)),
        _ => Some((modules.into_iter().map(file).collect(), size)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn block(kind: u32, content: u32) -> Vec<u8> {
        [1 | kind << 2, 1, content].map(u32::to_le_bytes).concat()
    }

    fn file(content: u32) -> Vec<u8> {
        [MAGIC, &block(13, 0), &block(8, content), &block(23, 7)].concat()
    }

    #[test]
    fn files_are_found_between_padding_and_in_wrappers() {
        let header = [0x0b17_c0de, 0, 20, file(3).len() as u32, 0].map(u32::to_le_bytes).concat();
        let all = [&[0][..], &file(1), &[0; 3], &file(2), &header, &file(3), &[0; 8]].concat();
        assert_eq!(split(&all), [file(1), file(2), file(3)]);
    }

    #[test]
    fn modules_of_one_file_each_get_the_strings() {
        let both = [MAGIC, &block(13, 0), &block(8, 1), &block(13, 0), &block(8, 2), &block(23, 7)];
        assert_eq!(split(&both.concat()), [file(1), file(2)]);
    }

    #[test]
    fn a_file_that_is_cut_short_is_not_dropped() {
        let all = [file(1), file(2)].concat();
        assert_eq!(split(&all[..all.len() - 1]), [&file(1)[..], &file(2)[..file(2).len() - 1]]);
    }
}
