//! Compiles a program's crates a second time, to bitcode that no optimiser has touched.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use warpway_compiler::Program;

use super::graph::{Crate, Graph};
use super::invocation::Invocation;
use super::parallel::in_parallel;
use super::record::{Record, is_per_crate};
use super::{dep_info, seed};
use crate::failure::{Failure, Result};
use crate::progress::Progress;

/// The host's options that are about its output, and not about what the code means.
const DROPPED: [&str; 25] = [
    "--emit",
    "--out-dir",
    "--error-format",
    "--json",
    "--color",
    "--diagnostic-width",
    "--cap-lints",
    "-g",
    "-Copt-level",
    "-Cdebuginfo",
    "-Cdebug-assertions",
    "-Coverflow-checks",
    "-Cincremental",
    "-Clto",
    "-Clinker-plugin-lto",
    "-Cembed-bitcode",
    "-Ccodegen-units",
    "-Cstrip",
    "-Csplit-debuginfo",
    "-Cinstrument-coverage",
    "-Cprofile-generate",
    "-Cprofile-use",
    "-Csymbol-mangling-version",
    "-Clink-dead-code",
    "-Cpasses",
];

const ADDED: [&str; 6] = [
    // Above level 0, rustc's own jump threading copies barriers.
    "-Copt-level=0",
    "-Cno-prepopulate-passes",
    "-Ccodegen-units=1",
    // These names are unique, and say which instance a function is.
    "-Csymbol-mangling-version=v0",
    "--cap-lints=allow",
    "--color=never",
];

/// For a crate that cannot launch, and for one that can. Mere line tables lack the paths of inlined
/// functions, and only full debug information says what a closure captures.
const DEBUG_INFO: [&str; 2] = ["-Cdebuginfo=limited", "-Cdebuginfo=full"];

/// Holds a lock on the file at `path` for as long as the result lives.
pub(super) fn lock(path: &Path) -> Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| File::create(path))
        .and_then(|file| file.lock().map(|()| file))
        .map_err(|error| Failure::io("lock", path, error))
}

pub(super) fn replay(graph: &Graph, progress: &Progress) -> Result<Program> {
    let (root, libraries) = graph.crates.split_last().expect("a graph has its root");
    if let Some(target) = root.record.foreign_target() {
        return Err(Failure::refused(format!(
            "kernels need the host {}, not {target}",
            crate::HOST
        )));
    }
    let (mut stamps, mut levels) = (Vec::new(), Vec::<usize>::new());
    for library in libraries {
        stamps.push(stamp(library, &stamps));
        levels.push(library.dependencies.iter().map(|&index| levels[index] + 1).max().unwrap_or(0));
    }
    let (started, count) = (AtomicUsize::new(0), graph.crates.len());
    let announce = |Crate { record, .. }: &Crate| {
        let (number, name) = (started.fetch_add(1, Ordering::Relaxed) + 1, record.name());
        progress.say(format!("building crate {number}/{count} for devices: {name}"));
    };
    for level in 0..=levels.iter().copied().max().unwrap_or(0) {
        let ready: Vec<_> = (0..libraries.len()).filter(|&index| levels[index] == level).collect();
        let results = in_parallel(
            &ready,
            || (),
            |(), &index| {
                announce(&libraries[index]);
                refresh(&libraries[index], stamps[index])
            },
        );
        results.into_iter().collect::<Result<()>>()?;
    }

    announce(root);
    let bitcode = root.record.device_folder().join(format!("{}.bc", root.record.stem()));
    let mut rustc = command(root, &[]);
    rustc.arg("--emit=llvm-bc").arg("--out-dir").arg(root.record.device_folder());
    run(rustc, &root.record)?;
    let rlibs = libraries
        .iter()
        .rev()
        .map(|library| (library.record.device_path("rlib"), library.launches));
    Ok(Program {
        crates: [(bitcode, true)].into_iter().chain(rlibs).collect(),
        output: root.record.device_path("kernels.bc"),
    })
}

/// Changes whenever cargo has compiled the library, or one below it, again.
fn stamp(library: &Crate, earlier: &[u64]) -> u64 {
    let mut hasher = DefaultHasher::new();
    let outputs = library
        .record
        .host_outputs()
        .map(|path| path.metadata().ok().map(|it| (it.len(), it.modified().ok())));
    (&library.record, outputs, ADDED, DROPPED, DEBUG_INFO).hash(&mut hasher);
    library.dependencies.iter().for_each(|&index| earlier[index].hash(&mut hasher));
    hasher.finish()
}

/// Compiles a library, unless this has been done since it last changed.
fn refresh(library: &Crate, stamp: u64) -> Result<()> {
    let (record, stamp) = (&library.record, format!("{stamp:016x}"));
    // Cargo may be linking several programs at once.
    let _alone = lock(&record.device_path("lock"))?;
    let stamp_path = record.device_path("stamp");
    if record.device_path("rlib").is_file()
        && fs::read_to_string(&stamp_path).is_ok_and(|old| old == stamp)
    {
        return Ok(());
    }
    let _ = fs::remove_file(&stamp_path);
    let mut rustc = command(library, &["--crate-type"]);
    rustc.args([
        "--crate-type=rlib",
        "--emit=link",
        "-Clinker-plugin-lto",
        "-Cpasses=name-anon-globals",
    ]);
    rustc.arg("--out-dir").arg(record.device_folder());
    restore_environment(&mut rustc, record);
    run(rustc, record)?;
    fs::write(&stamp_path, stamp).map_err(|error| Failure::io("write", &stamp_path, error))
}

fn command(Crate { record, launches, .. }: &Crate, also_dropped: &[&str]) -> Command {
    let invocation = &record.invocation;
    let mut rustc = Command::new(&invocation.rustc);
    rustc.current_dir(&record.directory).args(ADDED);
    let kept = invocation
        .options
        .iter()
        .filter(|(name, _)| !DROPPED.contains(&&**name) && !also_dropped.contains(&&**name));
    for (name, value) in kept {
        match (name.as_str(), value.as_deref().and_then(|value| value.split_once('='))) {
            ("--extern", Some((alias, path))) => {
                let recorded =
                    Record::path_for(&record.directory.join(path)).filter(|it| it.is_file());
                let path = recorded.map_or(PathBuf::from(path), |it| it.with_extension("rlib"));
                rustc.arg(format!("--extern={alias}={}", path.display()))
            }
            // The host's folder stays, for the procedural macros in it.
            ("-L", Some(("dependency", folder))) => rustc
                .arg(format!("-Ldependency={folder}/warpway"))
                .arg(format!("-Ldependency={folder}")),
            _ => rustc.args(Invocation::spell(name, value.as_deref())),
        };
    }
    // The defaults of these two follow the optimisation level, and they change the layout of types.
    let (assertions, overflow) = invocation.checks();
    rustc.args([
        format!("-Cdebug-assertions={assertions}"),
        format!("-Coverflow-checks={overflow}"),
    ]);
    rustc.arg(DEBUG_INFO[usize::from(*launches)]);
    if let ("warpway" | "warpway-device", true) = (record.package(), invocation.is_library()) {
        rustc.arg("--cfg=warpway_device");
        // Diagnostics recognise the launcher's frames by this, and leave them out.
        let folder = invocation.source().and_then(Path::parent).unwrap_or(Path::new("src"));
        rustc.arg(format!("--remap-path-prefix={}=/warpway/{}", folder.display(), record.name()));
    }
    rustc
}

/// Gives a library the variables that it had, in place of those that cargo set for the program.
fn restore_environment(rustc: &mut Command, record: &Record) {
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_per_crate))
    {
        rustc.env_remove(name);
    }
    rustc.envs(&record.variables);
    let script_output =
        record.variables.get("OUT_DIR").map(|out| Path::new(out).with_file_name("output"));
    let script_output = script_output.and_then(|path| fs::read(path).ok()).unwrap_or_default();
    for line in String::from_utf8_lossy(&script_output).lines() {
        let setting = line.strip_prefix("cargo:").map(|rest| rest.trim_start_matches(':'));
        let pair = setting.and_then(|it| it.strip_prefix("rustc-env=")?.trim_end().split_once('='));
        rustc.envs(pair.map(|(name, value)| (name, record.moved(value))));
    }
    for (name, value) in dep_info::variables(&record.dep_info()) {
        match value {
            Some(value) => rustc.env(name, record.moved(&value)),
            None => rustc.env_remove(name),
        };
    }
}

fn run(mut rustc: Command, record: &Record) -> Result<()> {
    seed::fix(&mut rustc, record)?;
    let answer = rustc
        .stdin(Stdio::null())
        .output()
        .map_err(|it| Failure::io("run", &record.invocation.rustc, it))?;
    if answer.status.success() {
        return Ok(());
    }
    let errors = String::from_utf8_lossy(&answer.stderr);
    Err(Failure::refused(format!(
        "`{}` compiles for the host, but not for a device:\n{}",
        record.name(),
        errors.trim_end()
    )))
}
