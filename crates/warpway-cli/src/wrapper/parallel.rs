//! Work on all cores.

/// How many a build may use.
pub(super) fn cores() -> usize {
    let jobs = std::env::var("CARGO_BUILD_JOBS").ok().and_then(|jobs| jobs.parse().ok());
    jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from)
}

/// Calls `work` for each item, on as many threads as there are cores, each with its own `state`.
pub(super) fn in_parallel<T: Sync, S, R: Send>(
    items: &[T],
    state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &T) -> R + Sync,
) -> Vec<R> {
    let threads = cores().min(items.len());
    let queue = std::sync::Mutex::new(items.iter().enumerate());
    let next = || queue.lock().ok()?.next();
    let drain = || {
        let mut state = state();
        std::iter::from_fn(next)
            .map(|(index, item)| (index, work(&mut state, item)))
            .collect::<Vec<_>>()
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..threads).map(|_| scope.spawn(drain)).collect();
        threads
            .into_iter()
            .flat_map(|thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
