//! Tries a toolchain that is newer than any that the tests have run on, before its kernels are trusted.
//!
//! A small program is built with it, against the `warpway` crate that is in the build anyway. Its
//! kernels use each private part of `std` and of rustc's output that the compiler relies on, and must
//! do what the host does. Only a pass is cached, so whatever else has spoilt a check can be mended.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use warpway_cache::{Cache, Key};
use warpway_image::Host;

use super::compilation::Compilation;
use crate::environment::{ask, find, this_program, variable};
use crate::failure::{Failure, Result};
use crate::progress::Progress;
use crate::release::{Release, SELECT_TESTED};

/// The argument that the wrapper is given before the probe's compilation.
pub(crate) const PROBE: &str = "--probe";

const SOURCE: &str = include_str!("untested/probe.rs.in");
const CHECKS: [&str; 9] = [
    "an index out of bounds",
    "a panic with plain text",
    "a panic with arguments",
    "a panic with a value on the heap",
    "the heap",
    "printing",
    "statics",
    "captures",
    "borrowed data",
];

/// The options of the program that the probe needs too, to link with the same libraries.
const SHARED_OPTIONS: [&str; 12] = [
    "-L",
    "-Z",
    "--target",
    "--sysroot",
    "-Cpanic",
    "-Clto",
    "-Clinker",
    "-Clinker-flavor",
    "-Clink-arg",
    "-Clink-args",
    "-Crelocation-model",
    "-Ctarget-feature",
];

/// Fails if the toolchain of `program` is untested and does not pass. `launcher` is the rlib of `warpway`.
pub(super) fn check(program: &Compilation, launcher: &Path) -> Result<()> {
    let rustc = &program.invocation.rustc;
    let files = [find(rustc), Some(this_program()), variable("WARPWAY_LLVM").map(PathBuf::from)];
    let stamps =
        files.map(|file| file.map(|it| (it.metadata().and_then(|it| it.modified()).ok(), it)));
    let (identity, stamps) = (program.toolchain()?.identity()?, format!("{stamps:?}"));
    let (cache, key) =
        (Cache::find(), Key::of(&["toolchain", &identity, &stamps].map(str::as_bytes)));
    if cache.as_ref().and_then(|cache| cache.get(key)).is_some() {
        return Ok(());
    }
    if let Some(news) = Release::of(rustc).map_err(Failure::refused)?.untested(rustc) {
        let progress = Progress::under_cargo();
        progress.say(format!("checking {news} against the host, once"));
        try_kernels(program, launcher).map_err(|why| {
            Failure::refused(format!(
                "{news} is newer than Warpway {} was tested with, and fails its check: {why}\n\
                 update Warpway, or select a tested toolchain:\n  {}",
                crate::VERSION,
                if variable("WARPWAY_LLVM").is_some() {
                    "unset WARPWAY_LLVM"
                } else {
                    SELECT_TESTED
                },
            ))
        })?;
    }
    cache.iter().for_each(|cache| cache.put(key, b"passed"));
    Ok(())
}

fn try_kernels(program: &Compilation, launcher: &Path) -> std::result::Result<(), String> {
    let folder = tempfile::tempdir_in(&program.folder)
        .and_then(|folder| fs::write(folder.path().join("probe.rs"), SOURCE).map(|()| folder))
        .map_err(|error| format!("cannot write to {}: {error}", program.folder.display()))?;
    let build = |options: &[&str]| ask(builder(program, launcher, folder.path()).args(options));
    build(&[]).map_err(|why| format!("its kernels do not compile\n{why}"))?;
    // A program for another system cannot be run here.
    for check in CHECKS.into_iter().filter(|_| program.host() == Host::OWN) {
        let run = |side| {
            let mut probe = Command::new(folder.path().join("probe"));
            let settings = std::env::vars_os().map(|(name, _)| name);
            for name in settings.filter(|it| it.as_encoded_bytes().starts_with(b"WARPWAY_")) {
                probe.env_remove(name);
            }
            ask(probe.args([side, check])).map_err(|why| format!("{check} on the {side}: {why}"))
        };
        let (host, device) = (run("host")?, run("device")?);
        if host != device {
            return Err(format!("{check} gives `{device}` in a kernel, but `{host}` on the host"));
        }
    }
    match build(&["--cfg=captures_a_pointer"]) {
        Err(refusal) if refusal.contains("function") && refusal.contains("captures") => Ok(()),
        _ => Err("a kernel that captures a function pointer is not refused for that".into()),
    }
}

/// This program as the wrapper of the probe's compilation in `folder`.
fn builder(program: &Compilation, launcher: &Path, folder: &Path) -> Command {
    let mut wrapper = Command::new(this_program());
    wrapper.arg(PROBE).arg(&program.invocation.rustc).arg(folder.join("probe.rs"));
    wrapper.args(["--crate-name=probe", "--crate-type=bin", "--edition=2024", "--emit=link"]);
    wrapper.args(["--cap-lints=allow", "-Copt-level=2", "--out-dir"]).arg(folder);
    for name in SHARED_OPTIONS {
        let joint = if name.len() > 2 { "=" } else { "" };
        wrapper.args(program.invocation.all(name).map(|value| format!("{name}{joint}{value}")));
    }
    // Cargo can have rustc leave a library's metadata out of its rlib.
    for file in [launcher.into(), launcher.with_extension("rmeta")].iter().filter(|it| it.is_file())
    {
        wrapper.arg(OsString::from_iter(["--extern=warpway=".as_ref(), file.as_os_str()]));
    }
    for name in ["WARPWAY_DUMP", "WARPWAY_TIMINGS", "WARPWAY_RUSTC_WRAPPER"] {
        wrapper.env_remove(name);
    }
    wrapper.env("WARPWAY_TARGETS", "cpu,emulate:ptx");
    wrapper
}
