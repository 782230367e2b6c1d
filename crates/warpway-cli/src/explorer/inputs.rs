//! Finds the kernels to explore, each with the job that its build runs.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::Value;
use warpway_compiler::{Input, Source, Toolchain};

use crate::catalog::{self, Catalog};
use crate::failure::{Failure, Result};

pub(crate) enum Inputs {
    Files {
        inputs: Vec<Input>,
        kernel: String,
        target: Option<String>,
    },
    Catalog(PathBuf),
    /// What cargo builds here, with these options.
    Package(Vec<String>),
}

pub(super) struct Kernel {
    pub(super) name: String,
    pub(super) symbol: String,
    /// Tells it from every other kernel in a list.
    pub(super) label: String,
    pub(super) source: Source,
    pub(super) targets: Vec<String>,
    pub(super) toolchain: Toolchain,
    pub(super) is_refused: bool,
}

impl Inputs {
    /// At least one.
    pub(super) fn kernels(&self) -> Result<Vec<Kernel>> {
        let (catalogs, refusals) = match self {
            Inputs::Files { inputs, kernel, target } => {
                return Ok(vec![Kernel {
                    name: kernel.clone(),
                    symbol: kernel.clone(),
                    label: kernel.clone(),
                    source: Source::new(inputs.clone(), kernel),
                    targets: vec![target.clone().unwrap_or("cpu".into())],
                    toolchain: Toolchain::find()?,
                    is_refused: false,
                }]);
            }
            Inputs::Catalog(path) => (vec![path.clone()], Vec::new()),
            Inputs::Package(options) => build(options)?,
        };
        let mut kernels = Vec::new();
        for path in &catalogs {
            let unreadable = || Failure::io("read", path, "build the program again");
            let catalog = Catalog::read(path).ok_or_else(unreadable)?;
            let toolchain = Toolchain::of(&catalog.rustc)?.for_target(&catalog.host)?;
            for kernel in catalog.kernels {
                let is_refused = refusals
                    .iter()
                    .any(|(catalog, symbol)| catalog == path && symbol == kernel.symbol());
                let note = if is_refused { ", refused" } else { "" };
                let at = kernel.location().map(|it| format!(" at {}:{}", it.short_path(), it.line));
                let at = at.unwrap_or_default();
                kernels.push(Kernel {
                    name: kernel.name().into(),
                    symbol: kernel.symbol().into(),
                    label: format!(
                        "{}  (in {}{at}{note})",
                        kernel.symbol(),
                        catalog.warpway_program
                    ),
                    targets: kernel.targets(&catalog.targets),
                    source: Source::Rust(kernel),
                    toolchain: toolchain.clone(),
                    is_refused,
                });
            }
        }
        kernels.sort_by(|a, b| (!a.is_refused, &a.label).cmp(&(!b.is_refused, &b.label)));
        if kernels.is_empty() {
            return Err(Failure::refused(
                "found no kernel; kernels belong to programs, so try --example, --test or --all-targets",
            ));
        }
        Ok(kernels)
    }
}

/// The kernels that `wanted` names, or failing that is a part of. At least one.
pub(super) fn choose(kernels: &[Kernel], wanted: Option<&str>) -> Result<Vec<usize>> {
    let wanted = wanted.unwrap_or_default();
    let tests: [fn(&Kernel, &str) -> bool; 3] = [
        |kernel, wanted| kernel.symbol == wanted,
        |kernel, wanted| kernel.name == wanted,
        |kernel, wanted| kernel.name.contains(wanted) || kernel.label.contains(wanted),
    ];
    let passing = |test: fn(&Kernel, &str) -> bool| {
        (0..kernels.len()).filter(|&at| test(&kernels[at], wanted)).collect::<Vec<_>>()
    };
    tests.into_iter().map(passing).find(|found| !found.is_empty()).ok_or_else(|| {
        let list: String = kernels.iter().map(|kernel| format!("\n  {}", kernel.label)).collect();
        Failure::usage(format!("there is no kernel `{wanted}`; these are:{list}"))
    })
}

/// A kernel's catalog and symbol.
type Refusal = (PathBuf, String);

/// Builds the package, and returns the catalogs of its programs, whether refused or not.
fn build(options: &[String]) -> Result<(Vec<PathBuf>, Vec<Refusal>)> {
    let answer = crate::cargo::command()
        .args(["build", "--keep-going", "--message-format=json"])
        .args(options)
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| Failure::io("run", "cargo".as_ref(), error))?;
    let (mut catalogs, mut refusals, mut errors) = (Vec::new(), Vec::new(), String::new());
    for event in serde_json::Deserializer::from_slice(&answer.stdout).into_iter::<Value>().flatten()
    {
        let files = event["filenames"].as_array().into_iter().flatten();
        catalogs.extend(files.filter_map(|file| catalog_of(file.as_str()?.as_ref())));
        let (message, kernel) = (&event["message"], &event["message"]["warpway"]);
        match (kernel["catalog"].as_str(), kernel["kernel"].as_str()) {
            (Some(catalog), Some(symbol)) => refusals.push((PathBuf::from(catalog), symbol.into())),
            _ if message["level"] == "error" => {
                errors += message["rendered"].as_str().unwrap_or_default()
            }
            _ => {}
        }
    }
    if !answer.status.success() && refusals.is_empty() {
        return Err(Failure::refused(format!("the package does not build\n{}", errors.trim_end())));
    }
    catalogs.extend(refusals.iter().map(|(catalog, _)| catalog.clone()));
    catalogs.sort();
    catalogs.dedup();
    Ok((catalogs, refusals))
}

/// The wrapper lists a program's catalog among the files that it was built from.
fn catalog_of(program: &Path) -> Option<PathBuf> {
    let mut files = crate::dep_info::files(&program.with_extension("d")).into_iter();
    files.find(|file| file.extension().is_some_and(|it| it == catalog::EXTENSION))
}
