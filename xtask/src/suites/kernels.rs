//! The tests that hold kernels: run on the CPU device, and assembled by NVIDIA's `ptxas`.

use std::path::Path;
use std::process::Command;

use super::{Built, Tests};
use crate::Result;
use crate::checkers::PTXAS;

const ARCHITECTURES: [&str; 3] = ["sm_70", "sm_90", "sm_120"];

/// Every test in the dev profile, and some again in release, for three generations of GPU.
fn builds(tests: &Tests) -> Result<[Built; 2]> {
    Ok([
        tests.kernels()?,
        tests.build(
            "kernels",
            "release",
            "cpu,ptx:sm_70,ptx:sm_90,ptx:sm_120",
            &["corpus", "contract", "checks", "cooperative"],
        )?,
    ])
}

pub(super) fn run_on_cpu(tests: &Tests) -> Result {
    // `cpu` takes the best instruction set that the processor has.
    let hidden = is_x86_feature_detected!("avx512vl").then_some("cpu:avx2");
    if hidden.is_none() {
        eprintln!("NOT CHECKED: cpu:avx512, which this processor lacks");
    }
    for built in builds(tests)? {
        for device in ["cpu", "cpu:baseline"].into_iter().chain(hidden) {
            built.run(device, &[])?;
        }
    }
    Ok(())
}

pub(super) fn assemble_ptx(tests: &Tests) -> Result {
    let Some(prefix) = tests.checker(PTXAS.install(), "PTX") else { return Ok(()) };
    let [dev, release] = builds(tests)?;
    assemble(&dev, &prefix, ARCHITECTURES[0])?;
    ARCHITECTURES.into_iter().try_for_each(|architecture| {
        assemble(&release, &prefix, architecture)?;
        super::costs::check(&release, &prefix.join("bin/ptxas"), architecture)
    })
}

/// The oldest GPU for this PTX that `ptxas` 13 still has.
pub(super) fn machine_for(architecture: &str) -> &str {
    if architecture == "sm_70" { "sm_75" } else { architecture }
}

/// Has the `ptxas` in `prefix` take each of the files for `architecture`.
pub(super) fn assemble(built: &Built, prefix: &Path, architecture: &str) -> Result {
    ["", "-shortcut"].into_iter().try_for_each(|kind| {
        built.check_files(&format!("{architecture}{kind}.ptx"), |file| {
            let mut ptxas = Command::new(prefix.join("bin/ptxas"));
            ptxas
                .args(["--gpu-name", machine_for(architecture), "--output-file=/dev/null"])
                .arg(file);
            ptxas
        })
    })
}
