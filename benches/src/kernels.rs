//! Kernels in safe Rust with every check on. `row_kernels.rs` and `matrix_kernels.rs` have more, and `peers` the same in
//! C and in ISPC.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use warpway::{
    Buffer, Device, Error, Grid, Group, GroupSlot, Shared, Slot, barrier, global_id, group_id,
    kernel, local_id,
};

pub type Outcome = Result<(), Error>;

pub const GROUP: usize = 256;
/// The elements of one item in a reduction, a scan or a histogram, and those of one group.
pub const EACH: usize = 16;
pub const BLOCK: usize = GROUP * EACH;
pub const TILE: usize = 16;
pub const SLOPE: f32 = 2.1;

pub fn saxpy(device: &Device, _: usize, ins: &[Buffer<f32>], outs: &mut [Buffer<f32>]) -> Outcome {
    let a = SLOPE;
    device.tabulate(&mut outs[0], (&ins[0], &ins[1]), move |i, (xs, ys)| a * xs[i] + ys[i])
}

#[kernel(group = [GROUP])]
fn block_sums(
    group: &mut Group,
    values: &[u32],
    mut total: GroupSlot<u32>,
    mut sums: Shared<[u32; GROUP]>,
) {
    let (me, start) = (local_id()[0], group_id()[0] * BLOCK);
    let own = (0..EACH)
        .filter_map(|k| values.get(start + k * GROUP + me))
        .fold(0u32, |sum, &it| sum.wrapping_add(it));
    group.write(|writing| *sums.slot(writing) = own);
    let mut distance = GROUP / 2;
    while distance > 0 {
        let other = if me < distance { sums.read(group)[me + distance] } else { 0 };
        group.write(|writing| *sums.slot(writing) = sums.slot(writing).wrapping_add(other));
        distance /= 2;
    }
    total.set(sums.read(group)[0]);
}

fn blocks(elements: usize) -> Grid {
    Grid::groups([elements.div_ceil(BLOCK)], [GROUP])
}

/// The outputs are the sum, and that of each block.
pub fn reduction(
    device: &Device,
    n: usize,
    ins: &[Buffer<u32>],
    outs: &mut [Buffer<u32>],
) -> Outcome {
    let [sum, totals] = outs else { unreachable!() };
    block_sums(device, blocks(n), &ins[0], totals.per_group())?;
    block_sums(device, blocks(totals.len()), &*totals, sum.per_group())
}

#[kernel(group = [GROUP])]
fn block_scan(
    group: &mut Group,
    values: &[u32],
    before: &[u32],
    out: &mut [u32],
    mut sums: Shared<[u32; GROUP]>,
) {
    let (me, start) = (local_id()[0], global_id()[0] * EACH);
    let own = &values[start.min(values.len())..][..out.len()];
    let total = own.iter().fold(0u32, |sum, &it| sum.wrapping_add(it));
    group.write(|writing| *sums.slot(writing) = total);
    let mut distance = 1;
    while distance < GROUP {
        let other = if me >= distance { sums.read(group)[me - distance] } else { 0 };
        group.write(|writing| *sums.slot(writing) = sums.slot(writing).wrapping_add(other));
        distance *= 2;
    }
    let earlier = group_id()[0].checked_sub(1).map_or(0, |block| before[block]);
    let mut sum = sums.read(group)[me].wrapping_sub(total).wrapping_add(earlier);
    for (out, &value) in out.iter_mut().zip(own) {
        sum = sum.wrapping_add(value);
        *out = sum;
    }
}

/// The outputs are the running sums, the sum of each block, and the running sums of those.
pub fn scan(device: &Device, n: usize, ins: &[Buffer<u32>], outs: &mut [Buffer<u32>]) -> Outcome {
    let [out, totals, ends] = outs else { unreachable!() };
    block_sums(device, blocks(n), &ins[0], totals.per_group())?;
    block_scan(device, blocks(totals.len()), &*totals, &*totals, ends.chunks(EACH))?;
    block_scan(device, blocks(n), &ins[0], &*ends, out.chunks(EACH))
}

#[kernel(group = [GROUP])]
fn count_bytes(group: &Group, values: &[u32], bins: &[AtomicU32], own: Shared<[AtomicU32; GROUP]>) {
    let (me, start, own) = (local_id()[0], group_id()[0] * BLOCK, own.read(group));
    for value in (0..EACH).filter_map(|k| values.get(start + k * GROUP + me)) {
        own[(value >> 24) as usize].fetch_add(1, Relaxed);
    }
    barrier();
    bins[me].fetch_add(own[me].load(Relaxed), Relaxed);
}

pub fn histogram(
    device: &Device,
    n: usize,
    ins: &[Buffer<u32>],
    outs: &mut [Buffer<u32>],
) -> Outcome {
    count_bytes(device, blocks(n), &ins[0], outs[0].atomic())
}

#[inline]
pub fn smoothed(grid: &[f32], n: usize, [x, y]: [usize; 2]) -> f32 {
    let at = y * n + x;
    if x == 0 || y == 0 || x == n - 1 || y == n - 1 {
        return grid[at];
    }
    0.2 * (grid[at] + grid[at - 1] + grid[at + 1] + grid[at - n] + grid[at + n])
}

pub fn stencil(
    device: &Device,
    n: usize,
    ins: &[Buffer<f32>],
    outs: &mut [Buffer<f32>],
) -> Outcome {
    device.tabulate_2d(&mut outs[0], [n, n], &ins[0], move |at, grid| smoothed(grid, n, at))
}

/// A step of the heat equation in a cube, whose rows are counted through its planes.
#[inline]
pub fn heated(grid: &[f32], n: usize, [x, row]: [usize; 2]) -> f32 {
    let (y, z, at) = (row % n, row / n, row * n + x);
    if x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1 {
        return grid[at];
    }
    0.4 * grid[at]
        + 0.1
            * (grid[at - 1]
                + grid[at + 1]
                + grid[at - n]
                + grid[at + n]
                + grid[at - n * n]
                + grid[at + n * n])
}

pub fn heat(device: &Device, n: usize, ins: &[Buffer<f32>], outs: &mut [Buffer<f32>]) -> Outcome {
    device.tabulate_2d(&mut outs[0], [n, n * n], &ins[0], move |at, grid| heated(grid, n, at))
}

/// A row of a sparse matrix times a vector. A benchmark's buffers have one type, so floats come as their bits.
#[inline]
pub fn sparse_dot([starts, columns, values, vector]: [&[u32]; 4], y: usize) -> u32 {
    let product =
        |at: usize| f32::from_bits(values[at]) * f32::from_bits(vector[columns[at] as usize]);
    (starts[y] as usize..starts[y + 1] as usize).fold(0.0, |sum, at| sum + product(at)).to_bits()
}

pub fn sparse_product(
    device: &Device,
    _: usize,
    ins: &[Buffer<u32>],
    outs: &mut [Buffer<u32>],
) -> Outcome {
    device.tabulate(&mut outs[0], [&ins[0], &ins[1], &ins[2], &ins[3]], |y, all| sparse_dot(all, y))
}

/// The value of the greatest key up to `key`. A node has a key, two children and a value, and the root is nobody's child.
#[inline]
pub fn look_up(nodes: &[u32], key: u32) -> u32 {
    let (nodes, mut at, mut found) = (nodes.as_chunks::<4>().0, 0, 0);
    loop {
        let [own, left, right, value] = nodes[at as usize];
        (at, found) = if key < own { (left, found) } else { (right, value) };
        if at == 0 {
            return found;
        }
    }
}

pub fn tree_search(
    device: &Device,
    _: usize,
    ins: &[Buffer<u32>],
    outs: &mut [Buffer<u32>],
) -> Outcome {
    device.tabulate(&mut outs[0], (&ins[0], &ins[1]), |i, (nodes, keys)| look_up(nodes, keys[i]))
}

#[kernel(group = [TILE, TILE])]
fn multiply(
    group: &mut Group,
    a: &[f32],
    b: &[f32],
    mut c: Slot<f32>,
    n: usize,
    mut left: Shared<[f32; TILE * TILE]>,
    mut right: Shared<[f32; TILE * TILE]>,
) {
    let ([column, row, _], [x, y, _]) = (global_id(), local_id());
    let mut sum = 0.0;
    for tile in 0..n / TILE {
        group.write(|writing| {
            *left.slot(writing) = a[row * n + tile * TILE + x];
            *right.slot(writing) = b[(tile * TILE + y) * n + column];
        });
        let (left, right) = (left.read(group), right.read(group));
        for k in 0..TILE {
            sum += left[y * TILE + k] * right[k * TILE + x];
        }
    }
    c.set(sum);
}

pub fn matmul(device: &Device, n: usize, ins: &[Buffer<f32>], outs: &mut [Buffer<f32>]) -> Outcome {
    multiply(device, Grid::groups([n / TILE; 2], [TILE; 2]), &ins[0], &ins[1], outs[0].rows(n), n)
}

/// A body is a position and a mass.
pub fn pull(bodies: &[[f32; 4]], i: usize) -> [f32; 4] {
    let ([x, y, z, _], mut sum) = (bodies[i], [0.0; 4]);
    for other in bodies {
        let (dx, dy, dz) = (other[0] - x, other[1] - y, other[2] - z);
        let square = dx * dx + dy * dy + dz * dz + 0.01;
        let scale = other[3] / (square * square.sqrt());
        sum = [sum[0] + dx * scale, sum[1] + dy * scale, sum[2] + dz * scale, 0.0];
    }
    sum
}

pub fn nbody(
    device: &Device,
    _: usize,
    ins: &[Buffer<[f32; 4]>],
    outs: &mut [Buffer<[f32; 4]>],
) -> Outcome {
    device.tabulate(&mut outs[0], &ins[0], |i, bodies| pull(bodies, i))
}

pub fn escape_time(x: usize, y: usize, step: f32) -> u32 {
    let (real, imaginary) = (x as u32 as f32 * step - 2.0, y as u32 as f32 * step - 1.25);
    let (mut a, mut b, mut count) = (0.0f32, 0.0f32, 0);
    while count < 256 && a * a + b * b <= 4.0 {
        (a, b, count) = (a * a - b * b + real, 2.0 * a * b + imaginary, count + 1);
    }
    count
}

pub fn mandelbrot(
    device: &Device,
    n: usize,
    _: &[Buffer<u32>],
    outs: &mut [Buffer<u32>],
) -> Outcome {
    let step = 2.5 / n as f32;
    device.tabulate_2d(&mut outs[0], [n, n], (), move |[x, y], ()| escape_time(x, y, step))
}

fn normal_below(d: f32) -> f32 {
    let k = 1.0 / (1.0 + 0.231_641_9 * d.abs());
    let series = 0.319_381_53
        + k * (-0.356_563_78 + k * (1.781_477_9 + k * (-1.821_255_9 + k * 1.330_274_5)));
    let tail = 0.398_942_3 * (-0.5 * d * d).exp() * k * series;
    if d > 0.0 { 1.0 - tail } else { tail }
}

pub fn call_price(spot: f32, strike: f32, years: f32) -> f32 {
    let (rate, volatility) = (0.02, 0.3);
    let spread = volatility * years.sqrt();
    let d = ((spot / strike).ln() + (rate + 0.5 * volatility * volatility) * years) / spread;
    spot * normal_below(d) - strike * (-rate * years).exp() * normal_below(d - spread)
}

pub fn black_scholes(
    device: &Device,
    _: usize,
    ins: &[Buffer<f32>],
    outs: &mut [Buffer<f32>],
) -> Outcome {
    device.tabulate(&mut outs[0], (&ins[0], &ins[1], &ins[2]), |i, (spots, strikes, years)| {
        call_price(spots[i], strikes[i], years[i])
    })
}

const ROUNDS: [u32; 64] = [
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
];

/// The SHA-256 of a message of 32 bytes, both as big-endian words.
pub fn digest(message: [u32; 8]) -> [u32; 8] {
    const START: [u32; 8] = [
        0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab,
        0x5be0cd19,
    ];
    let mut w = [0u32; 64];
    w[..8].copy_from_slice(&message);
    (w[8], w[15]) = (1 << 31, 256);
    for t in 16..64 {
        let s0 = w[t - 15].rotate_right(7) ^ w[t - 15].rotate_right(18) ^ w[t - 15] >> 3;
        let s1 = w[t - 2].rotate_right(17) ^ w[t - 2].rotate_right(19) ^ w[t - 2] >> 10;
        w[t] = w[t - 16].wrapping_add(s0).wrapping_add(w[t - 7]).wrapping_add(s1);
    }
    let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = START;
    for t in 0..64 {
        let s1 = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
        let t1 = h
            .wrapping_add(s1)
            .wrapping_add(e & f ^ !e & g)
            .wrapping_add(ROUNDS[t])
            .wrapping_add(w[t]);
        let s0 = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
        let t2 = s0.wrapping_add(a & b ^ a & c ^ b & c);
        (h, g, f, e, d, c, b, a) = (g, f, e, d.wrapping_add(t1), c, b, a, t1.wrapping_add(t2));
    }
    let state = [a, b, c, d, e, f, g, h];
    std::array::from_fn(|at| START[at].wrapping_add(state[at]))
}

pub fn sha256(
    device: &Device,
    _: usize,
    ins: &[Buffer<[u32; 8]>],
    outs: &mut [Buffer<[u32; 8]>],
) -> Outcome {
    device.tabulate(&mut outs[0], &ins[0], |i, messages| digest(messages[i]))
}

/// For the time of a launch itself.
pub fn nothing(device: &Device, _: usize, _: &[Buffer<u32>], outs: &mut [Buffer<u32>]) -> Outcome {
    device.update(&mut outs[0], (), |_, _, ()| {})
}

#[test]
fn the_digest_of_32_zero_bytes_is_the_known_one() {
    assert_eq!(digest([0; 8])[..2], [0x66687aad, 0xf862bd77]);
}
