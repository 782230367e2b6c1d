//! The kernel that `compile` and `run` are given, and its compilation.

use std::ffi::OsStr;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use warpway_compiler::{Compiled, Job, Source, Stage, Toolchain};

use super::input;
use crate::environment::variable;
use crate::failure::{Failure, Result};
use crate::progress::Progress;
use crate::report::{Format, Origin, warn};

#[derive(clap::Args)]
pub(super) struct Kernel {
    /// LLVM text or bitcode, SPIR-V, or objects, archives and shared libraries with embedded
    /// bitcode; `-` is standard input
    #[arg(required = true, value_name = "INPUT")]
    pub(super) inputs: Vec<PathBuf>,
    /// The function to run for each work item
    #[arg(long, value_name = "NAME")]
    kernel: String,
    /// Show how long each stage took, on standard error
    #[arg(long, display_order = 99)]
    timings: bool,
}

/// Parses a stage's name, and lists the names for help and completions.
pub(super) fn stage() -> impl TypedValueParser<Value = Stage> {
    let names = Stage::ALL.map(|stage| PossibleValue::new(&*stage.to_string().leak()));
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

impl Kernel {
    /// A job for `target`. This reads the inputs, which a pipe allows only once.
    pub(super) fn job(&self, target: &str) -> Result<Job> {
        let target = warpway_compiler::check_target(target)?;
        let source = Source::new(input::for_worker(&self.inputs)?, &self.kernel);
        let mut job = Job::new(source, vec![target]);
        if let Some(folder) = variable("WARPWAY_DUMP").map(PathBuf::from) {
            std::fs::create_dir_all(&folder).map_err(|it| Failure::io("create", &folder, it))?;
            let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
            let stem: String = self.kernel.chars().take(100).map(plain).collect();
            job.dump = Some(folder.join(format!("{stem:_<1}")));
        }
        Ok(job)
    }

    pub(super) fn compile(&self, job: &Job) -> Result<Compiled> {
        let (name, target) = (&self.kernel, &job.targets[0]);
        let progress = Progress::on_standard_error(format!("compiling `{name}` for {target}"));
        let compiled = crate::worker::new(&Toolchain::find()?)?.compile(job).map_err(|error| {
            let mut arguments: Vec<_> = self.inputs.iter().map(|path| path.as_os_str()).collect();
            arguments.extend(["--kernel", name, "--target", target].map(OsStr::new));
            Failure::from(error).of(&Origin::new(name, None, &arguments))
        })?;
        drop(progress);
        compiled.warnings.iter().for_each(|warning| warn(warning, Format::Human));
        if self.timings {
            crate::timings::show(&[(name, &compiled)]);
        }
        Ok(compiled)
    }
}
