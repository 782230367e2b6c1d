//! One launch of a program, and what comes of it.

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use warpway_image::{Facts, Premise};

use crate::program::Memory;

/// A kernel takes `(input, length, output, counters, a, values)`. The last is a struct of three words,
/// of which `b` is the second.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub groups: [u64; 2],
    pub group: [u64; 2],
    pub length: u64,
    pub a: u64,
    pub b: u64,
    /// The seed of what the buffers hold at first.
    pub contents: u64,
}

/// What a device has made of a launch.
#[derive(Serialize, Deserialize)]
pub struct Outcome {
    /// The output, and the counters.
    pub buffers: [Vec<u32>; 2],
    pub fault: Option<Fault>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    /// The item's position in the grid.
    pub item: [u64; 2],
    pub message: String,
}

impl Launch {
    /// The first words of the input, the output and the counters. Read as `f32`s, most of the input
    /// is of moderate size, and none is a signalling NaN.
    pub fn buffers(&self) -> [Vec<u32>; 3] {
        let mut random = Rng::with_seed(self.contents);
        let word = |_| match random.u32(..) | 1 << 22 {
            word if random.u8(..16) == 0 => word,
            word => word & 0x87ff_ffff | 0x4000_0000,
        };
        let counting = |memory: Memory| (0..memory.words() as u32).map(|at| at << 20 | 5).collect();
        let input = (0..Memory::Input.words()).map(word).collect();
        [input, counting(Memory::Output), counting(Memory::Counters)]
    }

    /// The same with the least length for which `premise` holds, if there is one.
    pub fn tightened(self, premise: &Premise) -> Option<Launch> {
        let holds = |length| premise.holds(&Launch { length, ..self });
        let (mut low, mut high) = (0, [1 << 30, u64::MAX].into_iter().find(|&it| holds(it))?);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if holds(middle) { (low, middle) } else { (middle + 1, high) };
        }
        Some(Launch { length: high, ..self })
    }
}

impl Facts for Launch {
    fn argument(&self, number: u32, offset: u32, size: u32) -> Option<u64> {
        let word = match (number, offset / 8) {
            (1, _) => self.length,
            (4, _) => self.a,
            (5, 1) => self.b,
            // A buffer's address is aligned, and the other values are zero.
            _ => 0,
        };
        Some(word >> (8 * (offset % 8)) & u64::MAX >> (64 - 8 * size))
    }

    fn group_size(&self, dimension: u32) -> Option<u64> {
        Some(self.group.get(dimension as usize).copied().unwrap_or(1))
    }

    fn group_count(&self, dimension: u32) -> Option<u64> {
        Some(self.groups.get(dimension as usize).copied().unwrap_or(1))
    }
}
