//! `cargo xtask corrupt COUNT [FIRST]`: seeded corruptions of valid inputs of every kind, each of
//! which must give a result or a clear error, in a caller that lives on.

mod inputs;
mod mutate;

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use warpway_compiler::{Cause, Error, Input, Job, Source, Stage, Toolchain, Worker};

use crate::Result;
use crate::project::{Project, target};
use crate::random::Random;
pub(crate) use inputs::JULIA;

pub(crate) const TARGETS: [&str; 6] = ["cpu", "ptx", "spirv", "vulkan", "gcn", "metal"];
const TIME: Duration = Duration::from_secs(20);
const MEMORY: u64 = 1 << 30;

const OUTCOMES: [&str; 6] = ["result", "refused", "error", "LLVM crashed", "past a limit", "FAULT"];

pub(crate) fn run(arguments: &[String]) -> Result {
    let numbers: Option<Vec<u64>> = arguments.iter().map(|it| it.parse().ok()).collect();
    let seeds = match numbers.as_deref() {
        Some(&[count]) => 0..count,
        Some(&[count, first]) => first..first.saturating_add(count),
        _ => return Err("usage: cargo xtask corrupt COUNT [FIRST_SEED]".into()),
    };
    Project::build()?;
    let folder = target().join("corrupt");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder)?;
    feed(&folder, seeds)
}

/// Makes the inputs in `folder`, and leaves there those that show a fault of Warpway's.
pub(crate) fn feed(folder: &Path, seeds: Range<u64>) -> Result {
    let inputs = inputs::make(folder)?;
    let mut command = Command::new(target().join("debug/warpway"));
    command.arg("--worker");
    let mut worker = Worker::new(command, Toolchain::find()?);
    (worker.limits.time, worker.limits.memory, worker.reproducers) = (TIME, MEMORY, None);
    let mut compile = |input: &inputs::Valid, bytes: &[u8], target: &str, stop_at| {
        let source = Source::new([Input::Bytes(input.name.into(), bytes.into())], input.kernel);
        let mut job = Job::new(source, vec![target.into()]);
        job.stop_at = stop_at;
        worker.compile(&job).map(drop)
    };
    for input in &inputs {
        compile(input, &input.bytes, "cpu", Some(input.last_stage))
            .map_err(|error| format!("{} is not valid to begin with: {error}", input.name))?;
    }

    let (mut counts, mut faults) = (BTreeMap::new(), Vec::new());
    for seed in seeds {
        let (mut random, input) = (Random(seed), &inputs[seed as usize % inputs.len()]);
        let bytes = mutate::corrupt(&mut random, &input.bytes);
        let target = TARGETS[random.below(TARGETS.len())];
        let stop_at = match random.below(10) {
            0..5 => Some(Stage::Input),
            5..8 => Some(Stage::Portable),
            _ => None,
        };
        let answer = compile(input, &bytes, target, stop_at);
        let outcome = answer.as_ref().map_or_else(classify, |()| 0);
        counts.entry(input.name).or_insert([0; OUTCOMES.len()])[outcome] += 1;
        if let (Err(error), "FAULT") = (answer, OUTCOMES[outcome]) {
            let path = folder.join(format!("{seed}-{}", input.name));
            fs::write(&path, bytes)?;
            let said: String = error.to_string().chars().take(400).collect();
            faults.push(format!(
                "{} --kernel {} --target {target}: {said}",
                path.display(),
                input.kernel
            ));
        }
    }
    let total = std::array::from_fn(|at| counts.values().map(|row: &[u64; 6]| row[at]).sum());
    eprintln!("{:16}{}", "", OUTCOMES.map(|outcome| format!("{outcome:>14}")).concat());
    for (name, row) in counts.into_iter().chain([("all", total)]) {
        eprintln!("{name:16}{}", row.map(|count| format!("{count:>14}")).concat());
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n\n").into()) }
}

/// An index into [`OUTCOMES`]. LLVM may crash on what it reads, but our own code must not panic.
fn classify(error: &Error) -> usize {
    match error {
        Error::Refused(diagnostics) if !diagnostics.is_empty() => 1,
        Error::Input(why) if !why.trim_end().ends_with(':') && !why.is_empty() => 2,
        Error::Stopped(stopped) => match &stopped.cause {
            Cause::Crash(how) if stopped.is_internal() || how.contains("panicked at") => 5,
            Cause::Crash(_) => 3,
            _ => 4,
        },
        _ => 5,
    }
}
