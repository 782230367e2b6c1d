//! `warpway compile`.

mod describe;
mod spirv;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf, absolute};

use warpway_compiler::Stage;

use super::Kernel;
use crate::failure::{Failure, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    kernel: Kernel,
    /// Such as `cpu`, `ptx[:sm_NN]`, `spirv`, `gcn[:gfxNNN]` or `metal[:14|15|26]`
    #[arg(long)]
    target: String,
    /// Write a stage's text: input, linked, portable, lowered, optimized, legal or asm
    #[arg(long, value_name = "STAGE")]
    emit: Option<Stage>,
    /// The file to write, or `-` for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Also write, as JSON, how to launch the file and how to read its faults
    #[arg(long, value_name = "FILE", conflicts_with = "emit")]
    describe: Option<PathBuf>,
}

pub(super) fn run(Arguments { kernel, target, emit, output, describe }: &Arguments) -> Result<()> {
    for path in describe.iter().chain([output]) {
        if kernel.inputs.iter().any(|input| is_same_file(input, path)) {
            let why = format!("{} is an input, so it cannot be the output", path.display());
            return Err(Failure::usage(why));
        }
    }
    let is_output = |path: &&PathBuf| {
        is_same_file(path, output) || absolute(path).ok() == absolute(output).ok()
    };
    if let Some(path) = describe.as_ref().filter(is_output) {
        let why = format!("{} cannot take both the code and its description", path.display());
        return Err(Failure::usage(why));
    }
    let compiled = kernel.compile(target, *emit, false)?;
    // An emulated target is launched as the real one is.
    let description = match (describe, target.strip_prefix("emulate:")) {
        (None, _) => None,
        (Some(path), None) => Some((path, describe::describe(&compiled)?)),
        (Some(path), Some(real)) => {
            Some((path, describe::describe(&kernel.compile(real, None, false)?)?))
        }
    };
    write(output, &compiled.files[0])?;
    description.map_or(Ok(()), |(path, text)| write(path, text.as_bytes()))
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    let identity =
        |path: &Path| path.metadata().ok().filter(|it| it.is_file()).map(|it| (it.dev(), it.ino()));
    identity(first).is_some() && identity(first) == identity(second)
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if path.as_os_str() == "-" {
        return super::print(bytes);
    }
    std::fs::write(path, bytes).map_err(|error| Failure::io("write", path, error))
}
