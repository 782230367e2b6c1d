//! Checks that a program's `warpway` crate is the one that this compiler writes code for.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::compilation::Compilation;
use crate::VERSION;
use crate::environment::this_program;
use crate::failure::{Failure, Result};

/// The layouts that kernels and the launcher share.
const ABI: &str = include_str!(concat!(env!("DEVICE_SOURCE"), "/abi.rs"));

/// The crate `warpway` or `warpway-device`, as it was compiled.
#[derive(Serialize, Deserialize)]
pub(super) struct Launcher {
    version: String,
    /// Its own file of those layouts, with the text.
    abi: Option<(PathBuf, String)>,
}

impl Launcher {
    /// Whether `compilation` is of one of the two.
    pub(super) fn is(compilation: &Compilation) -> bool {
        ["warpway", "warpway-device"].iter().any(|package| compilation.is_library_of(package))
    }

    pub(super) fn of(compilation: &Compilation) -> Option<Launcher> {
        let root = compilation.source().filter(|_| compilation.is_library_of("warpway-device"));
        let abi = root.map(|root| root.with_file_name("abi.rs"));
        let abi = abi.and_then(|path| std::fs::read_to_string(&path).ok().map(|text| (path, text)));
        let version = std::env::var("CARGO_PKG_VERSION").unwrap_or_default();
        Launcher::is(compilation).then_some(Launcher { version, abi })
    }

    pub(super) fn check(&self) -> Result<()> {
        check_version(&self.version)?;
        // Between two releases, commits differ while the version does not.
        match &self.abi {
            Some((path, text)) if text != ABI => Err(Failure::refused(format!(
                "the program's `warpway` crate and {} are from different commits of Warpway \
                 {VERSION}: {} has changed\n\
                 install `warpway-cli` from the same source as the dependency",
                this_program().display(),
                path.display()
            ))),
            _ => Ok(()),
        }
    }
}

pub(crate) fn check_version(version: &str) -> Result<()> {
    if version == VERSION {
        return Ok(());
    }
    Err(Failure::refused(format!(
        "the program depends on `warpway` {version}, but {} is version {VERSION}, and they must be the same\n\
         install `warpway-cli` {version}, or depend on `warpway = \"={VERSION}\"`",
        this_program().display()
    )))
}
