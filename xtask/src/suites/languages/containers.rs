//! Objects, archives and libraries, with and without bitcode.

use std::fs;

use warpway_metallib::Library;

use super::{Bench, MIX, lines, warpway};
use crate::Result;

pub(super) fn run(bench: &Bench<'_>) -> Result {
    const BOTH: &str = "-O1 -fPIC $/mix.c $/part.c";
    for (clang, arguments) in [
        ("clang-22", "-c -fembed-bitcode"),
        ("clang-22", "-c -emit-llvm"),
        ("clang-22", "-S -emit-llvm"),
        ("clang-22", "-shared -fembed-bitcode -o libmix.so"),
        ("clang-22", "-shared -o libplain.so"),
    ] {
        bench.call(clang, &format!("{BOTH} {arguments}"))?;
    }
    bench.call("clang-22", "-O1 -c $/part.c -o plain.o")?;
    bench.call("clang-22", "-O1 -c -fembed-bitcode=marker $/part.c -o marker.o")?;
    bench.call("clang-22", "-O1 -c -flto -ffat-lto-objects $/part.c -o fat.o")?;
    bench.call("clang-14", "-O1 -c -flto=thin $/part.c -o thin.o")?;
    bench.call("ld", "-r mix.o part.o -o joined.o")?;
    bench.call("llvm-cat-22", "mix.bc part.bc -o multiple.bc")?;
    for archive in [
        "rc objects.a part.o mix.o",
        "rcS unindexed.a mix.bc plain.o thin.o part.bc",
        "rcT thin.a mix.o fat.o",
        "rc part.a part.o",
        "rc half.a mix.o plain.o",
        "rc plain.a plain.o",
    ] {
        bench.call("ar", archive)?;
    }
    for kind in ["bc", "ll"] {
        let [mix, part] =
            ["mix", "part"].map(|it| fs::read(bench.folder.join(it).with_extension(kind)));
        fs::write(bench.folder.join("both").with_extension(kind), [mix?, part?].concat())?;
    }

    let expected = bench.on_host("-xc $/mix.c $/part.c -ffunction-sections -Wl,--gc-sections")?;
    for inputs in [
        "libmix.so",
        "joined.o",
        "multiple.bc",
        "both.bc",
        "both.ll",
        "objects.a",
        "unindexed.a",
        "thin.a",
        "part.a mix.o",
    ] {
        bench.runs_on("cpu", &format!("{inputs} {MIX}"), &expected)?;
    }
    for inputs in ["plain.o", "marker.o", "plain.a", "libplain.so"] {
        bench.is_refused(inputs, "stir", &[inputs, "no bitcode", "-fembed-bitcode"])?;
    }
    bench.is_refused("half.a", "mix", &["half.a(plain.o)", "-fembed-bitcode"])?;
    bench.is_refused("half.a", "stir", &["half.a(plain.o)", "-fembed-bitcode"])?;
    fs::write(
        bench.folder.join("other.c"),
        "double stir(double x) { return x; } const int primes[8];",
    )?;
    bench.call("clang-22", "-c -emit-llvm other.c")?;
    bench.is_refused("mix.bc other.bc", "mix", &["`stir`", "defined as double (double)"])?;
    bench.is_refused("objects.a", "nix", &["no function `nix`", "`mix`"])?;

    let rustc =
        |embed| format!("$/mix.rs --edition 2024 --crate-type rlib -Cembed-bitcode={embed}");
    bench.call("rustc", &rustc("no"))?;
    bench.is_refused("libmix.rlib", "mix", &["-Cembed-bitcode=yes"])?;
    bench.call("rustc", &rustc("yes"))?;
    let sums = lines((0..64).map(|item| 12345 * item * (item + 1) / 2));
    bench.runs_on("cpu", &format!("libmix.rlib {MIX}"), &sums)?;
    other_systems(bench)?;
    metal(bench)
}

/// COFF and Mach-O, as objects and in each system's archives.
fn other_systems(bench: &Bench<'_>) -> Result {
    let caller = "#include <warpway.h>\nint triple(int); void mix(uint64_t *out, int seed) { out[warpway_global_id(0)] = triple(seed); }";
    fs::write(bench.folder.join("caller.c"), caller)?;
    fs::write(
        bench.folder.join("triple.c"),
        "static int factor; __attribute__((constructor)) static void start(void) { factor = 3; }\n\
        int triple(int x) { return factor * x; }",
    )?;
    let expected = lines([3 * 12345; 64]);
    for (system, format) in [
        ("x86_64-pc-windows-msvc", "coff"),
        ("x86_64-apple-macos", "darwin"),
        ("arm64-apple-macos", "darwin"),
    ] {
        bench.call(
            "clang-22",
            &format!("--target={system} -ffreestanding -c -fembed-bitcode caller.c triple.c"),
        )?;
        bench.call("llvm-ar-22", &format!("--format={format} rc {system}.a triple.o caller.o"))?;
        for inputs in ["caller.o triple.o", &format!("{system}.a")] {
            bench.runs_on("cpu", &format!("{inputs} {MIX}"), &expected)?;
        }
        bench.call("clang-22", &format!("--target={system} -c triple.c"))?;
        bench.is_refused("triple.o", "triple", &["no bitcode", "-fembed-bitcode"])?;
    }
    Ok(())
}

/// A library for Metal can be explored, and is refused if it is to be compiled.
fn metal(bench: &Bench<'_>) -> Result {
    bench.call(warpway(), "compile mix.bc --kernel sum --target metal -o sum.metallib")?;
    let library = Library::from_bytes(&fs::read(bench.folder.join("sum.metallib"))?)?;
    fs::write(bench.folder.join("sum.air"), library.functions()[0].module())?;
    for input in ["sum.metallib", "sum.air"] {
        let explore = format!("explore {input} --kernel sum --stage input");
        let [stage, refusal] = Bench::finish(bench.command(warpway(), &explore), 1)?;
        if !stage.contains("call void @air.wg.barrier") || !refusal.contains("Metal's own IR") {
            return Err(format!("{input} is explored as\n{stage}\n{refusal}").into());
        }
    }
    Ok(())
}
