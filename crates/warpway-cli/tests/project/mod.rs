//! Small cargo projects, built as a user would. All share one target folder, so that the launcher
//! is compiled once for each profile. Every path has a space in it.
#![allow(dead_code)]

mod folder;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

#[allow(unused_imports)]
pub use folder::{Folder, SCALE};
use serde_json::Value;

pub const WARPWAY: &str = env!("CARGO_BIN_EXE_warpway");
pub const CARGO_WARPWAY: &str = env!("CARGO_BIN_EXE_cargo-warpway");
const HERE: &str = env!("CARGO_MANIFEST_DIR");

/// What would leak into a project from the build that runs the tests.
pub const UNSET: [&str; 11] = [
    "WARPWAY_TARGETS",
    "WARPWAY_DUMP",
    "WARPWAY_RUSTC_WRAPPER",
    "RUSTC_WRAPPER",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUST_BACKTRACE",
    "CARGO_TERM_COLOR",
    "CLICOLOR_FORCE",
    "NO_COLOR",
    "VISUAL",
    "EDITOR",
];

pub const PROFILES: &str = "
[profile.dev]
debug = false
incremental = false

[profile.release]
opt-level = 1
lto = true
panic = \"abort\"
";

pub fn repository() -> PathBuf {
    Path::new(HERE).join("../..").canonicalize().unwrap()
}

pub fn target() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("fixture target")
}

/// The targets that this Warpway has, each once.
pub fn targets() -> Vec<String> {
    let known = ["cpu", "ptx", "spirv", "vulkan", "gcn", "metal"].into_iter();
    known.flat_map(warpway_compiler::check_target).collect()
}

pub struct Project {
    pub folder: PathBuf,
}

impl Project {
    fn empty(name: &str) -> Project {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fixture projects").join(name);
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        // With the repository's versions, the launcher's dependencies need no download.
        fs::copy(repository().join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
        Project { folder }
    }

    /// A package of one program, whose `main` has `device`, and `one(f)` to compute `f()` on it.
    pub fn program(name: &str, items: &str, body: &str) -> Project {
        let project = Project::empty(name);
        let manifest = format!(
            "[package]\nname = \"{name}\"\nedition = \"2024\"\n\n[workspace]\n{PROFILES}\n\
             [dependencies]\nwarpway = {{ path = \"$REPOSITORY/crates/warpway\" }}\n"
        );
        project.write("Cargo.toml", &manifest);
        project.write("src/main.rs", &format!("{items}\nfn main() {{\n{body}\n}}\n{ONE}"));
        project
    }

    /// A copy of a folder of `tests/fixtures`, in which the package `FOLDER-fixture` becomes `name`.
    pub fn copy(fixture: &str, name: &str) -> Project {
        let (project, root) =
            (Project::empty(name), Path::new(HERE).join("tests/fixtures").join(fixture));
        let mut pending = vec![root.clone()];
        while let Some(path) = pending.pop() {
            match fs::read_to_string(&path) {
                Err(_) => pending.extend(path.read_dir().unwrap().map(|it| it.unwrap().path())),
                Ok(text) => {
                    let text = text
                        .replace(&format!("{fixture}-fixture"), name)
                        .replace("# $PROFILES", PROFILES);
                    project.write(path.strip_prefix(&root).unwrap().to_str().unwrap(), &text);
                }
            }
        }
        project
    }

    pub fn write(&self, file: &str, text: &str) {
        let path = self.folder.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text.replace("$REPOSITORY", repository().to_str().unwrap())).unwrap();
    }

    /// Writes a shell script of these `lines`, and returns its path.
    pub fn write_script(&self, file: &str, lines: &str) -> PathBuf {
        let path = self.folder.join(file);
        self.write(file, &format!("#!/bin/sh\n{lines}\n"));
        fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap()
    }

    pub fn append(&self, file: &str, text: &str) {
        self.write(file, &(self.read(file) + text));
    }

    pub fn replace(&self, file: &str, old: &str, new: &str) {
        assert!(self.read(file).contains(old), "{file} lacks {old}");
        self.write(file, &self.read(file).replace(old, new));
    }

    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        for name in UNSET {
            command.env_remove(name);
        }
        command.args(arguments.split_whitespace()).current_dir(&self.folder);
        command
            .env("PWD", &self.folder)
            .env("CARGO_TARGET_DIR", target())
            .env("WARPWAY_DEVICE", "cpu");
        command
    }

    /// `cargo warpway ARGUMENTS`.
    pub fn cargo(&self, arguments: &str) -> Command {
        self.command(CARGO_WARPWAY, &format!("warpway {arguments}"))
    }
}

const ONE: &str = "
#[allow(dead_code)]
fn one(f: impl Fn() -> u64 + Copy + Send + 'static) -> u64 {
    let device = warpway::Device::open().unwrap();
    let mut out = device.zeros::<u64>(1).unwrap();
    device.tabulate(&mut out, (), move |_, ()| f()).unwrap();
    out.to_vec().unwrap()[0]
}
";

pub struct Answer {
    pub out: String,
    pub err: String,
}

pub trait Run {
    fn raw(&mut self, status: i32) -> Output;

    /// Runs the command, which must exit with `status`.
    #[track_caller]
    fn exits(&mut self, status: i32) -> Answer {
        let Output { stdout, stderr, .. } = self.raw(status);
        let [out, err] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Answer { out, err }
    }

    #[track_caller]
    fn prints(&mut self) -> String {
        self.exits(0).out
    }
}

impl Run for Command {
    #[track_caller]
    fn raw(&mut self, status: i32) -> Output {
        let output = self.output().unwrap();
        let [out, err] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert_eq!(output.status.code(), Some(status), "{self:?}\n{out:.3000}\n{err}");
        output
    }
}

#[track_caller]
pub fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "`{wanted}` is not in:\n{text:.6000}");
}

/// The errors among what cargo prints with `--message-format=json`.
pub fn errors(events: &str) -> Vec<Value> {
    let events = events.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    events.map(|mut event| event["message"].take()).filter(|it| it["level"] == "error").collect()
}

/// The folders of a profile in which rustc writes a package's files, in either layout of cargo's.
pub fn outputs(profile: &Path, package: &str) -> Vec<PathBuf> {
    let units = profile.join("build").join(package).read_dir().into_iter().flatten();
    let folders = units.map(|unit| unit.unwrap().path().join("out")).chain([profile.join("deps")]);
    folders.filter(|folder| folder.is_dir()).collect()
}

/// What the wrapper has kept of a package in the fixtures' dev builds.
pub fn kept(package: &str) -> Vec<PathBuf> {
    let folders = outputs(&target().join("debug"), package).into_iter();
    let entries = folders.flat_map(|folder| folder.join("warpway").read_dir()).flatten();
    let is_own = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.split(['-', '.']).next() == Some(&format!("lib{package}"))
    };
    entries.map(|entry| entry.unwrap().path()).filter(is_own).collect()
}

pub fn file_names(folder: &Path) -> Vec<String> {
    let names = folder.read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort();
    names
}
