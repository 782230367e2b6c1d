//! A path tracer. `trace.rs` is plain Rust with `glam` and `rand`, and knows no device; this file
//! runs it for each pixel.
#![forbid(unsafe_code)]

mod scene;
mod trace;

use std::process::ExitCode;

use examples::{Options, Result, progress, save_png};
use glam::Vec3;
use warpway::Device;

const USAGE: &str = "\
Renders spheres of glass, metal and clay to a PNG.

  --width N, --height N   in pixels; by default 960 and 420
  --samples N             paths for each pixel; by default 256
  --output FILE           by default path_tracer.png
  --check                 render again on the host, which must give the same bits";

/// The most paths that a pixel gets in one launch. A GPU that drives a display ends long launches.
const BATCH: usize = 8;

fn main() -> ExitCode {
    examples::run(USAGE, render)
}

fn render(mut options: Options) -> Result {
    let (width, height) = (options.count("--width", 960)?, options.count("--height", 420)?);
    let (samples, path) = (options.count("--samples", 256)?, options.output("path_tracer.png")?);
    let check = options.check()?;

    let (camera, scene) = (scene::camera(width, height), scene::spheres());
    let batches = (0..samples).step_by(BATCH).map(|first| (first, samples.min(first + BATCH)));

    let device = Device::open()?;
    let spheres = device.upload(&scene)?;
    let mut sums = device.zeros::<Vec3>(width * height)?;
    let ((), took) = device.time(|| {
        for (batch, (first, end)) in batches.clone().enumerate() {
            device.update(&mut sums, &spheres, move |pixel, sum, spheres| {
                *sum += camera.expose(pixel, first..end, spheres);
            })?;
            device.synchronize()?;
            progress("passes", batch + 1, batches.len());
        }
        Ok(())
    })?;
    let pixels = device.map(&sums, move |sum| trace::develop(sum / samples as f32))?;
    save_png(&path, width, &pixels.to_vec()?)?;
    let rate = (width * height) as f64 * samples as f64 / took.as_secs_f64() / 1e6;
    println!("Rendered {path} on {device} in {took:.1?}, {rate:.2} million paths a second");

    if check {
        for (pixel, found) in sums.to_vec()?.into_iter().enumerate() {
            let parts =
                batches.clone().map(|(first, end)| camera.expose(pixel, first..end, &scene));
            let expected: Vec3 = parts.sum();
            if found != expected {
                return Err(format!("pixel {pixel} is {found}, but {expected} on the host").into());
            }
        }
        println!("The host agrees");
    }
    Ok(())
}
