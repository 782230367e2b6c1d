//! C, compiled for the tests.

use std::process::Command;

use warpway_compiler::Input;

pub fn compile(source: &str, flags: &[&str]) -> Input {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("code.c"), source).unwrap();
    let mut clang = Command::new("clang-22");
    let status = clang.args(flags).args(["code.c", "-o", "out"]).current_dir(&folder).status();
    assert!(status.expect("clang-22 is installed; `cargo xtask test` does that").success());
    Input::Bytes("code".into(), std::fs::read(folder.path().join("out")).unwrap())
}
