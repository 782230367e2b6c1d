//! Sharing a launch's groups among the cores.
//!
//! The pool is our own, for its large stacks. The caller waits on a condition variable and not
//! through rayon, which would have it run other jobs while it holds its device's lock.

use std::iter::from_fn;
use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result};

/// The calling thread runs only kernels that need no more stack than this.
const CALLER_STACK: u64 = 32 << 10;
/// What it must have left besides, because the need is an estimate, and for signal handlers.
const CALLER_SPARE: u64 = 96 << 10;
/// So long the calling thread spins for the others' last ranges, which is about what it would take to wake it.
const PATIENCE: Duration = Duration::from_micros(50);
const POOL_STACK: u64 = 64 << 20;
/// Room on a thread's stack for what is not the kernel.
const SPARE_STACK: usize = 1 << 20;

static COUNT: LazyLock<usize> = LazyLock::new(|| {
    let chosen = std::env::var("WARPWAY_THREADS").ok().and_then(|count| count.parse().ok());
    chosen.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from)
});

pub(super) fn count() -> usize {
    *COUNT
}

/// The bytes that are left below the caller's frame. It is 0 if that is unknown, as on the stack
/// of a coroutine.
fn remaining_stack() -> u64 {
    thread_local!(static BOUNDS: Range<usize> = warpway_system::os::stack());
    let marker = 0u8;
    let here = (&raw const marker).addr();
    BOUNDS.with(|bounds| if bounds.contains(&here) { (here - bounds.start) as u64 } else { 0 })
}

fn pool(stack: u64) -> Result<Arc<ThreadPool>> {
    static POOL: Mutex<Option<(u64, Arc<ThreadPool>)>> = Mutex::new(None);
    let mut current = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = current.as_ref().filter(|(size, _)| *size >= stack) {
        return Ok(pool.clone());
    }
    let stack = stack.max(POOL_STACK);
    let build = move || {
        let builder =
            ThreadPoolBuilder::new().num_threads(count()).thread_name(|at| format!("warpway-{at}"));
        builder
            .stack_size((stack as usize).saturating_add(SPARE_STACK))
            .build()
            .map_err(io::Error::other)
    };
    // Building a pool takes more stack than a small calling thread has.
    let builder = thread::Builder::new().stack_size(SPARE_STACK).spawn(build);
    let built = builder.and_then(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic)));
    let pool = built.map_err(|error| {
        Error::Limit(format!(
            "cannot start threads with {stack} bytes of stack ({error}); see WARPWAY_STACK_SIZE"
        ))
    })?;
    Ok(current.insert((stack, Arc::new(pool))).1.clone())
}

/// The stretch of a job with which one worker starts. Since that is the same in each launch, a loop that runs
/// again finds its data in the cache of the same core.
#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
}

impl Share {
    /// Long ranges come first, then ever shorter ones, so that the workers end together.
    fn take(&self) -> Option<Range<u64>> {
        let end = |start: u64| start + ((self.end - start) / 8).max(1);
        let advance = |start| (start < self.end).then(|| end(start));
        #[allow(deprecated, reason = "its new name needs Rust 1.95")]
        let start = self.next.fetch_update(Relaxed, Relaxed, advance).ok()?;
        Some(start..end(start))
    }
}

struct Job<F> {
    run: F,
    total: u64,
    shares: Vec<Share>,
    done: Mutex<u64>,
    finished: Condvar,
}

impl<F: Fn(u32, Range<u64>)> Job<F> {
    /// Runs the worker's own share, and then helps with the others.
    fn work(&self, worker: u32) {
        let (others, own) = self.shares.split_at(worker as usize);
        let mut mine = 0;
        for range in own.iter().chain(others).flat_map(|share| from_fn(|| share.take())) {
            mine += range.end - range.start;
            (self.run)(worker, range);
        }
        let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
        *done += mine;
        if *done == self.total {
            self.finished.notify_one();
        }
    }
}

/// Calls `run` with a worker's number and a range, on `stack` bytes of stack, until the ranges have
/// covered `0..total`. No call starts or goes on after this returns.
pub(super) fn share(
    total: u64,
    stack: u64,
    run: impl Fn(u32, Range<u64>) + Send + Sync + 'static,
) -> Result<()> {
    let workers = total.min(count() as u64);
    let border = |worker: u64| total / workers * worker + worker.min(total % workers);
    let share = |worker| Share { next: border(worker).into(), end: border(worker + 1) };
    let shares = (0..workers).map(share).collect();
    let job = Arc::new(Job { run, total, shares, done: 0.into(), finished: Condvar::new() });
    let caller_works = stack <= CALLER_STACK && stack + CALLER_SPARE <= remaining_stack();
    let helpers = u32::from(caller_works)..workers as u32;
    if !helpers.is_empty() {
        let pool = pool(stack)?;
        for worker in helpers {
            let job = job.clone();
            pool.spawn(move || job.work(worker));
        }
    }
    if caller_works {
        job.work(0);
        let (start, is_done) =
            (Instant::now(), || job.done.try_lock().is_ok_and(|it| *it == total));
        while !is_done() && start.elapsed() < PATIENCE {
            (0..8).for_each(|_| std::hint::spin_loop());
        }
    }
    let done = job.done.lock().unwrap_or_else(PoisonError::into_inner);
    drop(job.finished.wait_while(done, |done| *done < total));
    Ok(())
}
