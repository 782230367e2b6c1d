//! Buffers, element types and launches, at their edges.

use kernels::{device, fault_of};
use warpway::{Element, Error};

type Outcome = Result<(), Error>;

#[test]
fn inputs_keep_their_shape() -> Outcome {
    let device = device();
    let (a, b, empty) =
        (device.upload(&[1u8, 2])?, device.upload(&[10i64, 20])?, device.zeros::<f32>(0)?);
    let mut out = device.zeros(2)?;
    device.tabulate(&mut out, (&a, (&b, &a), &empty, ()), |i, (a, (b, again), empty, ())| {
        i64::from(a[i] + again[1 - i]) + b[i] + empty.len() as i64
    })?;
    assert_eq!(out.to_vec()?, [13, 23]);

    let mut none = device.upload::<u32>(&[])?;
    device.tabulate(&mut none, (), |_, ()| unreachable!())?;
    assert_eq!(none.to_vec()?, []);
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(align(4096))]
struct Page {
    tag: u8,
    wide: u128,
    shape: Option<Shape<i16>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
enum Shape<T> {
    Dot,
    Line(T, char),
}

#[test]
fn over_aligned_values_are_captured_read_and_written() -> Outcome {
    let device = device();
    let page = Page { tag: 1, wide: u128::MAX / 3, shape: Some(Shape::Dot) };
    let (pages, mut out) = (device.upload(&[page; 3])?, device.filled(3, page)?);
    let (small, large) = ((7u8, u128::MAX / 5), [3u32; 2000]);
    let f = move |i: usize, pages: &[Page]| {
        let misaligned = (std::hint::black_box(&raw const pages[i]).addr() % 4096) as u8;
        let wide = pages[i].wide + page.wide + small.1 + u128::from(large[i * 900]);
        Page { tag: small.0 + misaligned, wide, shape: Some(Shape::Line(-(i as i16), 'é')) }
    };
    device.tabulate(&mut out, &pages, f)?;
    assert_eq!(out.to_vec()?, [0, 1, 2].map(|i| f(i, &[page; 3])));
    Ok(())
}

#[test]
fn a_launch_can_have_more_items_than_32_bits_count() -> Outcome {
    let device = device();
    // An emulator or a software OpenCL device would take hours.
    let count = if ["emulate", "opencl"].iter().any(|slow| device.name().starts_with(slow)) {
        1 << 12
    } else {
        (1 << 32) + 5
    };
    let mut units = device.zeros::<()>(count)?;
    let launch =
        device.tabulate(&mut units, (), move |i, ()| assert!(i < count - 1, "reached {i}"));
    let fault = fault_of(&device, launch).unwrap();
    assert_eq!((fault.item[0], fault.message), (count - 1, format!("reached {}", count - 1)));
    assert_eq!(units.to_vec()?.len(), count);
    Ok(())
}

#[test]
fn a_failed_allocation_is_an_error() {
    let device = device();
    for len in [1 << 50, usize::MAX] {
        assert!(
            matches!(device.zeros::<u64>(len), Err(Error::OutOfMemory { bytes, .. }) if bytes == len as u128 * 8)
        );
    }
    assert_eq!(device.upload(&[1]).unwrap().to_vec().unwrap(), [1]);
}

#[test]
fn a_fault_is_returned_once_and_leaves_everything_usable() -> Outcome {
    let device = device();
    let (xs, mut ys) = (device.upload(&[5u32; 700])?, device.filled(1000, 1)?);
    let double = |i: usize, xs: &[u32]| xs[i] * 2;
    let error = device.tabulate(&mut ys, &xs, double).and_then(|()| ys.to_vec()).unwrap_err();
    assert!(
        error.to_string().contains("index out of bounds: the len is 700 but the index is "),
        "{error}"
    );
    assert_eq!(ys.to_vec()?, [[10; 700].as_slice(), &[1; 300]].concat());
    device.tabulate(&mut ys.slice_mut(700..)?, &xs, double)?;
    assert_eq!(ys.to_vec()?, [10; 1000]);
    Ok(())
}

#[test]
fn neighbours_are_checked_at_both_ends() {
    let stencil = |i: usize, xs: &[u32]| xs[i.wrapping_sub(2)] ^ xs[i + 3] ^ xs[..250][i];
    assert_eq!(kernels::compare_by(256, &kernels::words(252), stencil, |a, b| a == b), 2 + 7);
}
