//! The pool, and the ways into and out of buffers.

use kernels::{device, words};
use warpway::{Device, Error};

use super::Outcome;

#[test]
fn a_dropped_buffer_is_used_again_and_never_shows() -> Outcome {
    let device = device();
    for len in [1, 100_000] {
        let mut used = device.filled(len, u32::MAX)?;
        let address = used.device_ptr();
        // It is dropped while this may still run.
        device.update(&mut used, (), |_, value, ()| *value = 7)?;
        drop(used);
        let zeros = device.zeros::<u32>(len)?;
        // An emulator has no pool, and small blocks on the CPU are the allocator's.
        assert!(zeros.device_ptr() == address || len == 1 || device.name().starts_with("emulate"));
        assert_eq!(zeros.to_vec()?, vec![0; len]);
    }
    device.trim()
}

#[test]
fn many_small_writes_arrive_without_a_wait_between_them() -> Outcome {
    let (device, host) = (device(), words(700_000));
    let mut values = device.zeros(host.len())?;
    for (number, part) in host.chunks(9001).enumerate() {
        // What was passed is gone before the device gets to it.
        values.slice_mut(number * 9001..number * 9001 + part.len())?.write(&Vec::from(part))?;
    }
    assert!(values.to_vec()? == host);
    Ok(())
}

#[test]
fn on_the_cpu_a_vector_becomes_a_buffer_and_back_where_it_is() -> Outcome {
    for device in [device(), Device::open_named("cpu")?, Device::open_named("host")?] {
        let mut vector = Vec::with_capacity(100);
        vector.extend([1u16, 2, 3]);
        let place = vector.as_ptr();
        let mut buffer = device.upload_vec(vector)?;
        device.update(&mut buffer, (), |_, value, ()| *value *= 2)?;
        let vector = buffer.into_vec()?;
        assert_eq!(vector, [2, 4, 6]);
        if ["cpu", "host"].contains(&device.name().as_str()) {
            assert_eq!((vector.as_ptr(), vector.capacity()), (place, 100));
        }
        assert_eq!(device.upload_vec(vec![(); 5])?.into_vec()?.len(), 5);
        assert_eq!(device.upload_vec(Vec::<u64>::with_capacity(4))?.into_vec()?, []);
        assert_eq!(device.upload(&[1, 2])?.into_vec()?, [1, 2]);
    }
    Ok(())
}

#[test]
fn a_buffer_is_copied_between_any_two_devices() -> Outcome {
    // More than the host holds at a time.
    let (cpu, host) =
        (Device::open_named("cpu")?, Vec::from_iter((0..4500u32).map(|row| [row; 1000])));
    let there = cpu.upload(&host)?.to_device(&device())?.to_device(&device())?;
    let mut back = cpu.zeros(host.len() + 1)?;
    back.slice_mut(1..)?.copy_from(&there)?;
    assert!(back.to_vec()?[1..] == host);
    assert!(matches!(back.copy_from(&there), Err(Error::Invalid(_))));

    let mut faulty = device().zeros::<u32>(1)?;
    let launch =
        faulty.device().clone().update(&mut faulty, (), |_, _, ()| panic!("at the source"));
    assert!(matches!(launch.and_then(|()| faulty.to_device(&cpu)), Err(Error::Fault(_))));
    Ok(())
}

#[test]
fn a_buffer_can_lie_in_memory_that_it_does_not_own() -> Outcome {
    let device = device();
    let owner = device.upload(&[1u32, 2, 3, 4])?;
    // SAFETY: the owner lives longer, and is used only in the queue's order.
    let mut guest = unsafe { device.buffer_at::<u32>(owner.device_ptr() + 4, 2)? };
    device.update(&mut guest, (), |_, value, ()| *value *= 10)?;
    drop(guest);
    assert_eq!(owner.to_vec()?, [1, 20, 30, 4]);
    for (address, len) in [(0, 1), (owner.device_ptr() + 1, 1), (owner.device_ptr(), usize::MAX)] {
        // SAFETY: these are refused.
        assert!(matches!(unsafe { device.buffer_at::<u32>(address, len) }, Err(Error::Invalid(_))));
    }
    let has_queue = ["cuda", "hip", "opencl"].iter().any(|kind| device.name().starts_with(kind));
    assert_eq!(device.native_queue().is_some(), has_queue);
    Ok(())
}
