//! Makes procedural macros expand alike in the host's compilation and the device's.
//!
//! A macro that iterates a `HashSet` emits its items in another order on each run. Closures are
//! numbered in that order, so two of one size could swap their `TypeId`s unnoticed, and each launch
//! would run the other's code. `std` gets its hash keys from `getrandom`, which can be interposed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::record::Record;
use super::replay::lock;
use crate::environment::variable;
use crate::failure::{Failure, Result};

const SOURCE: &str = include_str!("seed/library.rs");

/// Has `rustc`, which compiles the crate of `record`, use fixed hash keys if it may run a macro.
pub(super) fn fix(rustc: &mut Command, record: &Record) -> Result<()> {
    if !record.uses_macros || record.foreign_target().is_some() {
        return Ok(());
    }
    let library = library(record)?;
    let mut prepend = |name: &str, path: &Path| {
        let mut value = path.as_os_str().to_owned();
        if let Some(old) = variable(name) {
            value.extend([":".into(), old]);
        }
        rustc.env(name, value);
    };
    // The loader splits the one list at spaces, but not the other.
    if library.as_os_str().as_encoded_bytes().contains(&b' ') {
        prepend("LD_LIBRARY_PATH", library.parent().unwrap_or(&library));
        prepend("LD_PRELOAD", library.file_name().unwrap_or_default().as_ref());
    } else {
        prepend("LD_PRELOAD", &library);
    }
    Ok(())
}

/// The library's path, after building it if need be.
fn library(record: &Record) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    SOURCE.hash(&mut hasher);
    let folder = record.device_folder().join(format!("seed-{:016x}", hasher.finish()));
    let library = folder.join("libwarpway_seed.so");
    let _alone = lock(&folder.join("lock"))?;
    if library.is_file() {
        return Ok(library);
    }
    let (source, unfinished) = (folder.join("seed.rs"), folder.join("unfinished"));
    std::fs::write(&source, SOURCE).map_err(|error| Failure::io("write", &source, error))?;
    let answer = Command::new(&record.invocation.rustc)
        .args(["--crate-type=cdylib", "--edition=2024", "-Cpanic=abort", "-O", "-o"])
        .args([&unfinished, &source])
        .args(record.invocation.last("-Clinker").map(|linker| format!("-Clinker={linker}")))
        .output()
        .map_err(|error| Failure::io("run", &record.invocation.rustc, error))?;
    if !answer.status.success() {
        return Err(Failure::io("build", &library, String::from_utf8_lossy(&answer.stderr)));
    }
    std::fs::rename(unfinished, &library).map_err(|error| Failure::io("write", &library, error))?;
    Ok(library)
}
