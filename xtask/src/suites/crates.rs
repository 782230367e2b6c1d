//! Widely used crates in kernels: run on the CPU device, and checked by `spirv-val` and `ptxas`.

use std::process::Command;

use super::Tests;
use crate::Result;
use crate::checkers::PTXAS;

pub(super) fn run(tests: &Tests) -> Result {
    let built = tests.build("crates", "dev", "cpu,ptx,spirv", &[])?;
    built.run("cpu", &[])?;
    super::opencl::validate_all(tests, &built)?;
    let Some(prefix) = tests.checker(PTXAS.install(), "the PTX of crates") else { return Ok(()) };
    built.check_files(".ptx", |file| {
        let mut ptxas = Command::new(prefix.join("bin/ptxas"));
        // These kernels are large, and optimising them is slow.
        ptxas.args(["--gpu-name=sm_75", "--opt-level=0", "--output-file=/dev/null"]).arg(file);
        ptxas
    })
}
