//! `cargo xtask conformance DIR [PART..]`: translates the tests of the Khronos translator, both ways.
//!
//! The tests' own expectations are about that translator's spelling, so only their inputs are used.
//! `docs/contributing/checks.md` has the method.

mod case;
mod words;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use warpway_compiler::{Error, ModuleFormat, Toolchain, Translation, Worker};

use self::case::{Case, Direction};
use crate::Result;
use crate::checkers::{SPIRV_TOOLS, debian};
use crate::project::{cargo, executables, target};

const LEAST_PERCENT: f64 = 97.0;

/// What became of a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Passed,
    Failed,
    Crashed,
    /// It expects an error, or is known to fail.
    Negative,
    NeedsExtension,
    /// LLVM or `spirv-val` refuses the input.
    Invalid,
    /// The tools here cannot make a module of it.
    NotBuilt,
}

type Outcome<T = ()> = std::result::Result<T, (Verdict, String)>;

struct Bench {
    worker: Worker,
    tools: PathBuf,
    scratch: PathBuf,
}

pub(crate) fn run(arguments: &[String]) -> Result {
    let Some((folder, parts)) = arguments.split_first() else {
        return Err("give the translator's `test` folder".into());
    };
    debian("clang-22", "clang-22")?;
    let mut built = executables(cargo().args(["build", "--bin=warpway"]))?;
    let mut command = Command::new(built.remove("warpway").ok_or("cargo built no warpway")?);
    command.arg("--worker");
    let mut worker = Worker::new(command, Toolchain::find()?);
    (worker.limits.time, worker.reproducers) = (Duration::from_secs(120), None);
    let mut bench = Bench {
        worker,
        tools: SPIRV_TOOLS.install()?.join("bin"),
        scratch: target().join("conformance"),
    };
    fs::create_dir_all(&bench.scratch)?;
    let (mut counts, mut log) = (BTreeMap::<_, BTreeMap<_, u32>>::new(), String::new());
    for case in case::find(Path::new(folder))? {
        let name = case.path.strip_prefix(folder)?.display().to_string();
        if !parts.is_empty() && !parts.iter().any(|part| name.contains(part)) {
            continue;
        }
        let (verdict, why) = bench.judge(&case).err().unwrap_or((Verdict::Passed, String::new()));
        let line = format!(
            "{verdict:?} {name}: {}\n",
            why.split_whitespace().collect::<Vec<_>>().join(" ")
        );
        if matches!(verdict, Verdict::Failed | Verdict::Crashed) {
            eprint!("{line}");
        }
        log += &line;
        *counts.entry(case.direction).or_default().entry(verdict).or_default() += 1;
    }
    fs::write(bench.scratch.join("verdicts.txt"), log)?;
    eprintln!("every verdict is in {}", bench.scratch.join("verdicts.txt").display());
    report(&counts)
}

fn report(counts: &BTreeMap<Direction, BTreeMap<Verdict, u32>>) -> Result {
    let mut is_met = !counts.is_empty();
    for (direction, counts) in counts {
        let [passed, failed, crashed] = [Verdict::Passed, Verdict::Failed, Verdict::Crashed]
            .map(|it| counts.get(&it).copied().unwrap_or(0));
        let percent = 100.0 * f64::from(passed) / f64::from(passed + failed + crashed);
        println!(
            "{direction:?}: {passed} of {} ({percent:.1}%) {counts:?}",
            passed + failed + crashed
        );
        is_met &= percent >= LEAST_PERCENT && crashed == 0;
    }
    if is_met {
        Ok(())
    } else {
        Err(format!("each direction must pass {LEAST_PERCENT}%, without a crash").into())
    }
}

/// Runs a tool, whose failure has this verdict.
fn tool(command: &mut Command, verdict: Verdict) -> Outcome<Vec<u8>> {
    match command.output() {
        Ok(answer) if answer.status.success() => Ok(answer.stdout),
        Ok(answer) => {
            Err((verdict, String::from_utf8_lossy(&answer.stderr).chars().take(400).collect()))
        }
        Err(error) => Err((Verdict::Crashed, format!("cannot run {command:?}: {error}"))),
    }
}

impl Bench {
    /// A test that does not count is translated too, because nothing may crash.
    fn judge(&mut self, case: &Case) -> Outcome {
        let input = case
            .build(&self.tools, &self.scratch)
            .or_else(|error| case.counts().and(Err(error)))?;
        let (validity, trip) = match case.direction {
            Direction::ToSpirv => {
                let validity = self.translate(&input, ModuleFormat::Bitcode, "-all").map(drop);
                (validity.map_err(|(_, why)| (Verdict::Invalid, why)), self.write_and_read(&input))
            }
            Direction::ToLlvm => {
                let module = self.translate(&input, ModuleFormat::Bitcode, "+all");
                (
                    self.validate(&input, Verdict::Invalid),
                    module.and_then(|it| self.write_and_read(&it)),
                )
            }
        };
        match trip {
            Err((Verdict::Crashed, _)) => trip,
            _ => case.counts().and(validity).and(trip),
        }
    }

    /// Without any extension. Reading verifies.
    fn write_and_read(&mut self, module: &[u8]) -> Outcome {
        let spirv = self.translate(module, ModuleFormat::Spirv, "-all")?;
        self.validate(&spirv, Verdict::Failed)?;
        self.translate(&spirv, ModuleFormat::Bitcode, "-all").map(drop)
    }

    fn translate(
        &mut self,
        input: &[u8],
        output: ModuleFormat,
        extensions: &str,
    ) -> Outcome<Vec<u8>> {
        let mut translation = Translation::new("input", input.to_vec(), output);
        translation.spirv.extensions = vec![extensions.into()];
        self.worker.translate(&translation).map_err(|error| match error {
            Error::Input(why) => (Verdict::Failed, why),
            other => (Verdict::Crashed, other.to_string()),
        })
    }

    fn validate(&self, spirv: &[u8], verdict: Verdict) -> Outcome {
        let path = self.scratch.join("validated.spv");
        fs::write(&path, spirv).map_err(|error| (Verdict::Crashed, error.to_string()))?;
        tool(Command::new(self.tools.join("spirv-val")).arg(path), verdict).map(drop)
    }
}
