//! Loads a program, and runs a launch: one group after another, and in a group each item in turn
//! until it waits.

use crate::address::{MEMORY, REGION, Space};
use crate::item::{Item, Pause};
use crate::memory::Region;
use crate::traffic::{Counter, Counts};
use crate::{Buffer, Family, Function, Gpu, Instruction, Misuse, Program, Query, UNDEFINED, Warp};

const MOST_LANES: usize = 64;
const MULTIPROCESSORS: u64 = 16;

/// A program that is in a device's memory.
pub struct Module {
    program: Program,
    /// The address of the first variable.
    base: u64,
}

/// What a driver passes to the hardware.
pub struct Launch<'a> {
    /// The items of a group, at most 1024 in all.
    pub group_size: [u32; 3],
    /// The groups of the grid.
    pub group_count: [u32; 3],
    /// The block of arguments.
    pub arguments: &'a [u8],
    /// The bytes of shared memory that are sized at launch.
    pub shared: u32,
    /// The bytes of each item's stack.
    pub stack: u64,
}

impl Module {
    /// The offset and size of each parameter, by the vendor's rules.
    pub fn parameters(&self) -> &[(u32, u32)] {
        &self.program.parameters
    }

    /// On Metal, the buffers that a launch must bind.
    pub fn buffers(&self) -> &[Buffer] {
        &self.program.buffers
    }

    /// The address and size of the variable called `name`.
    pub fn variable(&self, name: &str) -> Option<(u64, usize)> {
        let (index, variable) = (0..).zip(&self.program.variables).find(|it| it.1.name == name)?;
        Some((self.base + index * REGION, variable.bytes.len()))
    }
}

impl Gpu {
    /// Places a program's variables in memory.
    pub fn load(&mut self, mut program: Program) -> Module {
        assert_eq!(program.family, self.family, "a program runs on its own kind of GPU");
        let base = (MEMORY + self.regions.len() as u64) * REGION;
        for variable in &program.variables {
            let mut bytes = variable.bytes.clone();
            for &offset in &variable.relocations {
                let word = bytes[offset as usize..].first_chunk_mut().expect("it is a word");
                *word = u64::from_le_bytes(*word).wrapping_add(base).to_le_bytes();
            }
            self.regions.push(Region { bytes, space: variable.space, writable: variable.writable });
        }
        for function in &mut program.functions {
            for (_, constant) in function.constants.iter_mut().filter(|it| it.1.relative) {
                constant.value = (constant.value as u64).wrapping_add(base).into();
            }
        }
        Module { program, base }
    }

    /// Runs a kernel to its end, or to its first misuse.
    pub fn launch(&mut self, module: &Module, launch: &Launch<'_>) -> Result<(), Misuse> {
        self.run(module, launch, None)
    }

    /// The same, and counts how its warps use memory.
    pub fn count(&mut self, module: &Module, launch: &Launch<'_>) -> Result<Counts, Misuse> {
        let mut counter = Counter::of(&module.program);
        self.run(module, launch, Some(&mut counter)).map(|()| counter.counts)
    }

    fn run(
        &mut self,
        module: &Module,
        launch: &Launch<'_>,
        counter: Option<&mut Counter>,
    ) -> Result<(), Misuse> {
        // `hidden_block_count_*`, `hidden_group_size_*` and `hidden_remainder_*`.
        let mut hidden = launch.group_count.map(u32::to_le_bytes).concat();
        hidden.extend(launch.group_size.map(|size| (size as u16).to_le_bytes()).concat());
        hidden.extend([0; 6]);
        let blocks = [launch.arguments.to_vec(), hidden]
            .map(|bytes| self.add(Region { bytes, space: Space::Constant, writable: false }));
        let protected = self.protect(&module.program.buffers, launch.arguments);
        let sizes = module.program.shared.iter().chain([&launch.shared]);
        let mut group = Group {
            gpu: self,
            functions: &module.program.functions,
            launch,
            shared: sizes.map(|&size| vec![0; size as usize]).collect(),
            place: Place {
                size: launch.group_size,
                count: launch.group_count,
                id: [0; 3],
                lanes: module.program.lanes,
                blocks,
            },
            idle: Vec::new(),
            counter,
        };
        let outcome = group.run_all();
        blocks.into_iter().for_each(|address| self.free(address));
        protected.into_iter().for_each(|index| self.regions[index].writable = true);
        outcome
    }

    /// Makes each region read-only that is bound only to be read, and returns their numbers.
    fn protect(&mut self, buffers: &[Buffer], table: &[u8]) -> Vec<usize> {
        let regions = |writable| {
            let bound = buffers.iter().filter(move |buffer| buffer.writable == writable);
            let addresses = bound.filter_map(|it| table.as_chunks().0.get(it.index as usize));
            addresses.filter_map(|&it| (u64::from_le_bytes(it) / REGION).checked_sub(MEMORY))
        };
        let read_only = regions(false).filter(|&region| regions(true).all(|it| it != region));
        let protect = |&index: &usize| {
            let region = self.regions.get_mut(index).filter(|_| !self.indirect.contains(&index));
            region.is_some_and(|it| std::mem::take(&mut it.writable))
        };
        read_only.map(|region| region as usize).filter(protect).collect()
    }
}

/// Where a group is.
pub(crate) struct Place {
    size: [u32; 3],
    count: [u32; 3],
    id: [u32; 3],
    lanes: u32,
    /// The addresses of the arguments and of the hidden ones.
    blocks: [u64; 2],
}

impl Place {
    fn local_id(&self, item: u32) -> [u32; 3] {
        let [x, y, _] = self.size;
        [item % x, item / x % y, item / x / y]
    }

    pub(crate) fn answer(&self, query: u32, dimension: usize, item: u32) -> u64 {
        match Query::ALL[query as usize] {
            Query::LocalId => self.local_id(item)[dimension].into(),
            Query::GroupId => self.id[dimension].into(),
            Query::GroupSize => self.size[dimension].into(),
            Query::GroupCount => self.count[dimension].into(),
            Query::Lane => (item % self.lanes).into(),
            Query::Warp => (item / self.lanes).into(),
            Query::Index => item.into(),
            Query::Multiprocessor => u64::from(self.id[0]) % MULTIPROCESSORS,
            Query::Arguments => self.blocks[0],
            Query::HiddenArguments => self.blocks[1],
        }
    }
}

pub(crate) struct Group<'a> {
    pub(crate) gpu: &'a mut Gpu,
    pub(crate) functions: &'a [Function],
    pub(crate) launch: &'a Launch<'a>,
    pub(crate) shared: Vec<Vec<u8>>,
    pub(crate) place: Place,
    /// Items that have ended, whose memory the next ones take over.
    idle: Vec<Item>,
    pub(crate) counter: Option<&'a mut Counter>,
}

impl Group<'_> {
    fn run_all(&mut self) -> Result<(), Misuse> {
        let [xs, ys, zs] = self.place.count;
        let mut items = Vec::new();
        items.resize_with(self.place.size.iter().product::<u32>() as usize, Item::default);
        for z in 0..zs {
            for y in 0..ys {
                for x in 0..xs {
                    self.place.id = [x, y, z];
                    self.run(&mut items).map_err(|(item, what)| {
                        let function = &self.functions[items[item].frame.function].name;
                        let (item, group) = (self.place.local_id(item as u32), self.place.id);
                        format!("item {item:?} of group {group:?} {what}, in `{function}`")
                    })?;
                }
            }
        }
        Ok(())
    }

    fn run(&mut self, items: &mut [Item]) -> Result<(), Blame> {
        self.shared.iter_mut().for_each(|bytes| bytes.fill(UNDEFINED));
        let (mut pauses, mut started) = (vec![Pause::Ready; items.len()], false);
        loop {
            for (number, (item, pause)) in items.iter_mut().zip(&mut pauses).enumerate() {
                if !started {
                    *item = self.idle.pop().unwrap_or_default();
                    item.start(&self.functions[0]);
                }
                if *pause == Pause::Ready {
                    *pause = item.run(self, number as u32).map_err(|what| (number, what))?;
                    if *pause == Pause::Done {
                        self.idle.push(std::mem::take(item));
                    }
                }
            }
            started = true;
            let width = self.place.lanes as usize;
            for (warp, lanes) in items.chunks_mut(width).zip(pauses.chunks_mut(width)).enumerate() {
                self.meet(lanes.0, lanes.1).map_err(|(lane, what)| (warp * width + lane, what))?;
            }
            if !pauses.contains(&Pause::Ready) {
                self.counter.iter_mut().for_each(|counter| counter.settle());
                let Some(first) = pauses.iter().position(|&it| it != Pause::Done) else {
                    return Ok(());
                };
                check_barrier(items, &pauses, first)?;
                pauses.fill(Pause::Ready);
            }
        }
    }

    /// Does each warp operation at which all lanes of its mask have arrived, but for those that
    /// have ended or do not exist.
    fn meet(&self, lanes: &mut [Item], pauses: &mut [Pause]) -> Result<(), Blame> {
        if self.gpu.family == Family::Metal {
            self.meet_active(lanes, pauses);
            return Ok(());
        }
        for first in 0..lanes.len() {
            let Pause::Warp(step) = pauses[first] else { continue };
            let (op, mask) =
                (Warp::ALL[step.a as usize], self.operands(&mut lanes[first], step)[0]);
            if mask >> first & 1 == 0 {
                return Err((first, format!("is not in the mask {mask:#x} of its warp operation")));
            }
            let (mut arrived, mut complete) = ([None; MOST_LANES], true);
            for lane in (0..lanes.len()).filter(|lane| mask >> lane & 1 == 1) {
                if let Pause::Warp(own) = pauses[lane] {
                    let operands = self.operands(&mut lanes[lane], own);
                    // A wave runs one instruction at a time; the lanes of a warp need not.
                    let matches = match self.gpu.family {
                        Family::Ptx => own.a == step.a && operands[0] == mask,
                        Family::Gcn | Family::Metal => own == step,
                    };
                    arrived[lane] = matches.then_some(operands);
                }
                complete &= arrived[lane].is_some() || pauses[lane] == Pause::Done;
            }
            let arrived = &arrived[..self.place.lanes as usize];
            for lane in (0..lanes.len()).filter(|&lane| complete && arrived[lane].is_some()) {
                if let Pause::Warp(own) = std::mem::replace(&mut pauses[lane], Pause::Ready) {
                    *lanes[lane].register(own.to) = exchange(op, lane as u64, arrived).into();
                }
            }
        }
        Ok(())
    }

    /// Metal's operations are among the lanes that come to them, so one is done when no lane can go
    /// on. The lanes that are in the most calls go first: the others wait for them to come back.
    fn meet_active(&self, lanes: &mut [Item], pauses: &mut [Pause]) {
        let waiting = (0..lanes.len()).filter(|&lane| matches!(pauses[lane], Pause::Warp(_)));
        let first = waiting.max_by_key(|&lane| lanes[lane].callers.len());
        let Some(first) = first.filter(|_| !pauses.contains(&Pause::Ready)) else { return };
        let Pause::Warp(step) = pauses[first] else { unreachable!("it was chosen so") };
        let mut arrived = [None; MOST_LANES];
        for lane in 0..lanes.len() {
            if pauses[lane] == pauses[first] && path(&lanes[lane]).eq(path(&lanes[first])) {
                arrived[lane] = Some(self.operands(&mut lanes[lane], step));
            }
        }
        for lane in (0..lanes.len()).filter(|&lane| arrived[lane].is_some()) {
            pauses[lane] = Pause::Ready;
            let result = exchange(Warp::ALL[step.a as usize], lane as u64, &arrived);
            *lanes[lane].register(step.to) = result.into();
        }
    }

    fn operands(&self, item: &mut Item, step: Instruction) -> [u64; 4] {
        let list = &self.functions[item.frame.function].lists[step.b as usize..step.c as usize];
        std::array::from_fn(|at| list.get(at).map_or(0, |&it| *item.register(it) as u64))
    }
}

/// An item's number, and what it did.
type Blame = (usize, Misuse);

/// Where an item is, through all its calls.
fn path(item: &Item) -> impl Iterator<Item = (usize, usize)> {
    item.callers.iter().chain([&item.frame]).map(|frame| (frame.function, frame.next))
}

/// Checks that every item waits at the barrier where `first` does, through the same calls.
fn check_barrier(items: &[Item], pauses: &[Pause], first: usize) -> Result<(), Blame> {
    for (number, (item, pause)) in items.iter().zip(pauses).enumerate() {
        let other = match pause {
            Pause::Barrier if path(item).eq(path(&items[first])) => continue,
            Pause::Barrier => "waits at another",
            Pause::Done if pauses[first] != Pause::Barrier => continue,
            Pause::Done => "has ended",
            _ => {
                return Err((number, "waits at a warp operation for lanes that never come".into()));
            }
        };
        return Err((first, format!("waits at a divergent barrier: item number {number} {other}")));
    }
    Ok(())
}

/// One lane's result, as the vendors' manuals define it.
fn exchange(op: Warp, lane: u64, arrived: &[Option<[u64; 4]>]) -> u64 {
    let [_, a, b, c] = arrived[lane as usize].unwrap_or_default();
    let (wanted, b, clamp, segment) = (b, b & 31, c & 31, c >> 8 & 31);
    let (first, bound) = (lane & segment, lane & segment | clamp & !segment);
    let voting = |vote| {
        let agrees = |lane: &usize| arrived[*lane].is_some_and(|it| it[1] == vote);
        (0..arrived.len()).filter(agrees).fold(0, |mask, lane| mask | 1 << lane)
    };
    let source = match op {
        Warp::ShuffleIndex => Some(first | b & !segment).filter(|&it| it <= bound),
        Warp::ShuffleUp => lane.checked_sub(b).filter(|&it| it >= bound),
        Warp::ShuffleDown => Some(lane + b).filter(|&it| it <= bound),
        Warp::ShuffleButterfly => Some(lane ^ b).filter(|&it| it <= bound),
        Warp::Shuffle => Some(wanted.min(MOST_LANES as u64 - 1)),
        Warp::Ballot => return voting(1),
        Warp::All => return (voting(0) == 0).into(),
        Warp::Any => return (voting(1) != 0).into(),
        Warp::Sync => return 0,
        Warp::Permute => return arrived[a as usize / 4 % arrived.len()].map_or(0, |it| it[2]),
    };
    let undefined = u32::from_ne_bytes([UNDEFINED; 4]).into();
    arrived[source.unwrap_or(lane) as usize].map_or(undefined, |operands| operands[1])
}
