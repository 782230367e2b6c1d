//! Kernels in C get from their library what the host does, with and without optimisation.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;
use warpway::raw::{self, Argument, Image};
use warpway::{Device, Error, Grid};
use warpway_compiler::{Job, Source, Toolchain, Worker};

const LEVELS: [&str; 2] = ["-O0", "-O2"];

/// A file of `c_library/`, as bitcode.
struct Program {
    folder: TempDir,
}

fn sources() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/c_library")
}

/// The sorted lines that `command` prints. Those of standard error start with `!`.
fn succeed(command: &mut Command) -> Vec<String> {
    let Output { status, stdout, stderr } =
        command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [out, err] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(status.success(), "{command:?}: {err}");
    let errors = err.lines().map(|line| format!("!{line}"));
    let mut lines: Vec<_> = out.lines().map(String::from).chain(errors).collect();
    lines.sort();
    lines
}

impl Program {
    /// One for each of `flags`.
    fn each(file: &str, flags: &[&str]) -> Vec<Program> {
        let compile = |flag: &&str| {
            let program = Program { folder: TempDir::new().unwrap() };
            succeed(
                program
                    .clang()
                    .args([flag, "-c", "-emit-llvm", "-okernels.bc"])
                    .arg(sources().join(file)),
            );
            program
        };
        flags.iter().map(compile).collect()
    }

    fn clang(&self) -> Command {
        let mut clang = Command::new("clang-22");
        clang.current_dir(&self.folder).arg("-w");
        clang
    }

    fn warpway(&self, command: &str, kernel: &str) -> Command {
        let mut warpway = Command::new(env!("CARGO_BIN_EXE_warpway"));
        warpway.current_dir(&self.folder).args([command, "kernels.bc", "--kernel", kernel]);
        warpway
    }

    fn run(&self, kernel: &str) -> Command {
        let mut warpway = self.warpway("run", kernel);
        warpway.args(["--grid=4", "--device=cpu"]).env("WARPWAY_HEAP_SIZE", "1M");
        warpway
    }

    /// The sorted lines that `kernel` prints on the device, and on the host.
    fn lines(&self, kernel: &str) -> [Vec<String>; 2] {
        let arguments = ["kernels.bc", "-lm", "-ohost", &format!("-DKERNEL={kernel}")];
        succeed(self.clang().arg(sources().join("host.c")).args(arguments));
        succeed(self.warpway("compile", kernel).args(["--target=ptx", "-okernel.ptx"]));
        if let Some(ptxas) = env::var_os("WARPWAY_TEST_PTXAS") {
            succeed(Command::new(ptxas).current_dir(&self.folder).args(["-O0", "kernel.ptx"]));
        }
        [self.run(kernel), Command::new(self.folder.path().join("host"))]
            .map(|mut command| succeed(&mut command))
    }
}

#[test]
fn printf_the_heap_and_strings_work_as_on_the_host() {
    for program in Program::each("services.c", &LEVELS) {
        for kernel in ["formats", "memory"] {
            let [device, host] = program.lines(kernel);
            assert!(host.len() >= 4);
            assert_eq!(device, host);
        }
    }
}

#[test]
fn math_is_close_to_the_hosts() {
    for program in Program::each("math.c", &LEVELS) {
        let [device, host] = program.lines("functions");
        assert!(device.len() == host.len() && host.len() > 400);
        for (device, host) in device.iter().zip(&host) {
            let [(call, got), (same_call, wanted)] = [device, host].map(|line| {
                let (call, number) = line.rsplit_once(' ').unwrap();
                (call, number.parse::<f64>().unwrap())
            });
            let is_single = f64::from(wanted as f32) == wanted;
            let error = 8.0 * if is_single { f32::EPSILON.into() } else { f64::EPSILON };
            let close = got == wanted
                || wanted.is_finite() && (got - wanted).abs() <= error * wanted.abs()
                || got.is_nan() && wanted.is_nan();
            assert!(call == same_call && close, "the device has {device}, the host {host}");
        }
    }
}

#[test]
fn faults_say_what_happened() {
    let faults = [
        ("asserts", &["work item 2", "services.c:", "!= 2 && \"not two\""][..]),
        ("aborts", &["work item 1", "aborted"]),
        ("numbers_arguments", &["work item 3", "the format of `printf`"]),
        ("counts", &["work item 2", "the format of `printf`"]),
        ("leaks", &["1048576 bytes", "WARPWAY_HEAP_SIZE"]),
        ("recurses", &["`recurses`", "WARPWAY_STACK_SIZE"]),
        ("outgrows", &["WARPWAY_STACK_SIZE"]),
    ];
    for program in Program::each("services.c", &LEVELS) {
        for (kernel, words) in faults {
            let output = program.run(kernel).output().unwrap();
            let message = String::from_utf8_lossy(&output.stderr);
            assert_eq!(output.status.code(), Some(3), "{kernel}: {message}");
            assert!(words.iter().all(|word| message.contains(word)), "{kernel}: {message}");
        }
    }
}

#[test]
fn a_constant_format_that_a_device_cannot_print_is_refused() {
    for program in Program::each("services.c", &LEVELS) {
        let output = program.run("prints_wide").output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains("`%ls`"), "{message}");
    }
}

/// Only without optimisation: clang's own would drop the first store.
#[test]
fn a_store_before_a_fault_is_made_although_a_later_one_overwrites_it() {
    const DEVICES: [&str; 4] = ["cpu", "emulate:ptx", "emulate:gcn", "emulate:metal"];
    let faults = [
        ("traps", "reached a trap"),
        ("outgrows", "stack overflow"),
        ("recurses", "stack overflow"),
        ("allocates", "device heap"),
    ];
    for program in Program::each("stores.c", &["-O0"]) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_warpway"));
        command.arg("--worker");
        let mut worker = Worker::new(command, Toolchain::find().unwrap());
        for (kernel, words) in faults {
            let source = Source::new([program.folder.path().join("kernels.bc")], kernel);
            let compiled = worker.compile(&Job::new(source, DEVICES.map(String::from).into()));
            let image = Image::from_bytes(&compiled.unwrap().image).unwrap();
            for device in DEVICES.map(|name| Device::open_named(name).unwrap()) {
                device.set_heap_size(1 << 16).unwrap();
                let out = device.zeros::<u64>(1).unwrap();
                let arguments = [Argument::buffer(&out), Argument::int(1 << 40, 64)];
                // SAFETY: the image is fresh, and its one item touches only `out[0]`.
                let launched = unsafe {
                    let loaded = raw::Program::load(&device, image.clone()).unwrap();
                    loaded.launch(Grid::items([1]), &arguments)
                };
                let outcome = launched.and_then(|()| device.synchronize());
                let Err(Error::Fault(fault)) = outcome else { panic!("{kernel}: {outcome:?}") };
                assert!(fault.message.contains(words), "{kernel} on {device}: {fault}");
                assert_eq!(out.to_vec().unwrap(), [1], "{kernel} on {device}");
            }
        }
    }
}

#[test]
fn code_for_a_later_processor_works_or_is_refused_with_that_cause() {
    for program in Program::each("later_x86.c", &["-march=haswell"]) {
        let compile = ["--target=ptx", "-okernel.ptx"];
        succeed(program.warpway("compile", "adds").args(compile));
        let output = program.warpway("compile", "shuffles").args(compile).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{message}");
        assert!(message.contains("-march") && message.contains("haswell"), "{message}");
    }
}
