//! Several queues on one device, events, and pinned memory.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use kernels::{device, mix};
use rayon::prelude::*;
use warpway::{Buffer, Device, Error};

use super::Outcome;

const ROUNDS: u64 = 2000;

/// It takes long enough for a queue that does not wait for it to get ahead.
fn stir(queue: &Device, values: &mut Buffer<u64>) -> Outcome {
    queue.update(values, (), |_, value, ()| *value = (0..ROUNDS).fold(*value, mix))
}

fn stirred(value: u64, times: usize) -> u64 {
    (0..times).fold(value, |value, _| (0..ROUNDS).fold(value, mix))
}

#[test]
fn queues_take_turns_at_one_buffer() -> Outcome {
    let first = device();
    let (second, third) = (first.new_queue()?, first.new_queue()?);
    let mut values = first.filled(256, 1)?;
    for queue in [&second, &first, &third, &second, &first, &third] {
        stir(queue, &mut values)?;
    }
    values.move_to(&second)?;
    stir(&second, &mut values)?;
    assert!(*values.device() == second);
    // The owner's pool must not give this memory out while the other queue reads it.
    let mut copy = third.zeros(256)?;
    third.copy(&mut copy, &values)?;
    drop(values);
    let _next = second.filled(256, 0u64)?;
    assert_eq!(copy.to_vec()?, [stirred(1, 7); 256]);
    assert!(matches!(copy.move_to(&device()), Err(Error::Invalid(_))));
    Ok(())
}

#[test]
fn copies_from_and_to_pinned_memory_keep_their_order() -> Outcome {
    let device = device();
    let (copier, mut host) = (device.new_queue()?, device.pinned(256, 0u64)?);
    let mut results = [device.pinned(256, 0)?, device.pinned(256, 0)?, device.pinned(256, 0)?];
    for (seed, result) in (1..).zip(&mut results) {
        host.get_mut()?.fill(seed);
        let mut values = copier.zeros(256)?;
        values.start_write(&host)?;
        values.move_to(&device)?;
        stir(&device, &mut values)?;
        values.start_read(result)?;
    }
    // This must wait for the copy to its source, which is on another queue.
    let mut again = copier.zeros(256)?;
    again.start_write(&results[2])?;
    assert_eq!(again.to_vec()?, [stirred(3, 1); 256]);
    for (seed, result) in (1..).zip(&results) {
        assert_eq!(result.get()?, [stirred(seed, 1); 256]);
    }
    assert!(matches!(again.start_write(&device.pinned(1, 0)?), Err(Error::Invalid(_))));
    assert!(matches!(again.start_write(&super::device().pinned(256, 0)?), Err(Error::Invalid(_))));

    let launch = copier.update(&mut again, (), |_, _, ()| panic!("before the copy"));
    let outcome =
        launch.and_then(|()| again.start_read(&mut host)).and_then(|()| host.get().map(drop));
    assert!(matches!(outcome, Err(Error::Fault(_))));
    Ok(())
}

warpway::device_static! {
    static COUNT: AtomicU32 = 0;
}

#[test]
fn the_host_uses_a_static_only_between_launches() -> Outcome {
    warpway::device_static! {
        static TURNS: AtomicU32 = 0;
    }
    const ITEMS: u32 = 64;
    let device = device();
    let count = || {
        device.update(&mut device.zeros(ITEMS as usize)?, (), |_, value: &mut u64, ()| {
            *value = (0..ROUNDS).fold(TURNS.fetch_add(1, Relaxed).into(), mix);
        })
    };
    let look = || device.read(&TURNS).map(|turns| assert_eq!(turns % ITEMS, 0));
    std::thread::scope(|scope| {
        let counter = scope.spawn(|| (0..20).try_for_each(|_| count()));
        while !counter.is_finished() {
            look().and(device.write(&TURNS, ITEMS))?;
        }
        counter.join().unwrap()
    })?;
    // On `host`, a thread that waits for its launch may be given another of these jobs.
    device.write(&TURNS, 0)?;
    (0..32).into_par_iter().try_for_each(|_| count().and_then(|()| look()))?;
    assert_eq!(device.read(&TURNS)?, 32 * ITEMS);
    Ok(())
}

#[test]
fn an_event_orders_two_queues_that_share_a_static() -> Outcome {
    let first = device();
    let second = first.new_queue()?;
    let (mut slow, mut seen) = (first.filled(256, 1)?, second.zeros(1)?);
    for round in 1..4 {
        let start = first.record()?;
        stir(&first, &mut slow)?;
        first.update(&mut slow, (), |_, _, ()| _ = COUNT.fetch_add(1, Relaxed))?;
        let end = first.record()?;
        second.wait_for(&end)?;
        second.tabulate(&mut seen, (), |_, ()| COUNT.load(Relaxed))?;
        assert_eq!(seen.to_vec()?, [256 * round]);
        assert!(end.since(&start)? > Duration::ZERO && start.since(&end)? == Duration::ZERO);
    }
    assert_eq!(second.read(&COUNT)?, 768);
    assert!(matches!(first.record()?.since(&device().record()?), Err(Error::Invalid(_))));
    Ok(())
}
