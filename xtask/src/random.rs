//! Seeded numbers, for the tests that make their own inputs.

use std::ops::Range;

use crate::Result;

/// SplitMix64.
pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub(crate) fn below(&mut self, end: usize) -> usize {
        self.next() as usize % end.max(1)
    }
}

/// The `usual` seeds, unless `WARPWAY_TEST_SEEDS=100..200` asks for others.
pub(crate) fn seeds(usual: Range<u64>) -> Result<Range<u64>> {
    let Ok(asked) = std::env::var("WARPWAY_TEST_SEEDS") else { return Ok(usual) };
    let (first, end) = asked.split_once("..").ok_or("WARPWAY_TEST_SEEDS must be like 0..10")?;
    Ok(first.parse()?..end.parse()?)
}
