//! Installs the independent programs that check our output. Warpway itself needs none of them.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use crate::Result;
use crate::project::{files, run, target};

/// Packages of conda-forge that go into one prefix.
pub(crate) struct Checker {
    pub(crate) name: &'static str,
    pub(crate) packages: &'static [&'static str],
}

pub(crate) const PTXAS: Checker = Checker { name: "ptxas", packages: &["cuda-nvcc-tools=13.2"] };

pub(crate) const SPIRV_TOOLS: Checker =
    Checker { name: "spirv-tools", packages: &["spirv-tools=2026.4"] };

/// Another rustc wrapper and another linker, for the wrapper's tests.
pub(crate) const BUILD_TOOLS: Checker =
    Checker { name: "build-tools", packages: &["sccache=0.11", "mold=2.40"] };

pub(crate) const LLVM_23: Checker =
    Checker { name: "llvm-23", packages: &["libllvm23=23.1", "clang-23=23.1"] };

pub(crate) const OPENCL_RUNTIMES: [Checker; 2] = [
    Checker { name: "pocl", packages: &["pocl-cpu=7.1"] },
    Checker { name: "intel-opencl", packages: &["intel-opencl-rt=2026.2"] },
];

/// The variables that make the OpenCL runtime in `prefix` the only one.
pub(crate) fn opencl_variables(prefix: &std::path::Path) -> [(&'static str, PathBuf); 2] {
    [
        ("OCL_ICD_VENDORS", prefix.join("etc/OpenCL/vendors")),
        ("OPENCL_DYLIB_PATH", prefix.join("lib/libOpenCL.so.1")),
    ]
}

/// Outside the repository, so that every clone shares them.
pub(crate) fn home() -> PathBuf {
    let cache = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cache")));
    cache.map_or_else(target, |cache| cache.join("warpway")).join("checkers")
}

impl Checker {
    /// The prefix, after installing the packages there if need be.
    pub(crate) fn install(&self) -> Result<PathBuf> {
        let (prefix, wanted) = (home().join(self.name), self.packages.join(" "));
        fs::create_dir_all(home())?;
        let lock = fs::File::create(home().join("lock"))?;
        lock.lock()?;
        let witness = prefix.join(".packages");
        if fs::read_to_string(&witness).ok().as_ref() != Some(&wanted) {
            eprintln!("installing {wanted}");
            let _ = fs::remove_dir_all(&prefix);
            let mut create = Command::new(micromamba()?);
            create.args([
                "create",
                "--yes",
                "--quiet",
                "--override-channels",
                "--channel=conda-forge",
                "--prefix",
            ]);
            run(create.arg(&prefix).args(self.packages))?;
            fs::write(witness, wanted)?;
        }
        Ok(prefix)
    }
}

/// Packages of a release of Debian and its backports, unpacked in one folder.
pub(crate) struct Unpacked {
    pub(crate) name: &'static str,
    pub(crate) release: &'static str,
    pub(crate) packages: &'static [&'static str],
    pub(crate) needs: Needs,
}

/// Which of the packages that those depend on are unpacked too.
#[derive(PartialEq)]
pub(crate) enum Needs {
    Nothing,
    /// Those that this machine lacks.
    WhatIsMissing,
    Everything,
    /// All, and for AArch64.
    EverythingForArm,
}

impl Unpacked {
    /// Needs no privileges: apt only downloads, with a state of its own.
    pub(crate) fn install(&self) -> Result<PathBuf> {
        let home = home().join(self.name);
        let (system, witness) = (home.join("root"), home.join("complete"));
        if witness.is_file() {
            return Ok(system);
        }
        let _ = fs::remove_dir_all(&home);
        ["lists/partial", "archives/partial"]
            .iter()
            .try_for_each(|it| fs::create_dir_all(home.join(it)))?;
        let source = |suffix| {
            let key = "/usr/share/keyrings/debian-archive-keyring.gpg";
            format!(
                "deb [signed-by={key}] http://deb.debian.org/debian {}{suffix} main\n",
                self.release
            )
        };
        fs::write(home.join("sources.list"), ["", "-backports"].map(source).concat())?;
        fs::write(
            home.join("status"),
            if self.needs == Needs::WhatIsMissing {
                fs::read("/var/lib/dpkg/status")?
            } else {
                Vec::new()
            },
        )?;
        let apt = || {
            let mut apt = Command::new("apt-get");
            apt.args(["-qq", "-oDir::Etc::sourceparts=-", "-oDebug::NoLocking=1"]);
            if self.needs == Needs::EverythingForArm {
                apt.args(["-oAPT::Architecture=arm64", "-oAPT::Architectures=arm64"]);
            }
            for (key, name) in [
                ("State::lists", "lists"),
                ("State::status", "status"),
                ("Etc::sourcelist", "sources.list"),
                ("Cache", "."),
            ] {
                apt.arg(format!("-oDir::{key}={}", home.join(name).display()));
            }
            apt
        };
        run(apt().arg("update"))?;
        let only_download = ["--yes", "--download-only", "--reinstall", "--no-install-recommends"];
        let mut download = apt();
        match self.needs {
            Needs::Nothing => download.arg("download").current_dir(home.join("archives")),
            _ => download.arg("install").args(only_download),
        };
        run(download.arg(format!("-t{}-backports", self.release)).args(self.packages))?;
        for package in files(&home.join("archives"), ".deb")? {
            run(Command::new("dpkg-deb").arg("--extract").arg(package).arg(&system))?;
        }
        fs::remove_dir_all(home.join("archives"))?;
        fs::write(witness, "")?;
        Ok(system)
    }
}

fn micromamba() -> Result<PathBuf> {
    const PACKAGE: &str =
        "https://conda.anaconda.org/conda-forge/linux-64/micromamba-2.3.2-0.tar.bz2";
    if Command::new("micromamba").arg("--version").output().is_ok() {
        return Ok("micromamba".into());
    }
    let (program, archive) = (home().join("bin/micromamba"), home().join("micromamba.tar.bz2"));
    if !program.is_file() {
        run(Command::new("curl")
            .args(["--fail", "--silent", "--show-error", "--location", PACKAGE, "--output"])
            .arg(&archive))?;
        debian("bzip2", "bzip2")?;
        run(Command::new("tar")
            .arg("-xjf")
            .arg(&archive)
            .arg("bin/micromamba")
            .current_dir(home()))?;
    }
    Ok(program)
}

/// Makes sure that `program` is on the path, installing Debian's `packages` if that takes no password.
pub(crate) fn debian(packages: &str, program: &str) -> Result {
    let path = env::var_os("PATH").unwrap_or_default();
    if env::split_paths(&path).any(|folder| folder.join(program).is_file()) {
        return Ok(());
    }
    let is_root = Command::new("id").arg("-u").output()?.stdout == b"0\n";
    let apt = |arguments: &[&str]| {
        let words = [
            if is_root { &[][..] } else { &["sudo", "--non-interactive"] },
            &["apt-get", "-qq"],
            arguments,
        ]
        .concat();
        run(Command::new(words[0]).args(&words[1..]).env("DEBIAN_FRONTEND", "noninteractive"))
    };
    apt(&["update"]).and_then(|()| {
        apt(&[vec!["install", "--yes", "--no-install-recommends"], packages.split(' ').collect()]
            .concat())
    })
}
