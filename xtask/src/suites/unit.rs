//! The workspace's own tests: passes, the command line, and the wrapper on small projects.

use std::process::Command;

use super::Tests;
use crate::checkers::{self, BUILD_TOOLS, PTXAS};
use crate::{Result, project};

pub(super) fn run(tests: &Tests) -> Result {
    let mut cargo = test();
    if let Some(prefix) = tests.checker(PTXAS.install(), "register counts") {
        cargo.env("WARPWAY_TEST_PTXAS", prefix.join("bin/ptxas"));
    }
    // Without it, the tests of kernels in C fail.
    tests.checker(checkers::debian("clang-22", "clang-22"), "kernels in C");
    project::run(&mut cargo)?;

    // The tests that a plain `cargo test` ignores, since they need more than Rust.
    if let Some(prefix) = tests.checker(BUILD_TOOLS.install(), "sccache and mold") {
        let mut cargo = test();
        cargo.env("WARPWAY_TEST_SCCACHE", prefix.join("bin/sccache"));
        cargo.env("WARPWAY_TEST_MOLD", prefix.join("bin/mold"));
        project::run(cargo.args(["--test=agreement", "--test=linking", "--", "--ignored"]))?;
    }
    let apples = project::root().join("../shared/metallib");
    if !apples.is_dir() {
        eprintln!("NOT CHECKED: Apple's libraries, which are not in {}", apples.display());
        return Ok(());
    }
    project::run(test().args(["--test=container", "--", "--ignored"]))
}

fn test() -> Command {
    let mut cargo = project::cargo();
    cargo.args(["test", "--workspace", "--no-fail-fast", "--features=warpway-device/runtime"]);
    cargo
}
