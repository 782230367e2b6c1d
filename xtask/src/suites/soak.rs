//! `cargo xtask soak [LAUNCHES]`: the test `soak` at length. The other suites run a short one.

use std::process::Command;

use super::Tests;
use crate::Result;
use crate::checkers::{OPENCL_RUNTIMES, opencl_variables};
use crate::project::{self, Project};

pub(crate) fn run(arguments: &[String]) -> Result {
    let launches: u32 = match arguments {
        [] => 100_000,
        [count] => count.parse().map_err(|_| format!("`{count}` is no number of launches"))?,
        _ => return Err("`soak` takes only a number of launches".into()),
    };
    let tests = Tests { project: Project::build()?, unchecked: Default::default() };
    let built = tests.build("kernels", "dev", "cpu,spirv,vulkan", &["soak"])?;
    let soak = |device: &str| {
        let mut soak = Command::new(&built.programs[0].1);
        soak.args(["--quiet", "--nocapture"]);
        soak.env("WARPWAY_DEVICE", device).env("WARPWAY_SOAK", launches.to_string());
        soak
    };
    project::run(&mut soak("cpu"))?;
    project::run(soak("vulkan").envs(crate::vulkan::Driver::lavapipe()?.variables))?;
    OPENCL_RUNTIMES.iter().try_for_each(|runtime| {
        project::run(soak("opencl").envs(opencl_variables(&runtime.install()?)))
    })
}
