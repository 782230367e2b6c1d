//! Building and running things in this repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::Result;

pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the repository")
}

pub(crate) fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub(crate) fn cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root());
    cargo
}

pub(crate) fn run(command: &mut Command) -> Result {
    match command.status().map_err(|error| format!("cannot run {command:?}: {error}"))? {
        status if status.success() => Ok(()),
        status => Err(format!("{command:?} failed ({status})").into()),
    }
}

/// Runs a build of cargo's, and returns the executables by their targets' names.
pub(crate) fn executables(cargo: &mut Command) -> Result<BTreeMap<String, PathBuf>> {
    let answer =
        cargo.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit()).output()?;
    if !answer.status.success() {
        return Err(format!("{cargo:?} failed").into());
    }
    let executable = |line: &str| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        Some((
            message["target"]["name"].as_str()?.to_owned(),
            message["executable"].as_str()?.into(),
        ))
    };
    Ok(String::from_utf8_lossy(&answer.stdout).lines().filter_map(executable).collect())
}

/// The files in `folder` whose names end in `suffix`, sorted.
pub(crate) fn files(folder: &Path, suffix: &str) -> Result<Vec<PathBuf>> {
    let mut files: Vec<_> = fs::read_dir(folder)?.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.to_string_lossy().ends_with(suffix));
    files.sort();
    Ok(files)
}

/// Runs a command that must succeed, and returns its standard output.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let answer = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    let [out, errors] = [&answer.stdout, &answer.stderr].map(|it| String::from_utf8_lossy(it));
    match answer.status.success() {
        true => Ok(out.into()),
        false => Err(format!("{command:?} failed ({}):\n{out}{errors}", answer.status).into()),
    }
}

/// The repository, with its command line built.
#[derive(Clone)]
pub(crate) struct Project {
    cargo_warpway: PathBuf,
}

impl Project {
    pub(crate) fn build() -> Result<Project> {
        Project::build_in("dev")
    }

    pub(crate) fn build_in(profile: &str) -> Result<Project> {
        let mut built = executables(cargo().args([
            "build",
            "--bin=warpway",
            "--bin=cargo-warpway",
            "--profile",
            profile,
        ]))?;
        Ok(Project {
            cargo_warpway: built.remove("cargo-warpway").ok_or("cargo built no cargo-warpway")?,
        })
    }

    /// The `warpway` executable.
    pub(crate) fn program(&self) -> PathBuf {
        self.cargo_warpway.with_file_name("warpway")
    }

    /// `cargo warpway COMMAND` for the package in `folder`.
    pub(crate) fn warpway(&self, command: &str, folder: &str) -> Command {
        let mut cargo = Command::new(&self.cargo_warpway);
        cargo
            .arg(command)
            .current_dir(root().join(folder))
            .env("CARGO_TARGET_DIR", target().join("kernels"));
        cargo
    }
}
