//! `cargo xtask differ`: installs what the package `differ` needs, and runs it.

use std::path::{Path, PathBuf};
use std::process::Command;

use warpway_image::Host;

use crate::Result;
use crate::checkers::{Checker, OPENCL_RUNTIMES, debian, opencl_variables};
use crate::hosts::OtherHost;
use crate::project::{self, cargo, executables, target};
use crate::vulkan::Driver;

/// Beside the program's own arguments, the name of an OpenCL runtime stands for the device `opencl` on it,
/// `lavapipe` or `lavapipe-25` for `vulkan` on that driver, and `aarch64` for `cpu` under qemu.
pub(crate) fn run(arguments: &[String]) -> Result {
    let runtime = |name: &String| OPENCL_RUNTIMES.iter().find(|it| it.name == name);
    let prefix = match arguments.iter().filter_map(runtime).collect::<Vec<_>>()[..] {
        [] => None,
        [one] => Some(Checker::install(one)?),
        _ => return Err("two OpenCL runtimes cannot share a run; name one at a time".into()),
    };
    install_clang()?;
    let mut command = command(&build()?, prefix.as_deref());
    for argument in arguments {
        match argument.as_str() {
            "lavapipe" => command.envs(Driver::lavapipe()?.variables).args(["vulkan", "--flushes"]),
            "lavapipe-25" => command.envs(Driver::older_lavapipe()?.variables).arg("vulkan"),
            "aarch64" => {
                let other = OtherHost::install(Host::ArmLinux)?;
                let built = executables(
                    cargo().args(["build", "--bin=differ"]).envs(other.variables.clone()),
                )?;
                command.envs(other.variables.into_iter().filter(|it| it.0 == "RUSTC"));
                // That Rust's own LLVM cannot read what clang makes.
                command.env("WARPWAY_LLVM", "/usr/lib/x86_64-linux-gnu/libLLVM-22.so");
                command
                    .args(["cpu:baseline", "--host", other.host.triple(), "--through"])
                    .args([&other.runner, &built["differ"]])
            }
            _ => command.arg(if runtime(argument).is_some() { "opencl" } else { argument }),
        };
    }
    project::run(&mut command)
}

pub(crate) fn install_clang() -> Result {
    debian("clang-22", "clang-22")
}

/// A debug build verifies the module after every pass, and is hardly slower: the time is LLVM's.
pub(crate) fn build() -> Result<PathBuf> {
    let mut built = executables(cargo().args(["build", "--bin=differ"]))?;
    Ok(built.remove("differ").ok_or("cargo built no differ")?)
}

/// `opencl` is the prefix of the runtime to use.
pub(crate) fn command(program: &Path, opencl: Option<&Path>) -> Command {
    let mut command = Command::new(program);
    command.arg("--failures").arg(target().join("differ"));
    command.envs(opencl.into_iter().flat_map(opencl_variables));
    command
}
