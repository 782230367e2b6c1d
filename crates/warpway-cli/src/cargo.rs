//! Cargo, and the rustc wrapper that it is set up to use.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use crate::environment::{this_program, variable};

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
