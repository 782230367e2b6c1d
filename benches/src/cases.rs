//! Each benchmark: its sizes, its data, and how every contender launches it.

use crate::kernels::{BLOCK, GROUP, TILE};
use crate::peers::Launch;
use crate::race::{Case, Race};
use crate::{Result, host, kernels};

/// Seeded words, different for each `stream`.
fn words(count: usize, stream: u64) -> impl Iterator<Item = u32> {
    (0..count as u64).map(move |at| {
        let mixed = (at + (stream << 40)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
    })
}

/// `buffers` lots of `count` floats from 1 to 2.
fn floats(buffers: u64, count: usize) -> Vec<Vec<f32>> {
    let float = |word: u32| f32::from_bits(0x3f80_0000 | word >> 9);
    (0..buffers).map(|stream| words(count, stream).map(float).collect()).collect()
}

fn line(kernel: &'static str, buffers: &'static [usize], n: usize) -> Vec<Launch> {
    vec![Launch { kernel, buffers, n, items: [n, 1], group: None }]
}

fn square(kernel: &'static str, buffers: &'static [usize], n: usize) -> Vec<Launch> {
    vec![Launch { kernel, buffers, n, items: [n, n], group: None }]
}

fn blocks(kernel: &'static str, buffers: &'static [usize], n: usize) -> Launch {
    Launch { kernel, buffers, n, items: [n.div_ceil(BLOCK) * GROUP, 1], group: Some([GROUP, 1]) }
}

/// The second size of each is ten times the work of the first.
pub fn run_all(race: &mut Race) -> Result {
    const STREAM: [usize; 2] = [1_600_000, 16_000_000];
    let one_buffer = |n| vec![words(n, 0).collect()];
    macro_rules! case {
        ($name:ident, $sizes:expr, $inputs:expr, $outputs:expr, $peer:expr $(, $tolerance:expr)?) => {
            race.run(Case {
                name: stringify!($name),
                sizes: &$sizes,
                inputs: $inputs,
                outputs: $outputs,
                ours: kernels::$name,
                rayon: host::$name,
                peer: $peer,
                tolerance: None $(.or(Some($tolerance)))?,
            })?
        };
    }
    case!(saxpy, STREAM, |n| floats(2, n), |n| vec![n], |n| line("saxpy", &[0, 1, 2], n));
    case!(reduction, STREAM, one_buffer, |n| vec![1, n.div_ceil(BLOCK)], |n| {
        vec![blocks("block_sums", &[0, 2], n), blocks("block_sums", &[2, 1], n.div_ceil(BLOCK))]
    });
    case!(scan, STREAM, one_buffer, |n| vec![n, n.div_ceil(BLOCK), n.div_ceil(BLOCK)], |n| {
        let middle = blocks("block_scan", &[2, 2, 3], n.div_ceil(BLOCK));
        vec![blocks("block_sums", &[0, 2], n), middle, blocks("block_scan", &[0, 3, 1], n)]
    });
    case!(histogram, STREAM, one_buffer, |_| vec![256], |n| vec![blocks(
        "count_bytes",
        &[0, 1],
        n
    )]);
    case!(stencil, [1264, 4000], |n| floats(1, n * n), |n| vec![n * n], |n| square(
        "stencil",
        &[0, 1],
        n
    ));
    case!(matmul, [320, 688], |n| floats(2, n * n), |n| vec![n * n], |n| {
        vec![Launch { group: Some([TILE; 2]), ..square("multiply", &[0, 1, 2], n)[0] }]
    });
    let bodies = |n| vec![floats(1, 4 * n)[0].as_chunks().0.to_vec()];
    case!(nbody, [1280, 4096], bodies, |n| vec![n], |n| line("nbody", &[0, 1], n));
    case!(mandelbrot, [256, 816], |_| vec![], |n| vec![n * n], |n| square("mandelbrot", &[0], n));
    // Every library has its own `exp` and `ln`.
    let options = |n| line("black_scholes", &[0, 1, 2, 3], n);
    case!(black_scholes, [400_000, 4_000_000], |n| floats(3, n), |n| vec![n], options, 1e-5);
    let messages = |n| vec![words(8 * n, 0).collect::<Vec<_>>().as_chunks().0.to_vec()];
    case!(sha256, [25_600, 256_000], messages, |n| vec![n], |n| line("sha256", &[0, 1], n));
    case!(nothing, [64], |_| vec![], |n| vec![n], |n| line("nothing", &[0], n));
    Ok(())
}
