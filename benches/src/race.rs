//! Checks the contenders of one benchmark against each other, then times them in turns.

use std::cell::Cell;
use std::time::{Duration, Instant};

use bytemuck::{Pod, cast_slice};
use serde_json::{Value, json};
use warpway::{Buffer, Device, Element, Error};

use crate::Result;
use crate::peers::{Launch, Peer};

const ROUNDS: usize = 11;
/// A turn repeats its job until about this much time has passed.
const TURN: Duration = Duration::from_millis(8);

type Ours<T> = fn(&Device, usize, &[Buffer<T>], &mut [Buffer<T>]) -> std::result::Result<(), Error>;
type Host<T> = fn(usize, &[Vec<T>], &mut [Vec<T>]);
pub type Job<'a> = Box<dyn FnMut() -> Result + 'a>;

pub struct Case<T: Element> {
    pub name: &'static str,
    /// One to count at, and two to time at.
    pub sizes: [usize; 3],
    pub inputs: fn(usize) -> Vec<Vec<T>>,
    /// The length of each output. The first is the result, and the others are for its making.
    pub outputs: fn(usize) -> Vec<usize>,
    pub ours: Ours<T>,
    pub host: Host<T>,
    /// The host's name in the results, if it is a contender.
    pub host_is_timed_as: Option<&'static str>,
    /// None, if the kernel has no twins.
    pub peer: fn(usize) -> Vec<Launch>,
    /// By how much floats may differ. Otherwise every bit must be the same.
    pub tolerance: Option<f32>,
}

pub struct Race {
    /// Warpway's devices, each with its name in the results.
    pub devices: Vec<(&'static str, Device)>,
    pub peers: Vec<(String, Box<dyn Peer>)>,
    /// Whether the sectors on the first device count, in place of time.
    pub counts_sectors: bool,
    /// The benchmarks to run, if not all.
    pub only: Vec<String>,
    pub results: Vec<Value>,
}

impl Race {
    pub fn run<T: Element + Pod + Send>(&mut self, case: Case<T>) -> Result {
        if !self.only.is_empty() && !self.only.iter().any(|name| name == case.name) {
            return Ok(());
        }
        let mut sizes =
            Vec::from(if self.counts_sectors { &case.sizes[..1] } else { &case.sizes[1..] });
        sizes.dedup();
        for size in sizes {
            let (names, mut jobs): (Vec<_>, Vec<_>) =
                self.contenders(&case, size)?.into_iter().unzip();
            let (unit, figures) = match self.counts_sectors {
                true => (
                    "sectors",
                    jobs.iter_mut().map(|job| self.sectors(job)).collect::<Result<_>>()?,
                ),
                false => ("seconds", take_turns(&mut jobs)?),
            };
            let figures: serde_json::Map<_, _> =
                names.into_iter().zip(figures.into_iter().map(summary)).collect();
            drop(jobs);
            self.results.push(json!({"benchmark": case.name, "size": size, unit: figures}));
        }
        Ok(())
    }

    fn sectors(&self, job: &mut Job<'_>) -> Result<Vec<f64>> {
        let (outcome, launches) = self.devices[0].1.count_traffic(|| Ok(job()))?;
        outcome.map(|()| {
            vec![launches.iter().map(|it| (it.sectors_read + it.sectors_written) as f64).sum()]
        })
    }

    /// Each has run once, and has given what the host gives.
    fn contenders<'a, T: Element + Pod>(
        &'a self,
        case: &Case<T>,
        n: usize,
    ) -> Result<Vec<(String, Job<'a>)>> {
        let (&Case { ours, host, .. }, inputs, lengths) =
            (case, (case.inputs)(n), (case.outputs)(n));
        let mut outputs: Vec<_> = lengths.iter().map(|&length| vec![T::zeroed(); length]).collect();
        let blank = outputs.clone();
        host(n, &inputs, &mut outputs);
        let check = |name: &str, found: &[u32]| {
            let agree = |(&a, &b): (&u32, &u32)| {
                a == b
                    || case
                        .tolerance
                        .is_some_and(|it| (f32::from_bits(a) - f32::from_bits(b)).abs() <= it)
            };
            let expected = cast_slice::<_, u32>(&outputs[0]);
            match expected.len() == found.len() && expected.iter().zip(found).all(agree) {
                true => Ok(()),
                false => {
                    Err(format!("{} of {n}: {name} does not give the host's results", case.name))
                }
            }
        };
        let mut all: Vec<(_, Job<'a>)> = Vec::new();
        for (name, device) in &self.devices {
            let upload = |all: &[Vec<T>]| {
                all.iter().map(|it| device.upload(it)).collect::<std::result::Result<Vec<_>, _>>()
            };
            let (ins, mut outs) = (upload(&inputs)?, upload(&blank)?);
            ours(device, n, &ins, &mut outs)?;
            check(name, cast_slice(&outs[0].to_vec()?))?;
            all.push((
                name.to_string(),
                Box::new(move || {
                    Ok(ours(device, n, &ins, &mut outs).and_then(|()| device.synchronize())?)
                }),
            ));
        }
        let launches = (case.peer)(n);
        for (name, peer) in self
            .peers
            .iter()
            .filter(|(_, it)| launches.first().is_some_and(|first| it.has(first.kernel)))
        {
            let contents: Vec<_> = inputs.iter().chain(&blank).map(|it| cast_slice(it)).collect();
            let prepared = peer.prepare(&contents, launches.clone())?;
            prepared.run()?;
            check(name, &prepared.read(inputs.len(), cast_slice::<_, u32>(&blank[0]).len())?)?;
            all.push((name.clone(), Box::new(move || prepared.run())));
        }
        let on_host = move || {
            host(n, &inputs, &mut outputs);
            Ok(())
        };
        if let Some(name) = case.host_is_timed_as.filter(|_| !self.counts_sectors) {
            all.push((name.into(), Box::new(on_host)));
        }
        Ok(all)
    }
}

pub fn summary(mut seconds: Vec<f64>) -> Value {
    seconds.sort_by(f64::total_cmp);
    let [low, median, high] = [1, 2, 3].map(|quarter| seconds[quarter * seconds.len() / 4]);
    json!({"median": median, "spread": (high - low) / median})
}

thread_local! {
    /// While jobs take turns, the time of this turn that does not count.
    static UNTIMED: Cell<Option<Duration>> = const { Cell::new(None) };
}

pub fn is_timing() -> bool {
    UNTIMED.get().is_some()
}

/// Does a part of a job that is not to be timed.
pub fn untimed<T>(work: impl FnOnce() -> T) -> T {
    let (start, value) = (Instant::now(), work());
    UNTIMED.set(UNTIMED.get().map(|before| before + start.elapsed()));
    value
}

/// For each job, the seconds that one run of it took in each round.
pub fn take_turns(jobs: &mut [Job<'_>]) -> Result<Vec<Vec<f64>>> {
    let mut times = vec![Vec::new(); jobs.len()];
    for _ in 0..ROUNDS {
        for (job, times) in jobs.iter_mut().zip(&mut times) {
            // The threads of the last contender stop spinning, and this one's wake up.
            std::thread::sleep(Duration::from_millis(2));
            job()?;
            UNTIMED.set(Some(Duration::ZERO));
            let (start, mut runs) = (Instant::now(), 0);
            while runs == 0 || start.elapsed() < TURN {
                job()?;
                runs += 1;
            }
            times.push(
                (start.elapsed() - UNTIMED.take().unwrap_or_default()).as_secs_f64()
                    / f64::from(runs),
            );
        }
    }
    Ok(times)
}
