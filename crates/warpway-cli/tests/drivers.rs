//! The CUDA and HIP drivers' own logic, against a library that plays both vendors'.

mod gpu;

use gpu::{Kernel, MIXED, MIXED_ARGUMENTS, MOCK, Outcome, RECURSIVE, finish, metadata};

const KINDS: [&str; 2] = ["cuda", "hip"];

/// Runs on the second GPU of `kind`, and checks that all was given back, whatever happened.
fn run(kind: &str, kernel: &str, rest: &str, variables: &[(&str, &str)]) -> Outcome {
    let kernel = Kernel::new(kernel);
    let mut command = kernel.command("run", &format!("--device {kind}:1 {rest}"));
    let outcome = finish(command.env("LD_LIBRARY_PATH", &*MOCK).envs(variables.iter().copied()));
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
        let kernel = Kernel::new(RECURSIVE);
        for (number, message) in [("2", "the driver has 2 GPUs"), ("first", "no device is called")]
        {
            let mut command = kernel.command("run", &format!("--grid 1 --device {kind}:{number}"));
            finish(command.env("LD_LIBRARY_PATH", &*MOCK)).failed_with(message);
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

/// Uses both GPUs through the library, in a process that has the mock.
fn use_queues_and_pools(kind: &str) -> Result<(), warpway::Error> {
    let open = |number| warpway::raw::open_device(Some(&format!("{kind}:{number}")));
    let (first, second) = (open(0)?, open(1)?);
    let (copier, host) = (first.new_queue()?, first.pinned(3, 7u32)?);
    assert_ne!(first.native_queue(), copier.native_queue());
    let mut values = copier.zeros(3)?;
    values.start_write(&host)?;
    values.move_to(&first)?;
    assert_eq!(values.to_device(&second)?.to_vec()?, [7; 3]);

    // No launch, and so by the mock's clock no time.
    let pause = || {
        std::thread::sleep(std::time::Duration::from_millis(5));
        Ok(())
    };
    assert!(first.time(pause)?.1.is_zero());

    // The mock has 256 MiB. Each queue's pool gives its part back before another is refused.
    drop((first.zeros::<u8>(32 << 20)?, copier.zeros::<u8>(24 << 20)?));
    let large = first.zeros::<u8>(250 << 20)?;
    assert!(matches!(copier.zeros::<u8>(24 << 20), Err(warpway::Error::OutOfMemory { .. })));
    drop(large);
    Ok(())
}

#[test]
fn queues_events_and_pools_follow_the_references() {
    const NAME: &str = "queues_events_and_pools_follow_the_references";
    if let Ok(kind) = std::env::var("MOCK_PROGRAM") {
        return use_queues_and_pools(&kind).unwrap();
    }
    for kind in KINDS {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let outcome =
            finish(again.arg(NAME).env("LD_LIBRARY_PATH", &*MOCK).env("MOCK_PROGRAM", kind));
        assert_eq!(logged(&outcome, "held"), Some("0"), "{outcome:#?}");
        assert!(outcome.succeeded().contains("1 passed"));
    }
}
