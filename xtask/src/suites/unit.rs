//! The workspace's own tests: passes, the command line, and the wrapper on small projects.

use super::Tests;
use crate::checkers::{self, BUILD_TOOLS, PTXAS};
use crate::{Result, project};

pub(super) fn run(tests: &Tests) -> Result {
    const TEST: [&str; 4] =
        ["test", "--workspace", "--no-fail-fast", "--features=warpway-device/runtime"];
    let mut cargo = project::cargo();
    cargo.args(TEST);
    if let Some(prefix) = tests.checker(PTXAS.install(), "register counts") {
        cargo.env("WARPWAY_TEST_PTXAS", prefix.join("bin/ptxas"));
    }
    if let Some(prefix) = tests.checker(BUILD_TOOLS.install(), "sccache and mold") {
        cargo.env("WARPWAY_TEST_SCCACHE", prefix.join("bin/sccache"));
        cargo.env("WARPWAY_TEST_MOLD", prefix.join("bin/mold"));
    }
    // Without it, the tests of kernels in C fail.
    tests.checker(checkers::debian("clang-22", "clang-22"), "kernels in C");
    project::run(&mut cargo)?;
    let apples = project::root().join("../shared/metallib");
    if !apples.is_dir() {
        eprintln!("NOT CHECKED: Apple's libraries, which are not in {}", apples.display());
        return Ok(());
    }
    project::run(project::cargo().args(TEST).args(["--test=container", "--", "--ignored"]))
}
