//! Where a new package gets the `warpway` crate that this program was built with.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use toml::Value;

use crate::VERSION;
use crate::environment::this_program;

/// The files of that crate and of ours below it, each from its crate's folder on. See `build.rs`.
const LAUNCHER: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/launcher.rs"));
const BUILT_IN: &str = env!("CARGO_MANIFEST_DIR");

/// The folder of a package that gets those files. `cargo vendor` would empty one called `vendor`.
pub(super) const COPY: &str = "third-party";

#[derive(Debug, PartialEq)]
pub(in crate::commands) enum Dependency {
    CratesIo,
    Git {
        url: String,
        commit: String,
    },
    /// The crate's folder in a checkout.
    Checkout(String),
    Copy,
}

pub(super) fn is_ours(package: &str) -> bool {
    package == "warpway" || LAUNCHER.iter().any(|(path, _)| Path::new(path).starts_with(package))
}

impl Dependency {
    pub(super) fn of_this_program() -> Dependency {
        // Where `cargo install` lists the source of each program that it has installed.
        let receipts = this_program().parent().map(|bin| bin.with_file_name(".crates.toml"));
        let receipts = receipts.and_then(|path| fs::read_to_string(path).ok()).unwrap_or_default();
        let last_resort = if LAUNCHER.is_empty() { Dependency::CratesIo } else { Dependency::Copy };
        published(BUILT_IN, &receipts).or_else(checkout).unwrap_or(last_resort)
    }

    pub(super) fn in_manifest(&self) -> String {
        let text = |text: &str| Value::from(text);
        match self {
            Dependency::CratesIo => format!("\"={VERSION}\""),
            Dependency::Git { url, commit } => {
                format!("{{ git = {}, rev = {} }}", text(url), text(commit))
            }
            Dependency::Checkout(folder) => format!("{{ path = {} }}", text(folder)),
            Dependency::Copy => format!("{{ path = \"{COPY}/warpway\" }}"),
        }
    }

    /// The files that the package needs for it.
    pub(super) fn files<'a>(&self) -> impl Iterator<Item = (PathBuf, &'a [u8])> + use<'a> {
        let files = if *self == Dependency::Copy { LAUNCHER } else { &[] };
        files.iter().map(|&(path, content)| (Path::new(COPY).join(path), content))
    }
}

impl fmt::Display for Dependency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Dependency::CratesIo => f.write_str("crates.io"),
            Dependency::Git { url: place, .. } | Dependency::Checkout(place) => f.write_str(place),
            Dependency::Copy => write!(f, "a copy in its folder `{COPY}`"),
        }
    }
}

/// The source from which cargo fetched a program that it built in `folder`, if others can too.
fn published(folder: &str, receipts: &str) -> Option<Dependency> {
    // A receipt says crates.io also for a folder of packages that has stood in for it.
    if folder.contains("/registry/src/index.crates.io-") {
        return Some(Dependency::CratesIo);
    }
    let receipts: toml::Table = receipts.parse().ok()?;
    let start = format!("warpway-cli {VERSION} (git+");
    let source = receipts.get("v1")?.as_table()?.keys().find_map(|it| it.strip_prefix(&start))?;
    let (url, commit) = source.strip_suffix(')')?.rsplit_once('#')?;
    let url = url.split('?').next()?;
    // What stands before the `@` of a web address is a password or a token.
    let is_secret = url.starts_with("http") && url.split('/').nth(2)?.contains('@');
    let is_this_build = folder.contains(&format!("/{}", commit.get(..7)?));
    (is_this_build && !is_secret)
        .then(|| Dependency::Git { url: url.into(), commit: commit.into() })
}

/// The checkout in which this program was built, if it still has the same launcher.
fn checkout() -> Option<Dependency> {
    let crates = Path::new(BUILT_IN).parent()?;
    let is_cargos = crates.with_file_name(".cargo-ok").exists();
    let is_workspace = crates.with_file_name("Cargo.toml").is_file() && crates.ends_with("crates");
    let mut sources = LAUNCHER.iter().filter(|(path, _)| !path.ends_with("/Cargo.toml"));
    let is_same =
        sources.all(|(path, ours)| fs::read(crates.join(path)).is_ok_and(|it| it == *ours));
    let folder = crates.join("warpway").to_str()?.to_owned();
    (is_workspace && is_same && !is_cargos).then_some(Dependency::Checkout(folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_copy_needs_no_workspace() {
        let manifests =
            Vec::from_iter(LAUNCHER.iter().filter(|(path, _)| path.ends_with("Cargo.toml")));
        assert!(manifests.iter().any(|(path, _)| path.starts_with("warpway-system")));
        for (path, bytes) in manifests {
            assert!(!String::from_utf8_lossy(bytes).contains("workspace = "), "{path}");
        }
    }

    #[test]
    fn a_receipt_counts_only_for_its_own_build_and_without_a_secret() {
        let (commit, folder) =
            ("0123abcdef", "/cargo/git/checkouts/w-1/0123abc/crates/warpway-cli");
        let receipt = |url| format!("[v1]\n\"warpway-cli {VERSION} (git+{url}#{commit})\" = []");
        for (written, url) in [
            ("https://h.example/w?branch=b", "https://h.example/w"),
            ("ssh://git@h.example/w", "ssh://git@h.example/w"),
        ] {
            let git = Dependency::Git { url: url.into(), commit: commit.into() };
            assert_eq!(published(folder, &receipt(written)), Some(git));
            assert_eq!(published("/home/w/crates/warpway-cli", &receipt(written)), None);
        }
        assert_eq!(published(folder, &receipt("https://me:token@h.example/w")), None);
        let registry = |name| published(&format!("/cargo/registry/src/{name}/warpway-cli-1"), "");
        assert_eq!(registry("index.crates.io-12"), Some(Dependency::CratesIo));
        assert_eq!(registry("-12"), None);
    }
}
