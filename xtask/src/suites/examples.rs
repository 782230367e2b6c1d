//! The programs of `examples`, at small sizes on every device. Each compares itself with the host.

use std::process::Command;

use super::{Built, EVERY_DEVICE, Tests, on_all_cores, opencl};
use crate::Result;
use crate::checkers::{OPENCL_RUNTIMES, PTXAS, opencl_variables};
use crate::project::{executables, output, target};

const DEVICES: [&str; 4] = ["cpu", "emulate:ptx", "emulate:gcn", "emulate:metal"];

/// A name, sizes that fill no tile or batch, and how the file that the program writes starts.
type Program = (&'static str, &'static [&'static str], Option<&'static [u8]>);

const PROGRAMS: [Program; 3] = [
    ("path_tracer", &["--width=32", "--height=14", "--samples=10"], Some(b"\x89PNG")),
    ("n_body", &["--bodies=150", "--steps=3"], Some(b"<svg")),
    ("option_pricer", &["--paths=1000"], None),
];

pub(super) fn run(tests: &Tests) -> Result {
    let dump = target().join("dump/examples");
    let mut cargo = tests.project.warpway("build", "examples");
    // As in `tests/kernels`, so that the two share their dependencies.
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "false");
    cargo.env("WARPWAY_TARGETS", EVERY_DEVICE).env("WARPWAY_DUMP", &dump);
    let programs = executables(cargo.args(PROGRAMS.map(|(name, ..)| format!("--bin={name}"))))?;

    let runtimes = OPENCL_RUNTIMES.iter().filter_map(|it| tests.checker(it.install(), it.name));
    let runtimes = runtimes.map(|prefix| ("opencl", opencl_variables(&prefix).to_vec()));
    let devices: Vec<_> = runtimes.chain(DEVICES.map(|device| (device, Vec::new()))).collect();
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

    let built = Built { programs: programs.into_iter().collect(), dump };
    opencl::validate_all(tests, &built)?;
    let Some(prefix) = tests.checker(PTXAS.install(), "the PTX of examples") else { return Ok(()) };
    super::kernels::assemble(&built, &prefix, "sm_70")
}
