//! Has the wrapper try an untested toolchain, as the first build of any program would.

use std::path::Path;

use super::Report;
use crate::cargo;
use crate::commands::new::write_package;
use crate::environment::{ask, variable};
use crate::progress::Progress;
use crate::release::Release;

pub(super) fn check(report: &mut Report, release: &Release, rustc: &Path) {
    let Some(news) = release.untested(rustc) else { return };
    let progress = Progress::on_standard_error(format!("checking {news} against the host"));
    let outcome = build_a_program();
    drop(progress);
    match outcome {
        Ok(()) => {
            report.ok("untested", &format!("{news} is new, but its kernels agree with the host"))
        }
        Err(why) => report.problem("untested", &why, ""),
    }
}

/// From the working directory, where rustup has chosen the toolchain.
fn build_a_program() -> Result<(), String> {
    let folder = tempfile::tempdir().map_err(|error| format!("cannot make a folder: {error}"))?;
    let package = folder.path().join("doctor");
    write_package(&package, &package, "doctor").map_err(super::reason)?;
    let mut cargo = cargo::command();
    cargo.args(["build", "--quiet", "--manifest-path"]).arg(package.join("Cargo.toml"));
    // No verdict may come from the cache.
    cargo.env("WARPWAY_CACHE", folder.path().join("cache")).env("WARPWAY_TARGETS", "cpu");
    if variable("CARGO_TARGET_DIR").is_none() {
        cargo.env("CARGO_TARGET_DIR", folder.path().join("target"));
    }
    ask(cargo.env_remove("WARPWAY_DUMP")).map(drop)
}
