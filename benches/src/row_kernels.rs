//! The kernels that work on the rows of a square matrix, as a language model's do.

use warpway::{Buffer, Device, Grid, GroupSlot, Tile, group_id, kernel, local_index, subgroup};

use crate::kernels::Outcome;

pub const LANES: usize = subgroup::SIZE;
pub const EPSILON: f32 = 1e-5;

/// With 16 running sums, as people write it for a CPU.
#[inline]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0f32; 16];
    for (a, b) in a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0) {
        for i in 0..16 {
            sums[i] += a[i] * b[i];
        }
    }
    sums.iter().sum()
}

/// A matrix times a vector, with an item for each row.
pub fn row_dot(
    device: &Device,
    n: usize,
    ins: &[Buffer<f32>],
    outs: &mut [Buffer<f32>],
) -> Outcome {
    device.tabulate(&mut outs[0], (&ins[0], &ins[1]), move |y, (matrix, vector)| {
        dot(&matrix[y * n..][..n], vector)
    })
}

/// A subgroup for each row.
fn rows(n: usize) -> Grid {
    Grid::groups([1, n], [LANES, 1])
}

/// The columns that this lane has of its row.
fn own_columns(n: usize) -> impl Iterator<Item = usize> {
    (local_index()..n).step_by(LANES)
}

#[kernel(group = [LANES, 1])]
fn row_product(matrix: &[f32], vector: &[f32], mut out: GroupSlot<f32>) {
    let (row, mut sum) = (&matrix[group_id()[1] * vector.len()..][..vector.len()], 0.0);
    for x in own_columns(row.len()) {
        sum += row[x] * vector[x];
    }
    out.set(subgroup::reduce(sum, |a, b| a + b));
}

pub fn matvec(device: &Device, n: usize, ins: &[Buffer<f32>], outs: &mut [Buffer<f32>]) -> Outcome {
    row_product(device, rows(n), &ins[0], &ins[1], outs[0].per_group())
}

/// The output is taken as a matrix of 32 columns, in which a lane's elements of a row are one upright tile.
#[kernel(group = [LANES, 1])]
fn row_softmax(matrix: &[f32], mut out: Tile<f32>, n: usize) {
    let row = &matrix[group_id()[1] * n..][..n];
    let most = subgroup::reduce(own_columns(n).map(|x| row[x]).fold(f32::MIN, f32::max), f32::max);
    let sum = own_columns(n).fold(0.0, |sum, x| sum + (row[x] - most).exp());
    let scale = 1.0 / subgroup::reduce(sum, |a, b| a + b);
    for (k, x) in own_columns(n).enumerate() {
        out.set([0, k], (row[x] - most).exp() * scale);
    }
}

pub fn softmax(
    device: &Device,
    n: usize,
    ins: &[Buffer<f32>],
    outs: &mut [Buffer<f32>],
) -> Outcome {
    row_softmax(device, rows(n), &ins[0], outs[0].tiles(LANES, [1, n / LANES]), n)
}

#[kernel(group = [LANES, 1])]
fn row_norm(matrix: &[f32], gains: &[f32], biases: &[f32], mut out: Tile<f32>) {
    let n = gains.len();
    let row = &matrix[group_id()[1] * n..][..n];
    let mean_of = |own: f32| subgroup::reduce(own, |a, b| a + b) / n as f32;
    let mean = mean_of(own_columns(n).fold(0.0, |sum, x| sum + row[x]));
    let variance =
        mean_of(own_columns(n).fold(0.0, |sum, x| sum + (row[x] - mean) * (row[x] - mean)));
    let scale = 1.0 / (variance + EPSILON).sqrt();
    for (k, x) in own_columns(n).enumerate() {
        out.set([0, k], (row[x] - mean) * scale * gains[x] + biases[x]);
    }
}

pub fn layer_norm(
    device: &Device,
    n: usize,
    ins: &[Buffer<f32>],
    outs: &mut [Buffer<f32>],
) -> Outcome {
    row_norm(device, rows(n), &ins[0], &ins[1], &ins[2], outs[0].tiles(LANES, [1, n / LANES]))
}
