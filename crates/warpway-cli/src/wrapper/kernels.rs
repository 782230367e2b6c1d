//! Compiles a program's kernels, into an object for its link.

use std::path::{Path, PathBuf};
use std::{env, fs};

use object::write::Object;
use object::{Architecture, BinaryFormat, Endianness, SectionFlags, SectionKind, elf};
use warpway_compiler::{Job, Program, RustKernel, Source, Toolchain};

use super::dump::Dump;
use super::in_parallel;
use super::record::Record;
use crate::catalog::{self, Catalog};
use crate::failure::{Failure, Result};
use crate::report::{Origin, warn};

const DEFAULT_TARGETS: [&str; 3] = ["cpu", "ptx", "spirv"];

/// A program must be linked again when one of these changes.
pub(super) const VARIABLES: [&str; 3] = ["WARPWAY_TARGETS", "WARPWAY_DUMP", "WARPWAY_LLVM"];

pub(super) struct Settings {
    targets: Vec<String>,
    dump: Option<Dump>,
    /// A program must be linked again when one of these changes, too.
    pub(super) files: Vec<PathBuf>,
}

impl Settings {
    pub(super) fn read(program: &Record) -> Result<Settings> {
        let set = |name| env::var_os(name).filter(|value| !value.is_empty());
        let manifest = set("CARGO_MANIFEST_PATH").map(PathBuf::from);
        let (origin, names) = match (set("WARPWAY_TARGETS"), &manifest) {
            (Some(list), _) => ("WARPWAY_TARGETS".into(), Some(split(&list.to_string_lossy()))),
            (None, Some(manifest)) => (manifest.display().to_string(), targets_in(manifest)?),
            (None, None) => (String::new(), None),
        };
        let mut targets = Vec::new();
        for name in names.unwrap_or(DEFAULT_TARGETS.map(String::from).into()) {
            let target = warpway_compiler::check_target(&name)
                .map_err(|it| Failure::usage(format!("{origin}: {it}")))?;
            targets.extend((!targets.contains(&target)).then_some(target));
        }
        if targets.is_empty() {
            return Err(Failure::usage(format!("{origin} names no target")));
        }

        let mut files: Vec<_> = manifest.into_iter().chain(env::current_exe().ok()).collect();
        // Cargo has changed the working directory, but not the shell's name for it.
        let dump = set("WARPWAY_DUMP")
            .map(|folder| PathBuf::from(set("PWD").unwrap_or_default()).join(folder));
        let dump = dump.map(|folder| Dump::start(&folder, program)).transpose()?;
        files.extend(dump.iter().map(|dump| dump.witness.clone()));
        // The explorer finds this among the program's dependencies.
        files.push(program.device_path(catalog::EXTENSION));
        Ok(Settings { targets, dump, files })
    }
}

fn split(list: &str) -> Vec<String> {
    list.split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect()
}

fn targets_in(manifest: &Path) -> Result<Option<Vec<String>>> {
    let text =
        fs::read_to_string(manifest).map_err(|error| Failure::io("read", manifest, error))?;
    let table: toml::Table = text.parse().map_err(|error| Failure::io("read", manifest, error))?;
    let Some(targets) =
        table.get("package").and_then(|it| it.get("metadata")?.get("warpway")?.get("targets"))
    else {
        return Ok(None);
    };
    let names = match targets {
        toml::Value::Array(names) => {
            names.iter().map(|name| name.as_str().map(String::from)).collect()
        }
        other => other.as_str().map(split),
    };
    let why = || {
        format!(
            "{}: `package.metadata.warpway.targets` must be a list of strings",
            manifest.display()
        )
    };
    names.map(Some).ok_or_else(|| Failure::usage(why()))
}

/// Returns the path of the object.
pub(super) fn compile(root: &Record, program: &Program, settings: &Settings) -> Result<PathBuf> {
    let toolchain = Toolchain::of(&root.invocation.rustc)?;
    let mut first = crate::worker(&toolchain);
    let catalog = Catalog {
        warpway_program: root.name().into(),
        rustc: root.invocation.rustc.clone(),
        targets: settings.targets.clone(),
        kernels: first.gather(program)?,
    };
    let (kernels, catalog_path) = (&catalog.kernels, root.device_path(catalog::EXTENSION));
    catalog.write(&catalog_path)?;

    let spare = std::sync::Mutex::new(Some(first));
    let worker = || {
        spare.lock().ok().and_then(|mut it| it.take()).unwrap_or_else(|| crate::worker(&toolchain))
    };
    let results = in_parallel(kernels, worker, |worker, kernel: &RustKernel| {
        let mut job = Job::new(Source::Rust(kernel.clone()), settings.targets.clone());
        job.dump = settings.dump.as_ref().map(|dump| dump.of(kernel));
        worker.compile(&job).map_err(|error| {
            let arguments = [catalog_path.as_ref(), "--kernel".as_ref(), kernel.symbol().as_ref()];
            let listed = Some((catalog_path.clone(), kernel.symbol().into()));
            Failure::from(error).of(&Origin::new(kernel.name(), listed, &arguments))
        })
    });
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
    if env::var_os("WARPWAY_TIMINGS").is_some_and(|it| !it.is_empty()) {
        eprint!("{}", crate::timings::table(&done));
    }
    let images: Vec<_> = done.iter().map(|(_, compiled)| &compiled.image[..]).collect();
    let object = root.device_path("images.o");
    fs::write(&object, wrap(&images.concat())).map_err(|it| Failure::io("write", &object, it))?;
    Ok(object)
}

/// An object whose one section the linker keeps, although no symbol names it.
fn wrap(images: &[u8]) -> Vec<u8> {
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
    object.write().expect("an object of two plain sections can be written")
}
