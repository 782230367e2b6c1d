//! A group on a GPU that works through *tiles* of elements in its shared memory.
//!
//! To move a tile from or to global memory, neighbouring items take neighbouring elements, which coalesces. To
//! work on it, each item takes a *run* of neighbouring elements.

use warpway_device::builtins::{warpway_barrier, warpway_local_id};

/// The elements of a run, and the runs of a block.
pub(crate) const RUN: usize = 16;
/// The most items of a team.
pub(crate) const FULL: usize = 256;
/// What every GPU has, less the room for faults.
const SHARED: usize = 31 << 10;

/// The largest team that has room for a tile of `T`s, with `extra` bytes for each, and a `T` for each item.
/// It is 0 if not even one subgroup has.
pub(crate) const fn team_for<T>(extra: usize) -> usize {
    let mut items = FULL;
    while items >= 32 && shared_for::<T>(items, extra).0 > SHARED {
        items /= 2;
    }
    if items >= 32 && align_of::<T>() <= 16 { items } else { 0 }
}

/// The bytes and the alignment of that.
pub(crate) const fn shared_for<T>(items: usize, extra: usize) -> (usize, usize) {
    let each = if size_of::<T>() > 4 { size_of::<T>() } else { 4 };
    (room(items * RUN) * (size_of::<T>() + extra) + room(items) * each + 64, 16)
}

/// The places that `len` cells take.
pub(crate) const fn room(len: usize) -> usize {
    len + len / 32
}

#[derive(Clone, Copy)]
pub(crate) struct Team {
    /// This item's number.
    pub(crate) own: usize,
    pub(crate) size: usize,
    /// The shared memory that has not been given out.
    free: *mut u8,
}

/// An array in shared memory. A place is left out after every 32, so that items which walk their own runs use
/// different banks.
pub(crate) struct Cells<T>(*mut T);

impl<T> Clone for Cells<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Cells<T> {}

impl<T> Cells<T> {
    #[inline(always)]
    pub(crate) fn place(self, index: usize) -> *mut T {
        self.0.wrapping_add(index.wrapping_add(index / 32))
    }

    /// # Safety
    ///
    /// The cell must have been set, by this item or before the last barrier.
    #[inline(always)]
    pub(crate) unsafe fn get(self, index: usize) -> T
    where
        T: Copy,
    {
        // SAFETY: the caller's promise.
        unsafe { *self.place(index) }
    }

    /// # Safety
    ///
    /// There must be such a cell, which no other item uses until the next barrier.
    #[inline(always)]
    pub(crate) unsafe fn set(self, index: usize, value: T)
    where
        T: Copy,
    {
        // SAFETY: the caller's promise.
        unsafe { *self.place(index) = value };
    }
}

impl Team {
    #[inline(always)]
    pub(crate) fn new(size: usize, shared: *mut u8) -> Team {
        Team { own: warpway_local_id(0), size, free: shared }
    }

    /// Takes room for `len` cells. A copy of the team takes the same room again.
    #[inline(always)]
    pub(crate) fn cells<T>(&mut self, len: usize) -> Cells<T> {
        let start = self.free;
        self.free = start.wrapping_add((room(len) * size_of::<T>()).next_multiple_of(16));
        Cells(start.cast())
    }

    /// The elements of a tile.
    #[inline(always)]
    pub(crate) fn tile(self) -> usize {
        self.size * RUN
    }

    #[inline(always)]
    pub(crate) fn meet(self) {
        warpway_barrier();
    }

    /// Calls `work` with this item's share of the indices below `len`, which is at most a tile, and with the
    /// number of each among them.
    #[inline(always)]
    pub(crate) fn across(self, len: usize, mut work: impl FnMut(usize, usize)) {
        for turn in 0..RUN {
            let index = turn * self.size + self.own;
            if index < len {
                work(turn, index);
            }
        }
    }

    /// The same, for elements that go to `start` and on: each subgroup gets whole sectors of those.
    #[inline(always)]
    pub(crate) fn across_from(self, start: usize, len: usize, mut work: impl FnMut(usize)) {
        let (mut shifted, skew) = (self.own, start % 32);
        while shifted < len + skew {
            if shifted >= skew {
                work(shifted - skew);
            }
            shifted += self.size;
        }
    }

    /// The indices of this item's run that lie below `len`.
    #[inline(always)]
    pub(crate) fn run(self, len: usize) -> std::ops::Range<usize> {
        (self.own * RUN).min(len)..((self.own + 1) * RUN).min(len)
    }

    /// Leaves in each of the first `count` cells its block's values up to there, combined. The items have
    /// just set them.
    ///
    /// # Safety
    ///
    /// The whole team must call this.
    #[inline(always)]
    pub(crate) unsafe fn scan_blocks<T: Copy>(
        self,
        cells: Cells<T>,
        count: usize,
        combine: impl Fn(T, T) -> T,
    ) {
        self.meet();
        // SAFETY: each item has the cells of one block.
        unsafe {
            let own = self.run(count);
            for index in own.start + 1..own.end {
                cells.set(index, combine(cells.get(index - 1), cells.get(index)));
            }
        }
        self.meet();
    }

    /// The sum of the earlier items' numbers, and that of all.
    ///
    /// # Safety
    ///
    /// The whole team must call this, with a cell for each item that nobody uses until a later barrier.
    #[inline(always)]
    pub(crate) unsafe fn add_up<T>(self, cells: Cells<T>, own: T) -> (T, T)
    where
        T: Copy + Default + std::ops::Add<Output = T> + std::ops::Sub<Output = T>,
    {
        // SAFETY: the caller's promise.
        unsafe {
            cells.set(self.own, own);
            self.scan_blocks(cells, self.size, |a, b| a + b);
            let (mut before, mut total) = (cells.get(self.own) - own, T::default());
            for block in 0..self.size / RUN {
                let sum = cells.get(block * RUN + RUN - 1);
                before = if block < self.own / RUN { before + sum } else { before };
                total = total + sum;
            }
            (before, total)
        }
    }
}
