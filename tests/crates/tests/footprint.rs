//! A chain of adaptors has no buffer between its steps. This test is alone, since it measures its process.

use warpway::prelude::*;

/// The most kilobytes that the process has had in memory.
fn peak() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}

#[test]
fn a_dot_product_needs_no_temporary() {
    let (xs, ys) = (vec![2u64; 1 << 22], vec![3u64; 1 << 22]);
    let dot = |len: usize| xs[..len].par_iter().zip(&ys).map(|(x, y)| x * y).sum::<u64>();
    let device = warpway::Device::open_named("cpu").unwrap();
    // This loads the kernel and starts the threads.
    assert_eq!(device.install(|| dot(1 << 16)), 6 << 16);
    let before = peak();
    assert_eq!(device.install(|| dot(1 << 22)), 6 << 22);
    assert!(peak() - before < 1 << 10, "{} kB more, for inputs of 32 MB", peak() - before);

    // The same measure does see a temporary.
    let products: Vec<u64> = xs.par_iter().zip(&ys).map(|(x, y)| x * y).collect();
    assert!(peak() - before > size_of_val(&products[..]) / 2 / 1024);
}
