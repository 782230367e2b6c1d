//! Small valid inputs of every kind, from the compilers that users have.

use std::fs;
use std::path::Path;
use std::process::Command;

use warpway_compiler::Stage;
use warpway_metallib::Library;

use crate::Result;
use crate::checkers::{Checker, debian};
use crate::project::{root, run, target};

pub(crate) const JULIA: Checker = Checker { name: "julia", packages: &["julia=1.12.5"] };

pub(super) struct Valid {
    pub(super) name: &'static str,
    pub(super) kernel: &'static str,
    pub(super) bytes: Vec<u8>,
    /// How far it is expected to come.
    pub(super) last_stage: Stage,
}

const C: &str = r#"
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <warpway.h>
int part(int);
static const short table[] = {3, 1, 4, 1};
void k(float *out, int n) {
    int *tile = WARPWAY_SHARED(int, 64), at = warpway_local_id(0);
    tile[at] = part(table[n & 3] * at);
    warpway_barrier();
    if (n == 7) warpway_fault("seven at {0}", at, 0, 0, 0);
    out[warpway_global_id(0)] = sqrtf(tile[at ^ 1]) * out[0] + 1;
}"#;

const PART: &str = "int part(int x) { return x > 9 ? x / 3 : x; }";

const CPP: &str = r#"
struct A { virtual int get() const { return 1; } virtual ~A() {} };
struct B : A { int x; B(int x) : x(x) {} int get() const override { return x; } } b(4);
extern "C" void k(int *out, int n) {
    if (n < 0) throw n;
    A own, *a = n ? &b : &own;
    out[n] = a->get();
}"#;

const JULIA_SCRIPT: &str = r#"
using InteractiveUtils
k(out::Ptr{Int}, y::Int) = (y == 9 && throw(ArgumentError("nine")); unsafe_store!(out, 99 ÷ y); nothing)
open(io -> code_llvm(io, k, (Ptr{Int}, Int); raw = true, dump_module = true), "julia.ll", "w")"#;

pub(super) fn make(folder: &Path) -> Result<Vec<Valid>> {
    ["clang-14", "clang-22", "llvm-spirv-15"].into_iter().try_for_each(|it| debian(it, it))?;
    debian("llvm-22", "llvm-ar-22")?;
    let call = |line: &str| {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap_or_default());
        run(command.args(words).current_dir(folder).env("CPATH", root().join("include")))
    };
    let both = format!("{C}\n{PART}");
    for (name, text) in [("k.c", C), ("part.c", PART), ("both.c", &both), ("k.cpp", CPP)] {
        fs::write(folder.join(name), text)?;
    }
    fs::copy(root().join("tests/languages/opencl/small.cl"), folder.join("k.cl"))?;
    for line in [
        "clang-22 -O1 -gline-tables-only -S -emit-llvm both.c -o c.ll",
        "clang-22 -O1 -g -c -emit-llvm both.c -o c.bc",
        "clang-14 -O0 -c -emit-llvm both.c -o typed.bc",
        "clang-22 -O0 -S -emit-llvm k.cpp -o cpp.ll",
        "clang-22 -O1 -c -fembed-bitcode both.c -o object.o",
        "clang-22 -O1 -c -fembed-bitcode -fPIC k.c part.c",
        "clang-22 -shared -nostdlib -Wl,-z,noseparate-code,-z,max-page-size=16 k.o part.o -o library.so",
        "llvm-ar-22 rc archive.a part.o k.o",
        "clang-22 --target=spir64 -cl-std=CL2.0 -w -O1 -S -emit-llvm k.cl -o opencl.ll",
        "clang-14 --target=spir64 -cl-std=CL2.0 -w -O1 -c -emit-llvm k.cl -o opencl.bc",
        "llvm-spirv-15 opencl.bc -o opencl.spv",
    ] {
        call(line)?;
    }
    let mut julia = Command::new(JULIA.install()?.join("bin/julia"));
    run(julia.args(["--startup-file=no", "-e", JULIA_SCRIPT]).current_dir(folder))?;
    let mut warpway = Command::new(target().join("debug/warpway"));
    warpway.args("compile c.bc --kernel k --target metal -o metal.metallib".split(' '));
    run(warpway.current_dir(folder))?;
    // The library holds a hash of this, so few corruptions of the library reach it.
    let library = Library::from_bytes(&fs::read(folder.join("metal.metallib"))?)?;
    fs::write(folder.join("metal.air"), library.functions()[0].module())?;

    let valid = |name: &'static str| {
        let kernel = if name.starts_with("opencl") { "sum" } else { "k" };
        let last_stage = if name.starts_with("metal") { Stage::Input } else { Stage::Portable };
        Ok(Valid { name, kernel, bytes: fs::read(folder.join(name))?, last_stage })
    };
    let texts = ["c.ll", "cpp.ll", "julia.ll", "opencl.ll"].into_iter();
    let containers = ["object.o", "archive.a", "library.so", "metal.metallib"];
    texts
        .chain(["c.bc", "typed.bc", "metal.air", "opencl.spv"])
        .chain(containers)
        .map(valid)
        .collect()
}
