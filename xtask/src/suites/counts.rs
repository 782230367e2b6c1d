//! The algorithms' sectors, allocations and waits, which must meet their goals.

use super::Tests;
use crate::Result;
use crate::bench::counts::measure;
use crate::project::executables;

pub(super) fn run(tests: &Tests) -> Result {
    let mut cargo = tests.project.warpway("build", ".");
    // The host's code is not timed here.
    cargo.args([
        "--release",
        "--package=benches",
        "--config=profile.release.package.benches.opt-level=1",
    ]);
    let program = executables(cargo.env("WARPWAY_TARGETS", "ptx,emulate:ptx"))?.remove("benches");
    let counts = measure(&program.ok_or("cargo built no benchmarks")?)?.concat();
    let missed = Vec::from_iter(
        counts.iter().filter(|(_, count, goal)| goal.is_some_and(|goal| *count > goal)),
    );
    eprintln!("checked {} counts", counts.len());
    if missed.is_empty() {
        Ok(())
    } else {
        Err(format!("these are past their goals: {missed:?}").into())
    }
}
