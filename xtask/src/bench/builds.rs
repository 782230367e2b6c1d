//! What the wrapper adds to a build of the demo, for the default targets.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use super::{Bench, Comparison, Row, summary};
use crate::Result;
use crate::project::{self, Project, root};

/// A program of a user's, with a cache of its own.
pub(super) struct Package(tempfile::TempDir);

impl Package {
    /// `dependencies` are folders of the repository.
    pub(super) fn new(name: &str, dependencies: &[&str]) -> Result<Package> {
        let folder = tempfile::tempdir()?;
        let mut manifest =
            format!("[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n");
        for path in dependencies {
            let (name, path) = (path.rsplit('/').next().unwrap_or(path), root().join(path));
            manifest += &format!("{name}.path = {}\n", serde_json::to_string(&path)?);
        }
        fs::create_dir(folder.path().join("src"))?;
        fs::write(folder.path().join("Cargo.toml"), manifest)?;
        fs::copy(root().join("Cargo.lock"), folder.path().join("Cargo.lock"))?;
        Ok(Package(folder))
    }

    pub(super) fn write(&self, main: &str) -> Result {
        Ok(fs::write(self.0.path().join("src/main.rs"), main)?)
    }

    pub(super) fn target(&self, is_wrapped: bool) -> PathBuf {
        self.0.path().join(if is_wrapped { "wrapped" } else { "plain" })
    }

    /// A release build, with the wrapper of `project` if there is one.
    pub(super) fn cargo(&self, project: Option<&Project>) -> Command {
        let mut cargo = project::cargo();
        cargo
            .args(["build", "--release", "--quiet"])
            .current_dir(&self.0)
            .env_remove("WARPWAY_TARGETS");
        cargo
            .env("CARGO_TARGET_DIR", self.target(project.is_some()))
            .envs(project.map(|it| ("RUSTC_WRAPPER", it.program())));
        cargo
    }
}

pub(super) fn run(bench: &Bench) -> Result<Vec<Comparison>> {
    let package = Package::new("demo", &["crates/warpway", "examples"])?;
    let main = fs::read_to_string(root().join("examples/src/bin/mandelbrot.rs"))?;
    let time = |project: Option<&Project>| -> Result<(f64, String)> {
        let start = Instant::now();
        let answer = package.cargo(project).env("WARPWAY_TIMINGS", "1").output()?;
        let (seconds, log) = (start.elapsed().as_secs_f64(), String::from_utf8(answer.stderr)?);
        if answer.status.success() { Ok((seconds * 1e3, log)) } else { Err(log.into()) }
    };
    // The folder is new, so the cache has nothing for it but the device runtime.
    package.write(&main)?;
    let clean = Row::exact("clean", time(Some(&bench.project))?.0, time(None)?.0);

    let [mut ours, mut theirs] = <[Vec<_>; 2]>::default();
    for round in 0..5 {
        let edit = format!("\n#[used]\nstatic EDIT: fn() -> u32 = || {round};\n");
        package.write(&(main.clone() + &edit))?;
        let (wrapped, log) = time(Some(&bench.project))?;
        let kernels: Vec<_> = log.lines().filter(|line| line.contains(" in all")).collect();
        if kernels.is_empty() || kernels.iter().any(|line| !line.ends_with("from the cache")) {
            return Err(format!("an edit of host code had a kernel compiled again:\n{log}").into());
        }
        ours.push(wrapped);
        theirs.push(time(None)?.0);
    }
    let edited =
        Row { name: "host code edited".into(), ours: summary(ours), theirs: summary(theirs) };
    let compare = |title: &str, goal, row| Comparison {
        title: title.into(),
        unit: "milliseconds",
        goal,
        rows: vec![row],
    };
    Ok(vec![
        compare("a rebuild against one without the wrapper", "1.5", edited),
        compare("a clean release build against one without the wrapper", "1.6", clean),
    ])
}
