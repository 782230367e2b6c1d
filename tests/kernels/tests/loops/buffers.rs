//! The prelude on buffers.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use kernels::device;
use warpway::prelude::*;
use warpway::{Buffer, Error};

use crate::data::{numbers, panic_of};

#[test]
fn data_stays_on_its_device() -> Result<(), Error> {
    let (device, values) = (device(), numbers(5000));
    let buffer = device.upload(&values)?;
    let mut doubled: Buffer<u32> = buffer.par_iter().zip(&values).map(|(x, y)| x + y).collect();
    assert!(*doubled.device() == device);
    doubled.slice_mut(4000..)?.par_chunks_mut(100).for_each(|chunk| chunk.fill(1));
    let mut large: Buffer<u32> =
        doubled.slice(10..)?.par_iter().copied().filter(|&x| x > 1900).collect();
    large.par_sort_unstable_by(|a, b| b.cmp(a));
    let mut expected = Vec::from_iter(values[10..4000].iter().map(|x| 2 * x).filter(|&x| x > 1900));
    expected.sort_by(|a, b| b.cmp(a));
    assert_eq!(large.to_vec()?, expected);
    Ok(())
}

#[test]
fn a_reference_into_a_buffer_can_be_read() -> Result<(), Error> {
    let mut buffer = device().upload(&numbers(500))?;
    let greatest = |buffer: &Buffer<u32>| *buffer.par_iter().max().unwrap();
    assert_eq!(Some(&greatest(&buffer)), numbers(500).iter().max());
    buffer.slice_mut(7..8)?.fill(5000)?;
    assert_eq!([greatest(&buffer), greatest(&buffer)], [5000; 2]);
    Ok(())
}

#[test]
fn a_reference_into_a_view_is_read_anew_after_a_write() -> Result<(), Error> {
    let mut buffer = device().upload(&[1u32, 2, 3, 4])?;
    let mut view = buffer.slice_mut(..)?;
    assert_eq!(view.par_iter().max(), Some(&4));
    view.fill(9)?;
    assert_eq!(view.par_iter().max(), Some(&9));
    Ok(())
}

#[test]
fn references_into_views_that_overlap_keep_their_values() -> Result<(), Error> {
    let buffer = device().upload(&[1u32, 2, 3, 9])?;
    let (left, right) = (buffer.slice(..3)?, buffer.slice(1..)?);
    let steepest = left.par_iter().zip(right.par_iter()).max_by_key(|(a, b)| *b - *a);
    assert_eq!(steepest, Some((&3, &9)));
    Ok(())
}

#[test]
fn buffers_of_two_devices_are_a_panic() -> Result<(), Error> {
    let (here, there) = (device().upload(&[1u8])?, device().upload(&[2u8])?);
    assert!(panic_of(|| here.par_iter().zip(&there).count()).contains("another `Device`"));
    Ok(())
}

#[test]
fn a_loop_uses_the_statics_of_the_installed_device() -> Result<(), Error> {
    warpway::device_static! {
        static HITS: AtomicU32 = 5;
    }
    let (first, second) = (device(), device());
    let hit = || (0..10).into_par_iter().for_each(|_| _ = HITS.fetch_add(1, Relaxed));
    first.install(|| {
        second.install(hit);
        hit();
        hit();
    });
    assert_eq!((first.read(&HITS)?, second.read(&HITS)?), (25, 15));
    Ok(())
}

#[test]
fn a_reduction_of_values_reads_whole_sectors() -> Result<(), warpway::Error> {
    let device = kernels::device();
    // Runs of 1, of 3, and of several turns.
    for len in [100u32, 10_000, 200_000] {
        let values = device.upload(&Vec::from_iter(0..len))?;
        let odd = || values.par_iter().filter_map(|&value| (value % 2 == 1).then_some(value));
        let join = |a: (u32, u32), b: (u32, u32)| if a.1 + 2 == b.0 { (a.0, b.1) } else { (0, 0) };
        let run = || Ok(odd().map(|value| (value, value)).reduce_with(join));
        if device.name() != "emulate:ptx" {
            assert_eq!(run()?, Some((1, len - 1)));
            continue;
        }
        let (span, launches) = device.count_traffic(run)?;
        assert_eq!((span, launches[0].races), (Some((1, len - 1)), 0));
        assert!(launches[0].sectors_read <= u64::from(len) / 7, "{}", launches[0]);
    }
    Ok(())
}
