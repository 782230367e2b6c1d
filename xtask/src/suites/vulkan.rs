//! Vulkan: shaders built by AMD's compiler, and run on lavapipe under the validation layer.
//!
//! Lavapipe takes minutes to compile the algorithms. So the suite has a part of each check, and `cargo xtask vulkan`
//! has all.

use std::path::Path;
use std::process::Command;

use super::{Built, Tests, on_all_cores, output};
use crate::Result;
use crate::project::{self, Project};
use crate::vulkan::{Driver, Radv};

/// The tests that need subnormal numbers have this in their names.
const SUBNORMAL: &str = "subnormal";

/// The vector registers that a shader of the corpus may spill. If dead values seem live to RADV, it spills 10,000.
const MOST_SPILLS: f64 = 1000.0;

/// A test program, and the words of which a test's name must have one. With none, all its tests.
type Part<'a> = (&'a str, &'a [&'a str]);

const ALGORITHMS: Part<'_> =
    ("algorithms", &["four_bytes::reduce", "four_bytes::filter", "four_bytes::sorts"]);
const COOPERATIVE: Part<'_> = ("cooperative", &[]);

pub(super) fn run(tests: &Tests) -> Result {
    let built = tests.kernels()?;
    let Some(lavapipe) = tests.checker(Driver::lavapipe(), "Vulkan") else { return Ok(()) };
    let quick = lavapipe.clone().unoptimized().with_subgroups_of(4).validated(false)?;
    let mut most = Vec::from_iter(built.programs.iter().map(|it| (it.0.as_str(), &[][..])));
    most.iter_mut().filter(|part| part.0 == ALGORITHMS.0).for_each(|part| *part = ALGORITHMS);
    // The longest starts first, so that the cores end together.
    most.sort_by_key(|part| part.0 != "panics");
    run_parts(&built, &quick, &most)?;
    run_parts(&built, &lavapipe.with_subgroups_of(8), &[COOPERATIVE, ("math", &[])])?;
    run_command_line(&quick)?;

    let Some(older) = tests.checker(Driver::older_lavapipe(), "Vulkan on Mesa 25") else {
        return Ok(());
    };
    let of = |items| older.clone().unoptimized().with_subgroups_of(items);
    run_parts(&built, &of(4), &[("math", &[]), ("intrinsics", &[])])?;
    run_parts(&built, &of(4).validated(true)?, &[COOPERATIVE, ("devices", &[])])?;
    run_parts(
        &built,
        &of(16),
        &[("cooperative", &["subgroup"]), ("barrier_faults", &[]), ("corpus", &["rounding"])],
    )?;
    build_all(&Radv::install()?, &built, "corpus-", Some(MOST_SPILLS))
}

/// `words` choose among the packages and among the checks. Where they name none of a kind, all are taken.
pub(crate) fn run_at_length(words: &[String]) -> Result {
    const PACKAGES: [&str; 2] = ["kernels", "crates"];
    const CHECKS: [&str; 4] = ["8", "4", "16", "build"];
    let is_named = |word: &str| words.iter().any(|it| it == word);
    if let Some(unknown) =
        words.iter().find(|it| !PACKAGES.iter().chain(&CHECKS).any(|known| known == it))
    {
        return Err(format!("there is no part `{unknown}`; try {PACKAGES:?} and {CHECKS:?}").into());
    }
    let chosen = |kind: &[&'static str]| {
        let is_narrowed = kind.iter().any(|it| is_named(it));
        Vec::from_iter(kind.iter().copied().filter(|it| !is_narrowed || is_named(it)))
    };
    let tests = Tests { project: Project::build()?, unchecked: Default::default() };
    let (radv, newer) = (Radv::install()?, Driver::lavapipe()?.preloading(&["large_stacks"])?);
    let older = Driver::older_lavapipe()?.preloading(&["large_stacks", "quick_coroutines"])?;
    let mut packages = Vec::new();
    for package in chosen(&PACKAGES) {
        packages.push(match package {
            "kernels" => (tests.kernels()?, "8192"),
            // A regular expression is compiled by a recursion that takes more than the default stack.
            _ => (super::crates::build(&tests)?, "32768"),
        });
    }
    let mut failures = Vec::new();
    for (built, stack) in &packages {
        let run = |driver: &Driver, items, checks_shaders| {
            let driver = driver
                .clone()
                .unoptimized()
                .with_subgroups_of(items)
                .with("WARPWAY_STACK_SIZE", stack);
            // It takes minutes over a large shader, and the part `build` runs it on each.
            let driver = driver.with("VK_LAYER_DEBUG_DISABLE_SPIRV_VAL", "1");
            // The layer then reports a bad access, but adds no branch around it. Those would make lavapipe run out
            // of memory on the largest shader.
            run_one_by_one(
                built,
                &driver.validated(checks_shaders)?.with("VK_LAYER_GPUAV_SAFE_MODE", "0"),
            )
        };
        for check in chosen(&CHECKS) {
            let outcome = match check {
                "4" => run(&older, 4, true),
                "8" => run(&newer, 8, false),
                "16" => run(&older, 16, false),
                _ => super::opencl::validate_all(&tests, built)
                    .and(build_all(&radv, built, "", None)),
            };
            // An hour of other checks may follow, so a failure is told at once and ends nothing.
            failures.extend(
                outcome
                    .inspect_err(|error| eprintln!("FAILED: {error}"))
                    .err()
                    .map(|_| check.to_owned()),
            );
        }
    }
    failures.extend(tests.unchecked.take());
    if failures.is_empty() {
        Ok(())
    } else {
        Err(format!("these checks failed: {}", failures.join(", ")).into())
    }
}

pub(super) fn is_shader(file: &Path) -> bool {
    ["vulkan", "vulkan-shortcut", "vulkan-basic"]
        .iter()
        .any(|kind| file.to_string_lossy().ends_with(&format!(".{kind}.spv")))
}

pub(super) fn validate(tools: &Path, file: &Path) -> Command {
    let mut command = Command::new(tools.join("bin/spirv-val"));
    command.args(["--target-env", "vulkan1.2"]).arg(file);
    command
}

/// Has RADV build each shader whose file's name has this `start`.
fn build_all(radv: &Radv, built: &Built, start: &str, most_spills: Option<f64>) -> Result {
    let mut files = project::files(&built.dump, ".spv")?;
    files.retain(|file| {
        is_shader(file) && file.file_name().unwrap_or_default().to_string_lossy().starts_with(start)
    });
    if files.is_empty() {
        return Err(format!("{} has no shaders", built.dump.display()).into());
    }
    on_all_cores(&files, |file| match radv.build(file, [64, 1])?["Spilled VGPRs"] {
        spills if most_spills.is_some_and(|most| spills > most) => {
            Err(format!("RADV spills {spills} registers in {}", file.display()).into())
        }
        _ => Ok(()),
    })?;
    eprintln!("RADV built {} shaders for navi31", files.len());
    Ok(())
}

fn run_parts(built: &Built, driver: &Driver, parts: &[Part<'_>]) -> Result {
    note_skipped(driver);
    on_all_cores(parts, |&(name, words)| {
        run_program(built, driver, name, &[words, skipped(driver)].concat())
    })
}

/// Gives each test a process. Within one, lavapipe compiles on a single core, and keeps the gigabytes that it has taken.
fn run_one_by_one(built: &Built, driver: &Driver) -> Result {
    let mut tests = Vec::new();
    for (name, program) in &built.programs {
        let list = output(Command::new(program).arg("--list").args(skipped(driver)))?;
        let own = list.lines().filter_map(|line| line.strip_suffix(": test"));
        tests.extend(own.map(|test| (name, test.to_owned())));
    }
    note_skipped(driver);
    on_all_cores(&tests, |(name, test)| run_program(built, driver, name, &["--exact", test]))?;
    eprintln!("{} tests pass on {}", tests.len(), driver.name);
    Ok(())
}

fn skipped(driver: &Driver) -> &'static [&'static str] {
    if driver.flushes { &["--skip", SUBNORMAL] } else { &[] }
}

fn note_skipped(driver: &Driver) {
    if driver.flushes {
        eprintln!(
            "NOT CHECKED on {}: the tests of subnormal numbers, which it flushes",
            driver.name
        );
    }
}

fn run_program(built: &Built, driver: &Driver, name: &str, arguments: &[&str]) -> Result {
    let (_, program) = built
        .programs
        .iter()
        .find(|it| it.0 == name)
        .ok_or(format!("no test program is called {name}"))?;
    let report = output(driver.command(program).arg("--quiet").args(arguments))?;
    let summary =
        report.lines().rfind(|line| line.starts_with("test result") && !line.contains(" 0 passed"));
    let summary = summary.ok_or(format!("{name} ran no test"))?;
    eprintln!("{} on {}: {summary}", [&[name], arguments].concat().join(" "), driver.name);
    Ok(())
}

/// The command line's tests that need lavapipe. With the arguments of the suite `unit`, nothing is built again.
fn run_command_line(lavapipe: &Driver) -> Result {
    let mut cargo = project::cargo();
    cargo.args([
        "test",
        "--workspace",
        "--features=warpway-device/runtime",
        "--test=vulkan",
        "--test=describe",
    ]);
    cargo.args(["--", "--ignored", "--skip=spirv"]).envs(lavapipe.variables.clone());
    project::run(cargo.env("WARPWAY_TEST_LAVAPIPE", &lavapipe.prefix))
}
