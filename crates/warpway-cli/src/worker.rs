//! The other processes of this program, in which LLVM is loaded.

use std::process::Command;
use std::time::Duration;

use warpway_compiler::{Compiler, Toolchain, Worker};

use crate::environment::variable;
use crate::failure::{Failure, Result};

/// The arguments that start them.
pub(crate) const SERVE: &str = "--worker";
pub(crate) const NAME_LLVM: &str = "--name-llvm";

/// Runs this program again.
pub(crate) fn command() -> Command {
    Command::new(warpway_system::tools::own_program())
}

/// A compiler, with the limits that the user has set.
pub(crate) fn new(toolchain: &Toolchain) -> Result<Worker> {
    let mut command = command();
    command.arg(SERVE);
    let mut worker = Worker::new(command, toolchain.clone());
    if let Some(seconds) = limit("WARPWAY_COMPILE_SECONDS")? {
        worker.limits.time = Duration::from_secs(seconds);
    }
    if let Some(mib) = limit("WARPWAY_COMPILE_MIB")? {
        worker.limits.memory = mib.saturating_mul(1 << 20);
    }
    Ok(worker)
}

fn limit(name: &str) -> Result<Option<u64>> {
    let Some(value) = variable(name) else { return Ok(None) };
    let number = value.to_str().and_then(|it| it.trim().parse().ok()).filter(|&it| it > 0);
    let why = || format!("{name} is `{}`, but must be a whole number above 0", value.display());
    number.map(Some).ok_or_else(|| Failure::usage(why()))
}

/// Prints the version and the path of the LLVM that a worker would load.
pub(crate) fn name_llvm() -> Result<()> {
    let llvm = Compiler::new(Toolchain::find()?)?.llvm();
    let [major, minor, patch] = llvm.version();
    crate::stdout::print(format!("{major}.{minor}.{patch}, {}", llvm.path().display()))
}
