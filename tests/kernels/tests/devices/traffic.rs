//! The emulator's counts, for kernels of which they can be worked out by hand.

use std::hint::black_box;

use kernels::device;
use warpway::{Error, Group, Shared, Slot, Traffic, kernel, local_index};

use super::Outcome;

/// Each item reads the word at `stride` times its number.
#[kernel(group = [32])]
fn banks(group: &mut Group, stride: usize, mut out: Slot<u32>, mut words: Shared<[u32; 1024]>) {
    group.write(|writing| *words.slot(writing) = 1);
    out.set(words.read(group)[local_index() * stride % 1024]);
}

#[test]
fn sectors_and_conflicts_are_those_of_the_hardware() -> Outcome {
    let device = device();
    if device.name() != "emulate:ptx" {
        let is_refused = matches!(device.count_traffic(|| Ok(())), Err(Error::Invalid(_)));
        assert_eq!(is_refused, !device.name().starts_with("emulate"));
        return Ok(());
    }
    let (words, mut out) = (device.zeros::<u32>(1 << 14)?, device.zeros::<u32>(64)?);
    let count = |launch: &mut dyn FnMut() -> Outcome| -> Result<Traffic, Error> {
        Ok(device.count_traffic(launch)?.1.pop().expect("there was a launch"))
    };
    // Two warps read neighbours, one word, neighbours from within a sector, every second word, and far apart.
    for (stride, offset, sectors) in [(1, 0, 8), (0, 0, 2), (1, 1, 10), (2, 0, 16), (100, 0, 64)] {
        let it = count(&mut || {
            device.tabulate(&mut out, &words, move |i, words| words[i * stride + offset])
        })?;
        assert_eq!((it.requests, it.sectors_read, it.sectors_written), (4, sectors, 8));
    }
    // In each of 8 rounds, one lane of each four reads. All of a round lie in one sector.
    let it = count(&mut || {
        device.tabulate(&mut out, &words, |i, words| {
            let own =
                |round: usize| if round % 4 == i % 4 { words[round * 64 + i % 32 / 4] } else { 0 };
            (0..black_box(8)).fold(0, |sum, round| sum ^ own(round))
        })
    })?;
    assert_eq!((it.sectors_read, it.requests), (2 * 8, 2 * 8 + 2));
    // Sixteen bytes that are known to be aligned are one load.
    let wide = device.zeros::<u128>(64)?;
    let it = count(&mut || device.tabulate(&mut out, &wide, |i, wide| wide[i].count_ones()))?;
    assert_eq!((it.requests, it.sectors_read, it.bytes()), (4, 32, 64 * 20));

    let mut conflicts =
        |stride| count(&mut || banks(&device, 32, stride, &mut out)).map(|it| it.bank_conflicts);
    assert_eq!([0, 1, 2, 3, 8, 32].map(|stride| conflicts(stride).unwrap()), [0, 0, 1, 0, 7, 31]);
    Ok(())
}
