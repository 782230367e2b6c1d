//! Reads the AMD code objects in a program as a loader would, and compares what they say of
//! themselves with what the launcher goes by.

use std::path::Path;

use object::read::elf::ElfFile64;
use object::read::elf::SectionHeader as _;
use object::{Endianness, Object, ObjectKind, ObjectSection, ObjectSymbol};
use rmpv::Value;
use warpway_image::{Code, Image, Needs, Parameter};

use crate::Result;

/// With `lean`, no kernel may use scratch memory.
pub(super) fn check(program: &Path, lean: bool) -> Result {
    let bytes = std::fs::read(program)?;
    let file = object::File::parse(&*bytes)?;
    let section = file.section_by_name(warpway_image::SECTION);
    let mut count = 0;
    for (_, stored) in warpway_image::index(section.map_or(Ok(&[][..]), |it| it.data())?)? {
        let image = Image::from_bytes(stored)?;
        for build in image.builds.iter().chain(image.shortcuts.iter().map(|it| &it.build)) {
            let Code::Gcn(processor, entry, _, object) = &build.code else { continue };
            let checked = metadata(object, entry).and_then(|metadata| {
                check_kernel(&metadata, processor, &image.parameters, &build.needs, lean)
            });
            checked.map_err(|error| format!("`{}` for {processor}: {error}", image.name))?;
            count += 1;
        }
    }
    eprintln!("checked {count} code objects in {}", program.display());
    require(count > 0, "the program has no code object")
}

fn require(holds: bool, otherwise: &str) -> Result {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

fn metadata(object: &[u8], entry: &str) -> Result<Value> {
    const NT_AMDGPU_METADATA: u32 = 32;
    let file = ElfFile64::<Endianness>::parse(object)?;
    require(file.kind() == ObjectKind::Dynamic, "it is no shared object")?;
    if let Some(symbol) = file.dynamic_symbols().find(|symbol| symbol.is_undefined()) {
        return Err(format!("`{}` is undefined", symbol.name()?).into());
    }
    let descriptor = format!("{entry}.kd");
    let exported = file.dynamic_symbols().any(|symbol| symbol.name() == Ok(&descriptor));
    require(exported, "the kernel has no descriptor")?;
    let section = file.section_by_name(".note").ok_or("it has no notes")?;
    let mut notes =
        section.elf_section_header().notes(file.endian(), object)?.ok_or("it has no notes")?;
    while let Some(note) = notes.next()? {
        if note.name() == b"AMDGPU" && note.n_type(file.endian()).0 == NT_AMDGPU_METADATA {
            return Ok(rmpv::decode::read_value(&mut note.desc())?);
        }
    }
    Err("it has no metadata".into())
}

fn check_kernel(
    metadata: &Value,
    processor: &str,
    parameters: &[Parameter],
    needs: &Needs,
    lean: bool,
) -> Result {
    // From LLVM 23 on, an empty environment is spelt `unknown`, by clang too.
    let targets = ["", "unknown"].map(|it| format!("amdgcn-amd-amdhsa-{it}-{processor}"));
    let is_for = |target: &String| metadata["amdhsa.target"].as_str() == Some(target);
    require(targets.iter().any(is_for), "it is for another processor")?;
    let kernel = &metadata["amdhsa.kernels"][0];
    let number = |holder: &Value, key: &str| holder[key].as_u64().unwrap_or(u64::MAX);
    let mut arguments = kernel[".args"].as_array().cloned().unwrap_or_default();
    arguments
        .retain(|it| it[".value_kind"].as_str().is_none_or(|kind| !kind.starts_with("hidden_")));
    let found: Vec<_> =
        arguments.iter().map(|it| (number(it, ".offset"), number(it, ".size"))).collect();
    let expected = places(parameters);
    require(found == expected, &format!("its arguments lie at {found:?}, not at {expected:?}"))?;

    let wave = if processor.starts_with("gfx9") { 64 } else { 32 };
    require(number(kernel, ".wavefront_size") == wave, "its waves have the wrong size")?;
    let most = needs.group_limit.unwrap_or(1024);
    require(number(kernel, ".max_flat_workgroup_size") == most, "its groups have the wrong limit")?;
    let unbounded = kernel[".uses_dynamic_stack"].as_bool() != Some(false);
    require(!unbounded || needs.recursion, "the launcher would not reserve its stack")?;
    let scratch = unbounded || number(kernel, ".private_segment_fixed_size") > 0;
    require(!(lean && scratch), "it uses scratch memory")
}

/// The offset and size of each argument, as `docs/amd.md` gives them.
fn places(parameters: &[Parameter]) -> Vec<(u64, u64)> {
    let mut places = Vec::<(u64, u64)>::new();
    for parameter in parameters {
        let (size, align) = match *parameter {
            Parameter::Pointer | Parameter::Copied(..) => (8, 8),
            Parameter::Int(bits) | Parameter::Float(bits) => {
                (u64::from(bits / 8), u64::from(bits / 8))
            }
            Parameter::Bytes(0, _) => continue,
            Parameter::Bytes(size, align) => (size, align),
        };
        let end = places.last().map_or(0, |(offset, size)| offset + size);
        places.push((end.next_multiple_of(align), size));
    }
    places
}
