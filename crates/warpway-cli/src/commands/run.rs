//! `warpway run`.

mod npy;
mod printed;
mod values;

use std::path::PathBuf;

use values::{Kind, Number, Value};
use warpway::raw::{Argument, Image, Program};
use warpway::{Buffer, Grid};

use super::input;
use super::kernel::Kernel;
use crate::failure::{Failure, Result};

pub(super) const EXAMPLES: &str = "\
Examples:
  warpway run scale.bc --kernel scale --grid 1024 --print 0 -- 'f32[1024]' xs.npy f32:2
  warpway run tiles.spv --kernel sum --grid 64x64 --group 8x8 --device opencl -- xs.npy local:256";

/// A kernel that leaves its buffers, or divides by zero, stops the CPU device with a signal.
const CRASH: &str =
    "error: the kernel faulted: it used an invalid address, or an undefined operation\n";

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    kernel: Kernel,
    /// The work items, as N, XxY or XxYxZ
    #[arg(long, value_name = "ITEMS", value_parser = extent)]
    grid: [usize; 3],
    /// The items of each group, which must divide the grid [default: chosen by the device]
    #[arg(long, value_name = "ITEMS", value_parser = extent)]
    group: Option<[usize; 3]>,
    /// The size of the block that `warpway_shared_dynamic` gives each group
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: usize,
    /// Such as `cpu`, `cuda[:N]`, `hip[:N]`, `vulkan[:NAME]`, `opencl[:NAME]` or `emulate:TARGET` [default: WARPWAY_DEVICE, else the best GPU, else the CPU]
    #[arg(long)]
    device: Option<String>,
    /// Print buffer argument K (from 0) afterwards, one value a line; may be repeated
    #[arg(long, value_name = "K")]
    print: Vec<usize>,
    /// On an emulated GPU, show the sectors that the kernel's warps touch, and their bank conflicts
    #[arg(long)]
    traffic: bool,
    /// Each a scalar (u32:7), a vector (f32:1,2), a zeroed buffer (u64[256]), a .npy file (`-` is standard input), or
    /// the bytes behind a `local` pointer of OpenCL's (local:1024)
    #[arg(last = true, value_name = "ARG")]
    arguments: Vec<PathBuf>,
}

fn extent(text: &str) -> std::result::Result<[usize; 3], String> {
    let numbers: Vec<_> = text.split(['x', ',']).map(|part| part.trim().parse().ok()).collect();
    match numbers[..] {
        [Some(x)] => Ok([x, 1, 1]),
        [Some(x), Some(y)] => Ok([x, y, 1]),
        [Some(x), Some(y), Some(z)] => Ok([x, y, z]),
        _ => Err("expected one to three whole numbers, such as 1024 or 32x32".into()),
    }
}

enum Placed {
    Scalar(Number, Vec<u8>),
    Buffer(Number, Buffer<u8>),
}

pub(super) fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { kernel, arguments: words, .. } = arguments;
    input::check_one_is_standard(kernel.inputs.iter().chain(words).map(PathBuf::as_path))?;
    let values = words.iter().map(|word| Value::of(word)).collect::<Result<Vec<_>>>()?;
    let is_buffer =
        |&at: &usize| matches!(values.get(at), Some(Value::Zeros(..) | Value::Array(..)));
    if let Some(index) = arguments.print.iter().find(|at| !is_buffer(at)) {
        return Err(Failure::usage(format!(
            "--print {index}: argument {index} is not a buffer (they count from 0)"
        )));
    }
    let device = warpway::raw::open_device(arguments.device.as_deref())?;
    let compiled = kernel.compile(&kernel.job(&warpway::raw::target_of(&device))?)?;
    let image = Image::from_bytes(&compiled.image)
        .map_err(|it| warpway_compiler::Error::Internal(it.to_string()))?;

    let shared = arguments.shared.max(room_for_locals(&values));
    let place = |value| -> Result<Placed> {
        Ok(match value {
            Value::Scalar(number, bytes) => Placed::Scalar(number, bytes),
            Value::Local(size) => {
                Placed::Scalar(Number { kind: Kind::Unsigned, size: 8 }, size.to_le_bytes().into())
            }
            Value::Zeros(number, count) => {
                Placed::Buffer(number, device.zeros(count.saturating_mul(number.size))?)
            }
            Value::Array(number, bytes) => Placed::Buffer(number, device.upload(&bytes)?),
        })
    };
    let placed = values.into_iter().map(place).collect::<Result<Vec<_>>>()?;
    let passed: Vec<_> = placed.iter().map(pass).collect();
    let grid = Grid::items(arguments.grid);
    let grid = arguments.group.map_or(grid, |size| grid.in_groups_of(size));
    let grid = grid.with_shared_bytes(shared);
    let launch = || {
        // SAFETY: the image is fresh from the compiler. A kernel from a file is as unchecked as any
        // C program that the user runs, and this process holds nothing else of theirs.
        unsafe { Program::load(&device, image)?.launch(grid, &passed)? };
        device.synchronize()
    };
    let mut traffic = Vec::new();
    printed::pass_on(|| {
        Ok(warpway_system::tools::reporting_crashes(CRASH, 3, || match arguments.traffic {
            true => device.count_traffic(launch).map(|counted| traffic = counted.1),
            false => launch(),
        })?)
    })?;
    traffic
        .iter()
        .filter(|it| it.requests + it.shared_requests > 0)
        .for_each(|launch| eprintln!("{launch}"));

    for &index in &arguments.print {
        if let Placed::Buffer(number, buffer) = &placed[index] {
            let bytes = buffer.to_vec()?;
            let mut values = bytes.chunks(number.size).map(|bytes| number.show(bytes));
            crate::stdout::print_with(|out| values.try_for_each(|value| writeln!(out, "{value}")))?;
        }
    }
    Ok(())
}

/// The kernel lays these blocks out one after the other, and may align each for the widest vector.
fn room_for_locals(values: &[Value]) -> usize {
    const WIDEST: usize = 128;
    let room = |value: &Value| match value {
        Value::Local(size) => size.saturating_add(WIDEST - 1),
        _ => 0,
    };
    values.iter().map(room).fold(0, usize::saturating_add)
}

fn pass(placed: &Placed) -> Argument<'_> {
    match placed {
        Placed::Buffer(_, buffer) => Argument::buffer(buffer),
        Placed::Scalar(number, bytes) => number.argument(bytes),
    }
}
