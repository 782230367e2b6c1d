//! The suite `oldest`: the oldest supported Rust accepts what users compile. Clippy knows which of
//! the library's functions are newer, but not which syntax.

use std::process::Command;

use super::Tests;
use crate::Result;
use crate::install::OLDEST;
use crate::project::{self, root, target};

pub(super) fn run(tests: &Tests) -> Result {
    let Some(rust) = tests.checker(OLDEST.install(), "the oldest Rust") else { return Ok(()) };
    let mut cargo = Command::new(rust.join("bin/cargo"));
    cargo.args(["check", "--quiet", "--package=warpway-cli"]).current_dir(root());
    cargo.env("RUSTC", rust.join("bin/rustc")).env("CARGO_TARGET_DIR", target().join("oldest"));
    project::run(cargo.env_remove("LD_LIBRARY_PATH"))
}
