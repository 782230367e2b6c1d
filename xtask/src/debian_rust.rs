//! Debian's newest Rust, as a folder of unpacked packages that commands are run in. It needs a later
//! C library than most machines have, and being a distribution's, it keeps its LLVM elsewhere than rustup's.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::Result;
use crate::checkers::{Needs, Unpacked};
use crate::hosts::WITH_QEMU;
use crate::project::{root, target};

const RUST: Unpacked = Unpacked {
    name: "debian-rust",
    release: "trixie",
    packages: &["rustc", "cargo", "rust-clippy", "bash", "dash", "coreutils"],
    needs: Needs::Everything,
};
const RUST_FOR_ARM: Unpacked = Unpacked {
    name: "debian-rust-arm64",
    packages: &["rustc", "cargo", "dash", "coreutils"],
    needs: Needs::EverythingForArm,
    ..RUST
};
/// It needs no library, so it also works within the folder.
const QEMU: Unpacked =
    Unpacked { name: "qemu", release: "trixie", packages: &["qemu-user"], needs: Needs::Nothing };

/// Takes the folder, then pairs of what to mount and where, then `--` and a script.
const ENTER: &str = r#"
root=$1; shift
while [ "$1" != -- ]; do mkdir -p "$root$2"; mount --rbind "$1" "$root$2"; shift 2; done
exec "$(PATH=$PATH:/usr/sbin command -v chroot)" "$root" /usr/bin/env -i HOME=/home/user \
  PATH=/usr/bin:/programs ${QEMU_CPU:+QEMU_CPU=$QEMU_CPU} CARGO_NET_OFFLINE=true CARGO_TARGET_DIR=/build /bin/sh -ec "$2"
"#;

pub(crate) struct DebianRust {
    system: PathBuf,
    /// What runs its programs, if they are for another processor.
    qemu: Option<PathBuf>,
}

impl DebianRust {
    pub(crate) fn install() -> Result<DebianRust> {
        DebianRust::of(&RUST, None)
    }

    pub(crate) fn install_for_arm() -> Result<DebianRust> {
        DebianRust::of(&RUST_FOR_ARM, Some(QEMU.install()?.join("usr/bin/qemu-aarch64")))
    }

    fn of(packages: &Unpacked, qemu: Option<PathBuf>) -> Result<DebianRust> {
        let system = packages.install()?;
        for (link, to) in [("usr/bin/cc", "gcc"), ("bin", "usr/bin"), ("lib", "usr/lib")] {
            if system.join(link).symlink_metadata().is_err() {
                std::os::unix::fs::symlink(to, system.join(link))?;
            }
        }
        fs::create_dir_all(system.join("tmp"))?;
        Ok(DebianRust { system, qemu })
    }

    /// Runs a shell script there, with the repository at `/warpway` and what it builds of that on the path.
    /// Cargo is offline, and has the crates that this machine's has fetched.
    pub(crate) fn shell(&self, script: &str) -> Result<Command> {
        let programs = self.build().join("debug");
        fs::create_dir_all(&programs)?;
        self.shell_with(&programs, script)
    }

    fn build(&self) -> PathBuf {
        target().join(if self.qemu.is_some() { "debian-arm64" } else { "debian" })
    }

    /// The same with the `programs` of a folder on the path.
    pub(crate) fn shell_with(&self, programs: &Path, script: &str) -> Result<Command> {
        let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
        let cargo_home = cargo_home.or_else(|| Some(env::home_dir()?.join(".cargo")));
        let (cargo_home, build) = (cargo_home.ok_or("cargo has no home")?, self.build());
        fs::create_dir_all(&build)?;
        let mut unshare = Command::new("nice");
        // Other suites may be running, and they come first.
        unshare.args(["-n19", "unshare"]);
        let enter = format!("{}{ENTER}", if self.qemu.is_some() { WITH_QEMU } else { "" });
        unshare.args(["--map-root-user", "--mount", "sh", "-ec", &enter, "sh"]).arg(&self.system);
        unshare.envs(self.qemu.iter().map(|qemu| ("QEMU", qemu)));
        for (from, to) in [
            (Path::new("/proc"), "/proc"),
            (Path::new("/dev"), "/dev"),
            (root(), "/warpway"),
            (&build, "/build"),
            (programs, "/programs"),
            (&cargo_home, "/home/user/.cargo"),
        ] {
            unshare.arg(from).arg(to);
        }
        unshare.args(["--", script]);
        Ok(unshare)
    }
}
