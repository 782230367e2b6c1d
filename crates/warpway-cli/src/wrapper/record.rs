//! What is kept of each library's compilation.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::invocation::Invocation;
use crate::failure::{Failure, Result};

/// The folder, within cargo's own, of the records and the device build.
const FOLDER: &str = "warpway";

#[derive(Hash, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) invocation: Invocation,
    pub(super) directory: PathBuf,
    pub(super) variables: BTreeMap<String, String>,
    /// Whether it depends on a procedural macro, perhaps through a crate that exports one.
    #[serde(default)]
    pub(super) uses_macros: bool,
    /// The folders that have moved since it was recorded, each with where it is now.
    #[serde(skip)]
    moves: Vec<(PathBuf, PathBuf)>,
}

/// Whether cargo sets this variable for each crate. No other is recorded: it might be a secret.
pub(super) fn is_per_crate(name: &str) -> bool {
    ["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_BIN_"].iter().any(|prefix| name.starts_with(prefix))
        || ["CARGO_CRATE_NAME", "CARGO_PRIMARY_PACKAGE", "CARGO_TARGET_TMPDIR", "OUT_DIR"]
            .contains(&name)
}

impl Record {
    pub(super) fn capture(invocation: Invocation) -> Record {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        let variables =
            std::env::vars_os().filter_map(text).filter(|(name, _)| is_per_crate(name)).collect();
        let directory = std::env::current_dir().unwrap_or_default();
        let record =
            Record { invocation, directory, variables, uses_macros: false, moves: Vec::new() };
        let uses_macros = record.externs().any(|library| match Record::of(&library) {
            Some(dependency) => dependency.uses_macros,
            None => library.extension().is_some_and(|extension| extension == "so"),
        });
        Record { uses_macros, ..record }
    }

    pub(super) fn of(library: &Path) -> Option<Record> {
        serde_json::from_slice(&std::fs::read(Record::path_for(library)?).ok()?).ok()
    }

    /// Cargo finds a library fresh after its target folder or workspace has been moved or copied.
    /// This follows it to `library`, and a member of the workspace to that of `program`.
    pub(super) fn follow(mut self, library: &Path, program: Option<&Path>) -> Record {
        let depth = if self.invocation.last("--target").is_some() { 3 } else { 2 };
        let target = |deps: &Path| deps.ancestors().nth(depth).map(PathBuf::from);
        let targets = target(&self.host_folder()).zip(library.parent().and_then(target));
        let workspaces = self.workspace().map(PathBuf::from).zip(program.map(PathBuf::from));
        self.moves = targets.into_iter().chain(workspaces).collect();

        let mut options = std::mem::take(&mut self.invocation.options);
        for value in options.iter_mut().filter_map(|(_, value)| value.as_mut()) {
            *value = match value.split_once('=').filter(|_| !value.starts_with('/')) {
                Some((kind, path)) => format!("{kind}={}", self.moved(path)),
                None => self.moved(value),
            };
        }
        self.invocation.options = options;
        self.variables =
            self.variables.iter().map(|(name, value)| (name.clone(), self.moved(value))).collect();
        self.directory = self.moved(&self.directory.to_string_lossy()).into();
        self
    }

    /// Where `path` is now, if it is a path at all.
    pub(super) fn moved(&self, path: &str) -> String {
        let rebase = |(old, new): &(PathBuf, PathBuf)| {
            let rest =
                path.strip_prefix(old.to_str()?).filter(|it| it.is_empty() || it.starts_with('/'));
            Some(format!("{}{}", new.display(), rest?))
        };
        self.moves.iter().find_map(rebase).unwrap_or(path.into())
    }

    /// The root of the workspace, if the crate lies within it. Only then is its source relative.
    pub(super) fn workspace(&self) -> Option<&Path> {
        self.invocation.source().filter(|source| source.is_relative()).map(|_| &*self.directory)
    }

    /// What the crate is compiled for, if that cannot launch kernels.
    pub(super) fn foreign_target(&self) -> Option<&str> {
        self.invocation.last("--target").filter(|&target| target != crate::HOST)
    }

    pub(super) fn name(&self) -> &str {
        self.invocation.last("--crate-name").unwrap_or_default()
    }

    pub(super) fn package(&self) -> &str {
        self.variables.get("CARGO_PKG_NAME").map_or("", String::as_str)
    }

    /// The crate's root file.
    pub(super) fn source(&self) -> Option<PathBuf> {
        self.invocation.source().map(|source| self.directory.join(source))
    }

    pub(super) fn stem(&self) -> String {
        format!("{}{}", self.name(), self.invocation.last("-Cextra-filename").unwrap_or_default())
    }

    fn host_folder(&self) -> PathBuf {
        self.directory.join(self.invocation.last("--out-dir").unwrap_or_default())
    }

    pub(super) fn device_folder(&self) -> PathBuf {
        self.host_folder().join(FOLDER)
    }

    /// A file of this crate's in the device build.
    pub(super) fn device_path(&self, extension: &str) -> PathBuf {
        self.device_folder().join(format!("lib{}.{extension}", self.stem()))
    }

    /// The list of files and variables that the host's compilation has read.
    pub(super) fn dep_info(&self) -> PathBuf {
        self.host_folder().join(format!("{}.d", self.stem()))
    }

    /// What the host's compilation of a library has produced.
    pub(super) fn host_outputs(&self) -> [PathBuf; 2] {
        ["rlib", "so"]
            .map(|extension| self.host_folder().join(format!("lib{}.{extension}", self.stem())))
    }

    pub(super) fn save(&self) -> Result<()> {
        let (folder, path) = (self.device_folder(), self.device_path("json"));
        let write = || -> std::io::Result<()> {
            std::fs::create_dir_all(&folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            file.write_all(&serde_json::to_vec(self)?)?;
            file.persist(&path).map(drop).map_err(|error| error.error)
        };
        write().map_err(|error| Failure::io("write", &path, error))
    }

    /// Where the record of the library at `library` would be.
    pub(super) fn path_for(library: &Path) -> Option<PathBuf> {
        Some(library.with_file_name(FOLDER).join(library.file_name()?).with_extension("json"))
    }

    /// The libraries that the crate names.
    pub(super) fn externs(&self) -> impl Iterator<Item = PathBuf> {
        self.invocation
            .all("--extern")
            .filter_map(|it| Some(self.directory.join(it.split_once('=')?.1)))
    }
}
