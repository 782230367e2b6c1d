//! Times the algorithms against rayon, and on CUDA against CUB. Each result is first compared with rayon's.

mod cases;
pub mod counts;
mod cub;

use std::cell::RefCell;

use bytemuck::{Pod, cast_slice};
use cases::{Case, OnDevice, OnHost};
use serde_json::json;
use warpway::{Buffer, Device, Element, Error};

use crate::Result;
use crate::loops::scramble;
use crate::race::{Job, Race, summary, take_turns};

const SIZES: [usize; 2] = [400_000, 4_000_000];
/// On a GPU, less would only time the launches.
const SIZES_ON_GPU: [usize; 2] = [4_000_000, 40_000_000];

type Keys = fn(u32, u32) -> u32;

/// Each gives the key for an index, among so many.
const KINDS: [(&str, Keys); 3] = [
    ("random", |index, _| scramble(index + 1)),
    ("sorted", |index, len| index * (u32::MAX / len)),
    ("nearly constant", |index, _| {
        if scramble(!index).is_multiple_of(100) { scramble(index) } else { 0x7654_3210 }
    }),
];

/// The inputs of the cases, and then their outputs.
pub struct Arrays<Words, Pairs, Places, Floats> {
    keys: Words,
    sorted: Words,
    /// The keys' highest 16 bits, which have runs where the keys are sorted.
    groups: Words,
    /// The indices in the order of their keys.
    order: Words,
    pairs: Pairs,
    out: Words,
    out_pairs: Pairs,
    places: Places,
    floats: Floats,
}

impl OnHost {
    fn new(len: usize, key: Keys) -> OnHost {
        let keys = Vec::from_iter((0..len as u32).map(|index| key(index, len as u32)));
        let pairs = Vec::from_iter(keys.iter().zip(0..).map(|(&key, index)| [key, index]));
        let mut out_pairs = pairs.clone();
        out_pairs.sort_unstable();
        let (sorted, order) = out_pairs.iter().map(|pair| (pair[0], pair[1])).unzip();
        let groups = keys.iter().map(|key| key >> 16).collect();
        Arrays {
            keys,
            sorted,
            groups,
            order,
            pairs,
            out: vec![0; len],
            out_pairs,
            places: vec![0; len],
            floats: vec![0.0; len],
        }
    }

    fn upload(&self, device: &Device) -> std::result::Result<OnDevice, Error> {
        Ok(Arrays {
            keys: device.upload(&self.keys)?,
            sorted: device.upload(&self.sorted)?,
            groups: device.upload(&self.groups)?,
            order: device.upload(&self.order)?,
            pairs: device.upload(&self.pairs)?,
            out: device.upload(&self.out)?,
            out_pairs: device.upload(&self.out_pairs)?,
            places: device.upload(&self.places)?,
            floats: device.upload(&self.floats)?,
        })
    }
}

/// A result, to compare.
pub trait Words {
    fn words(&self) -> Vec<u32>;
}

impl Words for () {
    fn words(&self) -> Vec<u32> {
        Vec::new()
    }
}

impl<T: Pod> Words for Vec<T> {
    fn words(&self) -> Vec<u32> {
        cast_slice(self).into()
    }
}

impl<T: Pod + Element> Words for Buffer<T> {
    fn words(&self) -> Vec<u32> {
        self.to_vec().expect("its making has been waited for").words()
    }
}

impl<A: Words, B: Words> Words for (A, B) {
    fn words(&self) -> Vec<u32> {
        [self.0.words(), self.1.words()].concat()
    }
}

impl<A: Words, B: Words, C: Words, D: Words> Words for Arrays<A, B, C, D> {
    fn words(&self) -> Vec<u32> {
        [self.out.words(), self.out_pairs.words(), self.places.words(), self.floats.words()]
            .concat()
    }
}

/// The bytes of the process that are in memory.
fn resident() -> Result<f64> {
    let pages = std::fs::read_to_string("/proc/self/statm")?;
    Ok(pages.split(' ').nth(1).ok_or("statm is short")?.parse::<f64>()? * 4096.0)
}

/// Fails unless the device gives rayon's result. Returns the memory that the CPU has taken beyond that result, in
/// copies of the input. The pool still holds all of it.
fn check(case: &Case, device: &Device, ours: &mut OnDevice, theirs: &mut OnHost) -> Result<f64> {
    (case.ours)(device, ours).and_then(|_| device.synchronize()).and_then(|()| device.trim())?;
    let before = resident()?;
    let result = (case.ours)(device, ours)?;
    let taken = device.synchronize().map(|()| resident())?? - before;
    let (result, expected) = (result.words(), (case.rayon)(theirs).words());
    if result != expected || ours.words() != theirs.words() {
        return Err(format!("{}: {device} does not give rayon's results", case.name).into());
    }
    let input = theirs.keys.len()
        * if case.name.contains("pairs") || case.name.contains("by_key") { 8 } else { 4 };
    Ok((taken - 4.0 * result.len() as f64).max(0.0) / input as f64)
}

pub fn run_all(race: &mut Race) -> Result {
    let (label, device) = race.devices.last().cloned().ok_or("there is no device")?;
    let cub = device.name().starts_with("cuda").then(cub::Cub::open).transpose()?;
    let is_wanted =
        |case: &&Case| race.only.is_empty() || race.only.iter().any(|name| name == case.name);
    let mut results = Vec::new();
    for size in if cub.is_some() { SIZES_ON_GPU } else { SIZES } {
        for (kind, key) in KINDS {
            let mut theirs = OnHost::new(size, key);
            let ours = RefCell::new(theirs.upload(&device)?);
            for case in cases::ALL.iter().filter(is_wanted) {
                let copies = check(case, &device, &mut ours.borrow_mut(), &mut theirs)?;
                let run = || {
                    Ok((case.ours)(&device, &mut ours.borrow_mut())
                        .and_then(|_| device.synchronize())?)
                };
                let mut jobs: Vec<(_, Job<'_>)> = vec![(label, Box::new(run))];
                match &cub {
                    Some(cub) => {
                        jobs.extend(cub.job(case, &device, &ours)?.map(|job| ("cub", job)))
                    }
                    None => jobs.push((
                        "rayon",
                        Box::new(|| {
                            (case.rayon)(&mut theirs);
                            Ok(())
                        }),
                    )),
                }
                let (labels, mut jobs): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
                let times = take_turns(&mut jobs)?.into_iter().map(summary);
                let seconds: serde_json::Map<_, _> =
                    labels.into_iter().map(String::from).zip(times).collect();
                let name = format!("{}, {kind}", case.name);
                results.push(
                    json!({"benchmark": name, "size": size, "seconds": seconds, "copies": copies}),
                );
            }
        }
    }
    race.results = results;
    Ok(())
}
