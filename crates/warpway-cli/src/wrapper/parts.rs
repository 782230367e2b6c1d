//! Shares out a program's kernels among workers, and where cores would stay idle, their targets too.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use warpway_compiler::{Compiled, Error, Job, Toolchain, Worker};
use warpway_image::{Image, Shortcut};

use super::parallel::{cores, in_parallel};
use crate::failure::{Failure, Result};

/// About what starting a worker takes. Results from the cache have all come by then.
const PATIENCE: Duration = Duration::from_millis(30);

/// The result of each job, which `compile` gets in parts, with the job's number.
pub(super) fn compile_all(
    jobs: &[Job],
    (first, toolchain): (Worker, &Toolchain),
    compile: impl Fn(&mut Worker, usize, &Job) -> Result<Compiled> + Sync,
) -> Vec<Result<Compiled>> {
    let mut parts = Vec::new();
    for (number, job) in jobs.iter().enumerate() {
        // Each part repeats the stages that targets share, and would dump them again.
        let is_split = 2 * jobs.len() <= cores() && job.dump.is_none();
        for targets in job.targets.chunks(if is_split { 1 } else { usize::MAX }) {
            let mut part = job.clone();
            part.targets = targets.into();
            parts.push((number, part));
        }
    }
    let (spare, taken, start) = (Mutex::new(Some(first)), AtomicUsize::new(0), Instant::now());
    let worker = || {
        let spare = spare.lock().ok().and_then(|mut it| it.take());
        while spare.is_none() && taken.load(Relaxed) < parts.len() && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
        }
        spare.map_or_else(|| crate::worker::new(toolchain), Ok)
    };
    let results = in_parallel(&parts, worker, |worker, (number, part)| {
        taken.fetch_add(1, Relaxed);
        compile(worker.as_mut().map_err(|failure| failure.clone())?, *number, part)
    });
    let mut results = results.into_iter();
    let wholes = parts.chunk_by(|a, b| a.0 == b.0).map(|parts| {
        let own: Vec<_> = results.by_ref().take(parts.len()).collect();
        own.into_iter().reduce(|all, next| merge(all?, next?)).expect("a job has a part")
    });
    wholes.collect()
}

/// What one job with the targets of both would have given, but for the files and the times.
fn merge(mut all: Compiled, next: Compiled) -> Result<Compiled> {
    let read = |it: &Compiled| {
        Image::from_bytes(&it.image).map_err(|why| Failure::from(Error::Internal(why.to_string())))
    };
    let (mut image, added) = (read(&all)?, read(&next)?);
    let before = image.builds.len() as u32;
    image
        .shortcuts
        .extend(added.shortcuts.into_iter().map(|it| Shortcut { of: before + it.of, ..it }));
    image.builds.extend(added.builds);
    all.image = image.to_bytes();
    let fresh: Vec<_> = next.warnings.into_iter().filter(|it| !all.warnings.contains(it)).collect();
    all.warnings.extend(fresh);
    let is_own = |target: &str| !["", "reporter"].contains(&target);
    all.timings.extend(next.timings.into_iter().filter(|(_, target, _)| is_own(target)));
    Ok(all)
}
