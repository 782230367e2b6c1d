//! `warpway translate`.

use std::fs::Permissions;
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use warpway_compiler::{ModuleFormat, Toolchain, Translation};

use crate::failure::{Failure, Result};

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
    let (name, content) = read(input)?;
    let is_spirv = ModuleFormat::is_spirv(&content);
    if arguments.reverse && !is_spirv {
        return Err(Failure::refused(format!("{name}: -r reads SPIR-V, which this is not")));
    }
    let format =
        requested.unwrap_or(if is_spirv { ModuleFormat::Bitcode } else { ModuleFormat::Spirv });
    let output = arguments.output.clone().unwrap_or_else(|| default_output(input, format));
    if !is_standard(&output) && !is_standard(input) && is_same_file(input, &output) {
        return Err(Failure::usage(format!(
            "{} is the input, so it cannot be the output; name another with -o",
            output.display()
        )));
    }

    let mut translation = Translation::new(name, content, format);
    translation.spirv.max_version = arguments.spirv_max_version.clone();
    translation.spirv.extensions = arguments.spirv_ext.clone();
    translation.spirv.target_env = arguments.spirv_target_env.clone();
    translation.spirv.spec_constants = (!spec_const.is_empty()).then(|| spec_const.join(" "));
    let translated = crate::worker(&Toolchain::find()?).translate(&translation)?;
    if is_standard(&output) {
        return super::print(&translated);
    }
    write_whole(&output, &translated).map_err(|error| Failure::io("write", &output, error))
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

fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn default_output(input: &Path, format: ModuleFormat) -> PathBuf {
    match format {
        _ if is_standard(input) => input.to_owned(),
        ModuleFormat::Text => input.with_extension("ll"),
        ModuleFormat::Spirv => input.with_extension("spv"),
        _ => input.with_extension("bc"),
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity =
        |path: &Path| path.metadata().ok().filter(|it| it.is_file()).map(|it| (it.dev(), it.ino()));
    identity(a).is_some() && identity(a) == identity(b)
}

/// What errors call the input, and its content.
fn read(input: &Path) -> Result<(String, Vec<u8>)> {
    let mut content = Vec::new();
    let (name, outcome) = match is_standard(input) {
        true => ("<stdin>".to_owned(), io::stdin().read_to_end(&mut content)),
        false => (
            input.display().to_string(),
            std::fs::File::open(input).and_then(|mut file| file.read_to_end(&mut content)),
        ),
    };
    outcome.map_err(|error| Failure::io("read", name.as_ref(), error))?;
    Ok((name, content))
}

/// Replaces a file in one step, so that a failure leaves it as it was. A device or a pipe cannot be
/// replaced, and is written to.
fn write_whole(path: &Path, content: &[u8]) -> io::Result<()> {
    let old = path.metadata().ok();
    if path.starts_with("/dev/fd")
        || path == Path::new("/dev/stdout")
        || old.as_ref().is_some_and(|old| !old.is_file())
    {
        return std::fs::write(path, content);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(".warpway-").permissions(Permissions::from_mode(0o666));
    let mut file = builder.tempfile_in(path.parent().unwrap_or(&path))?;
    file.write_all(content)?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.persist(&path).map(drop).map_err(|error| error.error)
}
