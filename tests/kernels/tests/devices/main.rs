//! Several devices and several threads in one program, and the clock.

mod memory;
mod queues;
mod traffic;

use std::time::Duration;

use kernels::{device, fault_of};
use warpway::{Buffer, Device, Error, Fault, Grid, Slice, SliceMut, Slot, kernel};

type Outcome = Result<(), Error>;

const _: () = {
    const fn is_handle<T: Send + Sync>() {}
    const fn is_error<T: std::error::Error + Send + Sync + 'static>() {}
    is_handle::<(Device, Buffer<f32>, Slice<f32>, SliceMut<f32>, Grid, warpway::raw::Program)>();
    is_error::<Error>();
    is_error::<Fault>();
};

#[kernel]
fn double(mut value: Slot<u32>) {
    if let Some(value) = value.get_mut() {
        *value *= 2;
    }
}

#[test]
fn one_kernel_runs_on_two_devices() -> Outcome {
    let (first, second) = (device(), Device::open_named("cpu")?);
    let mut here = first.upload(&[1, 2, 3])?;
    double(&first, 3, &mut here)?;
    let mut there = second.upload(&here.to_vec()?)?;
    double(&second, 3, &mut there)?;
    assert_eq!((here.to_vec()?, there.to_vec()?), (vec![2, 4, 6], vec![4, 8, 12]));
    assert!(*here.device() == first.clone() && *there.device() != first);
    assert!(
        matches!(Device::open_named("tpu"), Err(Error::NoDevice(why)) if why.contains("`tpu`"))
    );
    Ok(())
}

#[test]
fn a_buffer_of_another_device_is_an_error() -> Outcome {
    let (device, other) = (device(), Device::open_named("cpu")?);
    let (mut own, mut foreign) = (device.upload(&[1u32])?, other.upload(&[2u32])?);
    let first = |_, values: &[u32]| values[0];
    let outcomes = [
        device.tabulate(&mut own, &foreign, first),
        device.tabulate(&mut foreign, &own, first),
        device.copy(&mut own, &foreign),
        device.copy(&mut foreign, &own),
        double(&device, 1, &mut foreign),
        device.reduce(&foreign, u32::max).map(drop),
    ];
    let expected = format!("a buffer of another `Device` (cpu) was passed to {}", device.name());
    for outcome in outcomes {
        assert!(
            matches!(&outcome, Err(Error::Invalid(why)) if why.contains(&expected)),
            "{outcome:?}"
        );
    }
    assert_eq!((own.to_vec()?, foreign.to_vec()?), (vec![1], vec![2]));
    Ok(())
}

#[test]
fn a_fault_stays_with_its_device_and_its_thread() -> Outcome {
    let (device, other) = (device(), device());
    let mut values = device.upload(&[u32::MAX])?;
    let mut overflow = || device.update(&mut values, (), |_, it, ()| *it = it.strict_add(1));

    let launch = overflow();
    other.synchronize()?;
    assert!(fault_of(&device, launch).is_some());

    // Another thread neither waits for this launch, nor gets its fault.
    let launch = overflow();
    let bystander = || {
        let mut own = device.upload(&[1u32])?;
        device.update(&mut own, (), |_, it, ()| *it = it.strict_add(1))?;
        device.synchronize().and_then(|()| own.to_vec())
    };
    assert_eq!(elsewhere(bystander)?, [2]);
    assert!(fault_of(&device, launch).is_some());
    device.synchronize()
}

fn elsewhere<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(work).join().unwrap())
}

#[test]
fn a_fault_is_not_lost_when_its_thread_does_not_wait() -> Outcome {
    let device = device();
    let (mut values, mut copy) = (device.upload(&[u32::MAX])?, device.zeros(1)?);
    let overflow =
        |values: &mut Buffer<u32>| device.update(values, (), |_, it, ()| *it = it.strict_add(1));
    let is_fault = |outcome: Outcome| matches!(outcome, Err(Error::Fault(_)));

    // Its thread has ended.
    assert!(is_fault(elsewhere(|| overflow(&mut values)).and_then(|()| device.synchronize())));
    // Another reads what it was to write, or what was made of that.
    assert!(is_fault(overflow(&mut values).and_then(|()| elsewhere(|| values.to_vec().map(drop)))));
    let launch = overflow(&mut values);
    let mut pass_on =
        || device.tabulate(&mut copy, &values, |i, values| values[i]).and_then(|()| copy.to_vec());
    assert!(is_fault(launch.and_then(|()| elsewhere(|| pass_on().map(drop)))));
    // It has passed through a third, which did not wait either.
    let (launch, (to, from)) = (overflow(&mut values), std::sync::mpsc::channel::<()>());
    let outcome = std::thread::scope(|scope| {
        let (done, copied) = std::sync::mpsc::channel();
        let (device, values, copy) = (&device, &values, &mut copy);
        scope.spawn(move || (done.send(device.copy(copy, values).map(|()| &*copy)), from.recv()));
        let copy = copied.recv().unwrap()?;
        let outcome = elsewhere(|| copy.to_vec().map(drop));
        drop(to);
        outcome
    });
    assert!(is_fault(launch.and(outcome)));
    // Another reads it through pinned memory, whichever of the two has started the copy.
    let mut host = device.pinned(1, 0)?;
    let launch = overflow(&mut values).and_then(|()| values.start_read(&mut host));
    assert!(is_fault(launch.and_then(|()| elsewhere(|| host.get().map(drop)))));
    let launch = overflow(&mut values);
    assert!(is_fault(launch.and_then(|()| elsewhere(|| {
        values.start_read(&mut host).and_then(|()| host.get().map(drop))
    }))));
    // Another does nothing but wait.
    assert!(is_fault(overflow(&mut values).and_then(|()| elsewhere(|| device.synchronize()))));
    // Each was returned once.
    device.synchronize()
}

#[test]
fn a_launch_on_the_cpu_does_not_hold_up_another_thread() -> Outcome {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    let (device, flags) = (Device::open_named("cpu")?, [const { AtomicBool::new(false) }; 2]);
    let meet = |own: usize| {
        device.tabulate(&mut device.zeros(1)?, (), |_, ()| {
            flags[own].store(true, SeqCst);
            // If launches took turns, this would give up after some seconds.
            assert!((0..20_000_000_000u64).any(|_| flags[1 - own].load(SeqCst)));
        })
    };
    std::thread::scope(|scope| {
        let other = scope.spawn(|| meet(1));
        meet(0).and(other.join().unwrap())
    })
}

#[test]
fn timing_covers_its_launches_and_returns_their_fault() -> Outcome {
    let (device, pause) = (device(), Duration::from_millis(20));
    let mut values = device.upload(&[u32::MAX])?;
    let (value, took) = device.time(|| {
        std::thread::sleep(pause);
        Ok(7)
    })?;
    assert!(value == 7 && took >= pause);
    let launch = || device.update(&mut values, (), |_, _, ()| panic!("timed"));
    assert!(matches!(device.time(launch), Err(Error::Fault(fault)) if fault.message == "timed"));
    Ok(())
}

#[test]
fn a_size_that_no_device_has_is_refused() {
    let device = device();
    for outcome in [device.set_stack_size(usize::MAX), device.set_heap_size(usize::MAX)] {
        assert!(matches!(outcome, Err(Error::Limit(_))), "{outcome:?}");
    }
}
