//! Kernels that need much stack, on the devices that take it from a thread of the host.

use std::hint::black_box;

use kernels::{device, fault_of};
use warpway::{Device, Error, Grid, Slot, barrier, kernel, local_index};

type Outcome = Result<(), Error>;

fn descend(depth: u32) -> u32 {
    if depth == 0 { 0 } else { descend(depth - 1) + black_box([depth; 8])[3] }
}

#[kernel]
fn recurse(depth: u32, mut out: Slot<u32>) {
    barrier();
    out.set(descend(depth) + local_index() as u32);
}

#[kernel]
fn keep_array(mut out: Slot<u32>) {
    let mut array = [local_index() as u32; 2500];
    black_box(&mut array);
    barrier();
    out.set(black_box(&array)[77]);
}

#[kernel]
fn call_with_array(mut out: Slot<u32>) {
    #[inline(never)]
    fn through_array(value: u32) -> u32 {
        black_box(&mut [value; 2500])[77]
    }
    let value = through_array(local_index() as u32);
    barrier();
    out.set(value);
}

/// Whether a launch has run. An OpenCL runtime for CPUs may lack the stack for a group.
fn has_run(device: &Device, launch: Outcome) -> bool {
    match launch {
        Err(Error::Limit(why)) if device.name().starts_with("opencl") => {
            assert!(why.contains("past the limit") && why.contains("stack"), "{why}");
            false
        }
        launch => launch.map(|()| true).unwrap(),
    }
}

#[test]
fn a_thread_with_little_stack_can_launch_a_large_frame() -> Outcome {
    let device = Device::open_named("cpu")?;
    let mut out = device.zeros(1)?;
    let mut launch = |byte: u8| {
        device.tabulate(&mut out, (), move |_, ()| black_box(&mut [byte; 26_000])[9])?;
        out.to_vec()
    };
    // Loading takes more stack than launching.
    assert_eq!(launch(1)?, [1]);
    let small = std::thread::Builder::new().stack_size(24 << 10);
    let values =
        std::thread::scope(|scope| small.spawn_scoped(scope, || launch(2)).unwrap().join());
    assert_eq!(values.unwrap()?, [2]);
    Ok(())
}

#[test]
fn a_group_that_lacks_stack_is_refused() -> Outcome {
    let device = device();
    for items in [1024, 512] {
        let mut out = device.zeros(items)?;
        if has_run(&device, keep_array(&device, Grid::groups([1], [items]), &mut out)) {
            assert_eq!(out.to_vec()?, Vec::from_iter(0..items as u32));
        } else {
            assert_eq!(items, 1024);
        }
    }
    Ok(())
}

#[test]
fn a_group_needs_the_frame_of_a_call_only_once() -> Outcome {
    let device = device();
    let mut out = device.zeros(1024)?;
    call_with_array(&device, Grid::groups([1], [1024]), &mut out)?;
    assert_eq!(out.to_vec()?, Vec::from_iter(0..1024));
    Ok(())
}

#[test]
fn a_smaller_stack_makes_room_for_a_large_group() -> Outcome {
    let device = device();
    let mut out = device.zeros(1024)?;
    let mut launch = || recurse(&device, Grid::groups([1], [1024]), 3, &mut out);
    if !has_run(&device, launch()) {
        device.set_stack_size(2 << 10)?;
        launch()?;
    }
    assert_eq!(out.to_vec()?, Vec::from_iter(6..1030));
    Ok(())
}

#[test]
fn groups_are_chosen_for_the_stack_that_the_launch_has() -> Outcome {
    let device = device();
    // Metal gives no more than 32 KiB.
    device.set_stack_size(if device.name().starts_with("opencl") {
        256 << 10
    } else {
        32 << 10
    })?;
    let mut out = device.zeros(64)?;
    let mut launch =
        |depth| device.tabulate(&mut out, (), move |i, ()| descend(depth * (i == 5) as u32));
    let message = fault_of(&device, launch(1 << 30)).unwrap().message;
    assert!(message.contains("stack overflow"), "{message}");
    launch(100)?;
    assert_eq!(out.to_vec()?[4..7], [0, descend(100), 0]);
    Ok(())
}
