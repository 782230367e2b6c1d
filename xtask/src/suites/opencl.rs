//! SPIR-V: checked by `spirv-val`, and run on two OpenCL runtimes for the CPU.

mod modules;

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Built, Tests, on_all_cores, output, vulkan};
use crate::Result;
use crate::checkers::{Checker, OPENCL_RUNTIMES, SPIRV_TOOLS, opencl_variables};
use crate::project::{self, target};

/// An installed runtime, and the variables that make it the only one.
struct Runtime {
    name: &'static str,
    variables: [(&'static str, PathBuf); 2],
}

pub(super) fn validate_kernels(tests: &Tests) -> Result {
    validate_all(tests, &tests.kernels()?)
}

/// Has `spirv-val` check every module of some test programs.
pub(super) fn validate_all(tests: &Tests, built: &Built) -> Result {
    let Some(tools) = tests.checker(SPIRV_TOOLS.install(), "SPIR-V") else { return Ok(()) };
    built.check_files(".spv", |file| validate_any(&tools, file))
}

/// By the rules of Vulkan or of OpenCL, whichever the file is for.
pub(super) fn validate_any(tools: &Path, file: &Path) -> Command {
    (if vulkan::is_shader(file) { vulkan::validate } else { validate })(tools, file)
}

pub(super) fn run(tests: &Tests) -> Result {
    let Some(tools) = tests.checker(SPIRV_TOOLS.install(), "SPIR-V") else { return Ok(()) };
    let install = |checker: &Checker| {
        let prefix = tests.checker(checker.install(), checker.name)?;
        Some(Runtime { name: checker.name, variables: opencl_variables(&prefix) })
    };
    let runtimes: Vec<_> = OPENCL_RUNTIMES.iter().filter_map(install).collect();
    modules::run(&target().join("debug/warpway"), &runtimes, |file| validate(&tools, file))?;

    run_programs(&tests.kernels()?, &runtimes)?;

    // The build for a device that lacks doubles, exact division or generic pointers, as Intel's in laptops do.
    let basic = tests.build(
        "kernels",
        "dev",
        "spirv:basic",
        &["contract", "cooperative", "corpus", "math"],
    )?;
    run_programs(&basic, &runtimes[..runtimes.len().min(1)])?;
    let Some(ocloc) = tests.checker(crate::vulkan::ocloc(), "modules for Intel's GPUs") else {
        return Ok(());
    };
    let mut files = project::files(&basic.dump, "basic.spv")?;
    files.retain(|file| {
        file.file_name().unwrap_or_default().to_string_lossy().starts_with("corpus-")
    });
    on_all_cores(&files, |file| ocloc(file))?;
    eprintln!("ocloc built {} modules for tgllp", files.len());
    Ok(())
}

/// A runtime builds one kernel at a time in each process.
fn run_programs(built: &Built, runtimes: &[Runtime]) -> Result {
    let jobs =
        runtimes.iter().flat_map(|runtime| built.programs.iter().map(move |it| (runtime, it)));
    on_all_cores(&jobs.collect::<Vec<_>>(), |(runtime, (name, program))| {
        let mut command = Command::new(program);
        command.env("WARPWAY_DEVICE", "opencl").envs(runtime.variables.clone());
        let report = output(command.arg("--quiet"))?;
        let summary = report.lines().rfind(|line| line.starts_with("test result"));
        eprintln!("{name} on {}: {}", runtime.name, summary.unwrap_or_default());
        Ok(())
    })
}

/// `opencl2.2` refuses 64-bit atomics, which are an extension there. A module that has those and
/// otherwise only the capabilities of `opencl2.2` is checked as plain SPIR-V.
pub(super) fn validate(tools: &Path, file: &Path) -> Command {
    const CAPABILITY: u32 = 2 << 16 | 17;
    const INT64_ATOMICS: u32 = 12;
    // Addresses, Kernel, Float64, Int64, Int64Atomics, Int16, GenericPointer and Int8.
    const ALLOWED: [u32; 8] = [4, 6, 10, 11, INT64_ATOMICS, 22, 38, 39];
    let bytes = std::fs::read(file).unwrap_or_default();
    let words: Vec<_> =
        bytes.as_chunks().0.iter().skip(5).map(|&word| u32::from_le_bytes(word)).collect();
    let declared = words.as_chunks::<2>().0.iter().take_while(|pair| pair[0] == CAPABILITY);
    let capabilities: Vec<_> = declared.map(|pair| pair[1]).collect();
    let is_exempt =
        capabilities.contains(&INT64_ATOMICS) && capabilities.iter().all(|it| ALLOWED.contains(it));
    let mut command = Command::new(tools.join("bin/spirv-val"));
    command.args(["--target-env", if is_exempt { "spv1.2" } else { "opencl2.2" }]).arg(file);
    command
}
