//! Checks what compiles kernels: rustc, its LLVM, the linker, the cache and each target.

use std::path::{Path, PathBuf};

use warpway_compiler::{Cache, Input, Job, Source, Toolchain};
use warpway_image::Host;

use super::{PROBE, Report, ask, reason};
use crate::environment::{find, variable};
use crate::failure::Result;
use crate::progress::Progress;
use crate::release::{Release, numbers};
use crate::worker;

const OLDEST: &str = env!("CARGO_PKG_RUST_VERSION");

/// Returns whether kernels can be compiled.
pub(super) fn check(report: &mut Report) -> bool {
    let rustc = PathBuf::from(variable("RUSTC").unwrap_or("rustc".into()));
    let release = check_rustc(report, &rustc).filter(|release| check_llvm(report, release));
    match find("cc") {
        Some(linker) => report.ok("linker", &linker.display().to_string()),
        None => report.problem(
            "linker",
            "there is no `cc`, with which rustc links",
            "install a C compiler (`build-essential` on Debian)",
        ),
    }
    check_cache(report);
    let release = release.filter(|_| check_targets(report));
    release.inspect(|release| super::untested::check(report, release, &rustc)).is_some()
}

/// Returns its release, unless it is of no use.
fn check_rustc(report: &mut Report, rustc: &Path) -> Option<Release> {
    let remedy = format!(
        "install Rust {OLDEST} or later for {}, from https://rustup.rs",
        Host::OWN.unwrap_or(Host::X86Linux)
    );
    let release = Release::of(rustc).map_err(|why| report.problem("rustc", &why, &remedy)).ok()?;
    let Release { version, host, llvm } = &release;
    let text = format!("{version}, for {host}, on LLVM {llvm}");
    if Host::of(host).is_none_or(|host| Some(host) != Host::OWN)
        || numbers(version) < numbers(OLDEST)
    {
        report.problem("rustc", &text, &remedy);
        return None;
    }
    report.ok("rustc", &text);
    Some(release)
}

fn check_llvm(report: &mut Report, release: &Release) -> bool {
    let is_chosen = variable("WARPWAY_LLVM").is_some();
    let found = ask(worker::command().arg(worker::NAME_LLVM)).and_then(|text| {
        let text = if is_chosen { text + ", from WARPWAY_LLVM" } else { text };
        match numbers(&text).first() < numbers(&release.llvm).first() {
            true => {
                Err(format!("{text}, is older than rustc's and cannot read all that it writes"))
            }
            false => Ok(text),
        }
    });
    let remedy = if is_chosen { "unset WARPWAY_LLVM to use rustc's own" } else { "" };
    match &found {
        Ok(text) => report.ok("LLVM", text),
        Err(why) => report.problem("LLVM", why, remedy),
    }
    found.is_ok()
}

fn check_cache(report: &mut Report) {
    const REMEDY: &str =
        "builds are slower without one; set WARPWAY_CACHE to a folder that you can write to";
    let Some(cache) = Cache::find() else { return report.note("cache", "there is none", REMEDY) };
    let folder = cache.folder();
    match std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)) {
        Ok(_) => report.ok("cache", &folder.display().to_string()),
        Err(error) => report.note(
            "cache",
            &format!("cannot write to {}: {}", folder.display(), error.kind()),
            REMEDY,
        ),
    }
}

/// Returns whether the CPU is among those that work.
fn check_targets(report: &mut Report) -> bool {
    let compile = || -> Result<_> {
        let _progress = Progress::on_standard_error("compiling a kernel for each target".into());
        let mut worker = worker::new(&Toolchain::find()?)?;
        let source = Source::new([Input::Bytes("probe.ll".into(), PROBE.into())], "probe");
        Ok(crate::TARGETS.map(|target| {
            let mut job = Job::new(source.clone(), vec![target.into()]);
            job.uses_cache = false;
            (target, worker.compile(&job).err().map(reason))
        }))
    };
    let outcomes = compile().map_or_else(|failure| vec![("cpu", Some(reason(failure)))], Vec::from);
    let working: Vec<_> = outcomes.iter().filter(|it| it.1.is_none()).map(|it| it.0).collect();
    if !working.is_empty() {
        report.ok("targets", &format!("a kernel compiles for {}", working.join(", ")));
    }
    for (target, why) in outcomes.iter().filter_map(|(target, why)| Some((target, why.as_ref()?))) {
        let (text, remedy) =
            (format!("{target}: {why}"), "rustup's toolchains have all that a target needs");
        if working.is_empty() {
            report.problem("targets", &text, remedy);
            break;
        }
        report.note("targets", &text, remedy);
    }
    working.contains(&"cpu")
}
