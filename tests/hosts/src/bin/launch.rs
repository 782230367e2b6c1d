//! What the tests of the drivers need of `warpway run`, for an image that was compiled elsewhere:
//! `launch IMAGE --device NAME --grid ITEMS [--group ITEMS] [--print K] [-- ARGUMENT..]`. A printed buffer has `u64`s.

use std::process::ExitCode;

use warpway::raw::{Argument, Image, Program};
use warpway::{Buffer, Error, Grid};

enum Value {
    Bytes(Vec<u8>),
    Buffer(Buffer<u8>),
}

fn launch(words: &[String]) -> Result<(), Error> {
    let option = |name: &str| words.iter().skip_while(|it| *it != name).nth(1).map(String::as_str);
    let extent = |text: &str| {
        let mut numbers = text.split('x').map(|it| it.parse::<usize>().unwrap());
        [(); 3].map(|()| numbers.next().unwrap_or(1))
    };
    let device = warpway::raw::open_device(option("--device"))?;
    let value = |word: &String| {
        let (ty, text) = word.trim_end_matches(']').split_once([':', '[']).unwrap();
        let size = ty[1..].parse::<usize>().unwrap() / 8;
        Ok(match ty {
            _ if word.ends_with(']') => {
                Value::Buffer(device.zeros(size * text.parse::<usize>().unwrap())?)
            }
            "f32" => Value::Bytes(text.parse::<f32>().unwrap().to_le_bytes().into()),
            "f64" => Value::Bytes(text.parse::<f64>().unwrap().to_le_bytes().into()),
            _ => Value::Bytes(text.parse::<u128>().unwrap().to_le_bytes()[..size].into()),
        })
    };
    let values = words.iter().skip_while(|it| *it != "--").skip(1).map(value);
    let values: Vec<_> = values.collect::<Result<_, Error>>()?;
    let arguments = Vec::from_iter(values.iter().map(|value| match value {
        Value::Bytes(bytes) => Argument::bytes_of(&bytes[..]),
        Value::Buffer(buffer) => Argument::buffer(buffer),
    }));
    let grid = Grid::items(extent(option("--grid").unwrap()));
    let grid = option("--group").map_or(grid, |size| grid.in_groups_of(extent(size)));
    let image = Image::from_bytes(&std::fs::read(&words[0]).unwrap()).unwrap();
    // SAFETY: the device is a mock, which runs no kernel.
    unsafe { Program::load(&device, image)?.launch(grid, &arguments)? };
    device.synchronize()?;
    if let Some(Value::Buffer(buffer)) =
        option("--print").map(|at| &values[at.parse::<usize>().unwrap()])
    {
        buffer
            .to_vec()?
            .as_chunks()
            .0
            .iter()
            .for_each(|&word| println!("{}", u64::from_le_bytes(word)));
    }
    Ok(())
}

fn main() -> ExitCode {
    let words = Vec::from_iter(std::env::args().skip(1));
    let outcome = match &words[..] {
        [kind] => queues::use_queues_and_pools(kind),
        _ => launch(&words),
    };
    outcome
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// With only the name of a kind of GPU, this runs.
#[path = "../../../../crates/warpway-cli/tests/gpu/queues.rs"]
mod queues;
