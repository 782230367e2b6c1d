//! The compiler's own time and memory, in a worker that is already running, without the cache.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use warpway_compiler::{Job, RustKernel, Source, Toolchain, Worker};

use super::builds::Package;
use super::code::KERNELS;
use super::{Bench, Comparison, Row, summary};
use crate::Result;
use crate::project::{files, output, root, target};

pub(super) fn worker(bench: &Bench) -> Result<Worker> {
    let mut command = Command::new(bench.project.program());
    command.arg("--worker");
    Ok(Worker::new(command, Toolchain::find()?))
}

/// The kernels of the program that was last built into the target folder `folder`.
fn kernels(folder: &Path) -> Result<Vec<RustKernel>> {
    let catalogs = files(&folder.join("release/deps/warpway"), ".kernels")?.into_iter();
    let changed = |it: &std::path::PathBuf| {
        it.with_added_extension("bc").metadata().and_then(|it| it.modified()).ok()
    };
    let newest = catalogs.max_by_key(changed).ok_or("the build has listed no kernels")?;
    let mut catalog: serde_json::Value = serde_json::from_slice(&std::fs::read(newest)?)?;
    Ok(serde_json::from_value(catalog["kernels"].take())?)
}

fn job(kernel: &RustKernel, targets: &str) -> Job {
    let mut job =
        Job::new(Source::Rust(kernel.clone()), targets.split(',').map(Into::into).collect());
    job.uses_cache = false;
    job
}

fn milliseconds(worker: &mut Worker, job: &Job) -> Result<f64> {
    let start = Instant::now();
    worker.compile(job)?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

pub(super) fn against_nvrtc(bench: &Bench) -> Result<Vec<Comparison>> {
    let ((_, seconds), all, mut worker) =
        (bench.nvrtc()?, kernels(&target().join("native"))?, worker(bench)?);
    let mut compare = |title: &str, makes_shortcuts| -> Result<Comparison> {
        let mut rows = Vec::new();
        for (name, _) in KERNELS {
            let is_it = |it: &&RustKernel| {
                format!("{}_", it.symbol()).contains(&format!("kernels_{name}_"))
            };
            let mut job = job(all.iter().find(is_it).ok_or("a kernel is missing")?, "ptx:sm_90");
            job.makes_shortcuts = makes_shortcuts;
            let times = (0..5).map(|_| milliseconds(&mut worker, &job)).collect::<Result<_>>()?;
            rows.push(Row {
                name: name.into(),
                ours: summary(times),
                theirs: (seconds[name].as_f64().ok_or("NVRTC gave no time")? * 1e3, 0.0),
            });
        }
        Ok(Comparison { title: title.into(), unit: "milliseconds", goal: "0.5", rows })
    };
    Ok(vec![
        compare("compiling to PTX against NVRTC", true)?,
        compare("compiling to PTX against NVRTC, without shortcuts", false)?,
    ])
}

/// A program of `count` kernels, each of `steps` checked loads with some arithmetic and a branch.
fn program(count: usize, steps: usize) -> Result<String> {
    let mut text = String::from(
        "fn main() -> Result<(), warpway::Error> {\nlet device = warpway::Device::open()?;\n",
    );
    text += "let (xs, mut ys) = (device.zeros::<f32>(9999)?, device.zeros::<f32>(9)?);\n";
    for kernel in 0..count {
        text += "device.tabulate(&mut ys, &xs, |i, xs| {\nlet mut y = 1.0f32;\n";
        for step in 0..steps {
            writeln!(
                text,
                "y = y * {kernel}.5 + xs[i + {step}];\nif y > {step}.25 {{ y = y.sqrt() / xs[{step}]; }}"
            )?;
        }
        text += "y\n})?;\n";
    }
    Ok(text + "Ok(())\n}\n")
}

/// The time to compile a kernel with so many stretches of nested loops.
fn with_barriers(bench: &Bench, count: u32, target: &str) -> Result<(f64, f64)> {
    let (bitcode, mut clang, mut worker) =
        (bench.dump.join("barriers.bc"), Command::new("clang-22"), worker(bench)?);
    clang
        .args([
            "--target=spir64",
            "-cl-std=CL2.0",
            "-O2",
            "-c",
            "-emit-llvm",
            &format!("-DN={count}"),
            "-o",
        ])
        .arg(&bitcode);
    output(clang.arg(root().join("benches/many_barriers.cl")))?;
    let mut job = Job::new(Source::new([bitcode], "k"), vec![target.into()]);
    (job.uses_cache, job.makes_shortcuts) = (false, false);
    // The first also builds the device runtime.
    milliseconds(&mut worker, &job)?;
    Ok(summary((0..3).map(|_| milliseconds(&mut worker, &job)).collect::<Result<_>>()?))
}

pub(super) fn scale(bench: &Bench) -> Result<Vec<Comparison>> {
    let package = Package::new("scale", &["crates/warpway"])?;
    let measure = |count, steps| -> Result<[f64; 2]> {
        package.write(&program(count, steps)?)?;
        // This build only has to list the kernels, so it takes the quickest target.
        crate::project::run(package.cargo(Some(&bench.project)).env("WARPWAY_TARGETS", "ptx"))?;
        let (all, mut worker) = (kernels(&package.target(true))?, worker(bench)?);
        milliseconds(&mut worker, &job(&all[0], "ptx"))?;
        let time = all
            .iter()
            .map(|kernel| milliseconds(&mut worker, &job(kernel, "cpu,ptx,spirv,vulkan")))
            .sum::<Result<f64>>()?;
        let status = std::fs::read_to_string(format!("/proc/{}/status", worker.id().unwrap_or(0)))?;
        let peak =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
        Ok([time, peak.ok_or("the worker has no peak of memory")?.parse::<f64>()? / 1024.0])
    };
    let pairs = [
        ("400 steps against 40", measure(1, 400)?, measure(1, 40)?),
        ("200 kernels against 20", measure(200, 2)?, measure(20, 2)?),
    ];
    let compare = |at: usize, title: &str, unit| {
        let rows = pairs
            .iter()
            .map(|(name, large, small)| Row::exact(name, large[at], small[at]))
            .collect();
        Comparison { title: title.into(), unit, goal: "10", rows }
    };
    let [few, many, for_ptx] = [(8, "cpu"), (32, "cpu"), (32, "ptx")]
        .map(|(count, target)| with_barriers(bench, count, target));
    let (many, of_barriers) = (many?, |title: &str, goal, rows| Comparison {
        title: title.into(),
        unit: "milliseconds",
        goal,
        rows,
    });
    Ok(vec![
        of_barriers(
            "compiling 32 barriers for cpu against 8",
            "5",
            vec![Row { name: "time".into(), ours: many, theirs: few? }],
        ),
        of_barriers(
            "compiling 32 barriers for cpu against ptx",
            "10",
            vec![Row { name: "time".into(), ours: many, theirs: for_ptx? }],
        ),
        compare(0, "compiling ten times as much: time", "milliseconds"),
        compare(1, "compiling ten times as much: peak memory", "MiB"),
    ])
}
