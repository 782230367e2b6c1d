//! `cargo xtask gpu-kit`: one folder that tests and times a GPU, on a machine without Rust.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::Result;
use crate::checkers::Checker;
use crate::project::{Project, executables, root, target};

/// With a runtime that drivers from 2023 on can serve.
const CUB: Checker = Checker {
    name: "cub",
    packages: &[
        "cuda-nvcc-tools=12.6",
        "cuda-nvcc-impl=12.6",
        "cuda-cccl=12.6",
        "cuda-cudart-static=12.6",
    ],
};

const LIMIT: u64 = 60 << 20;

pub(crate) fn pack() -> Result {
    let (project, kit) = (Project::build()?, target().join("gpu-kit"));
    let (packed, kit) = (kit, target().join("gpu-kit-programs"));
    [&packed, &kit].into_iter().for_each(|folder| _ = fs::remove_dir_all(folder));
    let parts: [(&str, &str, &[&str]); 2] = [
        ("tests", "tests/kernels", &["test", "--no-run"]),
        ("benches", ".", &["build", "--package=benches"]),
    ];
    for (name, folder, arguments) in parts {
        let mut cargo = project.warpway(arguments[0], folder);
        cargo.args(&arguments[1..]).args(["--release", "--config=profile.release.strip=true"]);
        fs::create_dir_all(kit.join(name))?;
        for (program, path) in
            executables(cargo.env("WARPWAY_TARGETS", "cpu,ptx,vulkan").env_remove("WARPWAY_DUMP"))?
        {
            fs::copy(path, kit.join(name).join(program))?;
        }
    }
    let mut nvrtc = std::process::Command::new(kit.join("benches/benches"));
    nvrtc.arg("--nvrtc").arg(crate::bench::CUDA.install()?.join("lib")).arg("compute_75");
    crate::project::output(nvrtc.arg(kit.join("benches/peers.ptx")))?;
    crate::vulkan::build_peers(&kit.join("benches"), false)?;
    build_cub(&kit.join("benches/cub.so"))?;
    fs::create_dir_all(&packed)?;
    let (archive, mut tar) = (packed.join("programs.tar.gz"), std::process::Command::new("tar"));
    crate::project::run(
        tar.arg("-czf").arg(&archive).arg("-C").arg(&kit).args(["tests", "benches"]),
    )?;
    let (kit, size) = (packed, fs::metadata(archive)?.len());
    fs::write(kit.join("run"), include_str!("gpu_kit.sh"))?;
    fs::set_permissions(kit.join("run"), fs::Permissions::from_mode(0o755))?;
    println!(
        "{} holds {:.1} MiB; copy it to the machine and start its `run`",
        kit.display(),
        size as f64 / f64::from(1 << 20)
    );
    if size >= LIMIT {
        return Err(format!("the kit must stay under {} MiB", LIMIT >> 20).into());
    }
    Ok(())
}

/// Builds the algorithms' peer, with code for the A100 and the H100, and PTX for all others.
fn build_cub(library: &Path) -> Result {
    let mut nvcc = std::process::Command::new(CUB.install()?.join("bin/nvcc"));
    nvcc.args(["-O2", "-shared", "-Xcompiler=-fPIC", "-Xlinker=-s", "-Xfatbin=-compress-all"]);
    let machines = ["compute_70,code=compute_70", "compute_80,code=sm_80", "compute_90,code=sm_90"];
    nvcc.args(machines.map(|machine| format!("-gencode=arch={machine}")));
    crate::project::output(nvcc.arg("-o").arg(library).arg(root().join("benches/peers/cub.cu")))
        .map(drop)
}
