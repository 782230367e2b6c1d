//! How a GPU folds runs, so that its loads coalesce.
//!
//! A work item's run is a stretch of neighbouring indices, and so neighbouring work items would read far apart. A
//! team therefore makes the next few items of all its runs together, side by side, and leaves them in shared memory.
//! Each work item then folds its own, in the same order as if it had made them.

use std::iter::once;
use std::mem::needs_drop;
use std::ops::ControlFlow::Break;

use warpway_device::builtins::{warpway_group_id, warpway_group_shape, warpway_shared};

use super::ParallelIterator;
use super::form::ended;
use super::kernel::{Batch, Inputs, Kernel, Note};
use crate::algorithms::team::{Cells, RUN, Team, shared_for, team_for};
use crate::linked::{Body, Devices};

/// The instructions that this adds to the estimate for each item.
pub(super) const OVERHEAD: u64 = 40;

/// The size and the shared memory of a team that folds the items of `I` into a `T`. The size is 0 if that would not work,
/// or not help.
pub(super) const fn plan<I: ParallelIterator, T>() -> (usize, usize) {
    // What a reference leads to would be read only by the fold.
    let is_reference = size_of::<I::Item>() == size_of::<&u8>()
        && size_of::<Option<I::Item>>() == size_of::<&u8>();
    let is_plain = !needs_drop::<I::Item>()
        && !needs_drop::<T>()
        && size_of::<I::Item>() > 0
        && size_of::<T>() <= 64;
    let size = if is_plain && !is_reference && I::FORM.has_one_item_at_most() {
        team_for::<I::Item>(1)
    } else {
        0
    };
    // There may be few runs, and a GPU spreads whole teams over its cores.
    let size = if size > 64 { 64 } else { size };
    (size, shared_for::<I::Item>(size, 1).0)
}

/// The form of a loop's kernel for GPUs, if its chain has a team.
#[repr(transparent)]
pub(super) struct Together<I>(Kernel<I>);

impl<I: ParallelIterator> Body<Inputs<I::Item>> for Together<I> {
    const IS_LOOP: bool = true;
    const DEVICES: Devices = Devices::Gpus;
    type Results = I::Item;

    #[inline(always)]
    fn run(&self, (out, _, batch): (*mut [I::Item], *mut [Note], Batch)) {
        warpway_group_shape(const { I::TEAM.0 }, 1, 1);
        let team = Team::new(I::TEAM.0, warpway_shared(const { I::TEAM.1 }, 16));
        let first = warpway_group_id(0).wrapping_mul(team.size);
        // SAFETY: the team has its own runs, and there is room for an item of each.
        unsafe {
            let item = self.0.0.walk_together(Runs { team, batch, first });
            if first.wrapping_add(team.own) < batch.runs {
                out.cast::<I::Item>()
                    .add(first.wrapping_add(team.own))
                    .write(item.expect("it has a run"));
            }
        }
    }
}

/// A run for each work item of a team, as far as the batch has runs.
pub struct Runs {
    team: Team,
    batch: Batch,
    first: usize,
}

impl Runs {
    /// Folds this work item's run, if it has one.
    ///
    /// # Safety
    ///
    /// As for `walk`, and the whole team must call this.
    #[inline(always)]
    pub(super) unsafe fn fold<I: ParallelIterator, T>(
        self,
        items: &I,
        identity: impl Fn() -> T,
        op: impl Fn(T, I::Item) -> T,
    ) -> Option<T> {
        let Runs { mut team, batch, first } = self;
        let (made, is_there): (Cells<I::Item>, Cells<bool>) =
            (team.cells(team.tile()), team.cells(team.tile()));
        // Short runs leave no work item idle.
        let bits = batch.run_len.min(RUN).next_power_of_two().trailing_zeros();
        let (mut total, mut done) =
            ((first.wrapping_add(team.own) < batch.runs).then(identity), 0usize);
        // SAFETY: each index is walked once. Between two barriers, each cell is used by one work item.
        unsafe {
            while done < batch.run_len {
                for turn in 0..1usize << bits {
                    let cell = turn.wrapping_mul(team.size).wrapping_add(team.own);
                    let (run, step) = (
                        first.wrapping_add(cell >> bits),
                        done.wrapping_add(cell & ((1 << bits) - 1)),
                    );
                    let index = run.wrapping_mul(batch.run_len).wrapping_add(step);
                    let is_in_run = step < batch.run_len && index < batch.len;
                    let item = is_in_run
                        .then(|| {
                            ended(items.walk(
                                once(batch.start.wrapping_add(index)),
                                None,
                                |_, it| Break(Some(it)),
                            ))
                        })
                        .flatten();
                    is_there.set(cell, item.map(|item| made.place(cell).write(item)).is_some());
                }
                team.meet();
                for cell in (0..1 << bits)
                    .map(|step| team.own << bits | step)
                    .filter(|&cell| is_there.get(cell))
                {
                    total = total.map(|total| op(total, made.place(cell).read()));
                }
                team.meet();
                done = done.wrapping_add(1 << bits);
            }
        }
        total
    }
}
