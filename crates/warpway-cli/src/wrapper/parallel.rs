//! Work on as many cores as cargo's jobserver gives.

use std::sync::{LazyLock, Mutex, mpsc};

use jobserver::Client;

/// Cargo's, or without one our own, with a token for each core but the one that we run on.
static JOBS: LazyLock<Option<Client>> = LazyLock::new(|| {
    // SAFETY: cargo has left these descriptors open for us, and they are checked to be pipes.
    let inherited = unsafe { Client::from_env_ext(true) }.client.ok();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    inherited.or_else(|| Client::new(cores - 1).ok())
});

/// How many cores are to be had just now.
pub(super) fn cores() -> usize {
    1 + JOBS.as_ref().and_then(|jobs| jobs.available().ok()).unwrap_or(0)
}

/// Calls `work` for each item, on this thread and on one more for each token that comes while items
/// are left. Each thread has its own `state`.
pub(super) fn in_parallel<T: Sync, S, R: Send>(
    items: &[T],
    state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &T) -> R + Sync,
) -> Vec<R> {
    with_tokens(JOBS.clone(), items, state, work)
}

fn with_tokens<T: Sync, S, R: Send>(
    jobs: Option<Client>,
    items: &[T],
    state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &T) -> R + Sync,
) -> Vec<R> {
    let (queue, results) = (Mutex::new(items.iter().enumerate()), Mutex::new(Vec::new()));
    let next = || queue.lock().ok()?.next();
    let drain = || {
        let mut state = state();
        for (index, item) in std::iter::from_fn(next) {
            let result = work(&mut state, item);
            results.lock().expect("it is held only to push").push((index, result));
        }
    };
    let (sender, tokens) = mpsc::channel();
    let forward = move |token| drop(sender.send(token));
    let requests = jobs.and_then(|jobs| jobs.into_helper_thread(forward).ok());
    std::thread::scope(|scope| {
        let drain = &drain;
        let is_left = || queue.lock().is_ok_and(|rest| rest.len() > 0);
        scope.spawn(move || {
            for token in tokens.into_iter().flatten().filter(|_| is_left()) {
                scope.spawn(move || (drain(), drop(token)));
            }
        });
        requests.iter().for_each(|it| (1..items.len()).for_each(|_| it.request_token()));
        drain();
        // This withdraws what is still asked for, and so ends the thread above.
        drop(requests);
    });
    let mut results = results.into_inner().expect("it is held only to push");
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

#[test]
fn there_is_one_thread_more_than_there_are_tokens_and_they_all_come_back() {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    for tokens in [0, 2] {
        let (jobs, threads) = (Client::new(tokens).unwrap(), AtomicUsize::new(0));
        // No thread goes on before all that there may be have started.
        let (all, items) = (Barrier::new(tokens + 1), [1, 2, 3, 4, 5, 6]);
        let start = || threads.fetch_add(1, Relaxed);
        let double = |_: &mut _, item: &i32| (all.wait(), 2 * item).1;
        assert_eq!(with_tokens(Some(jobs.clone()), &items, start, double), [2, 4, 6, 8, 10, 12]);
        assert_eq!((threads.into_inner(), jobs.available().unwrap()), (tokens + 1, tokens));
    }
}
