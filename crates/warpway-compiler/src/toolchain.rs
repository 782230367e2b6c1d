//! The Rust toolchain whose LLVM and standard library a job uses.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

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
}
