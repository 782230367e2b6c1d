//! Inputs that are made of others, the parts of buffers, and output at any place.

use kernels::{device, fault_of};
use warpway::prelude::*;
use warpway::{Buffer, Error, Input, Scatter, Slice, Slot, Tile, global_id, kernel, subgroup};

type Outcome = Result<(), Error>;

#[derive(Input)]
struct Sparse<T: warpway::Element> {
    starts: Buffer<u32>,
    values: Buffer<T>,
    scale: (u8, f64),
}

#[derive(Input)]
struct Layer<'a> {
    matrix: Sparse<f32>,
    bias: Option<Buffer<f32>>,
    part: Slice<'a, f32>,
    pair: [Buffer<f32>; 2],
    rest: Vec<Buffer<f32>>,
}

#[test]
fn a_struct_of_buffers_is_an_input() -> Outcome {
    let device = device();
    let [values, first, second, last] =
        [[1.0, 2.0, 3.0], [10.0; 3], [20.0; 3], [100.0; 3]].map(|it| device.upload(&it));
    let (matrix, other) = (
        Sparse { starts: device.upload(&[0, 1, 3])?, values: values?, scale: (2, 0.5) },
        device.upload(&[7.0, 0.25])?,
    );
    let mut layer = Layer {
        matrix,
        bias: None,
        part: other.slice(1..)?,
        pair: [first?, second?],
        rest: vec![device.zeros(0)?, last?],
    };
    let mut out = device.zeros(2)?;
    for expected in [[131.25, 135.25], [1131.25, 2135.25]] {
        device.tabulate(&mut out, &layer, |i, LayerView { matrix, bias, part, pair, rest }| {
            let row = &matrix.values[matrix.starts[i] as usize..matrix.starts[i + 1] as usize];
            let product =
                row.iter().sum::<f32>() * f32::from(matrix.scale.0) * matrix.scale.1 as f32;
            product
                + bias.map_or(0.0, |it| it[i])
                + part[0]
                + pair[0][i]
                + pair[1][i]
                + rest[1][i + rest[0].len()]
        })?;
        assert_eq!(out.to_vec()?, expected);
        layer.bias = Some(device.upload(&[1000.0, 2000.0])?);
    }
    Ok(())
}

#[test]
fn lists_arrays_and_options_are_inputs() -> Outcome {
    let device = device();
    let (columns, mut out) =
        (vec![device.upload(&[1u32, 2])?, device.upload(&[10, 20])?], device.zeros(2)?);
    for (extra, expected) in [(None, [21, 42]), (Some(&columns[0]), [22, 44])] {
        device.tabulate(
            &mut out,
            (&columns[..], [&columns[1]], extra),
            |i, (all, [last], extra)| {
                all.iter().map(|column| column[i]).sum::<u32>()
                    + last[i]
                    + extra.map_or(0, |it| it[i])
            },
        )?;
        assert_eq!(out.to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn the_parts_of_a_buffer_are_written_apart() -> Outcome {
    let device = device();
    let mut values = device.filled(8, 1u32)?;
    let original = values.clone();
    let (mut left, mut right) = values.split_at_mut(4)?;
    right.slice_mut(1..)?.fill(5)?;
    device.tabulate(
        &mut device.zeros(2)?,
        (left.chunks(2), right.atomic()),
        |i, (chunk, counts)| {
            chunk[1] = 7 + i as u32;
            counts[0].fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        },
    )?;
    let mut seen = [0; 8];
    values.read(&mut seen)?;
    assert_eq!((seen, original.to_vec()?), ([1, 7, 1, 8, 3, 5, 5, 5], vec![1; 8]));
    assert!(values.read(&mut [0; 7]).is_err() && values.split_at_mut(9).is_err());
    assert_ne!(values.device_ptr(), original.device_ptr());
    Ok(())
}

#[test]
fn two_outputs_are_written_by_one_loop() -> Outcome {
    let device = device();
    let (mut a, mut b) = (device.zeros::<u8>(3)?, device.zeros::<f32>(3)?);
    a.par_iter_mut()
        .zip(&mut b)
        .enumerate()
        .for_each(|(i, (a, b))| (*a, *b) = (i as u8, -(i as f32)));
    b.par_sort_by(f32::total_cmp);
    assert_eq!((a.to_vec()?, b.to_vec()?), (vec![0, 1, 2], vec![-2.0, -1.0, 0.0]));
    Ok(())
}

#[kernel]
fn place(indices: &[u32], out: Scatter<(u8, u64)>) {
    let [i, ..] = global_id();
    out.set(indices[i] as usize, (i as u8, 1 << i));
}

#[test]
fn a_scatter_checks_its_indices() -> Outcome {
    let device = device();
    let mut out = device.zeros(40)?;
    place(&device, 3, &device.upload(&[39, 0, 32])?, out.scatter())?;
    let written = Vec::from_iter(out.to_vec()?.into_iter().enumerate().filter(|(_, it)| it.1 != 0));
    assert_eq!(written, [(0, (1, 2)), (32, (2, 4)), (39, (0, 1))]);
    for (indices, message) in [
        ([7, 7], "element 7 is written twice"),
        ([1, 40], "index out of bounds: the len is 40 but the index is 40"),
    ] {
        let launch = place(&device, 2, &device.upload(&indices)?, out.scatter());
        assert_eq!(fault_of(&device, launch).unwrap().message, message);
    }
    Ok(())
}

#[kernel]
fn paint(mut tile: Tile<usize>) {
    let [across, down, layer] = global_id();
    for (x, y) in (0..4).flat_map(|x| (0..4).map(move |y| (x, y))) {
        tile.set([x, y], 1 + across + 10 * down + 100 * layer);
    }
}

#[test]
fn tiles_cover_a_matrix_once() -> Outcome {
    let device = device();
    let mut matrix = device.zeros(7 * 5)?;
    paint(&device, [4, 4, 2], matrix.tiles(7, [3, 2]))?;
    assert_eq!(
        matrix.to_vec()?,
        Vec::from_iter((0..35).map(|at| 1 + at % 7 / 3 + 10 * (at / 7 / 2)))
    );
    assert!(matches!(paint(&device, 1, matrix.tiles(6, [1, 1])), Err(Error::Invalid(_))));
    Ok(())
}

#[kernel(group = [40])]
fn digits(mut out: Slot<(u32, u32)>) {
    // Joining numbers in base 3 does not commute.
    let join = |(a, m): (u32, u32), (b, n): (u32, u32)| {
        (a.wrapping_mul(n).wrapping_add(b), m.wrapping_mul(n))
    };
    out.set(subgroup::scan((global_id()[0] as u32 % 3, 3), join));
}

#[test]
fn a_subgroup_scans_in_order() -> Outcome {
    let device = device();
    let mut out = device.zeros(40)?;
    digits(&device, 40, &mut out)?;
    let number = |last: u32| {
        (last & !31..=last).fold(0u32, |high, at| high.wrapping_mul(3).wrapping_add(at % 3))
    };
    assert_eq!(
        Vec::from_iter(out.to_vec()?.into_iter().map(|it| it.0)),
        Vec::from_iter((0..40).map(number))
    );
    Ok(())
}
