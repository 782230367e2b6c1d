//! What Julia's `code_llvm` prints.

use std::fs;

use super::{Bench, MIX, lines, warpway};
use crate::Result;

pub(super) fn run(bench: &Bench<'_>) -> Result {
    bench.call(bench.tools.julia.join("bin/julia"), "--startup-file=no $/kernels.jl .")?;
    let answer = |name: &str| fs::read_to_string(bench.folder.join(name));
    bench.works_everywhere(&format!("mix.ll {MIX}"), &answer("mix.txt")?)?;
    bench.is_refused("alone.ll", "mix", &["mixed(Int64, UInt32)", "@inline"])?;
    let mirrored = lines((0..64).map(|item| (item ^ 31) + 1));
    bench.runs_on(
        "cpu",
        "mirror.ll --kernel mirror --grid 64 --group 32 --print 0 -- u64[64]",
        &mirrored,
    )?;

    let divide =
        |by| format!("divide.ll --kernel divide --grid 32 --print 0 -- i64[64] i64:-16 i64:{by}");
    bench.works_everywhere(&divide(5), &answer("divide5.txt")?)?;
    bench.runs_on("cpu", &divide(-3), &answer("divide-3.txt")?)?;
    bench.call("clang-22", "-O1 -c -emit-llvm caller.c")?;
    let from_c = divide(5).replace("divide.ll", "caller.bc both.ll");
    bench.runs_on("cpu", &from_c, &answer("divide5.txt")?)?;
    for device in ["cpu", "opencl"] {
        let run = format!("run --device {device} {}", divide(0));
        bench.fails(3, &run, &["DivideError", "division by zero", "kernels.jl:7"])?;
    }
    for (which, exception) in [
        (4, "BoundsError"),
        (10, "ArgumentError"),
        (11, "ErrorException"),
        (12, "AssertionError"),
        (200, "InexactError"),
    ] {
        let run =
            format!("run throws.ll --kernel throws --grid 1 --device cpu -- u64[1] u32:{which}");
        bench.fails(3, &run, &[exception, "kernels.jl:"])?;
    }

    bench.is_refused("compares.ll", "compares", &["host-static"])?;
    bench.is_refused("looks_up.ll", "looks_up", &["host-static", "of the Julia process"])?;
    bench.is_refused("random.ll", "random", &["thread-local", "task-local state", "rand"])?;
    let [shown, _] =
        Bench::finish(bench.command(warpway(), "explore random.ll --kernel random"), 1)?;
    let is_access = |line: &str| line.contains("!warpway.refused") && line.contains("@julia.task");
    match shown.lines().any(is_access) {
        true => Ok(()),
        false => Err(format!("the explorer does not mark the access to the task:\n{shown}").into()),
    }
}
