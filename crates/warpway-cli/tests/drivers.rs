//! The CUDA and HIP drivers' own logic, against a library that plays both vendors'.
//!
//! For another host, `WARPWAY_TEST_LAUNCHER` has three paths: what runs its programs, its program `launch` of
//! `tests/hosts`, and the folder of its mocks. The kernels are then compiled here, and launched there.

mod gpu;
#[path = "gpu/queues.rs"]
mod queues;

use std::process::Command;

use gpu::{Kernel, MIXED, MIXED_ARGUMENTS, MOCK, Outcome, RECURSIVE, finish, metadata};
use warpway_compiler::{Job, Source, Toolchain, Worker};

const KINDS: [&str; 2] = ["cuda", "hip"];

fn other_host() -> Option<Command> {
    let paths = Vec::from_iter(std::env::split_paths(&std::env::var_os("WARPWAY_TEST_LAUNCHER")?));
    let mut command = Command::new(&paths[0]);
    command.arg(&paths[1]).env("LD_LIBRARY_PATH", &paths[2]);
    Some(command)
}

/// `warpway run` with the words of `rest`, or its stand-in on the other host.
fn launch(kernel: &str, rest: &str, variables: &[(&str, &str)]) -> Outcome {
    let (kernel, variables) = (Kernel::new(kernel), variables.iter().copied());
    let Some(mut launcher) = other_host() else {
        return finish(kernel.command("run", rest).env("LD_LIBRARY_PATH", &*MOCK).envs(variables));
    };
    let mut worker = Command::new(env!("CARGO_BIN_EXE_warpway"));
    worker.arg("--worker");
    let job = Job::new(Source::new([kernel.path()], "k"), vec!["ptx".into(), "gcn:gfx90a".into()]);
    let (compiled, file) = (
        Worker::new(worker, Toolchain::find().unwrap()).compile(&job),
        kernel.path().with_extension("image"),
    );
    let file = tempfile::TempPath::try_from_path(file).unwrap();
    std::fs::write(&file, compiled.unwrap().image).unwrap();
    finish(launcher.arg(&file).args(rest.split(' ')).envs(variables))
}

/// Runs on the second GPU of `kind`, and checks that all was given back, whatever happened.
fn run(kind: &str, kernel: &str, rest: &str, variables: &[(&str, &str)]) -> Outcome {
    let outcome = launch(kernel, &format!("--device {kind}:1 {rest}"), variables);
    assert_eq!(logged(&outcome, "held"), Some("0"), "{outcome:#?}");
    outcome
}

fn logged<'a>(outcome: &'a Outcome, what: &str) -> Option<&'a str> {
    let rest = |line: &'a str| line.strip_prefix("mock: ")?.strip_prefix(what)?.strip_prefix(' ');
    outcome.errors.lines().rev().find_map(rest)
}

/// The arguments of `MIXED` in hexadecimal, but for the buffer.
fn assert_mixed(arguments: Vec<&str>) {
    let (wide, held) = ("01000000000000000300000000000000", "05000000000000000000000000000000");
    assert_eq!((arguments[0], arguments[1].len()), ("01", 16));
    assert_eq!(arguments[2..], ["0200", wide, "0000803f", held, "0000000000001840"]);
}

#[test]
fn cuda_gets_the_address_of_each_argument() {
    let rest = format!("--grid 12x10x2 --group 4x5x1 --print 1 -- {MIXED_ARGUMENTS}");
    let outcome = run("cuda", MIXED, &rest, &[("MOCK_SIZES", "1 8 2 16 4 16 8")]);
    assert_mixed(logged(&outcome, "arguments").unwrap().split(' ').collect());
    assert_eq!(
        logged(&outcome, "launch on"),
        Some("1: 3x2x2 groups of 4x5x1, shared 0, stack 1024")
    );
    assert_eq!(logged(&outcome, "state"), None);
    assert_eq!(outcome.succeeded(), "0\n".repeat(6));
}

#[test]
fn hip_gets_each_argument_where_the_metadata_has_it() {
    let rest = format!("--grid 12x10x2 --group 4x5x1 --print 1 -- {MIXED_ARGUMENTS}");
    let (outcome, assembly) =
        (run("hip", MIXED, &rest, &[]), Kernel::new(MIXED).assembly("gcn:gfx90a"));
    let block = logged(&outcome, "arguments").unwrap();
    let [offsets, sizes] = [".offset", ".size"]
        .map(|key| metadata(&assembly, key).into_iter().map(|it| 2 * it.parse::<usize>().unwrap()));
    assert_mixed(offsets.zip(sizes).map(|(offset, size)| &block[offset..][..size]).collect());
    assert_eq!(
        logged(&outcome, "launch on"),
        Some("1: 3x2x2 groups of 4x5x1, shared 0, stack 1024")
    );
    assert_eq!(outcome.succeeded(), "0\n".repeat(6));
}

#[test]
fn recursion_gets_its_state_and_its_stack() {
    for kind in KINDS {
        let run = |variables| run(kind, RECURSIVE, "--grid 1024 -- u64[1] u64:3", variables);
        let outcome = run(&[("WARPWAY_STACK_SIZE", "20000")]);
        assert_eq!(logged(&outcome, "state of"), Some("64 bytes, stack 20000"));
        assert_eq!(
            logged(&outcome, "launch on"),
            Some("1: 4x1x1 groups of 256x1x1, shared 0, stack 24000")
        );
        outcome.succeeded();

        let clamped = run(&[("WARPWAY_STACK_SIZE", "64K")]);
        clamped.failed_with("69536 bytes of stack; lower WARPWAY_STACK_SIZE (it gives 65536)");
        assert_eq!(logged(&clamped, "launch on"), None);
        run(&[("MOCK_FAULT", "1")]).failed_with("stack overflow in `sum`");
    }
}

#[test]
fn launches_past_a_limit_do_not_reach_the_driver() {
    let cases = [
        ("cuda", "1024 --group 1024", "a group of 1024 items is past the GPU's limit of 512"),
        ("hip", "1024 --group 1024", "a group of 1024 items is past the GPU's limit of 512"),
        ("cuda", "1x1x65 --group 1x1x65", "65 items along z is past the GPU's limit of 64"),
        ("cuda", "1x65536 --group 1", "65536 groups along y is past the GPU's limit of 65535"),
        ("cuda", "4294967296 --group 1", "4294967296 groups along x"),
        ("hip", "4294967296 --group 256", "4294967296 items along x"),
    ];
    for (kind, grid, message) in cases {
        let outcome = run(kind, "define void @k() { ret void }", &format!("--grid {grid}"), &[]);
        outcome.failed_with(message);
        assert_eq!(logged(&outcome, "launch on"), None);
    }
}

#[test]
fn a_full_or_missing_gpu_is_named() {
    for kind in KINDS {
        run(kind, RECURSIVE, "--grid 1 -- u8[2000000] u64:3", &[])
            .failed_with(&format!("cannot allocate 2000000 bytes on {kind}:1"));
        for (number, message) in [("2", "the driver has 2 GPUs"), ("first", "no device is called")]
        {
            launch(RECURSIVE, &format!("--grid 1 --device {kind}:{number}"), &[])
                .failed_with(message);
        }
    }
}

#[test]
fn every_failure_of_a_driver_is_reported_and_leaks_nothing() {
    let cuda = "Init DeviceTotalMem_v2 DevicePrimaryCtxRetain StreamCreate MemAlloc_v2 MemHostAlloc MemsetD8Async ModuleLoadDataEx \
        ModuleGetFunction ModuleGetGlobal_v2 FuncGetAttribute MemcpyHtoDAsync_v2 CtxGetLimit \
        CtxSetLimit LaunchKernel StreamSynchronize MemcpyDtoHAsync_v2";
    let hip = "Init DeviceTotalMem RuntimeGetVersion GetDevicePropertiesR0600 StreamCreateWithFlags Malloc HostMalloc MemsetD8Async \
        ModuleLoadData ModuleGetFunction ModuleGetGlobal FuncGetAttribute MemcpyHtoDAsync \
        DeviceGetLimit DeviceSetLimit ModuleLaunchKernel StreamSynchronize MemcpyDtoHAsync";
    for (kind, prefix, functions) in [("cuda", "cu", cuda), ("hip", "hip", hip)] {
        for function in functions.split(' ').map(|name| format!("{prefix}{name}")) {
            let failure = format!("{function}:54321");
            let outcome =
                run(kind, RECURSIVE, "--grid 1 -- u64[1] u64:3", &[("MOCK_FAIL", &failure)]);
            outcome.failed_with(function.trim_end_matches("_v2"));
            outcome.failed_with("failed: the mock said no");
            assert_eq!(
                outcome.errors.contains("line 7 is wrong"),
                function == "cuModuleLoadDataEx"
            );
        }
    }
}

#[test]
fn an_old_rocm_is_not_asked_for_more_stack_than_it_launches_with() {
    let run = |stack| {
        let variables = [("MOCK_ROCM", "60342134"), ("WARPWAY_STACK_SIZE", stack)];
        run("hip", RECURSIVE, "--grid 1 -- u64[1] u64:3", &variables)
    };
    run("8K").succeeded();
    let refused = run("20000");
    refused.failed_with("24000 bytes of stack; lower WARPWAY_STACK_SIZE (it gives 16384)");
    assert_eq!(logged(&refused, "launch on"), None);
}

#[test]
fn the_default_heap_grows_with_the_gpu() {
    let allocating = "declare ptr @malloc(i64)
        define void @k(ptr %out) { %block = call ptr @malloc(i64 8) store ptr %block, ptr %out ret void }";
    // An eighth of the mock's 8 GiB, and the bitmap. The mock has no room for it.
    let bytes = (1 << 30) + (8 << 20) + (32 << 10);
    for kind in KINDS {
        run(kind, allocating, "--grid 1 -- u64[1]", &[])
            .failed_with(&format!("cannot allocate {bytes} bytes on {kind}:1 for the device heap"));
    }
}

#[test]
fn queues_events_and_pools_follow_the_references() {
    const NAME: &str = "queues_events_and_pools_follow_the_references";
    if let Ok(kind) = std::env::var("MOCK_PROGRAM") {
        return queues::use_queues_and_pools(&kind).unwrap();
    }
    for kind in KINDS {
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.arg(NAME).env("LD_LIBRARY_PATH", &*MOCK);
        let outcome = match other_host() {
            Some(mut launcher) => finish(launcher.arg(kind).env("MOCK_PROGRAM", kind)),
            None => finish(again.env("MOCK_PROGRAM", kind)),
        };
        assert_eq!(logged(&outcome, "held"), Some("0"), "{outcome:#?}");
        assert!(outcome.succeeded().contains("1 passed") || other_host().is_some());
    }
}
