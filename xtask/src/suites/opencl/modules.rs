//! Runs IR that defines `i64 @f(i64, i64)` on OpenCL and on the CPU device, and compares.

use std::fs;
use std::iter::repeat_n;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Runtime;
use crate::Result;
use crate::project::{self, root, target};
use crate::suites::{on_all_cores, output};

const ITEMS: usize = 64;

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
    validate: impl Fn(&Path) -> Command + Sync,
) -> Result {
    let folder = target().join("opencl");
    fs::create_dir_all(&folder)?;
    let kernel = folder.join("kernel.ll");
    fs::write(&kernel, KERNEL)?;
    let check = |module: &PathBuf| -> Result {
        let command = |name| {
            let mut command = Command::new(warpway);
            command.arg(name).args([module, &kernel]).arg("--kernel=kernel");
            command
        };
        let binary = folder.join(module.file_name().unwrap_or_default()).with_extension("spv");
        for target in ["spirv", "spirv:basic"] {
            output(command("compile").args(["--target", target, "-o"]).arg(&binary))?;
            output(&mut validate(&binary))?;
        }
        let results = |device, variables: &[(&str, PathBuf)]| {
            let mut run = command("run");
            run.args(["--device", device, "--print=0", &format!("--grid={ITEMS}"), "--"]);
            output(run.arg(format!("u64[{ITEMS}]")).envs(variables.iter().cloned()))
        };
        let expected = results("cpu:baseline", &[])?;
        assert_eq!(expected.lines().count(), ITEMS);
        // A second run takes the kept binary, whose variables must start as they did the first time.
        let has_statics = fs::read_to_string(module)?.contains(" internal global ");
        let runs = runtimes.iter().flat_map(|it| repeat_n(it, 1 + usize::from(has_statics)));
        let runs = runs.map(|it| ("opencl", it.name, &it.variables[..]));
        // Metal goes through the same legaliser.
        for (device, name, variables) in runs.chain([("emulate:metal", "emulate:metal", &[][..])]) {
            let found = results(device, variables)?;
            if found != expected {
                let item = found.lines().zip(expected.lines()).take_while(|(a, b)| a == b).count();
                let module = module.display();
                return Err(
                    format!("{module}: item {item} differs between {name} and `cpu`").into()
                );
            }
        }
        Ok(())
    };
    let modules = project::files(&root().join("tests/ir"), ".ll")?;
    on_all_cores(&modules, check)?;
    eprintln!("compared {} modules with `cpu` on {} runtimes", modules.len(), runtimes.len());
    Ok(())
}
