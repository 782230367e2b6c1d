//! SPIR-V, exchanged with other producers and readers.

mod cases;
mod exchange;
mod mutations;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Tests, on_all_cores, output};
use crate::Result;
use crate::checkers::{SPIRV_TOOLS, debian};
use crate::project::{self, root, target};

/// Where the checkers and the files are.
struct Bench {
    tools: PathBuf,
    /// Keeps every module, as seeds for `cargo fuzz`.
    folder: PathBuf,
}

pub(super) fn run(tests: &Tests) -> Result {
    let Some(tools) = tests.checker(SPIRV_TOOLS.install(), "translation of SPIR-V") else {
        return Ok(());
    };
    let bench = Bench { tools: tools.join("bin"), folder: target().join("translate") };
    let _ = fs::remove_dir_all(&bench.folder);
    fs::create_dir_all(&bench.folder)?;
    let cases =
        [".spvasm", ".ll"].map(|suffix| project::files(&root().join("tests/spirv"), suffix));
    on_all_cores(&cases.into_iter().collect::<Result<Vec<_>>>()?.concat(), |case| {
        cases::check(&bench, case).map_err(|error| format!("{}: {error}", case.display()).into())
    })?;
    let programs = [
        ("clang-22", "clang-22"),
        ("clang-14", "clang-14"),
        ("llvm-15", "opt-15"),
        ("llvm-spirv-15", "llvm-spirv-15"),
        ("libclc-15", exchange::LIBCLC),
    ];
    let installed =
        programs.into_iter().try_for_each(|(package, program)| debian(package, program));
    if tests.checker(installed, "exchange with llvm-spirv").is_some() {
        exchange::run(&bench)?;
    }
    mutations::run(&project::files(&bench.folder, ".spv")?)
}

fn warpway(command: &str) -> Command {
    let mut warpway = Command::new(target().join("debug/warpway"));
    warpway.arg(command);
    warpway
}

impl Bench {
    /// The output is called `name`.
    fn translate(&self, input: &Path, name: &str, options: &[&str]) -> Result<PathBuf> {
        let path = self.folder.join(name);
        output(warpway("translate").arg(input).args(options).arg("-o").arg(&path))?;
        if name.ends_with(".spv") {
            output(Command::new(self.tools.join("spirv-val")).arg(&path))?;
        }
        Ok(path)
    }
}

/// What the kernel `k` leaves in its one buffer, on the CPU device.
fn results(module: &Path, [items, group]: [usize; 2], words: usize) -> Result<String> {
    let mut run = warpway("run");
    run.arg(module).args(["--kernel=k", "--device=cpu:baseline", "--print=0"]);
    run.args([
        format!("--grid={items}"),
        format!("--group={group}"),
        "--".into(),
        format!("u64[{words}]"),
    ]);
    Ok(output(&mut run)?.split_whitespace().collect::<Vec<_>>().join(" "))
}
