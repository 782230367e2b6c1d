//! Crates that people already use give the host's results in a kernel.

mod algebra;
mod compression;
mod hashing;
mod numbers;
mod random;
mod serialization;
mod text;

/// Checks 32 items of `f` against the host.
fn agree(f: impl Fn(usize, &[u32]) -> u64 + Copy + Send + 'static) {
    assert_eq!(kernels::compare_by(32, &kernels::words(1024), f, |a, b| a == b), 0);
}

/// Up to 310 bytes, which differ from item to item and repeat enough to be compressed.
fn bytes(i: usize, words: &[u32]) -> Vec<u8> {
    (0..i * 10).map(|at| (words[i + at % 23] >> (at / 64)) as u8).collect()
}

/// A few words in several scripts.
fn sentence(i: usize, words: &[u32]) -> String {
    const WORDS: [&str; 8] =
        ["warp ", "Straße ", "e\u{301}té ", "한글", "👩‍🔬", "42 ", "ﬁn, ", "a@b.org "];
    words[i..][..i % 7 + 1].iter().map(|&word| WORDS[word as usize % 8]).collect()
}
