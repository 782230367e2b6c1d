//! Debian's newest Rust, as a folder of unpacked packages that commands are run in. It needs a later
//! C library than most machines have, and being a distribution's, it keeps its LLVM elsewhere than rustup's.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::Result;
use crate::checkers::Unpacked;
use crate::project::{root, target};

const RUST: Unpacked = Unpacked {
    name: "debian-rust",
    release: "trixie",
    packages: &["rustc", "cargo", "rust-clippy", "bash", "dash", "coreutils"],
    is_whole_system: true,
};

/// Takes the folder, then pairs of what to mount and where, then `--` and a script.
const ENTER: &str = r#"
set -e
root=$1; shift
while [ "$1" != -- ]; do mkdir -p "$root$2"; mount --rbind "$1" "$root$2"; shift 2; done
exec "$(PATH=$PATH:/usr/sbin command -v chroot)" "$root" /usr/bin/env -i HOME=/home/user \
  PATH=/usr/bin:/build/debug CARGO_NET_OFFLINE=true CARGO_TARGET_DIR=/build /bin/sh -ec "$2"
"#;

pub(crate) struct DebianRust(PathBuf);

impl DebianRust {
    pub(crate) fn install() -> Result<DebianRust> {
        let system = RUST.install()?;
        if !system.join("usr/bin/cc").is_symlink() {
            std::os::unix::fs::symlink("gcc", system.join("usr/bin/cc"))?;
        }
        Ok(DebianRust(system))
    }

    /// Runs a shell script there, with the repository at `/warpway` and our debug build on the path.
    /// Cargo is offline, and has the crates that this machine's has fetched.
    pub(crate) fn shell(&self, script: &str) -> Result<Command> {
        let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
        let cargo_home = cargo_home.or_else(|| Some(env::home_dir()?.join(".cargo")));
        let (cargo_home, build) = (cargo_home.ok_or("cargo has no home")?, target().join("debian"));
        fs::create_dir_all(&build)?;
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--mount", "sh", "-c", ENTER, "sh"]).arg(&self.0);
        for (from, to) in [
            (Path::new("/proc"), "/proc"),
            (Path::new("/dev"), "/dev"),
            (root(), "/warpway"),
            (&build, "/build"),
            (&cargo_home, "/home/user/.cargo"),
        ] {
            unshare.arg(from).arg(to);
        }
        unshare.args(["--", script]);
        Ok(unshare)
    }
}
