//! OpenCL C from clang, through Warpway and `llvm-spirv-15` in every order.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Bench, results};
use crate::Result;
use crate::project::root;
use crate::suites::{on_all_cores, output};

pub(super) const LIBCLC: &str = "/usr/lib/clc/spirv64-mesa3d-.spv";

/// Clang 14 has typed pointers, and 22 opaque ones.
const BUILDS: [[&str; 3]; 4] = [
    ["clang-14", "spir64", "-O0"],
    ["clang-22", "spir64", "-O2"],
    ["clang-14", "spir", "-O1"],
    ["clang-22", "spir", "-O0"],
];

pub(super) fn run(bench: &Bench) -> Result {
    on_all_cores(&BUILDS, |&build| names_survive(bench, build))?;
    on_all_cores(&BUILDS[..2], |&build| results_survive(bench, build))?;
    for name in ["ctors", "indirect", "i128"] {
        let host = root().join(format!("tests/ir/{name}.ll"));
        khronos(&bench.translate(&host, &format!("{name}.spv"), &[])?)?;
    }
    khronos(&bench.folder.join("host-symbols.spv"))?;
    let library = fs::read_to_string(bench.translate(Path::new(LIBCLC), "libclc.ll", &[])?)?;
    match library.lines().filter(|line| line.starts_with("define spir_func")).count() {
        2000.. => Ok(()),
        count => Err(format!("libclc has only {count} functions").into()),
    }
}

fn compile(
    bench: &Bench,
    source: &str,
    [clang, target, level]: [&str; 3],
) -> Result<(PathBuf, String)> {
    let stem = format!("{source}-{clang}-{target}{level}");
    let (path, mut clang) = (bench.folder.join(format!("{stem}.bc")), Command::new(clang));
    clang.args(["-cl-std=CL2.0", "-w", "-c", "-emit-llvm", level, "-target", target]);
    output(clang.arg(root().join(format!("tests/spirv/{source}.cl"))).arg("-o").arg(&path))?;
    Ok((path, stem))
}

/// Bitcode from SPIR-V, which must verify, or SPIR-V from bitcode.
fn khronos(input: &Path) -> Result<PathBuf> {
    let is_spirv = input.extension().is_some_and(|it| it == "spv");
    let path = input.with_extension(if is_spirv { "khronos.bc" } else { "khronos.spv" });
    let reverse = if is_spirv { &["-r", "--spirv-target-env=CL2.0"][..] } else { &[] };
    output(Command::new("llvm-spirv-15").args(reverse).arg(input).arg("-o").arg(&path))?;
    if is_spirv {
        output(Command::new("opt-15").args(["-passes=verify", "-disable-output"]).arg(&path))?;
    }
    Ok(path)
}

/// Every builtin becomes an instruction, and then gets its name again.
fn names_survive(bench: &Bench, build: [&str; 3]) -> Result {
    let (bitcode, stem) = compile(bench, "names", build)?;
    let declared = |module: &Path, suffix: &str| -> Result<BTreeSet<String>> {
        let text =
            fs::read_to_string(bench.translate(module, &format!("{stem}.{suffix}.ll"), &[])?)?;
        let name = |line: &str| {
            Some(
                line.strip_prefix("declare")?
                    .split(['@', '('])
                    .find(|it| it.starts_with('_'))?
                    .to_owned(),
            )
        };
        Ok(text.lines().filter_map(name).collect())
    };
    let spirv = bench.translate(&bitcode, &format!("{stem}.spv"), &["--spirv-ext=-all"])?;
    if output(Command::new(bench.tools.join("spirv-dis")).arg(&spirv))?.contains(" Import\n") {
        return Err(format!("{} still imports a builtin", spirv.display()).into());
    }
    khronos(&spirv)?;
    let (before, after) = (declared(&bitcode, "before")?, declared(&spirv, "after")?);
    // Clang passes the events by a generic pointer, or by a private one.
    let is_plain = |name: &&String| !name.contains("wait_group_events");
    let lost: Vec<_> = before.difference(&after).filter(is_plain).collect();
    if before.len() < 60 || !lost.is_empty() {
        return Err(format!("{stem} lost {lost:?}, and got {:?}", after.difference(&before)).into());
    }
    Ok(())
}

fn results_survive(bench: &Bench, build: [&str; 3]) -> Result {
    let (bitcode, stem) = compile(bench, "mixed", build)?;
    let ours = bench.translate(&bitcode, &format!("{stem}.spv"), &["--spirv-ext=-all"])?;
    let mut modules = vec![khronos(&ours)?, ours];
    if build[0] == "clang-14" {
        modules.push(khronos(&bitcode)?);
    }
    let run = |module: &Path| results(module, [16, 8], 16 * 16);
    let expected = run(&bitcode)?;
    for module in modules {
        let found = run(&module)?;
        if let Some(at) = found.split(' ').zip(expected.split(' ')).position(|(a, b)| a != b) {
            return Err(format!(
                "{}: word {} of item {} differs",
                module.display(),
                at % 16,
                at / 16
            )
            .into());
        }
    }
    Ok(())
}
