//! A toolchain that is newer than the tests have seen is tried before it is trusted.

mod project;

use std::path::PathBuf;
use std::process::Command;

use project::{Project, Run, WARPWAY, assert_has};

/// A `rustc` that tells Warpway that it is 1.200, and does `mischief` when it compiles the probe.
/// Cargo asks in other words and gets the truth, so that it compiles no library again.
fn newer_rustc(project: &Project, mischief: &str) -> PathBuf {
    let log = project.folder.join("probes");
    project.write("probes", "");
    let script = format!(
        r#"case "$*" in
  "--version --verbose") rustc -vV | sed 's/^release: .*/release: 1.200.0/'; exit ;;
  *--crate-name=probe*) echo compiled >> {log:?}; {mischief} ;;
esac
exec rustc "$@""#
    );
    project.write_script("newer/rustc", &script)
}

/// The command that leads to a tested toolchain.
fn remedy() -> &'static str {
    std::env::var_os("WARPWAY_LLVM").map_or("rustup override set 1.95.0", |_| "unset WARPWAY_LLVM")
}

fn program(name: &str) -> Project {
    Project::program(name, "", "println!(\"{}\", one(|| 42));")
}

fn run(project: &Project, rustc: &PathBuf) -> Command {
    project.append("src/main.rs", "");
    let mut cargo = project.cargo("run");
    cargo.env("RUSTC", rustc).env("WARPWAY_TARGETS", "cpu");
    cargo
}

#[test]
fn one_that_agrees_with_the_host_is_checked_once() {
    let project = program("agreeing");
    let rustc = newer_rustc(&project, ":");
    assert_eq!(run(&project, &rustc).prints(), "42\n");
    let probes = project.read("probes");
    assert!(!probes.is_empty());
    assert_eq!(run(&project, &rustc).prints(), "42\n");
    assert_eq!(project.read("probes"), probes);
}

#[test]
fn one_that_fails_is_stopped_with_the_command_for_another() {
    let project = program("failing");
    for (mischief, reason) in [
        (r#"sed -i 's/AtomicU32 = 40/AtomicU32 = 41/' "$1""#, "statics gives `115317` in a kernel"),
        (r#"exec rustc "$@" -Cdebuginfo=0"#, "fails its check"),
    ] {
        let errors = run(&project, &newer_rustc(&project, mischief)).exits(101).err;
        for part in ["Rust 1.200.0 on LLVM", reason, remedy()] {
            assert_has(&errors, part);
        }
    }
}

#[test]
fn the_doctor_makes_the_same_check() {
    let project = program("doctored");
    let doctor = |mischief, status| {
        let mut doctor = project.command(WARPWAY, "doctor");
        // The fixtures' profile, whose libraries are built already.
        doctor.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
        doctor.env("RUSTC", newer_rustc(&project, mischief)).exits(status).out
    };
    assert_has(&doctor(":", 0), "is new, but its kernels agree with the host");
    assert_has(&doctor("exit 1", 1), remedy());
}
