//! From a program to an image: through its language's own compiler, and then through Warpway's.

use std::process::{Command, ExitCode};

use warpway_compiler::{Compiled, Input, Job, Source, Stage, Toolchain, Worker};

use crate::program::{Form, Language, Program};
use crate::{Result, print};

/// The argument that makes this program the compiler's worker.
pub const ROLE: &str = "--worker";

/// The ways through the compiler that only some kernels take, and that it notes in the module.
pub const NOTED_PATHS: [&str; 15] = [
    "vector code",
    "collected counters",
    "stepped loop",
    "agreed rounds",
    "grouped loads",
    "second version",
    "known lanes",
    "light checks",
    "bounded dividend",
    "vote",
    "subgroup vote",
    "state machine",
    "shared functions",
    "flat functions",
    "gathered barriers",
];

/// The worker's own side. It reports each path that a kernel takes as a warning.
pub fn serve() -> ExitCode {
    warpway_compiler::serve_with(|compiler| {
        compiler.add_pass(Stage::Legal, "report-paths", |run, module| {
            let is_taken = |path: &&str| module.flag(&format!("warpway took {path}")).is_some();
            NOTED_PATHS.into_iter().filter(is_taken).for_each(|path| run.warn(path));
            Ok(())
        });
    })
}

pub struct Builder {
    worker: Worker,
    folder: tempfile::TempDir,
    host: Option<String>,
}

impl Builder {
    pub fn new(host: Option<String>) -> Result<Builder> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(ROLE);
        let toolchain = host.iter().try_fold(Toolchain::find()?, |it, host| it.for_target(host))?;
        let mut worker = Worker::new(command, toolchain);
        worker.reproducers = None;
        Ok(Builder { worker, folder: tempfile::tempdir()?, host })
    }

    /// The program as LLVM's text or bitcode.
    pub fn input(&self, program: &Program) -> Result<Input> {
        let (text, file) = (print::source(program), format!("kernel.{}", extension(program.form)));
        let Some(mut command) = front_end(program.form, self.host.as_deref()) else {
            return Ok(Input::Bytes(file, text.into()));
        };
        std::fs::write(self.folder.path().join(&file), &text)?;
        let answer = command.args([&file, "-o", "kernel.bc"]).current_dir(&self.folder).output();
        let answer = answer.map_err(|error| format!("cannot run {command:?}: {error}"))?;
        if !answer.status.success() {
            let errors = String::from_utf8_lossy(&answer.stderr);
            return Err(format!("{command:?} failed:\n{errors}\n{text}").into());
        }
        Ok(Input::Bytes(file, std::fs::read(self.folder.path().join("kernel.bc"))?))
    }

    pub fn compile(
        &mut self,
        input: Input,
        form: Form,
        targets: Vec<String>,
    ) -> warpway_compiler::Result<Compiled> {
        let force = Input::Bytes("force.ll".into(), print::FORCE_PATHS.into());
        let inputs = [input].into_iter().chain(form.forces_paths.then_some(force));
        self.worker.compile(&Job::new(Source::new(inputs, "kernel"), targets))
    }
}

pub fn extension(form: Form) -> &'static str {
    ["c", "rs", "ll"][form.language as usize]
}

/// The command that makes bitcode, but for its files.
pub fn front_end(form: Form, host: Option<&str>) -> Option<Command> {
    let (program, flags, lines) = match form.language {
        Language::C => (
            "clang-22",
            "-std=gnu23 -w -ffp-contract=off -fno-strict-aliasing -c -emit-llvm -O",
            "-gline-tables-only",
        ),
        Language::Rust => (
            "rustc",
            "--edition=2021 --crate-type=lib --emit=llvm-bc -Copt-level=",
            "-Cdebuginfo=limited",
        ),
        Language::Llvm => return None,
    };
    let chosen = std::env::var_os("RUSTC").filter(|_| form.language == Language::Rust);
    let mut command = Command::new(chosen.unwrap_or(program.into()));
    command.args(host.map(|host| format!("--target={host}")));
    command.args(format!("{flags}{}", form.level).split(' ')).args(form.has_lines.then_some(lines));
    command.args((!form.runs_passes).then_some("-Cno-prepopulate-passes"));
    command.env("CPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/../include"));
    Some(command)
}
