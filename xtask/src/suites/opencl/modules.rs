//! Runs IR that defines `i64 @f(i64, i64)` on OpenCL and on the CPU device, and compares.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::{Runtime, random};
use crate::Result;
use crate::project::{self, root, target};

const ITEMS: usize = 64;
/// `WARPWAY_SEEDS=100..200` tries others.
const SEEDS: &str = "0..6";

/// Gives each item two arguments of its own magnitudes, the second not zero.
const KERNEL: &str = "
declare i64 @warpway_global_id(i32)
declare i64 @f(i64, i64)
define void @kernel(ptr %out) {
  %i = call i64 @warpway_global_id(i32 0)
  %spread = mul i64 %i, -7046029254386353131
  %twice = mul i64 %spread, %spread
  %far = and i64 %twice, 47
  %x = ashr i64 %spread, %far
  %small = ashr i64 %twice, %i
  %is.zero = icmp eq i64 %small, 0
  %y = select i1 %is.zero, i64 1, i64 %small
  %result = call i64 @f(i64 %x, i64 %y)
  %at = getelementptr i64, ptr %out, i64 %i
  store i64 %result, ptr %at
  ret void
}";

pub(super) fn run(
    warpway: &Path,
    runtimes: &[Runtime],
    validate: impl Fn(&Path) -> Command,
) -> Result {
    let folder = target().join("opencl");
    fs::create_dir_all(&folder)?;
    let (kernel, binary) = (folder.join("kernel.ll"), folder.join("module.spv"));
    fs::write(&kernel, KERNEL)?;
    let check = |module: &PathBuf| -> Result {
        let command = |name| {
            let mut command = Command::new(warpway);
            command.arg(name).args([module, &kernel]).arg("--kernel=kernel");
            command
        };
        project::run(command("compile").args(["--target=spirv", "-o"]).arg(&binary))?;
        project::run(&mut validate(&binary))?;
        let results = |device, variables: &[(&str, &Path)]| -> Result<String> {
            let mut run = command("run");
            run.args([
                "--device",
                device,
                "--print=0",
                &format!("--grid={ITEMS}"),
                "--",
                &format!("u64[{ITEMS}]"),
            ]);
            let answer = run.envs(variables.iter().copied()).output()?;
            match answer.status.success() {
                true => Ok(String::from_utf8(answer.stdout)?),
                false => {
                    Err(format!("{run:?} failed: {}", String::from_utf8_lossy(&answer.stderr))
                        .into())
                }
            }
        };
        let expected = results("cpu", &[])?;
        assert_eq!(expected.lines().count(), ITEMS);
        for runtime in runtimes {
            let found = results("opencl", &runtime.variables())?;
            if found != expected {
                let item = found.lines().zip(expected.lines()).take_while(|(a, b)| a == b).count();
                return Err(
                    format!("item {item} differs between {} and `cpu`", runtime.name).into()
                );
            }
        }
        Ok(())
    };
    let mut modules = project::files(&root().join("tests/ir"), ".ll")?;
    let seeds = env::var("WARPWAY_SEEDS").unwrap_or(SEEDS.into());
    let (first, end) = seeds.split_once("..").ok_or("WARPWAY_SEEDS must be like 0..10")?;
    for seed in first.parse()?..end.parse()? {
        modules.push(folder.join(format!("random-{seed}.ll")));
        fs::write(&modules[modules.len() - 1], random::module(seed))?;
    }
    let failed = |module: &PathBuf| {
        check(module).err().map(|error| format!("{}: {error}", module.display()))
    };
    let failures: Vec<_> = modules.iter().filter_map(failed).collect();
    eprintln!("compared {} modules with `cpu` on {} runtimes", modules.len(), runtimes.len());
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}
