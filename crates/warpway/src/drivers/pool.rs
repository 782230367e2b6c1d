//! Blocks of device memory that have been dropped, and that the same queue can use again at once: whatever
//! it does with one comes after all that it did before.

use std::collections::BTreeMap;

/// An allocation of a driver's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Block {
    pub(super) address: u64,
    pub(super) size: usize,
}

#[derive(Default)]
pub(super) struct Pool {
    /// The address of each, by its size and by when it came.
    idle: BTreeMap<(usize, u64), u64>,
    bytes: usize,
    arrivals: u64,
}

/// The size to allocate, so that blocks of nearly the same size can stand in for each other. It is at most an
/// eighth more.
pub(super) fn rounded(size: usize) -> usize {
    size.next_multiple_of((size.next_power_of_two() / 16).max(256))
}

impl Pool {
    pub(super) fn put(&mut self, block: Block) {
        self.arrivals += 1;
        self.bytes += block.size;
        self.idle.insert((block.size, self.arrivals), block.address);
    }

    /// The latest block of this size, which is the likeliest to be in a cache.
    pub(super) fn take(&mut self, size: usize) -> Option<Block> {
        let (&key, _) = self.idle.range((size, 0)..=(size, u64::MAX)).next_back()?;
        self.remove(key)
    }

    /// Takes out the oldest blocks, until the others have at most `bytes`.
    pub(super) fn shrink_to(&mut self, bytes: usize) -> Vec<Block> {
        if self.bytes <= bytes {
            return Vec::new();
        }
        let mut keys = Vec::from_iter(self.idle.keys().copied());
        keys.sort_unstable_by_key(|&(_, arrival)| arrival);
        keys.into_iter().map_while(|key| (self.bytes > bytes).then(|| self.remove(key))?).collect()
    }

    fn remove(&mut self, key: (usize, u64)) -> Option<Block> {
        let address = self.idle.remove(&key)?;
        self.bytes -= key.0;
        Some(Block { address, size: key.0 })
    }
}

#[test]
fn sizes_grow_by_at_most_an_eighth() {
    assert_eq!(
        [1, 256, 257, 1 << 20, (1 << 20) + 1].map(rounded),
        [256, 256, 512, 1 << 20, 9 << 17]
    );
    assert!((2048..1 << 16).all(|size| (size..=size + size / 8).contains(&rounded(size))));
}

#[test]
fn the_latest_block_is_used_and_the_oldest_given_back() {
    let (mut pool, block) = (Pool::default(), |address, size| Block { address, size });
    [block(1, 512), block(2, 256), block(3, 512), block(4, 512)]
        .into_iter()
        .for_each(|it| pool.put(it));
    assert_eq!((pool.take(768), pool.take(512)), (None, Some(block(4, 512))));
    assert_eq!(pool.shrink_to(600), [block(1, 512), block(2, 256)]);
    assert_eq!(pool.shrink_to(0), [block(3, 512)]);
}
