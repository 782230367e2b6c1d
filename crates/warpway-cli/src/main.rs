//! The `warpway` program: its commands, the rustc wrapper, and the worker that holds LLVM.
//!
//! Only the worker ever loads LLVM, and it never loads a driver.

mod catalog;
mod commands;
mod explorer;
mod failure;
mod report;
mod timings;
mod wrapper;

use std::process::{Command, ExitCode};

use failure::Failure;
use warpway_compiler::{Toolchain, Worker};

const WORKER: &str = "--worker";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    if arguments.first().is_some_and(|first| first == WORKER) {
        return warpway_compiler::serve();
    }
    let outcome = std::panic::catch_unwind(|| match wrapper::is_called(&arguments) {
        true => wrapper::run(&arguments),
        false => commands::run().map(|()| ExitCode::SUCCESS),
    });
    let panicked = |_| Err(warpway_compiler::Error::Internal("the program panicked".into()).into());
    outcome.unwrap_or_else(panicked).unwrap_or_else(Failure::report)
}

/// A compiler in another process of this program.
fn worker(toolchain: &Toolchain) -> Worker {
    // This stays valid even if the program's file is replaced meanwhile.
    let mut command = Command::new("/proc/self/exe");
    command.arg(WORKER);
    let mut worker = Worker::new(command, toolchain.clone());
    let number = |name| std::env::var(name).ok()?.parse::<u64>().ok().filter(|&it| it > 0);
    if let Some(seconds) = number("WARPWAY_COMPILE_SECONDS") {
        worker.limits.time = std::time::Duration::from_secs(seconds);
    }
    if let Some(mib) = number("WARPWAY_COMPILE_MIB") {
        worker.limits.memory = mib.saturating_mul(1 << 20);
    }
    worker
}
