//! The command line.

mod compile;
mod npy;
mod run;
mod values;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use clap::Parser;
use warpway_compiler::{Compiled, Job, Source, Stage, Toolchain};

use crate::failure::{Failure, Result};

/// Runs ordinary code on GPUs.
///
/// To build a Rust program with its kernels, use `cargo warpway run|build|test`.
#[derive(Parser)]
#[command(name = "warpway", version)]
enum Command {
    /// Compile a kernel to a target's own file
    Compile(compile::Arguments),
    /// Compile a kernel and run it once
    Run(run::Arguments),
    /// List the devices of this machine
    Devices,
}

/// Where a kernel is.
#[derive(clap::Args)]
struct Kernel {
    /// LLVM text or bitcode, or objects and archives with embedded bitcode
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The function to run for each work item
    #[arg(long, value_name = "NAME")]
    kernel: String,
}

impl Kernel {
    fn compile(&self, target: &str, stop_at: Option<Stage>) -> Result<Compiled> {
        let target = warpway_compiler::check_target(target)?;
        // The worker has its own standard input, and none of the caller's other descriptors by name.
        let mut copies = Vec::new();
        let mut paths = self.inputs.clone();
        for path in paths.iter_mut().filter(|path| {
            path.as_os_str() == "-" || path.starts_with("/dev") || path.to_str().is_none()
        }) {
            let source = if path.as_os_str() == "-" { "/dev/stdin".into() } else { path.clone() };
            let copy = std::fs::read(&source).and_then(|bytes| {
                let mut copy = tempfile::NamedTempFile::with_prefix("input-")?;
                copy.write_all(&bytes).map(|()| copy)
            });
            copies.push(copy.map_err(|error| Failure::io("read", path, error))?);
            *path = copies[copies.len() - 1].path().into();
        }
        let mut job = Job::new(Source::Files { paths, kernel: self.kernel.clone() }, vec![target]);
        job.stop_at = stop_at;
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
        Ok(crate::worker(&Toolchain::find()?).compile(&job)?)
    }
}

pub(crate) fn run() -> Result<()> {
    match Command::parse() {
        Command::Compile(arguments) => compile::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Devices => {
            let devices = warpway::Device::all()?;
            print(devices.iter().map(|device| format!("{device}\n")).collect::<String>().as_bytes())
        }
    }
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
