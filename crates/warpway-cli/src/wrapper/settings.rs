//! What the variables and a program's manifest ask of its build.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::compilation::Compilation;
use super::dump::Dump;
use crate::catalog;
use crate::environment::variable;
use crate::failure::{Failure, Result};

const DEFAULT_TARGETS: [&str; 4] = ["cpu", "ptx", "spirv", "vulkan"];

/// A program must be linked again when one of these changes.
pub(super) const VARIABLES: [&str; 3] = ["WARPWAY_TARGETS", "WARPWAY_DUMP", "WARPWAY_LLVM"];

pub(super) struct Settings {
    pub(super) targets: Vec<String>,
    pub(super) dump: Option<Dump>,
    /// A program must be linked again when one of these changes, too.
    pub(super) files: Vec<PathBuf>,
}

impl Settings {
    pub(super) fn read(program: &Compilation) -> Result<Settings> {
        let manifest = variable("CARGO_MANIFEST_PATH").map(PathBuf::from);
        let targets = targets(manifest.as_deref())?;
        let mut files: Vec<_> = manifest.into_iter().chain(env::current_exe().ok()).collect();
        // Cargo has changed the working directory, but not the shell's name for it.
        let dump = variable("WARPWAY_DUMP")
            .map(|folder| PathBuf::from(variable("PWD").unwrap_or_default()).join(folder));
        let dump = dump.map(|folder| Dump::start(&folder, program)).transpose()?;
        files.extend(dump.iter().map(|dump| dump.witness.clone()));
        // The explorer finds this among the program's dependencies.
        files.push(program.kept(catalog::EXTENSION));
        Ok(Settings { targets, dump, files })
    }
}

/// The targets of the package with this manifest, each once.
pub(crate) fn targets(manifest: Option<&Path>) -> Result<Vec<String>> {
    let (origin, names) = match (variable("WARPWAY_TARGETS"), manifest) {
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

    Ok(targets)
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
