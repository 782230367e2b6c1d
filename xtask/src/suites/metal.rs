//! The `metal` target without a Mac: the kernel tests on `emulate:metal`, their libraries through
//! LLVM 14's verifier, and a vector add beside Apple's own.

mod structure;

use std::path::Path;
use std::process::Command;

use tempfile::NamedTempFile;
use warpway_metallib::Library;

use super::{Tests, on_all_cores, output};
use crate::checkers::{OPENCL_RUNTIMES, debian};
use crate::{Result, project};

pub(super) fn run(tests: &Tests) -> Result {
    let built = tests.kernels()?;
    built.run("emulate:metal", &[])?;
    if tests.checker(debian("llvm-14", "opt-14"), "AIR").is_some() {
        // These are the very libraries that the emulator has run.
        let libraries = project::files(&built.dump, ".metallib")?;
        if libraries.is_empty() {
            return Err(format!("{} has no libraries", built.dump.display()).into());
        }
        on_all_cores(&libraries, verify)?;
        eprintln!("opt-14 verified {} libraries", libraries.len());
        structure::compare_with_apples()?;
    }
    launch_from_descriptions(tests)
}

/// The module of a library's first function, as a `.air` file.
fn module_of(library: &Path) -> Result<NamedTempFile> {
    let (library, file) = (Library::from_bytes(&std::fs::read(library)?)?, NamedTempFile::new()?);
    std::fs::write(&file, library.functions().first().ok_or("it has no function")?.module())?;
    Ok(file)
}

fn verify(library: &impl AsRef<Path>) -> Result {
    let (library, mut opt) = (library.as_ref(), Command::new("opt-14"));
    // It refuses a triple that it has no back end for, Apple's own too.
    opt.args(["-verify", "-disable-output", "-mtriple=x86_64"]);
    let verified = module_of(library).and_then(|module| output(opt.arg(module.path())));
    verified.map(drop).map_err(|error| format!("{}: {error}", library.display()).into())
}

/// The one test of `--describe` that needs a runtime. The suite `unit` has the others.
fn launch_from_descriptions(tests: &Tests) -> Result {
    let Some(prefix) = tests.checker(OPENCL_RUNTIMES[0].install(), "descriptions for OpenCL")
    else {
        return Ok(());
    };
    // With the arguments of that suite, nothing is built again.
    let mut cargo = project::cargo();
    cargo.args(["test", "--workspace", "--features=warpway-device/runtime"]);
    cargo.args(["--test=describe", "--", "--include-ignored", "spirv"]);
    cargo.env("OCL_ICD_VENDORS", prefix.join("etc/OpenCL/vendors"));
    project::run(cargo.env("OPENCL_DYLIB_PATH", prefix.join("lib/libOpenCL.so.1")))
}
