//! Writing a command's results: each file whole or not at all.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use warpway_system::tools::{draft_in, is_descriptor};

use super::input::is_standard;
use crate::failure::{Failure, Result};
use crate::stdout::{print, unless_closed};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Fails if writing `output` would destroy one of `inputs`.
pub(super) fn check_is_no_input(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    if !inputs.iter().any(|input| is_same_file(input, output)) {
        return Ok(());
    }
    let why = "is an input, so it cannot be an output; name another file";
    Err(Failure::usage(format!("{} {why}", output.display())))
}

/// Whether the two outputs would overwrite each other.
pub(super) fn is_same_output(first: &Path, second: &Path) -> bool {
    let [a, b] = [first, second].map(|path| destination(path).ok());
    first == second || is_same_file(first, second) || a.is_some() && a == b
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    let is_file = |path: &Path| path.is_file() && !is_standard(path);
    is_file(first) && is_file(second) && same_file::is_same_file(first, second).unwrap_or(false)
}

/// Writes each content to its path. No file is replaced until all are ready, and then in one step.
pub(super) fn write(files: &[(&Path, &[u8])]) -> Result<()> {
    let (mut ready, mut streams) = (Vec::new(), Vec::new());
    for &(path, content) in files {
        // A device or a pipe cannot be replaced.
        let is_special = path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
        if is_standard(path) || is_descriptor(path) || is_special {
            streams.push((path, content));
        } else {
            ready
                .push((path, prepare(path, content).map_err(|it| Failure::io("write", path, it))?));
        }
    }
    for (path, content) in streams {
        if is_standard(path) {
            print(content)?;
        } else {
            let outcome =
                File::options().append(true).open(path).and_then(|mut it| it.write_all(content));
            unless_closed(outcome).map_err(|error| Failure::io("write", path, error))?;
        }
    }
    ready.into_iter().try_for_each(|(path, (file, destination))| {
        file.persist(destination).map(drop).map_err(|it| Failure::io("write", path, it.error))
    })
}

/// A finished file beside the one that it is to replace, and the path of that.
fn prepare(path: &Path, content: &[u8]) -> io::Result<(NamedTempFile, PathBuf)> {
    let destination = destination(path)?;
    // Renaming would pass over a file's own permissions.
    let old = match File::options().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        old => Some(old?.metadata()?.permissions()),
    };
    // Its errors name the temporary file, which the user knows nothing of.
    let file = draft_in(destination.parent().unwrap_or(&destination), false);
    let mut file = file.map_err(|error| error.kind())?;
    file.as_file_mut().write_all(content)?;
    old.map(|old| file.as_file().set_permissions(old)).transpose()?;
    Ok((file, destination))
}

/// Where `path` leads, even if no file is there yet.
fn destination(path: &Path) -> io::Result<PathBuf> {
    if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return Err(ErrorKind::IsADirectory.into());
    }
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let links = std::iter::successors(Some(std::path::absolute(path)?), follow);
    let end = links.take(MOST_LINKS).last().unwrap_or_default();
    match end.parent().zip(end.file_name()) {
        Some((folder, name)) => Ok(folder.canonicalize()?.join(name)),
        None => Err(ErrorKind::IsADirectory.into()),
    }
}
