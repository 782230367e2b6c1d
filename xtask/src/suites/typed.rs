//! Typed-pointer bitcode: verified and run by the tools of its own version of LLVM, and compiled by
//! NVIDIA's libNVVM.

mod corpus;
mod modules;
mod nvvm;
mod random;

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Tests, output};
use crate::Result;
use crate::checkers::{Checker, debian};
use crate::project::{self, root, target};

const LLVM_7: Checker = Checker { name: "llvm-7", packages: &["llvmdev=7.0.1"] };

/// One installed version of LLVM.
struct Old {
    version: u32,
    /// Where its tools are. Debian's are on the path, with the version in their names.
    prefix: Option<PathBuf>,
}

pub(super) fn run(tests: &Tests) -> Result {
    let from_debian = |version| {
        let installed = debian(&format!("llvm-{version}"), &format!("lli-{version}"));
        tests.checker(installed, &format!("LLVM {version}")).map(|()| Old { version, prefix: None })
    };
    let oldest = tests.checker(LLVM_7.install(), "LLVM 7");
    let oldest = oldest.map(|prefix| Old { version: 7, prefix: Some(prefix) });
    let versions: Vec<_> =
        [oldest, from_debian(14), from_debian(15)].into_iter().flatten().collect();
    std::fs::create_dir_all(folder())?;
    if let Some(host) = from_debian(22) {
        modules::run(&versions, &host)?;
        modules::run_random(&versions, &host)?;
    }
    if tests.checker(debian("llvm-spirv-15", "llvm-spirv-15"), "llvm-spirv").is_some() {
        modules::restore_lost_types(&versions)?;
    }
    modules::verify_random(&versions)?;
    corpus::run(&versions)?;
    nvvm::run(tests)
}

fn folder() -> PathBuf {
    target().join("typed")
}

/// Builds a program of `tests/typed`, with one more option for `rustc`.
fn build(name: &str, option: &str) -> Result<PathBuf> {
    let mut cargo = project::cargo();
    cargo.current_dir(root().join("tests/typed")).env("CARGO_TARGET_DIR", folder());
    project::run(cargo.args(["rustc", "--quiet", "--release", "--bin", name, "--", option]))?;
    Ok(folder().join("release").join(name))
}

/// Translates `input` to the file beside it that has `extension`.
fn translate(input: &Path, extension: &str, options: &[&str]) -> Result<PathBuf> {
    let translated = input.with_added_extension(extension);
    let mut warpway = Command::new(target().join("debug/warpway"));
    output(warpway.arg("translate").arg(input).args(options).arg("-o").arg(&translated))?;
    Ok(translated)
}

impl Old {
    fn tool(&self, name: &str) -> Command {
        match &self.prefix {
            Some(prefix) => Command::new(prefix.join("bin").join(name)),
            None => Command::new(format!("{name}-{}", self.version)),
        }
    }

    /// Writes `input` as the bitcode of this version, and has its verifier check that.
    fn write(&self, input: &Path) -> Result<PathBuf> {
        let version = self.version;
        let bitcode = translate(input, &format!("{version}.bc"), &[&format!("--llvm={version}")])?;
        let answer =
            self.tool("opt").args(["-verify", "-disable-output"]).arg(&bitcode).output()?;
        // Of debug information that it drops as invalid, a reader only warns.
        let complaint = String::from_utf8_lossy(&answer.stderr);
        if !answer.status.success() || complaint.contains("debug info") {
            return Err(format!("{}: {complaint}", bitcode.display()).into());
        }
        Ok(bitcode)
    }

    /// Runs a program, and compares what it prints.
    fn expect(&self, program: &Path, options: &[&str], expected: &str) -> Result {
        let found = output(self.tool("lli").args(options).arg(program).env("RUST_BACKTRACE", "0"))?;
        let mut lines = (1..).zip(found.lines().zip(expected.lines()));
        let program = program.display();
        match lines.find(|(_, (found, expected))| found != expected) {
            Some((line, (found, expected))) => {
                Err(format!("{program}: line {line} is `{found}`, on the host `{expected}`").into())
            }
            None if found != expected => Err(format!("{program} prints too much or little").into()),
            None => Ok(()),
        }
    }
}
