//! The quick, seeded form of the target in `fuzz`: no change to a module may make the reader panic.

use std::fs;
use std::panic::catch_unwind;
use std::path::PathBuf;

use warpway_spirv::{ReadOptions, read};

use crate::Result;
use crate::random::Random;
use crate::suites::on_all_cores;

/// Each module is changed until this many of its bytes have been read.
const BYTES: usize = 600_000;

/// Most operands are small ids, so most changes make others.
fn mutate(random: &mut Random, words: &mut Vec<u32>) {
    let (at, other) = (random.below(words.len()), random.below(words.len()));
    match random.below(16) {
        0 => words.truncate(at + 1),
        1 => words.insert(at, words[other]),
        2 => words[at] = [0, u32::MAX, 1 << 31, 1 << 16][random.below(4)],
        3..6 => words[at] ^= 1 << random.below(32),
        6..9 => words[at] = words[other],
        9..12 => words[at] = words[at] & !0xffff | random.below(400) as u32,
        _ => words[at] = words[at].wrapping_add(random.below(7) as u32).wrapping_sub(3),
    }
}

pub(super) fn run(modules: &[PathBuf]) -> Result {
    on_all_cores(modules, |path| {
        let (bytes, mut options) = (fs::read(path)?, ReadOptions::default());
        let words: Vec<_> = bytes.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect();
        let swapped: Vec<_> = words.iter().flat_map(|it| it.to_be_bytes()).collect();
        if read(&swapped, &options) != read(&bytes, &options) {
            return Err(
                format!("{} reads otherwise in the other byte order", path.display()).into()
            );
        }
        for seed in 0..(BYTES / bytes.len()).min(500) {
            let (mut random, mut words) = (Random(seed as u64), words.clone());
            (0..=random.below(3)).for_each(|_| mutate(&mut random, &mut words));
            options.environment = ["CL1.2", "CL2.0", "SPV-IR"][seed % 3].parse()?;
            let changed: Vec<_> = words.iter().flat_map(|it| it.to_le_bytes()).collect();
            let is_placed = |error: warpway_spirv::ReadError| {
                error.offset <= words.len() && (error.opcode.is_some() || error.offset <= 5)
            };
            if !catch_unwind(|| read(&changed, &options).err().is_none_or(is_placed))
                .unwrap_or(false)
            {
                let kept = path.with_extension("finding");
                fs::write(&kept, changed)?;
                return Err(format!(
                    "with the seed {seed}, the reader fails on {}",
                    kept.display()
                )
                .into());
            }
        }
        Ok(())
    })
}
