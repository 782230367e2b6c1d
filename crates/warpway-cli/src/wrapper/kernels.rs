//! Compiles a program's kernels, into an object for its link.

use std::fs;
use std::path::Path;

use object::write::Object;
use object::{Architecture, BinaryFormat, Endianness, SectionFlags, SectionKind, elf};
use warpway_compiler::{Job, Program, RustKernel, Source, Toolchain};

use super::parts::compile_all;
use super::record::Record;
use super::settings::Settings;
use crate::catalog::{self, Catalog};
use crate::environment::variable;
use crate::failure::{Failure, Result};
use crate::progress::Progress;
use crate::report::{Origin, warn};

/// Returns the images, one after the other.
pub(super) fn compile(
    root: &Record,
    program: &Program,
    settings: &Settings,
    progress: Progress,
) -> Result<Vec<u8>> {
    let toolchain = Toolchain::of(&root.invocation.rustc)?;
    let mut first = crate::worker::new(&toolchain)?;
    progress.say(format!("finding the kernels of {}", root.name()));
    let catalog = Catalog {
        warpway_program: root.name().into(),
        rustc: root.invocation.rustc.clone(),
        targets: settings.targets.clone(),
        kernels: first.gather(program)?,
    };
    let (kernels, catalog_path) = (&catalog.kernels, root.device_path(catalog::EXTENSION));
    catalog.write(&catalog_path)?;

    let job = |kernel: &RustKernel| {
        let mut job = Job::new(Source::Rust(kernel.clone()), settings.targets.clone());
        job.dump = settings.dump.as_ref().map(|dump| dump.of(kernel));
        job
    };
    let jobs: Vec<_> = kernels.iter().map(job).collect();
    let results = compile_all(&jobs, (first, &toolchain), |worker, number, job| {
        let kernel = &kernels[number];
        progress.say(format!("compiling kernel {}/{}: {}", number + 1, jobs.len(), kernel.name()));
        worker.compile(job).map_err(|error| {
            let arguments = [catalog_path.as_ref(), "--kernel".as_ref(), kernel.symbol().as_ref()];
            let listed = Some((catalog_path.clone(), kernel.symbol().into()));
            Failure::from(error).of(&Origin::new(kernel.name(), listed, &arguments))
        })
    });
    drop(progress);
    let (mut done, mut failures) = (Vec::new(), Vec::new());
    for (kernel, result) in kernels.iter().zip(&results) {
        match result {
            Ok(compiled) => done.push((kernel.name(), compiled)),
            Err(failure) => failures.push(failure.clone()),
        }
    }
    if let Some(failure) = Failure::join(failures) {
        return Err(failure);
    }
    for (name, compiled) in &done {
        let tell = |it| warn(&format!("{it}\nin the kernel `{name}`"), root.invocation.format());
        compiled.warnings.iter().for_each(tell);
    }
    if variable("WARPWAY_TIMINGS").is_some() {
        crate::timings::show(&done);
    }
    let images: Vec<_> = done.iter().map(|(_, compiled)| &compiled.image[..]).collect();
    Ok(images.concat())
}

/// Writes an object whose one section the linker keeps, although no symbol names it.
pub(super) fn write_object(path: &Path, images: &[u8]) -> Result<()> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let section =
        object.add_section(Vec::new(), warpway_image::SECTION.into(), SectionKind::ReadOnlyData);
    object.section_mut(section).flags = SectionFlags::Elf {
        sh_type: elf::SHT_PROGBITS,
        sh_flags: elf::SHF_ALLOC | elf::SHF_GNU_RETAIN,
    };
    object.append_section_data(section, images, 1);
    // Without this, some linkers make the stack executable.
    object.add_section(Vec::new(), ".note.GNU-stack".into(), SectionKind::Other);
    let bytes = object.write().expect("an object of two plain sections can be written");
    fs::write(path, bytes).map_err(|it| Failure::io("write", path, it))
}
