//! What the tests of the GPU targets, their emulation and their drivers share.
#![allow(dead_code)]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::NamedTempFile;

/// A folder with the mocks of CUDA, HIP and OpenCL, under the names that the launcher looks for.
pub static MOCK: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(env!("CARGO_CRATE_NAME")).join("mocks");
    std::fs::create_dir_all(&folder).unwrap();
    let libraries = [
        ("mock.c", "libcuda.so.1"),
        ("mock.c", "libamdhip64.so.7"),
        ("opencl.c", "libOpenCL.so.1"),
    ];
    for (source, library) in libraries {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/gpu").join(source);
        let mut cc = Command::new("cc");
        finish(cc.args(["-shared", "-fPIC", "-o"]).arg(folder.join(library)).arg(source))
            .succeeded();
    }
    // As a toolkit's stub is, this one is of no use.
    std::fs::copy(folder.join("libOpenCL.so.1"), folder.join("libcuda.so")).unwrap();
    folder
});

/// A kernel called `k`, in LLVM text.
pub struct Kernel(NamedTempFile);

/// How a command ended, and what it wrote.
#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub out: String,
    pub errors: String,
}

impl Kernel {
    pub fn new(text: &str) -> Kernel {
        let mut file = NamedTempFile::with_suffix(".ll").unwrap();
        let queries = ["global_id", "local_id", "group_id", "group_size", "group_count"];
        let queries = queries.map(|name| format!("declare i64 @warpway_{name}(i32)\n")).concat();
        write!(file, "{queries}{text}").unwrap();
        Kernel(file)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// `warpway COMMAND` for this kernel, with the words of `rest`.
    pub fn command(&self, command: &str, rest: &str) -> Command {
        let mut warpway = Command::new(env!("CARGO_BIN_EXE_warpway"));
        warpway.arg(command).arg(self.0.path()).args(["--kernel", "k"]).args(rest.split(' '));
        warpway
    }

    pub fn run(&self, device: &str, rest: &str) -> Outcome {
        finish(&mut self.command("run", &format!("--device {device} {rest}")))
    }

    pub fn assembly(&self, target: &str) -> String {
        finish(&mut self.command("compile", &format!("--target {target} --emit asm -o -")))
            .succeeded()
    }
}

pub fn finish(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Outcome { status: output.status.code().unwrap_or(-1), out, errors }
}

impl Outcome {
    #[track_caller]
    pub fn succeeded(self) -> String {
        assert_eq!(self.status, 0, "{}", self.errors);
        self.out
    }

    #[track_caller]
    pub fn failed_with(&self, message: &str) {
        let is_ours = (1..=3).contains(&self.status);
        assert!(is_ours && self.errors.contains(message), "expected `{message}` in {self:#?}");
    }
}

/// The values of `key` in the metadata of a GCN kernel's assembly.
pub fn metadata<'a>(assembly: &'a str, key: &str) -> Vec<&'a str> {
    let lines = assembly.split_once(".amdgpu_metadata").unwrap().1.lines();
    let entries = lines.filter_map(|line| line.trim_start_matches([' ', '-']).split_once(':'));
    entries.filter(|entry| entry.0 == key).map(|entry| entry.1.trim()).collect()
}

/// Takes parameters of every shape, and copies a part of each to `%out`.
pub const MIXED: &str = "
define void @k(i8 %a, ptr %out, i16 %b, i128 %c, float %d, ptr byval(i128) align 32 %e, double %f) {
  %high = lshr i128 %c, 64
  %held = load i32, ptr %e
  %bits = bitcast float %d to i32
  %w0 = zext i8 %a to i64
  %w1 = zext i16 %b to i64
  %w2 = trunc i128 %high to i64
  %w3 = zext i32 %bits to i64
  %w4 = zext i32 %held to i64
  %w5 = fptoui double %f to i64
  %v0 = insertvalue [6 x i64] poison, i64 %w0, 0
  %v1 = insertvalue [6 x i64] %v0, i64 %w1, 1
  %v2 = insertvalue [6 x i64] %v1, i64 %w2, 2
  %v3 = insertvalue [6 x i64] %v2, i64 %w3, 3
  %v4 = insertvalue [6 x i64] %v3, i64 %w4, 4
  %v5 = insertvalue [6 x i64] %v4, i64 %w5, 5
  store [6 x i64] %v5, ptr %out
  ret void
}";
pub const MIXED_ARGUMENTS: &str = "u8:1 u64[6] u16:2 u128:55340232221128654849 f32:1 u128:5 f64:6";

/// Stores the sum of the numbers up to `%n`, with a stack slot in each of `%n` calls.
pub const RECURSIVE: &str = "
define internal i64 @sum(i64 %n) noinline {
start:
  %slot = alloca i64
  store volatile i64 %n, ptr %slot
  %done = icmp eq i64 %n, 0
  br i1 %done, label %end, label %more
more:
  %less = sub i64 %n, 1
  %rest = call i64 @sum(i64 %less)
  %own = load volatile i64, ptr %slot
  %all = add i64 %rest, %own
  ret i64 %all
end:
  ret i64 0
}
define void @k(ptr %out, i64 %n) {
  %sum = call i64 @sum(i64 %n)
  store i64 %sum, ptr %out
  ret void
}";

/// Reverses the positions within each group of 64, through shared memory.
pub const REVERSE: &str = "
declare void @warpway_barrier()
declare ptr @warpway_shared(i64, i64)
define void @k(ptr %out) {
  %shared = call ptr @warpway_shared(i64 512, i64 8)
  %id = call i64 @warpway_global_id(i32 0)
  %local = call i64 @warpway_local_id(i32 0)
  %own = getelementptr i64, ptr %shared, i64 %local
  store i64 %id, ptr %own
  call void @warpway_barrier()
  %mirror = sub i64 63, %local
  %other = getelementptr i64, ptr %shared, i64 %mirror
  %value = load i64, ptr %other
  %to = getelementptr i64, ptr %out, i64 %id
  store i64 %value, ptr %to
  ret void
}";
