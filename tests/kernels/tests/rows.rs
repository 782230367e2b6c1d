//! Kernels in which a subgroup goes along a row, and loops with a stride.

use kernels::{compare_by, device, fault_of, words};
use warpway::{
    Error, Grid, Group, Shared, Slot, Tile, global_id, group_id, kernel, local_index, subgroup,
};

#[test]
fn a_loop_with_a_stride_visits_what_it_does_on_the_host() {
    let visits = |i: usize, words: &[u32]| {
        let hash = |hash: usize, at: usize| hash.wrapping_mul(31).wrapping_add(at);
        let (end, step) = (words[0] as usize % 2 + 90, words[1] as usize % 7 + 1);
        [
            (i..end).step_by(32).map(|at| words[at] as usize).fold(0, hash),
            (3..i).step_by(step).fold(0, hash),
            // The index would wrap after the last round.
            (usize::MAX - i..usize::MAX - step).step_by(16).fold(0, hash),
            (0..i).step_by(usize::MAX - step).fold(1, hash),
            // A few items run out of the buffer.
            (i..end + 11).step_by(20).map(|at| words[at] as usize).fold(0, hash),
        ]
    };
    assert!((1..10).contains(&compare_by(70, &words(100), visits, |a, b| a == b)));
}

#[kernel(group = [32, 1])]
fn below_greatest(values: &[u32], mut out: Tile<u32>, width: usize) {
    let (row, own) =
        (&values[group_id()[1] * width..][..width], || (local_index()..width).step_by(32));
    let greatest = subgroup::reduce(own().map(|x| row[x]).max().unwrap_or(0), u32::max);
    own().enumerate().for_each(|(k, x)| out.set([0, k], greatest - row[x]));
}

#[test]
fn a_subgroup_takes_a_row_of_any_length() -> Result<(), Error> {
    let device = device();
    for (width, tile) in [(96, 1), (75, 1), (5, 1), (64, 2)] {
        let (values, height) = (words(3 * width), width.div_ceil(32));
        let mut out = device.zeros(3 * height * 32 * tile)?;
        below_greatest(
            &device,
            [32, 3],
            &device.upload(&values)?,
            out.tiles(32 * tile, [tile, height]),
            width,
        )?;
        let expected = values.chunks(width).flat_map(|row| {
            let greatest = row.iter().max().unwrap();
            (0..height * 32 * tile).map(move |at| {
                row.get(at / tile).filter(|_| at % tile == 0).map_or(0, |it| greatest - it)
            })
        });
        assert_eq!(out.to_vec()?, Vec::from_iter(expected), "{width}");
    }
    Ok(())
}

#[kernel(group = [80])]
fn sum_twice(
    group: &mut Group,
    mut out: Slot<usize>,
    mut sums: Shared<[usize; 80]>,
    failing: [usize; 2],
) {
    let [i, ..] = global_id();
    assert!(i != failing[0], "before the barrier");
    let sum = subgroup::reduce(i, usize::wrapping_add);
    group.write(|writing| *sums.slot(writing) = sum);
    let sum = sums.read(group)[79 - local_index()];
    assert!(i != failing[1], "after the barrier");
    out.set(subgroup::reduce(sum, usize::wrapping_add));
}

#[test]
fn a_fault_before_a_reduction_keeps_its_subgroup_from_a_result_and_its_group_from_the_barrier()
-> Result<(), Error> {
    let device = device();
    let subgroup_of = |i: usize| {
        i / 80 * 80 + i % 80 / 32 * 32..(i / 80 * 80 + i % 80 / 32 * 32 + 32).min(i / 80 * 80 + 80)
    };
    let right = |i| {
        subgroup_of(i)
            .map(|other| subgroup_of(other / 80 * 80 + 79 - other % 80).sum::<usize>())
            .sum::<usize>()
    };
    for (failing, stopped) in [
        ([160; 2], 0..0),
        ([40, 160], 0..80),
        ([159, 160], 80..160),
        ([160, 33], 32..64),
        ([160, 150], 144..160),
    ] {
        let mut out = device.zeros(160)?;
        let fault = fault_of(&device, sum_twice(&device, Grid::items([160]), &mut out, failing));
        let place = failing
            .iter()
            .position(|&it| it < 160)
            .map(|at| ["before the barrier", "after the barrier"][at]);
        assert_eq!(fault.as_ref().map(|it| &*it.message), place);
        for (i, found) in out.to_vec()?.into_iter().enumerate() {
            // The other subgroups of the group may or may not get to their results.
            let may_stop = !stopped.is_empty() && stopped.start / 80 == i / 80;
            assert!(
                found == right(i) && !stopped.contains(&i) || found == 0 && may_stop,
                "{failing:?}: item {i} has {found}"
            );
        }
    }
    Ok(())
}
