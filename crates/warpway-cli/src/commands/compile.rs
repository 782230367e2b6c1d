//! `warpway compile`.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use warpway_compiler::Stage;

use super::Kernel;
use crate::failure::{Failure, Result};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    kernel: Kernel,
    /// Such as `cpu`, `ptx[:sm_NN]`, `spirv` or `gcn[:gfxNNN]`
    #[arg(long)]
    target: String,
    /// Write a stage's text: input, linked, portable, lowered, optimized, legal or asm
    #[arg(long, value_name = "STAGE")]
    emit: Option<Stage>,
    /// The file to write, or `-` for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub(super) fn run(Arguments { kernel, target, emit, output }: &Arguments) -> Result<()> {
    let identity =
        |path: &Path| path.metadata().ok().filter(|it| it.is_file()).map(|it| (it.dev(), it.ino()));
    if identity(output).is_some()
        && kernel.inputs.iter().any(|input| identity(input) == identity(output))
    {
        return Err(Failure::usage(format!(
            "{} is an input, so it cannot be the output",
            output.display()
        )));
    }
    let file = &kernel.compile(target, *emit)?.files[0];
    if output.as_os_str() == "-" {
        return super::print(file);
    }
    std::fs::write(output, file).map_err(|error| Failure::io("write", output, error))
}
