//! The rustc wrapper.
//!
//! Each crate is compiled once, as cargo asks, and the bitcode that rustc made on the way is kept.
//! When a program that depends on `warpway` comes to its link, its kernels are compiled from that
//! bitcode, and their images are added to the link. `docs/contributing/architecture.md` has the reasons.

mod chain;
mod compilation;
mod dump;
mod graph;
mod images_object;
mod incremental;
mod invocation;
mod kernels;
mod launcher;
mod link;
mod options;
mod parallel;
mod parts;
mod record;
mod script;
mod settings;
mod temporaries;
mod units;
mod untested;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

use warpway_image::Host;
use warpway_system::tools::{become_program, is_executable};

pub(crate) use chain::{PACK, compile_and_pack};
use compilation::Compilation;
use incremental::Incremental;
use invocation::Invocation;
pub(crate) use launcher::check_version;
pub(crate) use link::{LINK, wait_and_link};
use record::Record;
use settings::Settings;
pub(crate) use settings::targets;
use temporaries::Temporaries;
pub(crate) use untested::PROBE;

use crate::dep_info;
use crate::environment::variable;
use crate::failure::{Failure, Result};

/// Raised when what is kept of a library changes, so that cargo builds the libraries again.
const KEPT_FORM: u32 = 2;

/// Whether the arguments are cargo's for a wrapper: a compiler, then its own.
pub(crate) fn is_called(arguments: &[OsString]) -> bool {
    let is_compiler = |argument: &OsString| {
        let name = Path::new(argument).file_name().unwrap_or_default().to_string_lossy();
        !name.starts_with('-') && (name.contains("rustc") || name.contains("clippy-driver"))
    };
    // Between the two may stand a wrapper that is only for the workspace's members.
    let is_program = |argument: &OsString| {
        argument.as_encoded_bytes().contains(&b'/') && is_executable(argument.as_ref())
    };
    arguments
        .first()
        .is_some_and(|first| is_compiler(first) || is_program(first) && arguments.len() > 1)
}

pub(crate) fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let mut rustc = command(chained().iter().chain(arguments));
    if arguments.iter().any(|argument| argument == "-vV") {
        // Cargo hashes this answer, so what was built without us is never taken for what was built with us.
        let answer = rustc.output().map_err(|error| cannot_run(&rustc, error))?;
        let ours = format!("warpway: {} form {KEPT_FORM}\n", crate::VERSION);
        let _ = std::io::stderr().write_all(&answer.stderr);
        let _ = std::io::stdout().write_all(&[&answer.stdout, ours.as_bytes()].concat());
        return exit_code(answer.status);
    }
    let Some(compilation) = Invocation::parse(arguments).and_then(Compilation::new) else {
        let error = become_program(&mut rustc);
        return Err(cannot_run(&rustc, error));
    };
    let _temporaries = Temporaries::of(&compilation);
    compile(&compilation, arguments, rustc)
        .map_err(|failure| failure.shown_as(compilation.invocation.format()))
}

/// Compiles the program by which a toolchain is checked. The arguments are the compiler's command line.
pub(crate) fn compile_probe(arguments: &[OsString]) -> Result<ExitCode> {
    let invocation = Some(arguments).filter(|it| !it.is_empty()).and_then(Invocation::parse);
    let probe = invocation.and_then(Compilation::new);
    let probe = probe.ok_or_else(|| Failure::usage(format!("{PROBE} is for the wrapper")))?;
    compile_program(&probe, &Record::capture(&probe), command(arguments))
}

/// Runs `rustc`, the compilation that cargo has asked for with `arguments`.
fn compile(
    compilation: &Compilation,
    arguments: &[OsString],
    mut rustc: Command,
) -> Result<ExitCode> {
    let invocation = &compilation.invocation;
    if !invocation.generates_code() {
        return exit_code(wait_for(&mut rustc)?);
    }
    let record = Record::capture(compilation);
    if invocation.is_library() {
        // With pipelining, cargo starts the crates above this one before it has ended.
        record.save(compilation)?;
    }
    match compilation.host() {
        Some(_) if invocation.is_program() && record.launches => {
            if let Some(launcher) = graph::launcher_of(compilation, &record) {
                untested::check(compilation, &launcher)?;
            }
            compile_program(compilation, &record, rustc)
        }
        None if invocation.is_program() && record.launches => Err(Failure::refused(format!(
            "kernels are compiled only for programs on {}, not on {}\n\
             build it with plain cargo and no wrapper, and its kernels run on the device `host`",
            Host::ALL.map(Host::triple).join(", "),
            invocation.last("--target").unwrap_or("this system"),
        ))),
        Some(_) if invocation.is_library() => {
            if let Some(wrapper) = chained() {
                rustc = chain::behind(&wrapper, compilation, arguments)?;
            }
            compile_library(compilation, &record, rustc)
        }
        _ => exit_code(wait_for(&mut rustc)?),
    }
}

fn compile_library(library: &Compilation, record: &Record, mut rustc: Command) -> Result<ExitCode> {
    let incremental = prepare(library, record, &mut rustc)?;
    let status = wait_for(&mut rustc)?;
    if status.success() {
        if chained().is_some() {
            chain::unpack(library)?;
        }
        units::keep(library)?;
        incremental.map(Incremental::note_session).transpose()?;
    }
    exit_code(status)
}

fn compile_program(program: &Compilation, record: &Record, mut rustc: Command) -> Result<ExitCode> {
    let crates = graph::crates_of(program, record)?;
    let settings = Settings::read(program)?;
    let incremental = prepare(program, record, &mut rustc)?;
    let mut link = link::Held::start(program, rustc)?;
    if let Some(status) = link.wait_until_reached()? {
        return match status.success() {
            true => Err(Failure::refused(format!(
                "`{}` was linked without its kernels: rustc did not run the linker that Warpway named",
                program.name()
            ))),
            false => exit_code(status),
        };
    }
    let is_kept = units::keep(program);
    let images = is_kept.clone().and_then(|()| kernels::compile(program, crates, &settings));
    // This is said before the wait for the linker.
    let refusal = (images.as_ref().err())
        .map(|failure| failure.clone().shown_as(program.invocation.format()).report());
    let status = link.finish(images.as_deref().unwrap_or_default())?;
    incremental.filter(|_| is_kept.is_ok()).map(Incremental::note_session).transpose()?;
    if refusal.is_none() && status.success() {
        dep_info::extend(&program.dep_info(), &settings.files, &settings::VARIABLES)?;
    }
    refusal.map_or_else(|| exit_code(status), Ok)
}

/// Has `rustc` leave the crate's bitcode.
fn prepare(
    compilation: &Compilation,
    record: &Record,
    rustc: &mut Command,
) -> Result<Option<Incremental>> {
    // Those of a compilation that was killed would be taken for this one's.
    temporaries::remove_files(compilation);
    rustc.args(options::for_bitcode(compilation, record.launches));
    let incremental = Incremental::start(compilation, rustc)?;
    if incremental.is_none() {
        units::forget(compilation)?;
    }
    Ok(incremental)
}

/// The user's other wrapper.
fn chained() -> Option<OsString> {
    variable("WARPWAY_RUSTC_WRAPPER")
}

fn command<'a>(words: impl IntoIterator<Item = &'a OsString>) -> Command {
    let mut words = words.into_iter();
    let mut command = Command::new(words.next().cloned().unwrap_or_default());
    command.args(words);
    command
}

fn wait_for(command: &mut Command) -> Result<ExitStatus> {
    command.status().map_err(|error| cannot_run(command, error))
}

fn cannot_run(command: &Command, error: std::io::Error) -> Failure {
    Failure::io("run", command.get_program().as_ref(), error)
}

/// Removes a folder with all in it, if it is there.
fn remove_folder(folder: &Path) -> Result<()> {
    match std::fs::remove_dir_all(folder) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(Failure::io("remove", folder, error))
        }
        _ => Ok(()),
    }
}

/// What is in a folder. One that cannot be read has nothing.
fn entries(folder: &Path) -> impl Iterator<Item = std::fs::DirEntry> + use<> {
    folder.read_dir().into_iter().flatten().flatten()
}

fn exit_code(status: ExitStatus) -> Result<ExitCode> {
    let killed = || Failure::refused(format!("rustc has ended with {status}"));
    status.code().map(|code| (code as u8).into()).ok_or_else(killed)
}
