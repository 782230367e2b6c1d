//! A temporary folder of inputs, with a space in its path.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{Run, UNSET, WARPWAY};

pub const SCALE: &str = include_str!("../fixtures/scale.ll");

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(TempDir::with_prefix("with space").unwrap())
    }

    /// With `scale.ll`, `host.ll` and two arrays.
    pub fn of_kernels() -> Folder {
        let folder = Folder::new();
        folder.write("scale.ll", SCALE);
        folder.write("host.ll", include_str!("../fixtures/host.ll"));
        for (name, numbers) in [("in.npy", [1i32, 2, 3]), ("negative.npy", [1, -2, 3])] {
            let header = "{'descr': '<i4', 'fortran_order': False, 'shape': (3,), }\n";
            let data = numbers.map(i32::to_le_bytes).concat();
            let length = [header.len() as u8, 0];
            folder.write(
                name,
                [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), &data].concat(),
            );
        }
        folder
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        UNSET.iter().for_each(|name| _ = command.env_remove(name));
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.0)
            .env("WARPWAY_DEVICE", "cpu");
        command
    }

    pub fn warpway(&self, arguments: &str) -> Command {
        self.command(WARPWAY, arguments)
    }

    /// Runs `script` in bash, where `$0` is `warpway`, and any program of a pipeline can fail it.
    pub fn shell(&self, script: &str) -> Command {
        let mut command = self.command("bash", "-o pipefail -c");
        command.args([script, WARPWAY]);
        command
    }

    /// Writes `scale.bc`, with a kernel like that of `scale.ll`.
    pub fn bitcode(&self) -> Vec<u8> {
        let source = "#![no_std] unsafe extern \"C\" { safe fn warpway_global_id(dim: u32) -> usize; }
            #[unsafe(no_mangle)] unsafe extern \"C\" fn scale(out: *mut i32, from: *const i32, by: i32) {
                let i = warpway_global_id(0); unsafe { *out.add(i) = *from.add(i) * by }
            }";
        self.write("scale.rs", source);
        self.command("rustc", "scale.rs --crate-type=lib --edition=2024 -O --emit=llvm-bc")
            .prints();
        self.read("scale.bc")
    }
}
