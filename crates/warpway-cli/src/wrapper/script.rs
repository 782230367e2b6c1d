//! Scripts that stand in for the compiler or the linker, and call this program.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::environment::this_program;
use crate::failure::{Failure, Result};

/// A script that runs this program with `words`, and then its own arguments.
pub(super) fn calling(words: &[&OsStr]) -> Vec<u8> {
    let mut text = b"#!/bin/sh\nexec".to_vec();
    for word in [this_program().as_os_str()].iter().chain(words) {
        let parts: Vec<_> = word.as_encoded_bytes().split(|&byte| byte == b'\'').collect();
        text.extend([b" '", &parts.join(&b"'\\''"[..])[..], b"'"].concat());
    }
    text.extend(b" \"$@\"\n");
    text
}

/// Writes `text` as a program, in one step, since another compilation may be running the same.
pub(super) fn write(path: &Path, text: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let write = || -> std::io::Result<()> {
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text)?;
        fs::set_permissions(&file, PermissionsExt::from_mode(0o755))?;
        Ok(file.into_temp_path().persist(path)?)
    };
    write().map_err(|error| Failure::io("write", path, error))
}
