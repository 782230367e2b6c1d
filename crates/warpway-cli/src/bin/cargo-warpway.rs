//! `cargo warpway COMMAND`: runs cargo with the `warpway` beside this program as its rustc wrapper.
#![forbid(unsafe_code)]

use std::env;
use std::ffi::OsString;
use std::iter::Peekable;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

const USAGE: &str = "\
Builds a program together with its kernels.

Usage: cargo warpway run|build|test|bench|install [CARGO'S OPTIONS]
       cargo warpway explore [OPTIONS]   (see its --help)

Variables:
  WARPWAY_TARGETS  comma-separated targets, such as cpu,ptx:sm_90
  WARPWAY_DUMP     a folder that gets every stage of every kernel
  WARPWAY_DEVICE   the device to run on, such as cpu or cuda:1";

fn main() -> ExitCode {
    let mut arguments = env::args_os().skip(1).peekable();
    arguments.next_if(|first| first == "warpway");
    match arguments.peek().and_then(|first| first.to_str()) {
        None => fail(USAGE, 2),
        Some("-h" | "--help" | "help") => show(USAGE),
        Some("-V" | "--version") => show(concat!("cargo-warpway ", env!("CARGO_PKG_VERSION"))),
        Some(_) => run_cargo(arguments),
    }
}

fn run_cargo(mut arguments: Peekable<impl Iterator<Item = OsString>>) -> ExitCode {
    let wrapper = env::current_exe().unwrap_or_default().with_file_name("warpway");
    if !wrapper.is_file() {
        return fail(
            &format!("error: {} is missing; install all of `warpway-cli`", wrapper.display()),
            1,
        );
    }
    if arguments.peek().is_some_and(|first| first == "explore") {
        let error = Command::new(&wrapper).args(arguments).exec();
        return fail(&format!("error: cannot run {}: {error}", wrapper.display()), 1);
    }
    let set = |name| env::var_os(name).filter(|value| !value.is_empty());
    let mut cargo = Command::new(set("CARGO").unwrap_or("cargo".into()));
    let existing = set("RUSTC_WRAPPER")
        .or_else(|| set("CARGO_BUILD_RUSTC_WRAPPER"))
        .or_else(configured_wrapper);
    if let Some(other) =
        existing.filter(|other| Path::new(other).file_name() != wrapper.file_name())
    {
        cargo.env("WARPWAY_RUSTC_WRAPPER", other);
    }
    // Cargo runs the wrapper in other folders.
    if let Some(dump) = set("WARPWAY_DUMP").and_then(|dump| std::path::absolute(dump).ok()) {
        cargo.env("WARPWAY_DUMP", dump);
    }
    let error = cargo.env("RUSTC_WRAPPER", wrapper).args(arguments).exec();
    fail(&format!("error: cannot run cargo: {error}"), 1)
}

/// `build.rustc-wrapper` in cargo's configuration, which our variable would otherwise hide.
fn configured_wrapper() -> Option<OsString> {
    let here = env::current_dir().ok()?;
    let home =
        env::var_os("CARGO_HOME").map(Into::into).or_else(|| Some(env::home_dir()?.join(".cargo")));
    here.ancestors().map(|folder| folder.join(".cargo")).chain(home).find_map(|folder| {
        let text = ["config", "config.toml"]
            .iter()
            .find_map(|name| std::fs::read_to_string(folder.join(name)).ok())?;
        let table: toml::Table = text.parse().ok()?;
        let wrapper = table.get("build")?.get("rustc-wrapper")?.as_str()?;
        Some(if wrapper.contains('/') {
            folder.parent()?.join(wrapper).into()
        } else {
            wrapper.into()
        })
    })
}

fn show(text: &str) -> ExitCode {
    println!("{text}");
    ExitCode::SUCCESS
}

fn fail(text: &str, status: u8) -> ExitCode {
    eprintln!("{text}");
    status.into()
}
