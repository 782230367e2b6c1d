//! Checks the drivers, and runs a kernel on each device.

use std::io::Write;

use super::{PROBE, Report, ask};
use crate::environment::variable;
use crate::progress::Progress;

/// The errors of OpenCL have their own remedies.
const DRIVERS: [(&str, &str); 4] = [
    ("cuda", "for an NVIDIA GPU, install its driver, and see that `nvidia-smi` lists the GPU"),
    ("hip", "for an AMD GPU, install ROCm 6 or 7, and see that `rocminfo` lists the GPU"),
    (
        "vulkan",
        "for any GPU, install its Vulkan driver, and see that `vulkaninfo --summary` lists the GPU",
    ),
    ("opencl", ""),
];

pub(super) fn check(report: &mut Report, compiles: bool) {
    let found = match warpway::raw::survey() {
        Ok(found) => found,
        Err(error) => return report.problem("devices", &error.to_string(), ""),
    };
    for (driver, remedy) in DRIVERS {
        match warpway::raw::open_device(Some(driver)) {
            Ok(_) => report.ok(driver, "the driver works"),
            Err(error) => report.note(driver, &error.to_string(), remedy),
        }
    }
    for gpu in found.iter().filter_map(|it| it.as_ref().err()) {
        report.note("device", &gpu.to_string(), "");
    }
    for (device, lacks) in found.into_iter().flatten() {
        if !lacks.is_empty() {
            let text = format!("{} lacks {}", device.name(), lacks.join("; "));
            report.note(
                "device",
                &text,
                "a program with a kernel that needs one of these passes it over",
            );
        }
        match compiles.then(|| run_probe(&device.name())) {
            Some(Ok(())) => report.ok("device", &format!("{device} runs a kernel")),
            Some(Err(why)) => report.problem(
                "device",
                &format!("{device}: {why}"),
                "update its driver, or name another in WARPWAY_DEVICE",
            ),
            None => report.note(
                "device",
                &format!("{device} was not tried"),
                "mend the toolchain first",
            ),
        }
    }
    let chooser =
        if variable("WARPWAY_DEVICE").is_some() { ", as WARPWAY_DEVICE says" } else { "" };
    match warpway::raw::open_device(None) {
        Ok(device) => {
            let (name, target) = (device.name(), warpway::raw::target_of(&device));
            report.ok(
                "default",
                &format!("programs run on {name}{chooser}, if built for `{target}`"),
            );
        }
        Err(error) => report.problem(
            "default",
            &error.to_string(),
            "unset it, or give it a name from `warpway devices`",
        ),
    }
}

/// In another process, which the driver's compiler may crash.
fn run_probe(device: &str) -> Result<(), String> {
    let _progress = Progress::on_standard_error(format!("running a kernel on {device}"));
    let source = tempfile::NamedTempFile::new()
        .and_then(|mut it| it.write_all(PROBE.as_bytes()).map(|()| it));
    let source = source.map_err(|error| format!("cannot write a temporary file: {error}"))?;
    let mut run = crate::worker::command();
    run.arg("run").arg(source.path()).args(["--device", device]).env_remove("WARPWAY_DUMP");
    match &*ask(run.args(["--kernel=probe", "--grid=4", "--print=0", "--", "u64[4]"]))? {
        "0\n3\n6\n9" => Ok(()),
        other => Err(format!("a kernel gives {other:?} for 0, 3, 6 and 9")),
    }
}
