//! One test of the Khronos translator: its input as a module, and what its `RUN` lines say of it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Outcome, Verdict, tool};
use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Direction {
    ToSpirv,
    ToLlvm,
}

pub(super) struct Case {
    pub(super) path: PathBuf,
    pub(super) direction: Direction,
    text: String,
    /// Each command of its `RUN` lines, as words.
    commands: Vec<Vec<String>>,
}

/// Every test below `folder`, sorted.
pub(super) fn find(folder: &Path) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for path in crate::project::files(folder, "")? {
        let direction = match path.extension().and_then(|it| it.to_str()) {
            _ if path.is_dir() => {
                cases.extend(find(&path)?);
                continue;
            }
            Some("ll" | "cl") => Direction::ToSpirv,
            Some("spvasm" | "spt") => Direction::ToLlvm,
            _ => continue,
        };
        let text = String::from_utf8_lossy(&fs::read(&path)?).into_owned();
        cases.push(Case { commands: commands(&text), path, direction, text });
    }
    Ok(cases)
}

fn commands(text: &str) -> Vec<Vec<String>> {
    let lines: String = text
        .lines()
        .filter_map(|line| Some(line.split_once("RUN:")?.1.trim().to_owned() + "\n"))
        .collect();
    let words = |command: &str| command.split_whitespace().map(str::to_owned).collect();
    lines.replace("\\\n", " ").replace("&&", "\n").split(['\n', '|']).map(words).collect()
}

/// Whether a line of SPIR-V's text, in either form, is an `OpExtension`.
fn is_extension(line: &str) -> bool {
    let code = line.split(';').next().unwrap_or_default();
    code.split_whitespace().take(2).any(|word| word == "OpExtension" || word == "Extension")
}

impl Case {
    /// The input, as LLVM's text or bitcode or as binary SPIR-V.
    pub(super) fn build(&self, tools: &Path, scratch: &Path) -> Outcome<Vec<u8>> {
        let built = scratch.join("built");
        let command =
            |name: &str| self.commands.iter().find(|it| it.first().is_some_and(|it| it == name));
        let mut builder = match self.path.extension().and_then(|it| it.to_str()) {
            Some("cl") => {
                let Some(words) = command("%clang_cc1") else {
                    return Err((Verdict::NotBuilt, "no command compiles it".into()));
                };
                let is_output = |it: &&String| {
                    it.contains('%')
                        || ["-o", "-"].contains(&it.as_str())
                        || it.starts_with("-emit-")
                };
                let (resources, mut clang) = (
                    tool(Command::new("clang-22").arg("-print-resource-dir"), Verdict::NotBuilt)?,
                    Command::new("clang-22"),
                );
                clang
                    .args(["-cc1", "-emit-llvm-bc", "-internal-isystem"])
                    .arg(String::from_utf8_lossy(&resources).trim().to_owned() + "/include");
                clang.args(words.iter().filter(|it| !is_output(it)));
                clang
            }
            Some("spvasm") => {
                let words = command("spirv-as").map_or(&[][..], Vec::as_slice);
                let mut assembler = Command::new(tools.join("spirv-as"));
                assembler
                    .args(words.windows(2).find(|it| it[0] == "--target-env").unwrap_or_default());
                assembler
            }
            Some("spt") => {
                return super::words::assemble(&self.text).map_err(|why| (Verdict::NotBuilt, why));
            }
            _ => return Ok(self.text.clone().into_bytes()),
        };
        tool(builder.arg(&self.path).arg("-o").arg(&built), Verdict::NotBuilt)?;
        fs::read(built).map_err(|error| (Verdict::NotBuilt, error.to_string()))
    }

    /// Fails unless the test expects a translation without an extension to succeed.
    pub(super) fn counts(&self) -> Outcome {
        let has = |words: &[String], flags: &[&str]| {
            words.iter().any(|it| flags.contains(&it.trim_start_matches('-')))
        };
        let is_translation = |words: &&Vec<String>| {
            has(words, &["llvm-spirv"])
                && !has(words, &["to-text", "to-binary"])
                && has(words, &["r"]) == (self.direction == Direction::ToLlvm)
        };
        let (refused, done): (Vec<_>, Vec<_>) =
            self.commands.iter().filter(is_translation).partition(|it| it[0] == "not");
        let needs_extension = match self.direction {
            Direction::ToSpirv => {
                !done.is_empty()
                    && done.iter().all(|words| {
                        words.iter().any(|it| it.contains("+SPV_") || it.contains("+all"))
                    })
            }
            Direction::ToLlvm => self.text.lines().any(is_extension),
        };
        if needs_extension {
            Err((Verdict::NeedsExtension, String::new()))
        } else if done.is_empty() && !refused.is_empty() || self.text.contains("XFAIL: *") {
            Err((Verdict::Negative, String::new()))
        } else {
            Ok(())
        }
    }
}
