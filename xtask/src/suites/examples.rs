//! The programs of `examples`, at small sizes on every device. Each compares itself with the host.

use std::process::Command;

use super::{Built, EVERY_DEVICE, Tests, on_all_cores, opencl};
use crate::Result;
use crate::checkers::{OPENCL_RUNTIMES, PTXAS, opencl_variables};
use crate::project::{self, executables, output, target};
use crate::vulkan::Driver;

const DEVICES: [&str; 5] = ["host", "cpu", "emulate:ptx", "emulate:gcn", "emulate:metal"];

/// A name, sizes that fill no tile or batch, and how the file that the program writes starts.
type Program = (&'static str, &'static [&'static str], Option<&'static [u8]>);

const PROGRAMS: [Program; 3] = [
    ("path_tracer", &["--width=32", "--height=14", "--samples=10"], Some(b"\x89PNG")),
    ("n_body", &["--bodies=150", "--steps=3"], Some(b"<svg")),
    ("option_pricer", &["--paths=1000"], None),
];

/// The programs that are rayon's but for their import, each with its size.
const PORTED: [(&str, &str); 3] =
    [("ray_tracer", "40"), ("sparse_solver", "12"), ("log_parser", "700")];

pub(super) fn run(tests: &Tests) -> Result {
    let dump = target().join("dump/examples");
    let mut cargo = tests.project.warpway("build", "examples");
    // As in `tests/kernels`, so that the two share their dependencies.
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "false");
    cargo.env("WARPWAY_TARGETS", EVERY_DEVICE).env("WARPWAY_DUMP", &dump);
    cargo.args(PORTED.map(|(name, _)| format!("--bin={name}"))).arg("--bin=words");
    let programs = executables(cargo.args(PROGRAMS.map(|(name, ..)| format!("--bin={name}"))))?;

    let report = output(Command::new(&programs["words"]).env("WARPWAY_DEVICE", "emulate:ptx"))?;
    if !report.contains("score 50 on emulate:ptx") {
        return Err(format!("the README's loop has printed {report:?}").into());
    }

    let runtimes = OPENCL_RUNTIMES.iter().filter_map(|it| tests.checker(it.install(), it.name));
    let runtimes = runtimes.map(|prefix| {
        ("opencl", opencl_variables(&prefix).map(|(name, path)| (name, path.into())).to_vec())
    });
    let widths =
        [(Driver::lavapipe(), 8), (Driver::older_lavapipe(), 4), (Driver::older_lavapipe(), 16)];
    let widths = widths.into_iter().filter_map(|(driver, items)| {
        let driver =
            driver.and_then(|it| it.unoptimized().with_subgroups_of(items).validated(items == 4));
        tests.checker(driver, "examples on Vulkan")
    });
    let devices: Vec<_> = runtimes
        .chain(widths.map(|it| ("vulkan", it.variables)))
        .chain(DEVICES.map(|device| (device, Vec::new())))
        .collect();
    let jobs = devices.iter().flat_map(|device| PROGRAMS.map(|program| (device, program)));
    on_all_cores(&jobs.collect::<Vec<_>>(), |((device, variables), (name, sizes, start))| {
        let (mut program, file) = (Command::new(&programs[*name]), tempfile::NamedTempFile::new()?);
        program.env("WARPWAY_DEVICE", device).envs(variables.clone()).args(*sizes).arg("--check");
        if start.is_some() {
            program.arg("--output").arg(file.path());
        }
        let report = output(&mut program)?;
        let has_written = std::fs::read(&file)?.starts_with(start.unwrap_or_default());
        match has_written && report.contains(&format!(" on {device}")) && report.contains("agrees")
        {
            true => Ok(()),
            false => Err(format!("{program:?} did not do its work:\n{report}").into()),
        }
    })?;
    eprintln!("{} programs agree with the host on {} devices", PROGRAMS.len(), devices.len());

    let mut cargo = project::cargo();
    let originals = executables(
        cargo
            .args(["build", "--manifest-path=tests/rayon/Cargo.toml", "--target-dir"])
            .arg(target()),
    )?;
    for (name, size) in PORTED {
        let expected = output(Command::new(&originals[&format!("rayon_{name}")]).arg(size))?;
        on_all_cores(&devices, |(device, variables)| {
            let mut program = Command::new(&programs[name]);
            match output(program.arg(size).env("WARPWAY_DEVICE", device).envs(variables.clone()))? {
                printed if printed == expected && !printed.trim().is_empty() => Ok(()),
                printed => {
                    Err(format!("{program:?} prints\n{printed}but with rayon\n{expected}").into())
                }
            }
        })?;
    }
    eprintln!("{} programs print what they do with rayon", PORTED.len());

    let mut cargo = tests.project.warpway("test", "examples/gpt2");
    cargo.env("WARPWAY_TARGETS", EVERY_DEVICE).env("WARPWAY_DUMP", &dump);
    let tiny = executables(cargo.args(["--no-run", "--no-default-features"]))?
        .remove("tiny")
        .ok_or("gpt2 has no test")?;
    on_all_cores(&devices, |(device, variables)| {
        output(Command::new(&tiny).env("WARPWAY_DEVICE", device).envs(variables.clone())).map(drop)
    })?;
    eprintln!("GPT-2 gives the host's logits on {} devices", devices.len());

    let built = Built { programs: programs.into_iter().collect(), dump };
    opencl::validate_all(tests, &built)?;
    let Some(prefix) = tests.checker(PTXAS.install(), "the PTX of examples") else { return Ok(()) };
    super::kernels::assemble(&built, &prefix, "sm_70")
}
