//! The workspace's own tests: passes, the command line, and the wrapper on small projects.

use super::Tests;
use crate::checkers::{self, PTXAS};
use crate::{Result, project};

pub(super) fn run(tests: &Tests) -> Result {
    let mut cargo = project::cargo();
    cargo.args(["test", "--workspace", "--no-fail-fast", "--features=warpway-device/runtime"]);
    if let Some(prefix) = tests.checker(PTXAS.install(), "register counts") {
        cargo.env("WARPWAY_TEST_PTXAS", prefix.join("bin/ptxas"));
    }
    if tests.checker(checkers::debian("clang-22", "clang-22"), "kernels in C").is_some() {
        cargo.env("WARPWAY_TEST_CLANG", "clang-22");
    }
    project::run(&mut cargo)
}
