//! Holds a program's compilation before its link, and adds the images to that link.
//!
//! Rustc is given a script as its linker. The script says that it has been reached, waits for a
//! lock that the wrapper holds, and runs the real linker. If the wrapper dies the lock is freed, and
//! the link fails for lack of the images.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitCode, ExitStatus};
use std::time::Duration;

use object::write::{Object, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, SectionFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};
use tempfile::TempDir;

use super::compilation::Compilation;
use super::{cannot_run, command, remove_folder, script};
use crate::failure::{Failure, Result};

/// The argument that the script puts first.
pub(crate) const LINK: &str = "--link";

const LOCK: &str = "lock";
const REACHED: &str = "reached";
const IMAGES: &str = "images.o";
const POLL: Duration = Duration::from_millis(2);

pub(super) struct Held {
    rustc: Child,
    /// Its name is new each time, so that no caching wrapper serves a program that was linked before.
    folder: TempDir,
    lock: File,
}

impl Held {
    pub(super) fn start(program: &Compilation, mut rustc: Command) -> Result<Held> {
        let parent = program.kept("link");
        remove_folder(&parent)?;
        let prepare = || -> std::io::Result<_> {
            fs::create_dir_all(&parent)?;
            let folder = tempfile::tempdir_in(&parent)?;
            let lock = File::create(folder.path().join(LOCK))?;
            lock.lock().map(|()| (folder, lock))
        };
        let (folder, lock) = prepare().map_err(|error| Failure::io("write to", &parent, error))?;

        let linker = Path::new(linker_of(program));
        // Rustc goes by a linker's name to choose its options.
        let stand_in = folder.path().join("bin").join(linker.file_name().unwrap_or_default());
        let words = [LINK.as_ref(), folder.path().as_os_str(), linker.as_os_str()];
        script::write(&stand_in, &script::calling(&words))?;
        rustc.arg(format!("-Clinker={}", stand_in.display()));
        rustc.arg(format!("-Clink-arg={}", folder.path().join(IMAGES).display()));
        let rustc = rustc.spawn().map_err(|error| cannot_run(&rustc, error))?;
        Ok(Held { rustc, folder, lock })
    }

    /// Waits until rustc has come to its link. If it ends before, returns how.
    pub(super) fn wait_until_reached(&mut self) -> Result<Option<ExitStatus>> {
        while !self.folder.path().join(REACHED).exists() {
            if let Some(status) = self.rustc.try_wait().map_err(cannot_wait)? {
                return Ok(Some(status));
            }
            std::thread::sleep(POLL);
        }
        Ok(None)
    }

    /// Lets rustc link with `images`, and waits for its end.
    pub(super) fn finish(mut self, images: &[u8]) -> Result<ExitStatus> {
        let path = self.folder.path().join(IMAGES);
        let written = fs::write(&path, object_of(images));
        drop(self.lock);
        let status = self.rustc.wait().map_err(cannot_wait);
        written.map_err(|error| Failure::io("write", &path, error)).and(status)
    }
}

fn cannot_wait(error: std::io::Error) -> Failure {
    Failure::io("wait for", "rustc".as_ref(), error)
}

/// The linker that rustc would have run.
fn linker_of(program: &Compilation) -> &str {
    program.invocation.last("-Clinker").unwrap_or(
        match program.invocation.last("-Clinker-flavor") {
            Some("ld") => "ld",
            Some("ld.lld") => "lld",
            _ => "cc",
        },
    )
}

/// What the script does. The arguments are its folder, then the linker's command line.
pub(crate) fn wait_and_link(arguments: &[OsString]) -> Result<ExitCode> {
    let (folder, words) =
        arguments.split_first().ok_or_else(|| Failure::usage(format!("{LINK} is for rustc")))?;
    let folder = Path::new(folder);
    fs::write(folder.join(REACHED), [])
        .and_then(|()| File::open(folder.join(LOCK))?.lock_shared())
        .map_err(|error| Failure::io("wait for the kernels in", folder, error))?;
    let mut linker = command(words);
    let error = linker.exec();
    Err(cannot_run(&linker, error))
}

/// An object with `images` in a section, and a symbol by which the launcher finds them. What that
/// names is two words: the distance from itself to the images, and their length.
fn object_of(images: &[u8]) -> Vec<u8> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let section =
        object.add_section(Vec::new(), warpway_image::SECTION.into(), SectionKind::ReadOnlyData);
    object.section_mut(section).flags = SectionFlags::Elf {
        sh_type: elf::SHT_PROGBITS,
        sh_flags: elf::SHF_ALLOC | elf::SHF_GNU_RETAIN,
    };
    object.append_section_data(section, images, 1);

    let table = object.section_id(object::write::StandardSection::ReadOnlyData);
    let words = [0, images.len() as u64].map(u64::to_le_bytes).concat();
    let offset = object.append_section_data(table, &words, 8);
    let start = object::write::Relocation {
        offset,
        symbol: object.section_symbol(section),
        addend: 0,
        flags: object::RelocationFlags::Elf { r_type: elf::R_X86_64_PC64 },
    };
    object.add_relocation(table, start).expect("the relocation is one of ELF's own");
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
    // Without this, some linkers make the stack executable.
    object.add_section(Vec::new(), ".note.GNU-stack".into(), SectionKind::Other);
    object.write().expect("an object of plain sections can be written")
}
