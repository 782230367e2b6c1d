//! Values that count up with the items, which a compiler is tempted to compute by adding a step.

use kernels::{device, words};

/// Compares each of 256 items with the host, for some numbers near where integers wrap and floats round.
fn check(f: impl Fn(usize, i32) -> u64 + Copy + Send + 'static) {
    let device = device();
    let mut out = device.zeros(256).unwrap();
    for k in [i32::MAX - 20, i32::MIN, (1 << 30) + 33, -20, words(1)[0] as i32] {
        device.tabulate(&mut out, (), move |i, ()| f(i, k)).unwrap();
        assert_eq!(out.to_vec().unwrap(), Vec::from_iter((0..256).map(|i| f(i, k))), "with {k}");
    }
}

#[test]
fn integers_wrap_before_they_are_extended() {
    check(|i, k| k.wrapping_add(i as i32) as u64);
    check(|i, k| if k == i32::MIN && i > 20 { (i as i32 - 21 + k) as u64 } else { 0 });
}

#[test]
fn each_conversion_to_a_float_rounds_by_itself() {
    check(|i, k| ((i + k as u32 as usize) as f32).to_bits().into());
    check(|i, _| f32::from((i as i16).wrapping_add(32760)).to_bits().into());
}

#[test]
fn an_early_exit_can_compare_with_any_number() {
    let device = device();
    for bound in [0, 5, 1 << 63, usize::MAX - 3, usize::MAX] {
        let mut marks = device.zeros::<[u8; 2]>(64).unwrap();
        let above = move |i, marks: &mut [u8; 2], ()| {
            if i > bound {
                marks[0] = 1
            }
        };
        let at = move |i, marks: &mut [u8; 2], ()| {
            if i == bound {
                marks[1] = 1
            }
        };
        device.update(&mut marks, (), above).and(device.update(&mut marks, (), at)).unwrap();
        let expected = (0..64).map(|i| [i > bound, i == bound].map(u8::from));
        assert_eq!(marks.to_vec().unwrap(), Vec::from_iter(expected), "with {bound}");
    }
}

#[test]
fn a_grid_of_prime_length_runs_each_item_once_and_no_other() -> Result<(), warpway::Error> {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    #[warpway::kernel]
    fn count(counts: &[AtomicU32]) {
        let [x, y, _] = warpway::global_id();
        counts[y * 1009 + x].fetch_add(1, Relaxed);
    }
    #[warpway::kernel]
    fn measure(mut extent: warpway::Slot<usize>) {
        extent.set(warpway::group_count()[0] * warpway::group_size()[0]);
    }
    let device = kernels::device();
    let mut counts = device.zeros::<u32>(3 * 1009)?;
    count(&device, [1009, 3], counts.atomic())?;
    assert_eq!(counts.to_vec()?, [1; 3 * 1009]);
    let mut extents = device.zeros(1009)?;
    measure(&device, 1009, &mut extents)?;
    assert_eq!(extents.to_vec()?, [1009; 1009]);
    Ok(())
}

/// Vector code takes for granted that neighbouring items agree about such a comparison. Here the border, and the
/// place where the index wraps round, fall in each lane in turn.
#[test]
fn an_index_is_compared_in_each_lane_wherever_it_crosses_or_wraps() {
    fn check(is_within: impl Fn(usize, u64, u64) -> bool + Copy + Send + 'static) {
        let device = kernels::device();
        let mut out = device.zeros(256).unwrap();
        let near = |number: u64| (0..18).map(move |step| number.wrapping_add(step));
        let pairs =
            near(0).chain(near(120)).chain(near(!17)).flat_map(|end| [(0, end), (!99, end)]);
        for (start, end) in pairs.chain(near(!120).flat_map(|start| [(start, 5), (start, !0)])) {
            let value = move |i| if is_within(i, start, end) { i as u32 * 3 } else { !0 };
            device.tabulate(&mut out, (), move |i, ()| value(i)).unwrap();
            assert_eq!(
                out.to_vec().unwrap(),
                Vec::from_iter((0..256).map(value)),
                "{start}, {end}"
            );
        }
    }
    check(|i, start, end| start.wrapping_add(i as u64) < end);
    check(|i, start, end| end <= start.wrapping_add(i as u64));
    check(|i, start, end| (start as u32).wrapping_add(3 * i as u32) < end as u32);
}
