//! The suite `vendors`: NVIDIA's and AMD's own libraries, as far as they work without a GPU.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::Tests;
use crate::Result;
use crate::checkers::Checker;
use crate::project::{self, output, root, target};

const LIBRARIES: Checker = Checker {
    name: "vendor-libraries",
    packages: &["cuda-driver-dev_linux-64=13.2", "hip-runtime-amd=6.3.3", "rocm-comgr=6.3.3"],
};
/// The processors and families that this version of `comgr` knows, one of each kind.
const PROCESSORS: [&str; 8] = [
    "gfx90a",
    "gfx942",
    "gfx1036",
    "gfx1103",
    "gfx1201",
    "gfx10-3-generic",
    "gfx11-generic",
    "gfx12-generic",
];
const KERNEL: &str =
    "define void @k(ptr %sum, i8 %x) { atomicrmw add ptr %sum, i8 %x release ret void }";

pub(super) fn run(tests: &Tests) -> Result {
    let Some(prefix) = tests.checker(LIBRARIES.install(), "the vendors' libraries") else {
        return Ok(());
    };
    let folder = target().join("vendors");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("k.ll"), KERNEL)?;
    bind_functions(tests, &prefix, &folder)?;
    read_code_objects(tests, &prefix, &folder)
}

/// The launcher counts GPUs only once it has found every function that it calls.
fn bind_functions(tests: &Tests, prefix: &Path, folder: &Path) -> Result {
    fs::copy(
        prefix.join("targets/x86_64-linux/lib/stubs/libcuda.so"),
        folder.join("libcuda.so.1"),
    )?;
    for device in ["cuda:999", "hip:999"] {
        let mut warpway = Command::new(tests.project.program());
        warpway.args(["run", "k.ll", "--kernel=k", "--grid=1", "--device", device]);
        warpway.env("LD_LIBRARY_PATH", std::env::join_paths([folder, &prefix.join("lib")])?);
        let errors = String::from_utf8(warpway.current_dir(folder).output()?.stderr)?;
        if !errors.contains(&format!("there is no {device}; the driver has")) {
            return Err(format!("the library for {device} does not load: {errors}").into());
        }
    }
    Ok(())
}

fn read_code_objects(tests: &Tests, prefix: &Path, folder: &Path) -> Result {
    let mut cc = Command::new("cc");
    cc.arg(root().join("xtask/src/suites/vendors/comgr.c")).arg("-I").arg(prefix.join("include"));
    cc.arg(prefix.join("lib/libamd_comgr.so")).args(["-Wl,--allow-shlib-undefined", "-ocomgr"]);
    project::run(cc.current_dir(folder))?;
    for processor in PROCESSORS {
        let mut warpway = Command::new(tests.project.program());
        warpway.args([
            "compile",
            "k.ll",
            "--kernel=k",
            "-ok.hsaco",
            &format!("--target=gcn:{processor}"),
        ]);
        project::run(warpway.current_dir(folder))?;
        let mut comgr = Command::new(folder.join("comgr"));
        let found =
            output(comgr.arg(folder.join("k.hsaco")).env("LD_LIBRARY_PATH", prefix.join("lib")))?;
        let expected = format!("amdgcn-amd-amdhsa--{processor} k k.kd 64\n");
        if found != expected {
            return Err(format!("comgr reads {found:?} for {expected:?}").into());
        }
    }
    eprintln!("comgr has read {} code objects", PROCESSORS.len());
    Ok(())
}
