//! What a release has stored stays good. `stored/images/N` and `stored/descriptions/N` hold samples of
//! each version N of those formats.
//!
//! `WARPWAY_BLESS=1` writes the samples of a new version. It never replaces any: if one fails, it is
//! the change that is wrong.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use warpway::raw::{Argument, Image, Program};
use warpway::{Device, Error, Grid};
use warpway_compiler::{Job, Source, Toolchain, Worker};

const WARPWAY: &str = env!("CARGO_BIN_EXE_warpway");
const REAL: [&str; 5] = ["cpu:baseline", "ptx", "spirv", "gcn", "metal"];
const DEVICES: [&str; 4] = ["cpu:baseline", "emulate:ptx", "emulate:gcn", "emulate:metal"];

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(name)
}

/// The content of a sample, which `make` gives if it is missing and wanted.
fn sample(name: &str, make: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    let path = stored(name);
    if !path.exists() && env::var_os("WARPWAY_BLESS").is_some() {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, make()).unwrap();
    }
    fs::read(path).unwrap_or_else(|error| panic!("the sample {name}: {error}"))
}

/// The image called `name`, in each version of the format.
fn images(name: &str, make: impl Fn() -> Vec<u8>) -> Vec<Image> {
    let open = |version| {
        let make = || if version == warpway_image::VERSION { make() } else { panic!("it is lost") };
        Image::from_bytes(&sample(&format!("images/{version}/{name}.image"), make)).unwrap()
    };
    (1..=warpway_image::VERSION).map(open).collect()
}

fn compile(input: &Path, targets: &[&str]) -> Vec<u8> {
    let mut worker = Command::new(WARPWAY);
    worker.arg("--worker");
    let job = Job::new(Source::new([input], "k"), targets.iter().map(|&it| it.into()).collect());
    Worker::new(worker, Toolchain::find().unwrap()).compile(&job).unwrap().image
}

fn load(device: &str, image: &Image) -> (Device, Program) {
    let device = Device::open_named(device).unwrap();
    // SAFETY: Warpway's compiler wrote the samples.
    let program = unsafe { Program::load(&device, image.clone()) }.unwrap();
    (device, program)
}

fn message<T>(outcome: Result<T, Error>) -> Result<T, String> {
    outcome.map_err(|error| match error {
        Error::Fault(fault) => format!("{}: {}", fault.item[0], fault.message),
        other => panic!("{other}"),
    })
}

#[test]
fn an_image_for_every_target_runs_and_reports_its_faults() {
    let make = || {
        let folder = tempfile::tempdir().unwrap();
        let mut rustc = Command::new("rustc");
        rustc.args(["checked.rs", "--edition=2024", "--crate-type=lib", "--emit=llvm-bc", "-O"]);
        rustc.arg("--out-dir").arg(folder.path()).current_dir(stored(""));
        assert!(rustc.status().unwrap().success());
        compile(&folder.path().join("checked.bc"), &[&REAL[..], &DEVICES[1..]].concat())
    };
    for image in images("checked", make) {
        assert!(image.builds.len() == 8 && !image.shortcuts.is_empty() && image.reporter.is_some());
        for (device, program) in DEVICES.map(|device| load(device, &image)) {
            let halve = |values: &[i32], items: usize| {
                let buffer = device.upload(values).unwrap();
                let arguments = [Argument::buffer(&buffer), Argument::int(values.len() as u64, 64)];
                // SAFETY: each item touches its own element, if there is one.
                let launched = unsafe { program.launch(Grid::items([items]), &arguments) };
                message(launched.and_then(|()| buffer.to_vec()))
            };
            assert_eq!(halve(&[2, 7, 40], 3), Ok(vec![1, 3, 20]), "{device}");
            assert_eq!(halve(&[2, -7], 2), Err("1: -007 is negative".into()), "{device}");
            let past = "2: index out of bounds: the len is 2 but the index is 2";
            assert_eq!(halve(&[2, 7], 3), Err(past.into()), "{device}");
        }
    }
}

#[test]
fn an_image_gets_its_heap_stack_output_and_constructors() {
    const NAME: &str = "an_image_gets_its_heap_stack_output_and_constructors";
    const ON: [&str; 2] = ["cpu:baseline", "emulate:metal"];
    let images = images("services", || compile(&stored("services.ll"), &ON));
    // What a kernel prints can only be seen from another process.
    if env::var_os("WARPWAY_TEST_CHILD").is_none() {
        let mut child = Command::new(env::current_exe().unwrap());
        let child = child.args(["--exact", NAME, "--nocapture"]).env("WARPWAY_TEST_CHILD", "1");
        let outcome = child.output().unwrap();
        let printed = String::from_utf8_lossy(&outcome.stdout);
        assert!(outcome.status.success(), "{}", String::from_utf8_lossy(&outcome.stderr));
        // Three items print in the launch that ends well, and two in each of the others.
        return assert_eq!(printed.matches("hi\n").count(), images.len() * ON.len() * 7);
    }
    for (device, program) in images.iter().flat_map(|image| ON.map(|it| load(it, image))) {
        let (out, triple) = (device.zeros::<u64>(3).unwrap(), [100u32, 200, 300]);
        let launch = |how| {
            let (how, depth) = (Argument::int(how, 8), Argument::int(4, 64));
            let (buffer, triple) = (Argument::buffer(&out), Argument::bytes_of(&triple));
            let grid = Grid::groups([1], [3]).with_shared_bytes(16);
            // SAFETY: each of the three items touches its own element.
            let launched =
                unsafe { program.launch(grid, &[how, buffer, Argument::f32(7.0), triple, depth]) };
            message(launched.and_then(|()| out.to_vec()))
        };
        assert_eq!(launch(0), Ok(vec![126, 226, 326]), "{device}");
        assert_eq!(launch(1), Err("1: 1 of {4".into()), "{device}");
        assert_eq!(launch(2), Err("1: assertion failed: hi".into()), "{device}");
    }
}

/// All that a host may rely on: each key with its kind of value, the words that it tells inputs
/// and places apart by, and the layout of the fault record.
fn terms(value: &Value, path: &str) -> BTreeSet<String> {
    let is_fixed =
        [".format", ".api", ".type", ".kind", ".message"].iter().any(|it| path.ends_with(it))
            || path.starts_with(".fault.fields");
    let below =
        |item: &Value| terms(item, &format!("{path}[{}]", item["role"].as_str().unwrap_or("")));
    match value {
        Value::Object(all) => {
            all.iter().flat_map(|(key, it)| terms(it, &format!("{path}.{key}"))).collect()
        }
        Value::Array(all) => all.iter().flat_map(below).collect(),
        _ if is_fixed => [format!("{path} = {value}")].into(),
        _ => [format!("{path}: {:?}", [value.is_number(), value.is_string()])].into(),
    }
}

#[test]
fn a_description_has_all_that_the_first_of_its_version_had() {
    for target in REAL {
        let (mut command, code) = (Command::new(WARPWAY), tempfile::NamedTempFile::new().unwrap());
        command.args(["compile", "services.ll", "--kernel=k", "--describe=-", "--target", target]);
        let text =
            command.arg("-o").arg(code.path()).current_dir(stored("")).output().unwrap().stdout;
        let today: Value = serde_json::from_slice(&text).unwrap();
        let name =
            format!("descriptions/{}/{}.json", today["version"], today["api"].as_str().unwrap());
        let first: Value = serde_json::from_slice(&sample(&name, || text.clone())).unwrap();
        let lost = &terms(&first, "") - &terms(&today, "");
        assert!(lost.is_empty(), "{name} has {lost:#?}");
    }
}
