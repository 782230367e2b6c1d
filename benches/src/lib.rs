//! Timing two things against each other on a machine that may be busy.

use std::time::{Duration, Instant};

/// The shortest time of each of two jobs, which take turns.
pub fn race<E>(
    rounds: usize,
    mut first: impl FnMut() -> Result<(), E>,
    mut second: impl FnMut() -> Result<(), E>,
) -> Result<[Duration; 2], E> {
    let mut best = [Duration::MAX; 2];
    for _ in 0..rounds {
        for (best, job) in best.iter_mut().zip([&mut first as &mut dyn FnMut() -> _, &mut second]) {
            let start = Instant::now();
            job()?;
            *best = start.elapsed().min(*best);
        }
    }
    Ok(best)
}

/// Prints the times of the device and of rayon, and their ratio.
pub fn report(name: &str, device: &warpway::Device, [ours, theirs]: [Duration; 2]) {
    let host = if cfg!(target_feature = "avx2") { "rayon" } else { "rayon for baseline x86-64" };
    println!(
        "{name} on {device}: {ours:.2?}; {host}: {theirs:.2?}; ratio {:.3}",
        ours.div_duration_f64(theirs)
    );
}
