//! `cargo xtask test`: the suites, and what they share.

mod costs;
mod counts;
mod crates;
mod differ;
mod docs;
mod emulate;
mod examples;
mod host;
pub(crate) mod hosts;
mod kernels;
mod languages;
mod metal;
mod newest;
mod opencl;
mod races;
pub(crate) mod soak;
mod translate;
mod typed;
mod unit;
mod vendors;
pub(crate) mod vulkan;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Instant;

use crate::Result;
use crate::project::{self, Project, executables, output, target};

type Suite = fn(&Tests) -> Result;

const SUITES: &[(&str, Suite)] = &[
    ("unit", unit::run),
    ("cpu", kernels::run_on_cpu),
    ("host", host::run),
    ("differ", differ::run),
    ("docs", docs::run),
    ("ptx", kernels::assemble_ptx),
    ("crates", crates::run),
    ("spirv", opencl::validate_kernels),
    ("opencl", opencl::run),
    ("vulkan", vulkan::run),
    ("emulate", emulate::run),
    ("counts", counts::run),
    ("races", races::run),
    ("languages", languages::run),
    ("metal", metal::run),
    ("examples", examples::run),
    ("translate", translate::run),
    ("typed", typed::run),
    ("vendors", vendors::run),
    ("hosts", hosts::run),
    ("newest-llvm", newest::run_llvm),
    (ASIDE, newest::run_rust),
];

/// The suite that shares no build and no checker with the others. It runs beside them, in the time that they leave idle.
const ASIDE: &str = "newest-rust";

/// The targets of every device that needs no GPU, and PTX.
const EVERY_DEVICE: &str = "cpu,ptx,spirv,vulkan,emulate:ptx,emulate:gcn,emulate:metal";

/// What the suites share.
pub(crate) struct Tests {
    project: Project,
    unchecked: RefCell<Vec<String>>,
}

/// The test programs of a package under `tests`, and the folder with all their kernels' files.
pub(crate) struct Built {
    programs: Vec<(String, PathBuf)>,
    dump: PathBuf,
}

impl Tests {
    /// The result of installing a checker. If it failed, notes `what` as unchecked.
    fn checker<T>(&self, installed: Result<T>, what: &str) -> Option<T> {
        installed.map_err(|error| self.unchecked.borrow_mut().push(format!("{what}: {error}"))).ok()
    }

    /// All of `tests/kernels` in the dev profile. The suites share one build, for all their targets.
    fn kernels(&self) -> Result<Built> {
        self.build("kernels", "dev", EVERY_DEVICE, &[])
    }

    /// Builds the test programs of `tests/PACKAGE` called `only`, or all, for `targets`.
    ///
    /// The programs are copied aside, because the next build for other targets replaces them.
    fn build(&self, package: &str, profile: &str, targets: &str, only: &[&str]) -> Result<Built> {
        let label = format!("{package}-{profile}-{}", targets.replace([':', ','], "-"));
        let (folder, dump) =
            (target().join("programs").join(&label), target().join("dump").join(&label));
        let mut cargo = self.project.warpway("test", &format!("tests/{package}"));
        cargo
            .args(["--no-run", "--profile", profile])
            .env("WARPWAY_TARGETS", targets)
            .env("WARPWAY_DUMP", &dump);
        cargo.args(only.iter().map(|name| format!("--test={name}")));
        std::fs::create_dir_all(&folder)?;
        let mut programs = Vec::new();
        for (name, path) in executables(&mut cargo)? {
            std::fs::copy(path, folder.join(&name))?;
            programs.push((name.clone(), folder.join(name)));
        }
        if programs.is_empty() {
            return Err(format!("tests/{package} has no test programs").into());
        }
        Ok(Built { programs, dump })
    }
}

impl Built {
    /// Runs every program on `device`, with further `variables`.
    fn run(&self, device: &str, variables: &[(&str, &Path)]) -> Result {
        self.programs.iter().try_for_each(|(name, program)| {
            eprintln!("running {name} on {device}");
            project::run(
                Command::new(program)
                    .arg("--quiet")
                    .env("WARPWAY_DEVICE", device)
                    .envs(variables.iter().copied()),
            )
        })
    }

    /// Has `check` look at each dumped file whose name ends in `suffix`, on all cores.
    fn check_files(&self, suffix: &str, check: impl Fn(&Path) -> Command + Sync) -> Result {
        let files = project::files(&self.dump, suffix)?;
        if files.is_empty() {
            return Err(format!("{} has no {suffix} files", self.dump.display()).into());
        }
        on_all_cores(&files, |file| output(&mut check(file)).map(drop))?;
        eprintln!("checked {} files that end in {suffix}", files.len());
        Ok(())
    }
}

/// Does `work` for each job. The error has every failure.
fn on_all_cores<T: Sync>(jobs: &[T], work: impl Fn(&T) -> Result + Sync) -> Result {
    let (queue, failures) = (Mutex::new(jobs.iter()), Mutex::new(Vec::new()));
    let work = || {
        while let Some(job) = queue.lock().ok().and_then(|mut queue| queue.next()) {
            let failure = work(job).err().map(|error| error.to_string());
            failures.lock().expect("no thread panics").extend(failure);
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    let failures = failures.into_inner()?;
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}

pub(crate) fn run(names: &[String]) -> Result {
    if let Some(unknown) = names.iter().find(|name| SUITES.iter().all(|(known, _)| known != name)) {
        return Err(format!(
            "there is no suite `{unknown}`; try {}",
            Vec::from_iter(SUITES.iter().map(|(name, _)| *name)).join(", ")
        )
        .into());
    }
    let is_chosen = |name: &str| names.is_empty() || names.iter().any(|it| it == name);
    let project = Project::build()?;
    let run = |is_aside| {
        run_chosen(project.clone(), |name| is_chosen(name) && (name == ASIDE) == is_aside)
            .map_err(|error| error.to_string())
    };
    std::thread::scope(|scope| {
        let (aside, others) = (scope.spawn(|| run(true)), run(false));
        if let (Err(error), false) = (&others, aside.is_finished()) {
            eprintln!("{error}\nwaiting for the suite `{ASIDE}`");
        }
        Ok(others.and(aside.join().expect("no thread panics"))?)
    })
}

fn run_chosen(project: Project, is_chosen: impl Fn(&str) -> bool) -> Result {
    let tests = Tests { project, unchecked: RefCell::default() };
    for (name, suite) in SUITES.iter().filter(|(name, _)| is_chosen(name)) {
        let start = Instant::now();
        suite(&tests).map_err(|error| format!("the suite `{name}` failed: {error}"))?;
        eprintln!("the suite `{name}` ended after {:.0?}", start.elapsed());
    }
    let unchecked = tests.unchecked.take();
    unchecked.iter().for_each(|what| eprintln!("NOT CHECKED: {what}"));
    if !unchecked.is_empty() && std::env::var("CI").is_ok_and(|value| value == "true") {
        return Err("with CI=true, every checker must be installed".into());
    }
    Ok(())
}
