//! Scripts that stand in for the compiler or the linker, and call this program.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::Path;

use warpway_system::tools::{draft_in, script};

use crate::environment::this_program;
use crate::failure::{Failure, Result};

/// A script that runs this program with `words`, and then its own arguments.
pub(super) fn calling(words: &[&OsStr]) -> Result<Vec<u8>> {
    let program = this_program();
    script(&[&[program.as_os_str()], words].concat()).map_err(|it| Failure::refused(it.to_string()))
}

/// Writes `text` as a program, in one step, since another compilation may be running the same.
pub(super) fn write(path: &Path, text: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let write = || -> std::io::Result<()> {
        fs::create_dir_all(folder)?;
        let mut file = draft_in(folder, true)?;
        file.write_all(text)?;
        Ok(file.into_temp_path().persist(path)?)
    };
    write().map_err(|error| Failure::io("write", path, error))
}
