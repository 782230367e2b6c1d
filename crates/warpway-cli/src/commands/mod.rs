//! The command line.

mod cache;
mod compile;
mod explore;
mod npy;
mod run;
mod translate;
mod values;

use std::ffi::OsStr;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use clap::Parser;
use tempfile::NamedTempFile;
use warpway_compiler::{Compiled, Job, Source, Stage, Toolchain};

use crate::failure::{Failure, Result};
use crate::report::{Format, Origin, warn};

/// Runs ordinary code on GPUs.
///
/// To build a Rust program with its kernels, use `cargo warpway run|build|test`.
#[derive(Parser)]
#[command(name = "warpway", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
    /// How to report errors: for people, or as rustc's JSON diagnostics on standard output
    #[arg(long, global = true, value_name = "FORMAT", value_parser = ["human", "json"])]
    message_format: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Compile a kernel to a target's own file
    Compile(compile::Arguments),
    /// Compile a kernel and run it once
    Run(run::Arguments),
    /// Browse a kernel's source, IR and assembly, stage by stage
    Explore(explore::Arguments),
    /// Translate a module between SPIR-V, current LLVM and typed-pointer LLVM
    Translate(translate::Arguments),
    /// List the devices of this machine
    Devices,
    /// Show or clear the cache of compiled kernels
    Cache(cache::Arguments),
}

/// Where a kernel is.
#[derive(clap::Args)]
struct Kernel {
    /// LLVM text or bitcode, SPIR-V, or objects, archives and shared libraries with embedded bitcode
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The function to run for each work item
    #[arg(long, value_name = "NAME")]
    kernel: String,
    /// Format the messages of panics on the device, for a host that has no Warpway
    #[arg(long)]
    format_on_device: bool,
    /// Show how long each stage took, on standard error
    #[arg(long)]
    timings: bool,
}

impl Kernel {
    fn compile(&self, target: &str, stop_at: Option<Stage>, is_launched: bool) -> Result<Compiled> {
        let target = warpway_compiler::check_target(target)?;
        let (paths, _copies) = readable(&self.inputs)?;
        let mut arguments: Vec<_> = self.inputs.iter().map(|path| path.as_os_str()).collect();
        arguments.extend(["--kernel", &self.kernel, "--target", &target].map(OsStr::new));
        let origin = Origin::new(&self.kernel, None, &arguments);
        let mut job = Job::new(Source::new(paths, &self.kernel), vec![target]);
        job.stop_at = stop_at;
        job.makes_shortcuts = is_launched;
        job.formats_on_device = self.format_on_device;
        if let Some(folder) =
            std::env::var_os("WARPWAY_DUMP").filter(|it| !it.is_empty()).map(PathBuf::from)
        {
            std::fs::create_dir_all(&folder)
                .map_err(|error| Failure::io("create", &folder, error))?;
            let stem: String = self
                .kernel
                .chars()
                .take(100)
                .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
                .collect();
            job.dump = Some(folder.join(format!("{stem:_<1}")));
        }
        let compiled = crate::worker(&Toolchain::find()?).compile(&job);
        let compiled = compiled.map_err(|error| Failure::from(error).of(&origin))?;
        compiled.warnings.iter().for_each(|warning| warn(warning, Format::Human));
        if self.timings {
            eprint!("{}", crate::timings::table(&[(&self.kernel, &compiled)]));
        }
        Ok(compiled)
    }
}

/// Paths at which the worker can read `inputs`, for as long as the copies live. It has its own
/// standard input, and none of the caller's other descriptors by name.
fn readable(inputs: &[PathBuf]) -> Result<(Vec<PathBuf>, Vec<NamedTempFile>)> {
    let (mut paths, mut copies) = (inputs.to_vec(), Vec::new());
    for path in paths.iter_mut().filter(|path| {
        let is_ours = path.starts_with("/dev") || path.starts_with("/proc");
        path.as_os_str() == "-" || is_ours || path.to_str().is_none()
    }) {
        let source = if path.as_os_str() == "-" { "/dev/stdin".into() } else { path.clone() };
        let copy = std::fs::read(&source).and_then(|bytes| {
            let mut copy = NamedTempFile::with_prefix("input-")?;
            copy.write_all(&bytes).map(|()| copy)
        });
        copies.push(copy.map_err(|error| Failure::io("read", path, error))?);
        *path = copies[copies.len() - 1].path().into();
    }
    Ok((paths, copies))
}

pub(crate) fn run() -> Result<()> {
    let CommandLine { command, message_format } = CommandLine::parse();
    let format =
        if message_format.is_some_and(|it| it == "json") { Format::Json } else { Format::Human };
    let outcome = match command {
        Command::Compile(arguments) => compile::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Explore(arguments) => explore::run(&arguments),
        Command::Translate(arguments) => translate::run(&arguments),
        Command::Cache(arguments) => cache::run(&arguments),
        Command::Devices => list_devices(),
    };
    outcome.map_err(|failure| failure.shown_as(format))
}

fn list_devices() -> Result<()> {
    let devices = warpway::Device::all()?;
    print(devices.iter().map(|device| format!("{device}\n")).collect::<String>().as_bytes())
}

/// Writes to standard output, whose reader may stop early.
fn print(bytes: &[u8]) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::io("write", "the output".as_ref(), error))
        }
        _ => Ok(()),
    }
}
