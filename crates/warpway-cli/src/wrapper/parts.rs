//! Shares out a program's kernels among workers, and where cores would stay idle, their targets too.

use std::sync::{Condvar, Mutex};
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
    let (spare, start) = (Mutex::new(Some(first)), Instant::now());
    let (left, taken) = (Mutex::new(parts.len()), Condvar::new());
    let left = || left.lock().expect("it is held only to count");
    let worker = || {
        let spare = spare.lock().ok().and_then(|mut spare| spare.take());
        spare.map(Ok).unwrap_or_else(|| {
            let patience = PATIENCE.saturating_sub(start.elapsed());
            drop(taken.wait_timeout_while(left(), patience, |left| *left > 0));
            crate::worker::new(toolchain)
        })
    };
    let results = in_parallel(&parts, worker, |worker, (number, part)| {
        *left() -= 1;
        taken.notify_all();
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
