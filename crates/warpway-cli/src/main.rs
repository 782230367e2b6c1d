//! The `warpway` program: its commands, the rustc wrapper, and the worker that holds LLVM.
//!
//! No process of it loads both LLVM and a driver.

mod cargo;
mod catalog;
mod commands;
mod dep_info;
mod environment;
mod explorer;
mod failure;
mod progress;
mod release;
mod report;
mod stdout;
mod timings;
mod worker;
mod wrapper;

use std::process::ExitCode;

use failure::Failure;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// One target of each kind.
const TARGETS: [&str; 6] = ["cpu", "ptx", "spirv", "vulkan", "gcn", "metal"];

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let outcome = std::panic::catch_unwind(|| match arguments.first().and_then(|it| it.to_str()) {
        Some(worker::SERVE) => Ok(warpway_compiler::serve()),
        Some(worker::NAME_LLVM) => worker::name_llvm().map(|()| ExitCode::SUCCESS),
        Some(commands::cargo::CALLED) => {
            commands::cargo::run(&arguments[1..]).map(|()| ExitCode::SUCCESS)
        }
        Some(wrapper::LINK) => wrapper::wait_and_link(&arguments[1..]),
        Some(wrapper::PACK) => wrapper::compile_and_pack(&arguments[1..]),
        Some(wrapper::PROBE) => wrapper::compile_probe(&arguments[1..]),
        _ if wrapper::is_called(&arguments) => wrapper::run(&arguments),
        _ => commands::run(&arguments).map(|()| ExitCode::SUCCESS),
    });
    let panicked = |_| Err(warpway_compiler::Error::Internal("the program panicked".into()).into());
    outcome.unwrap_or_else(panicked).unwrap_or_else(Failure::report)
}
