//! Wherever a shortcut's premise holds, the whole kernel does not fault in a check that the shortcut
//! lacks, and gives the same results. Each is tried at the shortest length that its premise allows.

mod random;
#[path = "../seeded/mod.rs"]
mod seeded;

use warpway::raw::{Argument, Image, Program};
use warpway::{Device, Grid};
use warpway_compiler::{Compiler, Input, Job, Source, Toolchain};
use warpway_image::{Facts, Premise};

use seeded::Random;

const GROUP: [usize; 2] = [4, 2];
const GROUPS: [usize; 2] = [3, 2];
const EDGES: [i64; 9] =
    [127, 255, (1 << 31) - 4, 1 << 31, 1 << 32, -(1 << 31), i64::MAX, i64::MAX - 3, i64::MIN];

#[derive(Clone, Copy, Debug)]
struct Launch {
    length: u64,
    a: u64,
    b: u64,
}

impl Facts for Launch {
    fn argument(&self, number: u32, offset: u32, size: u32) -> Option<u64> {
        let word = [0, self.length, 0, self.a, self.b][number as usize];
        Some(word >> (8 * (offset % 8)) & u64::MAX >> (64 - 8 * size))
    }

    fn group_size(&self, dimension: u32) -> Option<u64> {
        Some(GROUP.get(dimension as usize).map_or(1, |&it| it as u64))
    }

    fn group_count(&self, dimension: u32) -> Option<u64> {
        Some(GROUPS.get(dimension as usize).map_or(1, |&it| it as u64))
    }
}

impl Launch {
    /// The same with the least length for which `premise` holds, if there is one.
    fn tightened(self, premise: &Premise) -> Option<Launch> {
        let holds = |length| premise.holds(&Launch { length, ..self });
        let (mut low, mut high) = (0, [1 << 30, u64::MAX].into_iter().find(|&it| holds(it))?);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if holds(middle) { (low, middle) } else { (middle + 1, high) };
        }
        Some(Launch { length: high, ..self })
    }

    /// The results, and whether an item has faulted.
    fn run(self, device: &Device, program: &Program) -> (Vec<u64>, bool) {
        let mut random = Random(0);
        let table = device.upload(&[(); 61].map(|()| random.next() | 1)).unwrap();
        let (out, values) = (device.zeros::<u64>(48).unwrap(), [0, self.b]);
        let arguments = [
            Argument::buffer(&table),
            Argument::int(self.length, 64),
            Argument::buffer(&out),
            Argument::int(self.a, 64),
            Argument::bytes_of(&values),
        ];
        // SAFETY: the kernel reads only the table, and each item writes a word of its own.
        let outcome = unsafe { program.launch(Grid::groups(GROUPS, GROUP), &arguments) };
        let has_faulted = outcome.and_then(|()| device.synchronize()).is_err();
        (out.to_vec().unwrap(), has_faulted)
    }
}

#[test]
fn a_shortcut_agrees_with_the_whole_kernel() {
    let compiler = Compiler::new(Toolchain::find().unwrap()).unwrap();
    let devices = ["cpu:baseline", "emulate:ptx"].map(|name| Device::open_named(name).unwrap());
    let (seeds, mut taken, mut exact) = (seeded::seeds(100), 0, 0);
    for seed in seeds.clone() {
        let text = random::kernel(seed);
        let source = Source::new([Input::Bytes("random.ll".into(), text.clone().into())], "k");
        let mut job = Job::new(source, vec!["cpu:baseline".into(), "emulate:ptx".into()]);
        job.uses_cache = false;
        let compiled = compiler.compile(&job).unwrap_or_else(|it| panic!("{seed}: {it}\n{text}"));
        let image = Image::from_bytes(&compiled.image).unwrap();
        let Some(shortcut) = image.shortcuts.first() else { continue };
        // SAFETY: the compiler has just made the image.
        let programs =
            devices.each_ref().map(|it| unsafe { Program::load(it, image.clone()) }.unwrap());
        let run = |launch: Launch| {
            let [expected, found] = [0, 1].map(|at| launch.run(&devices[at], &programs[at]));
            assert!(expected == found, "seed {seed}, {launch:?}:\n{text}");
            expected.1
        };
        let mut random = Random(seed);
        for _ in 0..24 {
            let [a, b] = [(); 2].map(|()| match random.below(4) {
                0 => random.pick(&EDGES) as u64,
                _ => (random.below(18) as u64).wrapping_sub(3),
            });
            let Some(launch) = Launch { length: 0, a, b }.tightened(&shortcut.premise) else {
                continue;
            };
            let has_faulted = run(launch);
            // With one element fewer, the launcher must fall back on the whole kernel.
            let shorter = Launch { length: launch.length.saturating_sub(1), ..launch };
            (taken, exact) = (taken + 1, exact + u64::from(run(shorter) && !has_faulted));
        }
    }
    eprintln!("{taken} launches took a shortcut, and for {exact} the premise had no slack");
    let count = seeds.end - seeds.start;
    assert!(taken > 5 * count && exact > count);
}
