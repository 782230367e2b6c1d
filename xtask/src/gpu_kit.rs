//! `cargo xtask gpu-kit`: one folder that tests and times a GPU, on a machine without Rust.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::Result;
use crate::project::{Project, executables, target};

const LIMIT: u64 = 60 << 20;

pub(crate) fn pack() -> Result {
    let (project, kit) = (Project::build()?, target().join("gpu-kit"));
    let _ = fs::remove_dir_all(&kit);
    let parts: [(&str, &str, &[&str]); 2] = [
        ("tests", "tests/kernels", &["test", "--no-run"]),
        ("benches", ".", &["build", "--package=benches"]),
    ];
    let mut size = 0;
    for (name, folder, arguments) in parts {
        let mut cargo = project.warpway(arguments[0], folder);
        cargo.args(&arguments[1..]).args(["--release", "--config=profile.release.strip=true"]);
        fs::create_dir_all(kit.join(name))?;
        for (program, path) in
            executables(cargo.env("WARPWAY_TARGETS", "cpu,ptx").env_remove("WARPWAY_DUMP"))?
        {
            size += fs::copy(path, kit.join(name).join(program))?;
        }
    }
    let mut nvrtc = std::process::Command::new(kit.join("benches/benches"));
    nvrtc.arg("--nvrtc").arg(crate::bench::CUDA.install()?.join("lib")).arg("compute_75");
    crate::project::output(nvrtc.arg(kit.join("benches/peers.ptx")))?;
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
