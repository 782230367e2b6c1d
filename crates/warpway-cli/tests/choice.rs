//! Which device a program gets unasked, against mock drivers, and what it can say of the others.

mod gpu;
mod project;

use std::process::Command;

use gpu::MOCK;
use project::{Answer, Project, Run, WARPWAY, assert_has, target};

/// It runs its kernel only on the CPU, since the mocks run nothing.
const BODY: &str = r#"
let device = warpway::Device::open().unwrap();
println!("on {device}");
device.passed_over().iter().for_each(|gpu| println!("{gpu}"));
if device.name() == "cpu" {
    let values = device.upload(&[1f32]).unwrap();
    println!("{:?}", device.map(&values, |x| x OPERATOR 3.0).unwrap().to_vec().unwrap());
}"#;

fn build(name: &str, operator: &str, targets: &str) {
    let project = Project::program(name, "", &BODY.replace("OPERATOR", operator));
    project.cargo("build").env("WARPWAY_TARGETS", targets).exits(0);
}

fn with_mocks(mut command: Command, variables: &[(&str, &str)]) -> Answer {
    command.env("LD_LIBRARY_PATH", &*MOCK).env("OPENCL_DYLIB_PATH", MOCK.join("libOpenCL.so.1"));
    command
        .env("VK_DRIVER_FILES", "/dev/null")
        .env_remove("WARPWAY_DEVICE")
        .envs(variables.iter().copied())
        .exits(0)
}

fn run(name: &str, variables: &[(&str, &str)]) -> Answer {
    with_mocks(Command::new(target().join("debug").join(name)), variables)
}

fn opened(answer: &Answer) -> Vec<&str> {
    answer.err.lines().filter_map(|line| line.strip_prefix("mock: opened ")).collect()
}

const NO_NVIDIA: (&str, &str) = ("MOCK_FAIL", "cuInit:100");
const FLUSHES: (&str, &str) = ("MOCK_FLUSHES", "1");

#[test]
fn a_gpu_that_cannot_run_the_program_is_passed_over() {
    build("dividing", "/", "cpu,ptx,spirv");
    // It cannot divide exactly, but the program has a build that does without.
    assert!(run("dividing", &[NO_NVIDIA]).out.starts_with("on opencl:Laptop (Mock, driver 1.0)\n"));
    let answer = run("dividing", &[NO_NVIDIA, FLUSHES]);
    assert!(answer.out.starts_with("on cpu (") && answer.out.ends_with("[0.33333334]\n"));
    assert_has(
        &answer.out,
        "opencl:Laptop (Mock, driver 1.0, flushes subnormals) is not used: `dividing::main",
    );
    assert_has(&answer.out, "needs subnormal `f32` numbers, which");
    assert_has(
        &answer.out,
        "hip:1 (Mock 1, gfx90a) is not used: the program has no code for it; add `gcn:gfx90a`",
    );
    assert_eq!(opened(&answer), [""; 0]);

    // The largest is opened, and no other. The default target serves the oldest too.
    for capability in ["70", "120"] {
        let answer = run("dividing", &[("MOCK_SM", capability)]);
        assert_eq!(answer.out, format!("on cuda:1 (Mock 1, sm_{capability})\n"));
        assert_eq!(opened(&answer), ["1"]);
    }
    for (variable, reason) in [
        (
            ("MOCK_FAIL", "cuInit:803"),
            "cuda is not used: CUDA's cuInit failed: the mock said no (803)",
        ),
        (
            ("MOCK_FAIL", "cuStreamCreate:2"),
            "cuda:0 (Mock 0, sm_86) is not used: CUDA's cuStreamCreate",
        ),
        (("MOCK_SM", "61"), "cuda:0 is not used: the Mock 0 is sm_61, and Warpway needs sm_70"),
    ] {
        let printed = run("dividing", &[variable, FLUSHES]).out;
        assert!(printed.starts_with("on cpu (") && printed.contains(reason), "{printed}");
    }
}

#[test]
fn a_gpu_that_flushes_subnormals_is_taken_only_by_name() {
    build("adding", "+", "cpu,spirv");
    assert_has(&run("adding", &[]).out, "on opencl:Laptop (Mock, driver 1.0)\n");
    let printed = run("adding", &[FLUSHES]).out;
    assert!(printed.starts_with("on cpu (") && printed.contains("needs subnormal"), "{printed}");
    let named = run("adding", &[FLUSHES, ("WARPWAY_DEVICE", "opencl")]).out;
    assert_eq!(named, "on opencl:Laptop (Mock, driver 1.0, flushes subnormals)\n");
}

#[test]
fn a_family_serves_its_processors_where_the_runtime_loads_it() {
    build("family", "+", "cpu,gcn:gfx11-generic");
    let radeon = ("MOCK_GFX", "gfx1103");
    assert_has(&run("family", &[radeon]).out, "on hip:1 (Mock 1, gfx1103)");
    assert_has(&run("family", &[radeon, ("MOCK_ROCM", "60342134")]).out, "add `gcn:gfx1103`");
    assert_has(&run("family", &[("MOCK_GFX", "gfx803")]).out, "for which Warpway has no target");
}

#[test]
fn the_list_of_devices_says_what_is_missing() {
    let mut devices = Command::new(WARPWAY);
    devices.arg("devices");
    let Answer { out, err } = with_mocks(devices, &[("MOCK_FAIL", "cuInit:803"), FLUSHES]);
    assert!(out.contains("hip:1") && !out.contains("cuda"), "{out}");
    assert_has(&err, "note: cuda is not used: CUDA's cuInit failed");
    assert!(err.contains("subnormal `f32` numbers") && !err.contains("division"), "{err}");
}
