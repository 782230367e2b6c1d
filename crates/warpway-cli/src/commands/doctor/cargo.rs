//! Checks that cargo would build kernels here.

use std::path::Path;
use std::process::Command;

use super::{Report, ask, reason};
use crate::environment::{find, this_program, variable};
use crate::{cargo, wrapper};

pub(super) fn check(report: &mut Report) {
    check_subcommand(report);
    check_wrapper(report);
    let here = std::env::current_dir().unwrap_or_default();
    let nearest = |name| here.ancestors().map(|folder| folder.join(name)).find(|it| it.is_file());
    let manifest = nearest("Cargo.toml");
    match wrapper::targets(manifest.as_deref()) {
        Ok(targets) => {
            report.ok("build", &format!("programs here are built for {}", targets.join(", ")))
        }
        Err(failure) => report.problem("build", &reason(failure), ""),
    }
    for version in nearest("Cargo.lock").and_then(|it| locked_versions(&it)).unwrap_or_default() {
        match wrapper::check_version(&version) {
            Ok(()) => report.ok("package", &format!("it depends on `warpway` {version}")),
            Err(failure) => report.problem("package", &reason(failure), ""),
        }
    }
}

fn check_subcommand(report: &mut Report) {
    let folder = this_program().with_file_name("");
    let remedy = format!(
        "install both programs of `warpway-cli`, and put {} first on PATH",
        folder.display()
    );
    let ask = |words: &[&str]| ask(Command::new(cargo::program()).args(words));
    match (ask(&["--version"]), ask(&["warpway", "--version"])) {
        (Err(why), _) => report.problem("cargo", &why, "install Rust, from https://rustup.rs"),
        (Ok(version), Ok(ours)) if ours == format!("cargo-warpway {}", crate::VERSION) => {
            report.ok("cargo", &format!("{version}, with `cargo warpway`"));
        }
        (_, Ok(other)) => report.problem("cargo", &format!("`cargo warpway` is {other}"), &remedy),
        (_, Err(_)) => report.note("cargo", "it does not find `cargo warpway`", &remedy),
    }
}

fn check_wrapper(report: &mut Report) {
    const SET: &str = "set `rustc-wrapper = \"warpway\"` under [build] in .cargo/config.toml";
    if let Some(chained) = variable("WARPWAY_RUSTC_WRAPPER").filter(|it| find(it).is_none()) {
        let text = format!("WARPWAY_RUSTC_WRAPPER names {}, which is not there", chained.display());
        report.problem("wrapper", &text, "install it, or unset the variable");
    }
    let Some((wrapper, origin)) = cargo::wrapper() else {
        let remedy = format!("use `cargo warpway run`, or {SET}");
        return report.note("wrapper", "plain cargo builds no kernels here", &remedy);
    };
    let text = format!("{origin} names {}", wrapper.display());
    let ours = format!("name {} there, or put its folder first on PATH", this_program().display());
    match find(&wrapper) {
        None => report.problem("wrapper", &format!("{text}, which is not there"), &ours),
        Some(found) if found == this_program() => report.ok("wrapper", &format!("{text}, so plain cargo builds kernels")),
        Some(found) if cargo::is_warpway(&wrapper) => {
            report.note("wrapper", &format!("{text}, which is another one, {}", found.display()), &ours);
        }
        Some(_) => report.note(
            "wrapper",
            &format!("{text}, so plain cargo builds no kernels"),
            "use `cargo warpway run`, which runs both; or name `warpway` there, and the other in WARPWAY_RUSTC_WRAPPER",
        ),
    }
}

/// The versions of `warpway` in a lock file.
fn locked_versions(path: &Path) -> Option<Vec<String>> {
    let lock: toml::Table = std::fs::read_to_string(path).ok()?.parse().ok()?;
    let version = |package: &toml::Value| {
        let version = package.get("version")?.as_str()?;
        (package.get("name")?.as_str()? == "warpway").then(|| version.into())
    };
    Some(lock.get("package")?.as_array()?.iter().filter_map(version).collect())
}
