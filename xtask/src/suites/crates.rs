//! Widely used crates in kernels: run on the CPU device, and checked by `spirv-val` and `ptxas`.

use std::path::PathBuf;
use std::process::Command;

use super::{Built, Tests, on_all_cores, opencl, vulkan};
use crate::Result;
use crate::checkers::{PTXAS, SPIRV_TOOLS};
use crate::project::{files, output};

/// The time of `spirv-val` grows with the square of a shader's size, to four minutes for 4 MiB.
const LARGEST_SHADER: u64 = 1 << 20;

/// For the default targets.
pub(super) fn build(tests: &Tests) -> Result<Built> {
    tests.build("crates", "dev", "cpu,ptx,spirv,vulkan", &[])
}

pub(super) fn run(tests: &Tests) -> Result {
    let built = build(tests)?;
    built.run("cpu", &[])?;
    if let Some(tools) = tests.checker(SPIRV_TOOLS.install(), "SPIR-V") {
        let is_large = |file: &PathBuf| {
            vulkan::is_shader(file) && file.metadata().is_ok_and(|it| it.len() > LARGEST_SHADER)
        };
        let (large, others): (Vec<_>, Vec<_>) =
            files(&built.dump, ".spv")?.into_iter().partition(is_large);
        on_all_cores(&others, |file| output(&mut opencl::validate_any(&tools, file)).map(drop))?;
        eprintln!(
            "checked {} modules. NOT CHECKED: {} large shaders, which `cargo xtask vulkan` checks",
            others.len(),
            large.len()
        );
    }
    let Some(prefix) = tests.checker(PTXAS.install(), "the PTX of crates") else { return Ok(()) };
    built.check_files(".ptx", |file| {
        let mut ptxas = Command::new(prefix.join("bin/ptxas"));
        // These kernels are large, and optimising them is slow.
        ptxas.args(["--gpu-name=sm_75", "--opt-level=0", "--output-file=/dev/null"]).arg(file);
        ptxas
    })
}
