//! Safe code that tries to do harm with what a loop borrows.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use kernels::{device, fault_of};
use warpway::prelude::*;

use crate::data::{Counted, lines, numbers, panic_of};

#[test]
fn a_write_leaves_its_shared_neighbours_alone() {
    let mut bytes = Vec::from_iter(0..=100u8);
    let (before, rest) = bytes.split_at_mut(33);
    let (middle, after) = rest.split_at_mut(35);
    let (before, after) = (&*before, &*after);
    middle.par_iter_mut().for_each(|x| *x = before[32] + after[0]);
    assert_eq!(bytes, [Vec::from_iter(0..33), vec![100; 35], Vec::from_iter(68..=100)].concat());
}

#[test]
fn what_was_written_before_a_fault_comes_back() {
    let (mut values, visits) = (vec![0u32; 100], AtomicU32::new(0));
    let change = |(at, x): (usize, &mut u32)| {
        *x = 7;
        visits.fetch_add(1, Relaxed);
        assert!(at != 50, "half-way");
    };
    let payload = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        values.par_iter_mut().enumerate().for_each(change)
    }));
    assert_eq!(payload.unwrap_err().downcast_ref::<String>().unwrap(), "half-way");
    assert_eq!(values[50], 7);
    assert_eq!(values.iter().sum::<u32>(), 7 * visits.into_inner());
}

#[test]
fn after_a_fault_nothing_is_dropped_twice_and_results_are_dropped() {
    let drops = Vec::from_iter((0..200).map(|_| AtomicUsize::new(0)));
    let items = Vec::from_iter((0..).zip(&drops).map(|(at, count)| Counted(at, count)));
    let mut out = Vec::new();
    let check = |it: &Counted<'_>| assert!(it.0 != 120, "half-way");
    assert_eq!(
        panic_of(|| items.into_par_iter().inspect(check).collect_into_vec(&mut out)),
        "half-way"
    );
    assert!(out.is_empty());
    // A device does not unwind, so it forgets the item that it was holding.
    let is_right = |(at, count): (usize, &AtomicUsize)| {
        count.load(Relaxed) == 1 || at == 120 && count.load(Relaxed) == 0
    };
    assert!(drops.iter().enumerate().all(is_right), "{drops:?}");
}

#[test]
fn an_iterator_may_be_leaked_or_never_used() {
    let (mut values, drops) = (numbers(10), AtomicUsize::new(0));
    #[allow(clippy::forget_non_drop)]
    std::mem::forget(values.par_iter_mut());
    std::mem::forget(vec![Counted(1, &drops)].into_par_iter());
    drop([Counted(2, &drops), Counted(3, &drops)].into_par_iter());
    assert_eq!((values, drops.into_inner()), (numbers(10), 2));
}

#[test]
fn a_result_that_is_leaked_on_a_device_is_an_error() {
    let leak = || (0..4u32).into_par_iter().map(|x| &*Box::leak(Box::new(x))).collect::<Vec<_>>();
    match device().name().as_str() {
        "host" => assert_eq!(leak(), [&0, &1, &2, &3]),
        _ => assert!(panic_of(leak).contains("points to the device's own memory")),
    }
}

#[test]
fn a_constant_outlives_its_device() {
    let names: Vec<&'static str> =
        device().install(|| (0..2usize).into_par_iter().map(|x| ["no", "yes"][x]).collect());
    assert_eq!(names, ["no", "yes"]);
}

#[test]
fn a_comparison_that_is_no_order_loses_no_element() {
    let (mut shuffled, mut expected) = (lines(), lines());
    let calls = AtomicU32::new(0);
    let toss = |_: &String, _: &String| {
        kernels::mix(calls.fetch_add(1, Relaxed).into(), 1).cmp(&(1 << 63))
    };
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| shuffled.par_sort_by(toss)));
    shuffled.sort();
    expected.sort();
    assert_eq!(shuffled, expected);
}

#[test]
fn loops_on_several_threads_share_an_atomic() {
    let count = AtomicU32::new(0);
    let add = || {
        (0..10).for_each(|_| (0..100).into_par_iter().for_each(|_| _ = count.fetch_add(1, Relaxed)))
    };
    std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(add))));
    assert_eq!(count.into_inner(), 3000);
}

#[test]
fn the_closures_of_other_calls_borrow_too() -> Result<(), warpway::Error> {
    let (device, lines, calls) = (device(), lines(), AtomicU32::new(0));
    let mut lengths = device.zeros(302)?;
    let measure = |i: usize, ()| {
        calls.fetch_add(1, Relaxed);
        lines[i].len()
    };
    let fault = fault_of(&device, device.tabulate(&mut lengths, (), measure)).unwrap();
    assert_eq!((fault.item[0], calls.load(Relaxed)), (301, 302));
    assert_eq!(lengths.to_vec()?[..301], Vec::from_iter(lines.iter().map(String::len)));
    Ok(())
}
