//! The peers with rayon. Each gives the same results as its kernel, in the order that suits a CPU.

use rayon::prelude::*;

use crate::kernels::{BLOCK, SLOPE, call_price, digest, escape_time, pull};

pub fn saxpy(_: usize, ins: &[Vec<f32>], outs: &mut [Vec<f32>]) {
    (&mut outs[0], &ins[0], &ins[1]).into_par_iter().for_each(|(out, x, y)| *out = SLOPE * x + y);
}

fn sum(values: &[u32]) -> u32 {
    values.iter().fold(0, |sum, &it| sum.wrapping_add(it))
}

pub fn reduction(_: usize, ins: &[Vec<u32>], outs: &mut [Vec<u32>]) {
    outs[0][0] = ins[0].par_chunks(BLOCK).map(sum).reduce(|| 0, u32::wrapping_add);
}

fn run_on(mut total: u32, values: &[u32], out: &mut [u32]) {
    for (out, &value) in out.iter_mut().zip(values) {
        total = total.wrapping_add(value);
        *out = total;
    }
}

pub fn scan(_: usize, ins: &[Vec<u32>], outs: &mut [Vec<u32>]) {
    let [out, totals, ends] = outs else { unreachable!() };
    ins[0].par_chunks(BLOCK).map(sum).collect_into_vec(totals);
    run_on(0, totals, ends);
    let blocks = out.par_chunks_mut(BLOCK).zip(ins[0].par_chunks(BLOCK)).enumerate();
    blocks.for_each(|(at, (out, values))| run_on(ends[at].wrapping_sub(totals[at]), values, out));
}

pub fn histogram(_: usize, ins: &[Vec<u32>], outs: &mut [Vec<u32>]) {
    let count = |values: &[u32]| {
        let mut bins = [0; 256];
        values.iter().for_each(|value| bins[(value >> 24) as usize] += 1);
        bins
    };
    let add = |a: [u32; 256], b: [u32; 256]| std::array::from_fn(|bin| a[bin] + b[bin]);
    outs[0].copy_from_slice(&ins[0].par_chunks(BLOCK).map(count).reduce(|| [0; 256], add));
}

pub fn stencil(n: usize, ins: &[Vec<f32>], outs: &mut [Vec<f32>]) {
    outs[0].par_chunks_mut(n).enumerate().for_each(|(y, out)| {
        let row = |y: usize| &ins[0][y * n..][..n];
        if y == 0 || y == n - 1 {
            return out.copy_from_slice(row(y));
        }
        let (above, own, below, out) = (row(y - 1), row(y), row(y + 1), &mut out[..n]);
        (out[0], out[n - 1]) = (own[0], own[n - 1]);
        for x in 1..n - 1 {
            out[x] = 0.2 * (own[x] + own[x - 1] + own[x + 1] + above[x] + below[x]);
        }
    });
}

pub fn matmul(n: usize, ins: &[Vec<f32>], outs: &mut [Vec<f32>]) {
    outs[0].par_chunks_mut(n).zip(ins[0].par_chunks(n)).for_each(|(out, factors)| {
        out.fill(0.0);
        for (factor, row) in factors.iter().zip(ins[1].chunks(n)) {
            out.iter_mut().zip(row).for_each(|(out, value)| *out += factor * value);
        }
    });
}

pub fn nbody(_: usize, ins: &[Vec<[f32; 4]>], outs: &mut [Vec<[f32; 4]>]) {
    outs[0].par_iter_mut().enumerate().for_each(|(i, out)| *out = pull(&ins[0], i));
}

pub fn mandelbrot(n: usize, _: &[Vec<u32>], outs: &mut [Vec<u32>]) {
    outs[0].par_chunks_mut(n).enumerate().for_each(|(y, row)| {
        row.iter_mut().enumerate().for_each(|(x, out)| *out = escape_time(x, y, 2.5 / n as f32));
    });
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
