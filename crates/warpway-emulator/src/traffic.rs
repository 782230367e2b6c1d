//! Counts the sectors of global memory that a kernel's warps touch, and their conflicts and races in shared memory.
//!
//! The items run one after another, so their accesses must be put back together. Those of one warp make one
//! *request* if they are at the same instruction, through the same calls, in the same round of every loop.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::address::{self, REGION, Space};
use crate::loops::Loops;
use crate::{Instruction, Op, Program};

/// The bytes in which global memory is read and written.
pub const SECTOR: u64 = 32;
/// Shared memory is so many banks of four bytes.
const BANKS: u64 = 32;
/// The most that a lane moves with one instruction.
const WIDEST: u64 = 16;

/// What a launch has done to memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// To global memory.
    pub requests: u64,
    /// Summed over the loads.
    pub sectors_read: u64,
    /// Summed over the stores.
    pub sectors_written: u64,
    /// To shared memory.
    pub shared_requests: u64,
    /// The turns that those took beyond the fewest possible for their number of words.
    pub bank_conflicts: u64,
    /// The accesses to shared memory that race with another item's.
    pub races: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Request {
    warp: u32,
    /// A hash of where the lanes are.
    place: u64,
    is_shared: bool,
    writes: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct Use {
    item: u32,
    writes: bool,
    is_atomic: bool,
}

pub(crate) struct Counter {
    loops: Vec<Loops>,
    lanes: u32,
    /// The sectors or the words of each request since the last barrier.
    open: HashMap<Request, Vec<u64>>,
    /// Who has used each byte of shared memory since then.
    uses: HashMap<u64, Vec<Use>>,
    pub(crate) counts: Counts,
}

/// How an item has come to where it is.
#[derive(Default)]
pub(crate) struct Trail {
    /// Each loop that it is in, in any of its calls: the first instruction, and the round.
    rounds: Vec<(u32, u64)>,
    /// Each call: how many of the loops are outside it, and where it is.
    calls: Vec<(usize, (usize, usize))>,
    /// For loads and for stores, an access that the next may be a part of: its request, its end, and the end
    /// of what is known to be aligned.
    wide: [Option<(Request, u64, u64)>; 2],
    /// The address of the atomic operation that it is in the middle of.
    atomic: Option<u64>,
}

impl Trail {
    pub(crate) fn clear(&mut self) {
        *self = Trail::default();
    }

    pub(crate) fn leave_call(&mut self) {
        self.calls.pop().inspect(|&(outside, _)| self.rounds.truncate(outside));
    }

    fn place(&self, at: (usize, usize), part: u64) -> u64 {
        let mut hasher = DefaultHasher::new();
        (&self.rounds, &self.calls, at, part).hash(&mut hasher);
        hasher.finish()
    }
}

impl Counter {
    pub(crate) fn of(program: &Program) -> Counter {
        let loops = program.functions.iter().map(|function| Loops::of(&function.code)).collect();
        Counter {
            loops,
            lanes: program.lanes,
            open: HashMap::new(),
            uses: HashMap::new(),
            counts: Counts::default(),
        }
    }

    pub(crate) fn call(&self, trail: &mut Trail, function: usize, at: usize) {
        trail.calls.push((trail.rounds.len(), (function, at)));
    }

    /// Comes before each instruction of an item.
    #[cold]
    pub(crate) fn step(
        &mut self,
        trail: &mut Trail,
        item: u32,
        at: (usize, usize),
        step: &Instruction,
        registers: &[u128],
    ) {
        let (around, outside) =
            (self.loops[at.0].around(at.1), trail.calls.last().map_or(0, |call| call.0));
        let kept = trail.rounds[outside..]
            .iter()
            .zip(around)
            .take_while(|(round, header)| round.0 == **header)
            .count();
        trail.rounds.truncate(outside + kept);
        trail.rounds.extend(around[kept..].iter().map(|&header| (header, 0)));
        trail.rounds[outside..]
            .iter_mut()
            .filter(|round| round.0 as usize == at.1)
            .for_each(|round| round.1 += 1);

        let get = |register: u32| registers[register as usize] as u64;
        match step.op {
            Op::Load | Op::Store => {
                let (address, size, writes) =
                    (get(step.a), u64::from(step.bits).div_ceil(8), step.op == Op::Store);
                let Some(own) = self.request(item, trail.place(at, 0), step.space, address, writes)
                else {
                    return;
                };
                // The parts of a vector are instructions of their own here, and back ends join neighbours too.
                let (request, limit) = match trail.wide[usize::from(writes)] {
                    Some((first, end, limit)) if end == address && address + size <= limit => {
                        (first, limit)
                    }
                    _ => (own, address + u64::from(step.c).min(WIDEST)),
                };
                trail.wide[usize::from(writes)] = Some((request, address + size, limit));
                self.touch(request, address, size);
                trail.atomic.take_if(|atomic| *atomic != address);
                self.check_race(
                    request,
                    address,
                    size,
                    Use { item, writes, is_atomic: trail.atomic.is_some() },
                );
            }
            Op::Copy | Op::Fill => {
                let size = get(step.c);
                let source = (step.op == Op::Copy)
                    .then(|| (Space::ALL[step.to as usize], get(step.b), false));
                for (space, start, writes) in
                    source.into_iter().chain([(step.space, get(step.a), true)])
                {
                    let width = 1 << (start | size | WIDEST).trailing_zeros();
                    // A size that no memory has is about to stop the kernel.
                    for part in 0..(size / width).min(1 << 24) {
                        let Some(request) =
                            self.request(item, trail.place(at, part), space, start, writes)
                        else {
                            break;
                        };
                        let address = start.wrapping_add(part * width);
                        self.touch(request, address, width);
                        self.check_race(
                            request,
                            address,
                            width,
                            Use { item, writes, is_atomic: false },
                        );
                    }
                }
            }
            Op::Atomic => trail.atomic = Some(get(step.a)),
            Op::Barrier => (trail.wide, trail.atomic) = Default::default(),
            Op::Jump | Op::Branch | Op::JumpIfEqual | Op::Call | Op::Return => {
                trail.wide = [None; 2]
            }
            _ => {}
        }
    }

    /// Unless the address is of a stack or a constant.
    fn request(
        &self,
        item: u32,
        place: u64,
        space: Space,
        address: u64,
        writes: bool,
    ) -> Option<Request> {
        let space = if space == Space::Generic { address::space_of(address) } else { space };
        let request =
            Request { warp: item / self.lanes, place, is_shared: space == Space::Shared, writes };
        matches!(space, Space::Shared | Space::Global).then_some(request)
    }

    fn touch(&mut self, request: Request, address: u64, size: u64) {
        let unit = if request.is_shared { 4 } else { SECTOR };
        self.open
            .entry(request)
            .or_default()
            .extend(address / unit..address.saturating_add(size).div_ceil(unit));
    }

    fn check_race(&mut self, request: Request, address: u64, size: u64, own: Use) {
        let mut is_race = false;
        // A generic address has the same offset.
        for byte in (address % REGION..address % REGION + size).filter(|_| request.is_shared) {
            let uses = self.uses.entry(byte).or_default();
            let clashes = |it: &Use| {
                it.item != own.item && (it.writes || own.writes) && !(it.is_atomic && own.is_atomic)
            };
            is_race |= uses.iter().any(clashes);
            // Two items that have done the same stand for any more.
            if !uses.contains(&own)
                && uses.iter().filter(|it| Use { item: own.item, ..**it } == own).count() < 2
            {
                uses.push(own);
            }
        }
        self.counts.races += u64::from(is_race);
    }

    /// Counts the requests so far, to which no lane can add any more.
    pub(crate) fn settle(&mut self) {
        self.uses.clear();
        let counts = &mut self.counts;
        for (request, mut units) in self.open.drain() {
            units.sort_unstable();
            units.dedup();
            let count = units.len() as u64;
            if request.is_shared {
                let mut turns = [0; BANKS as usize];
                units.iter().for_each(|word| turns[(word % BANKS) as usize] += 1);
                counts.shared_requests += 1;
                counts.bank_conflicts +=
                    turns.into_iter().fold(0, u64::max) - count.div_ceil(BANKS);
            } else {
                counts.requests += 1;
                *if request.writes {
                    &mut counts.sectors_written
                } else {
                    &mut counts.sectors_read
                } += count;
            }
        }
    }
}
