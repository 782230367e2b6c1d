//! The libraries of C and C++, against the same source built for the host.

use std::fs;

use super::{Bench, EIGEN, MIX};
use crate::Result;

/// `WARPWAY_DEVICES` can name others. The drivers for OpenCL and Vulkan take minutes over these kernels.
fn devices() -> Vec<String> {
    let names = std::env::var("WARPWAY_DEVICES").unwrap_or("cpu,emulate:ptx".into());
    names.split(',').map(String::from).collect()
}

fn agrees(bench: &Bench<'_>, input: &str, expected: &str) -> Result {
    devices()
        .iter()
        .try_for_each(|device| bench.runs_on(device, &format!("{input} {MIX}"), expected))
}

pub(super) fn c(bench: &Bench<'_>) -> Result {
    let expected = bench.on_host("-xc $/library.c")?;
    bench.call("clang-22", "-O2 -D_FORTIFY_SOURCE=3 -c -emit-llvm $/library.c")?;
    agrees(bench, "library.bc", &expected)?;
    let copies = "library.bc --kernel copies --grid 1 --print 0 -- u64[9]";
    bench.runs_on("cpu", &format!("{copies} u32:8"), "1\n0\n0\n0\n0\n0\n0\n0\n0")?;
    bench.fails(
        3,
        &format!("run --device cpu {copies} u32:9"),
        &["72 bytes do not fit into 64"],
    )?;
    complex(bench)?;

    fs::write(
        bench.folder.join("inline.cl"),
        "inline int twice(int x) { return 2 * x; } kernel void k(global int *x) { *x = twice(*x); }",
    )?;
    bench.call("clang-22", "--target=spir64 -cl-std=CL2.0 -O0 -c -emit-llvm inline.cl")?;
    bench.is_refused("inline.bc", "k", &["`twice`", "static inline", "-fgnu89-inline"])?;
    fs::write(bench.folder.join("cut.bc"), &fs::read(bench.folder.join("inline.bc"))?[..900])?;
    bench.is_refused("cut.bc", "k", &["truncated"])?;
    fs::write(
        bench.folder.join("k.cu"),
        "extern \"C\" __attribute__((global)) void k(int *x) { x[__nvvm_read_ptx_sreg_tid_x()] = 1; }",
    )?;
    bench.call(
        "clang-22",
        "--cuda-device-only -nocudainc -nocudalib -O2 -c -emit-llvm k.cu -o cuda.bc",
    )?;
    bench.is_refused("cuda.bc", "k", &["CUDA's device code", "warpway.h"])
}

/// Each part must be within a few units in the last place of the host's.
fn complex(bench: &Bench<'_>) -> Result {
    const POINTS: usize = 15 * 15;
    const POWER: usize = 17;
    bench.call("clang-22", "-DON_HOST -O1 $/complex.c -lm -o complex")?;
    bench.call("clang-22", "-O2 -c -emit-llvm $/complex.c")?;
    let numbers =
        |text: String| text.lines().map(str::parse).collect::<std::result::Result<Vec<f64>, _>>();
    let expected = numbers(bench.call(bench.folder.join("complex"), "")?)?;
    let launch = format!(
        "complex.bc --kernel all --grid {} --print 0 -- f64[{}]",
        expected.len() / 4,
        expected.len()
    );
    for device in devices() {
        let found = numbers(bench.launch(&device, &launch)?)?;
        for (at, (&host, &ours)) in expected.iter().zip(&found).enumerate() {
            let (other, is_float) = (expected[at ^ 1], at & 2 != 0);
            let (unit, least) = if is_float {
                (f32::EPSILON.into(), f32::MIN_POSITIVE.into())
            } else {
                (f64::EPSILON, f64::MIN_POSITIVE)
            };
            // The host's power has the errors of a logarithm in its angle.
            let size = if at / 4 / POINTS == POWER { 8.0 * host.hypot(other) } else { host.abs() };
            let is_right = match host {
                _ if host.is_nan() => ours.is_nan(),
                // Beside a NaN, the standard leaves the sign of a zero open.
                0.0 if other.is_nan() => ours == 0.0,
                _ if host == 0.0 || host.is_infinite() => ours.to_bits() == host.to_bits(),
                _ => (ours - host).abs() <= 8.0 * unit * size + least,
            };
            if !is_right || found.len() != expected.len() {
                return Err(format!(
                    "on {device}, number {at} of complex.c is {ours:e}, not {host:e}"
                )
                .into());
            }
        }
    }
    Ok(())
}

pub(super) fn cpp(bench: &Bench<'_>) -> Result {
    let expected = bench.on_host("$/containers.cpp")?;
    bench.call("clang++-22", "-O2 -c -emit-llvm $/containers.cpp")?;
    agrees(bench, "containers.bc", &expected)?;
    // Unoptimised code calls every member of a string, unless our header comes first.
    bench.call("clang++-22", "-O0 -c -emit-llvm $/containers.cpp")?;
    bench.is_refused("containers.bc", "mix", &["basic_string", "`warpway.h` before"])?;
    bench.call("clang++-14", "-O0 -std=c++17 -include warpway.h -c -emit-llvm $/containers.cpp")?;
    bench.runs_on("emulate:ptx", &format!("containers.bc {MIX}"), &expected)?;

    let expected = bench.on_host("$/statics.cpp")?;
    for level in ["-O0", "-O2"] {
        bench.call("clang++-22", &format!("{level} -c -emit-llvm $/statics.cpp"))?;
        agrees(bench, "statics.bc", &expected)?;
        for kernel in [
            "by_argument",
            "by_position",
            "by_variable",
            "by_other_static",
            "with_output",
            "with_fault",
        ] {
            bench.is_refused("statics.bc", kernel, &["`static` local", "more than constants"])?;
        }
    }
    bench.fails(
        3,
        "run --device cpu statics.bc --kernel by_caller --grid 2 -- u64[2]",
        &["which call comes first"],
    )?;

    let expected = bench.on_host(&format!("-I{EIGEN} $/eigen.cpp"))?;
    bench.call("clang++-22", &format!("-O2 -I{EIGEN} -c -emit-llvm $/eigen.cpp"))?;
    agrees(bench, "eigen.bc", &expected)
}
