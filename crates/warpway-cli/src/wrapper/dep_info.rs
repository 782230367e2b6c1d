//! The `.d` file in which rustc tells cargo what a compilation has read.

use std::path::{Path, PathBuf};

use crate::failure::{Failure, Result};

const VARIABLE: &str = "# env-dep:";

/// Has cargo also build again when one of `files` or `variables` changes.
pub(super) fn extend(path: &Path, files: &[PathBuf], variables: &[&str]) -> Result<()> {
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
