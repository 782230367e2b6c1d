//! `cargo xtask`: the repository's own commands.
#![forbid(unsafe_code)]

mod bench;
mod checkers;
mod conformance;
mod corrupt;
mod debian_rust;
mod differ;
mod gpu_kit;
mod hosts;
mod install;
#[cfg(test)]
mod layers;
mod project;
mod random;
mod suites;
mod vulkan;

use std::process::ExitCode;

use project::{Project, run};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
cargo xtask demo [PROGRAM]  run a program of `examples` on the best device; takes its options
cargo xtask test [SUITE..]  install the checkers, and run the tests
cargo xtask bench [PART..]  measure the speed goals: cpu, opencl, loops, algorithms, gpt2, counts, code, vulkan, compile, scale, build; takes --json
cargo xtask differ [DEVICE..] run generated programs, and compare with an interpreter; takes --seeds A..B
cargo xtask conformance DIR translate the tests of the Khronos translator, both ways
cargo xtask corrupt COUNT   feed the compiler seeded corruptions of valid inputs
cargo xtask soak [COUNT]    make 100,000 launches from several threads, on the CPU, OpenCL and Vulkan
cargo xtask vulkan [PART..] run every test on lavapipe, under every check: kernels, crates; 4, 8, 16, build
cargo xtask hosts [PART..]  test other hosts under qemu and Wine: aarch64, windows, drivers, differ, native
cargo xtask install [LLVM]  install the last commit from packages and from git, and use it; LLVM is 21 or 22
cargo xtask gpu-kit         pack the tests and benchmarks for a machine with only an NVIDIA driver";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.split_first().map(|(command, rest)| (command.as_str(), rest)) {
        Some(("demo", rest)) => demo(rest),
        Some(("test", names)) => suites::run(names),
        Some(("bench", names)) => bench::run(names),
        Some(("differ", rest)) => differ::run(rest),
        Some(("conformance", rest)) => conformance::run(rest),
        Some(("corrupt", rest)) => corrupt::run(rest),
        Some(("soak", rest)) => suites::soak::run(rest),
        Some(("vulkan", parts)) => suites::vulkan::run_at_length(parts),
        Some(("hosts", parts)) => suites::hosts::run_at_length(parts),
        Some(("install", versions)) => install::check(versions),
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
    let (program, rest) =
        arguments.split_first().map_or(("mandelbrot", arguments), |(first, rest)| (first, rest));
    let mut cargo = Project::build()?
        .warpway("run", if program == "gpt2" { "examples/gpt2" } else { "examples" });
    run(cargo.args(["--release", "--bin", program, "--"]).args(rest))
}
