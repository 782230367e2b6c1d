//! Each benchmark: its sizes, its data, and how every contender launches it.

use crate::kernels::{BLOCK, GROUP, TILE};
use crate::matrix_kernels::{self, OWN};
use crate::peers::Launch;
use crate::race::{Case, Race};
use crate::row_kernels::{self, LANES};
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

/// A group for each row of a square matrix.
fn rows(kernel: &'static str, buffers: &'static [usize], n: usize) -> Vec<Launch> {
    vec![Launch { kernel, buffers, n, items: [LANES, n], group: Some([LANES, 1]) }]
}

/// A square of `side` items a side, in square groups.
fn tiles(kernel: &'static str, buffers: &'static [usize], n: usize, side: usize) -> Vec<Launch> {
    vec![Launch { kernel, buffers, n, items: [side; 2], group: Some([TILE; 2]) }]
}

/// Buffers of these lengths, with whole numbers below 16. The sums of their products are exact in any order.
fn small_numbers(lengths: [usize; 2]) -> Vec<Vec<f32>> {
    (0..)
        .zip(lengths)
        .map(|(stream, count)| words(count, stream).map(|it| (it >> 28) as f32).collect())
        .collect()
}

/// Rows of 4 to 19 entries, within 4,096 columns of the diagonal; then a vector.
fn sparse_matrix(n: usize) -> Vec<Vec<u32>> {
    let (mut starts, mut rows) = (vec![0], Vec::new());
    for (y, word) in words(n, 0).enumerate() {
        rows.extend(std::iter::repeat_n(y, 4 + word as usize % 16));
        starts.push(rows.len() as u32);
    }
    let column = |(&y, word): (&usize, u32)| ((y + word as usize % 4096) % n) as u32;
    let bits = |count| floats(1, count)[0].iter().map(|it| it.to_bits()).collect();
    vec![
        starts,
        rows.iter().zip(words(rows.len(), 1)).map(column).collect(),
        bits(rows.len()),
        bits(n),
    ]
}

/// A search tree of 20,000 keys that came in random order, then `n` keys to look for.
fn search_tree(n: usize) -> Vec<Vec<u32>> {
    let mut nodes =
        Vec::from_iter((0..).zip(words(20_000, 0)).map(|(value, key)| [key, 0, 0, value]));
    for new in 1..nodes.len() {
        let (key, mut at) = (nodes[new][0], 0);
        while at != new {
            let side = if key < nodes[at][0] { 1 } else { 2 };
            if nodes[at][side] == 0 {
                nodes[at][side] = new as u32;
            }
            at = nodes[at][side] as usize;
        }
    }
    vec![nodes.concat(), words(n, 1).collect()]
}

/// The first size of each is for the emulator. The third is ten times the work of the second.
pub fn run_all(race: &mut Race) -> Result {
    const STREAM: [usize; 3] = [40_000, 1_600_000, 16_000_000];
    const ROWS: [usize; 3] = [128, 768, 2432];
    const PRODUCTS: [usize; 3] = [128, 512, 1088];
    const RAYON: Option<&str> = Some("rayon");
    const LIBRARY: Option<&str> = Some("matrixmultiply");
    let one_buffer = |n| vec![words(n, 0).collect()];
    let (one_matrix, two_matrices) = (|n| floats(1, n * n), |n| small_numbers([n * n; 2]));
    let (vector, matrix) = (|n| vec![n], |n| vec![n * n]);
    macro_rules! case {
        ($module:ident::$name:ident, $host:ident, $timed_as:expr, $sizes:expr, $inputs:expr, $outputs:expr, $peer:expr $(, $tolerance:expr)?) => {
            race.run(Case {
                name: stringify!($name),
                sizes: $sizes,
                inputs: $inputs,
                outputs: $outputs,
                ours: $module::$name,
                host: host::$host,
                host_is_timed_as: $timed_as,
                peer: $peer,
                tolerance: None $(.or(Some($tolerance)))?,
            })?
        };
    }
    case!(kernels::saxpy, saxpy, RAYON, STREAM, |n| floats(2, n), vector, |n| line(
        "saxpy",
        &[0, 1, 2],
        n
    ));
    case!(
        kernels::reduction,
        reduction,
        None,
        STREAM,
        one_buffer,
        |n| vec![1, n.div_ceil(BLOCK)],
        |n| {
            vec![blocks("block_sums", &[0, 2], n), blocks("block_sums", &[2, 1], n.div_ceil(BLOCK))]
        }
    );
    case!(
        kernels::scan,
        scan,
        None,
        STREAM,
        one_buffer,
        |n| vec![n, n.div_ceil(BLOCK), n.div_ceil(BLOCK)],
        |n| {
            let middle = blocks("block_scan", &[2, 2, 3], n.div_ceil(BLOCK));
            vec![blocks("block_sums", &[0, 2], n), middle, blocks("block_scan", &[0, 3, 1], n)]
        }
    );
    let bins = |n| vec![blocks("count_bytes", &[0, 1], n)];
    case!(kernels::histogram, histogram, None, STREAM, one_buffer, |_| vec![256], bins);
    let points = |n| square("stencil", &[0, 1], n);
    case!(kernels::stencil, stencil, RAYON, [256, 1264, 4000], one_matrix, matrix, points);
    let points = |n| tiles("multiply", &[0, 1, 2], n, n);
    case!(kernels::matmul, product, None, [64, 320, 688], two_matrices, matrix, points);
    let bodies = |n| vec![floats(1, 4 * n)[0].as_chunks().0.to_vec()];
    case!(kernels::nbody, nbody, RAYON, [256, 1280, 4096], bodies, vector, |n| line(
        "nbody",
        &[0, 1],
        n
    ));
    let points = |n| square("mandelbrot", &[0], n);
    case!(kernels::mandelbrot, mandelbrot, RAYON, [64, 256, 816], |_| vec![], matrix, points);
    // Every library has its own `exp` and `ln`.
    let (options, sizes) =
        (|n| line("black_scholes", &[0, 1, 2, 3], n), [4096, 400_000, 4_000_000]);
    case!(
        kernels::black_scholes,
        black_scholes,
        RAYON,
        sizes,
        |n| floats(3, n),
        vector,
        options,
        1e-5
    );
    let messages = |n| vec![words(8 * n, 0).collect::<Vec<_>>().as_chunks().0.to_vec()];
    case!(kernels::sha256, sha256, RAYON, [1024, 25_600, 256_000], messages, vector, |n| line(
        "sha256",
        &[0, 1],
        n
    ));

    let factors = |n| small_numbers([n * n, n]);
    case!(row_kernels::row_dot, row_dot, RAYON, ROWS, factors, vector, |n| line(
        "row_dot",
        &[0, 1, 2],
        n
    ));
    case!(row_kernels::matvec, row_dot, None, ROWS, factors, vector, |n| rows(
        "row_product",
        &[0, 1, 2],
        n
    ));
    case!(
        row_kernels::softmax,
        softmax,
        None,
        ROWS,
        one_matrix,
        matrix,
        |n| rows("row_softmax", &[0, 1], n),
        1e-8
    );
    let (weighted, all) =
        (|n| [floats(1, n * n), floats(2, n)].concat(), |n| rows("row_norm", &[0, 1, 2, 3], n));
    case!(row_kernels::layer_norm, layer_norm, None, ROWS, weighted, matrix, all, 2e-5);
    let blocked = |n| tiles("blocked", &[0, 1, 2], n, n / OWN);
    case!(
        matrix_kernels::blocked_product,
        product,
        LIBRARY,
        PRODUCTS,
        two_matrices,
        matrix,
        blocked
    );
    case!(
        matrix_kernels::panel_product,
        product,
        LIBRARY,
        PRODUCTS,
        two_matrices,
        |n| vec![n * n; 2],
        |_| vec![]
    );
    let points = |n| tiles("turn_tiles", &[0, 1], n, n);
    case!(
        matrix_kernels::transpose,
        transpose,
        None,
        [128, 1264, 4000],
        one_matrix,
        matrix,
        points
    );
    let (all, sizes) =
        (|n| line("sparse_product", &[0, 1, 2, 3, 4], n), [4096, 102_400, 1_024_000]);
    case!(kernels::sparse_product, sparse_product, RAYON, sizes, sparse_matrix, vector, all);
    let cube = |n| vec![Launch { items: [n, n * n], ..square("heat", &[0, 1], n)[0] }];
    case!(
        kernels::heat,
        heat,
        RAYON,
        [32, 112, 240],
        |n| floats(1, n * n * n),
        |n| vec![n * n * n],
        cube
    );
    let all = |n| line("tree_search", &[0, 1, 2], n);
    case!(
        kernels::tree_search,
        tree_search,
        RAYON,
        [1024, 25_600, 256_000],
        search_tree,
        vector,
        all
    );
    case!(kernels::nothing, nothing, RAYON, [64; 3], |_| vec![], vector, |n| line(
        "nothing",
        &[0],
        n
    ));
    Ok(())
}
