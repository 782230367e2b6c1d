//! The object by which a program's images get into its link.

use object::write::{Object, Relocation, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationEncoding, RelocationFlags, RelocationKind,
    SectionFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope, elf,
};
use warpway_image::Host;

/// An object with `images` in a section, and a symbol by which the launcher finds them. What that
/// names is two words: the distance from itself to the images, in 32 bits, and their length.
pub(super) fn object_of(images: &[u8], host: Host) -> Vec<u8> {
    let (format, architecture) = match host {
        Host::X86Linux => (BinaryFormat::Elf, Architecture::X86_64),
        Host::ArmLinux => (BinaryFormat::Elf, Architecture::Aarch64),
        Host::X86Windows => (BinaryFormat::Coff, Architecture::X86_64),
    };
    let mut object = Object::new(format, architecture, Endianness::Little);
    let section =
        object.add_section(Vec::new(), warpway_image::SECTION.into(), SectionKind::ReadOnlyData);
    // A linker may drop an empty section, and zeros between images mean nothing.
    object.append_section_data(section, if images.is_empty() { &[0] } else { images }, 1);

    let table = object.section_id(StandardSection::ReadOnlyData);
    let words = [0, images.len() as u64].map(u64::to_le_bytes).concat();
    let offset = object.append_section_data(table, &words, 8);
    let (kind, encoding) = (RelocationKind::Relative, RelocationEncoding::Generic);
    let flags = RelocationFlags::Generic { kind, encoding, size: 32 };
    let start = Relocation { offset, symbol: object.section_symbol(section), addend: 0, flags };
    object.add_relocation(table, start).expect("each format has this relocation");
    object.add_symbol(Symbol {
        name: b"warpway_image_span".into(),
        value: offset,
        size: words.len() as u64,
        kind: SymbolKind::Data,
        // The launcher may be in a Rust `dylib`.
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Section(table),
        flags: SymbolFlags::None,
    });
    if format == BinaryFormat::Elf {
        object.section_mut(section).flags = SectionFlags::Elf {
            sh_type: elf::SHT_PROGBITS,
            sh_flags: elf::SHF_ALLOC | elf::SHF_GNU_RETAIN,
        };
        // Without this, some linkers make the stack executable.
        object.add_section(Vec::new(), ".note.GNU-stack".into(), SectionKind::Other);
    }
    object.write().expect("an object of plain sections can be written")
}
