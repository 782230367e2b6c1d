//! Kernels with barriers in loops, branches and calls, each with a fault at a random check of a random
//! item, against a model: the same code, run for one item at a time.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use kernels::{device, fault_of, mix, on_host};
use warpway::{Element, Grid, global_id, group_size, kernel, local_id};

/// Not a multiple of a subgroup.
const GROUP: usize = 37;
const ITEMS: usize = 3 * GROUP;
const LAUNCHES: u64 = 12;

/// Which check of which item fails, counted from 1.
#[derive(Clone, Copy, Element)]
struct Plan {
    item: usize,
    check: u32,
}

/// What a program can do.
trait Item {
    /// Counts a check, and says whether it is the one to fail.
    fn fails(&mut self) -> bool;
    fn step(&mut self);
    fn barrier(&mut self);
    fn input(&self, which: usize) -> u32;
    fn id(&self) -> usize;

    #[track_caller]
    #[inline(always)]
    fn check(&mut self) {
        assert!(!self.fails(), "as planned, in item {}", self.id());
    }

    /// A number for the whole group, which an item that faults never learns.
    #[track_caller]
    #[inline(always)]
    fn checked(&mut self, which: usize) -> u32 {
        self.check();
        self.input(which) % 4
    }

    /// The same for all items, but no compiler can know.
    fn hidden(&self, which: usize) -> u32 {
        self.input(which) % 3 + u32::from(self.id() as u32 == self.input(which))
    }

    fn own(&self, which: usize) -> u32 {
        (self.input(which) >> (self.id() % 23)) % 3
    }
}

struct OnDevice<'a> {
    plan: Plan,
    input: &'a [u32],
    /// For each item its steps, then for each the barriers that it has reached, then the times that
    /// an item found another behind.
    counts: &'a [AtomicU32],
    checks: u32,
}

impl Item for OnDevice<'_> {
    #[inline(always)]
    fn fails(&mut self) -> bool {
        self.checks += 1;
        self.id() == self.plan.item && self.checks == self.plan.check
    }

    #[inline(always)]
    fn step(&mut self) {
        self.counts[self.id()].fetch_add(1, Relaxed);
    }

    #[inline(always)]
    fn barrier(&mut self) {
        let reached = self.counts[ITEMS + self.id()].fetch_add(1, Relaxed) + 1;
        warpway::barrier();
        let neighbour = self.id() - local_id()[0] + (local_id()[0] + 1) % group_size()[0];
        if self.counts[ITEMS + neighbour].load(Relaxed) < reached {
            self.counts[2 * ITEMS].fetch_add(1, Relaxed);
        }
    }

    #[inline(always)]
    fn input(&self, which: usize) -> u32 {
        self.input[which]
    }

    #[inline(always)]
    fn id(&self) -> usize {
        global_id()[0]
    }
}

struct Model<'a> {
    plan: Plan,
    input: &'a [u32],
    id: usize,
    checks: u32,
    /// The steps so far, at each barrier that was reached and at the end.
    steps: Vec<u32>,
}

impl Item for Model<'_> {
    fn fails(&mut self) -> bool {
        self.checks += 1;
        self.id == self.plan.item && self.checks == self.plan.check
    }

    fn step(&mut self) {
        *self.steps.last_mut().unwrap() += 1;
    }

    fn barrier(&mut self) {
        self.steps.push(*self.steps.last().unwrap());
    }

    fn input(&self, which: usize) -> u32 {
        self.input[which]
    }

    fn id(&self) -> usize {
        self.id
    }
}

type Launch = fn(
    &warpway::Device,
    Plan,
    &warpway::Buffer<u32>,
    &mut warpway::Buffer<u32>,
) -> Result<(), warpway::Error>;

fn test(seed: u64, program: fn(&mut Model<'_>), launch: Launch) {
    let device = device();
    let mut faults = 0;
    for round in 0..LAUNCHES {
        let random = |salt: u64| (mix(mix(mix(seed, round), salt), 0) >> 32) as u32;
        let input: Vec<_> = (0..16).map(|which| random(which) | 1 << 31).collect();
        let model = |id, plan| {
            let mut model = Model { plan, input: &input, id, checks: 0, steps: vec![0] };
            let outcome = on_host(|| program(&mut model));
            (model, outcome)
        };
        let clean = Plan { item: usize::MAX, check: 0 };
        let item = random(100) as usize % ITEMS;
        let faulty = Plan { item, check: 1 + random(101) % model(item, clean).0.checks.max(1) };

        // The launch after a fault is clean.
        for plan in [faulty, clean] {
            let mut counts = device.zeros(2 * ITEMS + 1).unwrap();
            let fault = fault_of(
                &device,
                launch(&device, plan, &device.upload(&input).unwrap(), &mut counts),
            );
            let (counts, (victim, outcome)) = (counts.to_vec().unwrap(), model(item, plan));
            assert_eq!(counts[2 * ITEMS], 0, "an item passed a barrier early");
            let reported = fault.map(|it| (it.item, it.group, (it.location.unwrap(), it.message)));
            assert_eq!(
                reported,
                outcome.clone().err().map(|panic| ([item, 0, 0], [item / GROUP, 0, 0], panic))
            );
            faults += usize::from(outcome.is_err());

            for (id, &steps) in counts[..ITEMS].iter().enumerate() {
                let whole = model(id, clean).0.steps;
                let passed = victim.steps.len() - 1;
                let allowed = match outcome {
                    Err(_) if id == item => victim.steps[passed]..=victim.steps[passed],
                    // The others get as far as the last barrier, and never past the next.
                    Err(_) if id / GROUP == item / GROUP => {
                        passed.checked_sub(1).map_or(0, |last| whole[last])..=whole[passed]
                    }
                    _ => whole[whole.len() - 1]..=whole[whole.len() - 1],
                };
                assert!(
                    allowed.contains(&steps),
                    "round {round}: item {id} took {steps} steps, not {allowed:?}"
                );
            }
        }
    }
    assert!(faults > 0);
}

macro_rules! program {
    ($name:ident, |$item:ident| $body:block) => {
        #[test]
        fn $name() {
            #[inline(always)]
            fn program($item: &mut impl Item) $body

            #[kernel]
            fn run(plan: Plan, input: &[u32], counts: &[AtomicU32]) {
                program(&mut OnDevice { plan, input, counts, checks: 0 });
            }

            test(kernels::hash(stringify!($name)), |model| program(model), |device, plan, input, counts| {
                run(device, Grid::groups([ITEMS / GROUP], [GROUP]), plan, input, counts.atomic())
            });
        }
    };
}

/// Does a step, and then waits for the group.
#[inline(always)]
fn meet(item: &mut impl Item) {
    item.step();
    item.barrier();
}

/// Work of an item's own length, with a check in each round.
#[inline(always)]
fn work_alone(item: &mut impl Item, which: usize) {
    for _ in 0..item.own(which) {
        item.check();
        item.step();
    }
}

#[inline(never)]
fn number_after_meeting(item: &mut impl Item) -> u32 {
    item.check();
    meet(item);
    work_alone(item, 3);
    item.own(1)
}

/// The result comes back through a hidden pointer.
#[inline(never)]
fn array_after_meetings(item: &mut impl Item) -> [u32; 9] {
    for _ in 0..item.checked(4) {
        number_after_meeting(item);
    }
    [item.own(2); 9]
}

#[inline(never)]
fn array_alone(item: &mut impl Item) -> [u32; 9] {
    work_alone(item, 5);
    item.check();
    [item.own(2); 9]
}

program!(in_a_row, |item| {
    item.check();
    meet(item);
    meet(item);
    item.check();
    meet(item);
    item.check();
    item.step();
});

program!(in_a_loop_whose_length_is_checked, |item| {
    for _ in 0..item.checked(0) {
        meet(item);
        item.check();
    }
    meet(item);
});

program!(in_nested_loops, |item| {
    for _ in 0..item.checked(0) {
        work_alone(item, 1);
        for _ in 0..item.checked(2) {
            item.check();
            meet(item);
        }
    }
    item.check();
});

program!(in_one_arm_or_both, |item| {
    if item.checked(0) > 1 {
        meet(item);
        item.check();
    }
    if item.checked(1) > 1 {
        work_alone(item, 2);
        meet(item);
    } else {
        meet(item);
        item.check();
        meet(item);
    }
});

program!(after_loops_of_each_items_own_length, |item| {
    item.check();
    for _ in 0..item.own(0) {
        work_alone(item, 1);
        item.step();
    }
    meet(item);
    work_alone(item, 2);
    meet(item);
});

program!(in_calls, |item| {
    if number_after_meeting(item) == 1 {
        item.step();
    }
    if array_after_meetings(item)[4] == 1 {
        item.check();
    }
    meet(item);
});

program!(between_calls_that_fault, |item| {
    for _ in 0..item.checked(0) {
        if array_alone(item)[4] == 1 {
            item.step();
        }
        meet(item);
    }
});

program!(in_a_loop_that_skips_rounds, |item| {
    for round in 0..6 {
        item.step();
        if item.checked(round) == 0 {
            continue;
        }
        meet(item);
        if item.checked(round + 6) == 0 {
            break;
        }
    }
});

program!(in_a_loop_that_is_not_seen_to_be_uniform, |item| {
    item.check();
    for _ in 0..item.hidden(0) {
        item.check();
        meet(item);
        work_alone(item, 1);
    }
    meet(item);
});

program!(in_calls_that_are_not_seen_to_be_uniform, |item| {
    for _ in 0..item.checked(0) {
        for _ in 0..item.hidden(1) {
            array_after_meetings(item);
        }
        meet(item);
    }
    item.check();
});

program!(in_another_round_for_each_item, |item| {
    let (mut meetings, mut delay) = (item.checked(0), item.own(1));
    loop {
        item.step();
        if delay == 0 {
            item.barrier();
            item.check();
            if meetings == 0 {
                break;
            }
            meetings -= 1;
            delay = 1 + item.own(meetings as usize);
        }
        delay -= 1;
    }
});
