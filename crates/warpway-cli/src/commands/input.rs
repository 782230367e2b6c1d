//! Reading the files that a command is given. `-` is standard input.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use warpway_compiler::Input;
use warpway_system::tools::{duplicate, is_descriptor};

use crate::failure::{Failure, Result};

/// The most bytes of one file of code. LLVM needs many times a module's size in memory.
const LARGEST_MODULE: u64 = 1 << 30;

/// How files start that must be unpacked first.
const PACKED: [(&[u8], &str); 5] = [
    (b"\x1f\x8b", "gzip"),
    (b"\xfd7zXZ", "xz"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"BZh9", "bzip2"),
    (b"PK\x03\x04", "zip"),
];

/// Whether the path stands for standard input or output.
pub(super) fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call an input.
pub(super) fn name(path: &Path) -> String {
    if is_standard(path) { "<stdin>".into() } else { path.display().to_string() }
}

pub(super) fn check_one_is_standard<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<()> {
    match paths.filter(|path| is_standard(path)).count() {
        0 | 1 => Ok(()),
        _ => Err(Failure::usage("`-` is given twice, but standard input can be read only once")),
    }
}

/// Opens a file, with its size if that is known.
pub(super) fn open(path: &Path) -> Result<(File, Option<u64>)> {
    let file = match is_standard(path) {
        true => duplicate(io::stdin()),
        false => File::open(path),
    };
    let file = file.map_err(|error| unreadable(path, error))?;
    if file.is_terminal() {
        return Err(Failure::usage("the input is a terminal; name a file, or pipe one in"));
    }
    let size = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
    Ok((file, size))
}

pub(super) fn unreadable(path: &Path, error: io::Error) -> Failure {
    Failure::io("read", name(path).as_ref(), error)
}

/// What to do first, if a file that starts so is compressed.
pub(super) fn unpacking(start: &[u8]) -> Option<String> {
    let (_, format) = PACKED.iter().find(|(magic, _)| start.starts_with(magic))?;
    Some(format!("this is a {format} file; unpack it first"))
}

/// The content of a file of code.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    read_start(path, LARGEST_MODULE + 1)
}

fn read_start(path: &Path, length: u64) -> Result<Vec<u8>> {
    let (file, size) = open(path)?;
    let refuse = |why| Failure::refused(format!("{}: {why}", name(path)));
    let too_large =
        || refuse(format!("it is past the limit of {} GiB for an input", LARGEST_MODULE >> 30));
    if size.is_some_and(|size| size > LARGEST_MODULE) {
        return Err(too_large());
    }
    let mut content = Vec::new();
    file.take(length).read_to_end(&mut content).map_err(|error| unreadable(path, error))?;
    match unpacking(&content) {
        Some(advice) => Err(refuse(advice)),
        None if content.len() as u64 > LARGEST_MODULE => Err(too_large()),
        None if content.is_empty() => Err(refuse("it is empty".into())),
        None => Ok(content),
    }
}

/// The files as the worker can get them. It has its own standard input and none of our other
/// descriptors, and takes only paths that are text, so what it cannot open is read here.
pub(super) fn for_worker(paths: &[PathBuf]) -> Result<Vec<Input>> {
    check_one_is_standard(paths.iter().map(PathBuf::as_path))?;
    let input = |path: &PathBuf| match is_plain(path) {
        true => read_start(path, 8).map(|_| Input::Path(path.clone())),
        false => Ok(Input::Bytes(name(path), read(path)?)),
    };
    paths.iter().map(input).collect()
}

fn is_plain(path: &Path) -> bool {
    !is_standard(path) && !is_descriptor(path) && path.to_str().is_some() && path.is_file()
}
