//! A slice of `cargo xtask differ`, on every device that needs no GPU.

use super::Tests;
use crate::checkers::OPENCL_RUNTIMES;
use crate::differ::{build, command, install_clang};
use crate::vulkan::Driver;
use crate::{Result, project};

pub(super) fn run(tests: &Tests) -> Result {
    if tests.checker(install_clang(), "generated programs").is_none() {
        return Ok(());
    }
    let differ = build()?;
    project::run(command(&differ, None).args(["--seeds=0..320", "cpu"]))?;
    let emulators = ["emulate:ptx", "emulate:gcn", "emulate:metal"];
    project::run(command(&differ, None).arg("--seeds=320..480").args(emulators))?;
    if let Some(lavapipe) = tests.checker(Driver::lavapipe(), "generated programs on Vulkan") {
        let on_lavapipe = |arguments: &[&str]| {
            project::run(
                command(&differ, None)
                    .envs(lavapipe.variables.clone())
                    .args(["vulkan", "--flushes"])
                    .args(arguments),
            )
        };
        on_lavapipe(&["--seeds=0..96"])
            .and_then(|()| on_lavapipe(&["--seeds=96..120", "--basic"]))?;
    }
    for runtime in &OPENCL_RUNTIMES {
        if let Some(prefix) = tests.checker(runtime.install(), runtime.name) {
            project::run(command(&differ, Some(&prefix)).args(["--seeds=0..32", "opencl"]))?;
        }
    }
    Ok(())
}
