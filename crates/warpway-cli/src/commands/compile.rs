//! `warpway compile`.

mod describe;

use std::path::PathBuf;

use warpway_compiler::Stage;

use super::kernel::{self, Kernel};
use super::output;
use crate::failure::{Failure, Result};

pub(super) const EXAMPLES: &str = "\
Examples:
  warpway compile scale.bc --kernel scale --target ptx:sm_90 -o scale.ptx
  warpway compile scale.bc libblur.a --kernel scale --target gcn --emit asm -o -
  warpway compile scale.bc --kernel scale --target metal:15 -o scale.metallib --describe scale.json";

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    kernel: Kernel,
    /// Such as `cpu`, `ptx[:sm_NN]`, `spirv`, `vulkan`, `gcn[:gfxNNN]` or `metal[:14|15|26]`
    #[arg(long)]
    target: String,
    /// Write a stage's text, and not the target's file
    #[arg(long, value_name = "STAGE", value_parser = kernel::stage())]
    emit: Option<Stage>,
    /// The file to write, or `-` for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Also write, as JSON, how to launch the file and how to read its faults
    #[arg(long, value_name = "FILE", conflicts_with = "emit")]
    describe: Option<PathBuf>,
    /// Format the messages of panics on the device, for a host that has no Warpway
    #[arg(long)]
    format_on_device: bool,
}

pub(super) fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { kernel, target, output, describe, .. } = arguments;
    for path in describe.iter().chain([output]) {
        output::check_is_no_input(path, &kernel.inputs)?;
    }
    if let Some(path) = describe.as_ref().filter(|path| output::is_same_output(path, output)) {
        let why = format!("{} cannot take both the code and its description", path.display());
        return Err(Failure::usage(why));
    }
    let mut job = kernel.job(target)?;
    (job.stop_at, job.formats_on_device) = (arguments.emit, arguments.format_on_device);
    // Only the launcher could choose one.
    job.makes_shortcuts = false;
    let compiled = kernel.compile(&job)?;
    let code = (&**output, &*compiled.files[0]);
    let Some(path) = describe else { return output::write(&[code]) };
    // An emulated target is launched as the real one is.
    let description = match job.targets[0].strip_prefix("emulate:") {
        None => describe::describe(&compiled)?,
        Some(real) => {
            job.targets = vec![real.into()];
            describe::describe(&kernel.compile(&job)?)?
        }
    };
    output::write(&[code, (path, description.as_bytes())])
}
