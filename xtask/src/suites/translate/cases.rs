//! The files in `tests/spirv`, which hold their own results. SPIR-V is read; LLVM is written,
//! validated and read back. Their comments say:
//!
//! - `; options: FLAG`, for the first translation;
//! - `; error: TEXT`, if that must refuse the file;
//! - `; expect: TEXT`, which the LLVM that is read must have;
//! - `; prints: NUMBERS`, which one item of the kernel `k` must leave in its buffer.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Bench, results, warpway};
use crate::Result;
use crate::suites::output;

pub(super) fn check(bench: &Bench, case: &Path) -> Result {
    let (source, stem) =
        (fs::read_to_string(case)?, case.file_stem().unwrap_or_default().display().to_string());
    let said = |key: &str| -> Vec<_> {
        source
            .lines()
            .filter_map(|it| it.strip_prefix("; ")?.strip_prefix(key)?.strip_prefix(": "))
            .collect()
    };
    let (is_llvm, options) = (case.extension().is_some_and(|it| it == "ll"), said("options"));
    let input = if is_llvm { case.to_owned() } else { assemble(bench, case, &stem)? };
    if let [error] = said("error")[..] {
        let refused =
            bench.folder.join(format!("{stem}.refused.{}", if is_llvm { "spv" } else { "ll" }));
        let answer =
            warpway("translate").arg(input).args(options).arg("-o").arg(refused).output()?;
        let message = String::from_utf8_lossy(&answer.stderr);
        return match answer.status.code() {
            Some(1) if message.contains(error) => Ok(()),
            _ => Err(format!("it ended with {}, and said: {message}", answer.status).into()),
        };
    }
    let read = match is_llvm {
        true => bench.translate(
            &bench.translate(&input, &format!("{stem}.spv"), &options)?,
            &format!("{stem}.ll"),
            &[],
        )?,
        false => bench.translate(&input, &format!("{stem}.ll"), &options)?,
    };
    let text = fs::read_to_string(&read)?;
    if let Some(missing) = said("expect").into_iter().find(|it| !text.contains(it)) {
        return Err(format!("{} lacks `{missing}`", read.display()).into());
    }
    for expected in said("prints") {
        let again = bench.translate(&read, &format!("{stem}.again.spv"), &[])?;
        for module in [&read, &again] {
            let found = results(module, [1, 1], expected.split(' ').count())?;
            if found != expected {
                return Err(format!("{} prints {found}", module.display()).into());
            }
        }
    }
    Ok(())
}

fn assemble(bench: &Bench, case: &Path, stem: &str) -> Result<PathBuf> {
    let binary = bench.folder.join(format!("{stem}.spv"));
    output(Command::new(bench.tools.join("spirv-as")).arg(case).arg("-o").arg(&binary))?;
    Ok(binary)
}
