//! What the GPUs' code looks like, beside that from C: registers, local memory, and the length of
//! the hot loop.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::sass::hot_length;
use super::{Bench, CUDA, Comparison, Row};
use crate::Result;
use crate::checkers::{PTXAS, debian};
use crate::project::{files, output, root};

/// Each kernel, by its name in C. Loops are unrolled differently, so the length of one is divided by
/// how often it has this instruction.
pub(super) const KERNELS: [(&str, Option<&str>); 10] = [
    ("saxpy", None),
    ("block_sums", Some("LDG")),
    ("block_scan", Some("STG")),
    ("count_bytes", Some("ATOMS")),
    ("stencil", None),
    ("multiply", Some("FMUL")),
    ("nbody", Some("MUFU.RSQ")),
    ("mandelbrot", Some("FSETP")),
    ("black_scholes", None),
    ("sha256", None),
];

impl Bench {
    /// Has NVRTC write the peers' PTX, and returns its path and NVRTC's seconds for each kernel.
    pub(super) fn nvrtc(&self) -> Result<(PathBuf, serde_json::Value)> {
        let (path, mut command) = (self.dump.join("peers.ptx"), Command::new(&self.program));
        let seconds = output(
            command.arg("--nvrtc").arg(CUDA.install()?.join("lib")).arg("compute_90").arg(&path),
        )?;
        Ok((path, serde_json::from_str(&seconds)?))
    }

    /// A file of the code that launches run: the shortcut, if there is one.
    pub(super) fn file(&self, kernel: &str, target: &str, suffix: &str) -> Result<PathBuf> {
        let mut all = files(&self.dump, &format!("{target}-shortcut{suffix}"))?;
        all.extend(files(&self.dump, &format!("{target}{suffix}"))?);
        let is_it = |file: &PathBuf| {
            file.to_string_lossy().replace('.', "_").contains(&format!("kernels_{kernel}_"))
        };
        Ok(all.into_iter().find(is_it).ok_or(format!("{kernel} has no {suffix}"))?)
    }
}

pub(super) fn run(bench: &Bench) -> Result<Vec<Comparison>> {
    let ((peers, _), [mut registers, mut lengths, mut vector_registers]) =
        (bench.nvrtc()?, <[Vec<_>; 3]>::default());
    debian("clang-22", "clang-22")?;
    let amd = amd_peers()?;
    for (kernel, unit) in KERNELS {
        let ours = assemble(&bench.file(kernel, "", ".ptx")?, None, unit)?;
        let theirs = assemble(&peers, Some(kernel), unit)?;
        let name =
            if ours.stack > 0.0 { format!("{kernel}, WITH LOCAL MEMORY") } else { kernel.into() };
        registers.push(Row::exact(&name, ours.registers, theirs.registers));
        lengths.push(Row::exact(kernel, ours.length, theirs.length));

        let ours =
            std::fs::read_to_string(bench.file(kernel, "", ".hsaco")?.with_extension("6-asm.s"))?;
        let theirs = amd
            .split(&format!(".amdhsa_kernel {kernel}\n"))
            .nth(1)
            .ok_or("clang left a kernel out")?;
        let has_scratch = number_after(&ours, ".amdhsa_private_segment_fixed_size ")? > 0.0;
        let name = if has_scratch { format!("{kernel}, WITH SCRATCH") } else { kernel.into() };
        let [ours, theirs] =
            [&*ours, theirs].map(|text| number_after(text, ".amdhsa_next_free_vgpr "));
        vector_registers.push(Row::exact(&name, ours?, theirs?));
    }
    let compare =
        |title: &str, unit, rows| Comparison { title: title.into(), unit, goal: "1.1", rows };
    Ok(vec![
        compare("ptx against CUDA C for sm_90: registers", "registers", registers),
        compare("ptx against CUDA C for sm_90: the hot loop", "instructions", lengths),
        compare("gcn against OpenCL C for gfx942: vector registers", "registers", vector_registers),
    ])
}

fn number_after(text: &str, label: &str) -> Result<f64> {
    let digits =
        text.split_once(label).map(|(_, rest)| rest.split(|it: char| !it.is_ascii_digit()).next());
    Ok(digits.flatten().ok_or(format!("no `{label}` in:\n{text}"))?.parse()?)
}

struct Assembled {
    registers: f64,
    stack: f64,
    length: f64,
}

fn assemble(ptx: &Path, entry: Option<&str>, unit: Option<&str>) -> Result<Assembled> {
    let cubin = tempfile::NamedTempFile::new()?;
    let mut ptxas = Command::new(PTXAS.install()?.join("bin/ptxas"));
    ptxas.args(["--verbose", "--gpu-name=sm_90", "--output-file"]).args([cubin.path(), ptx]);
    let report =
        String::from_utf8(ptxas.args(entry.map(|it| format!("--entry={it}"))).output()?.stderr)?;
    let listing = output(
        Command::new(CUDA.install()?.join("bin/nvdisasm")).arg("--print-code").arg(cubin.path()),
    )?;
    let frame = report.lines().find(|line| line.contains("bytes stack frame")).unwrap_or_default();
    Ok(Assembled {
        registers: number_after(&report, "Used ")?,
        stack: number_after(&format!(":{}", frame.trim()), ":")?,
        length: hot_length(&listing, unit).ok_or(format!("{} has no hot path", ptx.display()))?,
    })
}

/// AMD's device libraries are not at hand, so `amd.h` defines what the peers call.
fn amd_peers() -> Result<String> {
    let mut clang = Command::new("clang-22");
    clang.args([
        "-xcl",
        "-O3",
        "-S",
        "-o-",
        "--target=amdgcn-amd-amdhsa",
        "-mcpu=gfx942",
        "-nogpulib",
        "-cl-no-stdinc",
    ]);
    clang.args(["-cl-fp32-correctly-rounded-divide-sqrt", "-include", "amd.h", "kernels.c"]);
    output(clang.current_dir(root().join("benches/peers")))
}
