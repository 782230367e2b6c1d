//! Warpway's features for other crates, and the names that tools see.

use std::fmt::Write;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use glam::{BVec3A, DVec2, Mat4, Quat, UVec3, Vec3, Vec3A};
use half::{bf16, f16};
use kernels::device;
use ndarray::{Array2, ArrayView2, ShapeBuilder, array, s};
use tracing::span::{Attributes, Id, Record};
use warpway::{Element, Error, Pod, Slot, kernel};

type Outcome = Result<(), Error>;

/// Checks that `f` of each value is the same on the device as on the host.
fn agree<T: Element, U>(values: &[T], f: impl Fn(T) -> U + Copy + Send + 'static) -> Outcome
where
    U: Element + PartialEq + std::fmt::Debug,
{
    let device = device();
    let found = device.map(&device.upload(values)?, f)?.to_vec()?;
    assert_eq!(found, values.iter().copied().map(f).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn glam_types_lie_in_buffers() -> Outcome {
    let turn = Mat4::from_quat(Quat::from_rotation_y(0.3));
    let values = [1.0, -2.5].map(|x| (Vec3::splat(x), Vec3A::new(x, 2.0, 3.0), turn * x));
    agree(&values, |(a, b, turn)| -> (Vec3, BVec3A, UVec3, DVec2) {
        let turned = (turn * a.extend(1.0)).truncate();
        (turned, b.cmpgt(Vec3A::ZERO), b.as_uvec3(), a.truncate().as_dvec2() / 3.0)
    })
}

#[test]
fn half_types_lie_in_buffers() -> Outcome {
    let values = [0.1, -300.0, 6e-6].map(|x| (f16::from_f32(x), bf16::from_f32(x)));
    agree(&values, |(a, b)| (a * a + f16::ONE, b * b + bf16::from_f32(a.to_f32())))
}

#[test]
fn plain_data_needs_no_derive_of_ours() -> Outcome {
    #[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    struct Vertex {
        position: [f32; 2],
        colour: [u8; 4],
    }

    let (device, vertex) = (device(), Vertex { position: [1.0, 2.0], colour: [3, 4, 5, 6] });
    let (vertices, mut out) = (device.upload(Pod::wrap_slice(&[vertex]))?, device.zeros(2)?);
    device.update(&mut out, &vertices, |i, out: &mut Pod<Vertex>, vertices| {
        out.position[i] = vertices[0].position[i];
        out.colour = bytemuck::bytes_of(&vertices[0].0)[8..].try_into().unwrap();
    })?;
    let expected = [[1.0, 0.0], [0.0, 2.0]].map(|position| Vertex { position, ..vertex });
    assert_eq!(Pod::peel_slice(&out.to_vec()?), expected);
    Ok(())
}

#[test]
fn arrays_of_any_layout_become_rows() -> Outcome {
    let (device, rows) = (device(), array![[1, 2, 3], [4, 5, 6]]);
    let columns = Array2::from_shape_vec((2, 3).f(), vec![1, 4, 2, 5, 3, 6]).unwrap();
    for view in [rows.view(), columns.view(), rows.t(), rows.slice(s![..;-1, ..;2])] {
        assert_eq!(device.upload_array(&view)?.to_array(view.dim())?, view);
    }
    let (table, mut sums) = (device.upload_array(&columns)?, device.zeros(3)?);
    device.tabulate(&mut sums, &table, |i, table| {
        ArrayView2::from_shape((2, 3), table).unwrap().column(i).sum()
    })?;
    assert_eq!(sums.to_array(3)?, array![5, 7, 9]);
    let error = table.to_array((2, 2)).unwrap_err();
    assert_eq!(error.to_string(), "6 elements are not an array of shape [2, 2]");
    let huge = rows.broadcast((1 << 50, 2, 3)).unwrap();
    assert!(matches!(device.upload_array(&huge), Err(Error::OutOfMemory { .. })));
    Ok(())
}

#[kernel]
fn brighten(mut pixel: Slot<u8>) {
    pixel.set(9);
}

/// Writes a line for each span.
struct Lines(Arc<Mutex<String>>);

impl tracing::Subscriber for Lines {
    fn enabled(&self, metadata: &tracing::Metadata<'_>) -> bool {
        metadata.target() == "warpway"
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut lines = self.0.lock().unwrap();
        *lines += span.metadata().name();
        span.record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            write!(lines, " {field}={value:?}").unwrap();
        });
        lines.push('\n');
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &tracing::Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

/// Runs the test called `name` in a process of its own, and returns that one's id. In that process
/// itself, returns `None`.
fn alone(name: &str) -> Option<u32> {
    if std::env::var_os("WARPWAY_PERF_MAP").is_some() {
        return None;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", name]).env("WARPWAY_PERF_MAP", "1").env("WARPWAY_DEVICE", "cpu");
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    let (id, output) = (child.id(), child.wait_with_output().unwrap());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    Some(id)
}

#[test]
fn tracing_and_perf_see_the_kernels_name() -> Outcome {
    if let Some(id) = alone("tracing_and_perf_see_the_kernels_name") {
        let path = format!("/tmp/perf-{id}.map");
        let map = std::fs::read_to_string(&path).unwrap();
        std::fs::remove_file(path).unwrap();
        let words: Vec<_> = map.lines().last().unwrap().split(' ').collect();
        assert!(words[..2].iter().all(|word| u64::from_str_radix(word, 16).unwrap() > 0));
        assert_eq!(words[2..], ["ecosystem::brighten"]);
        return Ok(());
    }
    let lines = Arc::default();
    tracing::subscriber::set_global_default(Lines(Arc::clone(&lines))).unwrap();
    let device = device();
    let mut pixels = device.upload(&[0; 5])?;
    brighten(&device, 5, &mut pixels)?;
    assert_eq!(pixels.to_vec()?, [9; 5]);
    let expected = r#"upload device="cpu" bytes=5
load kernel="ecosystem::brighten" device="cpu" target="cpu"
launch kernel="ecosystem::brighten" device="cpu" items=[5, 1, 1]
wait device="cpu"
download device="cpu" bytes=5
wait device="cpu"
"#;
    assert_eq!(*lines.lock().unwrap(), expected);
    Ok(())
}
