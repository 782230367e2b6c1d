//! Which release of Rust a `rustc` is, and whether the tests have run on it.

use std::path::Path;
use std::process::Command;

use warpway_compiler::llvm;

use crate::environment::{ask, variable};
use crate::worker;

const NEWEST_TESTED: [u32; 2] = [1, 99];
/// The newest LLVM that a tested `rustc` was itself built on. Later ones were tested only by way of
/// `WARPWAY_LLVM`.
const NEWEST_TESTED_OWN_LLVM: u32 = 22;
/// Selects a tested toolchain for the working directory.
pub(crate) const SELECT_TESTED: &str = "rustup override set 1.95.0";

/// What `rustc` says of itself.
pub(crate) struct Release {
    pub(crate) version: String,
    pub(crate) host: String,
    pub(crate) llvm: String,
}

/// The numbers that a version starts with.
pub(crate) fn numbers(version: &str) -> Vec<u32> {
    version.split(['.', '-', ',']).map_while(|it| it.parse().ok()).collect()
}

impl Release {
    pub(crate) fn of(rustc: &Path) -> Result<Release, String> {
        let answer = ask(Command::new(rustc).args(["--version", "--verbose"]))?;
        let [version, host, llvm] = ["release: ", "host: ", "LLVM version: "].map(|key| {
            answer.lines().find_map(|line| line.strip_prefix(key)).unwrap_or("unknown").to_owned()
        });
        Ok(Release { version, host, llvm })
    }

    /// What is newer than the tests have seen: this release of `rustc`, or the LLVM that is used with it.
    pub(crate) fn untested(&self, rustc: &Path) -> Option<String> {
        let is_past = |version: &str, newest: &[u32]| {
            numbers(version).get(..newest.len()).is_none_or(|numbers| numbers > newest)
        };
        if is_past(&self.version, &NEWEST_TESTED) || is_past(&self.llvm, &[NEWEST_TESTED_OWN_LLVM])
        {
            return Some(format!("Rust {} on LLVM {}", self.version, self.llvm));
        }
        variable("WARPWAY_LLVM")?;
        // One that cannot be loaded is reported when it is needed.
        let chosen = ask(worker::command().arg(worker::NAME_LLVM).env("RUSTC", rustc)).ok()?;
        let (version, _) = chosen.split_once(',')?;
        is_past(version, &[llvm::NEWEST_TESTED]).then(|| format!("LLVM {version}"))
    }
}
