//! The host's versions, whose results every contender must give. That of a closure is the same closure under rayon, and is
//! timed too. So is the product by `matrixmultiply`.

use rayon::prelude::*;

use crate::kernels::{
    SLOPE, call_price, digest, escape_time, heated, look_up, pull, smoothed, sparse_dot,
};
use crate::row_kernels::{EPSILON, dot};

fn tabulate<T: Send>(out: &mut [T], value: impl Fn(usize) -> T + Sync) {
    out.par_iter_mut().enumerate().for_each(|(i, out)| *out = value(i));
}

fn tabulate_2d<T: Send>(out: &mut [T], width: usize, value: impl Fn([usize; 2]) -> T + Sync) {
    out.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
        row.iter_mut().enumerate().for_each(|(x, out)| *out = value([x, y]));
    });
}

pub fn saxpy(_: usize, ins: &[Vec<f32>], outs: &mut [Vec<f32>]) {
    (&mut outs[0], &ins[0], &ins[1]).into_par_iter().for_each(|(out, x, y)| *out = SLOPE * x + y);
}

pub fn reduction(_: usize, ins: &[Vec<u32>], outs: &mut [Vec<u32>]) {
    outs[0][0] = ins[0].iter().copied().fold(0, u32::wrapping_add);
}

pub fn scan(_: usize, ins: &[Vec<u32>], outs: &mut [Vec<u32>]) {
    let mut total = 0u32;
    for (out, &value) in outs[0].iter_mut().zip(&ins[0]) {
        total = total.wrapping_add(value);
        *out = total;
    }
}

pub fn histogram(_: usize, ins: &[Vec<u32>], outs: &mut [Vec<u32>]) {
    ins[0].iter().for_each(|value| outs[0][(value >> 24) as usize] += 1);
}

pub fn stencil(n: usize, ins: &[Vec<f32>], outs: &mut [Vec<f32>]) {
    let grid = &ins[0][..];
    tabulate_2d(&mut outs[0], n, move |at| smoothed(grid, n, at));
}

pub fn heat(n: usize, ins: &[Vec<f32>], outs: &mut [Vec<f32>]) {
    let grid = &ins[0][..];
    tabulate_2d(&mut outs[0], n, move |at| heated(grid, n, at));
}

pub fn sparse_product(_: usize, ins: &[Vec<u32>], outs: &mut [Vec<u32>]) {
    let all = std::array::from_fn(|at| &ins[at][..]);
    tabulate(&mut outs[0], move |y| sparse_dot(all, y));
}

pub fn tree_search(_: usize, ins: &[Vec<u32>], outs: &mut [Vec<u32>]) {
    let (nodes, keys) = (&ins[0][..], &ins[1][..]);
    tabulate(&mut outs[0], move |i| look_up(nodes, keys[i]));
}

pub fn row_dot(n: usize, ins: &[Vec<f32>], outs: &mut [Vec<f32>]) {
    let (matrix, vector) = (&ins[0][..], &ins[1][..]);
    tabulate(&mut outs[0], move |y| dot(&matrix[y * n..][..n], vector));
}

/// `row` is given each row in doubles, and returns the function that makes its results from a column and a value.
fn by_rows<F: Fn(usize, f64) -> f64>(
    n: usize,
    matrix: &[f32],
    out: &mut [f32],
    row: impl Fn(&[f64]) -> F,
) {
    for (out, values) in out.chunks_mut(n).zip(matrix.chunks(n)) {
        let values = Vec::from_iter(values.iter().copied().map(f64::from));
        let result = row(&values);
        out.iter_mut().enumerate().for_each(|(x, out)| *out = result(x, values[x]) as f32);
    }
}

pub fn softmax(n: usize, ins: &[Vec<f32>], outs: &mut [Vec<f32>]) {
    by_rows(n, &ins[0], &mut outs[0], |row| {
        let sum: f64 = row.iter().map(|it| it.exp()).sum();
        move |_, value| value.exp() / sum
    });
}

pub fn layer_norm(n: usize, ins: &[Vec<f32>], outs: &mut [Vec<f32>]) {
    by_rows(n, &ins[0], &mut outs[0], |row| {
        let mean = row.iter().sum::<f64>() / n as f64;
        let variance = row.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / n as f64;
        let deviation = (variance + f64::from(EPSILON)).sqrt();
        move |x, value| (value - mean) / deviation * f64::from(ins[1][x]) + f64::from(ins[2][x])
    });
}

pub fn transpose(n: usize, ins: &[Vec<f32>], outs: &mut [Vec<f32>]) {
    tabulate_2d(&mut outs[0], n, |[x, y]| ins[0][x * n + y]);
}

/// Each core has its share of the rows.
pub fn product(n: usize, ins: &[Vec<f32>], outs: &mut [Vec<f32>]) {
    let (share, b, stride) =
        (n * n.div_ceil(rayon::current_num_threads()), &ins[1][..n * n], n as isize);
    outs[0].par_chunks_mut(share).zip_eq(ins[0][..n * n].par_chunks(share)).for_each(|(c, a)| {
        assert_eq!(a.len(), c.len());
        // SAFETY: `a` and `c` have that many rows of `n`, and `b` has `n` such rows.
        unsafe {
            matrixmultiply::sgemm(
                a.len() / n,
                n,
                n,
                1.0,
                a.as_ptr(),
                stride,
                1,
                b.as_ptr(),
                stride,
                1,
                0.0,
                c.as_mut_ptr(),
                stride,
                1,
            );
        }
    });
}

pub fn nbody(_: usize, ins: &[Vec<[f32; 4]>], outs: &mut [Vec<[f32; 4]>]) {
    tabulate(&mut outs[0], |i| pull(&ins[0], i));
}

pub fn mandelbrot(n: usize, _: &[Vec<u32>], outs: &mut [Vec<u32>]) {
    tabulate_2d(&mut outs[0], n, |[x, y]| escape_time(x, y, 2.5 / n as f32));
}

pub fn black_scholes(_: usize, ins: &[Vec<f32>], outs: &mut [Vec<f32>]) {
    let all = (&mut outs[0], &ins[0], &ins[1], &ins[2]).into_par_iter();
    all.for_each(|(out, &spot, &strike, &years)| *out = call_price(spot, strike, years));
}

pub fn sha256(_: usize, ins: &[Vec<[u32; 8]>], outs: &mut [Vec<[u32; 8]>]) {
    outs[0].par_iter_mut().zip(&ins[0]).for_each(|(out, &message)| *out = digest(message));
}

pub fn nothing(_: usize, _: &[Vec<u32>], outs: &mut [Vec<u32>]) {
    outs[0].par_iter_mut().for_each(|_| {});
}
