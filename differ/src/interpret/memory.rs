//! The interpreter's memory, which notices races, and reads of what was never written.

use crate::launch::Launch;
use crate::program::{Memory, table};

/// A byte in a memory. A local array also has the depth of its frame.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub memory: Memory,
    pub frame: usize,
    pub offset: u64,
}

/// Two items may touch one word without a barrier between them only in the same way, and not to write.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// An atomic operation on this many bytes whose result is not used, and whose order does not matter.
    Update(&'static str, usize),
}

#[derive(Clone, Copy, PartialEq)]
struct Touch {
    access: Access,
    group: u32,
    /// How many barriers had been passed.
    phase: u32,
    /// `None` for several.
    item: Option<u64>,
}

/// Bytes, each `None` until it is written.
pub type Bytes = Vec<Option<u8>>;

pub struct Memories {
    /// By `Memory`, for all but the local arrays.
    bytes: [Bytes; 5],
    touches: [Vec<Vec<Touch>>; 5],
    group: u32,
    phase: u32,
    /// The words that were written since this was last cleared, each with its writer.
    pub written: Vec<(u64, (Memory, usize))>,
}

pub fn unwritten(memory: Memory) -> Bytes {
    vec![None; 4 * memory.words() as usize]
}

impl Memories {
    pub fn new(launch: &Launch) -> Memories {
        let of = |words: Vec<u32>| words.into_iter().flat_map(u32::to_le_bytes).map(Some).collect();
        let [input, output, counters] = launch.buffers().map(of);
        let bytes: [Bytes; 5] =
            [input, output, counters, of(table().collect()), unwritten(Memory::Shared)];
        let touches = bytes.each_ref().map(|it| vec![Vec::new(); it.len() / 4]);
        Memories { bytes, touches, group: 0, phase: 0, written: Vec::new() }
    }

    pub fn start_group(&mut self) {
        self.group += 1;
        self.bytes[Memory::Shared as usize].fill(None);
        self.touches[Memory::Shared as usize].iter_mut().for_each(Vec::clear);
    }

    pub fn pass_barrier(&mut self) {
        self.phase += 1;
    }

    pub fn words(&self, memory: Memory) -> Vec<u32> {
        let word = |bytes: &[Option<u8>; 4]| bytes.map(|it| it.expect("a buffer starts written"));
        self.bytes[memory as usize].as_chunks().0.iter().map(word).map(u32::from_le_bytes).collect()
    }

    /// The bytes at `at`, unless `item` may not touch them so.
    pub fn touch(
        &mut self,
        item: u64,
        at: Pointer,
        length: usize,
        access: Access,
    ) -> Option<&mut [Option<u8>]> {
        let start = usize::try_from(at.offset).ok()?;
        let bytes = self.bytes[at.memory as usize].get_mut(start..)?.get_mut(..length)?;
        if matches!(at.memory, Memory::Input | Memory::Table) {
            return (access == Access::Read).then_some(bytes);
        }
        let new = Touch { access, group: self.group, phase: self.phase, item: Some(item) };
        let races = |old: &Touch| {
            let is_unordered = old.group != new.group || old.phase == new.phase;
            is_unordered
                && old.item != new.item
                && (old.access != access || access == Access::Write)
        };
        for word in start / 4..(start + length).div_ceil(4) {
            let touches = &mut self.touches[at.memory as usize][word];
            if touches.iter().any(races) {
                return None;
            }
            match touches.iter_mut().find(|old| Touch { item: new.item, ..**old } == new) {
                Some(old) => old.item = old.item.filter(|&it| it == item),
                None => touches.push(new),
            }
            self.written.extend((access != Access::Read).then_some((item, (at.memory, word))));
        }
        Some(bytes)
    }
}
