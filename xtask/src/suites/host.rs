//! The device `host`: the kernel tests and the manual with plain cargo, and other systems' builds.

use super::Tests;
use crate::Result;
use crate::checkers::Checker;
use crate::project::{self, target};

/// The others test what only device code has: its heap, its stacks, its messages and its arithmetic.
const PROGRAMS: [&str; 6] = ["algorithms", "contract", "cooperative", "devices", "inputs", "loops"];

const OTHER_HOSTS: [&str; 3] =
    ["aarch64-apple-darwin", "x86_64-pc-windows-msvc", "aarch64-unknown-linux-gnu"];
/// A Rust with the standard libraries of those.
const CROSS: Checker = Checker {
    name: "rust-for-other-hosts",
    packages: &[
        "rust=1.94.0",
        "rust-std-aarch64-apple-darwin=1.94.0",
        "rust-std-x86_64-pc-windows-msvc=1.94.0",
        "rust-std-aarch64-unknown-linux-gnu=1.94.0",
    ],
};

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
    built.run("host", &[])?;

    let Some(prefix) = tests.checker(CROSS.install(), "other hosts") else { return Ok(()) };
    let mut cargo = project::cargo();
    cargo
        .args(["check", "--quiet", "--package=warpway"])
        .args(OTHER_HOSTS.map(|it| format!("--target={it}")));
    project::run(
        cargo
            .env("RUSTC", prefix.join("bin/rustc"))
            .env("CARGO_TARGET_DIR", target().join("other-hosts")),
    )
}
