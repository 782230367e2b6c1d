//! `cargo warpway COMMAND`: runs cargo with this program as its rustc wrapper.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use crate::commands;
use crate::environment::{this_program, variable};
use crate::failure::{Failure, Result};

/// The argument that `cargo-warpway` puts first.
pub(crate) const CALLED: &str = "--cargo";

const HELP: &str = "\
Builds a program together with its kernels.

Usage: cargo warpway run|build|test|bench|install [CARGO'S OPTIONS]
       cargo warpway explore|new|doctor [OPTIONS]   (as `warpway` does; see their --help)

Variables:
  WARPWAY_TARGETS  comma-separated targets, such as cpu,ptx:sm_90
  WARPWAY_DUMP     a folder that gets every stage of every kernel
  WARPWAY_DEVICE   the device to run on, such as cpu or cuda:1

Examples:
  cargo warpway run --release
  WARPWAY_TARGETS=emulate:ptx WARPWAY_DEVICE=emulate:ptx cargo warpway test
  cargo warpway explore --example blur --target ptx
";

pub(crate) fn run(arguments: &[OsString]) -> Result<()> {
    match arguments.first().map(|first| first.to_str().unwrap_or_default()) {
        None => Err(Failure::usage(format!("say what to do\n\n{}", HELP.trim_end()))),
        Some("-h" | "--help" | "help") => commands::print(HELP),
        Some("-V" | "--version") => commands::print(format!("cargo-warpway {}\n", crate::VERSION)),
        Some("explore" | "new" | "doctor") => commands::run(arguments),
        Some(_) => Err(Failure::io("run", "cargo".as_ref(), command().args(arguments).exec())),
    }
}

/// Cargo with this program as its wrapper, in front of any that the user has.
pub(crate) fn command() -> Command {
    let mut cargo = Command::new(program());
    if let Some((other, _)) = wrapper().filter(|(other, _)| !is_warpway(other)) {
        cargo.env("WARPWAY_RUSTC_WRAPPER", other);
    }
    // Cargo runs the wrapper in other folders.
    if let Some(dump) = variable("WARPWAY_DUMP").and_then(|dump| std::path::absolute(dump).ok()) {
        cargo.env("WARPWAY_DUMP", dump);
    }
    cargo.env("RUSTC_WRAPPER", this_program());
    cargo
}

pub(crate) fn program() -> OsString {
    variable("CARGO").unwrap_or("cargo".into())
}

pub(crate) fn is_warpway(wrapper: &OsStr) -> bool {
    Path::new(wrapper).file_name().is_some_and(|name| name == "warpway")
}

/// The wrapper that plain cargo would use here, and the variable or file that names it.
pub(crate) fn wrapper() -> Option<(OsString, String)> {
    wrapper_in_variables().or_else(wrapper_in_files)
}

/// These take precedence over every file.
pub(crate) fn wrapper_in_variables() -> Option<(OsString, String)> {
    let names = ["RUSTC_WRAPPER", "CARGO_BUILD_RUSTC_WRAPPER"];
    names.into_iter().find_map(|name| Some((variable(name)?, name.into())))
}

fn wrapper_in_files() -> Option<(OsString, String)> {
    let here = env::current_dir().ok()?;
    let home =
        variable("CARGO_HOME").map(Into::into).or_else(|| Some(env::home_dir()?.join(".cargo")));
    here.ancestors().map(|folder| folder.join(".cargo")).chain(home).find_map(|folder| {
        let file = ["config", "config.toml"].map(|name| folder.join(name));
        let file = file.into_iter().find(|file| file.is_file())?;
        let table: toml::Table = std::fs::read_to_string(&file).ok()?.parse().ok()?;
        let wrapper = table.get("build")?.get("rustc-wrapper")?.as_str()?;
        let wrapper = match wrapper {
            "" => return None,
            path if path.contains('/') => folder.parent()?.join(path).into(),
            name => name.into(),
        };
        Some((wrapper, file.display().to_string()))
    })
}
