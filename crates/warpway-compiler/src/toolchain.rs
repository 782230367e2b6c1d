//! The Rust toolchain whose LLVM and standard library a job uses.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};
use warpway_image::Host;

use crate::{Error, Result};

/// The machine that the compiler runs on. Any other than a host can still compile for one.
const OWN: Host = match Host::OWN {
    Some(host) => host,
    None => Host::X86Linux,
};

/// A `rustc` and its files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Toolchain {
    pub(crate) rustc: PathBuf,
    pub(crate) sysroot: PathBuf,
    /// Where the kernels will be launched. That decides the standard library, and the code for `cpu`.
    pub(crate) host: Host,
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
        Ok(Toolchain { rustc, sysroot, host: OWN })
    }

    /// The same toolchain, for kernels that are launched on another system. `triple` is as in rustc's `--target`, and
    /// the standard library for it must be installed.
    pub fn for_target(self, triple: &str) -> Result<Toolchain> {
        let host = Host::of(triple).ok_or_else(|| {
            let all = Host::ALL.map(Host::triple).join(", ");
            Error::Usage(format!("kernels cannot be launched on {triple}; the hosts are {all}"))
        })?;
        Ok(Toolchain { host, ..self })
    }

    /// The system that kernels are launched on, as in rustc's `--target`.
    pub fn target(&self) -> &'static str {
        self.host.triple()
    }

    /// Where the toolchain would have one of its own programs, such as `rust-lld`.
    pub(crate) fn tool(&self, name: &str) -> PathBuf {
        self.sysroot.join("lib/rustlib").join(OWN.triple()).join("bin").join(name)
    }
}
