//! What checks cost in PTX, as `ptxas` counts it.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::Built;
use crate::{Result, project};

const MOST_EXTRA_REGISTERS: u32 = 8;
const PAIRS: [&str; 5] = ["bounds", "overflow", "clamp", "equal", "unwrap"];

/// Checks the README's example, and the pairs of `tests/kernels/tests/checks.rs`.
pub(super) fn check(built: &Built, ptxas: &Path, architecture: &str) -> Result {
    let files = project::files(&built.dump, &format!("{architecture}.ptx"))?;
    let registers = |kernel: &str| -> Result<u32> {
        let file = files
            .iter()
            .find(|file| file.to_string_lossy().contains(kernel))
            .ok_or(format!("no PTX for {kernel}"))?;
        let text = fs::read_to_string(file)?;
        if let Some(line) = text
            .lines()
            .find(|line| line.contains(".local") || line.trim_start().starts_with("call"))
        {
            return Err(format!("{} has a call or local memory: {line}", file.display()).into());
        }
        let answer = Command::new(ptxas)
            .args([
                "--verbose",
                "--gpu-name",
                super::kernels::machine_for(architecture),
                "--output-file=/dev/null",
            ])
            .arg(file)
            .output()?;
        let report = String::from_utf8_lossy(&answer.stderr);
        let used =
            report.split_once("Used ").and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
        Ok(used
            .filter(|_| report.contains(" 0 bytes stack frame"))
            .ok_or(format!("{kernel}: {report}"))?)
    };
    eprintln!(
        "{architecture}: the README's example takes {} registers",
        registers("contract_saxpy")?
    );
    for pair in PAIRS {
        let (checked, unchecked) =
            (registers(&format!("_checked_{pair}"))?, registers(&format!("_unchecked_{pair}"))?);
        eprintln!(
            "{architecture}: `{pair}` takes {checked} registers, and {unchecked} without checks"
        );
        if checked > unchecked + MOST_EXTRA_REGISTERS {
            return Err(format!(
                "the checks of `{pair}` take more than {MOST_EXTRA_REGISTERS} registers"
            )
            .into());
        }
    }
    Ok(())
}
