//! Kernels from other languages, each compiled by its own compiler and compared with its own host.

mod c;
mod containers;
mod julia;
mod libraries;
mod opencl_c;
mod zig;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use super::opencl::validate;
use super::{Tests, on_all_cores};
use crate::Result;
use crate::checkers::{Checker, OPENCL_RUNTIMES, PTXAS, SPIRV_TOOLS, debian};
use crate::corrupt::{self, JULIA, TARGETS};
use crate::project::{root, target};
use crate::vulkan::Driver;

/// How `tests/languages/host.c` calls the kernel `mix`.
const MIX: &str = "--kernel mix --grid 64 --print 0 -- u64[64] u32:12345";

const EIGEN: &str = "/usr/include/eigen3";
const ZIG: Checker = Checker { name: "zig", packages: &["zig=0.15.2"] };

type Part = fn(&Bench<'_>) -> Result;

/// The longest first. `WARPWAY_PARTS=zig,julia` runs only those.
const PARTS: [(&str, Part); 13] = [
    ("c++-library", libraries::cpp),
    ("opencl-math", opencl_c::math),
    ("opencl-builtins", opencl_c::builtins),
    ("zig", zig::run),
    ("c++", c::cpp),
    ("julia", julia::run),
    ("c", c::plain),
    ("c-library", libraries::c),
    ("vectorised", c::vectorised),
    ("opencl-launches", opencl_c::launches),
    ("aarch64", c::aarch64),
    ("containers", containers::run),
    ("corrupt", |bench| corrupt::feed(&bench.folder, 0..360)),
];

/// The prefixes of the programs that the parts need.
struct Tools {
    vulkan: Driver,
    ptxas: PathBuf,
    spirv: PathBuf,
    opencl: PathBuf,
    zig: PathBuf,
    julia: PathBuf,
}

/// A part's own folder, in which its commands run.
struct Bench<'a> {
    tools: &'a Tools,
    folder: PathBuf,
}

fn install() -> Result<Tools> {
    for (package, program) in [
        ("clang-14", "clang-14"),
        ("clang-22", "clang-22"),
        ("llvm-22", "llvm-cat-22"),
        ("llvm-spirv-15", "llvm-spirv-15"),
        ("g++", "g++"),
        ("qemu-user", "qemu-aarch64"),
    ] {
        debian(package, program)?;
    }
    if !Path::new(EIGEN).is_dir() {
        // It has no program.
        debian("libeigen3-dev", "")?;
    }
    let [_, intel] = OPENCL_RUNTIMES;
    let [ptxas, spirv, opencl, zig, julia] =
        [PTXAS, SPIRV_TOOLS, intel, ZIG, JULIA].map(|it| it.install());
    Ok(Tools {
        vulkan: Driver::lavapipe()?.unoptimized(),
        ptxas: ptxas?,
        spirv: spirv?,
        opencl: opencl?,
        zig: zig?,
        julia: julia?,
    })
}

pub(super) fn run(tests: &Tests) -> Result {
    let Some(tools) = tests.checker(install(), "other languages") else { return Ok(()) };
    let chosen = env::var("WARPWAY_PARTS").ok();
    let is_chosen = |name| chosen.as_ref().is_none_or(|list| list.split(',').any(|it| it == name));
    let parts: Vec<_> = PARTS.into_iter().filter(|(name, _)| is_chosen(*name)).collect();
    if parts.is_empty() {
        return Err(format!("the parts are {}", PARTS.map(|(name, _)| name).join(", ")).into());
    }
    on_all_cores(&parts, |(name, part)| {
        let (start, folder) = (Instant::now(), target().join("languages").join(name));
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder)?;
        part(&Bench { tools: &tools, folder }).map_err(|why| format!("{name}: {why}"))?;
        eprintln!("{name}: passed in {:.0?}", start.elapsed());
        Ok(())
    })
}

fn warpway() -> PathBuf {
    target().join("debug/warpway")
}

/// Fails unless both texts have the same lines, and some.
fn compare(what: &str, found: &str, expected: &str) -> Result {
    let same = found.lines().zip(expected.lines()).take_while(|(a, b)| a == b).count();
    match [found, expected].map(|text| text.lines().nth(same)) {
        [None, None] if same > 0 => Ok(()),
        [found, expected] => {
            Err(format!("{what}: line {same} is {found:?}, not {expected:?}").into())
        }
    }
}

fn lines(numbers: impl IntoIterator<Item = u64>) -> String {
    numbers.into_iter().map(|number| format!("{number}\n")).collect()
}

impl Bench<'_> {
    /// `arguments` are split at spaces, and `$/` in one stands for `tests/languages/`.
    fn command(&self, program: impl AsRef<OsStr>, arguments: &str) -> Command {
        let sources = root().join("tests/languages");
        let spell = |word: &str| word.replace("$/", &format!("{}/", sources.display()));
        let mut command = Command::new(program);
        command.current_dir(&self.folder).args(arguments.split_whitespace().map(spell));
        command.env("OCL_ICD_VENDORS", self.tools.opencl.join("etc/OpenCL/vendors"));
        command.env("OPENCL_DYLIB_PATH", self.tools.opencl.join("lib/libOpenCL.so.1"));
        command.env("CPATH", root().join("include"));
        command
    }

    /// What `command` prints to standard output and to standard error, if it ends with `status`.
    fn finish(mut command: Command, status: i32) -> Result<[String; 2]> {
        let name = Path::new(command.get_program()).display().to_string();
        let answer = command.output().map_err(|error| format!("cannot run {name}: {error}"))?;
        let [out, err] =
            [answer.stdout, answer.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
        if answer.status.code() == Some(status) {
            return Ok([out, err]);
        }
        let arguments: Vec<_> = command.get_args().map(|it| it.to_string_lossy()).collect();
        Err(format!("{name} {} gave {}, not {status}:\n{err}", arguments.join(" "), answer.status)
            .into())
    }

    /// Runs a program that must succeed, and returns its output.
    fn call(&self, program: impl AsRef<OsStr>, arguments: &str) -> Result<String> {
        Bench::finish(self.command(program, arguments), 0).map(|[out, _]| out)
    }

    /// `warpway` must end with `status`, and say each of `words`.
    fn fails(&self, status: i32, arguments: &str, words: &[&str]) -> Result {
        let [_, message] = Bench::finish(self.command(warpway(), arguments), status)?;
        match words.iter().find(|word| !message.contains(**word)) {
            Some(word) => {
                Err(format!("warpway {arguments} does not say `{word}`:\n{message}").into())
            }
            None => Ok(()),
        }
    }

    fn is_refused(&self, inputs: &str, kernel: &str, words: &[&str]) -> Result {
        self.fails(1, &format!("compile {inputs} --kernel {kernel} --target ptx -o out"), words)
    }

    /// `launch` is the inputs, and the rest of the arguments of `warpway run`.
    fn runs_on(&self, device: &str, launch: &str, expected: &str) -> Result {
        let arguments = format!("run --device {device} {launch}");
        compare(&arguments, &self.launch(device, launch)?, expected)
    }

    /// What the kernel prints.
    fn launch(&self, device: &str, launch: &str) -> Result<String> {
        let mut command = self.command(warpway(), &format!("run --device {device} {launch}"));
        if device == "vulkan" {
            command.envs(self.tools.vulkan.variables.clone());
        }
        Bench::finish(command, 0).map(|[out, _]| out)
    }

    /// The kernel runs on `cpu` and on OpenCL, and builds for every target.
    fn works_everywhere(&self, launch: &str, expected: &str) -> Result {
        self.runs_on("cpu", launch, expected)?;
        self.runs_on("opencl", launch, expected)?;
        let (kernel, _) = launch.split_once(" --grid").ok_or("a launch has a grid")?;
        for target in TARGETS.into_iter().filter(|&target| target != "cpu") {
            self.call(
                warpway(),
                &format!("compile {kernel} --target {target} -o kernel.{target}"),
            )?;
        }
        self.call(self.tools.ptxas.join("bin/ptxas"), "-O0 kernel.ptx")?;
        Bench::finish(validate(&self.tools.spirv, &self.folder.join("kernel.spirv")), 0).map(drop)
    }

    /// Links `objects` with `host.c`, and returns what their kernel `mix` gives on the host.
    fn on_host(&self, objects: &str) -> Result<String> {
        self.call("clang++-22", &format!("-w -xc $/host.c -xnone {objects} -o host"))?;
        self.call(self.folder.join("host"), "")
    }
}
