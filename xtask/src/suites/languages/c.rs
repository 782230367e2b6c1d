//! C and C++, from the oldest and the newest clang, and for other hosts.

use super::{Bench, MIX, lines};
use crate::Result;

/// Each compiler with its options. The old one's IR comes as text, which LLVM upgrades less well.
const BUILDS: [(&str, &str); 4] =
    [("22", "-O2 -g -c"), ("22", "-O0 -c"), ("14", "-O0 -g -S"), ("14", "-O2 -c")];

pub(super) fn plain(bench: &Bench<'_>) -> Result {
    let sums = lines((0..3).map(|group| (32 * group..32 * group + 32).sum::<u64>() + 16));
    for (index, (version, options)) in BUILDS.into_iter().enumerate() {
        let clang = format!("clang-{version}");
        for file in ["mix", "part"] {
            bench.call(&clang, &format!("{options} -emit-llvm $/{file}.c -o {file}.ir"))?;
        }
        let expected = on_own_host(bench, &clang, "-O1")?;
        let sum = "mix.ir --kernel sum --grid 96 --group 32 --print 0 -- u64[3]";
        let mix = format!("mix.ir part.ir {MIX}");
        if index == 0 {
            bench.works_everywhere(&mix, &expected)?;
            bench.runs_on("opencl", sum, &sums)?;
        } else {
            bench.runs_on("cpu", &mix, &expected)?;
        }
        bench.runs_on("cpu", sum, &sums)?;
        let optimized = "compile mix.ir --kernel sum --target ptx --emit optimized -o -";
        if bench.call(super::warpway(), optimized)?.contains(" = alloca ") {
            return Err(format!("what clang {version} {options} made was not optimised").into());
        }
    }
    bench.is_refused("mix.ir", "extended", &["x86_fp80", "more than 64 bits"])?;
    bench.is_refused("mix.ir", "segment", &["addrspace(257)"])?;
    for (host, what) in [("i686-linux-gnu", "32-bit"), ("aarch64_be-linux-gnu", "big-endian")] {
        bench
            .call("clang-22", &format!("--target={host} -ffreestanding -c -emit-llvm $/part.c"))?;
        bench.is_refused("part.bc", "stir", &["part.bc", what])?;
    }
    Ok(())
}

/// What mix.c gives on this machine. Its other kernels are left out, since they need a device.
fn on_own_host(bench: &Bench<'_>, clang: &str, options: &str) -> Result<String> {
    bench.call(clang, &format!("{options} -ffunction-sections -c $/mix.c $/part.c"))?;
    bench.on_host("mix.o part.o -Wl,--gc-sections")
}

pub(super) fn cpp(bench: &Bench<'_>) -> Result {
    let expected = bench.on_host("$/mix.cpp")?;
    let launch = format!("mix.ir {MIX}");
    for (index, (version, options)) in [BUILDS[0], BUILDS[2]].into_iter().enumerate() {
        let arguments = format!("{options} -std=c++17 -emit-llvm $/mix.cpp -o mix.ir");
        bench.call(format!("clang++-{version}"), &arguments)?;
        match index {
            0 => bench.works_everywhere(&launch, &expected)?,
            _ => bench.runs_on("cpu", &launch, &expected)?,
        }
        for (which, words) in
            [(0, "std::invalid_argument: not {this} one"), (2, "std::out_of_range")]
        {
            let kernel = "--kernel kernels::throws";
            let run = format!("run mix.ir {kernel} --grid 1 --device cpu -- u64[2] u32:{which}");
            bench.fails(3, &run, &[words, "mix.cpp:"])?;
        }
        bench.is_refused("mix.ir", "kernels::catches", &["catch-unwind"])?;
        bench.is_refused("mix.ir", "kernels::prints", &["std::cout"])?;
    }
    Ok(())
}

/// Each of these hosts has clang make other intrinsics of the same loops.
pub(super) fn vectorised(bench: &Bench<'_>) -> Result {
    let expected = bench.on_host("-xc $/vectorised.c")?;
    let launch = format!("vectorised.bc {MIX}");
    for (host, intrinsic) in [
        ("-march=x86-64", "cttz.elts"),
        ("-march=skylake-avx512", "masked.gather"),
        ("--target=aarch64-linux-gnu -ffreestanding -mcpu=neoverse-n1", "partial.reduce"),
    ] {
        bench.call("clang-22", &format!("-O3 {host} -c -emit-llvm $/vectorised.c"))?;
        if !bench.call("llvm-dis-22", "vectorised.bc -o -")?.contains(intrinsic) {
            return Err(format!("with {host}, clang has made no `{intrinsic}`").into());
        }
        for device in ["cpu", "opencl", "vulkan", "emulate:ptx", "emulate:gcn", "emulate:metal"] {
            bench.runs_on(device, &launch, &expected)?;
        }
    }
    Ok(())
}

/// The host is QEMU.
pub(super) fn aarch64(bench: &Bench<'_>) -> Result {
    const TARGET: &str = "--target=aarch64-linux-gnu -ffreestanding -ffunction-sections -w";
    let libraries = bench.call("rustc", "--print target-libdir")?;
    let linker = std::path::Path::new(libraries.trim()).with_file_name("bin/rust-lld");
    for (file, clang, level) in
        [("mix", "clang-22", "-O0"), ("neon", "clang-22", "-O2"), ("neon", "clang-14", "-O1")]
    {
        let sources = format!("{TARGET} {level} -c $/{file}.c $/part.c");
        bench.call(clang, &format!("{sources} -emit-llvm"))?;
        bench.call(clang, &format!("{sources} $/host.c"))?;
        bench.call(&linker, &format!("-flavor gnu --gc-sections {file}.o part.o host.o -o arm"))?;
        let (expected, launch) =
            (bench.call("qemu-aarch64", "arm")?, format!("{file}.bc part.bc {MIX}"));
        if file == "neon" {
            bench.runs_on("cpu", &launch, &expected)?;
        } else {
            bench.works_everywhere(&launch, &expected)?;
        }
    }
    bench.is_refused("mix.bc", "extended", &["fp128", "more than 64 bits"])?;
    bench.call(
        "clang-22",
        &format!("{TARGET} -march=armv8.6-a+sve -O2 -c -emit-llvm $/later_arm.c"),
    )?;
    bench.is_refused("later_arm.bc", "scales", &["scalable vectors", "SVE"])?;
    bench.is_refused("later_arm.bc", "squares", &["bfloat"])?;
    bench.runs_on(
        "cpu",
        "later_arm.bc --kernel exponents --grid 1 --print 0 -- i32[3] f32:0",
        "-2147483647\n2147483647\n3",
    )?;
    bench.is_refused("neon.bc", "estimate", &["host-intrinsic", "frecpe"])
}
