//! What a program does with two GPUs of the mock.

/// Uses both GPUs through the library, in a process that has the mock.
pub fn use_queues_and_pools(kind: &str) -> Result<(), warpway::Error> {
    let open = |number| warpway::raw::open_device(Some(&format!("{kind}:{number}")));
    let (first, second) = (open(0)?, open(1)?);
    let (copier, host) = (first.new_queue()?, first.pinned(3, 7u32)?);
    assert_ne!(first.native_queue(), copier.native_queue());
    let mut values = copier.zeros(3)?;
    values.start_write(&host)?;
    values.move_to(&first)?;
    assert_eq!(values.to_device(&second)?.to_vec()?, [7; 3]);

    // No launch, and so by the mock's clock no time.
    let pause = || {
        std::thread::sleep(std::time::Duration::from_millis(5));
        Ok(())
    };
    assert!(first.time(pause)?.1.is_zero());

    // The mock has 256 MiB. Each queue's pool gives its part back before another is refused.
    drop((first.zeros::<u8>(32 << 20)?, copier.zeros::<u8>(24 << 20)?));
    let large = first.zeros::<u8>(250 << 20)?;
    assert!(matches!(copier.zeros::<u8>(24 << 20), Err(warpway::Error::OutOfMemory { .. })));
    drop(large);
    Ok(())
}
