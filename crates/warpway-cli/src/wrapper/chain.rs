//! Gets a library's bitcode through another wrapper, such as sccache.
//!
//! Such a wrapper may serve an rlib from its cache and run no compiler. So it is given a script as
//! its compiler, which runs rustc and packs the bitcode into the rlib. The two are then cached as one
//! file, and cannot be from different compilations. Afterwards the bitcode is taken out again.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode};

use object::read::archive::ArchiveFile;

use super::compilation::{Compilation, FOLDER};
use super::invocation::Invocation;
use super::{command, exit_code, script, temporaries, units, wait_for};
use crate::environment::find;
use crate::failure::{Failure, Result};

/// The argument that the script puts first.
pub(crate) const PACK: &str = "--pack";

/// The name of each member that is added. It holds a file's name, a line break, and its content.
const MEMBER: &str = "warpway.unit";
const HEADER_SIZE: u64 = 60;

/// The command that has `wrapper` compile `library`, for which cargo has given `arguments`.
pub(super) fn behind(
    wrapper: &OsStr,
    library: &Compilation,
    arguments: &[OsString],
) -> Result<Command> {
    let (programs, options) = arguments.split_at(library.invocation.programs);
    let words: Vec<_> =
        [PACK.as_ref()].into_iter().chain(programs.iter().map(|it| &**it)).collect();
    let text = script::calling(&words)?;
    // Sccache remembers what it has learnt of a compiler by its path and its time.
    let mut hasher = DefaultHasher::new();
    let built = find(&library.invocation.rustc).and_then(|it| it.metadata().ok()?.modified().ok());
    (&text, built).hash(&mut hasher);
    let path = library.folder.join(FOLDER).join(format!("{:016x}/rustc", hasher.finish()));
    if !path.is_file() {
        script::write(&path, &text)?;
    }
    let mut command = Command::new(wrapper);
    command.arg(path).args(options);
    Ok(command)
}

/// What the script does. The arguments are the compiler's command line.
pub(crate) fn compile_and_pack(arguments: &[OsString]) -> Result<ExitCode> {
    let invocation = Some(arguments).filter(|it| !it.is_empty()).and_then(Invocation::parse);
    let first = invocation.as_ref().and_then(|it| arguments.get(it.programs));
    // Sccache takes a compiler that accepts `+stable` for rustup's, and runs the one behind it.
    if first.is_some_and(|it| it.as_encoded_bytes().starts_with(b"+")) {
        return Ok(ExitCode::FAILURE);
    }
    let status = wait_for(&mut command(arguments))?;
    let library = invocation.filter(Invocation::generates_code).and_then(Compilation::new);
    if let Some(library) = library.filter(|_| status.success())
        && let Some(rlib) = library.rlib().filter(|rlib| rlib.is_file())
    {
        pack(&library, &rlib).map_err(|error| Failure::io("write", &rlib, error))?;
    }
    exit_code(status)
}

fn pack(library: &Compilation, rlib: &Path) -> io::Result<()> {
    let mut archive = File::options().append(true).open(rlib)?;
    let mut files = temporaries::files(library);
    files.retain(|file| file.kind == units::UNOPTIMIZED);
    files.sort_by(|a, b| a.path.cmp(&b.path));
    for file in files {
        let name = file.path.file_name().unwrap_or_default().as_encoded_bytes();
        let content = [name, b"\n", &fs::read(&file.path)?].concat();
        let (name, size) = (format!("{MEMBER}/"), content.len());
        writeln!(archive, "{name:<16}{:<12}{:<6}{:<6}{:<8}{size:<10}`", 0, 0, 0, 644)?;
        archive.write_all(&content)?;
        archive.write_all(&b"\n"[..size % 2])?;
    }
    Ok(())
}

/// Leaves the rlib and the temporary files of `library` as rustc itself would have.
pub(super) fn unpack(library: &Compilation) -> Result<()> {
    let Some(rlib) = library.rlib() else { return Ok(()) };
    let restore = || -> io::Result<()> {
        let (bytes, mut end) = (fs::read(&rlib)?, None);
        for member in ArchiveFile::parse(&*bytes).map_err(io::Error::other)?.members() {
            let member = member.map_err(io::Error::other)?;
            if member.name() == MEMBER.as_bytes() {
                end.get_or_insert(member.file_range().0 - HEADER_SIZE);
                let content = member.data(&*bytes).map_err(io::Error::other)?;
                let mut parts = content.splitn(2, |&byte| byte == b'\n');
                let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
                let name = Path::new(&*name).file_name().unwrap_or_default();
                fs::write(library.folder.join(name), parts.next().unwrap_or_default())?;
            }
        }
        let Some(end) = end else { return Ok(()) };
        // The file may be a hard link into the other wrapper's cache.
        fs::remove_file(&rlib)?;
        fs::write(&rlib, &bytes[..end as usize])
    };
    restore().map_err(|error| Failure::io("take the bitcode out of", &rlib, error))
}
