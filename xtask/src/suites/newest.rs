//! The demo and the corpus on the newest LLVM and the newest Rust that can be had.

use std::path::Path;
use std::process::Command;

use super::Tests;
use crate::Result;
use crate::checkers::LLVM_23;
use crate::debian_rust::DebianRust;
use crate::install::RESULT;
use crate::project::{self, output, target};

pub(super) fn run_llvm(tests: &Tests) -> Result {
    if let Some(prefix) = tests.checker(LLVM_23.install(), "LLVM 23") {
        let library = prefix.join("lib/libLLVM-23.so");
        let mut corpus = tests.project.warpway("test", "tests/kernels");
        corpus.args(["--quiet", "--test=corpus"]).env("WARPWAY_LLVM", &library);
        project::run(corpus.env("WARPWAY_TARGETS", "cpu,ptx,spirv").env("WARPWAY_DEVICE", "cpu"))?;
        run_c(tests, &prefix.join("bin/clang-23"), &library)?;
    }
    Ok(())
}

pub(super) fn run_rust(tests: &Tests) -> Result {
    if let Some(rust) = tests.checker(DebianRust::install(), "Debian's Rust") {
        for manifest in ["Cargo.toml", "tests/kernels/Cargo.toml"] {
            project::run(project::cargo().args(["fetch", "--quiet", "--manifest-path", manifest]))?;
        }
        let printed = output(&mut rust.shell(
            "rustc --version; cd /warpway
             CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false cargo build --quiet --package=warpway-cli
             rm -rf /tmp/demo; warpway new /tmp/demo; cd /tmp/demo; cargo run --quiet",
        )?)?;
        eprint!("{printed}");
        if !printed.contains(RESULT) {
            return Err("the demo did not print its result".into());
        }
        project::run(
            &mut rust
                .shell("cd /warpway/tests/kernels; cargo warpway test --quiet --test=corpus")?,
        )?;
    }
    Ok(())
}

/// The bitcode of that LLVM's own clang is an input.
fn run_c(tests: &Tests, clang: &Path, library: &Path) -> Result {
    const SOURCE: &str = "unsigned long warpway_global_id(unsigned);
        void k(unsigned *out) { unsigned i = warpway_global_id(0); for (unsigned n = 0; n <= i; n++) out[i] += n * n; }";
    let (source, bitcode) = (target().join("newest.c"), target().join("newest.bc"));
    std::fs::write(&source, SOURCE)?;
    project::run(
        Command::new(clang)
            .args(["-O2", "-g", "-c", "-emit-llvm"])
            .arg(source)
            .arg("-o")
            .arg(&bitcode),
    )?;
    let mut warpway = Command::new(tests.project.program());
    warpway.arg("run").arg(bitcode).env("WARPWAY_LLVM", library);
    match &*output(warpway.args([
        "--kernel=k",
        "--device=cpu",
        "--grid=4",
        "--print=0",
        "--",
        "u32[4]",
    ]))? {
        "0\n1\n5\n14\n" => Ok(()),
        other => Err(format!("a kernel from clang 23 gives {other:?}").into()),
    }
}
