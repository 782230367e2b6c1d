//! A slice of `cargo xtask differ`, on every device that needs no GPU.

use super::Tests;
use crate::checkers::OPENCL_RUNTIMES;
use crate::differ::{build, command, install_clang};
use crate::{Result, project};

pub(super) fn run(tests: &Tests) -> Result {
    if tests.checker(install_clang(), "generated programs").is_none() {
        return Ok(());
    }
    let differ = build()?;
    project::run(command(&differ, None).args(["--seeds=0..320", "cpu"]))?;
    let emulators = ["emulate:ptx", "emulate:gcn", "emulate:metal"];
    project::run(command(&differ, None).arg("--seeds=320..480").args(emulators))?;
    for runtime in &OPENCL_RUNTIMES {
        if let Some(prefix) = tests.checker(runtime.install(), runtime.name) {
            project::run(command(&differ, Some(&prefix)).args(["--seeds=0..32", "opencl"]))?;
        }
    }
    Ok(())
}
