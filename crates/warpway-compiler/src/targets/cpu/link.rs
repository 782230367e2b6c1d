//! Links the back end's object into one piece, so that the launcher needs no object reader and only
//! has to add addresses to a list of words.

use std::collections::HashMap;

use object::{Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionKind};
use warpway_image::{CpuCode, CpuLevel, Relocation};

use super::processor::{Patch, Processor};
use crate::{Error, Result};

pub(super) fn link(
    object: &[u8],
    entry: &str,
    processor: &Processor,
    level: CpuLevel,
) -> Result<CpuCode> {
    lay_out(object, entry, processor, level)
        .map_err(|why| Error::Internal(format!("cannot link the CPU code: {why}")))
}

fn lay_out(
    object: &[u8],
    entry: &str,
    processor: &Processor,
    level: CpuLevel,
) -> std::result::Result<CpuCode, Box<dyn std::error::Error>> {
    use SectionKind::{
        Data, ReadOnlyData, ReadOnlyDataWithRel, ReadOnlyString, Text, UninitializedData,
    };
    let file = object::File::parse(object)?;
    let imports: Vec<_> = file.symbols().filter(|symbol| symbol.is_undefined()).collect();

    let (mut starts, mut end, mut align) = (HashMap::new(), 0u64, processor.page);
    let mut place = |kinds: &[SectionKind], end: &mut u64| {
        for section in
            file.sections().filter(|it| kinds.contains(&it.kind()) && it.name() != Ok(".eh_frame"))
        {
            align = align.max(section.align());
            starts.insert(section.index(), end.next_multiple_of(section.align().max(1)));
            *end = starts[&section.index()] + section.size();
        }
    };
    place(&[Text], &mut end);
    let stubs = end.next_multiple_of(8);
    let text_end = stubs + 8 * imports.len() as u64;
    // The data starts with the imports' addresses.
    let data_offset = text_end.next_multiple_of(processor.page);
    end = data_offset + 8 * imports.len() as u64;
    place(&[ReadOnlyData, ReadOnlyDataWithRel, ReadOnlyString, Data], &mut end);
    let mut bytes = vec![0; end as usize];
    place(&[UninitializedData], &mut end);

    let mut relocations = Vec::new();
    let mut write =
        |offset: u64, value: &[u8]| bytes[offset as usize..][..value.len()].copy_from_slice(value);
    for (index, import) in (0..).zip(&imports) {
        let (stub, word) = (stubs + 8 * index, data_offset + 8 * index);
        write(stub, &(processor.stub)((word - stub) as u32));
        relocations.push(Relocation { offset: word, import: Some(import.name()?.into()) });
    }
    let import_number =
        |index| imports.iter().position(|import| import.index() == index).map(|at| at as u64);
    let address = |index| -> std::result::Result<u64, Box<dyn std::error::Error>> {
        let symbol = file.symbol_by_index(index)?;
        Ok(
            match (
                import_number(index),
                symbol.section_index().and_then(|section| starts.get(&section)),
            ) {
                (Some(number), _) => stubs + 8 * number,
                (None, Some(start)) => start + symbol.address(),
                (None, None) => {
                    return Err(
                        format!("`{}` lies in no section that is loaded", symbol.name()?).into()
                    );
                }
            },
        )
    };
    for section in file.sections().filter(|section| section.kind() != UninitializedData) {
        let Some(&start) = starts.get(&section.index()) else { continue };
        write(start, section.data()?);
        for (offset, relocation) in section.relocations() {
            let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
                (relocation.target(), relocation.flags())
            else {
                return Err("a relocation has no symbol".into());
            };
            let (offset, addend) = (start + offset, relocation.addend());
            let unsupported = || format!("a relocation of type {r_type:?} is not supported here");
            let (target, encode) = match (processor.relocation)(r_type).ok_or_else(unsupported)? {
                Patch::Address => {
                    write(offset, &address(symbol)?.wrapping_add_signed(addend).to_le_bytes());
                    relocations.push(Relocation { offset, import: None });
                    continue;
                }
                Patch::Direct(encode) => (address(symbol)?, encode),
                Patch::Indirect(encode) => {
                    (data_offset + 8 * import_number(symbol).ok_or_else(unsupported)?, encode)
                }
            };
            let old = section.data()?[(offset - start) as usize..]
                .first_chunk()
                .ok_or_else(unsupported)?;
            let new = encode(u32::from_le_bytes(*old), offset as i64, target as i64 + addend);
            write(offset, &new.ok_or("a relocation does not reach its target")?.to_le_bytes());
        }
    }
    let entry = file.symbols().find(|symbol| symbol.is_global() && symbol.name() == Ok(entry));
    let entry = address(entry.ok_or("it has no entry")?.index())?;
    let data = bytes.split_off(data_offset as usize);
    bytes.truncate(text_end as usize);
    Ok(CpuCode { level, text: bytes, data_offset, data, size: end, align, entry, relocations })
}
