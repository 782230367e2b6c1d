//! The other hosts: a Rust that builds for them, and what runs their programs here.

mod windows;

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use warpway_image::Host;

use crate::Result;
use crate::checkers::{self, Checker};
use crate::project::{run, target};

/// The oldest Rust that Warpway supports, with the standard libraries of other systems.
pub(crate) const RUST: Checker = Checker {
    name: "rust-for-other-hosts",
    packages: &[
        "rust=1.94.0",
        "rust-std-aarch64-apple-darwin=1.94.0",
        "rust-std-x86_64-pc-windows-msvc=1.94.0",
        "rust-std-aarch64-unknown-linux-gnu=1.94.0",
    ],
};

/// Runs its arguments where the kernel hands every AArch64 program to `$QEMU`, also one that another has started.
pub(crate) const WITH_QEMU: &str = r#"
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
header='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'
printf %s ":aarch64:M::$header:$mask:$QEMU:F" > /proc/sys/fs/binfmt_misc/register
# That is AWS's Graviton2, whose instructions are quick to emulate.
export QEMU_CPU=neoverse-n1
"#;

pub(crate) struct OtherHost {
    pub(crate) host: Host,
    /// A script that runs one of its programs.
    pub(crate) runner: PathBuf,
    /// What cargo needs to build for it.
    pub(crate) variables: Vec<(String, OsString)>,
    /// The command that makes a shared library of a C file, but for that file and the output.
    compiler: Vec<OsString>,
}

impl OtherHost {
    pub(crate) fn install(host: Host) -> Result<OtherHost> {
        let (rust, folder) = (RUST.install()?, target().join("hosts").join(host.triple()));
        fs::create_dir_all(&folder)?;
        let Tools { script, linker, flags, compiler } = match host {
            Host::X86Windows => windows::install(&rust, &folder)?,
            _ => install_qemu()?,
        };
        let runner = folder.join("run");
        fs::write(&runner, format!("#!/bin/sh -e\n{script}\n"))?;
        fs::set_permissions(&runner, PermissionsExt::from_mode(0o755))?;
        let own =
            |key| format!("CARGO_TARGET_{}_{key}", host.triple().replace('-', "_").to_uppercase());
        let variables = vec![
            ("RUSTC".into(), rust.join("bin/rustc").into()),
            ("CARGO_BUILD_TARGET".into(), host.triple().into()),
            ("CARGO_TARGET_DIR".into(), target().join("hosts/build").into()),
            (own("LINKER"), linker.into()),
            (own("RUSTFLAGS"), flags.into()),
            (own("RUNNER"), runner.clone().into()),
        ];
        Ok(OtherHost { host, runner, variables, compiler })
    }

    pub(crate) fn build_library(&self, source: &Path, library: &Path) -> Result {
        run(Command::new(&self.compiler[0])
            .arg(source)
            .args(&self.compiler[1..])
            .arg("-o")
            .arg(library))
    }
}

struct Tools {
    script: String,
    linker: &'static str,
    flags: String,
    compiler: Vec<OsString>,
}

fn install_qemu() -> Result<Tools> {
    const GCC: &str = "aarch64-linux-gnu-gcc";
    checkers::debian("qemu-user", "qemu-aarch64")?;
    checkers::debian("gcc-aarch64-linux-gnu libc6-dev-arm64-cross", GCC)?;
    let script = format!(
        "[ -n \"$QEMU\" ] || QEMU=$(command -v qemu-aarch64) exec unshare --map-root-user --mount \"$0\" \"$@\"\
         {WITH_QEMU}QEMU_LD_PREFIX=/usr/aarch64-linux-gnu exec \"$@\""
    );
    Ok(Tools {
        script,
        linker: GCC,
        flags: String::new(),
        compiler: [GCC, "-shared", "-fPIC"].map(Into::into).into(),
    })
}
