//! Zig, with and without its safety checks.

use super::{Bench, MIX};
use crate::Result;

pub(super) fn run(bench: &Bench<'_>) -> Result {
    let zig = |options: &str| {
        let mut zig = bench
            .command(bench.tools.zig.join("bin/zig"), &format!("build-obj $/mix.zig {options}"));
        zig.args(["-mcpu", "baseline", "--cache-dir", "cache", "--global-cache-dir", "cache"]);
        Bench::finish(zig, 0)
    };
    zig("-O ReleaseFast -fPIC -fstrip -femit-llvm-ir=fast.ll")?;
    zig("-O Debug -fllvm -fno-emit-bin -femit-llvm-bc=checked.bc")?;
    let expected = bench.on_host("mix.o")?;
    bench.runs_on("cpu", &format!("fast.ll {MIX}"), &expected)?;
    bench.works_everywhere(&format!("checked.bc {MIX}"), &expected)?;
    for (which, words) in [
        (0, ["division by zero", "mix.zig:28"]),
        (5, ["index out of bounds: index 5, len 3", "mix.zig:28"]),
        (9, ["not nine", "mix.zig:27"]),
    ] {
        let run =
            format!("run checked.bc --kernel checks --grid 1 --device cpu -- u64[2] u32:{which}");
        bench.fails(3, &run, &words)?;
    }
    Ok(())
}
