//! The `.d` file in which rustc tells cargo what a compilation has read.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::failure::{Failure, Result};

const VARIABLE: &str = "# env-dep:";

/// Has cargo also build again when one of `files` or `variables` changes.
pub(crate) fn extend(path: &Path, files: &[PathBuf], variables: &[&str]) -> Result<()> {
    let Ok(text) = std::fs::read_to_string(path) else { return Ok(()) };
    // Cargo reads only the first rule.
    let (rule, rest) = text.split_once('\n').unwrap_or((&text, ""));
    let mut text = rule.to_owned();
    for file in files
        .iter()
        .filter_map(|file| file.to_str())
        .filter(|file| !file.contains(['\n', '\r', '\t']))
    {
        text += &format!(" {}", file.replace(' ', "\\ "));
    }
    text += &format!("\n{rest}\n");
    for name in variables {
        text += &match std::env::var(name) {
            Ok(value) => format!(
                "{VARIABLE}{name}={}\n",
                value.replace('\\', "\\\\").replace('\n', "\\n").replace('\r', "\\r")
            ),
            Err(_) => format!("{VARIABLE}{name}\n"),
        };
    }
    std::fs::write(path, text).map_err(|error| Failure::io("write", path, error))
}

/// The files that the first rule names.
pub(crate) fn files(path: &Path) -> Vec<PathBuf> {
    let rules = std::fs::read_to_string(path).unwrap_or_default().replace("\\ ", "\0");
    let words = rules.lines().take(1).flat_map(|rule| rule.split(' '));
    words.map(|word| word.replace('\0', " ").into()).collect()
}

/// Writes a file whose loss makes cargo build the program again. It must not look newly changed.
pub(crate) fn write_witness(path: &Path, content: &[u8]) -> Result<()> {
    let write = |mut file: std::fs::File| {
        file.write_all(content)?;
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1))
    };
    std::fs::File::create(path).and_then(write).map_err(|error| Failure::io("write", path, error))
}
