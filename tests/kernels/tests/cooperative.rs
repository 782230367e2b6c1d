//! `#[kernel]` functions: shared memory, barriers, subgroups and atomics, all in safe code.
#![forbid(unsafe_code)]

use std::ops::{Add, Mul};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use kernels::{device, fault_of, words};
use warpway::{
    AtomicF32, AtomicF64, Element, Error, Grid, Group, GroupSlot, Shared, Slot, barrier, f16,
    global_id, group_count, group_id, group_len, group_size, kernel, local_id, local_index,
    subgroup,
};

type Outcome = Result<(), Error>;

#[kernel(max_group = TILE * TILE)]
fn matmul<T, const TILE: usize>(
    group: &mut Group,
    a: &[T],
    b: &[T],
    mut c: Slot<T>,
    n: usize,
    mut tiles: Shared<[(T, T); 64]>,
) where
    T: Element + Default + Add<Output = T> + Mul<Output = T>,
{
    let ([column, row, _], [x, y, _]) = (global_id(), local_id());
    let at = |matrix: &[T], row: usize, column: usize| {
        if row < n && column < n { matrix[row * n + column] } else { T::default() }
    };
    let mut sum = T::default();
    for start in (0..n).step_by(TILE) {
        group.write(|writing| {
            *tiles.slot(writing) = (at(a, row, start + x), at(b, start + y, column))
        });
        let tiles = tiles.read(group);
        sum = (0..TILE).fold(sum, |sum, k| sum + tiles[y * TILE + k].0 * tiles[k * TILE + x].1);
    }
    c.set(sum);
}

#[test]
fn a_tiled_matmul_is_generic_over_its_type_and_tile() -> Outcome {
    const N: usize = 21;
    let device = device();
    let (a, b): (Vec<_>, Vec<_>) = words(N * N).iter().map(|word| (word % 100, word >> 25)).unzip();
    let expected: Vec<u32> =
        (0..N * N).map(|at| (0..N).map(|k| a[at / N * N + k] * b[k * N + at % N]).sum()).collect();

    let mut c = device.zeros(N * N)?;
    matmul::<u32, 8>(
        &device,
        Grid::groups([3, 3], [8, 8]),
        &device.upload(&a)?,
        &device.upload(&b)?,
        c.rows(N),
        N,
    )?;
    assert_eq!(c.to_vec()?, expected);

    let floats = |values: &[u32]| values.iter().map(|&value| value as f32).collect::<Vec<_>>();
    let (a, b, mut c) =
        (device.upload(&floats(&a))?, device.upload(&floats(&b))?, device.zeros(N * N)?);
    matmul::<f32, 4>(&device, Grid::groups([6, 6], [4, 4]), &a, &b, c.rows(N), N)?;
    assert_eq!(c.to_vec()?, floats(&expected));

    let error =
        matmul::<f32, 4>(&device, Grid::groups([3, 3], [8, 8]), &a, &b, c.rows(N), N).unwrap_err();
    assert!(error.to_string().contains("64 items is past the launch bound"), "{error}");
    Ok(())
}

#[kernel]
fn tree_sum(
    group: &mut Group,
    values: &[u32],
    mut total: GroupSlot<u64>,
    mut partial: Shared<[u64]>,
) {
    let mine = values.get(global_id()[0]).map_or(0, |&value| value.into());
    group.write(|writing| *partial.slot(writing) = mine);
    let mut distance = group_len() / 2;
    while distance > 0 {
        let other = if local_index() < distance {
            partial.read(group)[local_index() + distance]
        } else {
            0
        };
        group.write(|writing| *partial.slot(writing) += other);
        distance /= 2;
    }
    total.set(partial.read(group)[0]);
}

#[test]
fn a_tree_reduction_takes_its_shared_memory_from_the_launch() -> Outcome {
    let (device, host) = (device(), words(1000));
    let values = device.upload(&host)?;
    for size in [1, 64, 256] {
        let mut totals = device.zeros(host.len().div_ceil(size))?;
        tree_sum(&device, Grid::groups([totals.len()], [size]), &values, totals.per_group(), size)?;
        let expected: Vec<u64> =
            host.chunks(size).map(|chunk| chunk.iter().copied().map(u64::from).sum()).collect();
        assert_eq!(totals.to_vec()?, expected);
    }

    let mut totals = device.zeros(1)?;
    let mut launch = |size, shared| {
        tree_sum(&device, Grid::groups([1], [size]), &values, totals.per_group(), shared)
    };
    let fault = fault_of(&device, launch(64, 63)).unwrap();
    assert_eq!(
        (fault.item[0], &*fault.message),
        (63, "item 63 has no slot in a shared array of 63")
    );
    assert!(fault.location.unwrap().starts_with(file!()));
    for (size, shared, limit) in [
        (2048, 2048, "limit of 1024"),
        (64, 7000, "limit of 49152"),
        (64, usize::MAX, "limit of 49152"),
    ] {
        assert!(matches!(launch(size, shared), Err(Error::Limit(why)) if why.contains(limit)));
    }
    Ok(())
}

#[kernel]
fn scan(group: &mut Group, values: &[u32], mut out: Slot<u32>, mut sums: Shared<[u32; 100]>) {
    let mut sum = values[global_id()[0]];
    for round in 0..7 {
        group.write(|writing| *sums.slot(writing) = sum);
        if let Some(left) = local_index().checked_sub(1 << round) {
            sum = sum.wrapping_add(sums.read(group)[left]);
        }
    }
    out.set(sum);
}

#[test]
fn a_scan_works_in_groups_of_any_size() -> Outcome {
    let (device, host) = (device(), words(300));
    let mut out = device.zeros(300)?;
    scan(&device, Grid::groups([3], [100]), &device.upload(&host)?, &mut out)?;
    let expected: Vec<_> = (0..300)
        .map(|i| host[i / 100 * 100..=i].iter().copied().fold(0, u32::wrapping_add))
        .collect();
    assert_eq!(out.to_vec()?, expected);
    Ok(())
}

#[kernel]
fn histogram(group: &Group, values: &[u32], bins: &[AtomicU64], local: Shared<[AtomicU32; 256]>) {
    let local = local.read(group);
    for value in values.iter().skip(global_id()[0]).step_by(group_len() * group_count()[0]) {
        local[(value >> 24) as usize].fetch_add(1, Relaxed);
    }
    barrier();
    for bin in (local_index()..256).step_by(group_len()) {
        bins[bin].fetch_add(local[bin].load(Relaxed).into(), Relaxed);
    }
}

#[test]
fn a_histogram_counts_in_shared_memory_that_starts_as_zeros() -> Outcome {
    let (device, host) = (device(), words(5000));
    let mut bins = device.zeros::<u64>(256)?;
    histogram(&device, Grid::groups([5], [48]), &device.upload(&host)?, bins.atomic())?;
    let expected: Vec<_> = (0..256)
        .map(|bin| host.iter().filter(|&&value| value >> 24 == bin).count() as u64)
        .collect();
    assert_eq!(bins.to_vec()?, expected);
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Settings {
    scale: u8,
    offset: u128,
}

#[kernel]
fn positions(mut out: Slot<([[usize; 3]; 5], u128)>, pairs: &mut [u8], settings: Settings, (): ()) {
    out.set(([global_id(), local_id(), group_id(), group_size(), group_count()], settings.offset));
    pairs.fill(settings.scale * local_index() as u8);
}

#[test]
fn a_grid_has_three_dimensions_and_structs_pass_by_value() -> Outcome {
    let device = device();
    let (mut out, mut pairs) = (device.zeros(6 * 4 * 6)?, device.zeros(9)?);
    positions(
        &device,
        Grid::groups([2, 2, 3], [3, 2, 2]),
        &mut out,
        pairs.chunks(2),
        Settings { scale: 5, offset: 1 << 100 },
        (),
    )?;
    for (i, found) in out.to_vec()?.into_iter().enumerate() {
        let [x, y, z] = [i % 6, i / 6 % 4, i / 24];
        assert_eq!(
            found,
            (
                [[x, y, z], [x % 3, y % 2, z % 2], [x / 3, y / 2, z / 2], [3, 2, 2], [2, 2, 3]],
                1 << 100
            )
        );
    }
    assert_eq!(pairs.to_vec()?, [0, 0, 5, 5, 10, 10, 0, 0, 5]);
    Ok(())
}

/// Above optimisation level 0, rustc would copy `wait` into both arms of the first `if`.
#[inline(always)]
fn reverse(values: &[AtomicU32], n: usize, wait: impl Fn()) {
    let (i, mut value) = (local_index(), 0);
    if i < n {
        value = values[n - 1 - i].load(Relaxed);
    }
    wait();
    if i < n {
        values[i].store(value, Relaxed);
    }
}

#[kernel]
fn reverse_five_times(values: &[AtomicU32], n: usize) {
    #[inline(never)]
    fn helper() {
        barrier();
    }
    let through_pointer: &dyn Fn() = std::hint::black_box(&barrier);
    reverse(values, n, barrier);
    barrier();
    reverse(values, n, helper);
    barrier();
    reverse(values, n, || (0..1).for_each(|_| barrier()));
    barrier();
    reverse(values, n, kernels::barrier_in_dependency);
    barrier();
    reverse(values, n, through_pointer);
}

#[kernel]
fn reverse_once(values: &[AtomicU32], n: usize) {
    reverse(values, n, kernels::barrier_in_dependency);
}

#[test]
fn a_barrier_between_two_equal_conditions_is_one_barrier() -> Outcome {
    let (device, host) = (device(), words(50));
    let mut values = device.upload(&host)?;
    reverse_five_times(&device, Grid::groups([1], [96]), values.atomic(), 50)?;
    assert!(values.to_vec()?.iter().eq(host.iter().rev()));
    reverse_once(&device, Grid::groups([1], [96]), values.atomic(), 50)?;
    assert_eq!(values.to_vec()?, host);
    Ok(())
}

#[kernel]
fn diverge(how: u32, limit: usize, mut line: Slot<u32>) {
    let below = local_index() < limit;
    match how {
        0 if below => (line.set(line!()), barrier()).0,
        1 => (0..1 + usize::from(below)).for_each(|_| (line.set(line!()), barrier()).0),
        2 if below => (line.set(line!()), barrier()).0,
        2 => (line.set(line!()), barrier()).0,
        3 if below => (line.set(line!()), subgroup::ballot(true)).0,
        _ => {}
    }
}

#[test]
fn a_meeting_that_only_some_reach_is_a_fault_at_its_line() -> Outcome {
    let device = device();
    let mut lines = device.zeros(64)?;
    for how in 0..4 {
        let fault =
            fault_of(&device, diverge(&device, Grid::groups([1], [64]), how, 40, &mut lines))
                .unwrap();
        assert!(fault.message.starts_with(if how == 3 {
            "only part of the subgroup"
        } else {
            "only part of the group"
        }));
        assert!(
            fault.to_string().contains(&format!("{}:{}:", file!(), lines.to_vec()?[fault.item[0]])),
            "{fault}"
        );
        for limit in [0, 64] {
            assert!(
                fault_of(
                    &device,
                    diverge(&device, Grid::groups([1], [64]), how, limit, &mut lines)
                )
                .is_none()
            );
        }
    }
    Ok(())
}

type Exchanged = (u32, (u64, f32), u32, [bool; 2], u32);

#[kernel]
fn exchange(values: &[u32], mut out: Slot<Exchanged>) {
    let value = values[global_id()[0]];
    let wide = subgroup::shuffle((u64::from(value) << 20, value as f32), subgroup::lane() ^ 5);
    let votes = [subgroup::any(value.is_multiple_of(40)), subgroup::all(value % 40 != 1)];
    let ordered = subgroup::reduce(value, |left, _| left);
    out.set((
        subgroup::reduce(value, u32::wrapping_add),
        wide,
        subgroup::ballot(value & 1 == 1),
        votes,
        ordered,
    ));
}

#[test]
fn subgroups_shuffle_vote_and_reduce_also_when_cut_short() -> Outcome {
    let (device, host) = (device(), words(150));
    let mut out = device.zeros(150)?;
    exchange(&device, Grid::groups([2], [75]), &device.upload(&host)?, &mut out)?;
    let expected = host.chunks(75).flat_map(|group| group.chunks(32)).flat_map(|lanes| {
        let ballot = (0..).zip(lanes).map(|(lane, value)| (value & 1) << lane).sum();
        let votes = [
            lanes.iter().any(|value| value.is_multiple_of(40)),
            lanes.iter().all(|value| value % 40 != 1),
        ];
        let other = |lane: usize| *lanes.get(lane ^ 5).unwrap_or(&lanes[lane]);
        let sum = lanes.iter().copied().fold(0, u32::wrapping_add);
        (0..lanes.len()).map(move |lane| {
            (sum, (u64::from(other(lane)) << 20, other(lane) as f32), ballot, votes, lanes[0])
        })
    });
    assert_eq!(out.to_vec()?, expected.collect::<Vec<_>>());

    // The lanes that are left must not wait for the one that has faulted.
    let fault = fault_of(
        &device,
        exchange(&device, Grid::groups([2], [75]), &device.upload(&host[..149])?, &mut out),
    );
    assert_eq!(fault.unwrap().item, [149, 0, 0]);
    Ok(())
}

#[kernel]
fn two_level_sum(
    group: &mut Group,
    values: &[u32],
    mut total: GroupSlot<u32>,
    mut sums: Shared<[u32; 128]>,
) {
    let sum = subgroup::reduce(values[global_id()[0]] >> 8, u32::add);
    group.write(|writing| *sums.slot(writing) = sum);
    if local_index() < subgroup::SIZE {
        let sum = sums.read(group).get(local_index() * subgroup::SIZE).copied().unwrap_or(0);
        total.set(subgroup::reduce(sum, u32::add));
    }
    barrier();
}

#[test]
fn one_subgroup_can_work_while_the_others_wait() -> Outcome {
    let (device, host) = (device(), words(256));
    let mut totals = device.zeros(2)?;
    two_level_sum(&device, Grid::groups([2], [128]), &device.upload(&host)?, totals.per_group())?;
    assert_eq!(
        totals.to_vec()?,
        host.chunks(128).map(|chunk| chunk.iter().map(|it| it >> 8).sum()).collect::<Vec<u32>>()
    );
    Ok(())
}

#[kernel]
fn take(rounds: u32, values: &mut [u32]) {
    let old = std::mem::take(&mut values[0]);
    let (mut mixed, mut round) = (global_id()[0] as u32, 0);
    loop {
        (mixed, round) = (mixed.wrapping_mul(mixed).wrapping_add(round), round.wrapping_add(1));
        if round == rounds {
            break;
        }
    }
    (values[1], values[2]) = (mixed, old);
}

#[test]
fn a_loaded_value_outlives_a_loop_and_a_store() -> Outcome {
    let (device, host) = (device(), words(3 * 16));
    let mut values = device.upload(&host)?;
    take(&device, 16, 2, values.chunks(3))?;
    let expected = (0..16u32).flat_map(|i| [0, i.pow(4) + 1, host[3 * i as usize]]);
    assert_eq!(values.to_vec()?, expected.collect::<Vec<_>>());
    Ok(())
}

#[kernel]
fn remember(mut out: Slot<u32>) {
    #[inline(never)]
    fn last(rows: &[&[u32]]) -> u32 {
        rows.iter().map(|row| row[row.len() - 1]).sum()
    }
    let row = [global_id()[0] as u32; 4];
    let rows = [&row[..], &row[..local_index() % 4 + 1]];
    let rows = std::hint::black_box(&rows[..]);
    barrier();
    out.set(last(rows));
}

#[test]
fn a_local_that_only_a_stored_pointer_leads_to_outlives_a_barrier() -> Outcome {
    let device = device();
    let mut out = device.zeros(32)?;
    remember(&device, Grid::groups([2], [16]), &mut out)?;
    assert_eq!(out.to_vec()?, (0..32).map(|i| 2 * i).collect::<Vec<u32>>());
    Ok(())
}

#[kernel]
fn accumulate(floats: &[AtomicF32], doubles: &[AtomicF64]) {
    let i = global_id()[0] as f32;
    floats[0].fetch_add(i);
    floats[1].fetch_add(f32::from_bits(3));
    floats[2].fetch_max(i);
    floats[3].fetch_min(-i);
    doubles[0].fetch_add(f64::from(i) * 1e10);
}

#[test]
fn float_atomics_keep_subnormal_numbers() -> Outcome {
    let device = device();
    let (mut floats, mut doubles) = (device.zeros::<f32>(4)?, device.zeros::<f64>(1)?);
    accumulate(&device, 1000, floats.atomic(), doubles.atomic())?;
    assert_eq!(floats.to_vec()?, [499_500.0, f32::from_bits(3000), 999.0, -999.0]);
    assert_eq!(doubles.to_vec()?, [499_500e10]);
    Ok(())
}

#[test]
fn halves_round_as_on_the_host() {
    let f = |i: usize, input: &[u32]| {
        let (a, b) = (
            f16::from_bits((i * 16) as u16 | input[i] as u16 & 15),
            f16::from_bits((input[i] >> 16) as u16),
        );
        // Every exponent that a half has and some more, and often a tie.
        let near = f32::from_bits(
            ((100 + input[i] % 45) << 23) | (input[i] >> 9 & !(0xfff * (i as u32 & 1))),
        );
        [
            a + b,
            a - b,
            a * b,
            a / b,
            -a,
            f16::from_f32(near),
            f16::from_f32(f32::from(u8::from(a < b))),
        ]
        .map(f16::to_f32)
    };
    let same = |a: [f32; 7], b: [f32; 7]| {
        a.iter().zip(b).all(|(a, b)| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan())
    };
    assert_eq!(kernels::compare_by(4096, &words(4096), f, same), 0);
}

#[kernel]
fn exact(xs: &[f32], mut out: Slot<f32>) {
    out.set((xs[0] + 1e10) - 1e10);
}

#[kernel(fast_math)]
fn fast(xs: &[f32], mut out: Slot<f32>) {
    out.set((xs[0] + 1e10) - 1e10);
}

#[test]
fn math_is_fast_only_when_asked() -> Outcome {
    let device = device();
    let (xs, mut out) = (device.upload(&[1.0])?, device.zeros(2)?);
    exact(&device, 1, &xs, &mut out.slice_mut(..1)?)?;
    fast(&device, 1, &xs, &mut out.slice_mut(1..)?)?;
    // Stable Rust has no fast math for host code.
    assert_eq!(out.to_vec()?, [0.0, if device.name() == "host" { 0.0 } else { 1.0 }]);
    Ok(())
}

#[kernel(group = [32, 2])]
fn turn_rows(group: &mut Group, values: &[u32], mut out: Slot<u32>, mut tile: Shared<[u32; 64]>) {
    let ([x, y, _], [column, row, _]) = (local_id(), global_id());
    group.write(|writing| *tile.slot(writing) = values[row * 64 + column]);
    out.set(tile.read(group)[(1 - y) * 32 + 31 - x]);
}

#[test]
fn a_kernel_that_fixes_its_groups_gets_them_and_no_others() -> Outcome {
    let (device, host) = (device(), words(256));
    let (values, mut out) = (device.upload(&host)?, device.zeros(256)?);
    turn_rows(&device, [64, 4], &values, &mut out)?;
    let expected: Vec<_> = (0..256).map(|at| host[at ^ 64 ^ 31]).collect();
    assert_eq!(out.to_vec()?, expected);
    let other = turn_rows(&device, Grid::groups([1, 4], [64, 1]), &values, &mut out);
    assert!(
        other.unwrap_err().to_string().contains("is for groups of [32, 2, 1], not of [64, 1, 1]")
    );

    // The last rows are missing, so their items fault in the middle of a run of neighbours.
    let short = turn_rows(&device, [64, 4], values.slice(..200)?, &mut out);
    let message = short.and_then(|()| device.synchronize()).unwrap_err().to_string();
    assert!(message.contains("the len is 200"), "{message}");
    Ok(())
}

/// Composes maps `x -> a * x + b`, whose order matters.
fn compose(first: (u32, u32), second: (u32, u32)) -> (u32, u32) {
    (first.0.wrapping_mul(second.0), first.1.wrapping_mul(second.0).wrapping_add(second.1))
}

#[kernel]
fn combine_group(
    group: &mut Group,
    maps: &[(u32, u32)],
    mut out: Slot<[(u32, u32); 4]>,
    mut room: Shared<[(u32, u32)]>,
) {
    let own = maps[global_id()[0]];
    out.set([
        room.scan(group, own, compose),
        room.exclusive_scan(group, own, (3, 5), compose),
        room.reduce(group, own, compose),
        subgroup::exclusive_scan(own, (3, 5), compose),
    ]);
}

#[test]
fn a_group_scans_and_reduces_in_order() -> Outcome {
    let device = device();
    for size in [1, 33, 100] {
        let maps = Vec::from_iter(words(2 * size).into_iter().map(|word| (word | 1, word >> 7)));
        let mut out = device.zeros(maps.len())?;
        combine_group(&device, Grid::groups([2], [size]), &device.upload(&maps)?, &mut out, size)?;
        let all = |first, maps: &[_]| maps.iter().copied().fold(first, compose);
        let expected = maps.chunks(size).flat_map(|maps| {
            (0..size).map(move |i| {
                [
                    all((1, 0), &maps[..=i]),
                    all((3, 5), &maps[..i]),
                    all((1, 0), maps),
                    all((3, 5), &maps[i & !31..i]),
                ]
            })
        });
        assert_eq!(out.to_vec()?, Vec::from_iter(expected));
    }
    Ok(())
}
