//! `warpway translate`.

use std::path::{Path, PathBuf};

use warpway_compiler::{ModuleFormat, Toolchain, Translation};

use super::input::{self, is_standard};
use super::output;
use crate::failure::{Failure, Result};
use crate::progress::Progress;

pub(super) const EXAMPLES: &str = "\
Examples:
  warpway translate kernels.bc -o kernels.spv
  warpway translate kernels.spv --to ll -o -
  warpway translate kernels.ll --llvm 14 -o old.bc";

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// SPIR-V, LLVM text or bitcode, or a Metal library; `-` is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// The file to write, or `-` for standard output [default: INPUT, with the format's extension]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The format to write [default: by FILE's extension, else bc for SPIR-V and spv for the rest]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Extension>,
    /// Write bitcode with typed pointers, for this version of LLVM
    #[arg(long, value_name = "VERSION", value_parser = ["7", "14", "15"])]
    llvm: Option<String>,
    /// Translate SPIR-V to LLVM, and refuse any other input
    #[arg(short, long)]
    reverse: bool,
    /// The newest version of SPIR-V to write or accept
    #[arg(long, value_name = "1.N")]
    spirv_max_version: Option<String>,
    /// Extensions to allow or forbid, such as `-all,+SPV_INTEL_function_pointers`
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true)]
    spirv_ext: Vec<String>,
    /// How builtins are named in what is read from SPIR-V: CL1.2, CL2.0 or SPV-IR
    #[arg(long, value_name = "ENV")]
    spirv_target_env: Option<String>,
    /// Values for specialisation constants, such as `1:i32:7 2:f32:0.5`
    #[arg(long, value_name = "ID:TYPE:VALUE")]
    spec_const: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Extension {
    /// LLVM text
    Ll,
    /// LLVM bitcode
    Bc,
    /// SPIR-V
    Spv,
}

pub(super) fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { input, spec_const, .. } = arguments;
    let requested = requested_format(arguments)?;
    let (name, content) = (input::name(input), input::read(input)?);
    let is_spirv = ModuleFormat::is_spirv(&content);
    if arguments.reverse && !is_spirv {
        return Err(Failure::refused(format!("{name}: -r reads SPIR-V, which this is not")));
    }
    let format =
        requested.unwrap_or(if is_spirv { ModuleFormat::Bitcode } else { ModuleFormat::Spirv });
    let output = arguments.output.clone().unwrap_or_else(|| default_output(input, format));
    output::check_is_no_input(&output, std::slice::from_ref(input))?;

    let mut translation = Translation::new(name, content, format);
    translation.spirv.max_version = arguments.spirv_max_version.clone();
    translation.spirv.extensions = arguments.spirv_ext.clone();
    translation.spirv.target_env = arguments.spirv_target_env.clone();
    translation.spirv.spec_constants = (!spec_const.is_empty()).then(|| spec_const.join(" "));
    let progress = Progress::on_standard_error(format!("translating {}", translation.name));
    let translated = crate::worker::new(&Toolchain::find()?)?.translate(&translation)?;
    drop(progress);
    output::write(&[(&output, &translated)])
}

/// The format that the options or the output's name ask for.
fn requested_format(arguments: &Arguments) -> Result<Option<ModuleFormat>> {
    let named = arguments.output.as_ref().and_then(|path| path.extension()?.to_str());
    let extension = arguments.to.or_else(|| clap::ValueEnum::from_str(named?, true).ok());
    let version = arguments.llvm.as_ref().and_then(|version| version.parse().ok());
    Ok(Some(match (extension, version) {
        (None, None) => return Ok(None),
        (None | Some(Extension::Bc), Some(version)) => ModuleFormat::TypedBitcode(version),
        (Some(Extension::Ll), Some(version)) => {
            return Err(Failure::usage(format!(
                "--llvm writes bitcode, not text; `llvm-dis` of LLVM {version} prints it"
            )));
        }
        (Some(Extension::Spv), Some(_)) => {
            return Err(Failure::usage("--llvm writes bitcode, not SPIR-V"));
        }
        (Some(Extension::Spv), None) if arguments.reverse => {
            return Err(Failure::usage("-r writes LLVM, not SPIR-V"));
        }
        (Some(Extension::Ll), None) => ModuleFormat::Text,
        (Some(Extension::Bc), None) => ModuleFormat::Bitcode,
        (Some(Extension::Spv), None) => ModuleFormat::Spirv,
    }))
}

fn default_output(input: &Path, format: ModuleFormat) -> PathBuf {
    match format {
        _ if is_standard(input) => input.to_owned(),
        ModuleFormat::Text => input.with_extension("ll"),
        ModuleFormat::Spirv => input.with_extension("spv"),
        _ => input.with_extension("bc"),
    }
}
