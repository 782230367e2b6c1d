//! Programs that are built here for AArch64 Linux and for Windows, and run under qemu and Wine.
//!
//! Emulation is slow. So the suite has the demo, the corpus and the drivers, and `cargo xtask hosts` has all.

use std::path::{Path, PathBuf};
use std::process::Command;

use warpway_image::Host;

use super::{Tests, on_all_cores};
use crate::Result;
use crate::debian_rust::DebianRust;
use crate::hosts::{OtherHost, RUST};
use crate::install::RESULT;
use crate::project::{self, Project, executables, output, root, target};

const HOSTS: [Host; 2] = [Host::ArmLinux, Host::X86Windows];
const PARTS: [&str; 5] = ["aarch64", "windows", "drivers", "differ", "native"];

pub(super) fn run(tests: &Tests) -> Result {
    if let Some(rust) = tests.checker(RUST.install(), "the oldest Rust") {
        // Also where they cannot compile kernels, the programs must build.
        check(&rust, &["--package=warpway-cli", "--target=x86_64-pc-windows-msvc"])?;
        check(
            &rust,
            &[
                "--package=warpway",
                "--package=warpway-system",
                "--features=warpway-system/tools",
                "--target=aarch64-apple-darwin",
            ],
        )?;
    }
    for host in HOSTS {
        let Some(other) = tests.checker(OtherHost::install(host), host.triple()) else { continue };
        let programs = build(&tests.project, &other, "build", "hosts", "cpu", &[])?;
        let printed = output(Command::new(&other.runner).arg(find(&programs, "demo")?))?;
        if !printed.contains(RESULT) || !printed.contains("cpu") {
            return Err(format!("on {host}, the demo has printed {printed:?}").into());
        }
        let slice =
            build(&tests.project, &other, "test", "hosts", "cpu", &["--no-run", "--test=slice"])?;
        run_tests(&other, &slice, "cpu", None)?;
        if host == Host::ArmLinux {
            run_tests(&other, &slice, "cpu", Some(64 << 10))?;
        }
    }
    Ok(())
}

/// With no words, every part.
pub(crate) fn run_at_length(words: &[String]) -> Result {
    if let Some(unknown) = words.iter().find(|it| !PARTS.contains(&it.as_str())) {
        return Err(format!("there is no part `{unknown}`; try {}", PARTS.join(", ")).into());
    }
    let project = Project::build()?;
    for part in
        PARTS.into_iter().filter(|part| words.is_empty() || words.iter().any(|it| it == part))
    {
        match part {
            "aarch64" => {
                let other = OtherHost::install(Host::ArmLinux)?;
                let programs =
                    build(&project, &other, "test", "kernels", "cpu,emulate:ptx", &["--no-run"])?;
                run_tests(&other, &programs, "cpu", None)?;
                let paged = Vec::from_iter(
                    programs.iter().filter(|it| ["corpus", "stacks"].contains(&&*it.0)).cloned(),
                );
                [16 << 10, 64 << 10]
                    .into_iter()
                    .try_for_each(|page| run_tests(&other, &paged, "cpu", Some(page)))?;
                run_tests(&other, &programs, "emulate:ptx", None)?;
            }
            "windows" => {
                let other = OtherHost::install(Host::X86Windows)?;
                run_tests(
                    &other,
                    &build(&project, &other, "test", "kernels", "cpu", &["--no-run"])?,
                    "cpu",
                    None,
                )?;
            }
            "drivers" => HOSTS
                .into_iter()
                .try_for_each(|host| run_drivers(&project, &OtherHost::install(host)?))?,
            "differ" => crate::differ::run(&["aarch64", "--seeds=0..520"].map(String::from))?,
            _ => run_natively()?,
        }
    }
    Ok(())
}

fn check(rust: &Path, arguments: &[&str]) -> Result {
    let mut cargo = project::cargo();
    cargo.args(["check", "--quiet"]).args(arguments).env("RUSTC", rust.join("bin/rustc"));
    project::run(cargo.env("CARGO_TARGET_DIR", target().join("hosts/check")))
}

/// The executables of `cargo warpway COMMAND` in `tests/PACKAGE`.
fn build(
    project: &Project,
    other: &OtherHost,
    command: &str,
    package: &str,
    targets: &str,
    rest: &[&str],
) -> Result<Vec<(String, PathBuf)>> {
    let mut cargo = project.warpway(command, &format!("tests/{package}"));
    cargo.args(rest).envs(other.variables.clone()).env("WARPWAY_TARGETS", targets);
    Ok(executables(&mut cargo)?.into_iter().collect())
}

fn find<'a>(programs: &'a [(String, PathBuf)], name: &str) -> Result<&'a Path> {
    Ok(&programs.iter().find(|it| it.0 == name).ok_or(format!("cargo has built no {name}"))?.1)
}

/// `page` is the size that qemu gives its pages.
fn run_tests(
    other: &OtherHost,
    programs: &[(String, PathBuf)],
    device: &str,
    page: Option<u32>,
) -> Result {
    // Cargo lists a package's own programs beside its tests.
    let tests = Vec::from_iter(
        programs.iter().filter(|it| it.1.parent().is_some_and(|it| it.ends_with("deps"))),
    );
    on_all_cores(&tests, |(name, program)| {
        let mut command = Command::new(&other.runner);
        command.arg(program).arg("--quiet").env("WARPWAY_DEVICE", device);
        let report = output(command.envs(page.map(|size| ("QEMU_PAGESIZE", size.to_string()))))?;
        let summary = report.lines().rfind(|line| line.starts_with("test result"));
        let pages =
            page.map(|size| format!(", with pages of {} KiB", size >> 10)).unwrap_or_default();
        eprintln!(
            "{name} on {}, {device}{pages}: {}",
            other.host,
            summary.ok_or(format!("{name} has not ended"))?
        );
        Ok(())
    })
}

/// The tests of the CUDA and HIP drivers run here, and leave each launch to a program on the other host.
fn run_drivers(project: &Project, other: &OtherHost) -> Result {
    let (programs, mocks) = (
        build(project, other, "build", "hosts", "cpu", &[])?,
        other.runner.with_file_name("mocks"),
    );
    let names = match other.host {
        Host::X86Windows => ["nvcuda.dll", "amdhip64_7.dll"],
        _ => ["libcuda.so.1", "libamdhip64.so.7"],
    };
    std::fs::create_dir_all(&mocks)?;
    for name in names {
        other.build_library(
            &root().join("crates/warpway-cli/tests/gpu/mock.c"),
            &mocks.join(name),
        )?;
    }
    let mut cargo = project::cargo();
    // With the arguments of the suite `unit`, nothing is built again.
    cargo.args(["test", "--workspace", "--features=warpway-device/runtime", "--test=drivers"]);
    let parts = [&other.runner, find(&programs, "launch")?, &mocks];
    project::run(cargo.env("WARPWAY_TEST_LAUNCHER", std::env::join_paths(parts)?))
}

/// Builds the command line for AArch64, and has it start a package with Debian's toolchain for that processor.
fn run_natively() -> Result {
    let other = OtherHost::install(Host::ArmLinux)?;
    let mut cargo = project::cargo();
    let built = executables(
        cargo.args(["build", "--bin=warpway", "--bin=cargo-warpway"]).envs(other.variables),
    )?;
    let folder = built["warpway"].parent().ok_or("cargo has built no warpway")?;
    let script = "rustc -vV; rm -rf /tmp/demo; warpway new /tmp/demo; cd /tmp/demo; cargo run";
    let printed = output(&mut DebianRust::install_for_arm()?.shell_with(folder, script)?)?;
    eprint!("{printed}");
    match printed.contains(RESULT) && printed.contains("host: aarch64") {
        true => Ok(()),
        false => Err("the demo did not print its result".into()),
    }
}
