//! The rustc wrapper.
//!
//! Each library's compilation is recorded, and passed on untouched. When a program that depends on
//! `warpway` is linked, its crates are replayed into a tree of bitcode, its kernels are compiled,
//! and their images are added to the link. `docs/architecture.md` has the reasons.

mod dep_info;
mod dump;
mod graph;
mod host;
mod invocation;
mod kernels;
mod launcher;
mod parallel;
mod parts;
mod record;
mod replay;
mod seed;
mod settings;

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::{Duration, SystemTime};

use graph::Graph;
use host::Host;
use invocation::Invocation;
pub(crate) use launcher::check_version;
use record::Record;
use settings::Settings;
pub(crate) use settings::targets;

use crate::environment::{is_executable, variable};
use crate::failure::{Failure, Result};
use crate::progress::Progress;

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
    let chained = variable("WARPWAY_RUSTC_WRAPPER");
    let mut words = chained.iter().chain(arguments);
    let mut host = Command::new(words.next().expect("there is a compiler"));
    host.args(words);
    let program = host.get_program().to_owned();
    let cannot_run = |error| Failure::io("run", program.as_ref(), error);

    if arguments.iter().any(|argument| argument == "-vV") {
        // Cargo hashes this answer, so what was built without us is never taken for what was built with us.
        let answer = host.output().map_err(cannot_run)?;
        let ours = format!("warpway: {}\n", crate::VERSION);
        let _ = std::io::stderr().write_all(&answer.stderr);
        let _ = std::io::stdout().write_all(&[&answer.stdout, ours.as_bytes()].concat());
        return Ok(exit_code(answer.status));
    }
    let Some(record) =
        Invocation::parse(arguments).filter(Invocation::generates_code).map(Record::capture)
    else {
        return Err(cannot_run(host.exec()));
    };
    let format = record.invocation.format();
    compile(record, host).map_err(|failure| failure.shown_as(format))
}

/// Runs `host`, the compilation that cargo has asked for, with the images if it links a program.
fn compile(record: Record, mut host: Command) -> Result<ExitCode> {
    let program = host.get_program().to_owned();
    let cannot_run = |error| Failure::io("run", program.as_ref(), error);
    let is_library = record.invocation.is_library();
    if is_library {
        record.save()?;
        seed::fix(&mut host, &record)?;
    }
    let graph = if record.invocation.is_program() { Graph::of_launching(record)? } else { None };
    let Some(graph) = graph else { return Err(cannot_run(host.exec())) };
    graph.crates.iter().try_for_each(|it| launcher::check(&it.record))?;
    if !is_library {
        seed::fix(&mut host, graph.root())?;
    }

    let _alone = replay::lock(&graph.root().device_path("program.lock"))?;
    let settings = Settings::read(graph.root())?;
    // A link that came too soon would fail for lack of this, and never take the last build's.
    let object = graph.root().device_path("images.o");
    let _ = std::fs::remove_file(&object);
    let mut argument = OsString::from("-Clink-arg=");
    argument.push(&object);
    host.arg(argument);
    // Another wrapper may run the compiler where our pipe is out of reach.
    let overlap = program == graph.root().invocation.rustc && parallel::cores() > 1;
    let host = Host::start(host, overlap).map_err(cannot_run)?;

    let progress = Progress::under_cargo();
    let replayed = replay::replay(&graph, &progress);
    let is_replayed = replayed.is_ok();
    let images = replayed.and_then(|it| kernels::compile(graph.root(), &it, &settings, progress));
    let written = kernels::write_object(&object, images.as_deref().unwrap_or_default());
    if let (Err(failure), true) = (&images, is_replayed) {
        // This is said before the wait for the host's compiler.
        let code = failure.clone().shown_as(graph.root().invocation.format()).report();
        if matches!(host, Host::Held(..)) {
            let _ = host.finish();
        }
        return Ok(code);
    }
    // After a failed replay the code is most likely wrong, and this says how in cargo's format.
    let status = host.finish().map_err(cannot_run)?;
    written?;
    if status.success() {
        images?;
        dep_info::extend(&graph.root().dep_info(), &settings.files, &settings::VARIABLES)?;
    }
    Ok(exit_code(status))
}

/// Writes a file whose loss makes cargo build the program again. It must not look newly changed.
pub(crate) fn write_witness(path: &Path, content: &[u8]) -> Result<()> {
    let write = |mut file: std::fs::File| {
        file.write_all(content)?;
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1))
    };
    std::fs::File::create(path).and_then(write).map_err(|error| Failure::io("write", path, error))
}

fn exit_code(status: std::process::ExitStatus) -> ExitCode {
    status.code().map_or(ExitCode::FAILURE, |code| (code as u8).into())
}
