//! `cargo xtask`: the repository's own commands.
#![forbid(unsafe_code)]

mod checkers;
mod conformance;
mod corrupt;
mod gpu_kit;
mod project;
mod suites;

use std::process::ExitCode;

use project::{Project, run};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
cargo xtask demo            render a picture on the best device
cargo xtask test [SUITE..]  install the checkers, and run the tests
cargo xtask bench [NAME..]  run the benchmarks
cargo xtask conformance DIR translate the tests of the Khronos translator, both ways
cargo xtask corrupt COUNT   feed the compiler seeded corruptions of valid inputs
cargo xtask gpu-kit         pack the tests and benchmarks for a machine with only an NVIDIA driver";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.split_first().map(|(command, rest)| (command.as_str(), rest)) {
        Some(("demo", rest)) => demo(rest),
        Some(("test", names)) => suites::run(names),
        Some(("bench", names)) => bench(names),
        Some(("conformance", rest)) => conformance::run(rest),
        Some(("corrupt", rest)) => corrupt::run(rest),
        Some(("gpu-kit", [])) => gpu_kit::pack(),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn demo(arguments: &[String]) -> Result {
    let mut cargo = Project::build()?.warpway("run", ".");
    run(cargo.args(["--release", "--package=examples", "--bin=mandelbrot", "--"]).args(arguments))
}

fn bench(names: &[String]) -> Result {
    let project = Project::build()?;
    for name in
        project::benchmarks()?.into_iter().filter(|it| names.is_empty() || names.contains(it))
    {
        // The host's side of each comparison gets every instruction of this machine.
        let mut cargo = project.warpway("run", ".");
        cargo
            .env("RUSTFLAGS", "-Ctarget-cpu=native")
            .env("CARGO_TARGET_DIR", project::target().join("native"));
        run(cargo.args(["--release", "--package=benches", "--bin", &name]))?;
    }
    Ok(())
}
