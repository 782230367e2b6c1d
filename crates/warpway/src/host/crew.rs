//! Runs groups on one thread. Items run one after the other on a fiber, and one that must wait keeps its
//! fiber, so a kernel without barriers needs only one.
#![cfg_attr(not(has_fibers), allow(dead_code))]

use std::cell::Cell;
use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;

use warpway_device::abi;
use warpway_device::builtins::Site;
use warpway_device::host::Collective;

use super::Launch;
use super::item::{Blocks, Runner};
use super::statics::Hold;
use crate::Result;

/// The group that a thread is running.
pub(super) struct Crew<'a> {
    pub(super) launch: &'a Launch<'a>,
    pub(super) hold: &'a Hold<'a>,
    pub(super) group: Cell<[usize; 3]>,
    /// The number and the position of the first item that has not started.
    next: Cell<(usize, [usize; 3])>,
    pub(super) has_faulted: Cell<bool>,
    pub(super) fixed: Blocks,
    pub(super) dynamic: Blocks,
}

/// An item that waits.
#[derive(Clone, Copy)]
pub(super) struct Meeting {
    pub(super) index: usize,
    pub(super) collective: Collective,
    pub(super) site: Option<(&'static Location<'static>, Site)>,
}

impl Meeting {
    fn is_barrier(&self) -> bool {
        matches!(self.collective, Collective::Barrier)
    }

    fn is_with(&self, other: &Meeting) -> bool {
        use std::mem::discriminant;
        self.site == other.site && discriminant(&self.collective) == discriminant(&other.collective)
    }

    /// The message if the others do not come.
    pub(super) fn complaint(&self) -> &'static str {
        if self.is_barrier() { abi::BARRIER_DIVERGED } else { abi::SUBGROUP_DIVERGED }
    }

    /// What it gets from `lanes`, which have all come.
    fn answer(&self, lanes: &[Meeting]) -> u32 {
        let given = |lane: &Meeting| match lane.collective {
            Collective::Shuffle(value, _) | Collective::Ballot(value) => value,
            Collective::Barrier => 0,
        };
        match self.collective {
            Collective::Barrier => 0,
            Collective::Shuffle(own, lane) => lanes.get(lane as usize).map_or(own, given),
            Collective::Ballot(_) => {
                lanes.iter().rfold(0, |bits, lane| bits << 1 | u32::from(given(lane) != 0))
            }
        }
    }
}

impl Crew<'_> {
    fn len(&self) -> usize {
        self.launch.geometry.items_in_group() as usize
    }

    #[inline]
    pub(super) fn next_item(&self) -> Option<(usize, [usize; 3])> {
        let (size, item @ (index, [x, y, z])) = (self.launch.geometry.group_size, self.next.get());
        let after = match () {
            _ if z as u64 == size[2] => return None,
            _ if (x as u64) + 1 < size[0] => [x + 1, y, z],
            _ if (y as u64) + 1 < size[1] => [0, y + 1, z],
            _ => [0, 0, z + 1],
        };
        self.next.set((index + 1, after));
        Some(item)
    }

    /// Takes groups until none is left, and has `run` run each.
    fn each_group(&self, mut run: impl FnMut() -> Result<()>) -> Result<()> {
        let (total, [width, height, _]) =
            (self.launch.geometry.groups(), self.launch.geometry.group_count);
        let share = (total / (16 * rayon::current_num_threads() as u64)).max(1);
        let starts = std::iter::repeat_with(|| self.launch.next.fetch_add(share, Relaxed));
        for number in starts
            .take_while(|&start| start < total)
            .flat_map(|start| start..total.min(start + share))
        {
            let group = [number % width, number / width % height, number / width / height];
            self.group.set(group.map(|at| at as usize));
            self.next.set((0, [0; 3]));
            self.has_faulted.set(false);
            run()?;
        }
        Ok(())
    }

    /// The answer for each of the items that wait, in their order: `Some(None)` if it must leave, and
    /// `None` if it waits on. All other items have ended.
    fn settle(&self, waiting: &[Meeting]) -> Vec<Option<Option<u32>>> {
        let is_whole = |lanes: &[Meeting], len| {
            lanes.len() == len && lanes.iter().all(|it| it.is_with(&lanes[0]))
        };
        if self.has_faulted.get() || waiting.iter().all(Meeting::is_barrier) {
            let goes_on = !self.has_faulted.get() && is_whole(waiting, self.len());
            return vec![Some(goes_on.then_some(0)); waiting.len()];
        }
        const SIZE: usize = warpway_device::subgroup::SIZE;
        let mut answers = Vec::with_capacity(waiting.len());
        for lanes in waiting.chunk_by(|a, b| a.index / SIZE == b.index / SIZE) {
            let has_met = is_whole(lanes, SIZE.min(self.len() - lanes[0].index / SIZE * SIZE));
            answers.extend(
                lanes
                    .iter()
                    .map(|it| (!it.is_barrier()).then(|| has_met.then(|| it.answer(lanes)))),
            );
        }
        answers
    }
}

/// One thread's part of a launch.
pub(super) fn work(launch: &Launch<'_>, hold: &Hold<'_>) -> Result<()> {
    let (group, next, has_faulted, fixed, dynamic) = Default::default();
    run(&Crew { launch, hold, group, next, has_faulted, fixed, dynamic })
}

#[cfg(not(has_fibers))]
fn run(crew: &Crew<'_>) -> Result<()> {
    let runner =
        Runner::new(crew, &|_| panic!("on this kind of host, items cannot wait for each other"));
    crew.each_group(|| {
        runner.run();
        Ok(())
    })
}

#[cfg(has_fibers)]
fn run(crew: &Crew<'_>) -> Result<()> {
    use corosensei::stack::DefaultStack;
    use corosensei::{Coroutine, CoroutineResult, Yielder};

    /// It is resumed with an answer, or with none to leave or to end. It pauses with its item's meeting,
    /// or with none when no item is left to start.
    type Fiber = Coroutine<Option<u32>, Option<Meeting>, ()>;
    /// Room for what is not the kernel, such as a panic's hook.
    const SPARE_STACK: usize = 256 << 10;

    let body = |yielder: &Yielder<_, _>, mut order: Option<u32>| {
        let wait = |meeting| yielder.suspend(Some(meeting));
        let runner = Runner::new(crew, &wait);
        while order.is_some() {
            runner.run();
            order = yielder.suspend(None);
        }
    };
    let size = crew.launch.stack_size.saturating_add(SPARE_STACK);
    let new = || match DefaultStack::new(size) {
        // SAFETY: every fiber is dropped before this function returns, and so before `crew`.
        Ok(stack) => Ok(unsafe { Fiber::with_stack_unchecked(stack, body) }),
        Err(error) => Err(crate::Error::Limit(format!(
            "cannot give an item {size} bytes of stack ({error}); see WARPWAY_STACK_SIZE"
        ))),
    };
    let (mut idle, mut waiting) = (Vec::<Fiber>::new(), Vec::new());
    let resume = |mut fiber: Fiber, order, idle: &mut Vec<_>, waiting: &mut Vec<_>| match fiber
        .resume(order)
    {
        CoroutineResult::Yield(Some(meeting)) => waiting.push((meeting, fiber)),
        _ => idle.push(fiber),
    };
    let outcome = crew.each_group(|| {
        let mut outcome = Ok(());
        while crew.next.get().0 < crew.len() {
            match idle.pop().map_or_else(new, Ok) {
                Ok(fiber) => resume(fiber, Some(0), &mut idle, &mut waiting),
                Err(error) => {
                    while crew.next_item().is_some() {}
                    crew.has_faulted.set(true);
                    outcome = Err(error);
                }
            }
        }
        while !waiting.is_empty() {
            let answers = crew.settle(&Vec::from_iter(waiting.iter().map(|it| it.0)));
            for ((meeting, fiber), answer) in std::mem::take(&mut waiting).into_iter().zip(answers)
            {
                match answer {
                    Some(order) => resume(fiber, order, &mut idle, &mut waiting),
                    None => waiting.push((meeting, fiber)),
                }
            }
        }
        outcome
    });
    idle.into_iter().for_each(|mut fiber| _ = fiber.resume(None));
    outcome
}
