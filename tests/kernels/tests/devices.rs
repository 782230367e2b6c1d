//! Several devices and several threads in one program, and the clock.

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

    // With a second thread about, the launch itself must return the fault.
    let launch = std::thread::scope(|scope| scope.spawn(&mut overflow).join().unwrap());
    assert!(matches!(launch, Err(Error::Fault(_))));
    assert!(matches!(overflow(), Err(Error::Fault(_))));
    device.synchronize()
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
