//! What the GPUs' code looks like, beside that from C: registers, local memory, and the length of
//! the hot loop.

use std::path::{Path, PathBuf};
use std::process::Command;

use warpway_compiler::{Job, Source};

use super::compiling::worker;
use super::running::results;
use super::sass::hot_length;
use super::{Bench, CUDA, Comparison, Row};
use crate::Result;
use crate::checkers::{PTXAS, debian};
use crate::project::{files, output, root};

/// Each kernel, by its name in C. Loops are unrolled differently, so the length of one is divided by
/// how often it has this instruction. With an empty one, the length is that of the shortest loop.
pub(super) const KERNELS: [(&str, Option<&str>); 19] = [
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
    ("row_dot", Some("FMUL")),
    ("row_product", Some("FMUL")),
    ("row_softmax", Some("STG")),
    ("row_norm", Some("STG")),
    ("blocked", Some("FFMA")),
    ("turn_tiles", None),
    ("sparse_product", Some("FMUL")),
    ("heat", None),
    ("tree_search", Some("")),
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

    /// The file of the code that launches run, which is the shortcut if there is one, and that of the whole kernel.
    pub(super) fn files(&self, kernel: &str, target: &str, suffix: &str) -> Result<[PathBuf; 2]> {
        let is_it = |file: &PathBuf| {
            file.to_string_lossy().replace('.', "_").contains(&format!("kernels_{kernel}_"))
        };
        let shortcut =
            files(&self.dump, &format!("{target}-shortcut{suffix}"))?.into_iter().find(is_it);
        let whole = files(&self.dump, &format!("{target}{suffix}"))?
            .into_iter()
            .find(|it| is_it(it) && Some(it) != shortcut.as_ref());
        let whole = whole.ok_or(format!("{kernel} has no {suffix}"))?;
        Ok([shortcut.unwrap_or(whole.clone()), whole])
    }

    /// The sectors of each benchmark on `emulate:ptx`, beside those of its twin, which that takes as OpenCL C.
    fn sectors(&self) -> Result<Vec<Row>> {
        let (bitcode, mut clang, mut worker) =
            (self.dump.join("twins.bc"), Command::new("clang-22"), worker(self)?);
        clang.args(["-xcl", "--target=spir64", "-cl-std=CL2.0", "-O2", "-c", "-emit-llvm", "-o"]);
        output(clang.arg(&bitcode).arg(root().join("benches/peers/kernels.c")))?;
        for kernel in KERNELS.map(|it| it.0).into_iter().chain(["nothing"]) {
            let job = Job::new(Source::new([bitcode.clone()], kernel), vec!["emulate:ptx".into()]);
            std::fs::write(
                self.dump.join(kernel).with_extension("image"),
                worker.compile(&job)?.image,
            )?;
        }
        let results =
            results(Command::new(&self.program).arg(format!("--twins={}", self.dump.display())))?;
        let row = |it: &serde_json::Value| {
            let [ours, theirs] = ["device", "c"].map(|side| it["sectors"][side]["median"].as_f64());
            Some(Row::exact(it["benchmark"].as_str()?, ours?, theirs.filter(|&it| it > 0.0)?))
        };
        Ok(results.as_array().into_iter().flatten().filter_map(row).collect())
    }
}

pub(super) fn run(bench: &Bench) -> Result<Vec<Comparison>> {
    let ((peers, _), [mut registers, mut lengths]) =
        (bench.nvrtc()?, <[[Vec<_>; 2]; 2]>::default());
    let (mut barriers, mut vector_registers) = (Vec::new(), Vec::new());
    debian("clang-22", "clang-22")?;
    let amd = amd_peers()?;
    for (kernel, unit) in KERNELS {
        let theirs = assemble(&peers, Some(kernel), unit)?;
        for (at, file) in bench.files(kernel, "", ".ptx")?.iter().enumerate() {
            let ours = assemble(file, None, unit)?;
            let name = if ours.stack > 0.0 {
                format!("{kernel}, WITH LOCAL MEMORY")
            } else {
                kernel.into()
            };
            registers[at].push(Row::exact(&name, ours.registers, theirs.registers));
            lengths[at].push(Row::exact(kernel, ours.length, theirs.length));
            if theirs.shuffles {
                let name = format!("{kernel}{}", ["", ", with its checks"][at]);
                barriers.push(Row::exact(&name, ours.barriers + 1.0, theirs.barriers + 1.0));
            }
        }

        let ours = std::fs::read_to_string(
            bench.files(kernel, "", ".hsaco")?[0].with_extension("6-asm.s"),
        )?;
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
    const GOAL: &str = "1.05, none above 1.2";
    let compare = |what: &str, unit, goal, rows| Comparison {
        title: format!("ptx against CUDA C: {what}"),
        unit,
        goal,
        rows,
    };
    let ([registers, checked_registers], [lengths, checked_lengths]) = (registers, lengths);
    Ok(vec![
        compare("registers", "registers", GOAL, registers),
        compare("registers, without shortcuts", "registers", "none", checked_registers),
        compare("the hot loop", "instructions", GOAL, lengths),
        compare("the hot loop, without shortcuts", "instructions", "none", checked_lengths),
        compare("sectors", "sectors", GOAL, bench.sectors()?),
        compare("barriers beside shuffles", "barriers plus one", "none above 1", barriers),
        Comparison {
            title: "gcn against OpenCL C for gfx942: vector registers".into(),
            unit: "registers",
            goal: "1.1",
            rows: vector_registers,
        },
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
    barriers: f64,
    shuffles: bool,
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
        barriers: listing.matches(" BAR.").count() as f64,
        shuffles: listing.contains(" SHFL."),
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
