//! Algorithms that are fed by iterators and do not wait: what they call, and what a fault leaves.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use kernels::{device, fault_of, words};
use warpway::prelude::*;
use warpway::{Buffer, Error};

use super::Outcome;

/// Several pieces.
const LEN: usize = 9000;

#[test]
fn a_chain_feeds_an_algorithm_and_makes_each_item_once() -> Outcome {
    let (device, host, calls) = (device(), words(LEN), AtomicUsize::new(0));
    let (values, mut out) = (device.upload(&host)?, device.zeros::<u32>(LEN)?);
    let (mut total, mut count) = (device.zeros::<u32>(1)?, device.zeros(1)?);
    let counted = |&word: &u32| {
        calls.fetch_add(1, Relaxed);
        word >> 16
    };
    let (short, is_common) =
        (Vec::from_iter(host.iter().map(|word| word >> 16)), |word: &u32| !word.is_multiple_of(8));
    let (common, rare): (Vec<u32>, Vec<u32>) = short.iter().partition(|word| is_common(word));

    device.reduce_into(
        &mut total,
        values.par_iter().map(counted).filter(is_common),
        0,
        |a, b| a + b,
    )?;
    assert_eq!((total.to_vec()?, calls.swap(0, Relaxed)), (vec![common.iter().sum()], LEN));

    // This one reads the host's data.
    device.scan_into(&mut out, host.par_iter().map(counted), |a, b| a + b)?;
    assert!(
        out.to_vec()?
            .into_iter()
            .eq(short.iter().scan(0, |sum, it| Some(*sum + it).inspect(|it| *sum = *it)))
    );
    assert_eq!(calls.swap(0, Relaxed), LEN);

    device.filter_into(&mut out, &mut count, values.par_iter().map(counted), is_common)?;
    assert_eq!(
        (out.slice(..count.to_vec()?[0])?.to_vec()?, calls.swap(0, Relaxed)),
        (common.clone(), LEN)
    );

    device.partition_into(&mut out, &mut count, values.par_iter().map(counted), is_common)?;
    assert_eq!((count.to_vec()?, calls.swap(0, Relaxed)), (vec![common.len()], LEN));
    assert_eq!(out.to_vec()?, [common, rare].concat());

    let (mut sorted, mut expected) = (values.clone(), host.clone());
    device.sort_by_key(&mut sorted, counted)?;
    expected.sort_by_key(|word| word >> 16);
    assert_eq!((sorted.to_vec()?, calls.swap(0, Relaxed)), (expected, LEN));
    Ok(())
}

#[test]
fn a_chain_that_changes_its_source_does_so_once() -> Outcome {
    let device = device();
    let (mut values, mut out) = (device.zeros::<u32>(LEN)?, device.zeros(LEN)?);
    let bump = |value: &mut u32| {
        *value += 1;
        *value
    };
    device.scan_into(&mut out, values.par_iter_mut().map(bump), |a, b| a + b)?;
    assert!(out.to_vec()?.into_iter().eq(1..=LEN as u32));
    assert_eq!(values.to_vec()?, [1; LEN]);
    Ok(())
}

#[test]
fn no_items_give_the_identity_and_wrong_lengths_an_error() -> Outcome {
    let device = device();
    let (none, mut one, mut count) =
        (device.zeros::<u32>(0)?, device.zeros::<u32>(1)?, device.filled(1, 5)?);
    device.reduce_into(&mut one, &none, 7, u32::min)?;
    device.filter_into(&mut one, &mut count, &none, |_| true)?;
    assert_eq!((one.to_vec()?, count.to_vec()?), (vec![7], vec![0]));
    let error = device.reduce_into(&mut device.zeros(2)?, &none, 7, u32::min).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the buffer for the result of a reduction must have 1 elements, but has 2"
    );
    assert!(matches!(device.gather(&mut one, &none, &none), Err(Error::Invalid(_))));
    Ok(())
}

/// The pool has just got back zeros, which are no value here.
#[test]
fn after_a_fault_no_stale_bytes_are_taken_for_values() -> Outcome {
    let (device, old) = (device(), NonZero::new(5u32).unwrap());
    let (values, mut out) =
        (device.upload(&Vec::from_iter(1..=LEN as u32))?, device.filled(LEN, old)?);
    let mut count = device.filled(1, 3)?;
    for bad in [1, 4097] {
        let items = || {
            values.par_iter().map(move |&it| NonZero::new(it.abs_diff(bad)).expect("a bad item"))
        };
        let check = |launch| {
            assert_eq!(fault_of(&device, launch).unwrap().message, "a bad item");
            drop([1, 2, 3, LEN].map(|len| device.zeros::<u32>(len).unwrap()));
        };
        check(device.reduce_into(&mut out.slice_mut(..1)?, items(), NonZero::<u32>::MIN, Ord::max));
        check(device.scan_into(&mut out, items(), Ord::max));
        check(device.partition_into(&mut out, &mut count, items(), |it| it.get() % 2 == 0));
        assert_eq!((out.to_vec()?, count.to_vec()?), (vec![old; LEN], vec![3]));
    }
    Ok(())
}

#[test]
fn bad_indices_and_too_little_room_are_faults() -> Outcome {
    let device = device();
    let (indices, mut out) = (device.upload(&[1u32, 2, 1])?, device.zeros::<u32>(3)?);
    let (mut two, mut count) = (device.zeros::<u32>(2)?, device.zeros(1)?);
    let message = |launch| fault_of(&device, launch).unwrap().message;
    let past = "index out of bounds: the len is 2 but the index is 2";
    assert_eq!(message(device.gather(&mut out, &two, &indices)), past);
    assert_eq!(message(device.histogram(&mut two, &indices)), past);
    let pairs = || indices.par_iter().map(|&index| (index, 9));
    assert_eq!(message(device.scatter(&mut out, pairs())), "element 1 is written twice");
    assert_eq!(message(device.scatter(&mut two, pairs().take(2))), past);
    assert_eq!(
        message(device.filter_into(&mut two, &mut count, &indices, |_| true)),
        "3 items do not fit in 2 elements"
    );
    Ok(())
}

#[test]
fn a_comparison_that_panics_in_any_pass_loses_nothing() -> Outcome {
    let device = device();
    // A pair of neighbours meets only in the pass that joins their two runs.
    for apart in [1, 2048, 4096, 8192, 16384] {
        let mut before = Vec::from_iter((0..16_400u32).map(|index| 2 + index * 7919 % 16_400));
        (before[0], before[apart]) = (0, 1);
        let mut values = device.upload(&before)?;
        let launch =
            device.sort_by(&mut values, |a, b| if a | b == 1 { panic!("met") } else { a.cmp(b) });
        assert_eq!(fault_of(&device, launch).unwrap().message, "met");
        let mut after = values.to_vec()?;
        after.sort_unstable();
        before.sort_unstable();
        assert_eq!(after, before);
    }
    Ok(())
}

#[test]
fn a_filter_is_collected_on_the_device() -> Outcome {
    let (device, host) = (device(), words(LEN));
    let halve = |&word: &u32| word.is_multiple_of(2).then_some(word / 2);
    let halves: Buffer<u32> = device.upload(&host)?.par_iter().filter_map(halve).collect();
    assert!(halves.to_vec()?.into_iter().eq(host.iter().filter_map(halve)));
    Ok(())
}

#[test]
fn a_key_that_answers_or_panics_by_its_position_loses_nothing() -> Outcome {
    let device = device();
    let before = words(if device.name().starts_with("emulate") { 20_000 } else { 100_000 });
    for groups in [8, 1000] {
        let (mut values, mut expected) = (device.upload(&before)?, before.clone());
        let key = move |word: &u32| {
            let [group, ..] = warpway::group_id();
            assert!(group < groups);
            word.rotate_left(group as u32 + warpway::local_id()[0] as u32)
        };
        fault_of(&device, device.sort_by_key(&mut values, key));
        let mut after = values.to_vec()?;
        after.sort_unstable();
        expected.sort_unstable();
        assert!(after == expected);
    }
    Ok(())
}
