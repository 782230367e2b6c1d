//! The Rust toolchain whose LLVM and standard library a job uses.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::rust_std::{CRATES_LEFT_OUT, LAST_CRATES};
use crate::{Error, Result};

pub(crate) const HOST: &str = "x86_64-unknown-linux-gnu";

/// A `rustc` and its files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Toolchain {
    pub(crate) rustc: PathBuf,
    pub(crate) sysroot: PathBuf,
}

impl Toolchain {
    /// The toolchain of `RUSTC`, else of the `rustc` on the path.
    pub fn find() -> Result<Toolchain> {
        Toolchain::of(Path::new(&std::env::var_os("RUSTC").unwrap_or("rustc".into())))
    }

    /// The toolchain of `rustc`.
    pub fn of(rustc: &Path) -> Result<Toolchain> {
        if let Some(sysroot) = sysroot_around(rustc) {
            return Ok(Toolchain { rustc: rustc.into(), sysroot });
        }
        let failed = |why: String| {
            Error::Environment(format!(
                "cannot run {}, whose LLVM and standard library Warpway uses: {why}",
                rustc.display()
            ))
        };
        let answer = Command::new(rustc)
            .args(["--print", "sysroot"])
            .output()
            .map_err(|it| failed(it.to_string()))?;
        if !answer.status.success() {
            return Err(failed(String::from_utf8_lossy(&answer.stderr).trim().into()));
        }
        let sysroot = PathBuf::from(String::from_utf8_lossy(&answer.stdout).trim_end_matches('\n'));
        // Rustup's proxy would choose again, by the working directory.
        let rustc =
            Some(sysroot.join("bin/rustc")).filter(|own| own.is_file()).unwrap_or(rustc.into());
        Ok(Toolchain { rustc, sysroot })
    }

    /// Differs between any two builds of Rust: the names of their rlibs hold a hash.
    #[doc(hidden)]
    pub fn identity(&self) -> Result<String> {
        let rlibs = self.standard_library()?;
        Ok(rlibs.iter().filter_map(|path| path.file_name()?.to_str()).collect())
    }

    /// The rlibs of the standard library, each before those it depends on.
    pub(crate) fn standard_library(&self) -> Result<Vec<PathBuf>> {
        let folder = self.sysroot.join("lib/rustlib").join(HOST).join("lib");
        let entries =
            std::fs::read_dir(&folder).map_err(|error| Error::io("read", &folder, error))?;
        let mut found: Vec<_> = entries
            .flatten()
            .filter_map(|entry| {
                let name = entry.file_name().into_string().ok()?;
                let (name, _) = name.strip_prefix("lib")?.strip_suffix(".rlib")?.split_once('-')?;
                let rank = LAST_CRATES.iter().position(|&known| known == name);
                (!CRATES_LEFT_OUT.contains(&name)).then(|| (rank, entry.path()))
            })
            .collect();
        found.sort();
        Ok(found.into_iter().map(|(_, path)| path).collect())
    }
}

/// The sysroot of a `rustc` that lies in its own installation, as the one that cargo names does.
/// Asking it would take a twentieth of a rebuild.
fn sysroot_around(rustc: &Path) -> Option<PathBuf> {
    let sysroot = rustc.parent()?.parent()?;
    let is_driver = |entry: std::fs::DirEntry| {
        entry.file_name().as_encoded_bytes().starts_with(b"librustc_driver-")
    };
    let is_installed = rustc.canonicalize().ok()? == sysroot.join("bin/rustc")
        && sysroot.join("lib/rustlib").is_dir()
        && std::fs::read_dir(sysroot.join("lib")).ok()?.flatten().any(is_driver);
    is_installed.then(|| sysroot.into())
}

#[test]
fn a_sysroot_is_only_inferred_where_rustc_would_say_the_same() {
    let asked = Toolchain::of("rustc".as_ref()).unwrap();
    assert_eq!(sysroot_around(&asked.rustc), Some(asked.sysroot));
    let folder = tempfile::tempdir().unwrap();
    let link = folder.path().join("bin/rustc");
    std::fs::create_dir(folder.path().join("bin")).unwrap();
    std::os::unix::fs::symlink(&asked.rustc, &link).unwrap();
    assert_eq!(sysroot_around(&link), None);
}
