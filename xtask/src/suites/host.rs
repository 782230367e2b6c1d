//! The device `host`: the kernel tests and the manual with plain cargo.

use super::Tests;
use crate::Result;
use crate::project::{self, target};

/// The others test what only device code has: its heap, its stacks, its messages and its arithmetic.
const PROGRAMS: [&str; 6] = ["algorithms", "contract", "cooperative", "devices", "inputs", "loops"];

pub(super) fn run(tests: &Tests) -> Result {
    let plain = |package: &str| {
        let mut cargo = project::cargo();
        cargo.args(["test", "--quiet", &format!("--manifest-path=tests/{package}/Cargo.toml")]);
        cargo.env("CARGO_TARGET_DIR", target()).env_remove("WARPWAY_DEVICE");
        cargo
    };
    project::run(plain("kernels").args(PROGRAMS.map(|name| format!("--test={name}"))))?;
    project::run(&mut plain("docs"))?;

    // A program that has device code can still be told to use its own.
    let mut built = tests.kernels()?;
    built.programs.retain(|(name, _)| PROGRAMS.contains(&name.as_str()));
    built.run("host", &[])
}
