//! The compilation that cargo has asked for, and where its files are.

use std::path::{Path, PathBuf};

use warpway_compiler::Toolchain;
use warpway_image::Host;

use super::invocation::Invocation;
use crate::failure::Result;

/// The folder, within cargo's own, of all that the wrapper keeps.
pub(super) const FOLDER: &str = "warpway";

pub(super) struct Compilation {
    pub(super) invocation: Invocation,
    /// Where rustc writes.
    pub(super) folder: PathBuf,
    pub(super) package: String,
}

impl Compilation {
    /// Unless `invocation` is one of cargo's questions, which write nothing.
    pub(super) fn new(invocation: Invocation) -> Option<Compilation> {
        let folder = std::path::absolute(invocation.last("--out-dir")?).ok()?;
        let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
        Some(Compilation { invocation, folder, package })
    }

    /// What the crate is compiled for, unless no program can hold kernels there.
    pub(super) fn host(&self) -> Option<Host> {
        self.invocation.last("--target").map_or(Host::OWN, Host::of)
    }

    /// Its compiler, set up for that host.
    pub(super) fn toolchain(&self) -> Result<Toolchain> {
        let toolchain = Toolchain::of(&self.invocation.rustc)?;
        match self.invocation.last("--target") {
            Some(target) => Ok(toolchain.for_target(target)?),
            None => Ok(toolchain),
        }
    }

    /// Whether this is the library of the package called `package`.
    pub(super) fn is_library_of(&self, package: &str) -> bool {
        self.package == package && self.invocation.is_library()
    }

    pub(super) fn name(&self) -> &str {
        self.invocation.last("--crate-name").unwrap_or_default()
    }

    /// The crate's root file.
    pub(super) fn source(&self) -> Option<PathBuf> {
        std::path::absolute(self.invocation.source()?).ok()
    }

    /// What the names of rustc's outputs are made from.
    pub(super) fn stem(&self) -> String {
        format!("{}{}", self.name(), self.invocation.last("-Cextra-filename").unwrap_or_default())
    }

    /// The archive that rustc makes, if the crate is such a library.
    pub(super) fn rlib(&self) -> Option<PathBuf> {
        let path = self.folder.join(format!("lib{}.rlib", self.stem()));
        self.invocation.has_type(&["lib", "rlib"]).then_some(path)
    }

    /// A file that the wrapper keeps for this crate.
    pub(super) fn kept(&self, extension: &str) -> PathBuf {
        self.folder.join(FOLDER).join(format!("lib{}.{extension}", self.stem()))
    }

    /// The list of files and variables that rustc has read.
    pub(super) fn dep_info(&self) -> PathBuf {
        self.folder.join(format!("{}.d", self.stem()))
    }

    /// The libraries that the crate names.
    pub(super) fn externs(&self) -> impl Iterator<Item = PathBuf> {
        let paths = self.invocation.all("--extern").filter_map(|it| it.split_once('='));
        paths.filter_map(|(_, path)| std::path::absolute(Path::new(path)).ok())
    }
}
