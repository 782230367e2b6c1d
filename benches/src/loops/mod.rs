//! Times the same programs with rayon's prelude, and with ours on `host` and on a device.

use std::cell::RefCell;

use serde_json::json;
use warpway::Device;

use crate::Result;
use crate::race::{Job, Race, summary, take_turns};

/// A name, and a function that returns a sample of its result.
type Program = (&'static str, fn(&mut Data) -> f64);

macro_rules! named {
    ($($program:ident),*) => { [$((stringify!($program), $program)),*] };
}

mod ours {
    use warpway::prelude::*;

    use super::*;
    include!("programs.rs");
}

mod theirs {
    use rayon::prelude::*;

    use super::*;
    include!("programs.rs");
}

const LEN: usize = 4_000_000;

pub struct Data {
    xs: Vec<f32>,
    ys: Vec<f32>,
    out: Vec<f32>,
    numbers: Vec<u32>,
    points: Vec<[f32; 3]>,
    /// Where each row of a sparse matrix starts.
    starts: Vec<usize>,
    lines: Vec<String>,
    tree: Tree,
}

struct Tree(Option<Box<(u32, Tree, Tree)>>);

impl Tree {
    /// The even numbers from `2 * low` to below `2 * high`.
    fn of(low: u32, high: u32) -> Tree {
        let middle = low.midpoint(high);
        Tree(
            (low < high)
                .then(|| Box::new((2 * middle, Tree::of(low, middle), Tree::of(middle + 1, high)))),
        )
    }

    fn contains(&self, key: u32) -> bool {
        let mut tree = self;
        while let Some(node) = &tree.0 {
            if node.0 == key {
                return true;
            }
            tree = if key < node.0 { &node.1 } else { &node.2 };
        }
        false
    }
}

pub fn scramble(seed: u32) -> u32 {
    let mixed = (seed ^ seed >> 16).wrapping_mul(0x7feb_352d);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x846c_a68b);
    mixed ^ mixed >> 16
}

impl Data {
    fn new() -> Data {
        let numbers = Vec::from_iter((1..=LEN as u32).map(scramble));
        let fractions = |shift: u32| {
            Vec::from_iter(numbers.iter().map(|it| f32::from((it >> shift) as u8) / 256.0))
        };
        let (xs, ys) = (fractions(0), fractions(8));
        let points = xs.as_chunks().0[..100_000].to_vec();
        let ends = numbers
            .iter()
            .scan(0, |end, it| Some(std::mem::replace(end, *end + *it as usize % 16)));
        let line = |it: &u32| {
            format!("{} /page/{} 200 {}", ["GET", "POST"][*it as usize % 2], it % 999, it % 4001)
        };
        let (starts, lines) =
            (ends.take(LEN / 10).collect(), numbers[..100_000].iter().map(line).collect());
        Data {
            xs,
            ys,
            out: vec![0.0; LEN],
            numbers,
            points,
            starts,
            lines,
            tree: Tree::of(0, 20_000),
        }
    }
}

pub fn run_all(race: &mut Race) -> Result {
    let (data, host) = (RefCell::new(Data::new()), ("host", Device::open_named("host")?));
    for ((name, ours), (_, theirs)) in ours::ALL.into_iter().zip(theirs::ALL) {
        if !race.only.is_empty() && !race.only.iter().any(|wanted| wanted == name) {
            continue;
        }
        let (data, expected) = (&data, theirs(&mut data.borrow_mut()));
        let mut jobs: Vec<(_, Job<'_>)> = Vec::new();
        for (label, device) in race.devices.iter().chain([&host]) {
            data.borrow_mut().out.fill(0.0);
            let run = move || device.install(|| ours(&mut data.borrow_mut()));
            // Rayon adds floats in another order.
            if (run() - expected).abs() > expected.abs() / 1000.0 {
                return Err(format!("{name}: {label} gives {}, but rayon {expected}", run()).into());
            }
            jobs.push((*label, Box::new(move || ignore(run()))));
        }
        jobs.push(("rayon", Box::new(move || ignore(theirs(&mut data.borrow_mut())))));
        let (labels, mut jobs): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
        let times = take_turns(&mut jobs)?.into_iter().map(summary);
        let seconds: serde_json::Map<_, _> =
            labels.into_iter().map(String::from).zip(times).collect();
        race.results.push(json!({"benchmark": name, "seconds": seconds}));
    }
    Ok(())
}

fn ignore(sample: f64) -> Result {
    std::hint::black_box(sample);
    Ok(())
}
