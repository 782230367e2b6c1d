//! The algorithms on buffers, against the standard library's.

mod chains;
mod properties;

use std::cmp::Ordering;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use kernels::{device, fault_of, mix, words};
use warpway::{Element, Error};

type Outcome = Result<(), Error>;

/// Around the sizes at which the algorithms gain a level.
const LENGTHS: [usize; 9] = [0, 1, 2, 17, 63, 64, 65, 1000, 4097];

/// `x -> a * x + b`. Composing these is associative, but their order matters.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Affine(u32, u32);

fn then(first: Affine, second: Affine) -> Affine {
    Affine(first.0.wrapping_mul(second.0), first.1.wrapping_mul(second.0).wrapping_add(second.1))
}

#[test]
fn map_reduce_and_scan_keep_the_order() -> Outcome {
    let device = device();
    for len in LENGTHS {
        let (host, make) = (words(len), |word: u32| Affine(word | 1, word >> 3));
        let (values, host) = (
            device.map(&device.upload(&host)?, make)?,
            host.into_iter().map(make).collect::<Vec<_>>(),
        );
        assert_eq!(values.to_vec()?, host);
        assert_eq!(device.reduce(&values, then)?, host.iter().copied().reduce(then));
        let step = |total: &mut Affine, &next: &Affine| {
            *total = then(*total, next);
            Some(*total)
        };
        assert_eq!(
            device.scan(&values, then)?.to_vec()?,
            host.iter().scan(Affine(1, 0), step).collect::<Vec<_>>()
        );
    }
    Ok(())
}

#[test]
fn filter_keeps_the_order() -> Outcome {
    let device = device();
    for (len, limit) in
        LENGTHS.into_iter().flat_map(|len| [0, 1 << 30, u32::MAX].map(|limit| (len, limit)))
    {
        let (mut host, keep) = (words(len), move |&word: &u32| word < limit);
        let kept = device.filter(&device.upload(&host)?, keep)?;
        host.retain(keep);
        assert_eq!(kept.to_vec()?, host);
    }
    Ok(())
}

#[test]
fn sorting_is_stable_and_survives_a_panic() -> Outcome {
    let device = device();
    let key =
        |&word: &u32| (std::cmp::Reverse(word % 3), (1000 / (word >> 8).min(1 + word % 16)) as u16);
    for len in LENGTHS.into_iter().filter(|&len| len <= 1000) {
        let mut host = words(len);
        let mut values = device.upload(&host)?;
        device.sort_by_key(&mut values, key)?;
        host.sort_by_key(key);
        assert_eq!(values.to_vec()?, host);
    }
    let mut values = device.upload(&[900, 0, 800])?;
    assert!(
        device
            .sort_by_key(&mut values, key)
            .unwrap_err()
            .to_string()
            .contains("attempt to divide by zero")
    );
    assert_eq!(values.to_vec()?, [900, 0, 800]);
    Ok(())
}

warpway::device_static! {
    static QUESTIONS: AtomicU32 = 0;
}

/// An answer that changes from one call to the next.
fn whim() -> bool {
    mix(QUESTIONS.fetch_add(1, Relaxed).into(), 1) >> 40 & 1 == 1
}

/// A key whose order is not total, each variant in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Element)]
enum Unruly {
    /// One in a hundred equals all others, as a NaN does to `partial_cmp(..).unwrap_or(Equal)`.
    Nans(u32),
    /// Rock, paper, scissors.
    Circular(u32),
    Whimsical(u32),
    Backwards(u32),
    /// Panics on meeting a near neighbour, which takes a few passes.
    Panicking(u32),
}

impl Ord for Unruly {
    fn cmp(&self, other: &Unruly) -> Ordering {
        use Unruly::*;
        match (*self, *other) {
            (Nans(a), Nans(b)) if a % 100 == 7 || b % 100 == 7 => Ordering::Equal,
            (Circular(a), Circular(b)) => (a.wrapping_sub(b) % 3).cmp(&1),
            (Whimsical(_), _) => whim().cmp(&whim()),
            (Panicking(a), Panicking(b)) if a.abs_diff(b) < 1 << 23 => panic!("too close"),
            (Nans(a), Nans(b)) | (Panicking(a), Panicking(b)) => a.cmp(&b),
            _ => Ordering::Greater,
        }
    }
}

impl PartialOrd for Unruly {
    fn partial_cmp(&self, other: &Unruly) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[test]
fn sorting_loses_nothing_whatever_the_comparisons_say() -> Outcome {
    use Unruly::*;
    let (device, mut messages) = (device(), Vec::new());
    for kind in [Nans, Circular, Whimsical, Backwards, Panicking] {
        for len in [2, 17, 40, 1000] {
            let before = Vec::from_iter(words(len).into_iter().map(kind).zip(0..len));
            let mut rows = device.upload(&before)?;
            let fault = fault_of(&device, device.sort_by_key(&mut rows, |row| row.0));
            let mut after = rows.to_vec()?;
            match fault {
                Some(fault) => messages.push(fault.message),
                None => after.sort_by_key(|row| row.1),
            }
            assert_eq!(after, before);
        }
    }
    messages.dedup();
    assert_eq!(messages, ["the keys of `sort_by_key` do not have a total order", "too close"]);
    Ok(())
}

#[test]
fn a_filter_asks_once_about_each_element() -> Outcome {
    let device = device();
    let values = device.upload(&Vec::from_iter(0..1000u32))?;
    let kept = device.filter(&values, |_| whim())?.to_vec()?;
    assert_eq!(device.read(&QUESTIONS)?, 1000);
    assert_eq!(kept.len(), (0..1000).filter(|&turn| mix(turn, 1) >> 40 & 1 == 1).count());
    assert!(kept.is_sorted_by(|a, b| a < b));
    Ok(())
}

#[test]
fn ranges_are_read_updated_and_copied() -> Outcome {
    let device = device();
    let (mut a, mut b) = (device.upload(&[1u16, 2, 3, 4, 5, 6])?, device.filled(5, 7)?);
    device.update(&mut a.slice_mut(1..4)?, b.slice(2..)?, |i, value, sevens| {
        *value *= sevens[i] + sevens.len() as u16
    })?;
    device.copy(&mut b.slice_mut(..=1)?, &a.slice(3..5)?)?;
    b.slice_mut(4..)?.write(&[9])?;
    assert_eq!((a.to_vec()?, b.to_vec()?), (vec![1, 20, 30, 40, 5, 6], vec![40, 5, 7, 7, 9]));
    assert_eq!(a.slice(1..)?.slice(1..3)?.to_vec()?, [30, 40]);

    for error in
        [a.slice(2..7).unwrap_err(), a.slice(7..).unwrap_err(), a.slice(..=usize::MAX).unwrap_err()]
    {
        assert!(error.to_string().contains("is not within 6 elements"), "{error}");
    }
    assert_eq!(
        device.copy(&mut a, &b).unwrap_err().to_string(),
        "cannot write 5 values to 6 elements"
    );
    Ok(())
}

#[test]
fn a_table_has_two_dimensions() -> Outcome {
    let device = device();
    for [width, height] in [[0, 5], [1, 1], [7, 300], [300, 7]] {
        let mut out = device.zeros(width * height)?;
        let mut fill = |shape| device.tabulate_2d(&mut out, shape, (), |position, ()| position);
        assert!(matches!(fill([width + 1, height]), Err(Error::Invalid(_))));
        fill([width, height])?;
        assert!(
            out.to_vec()?.into_iter().eq((0..height).flat_map(|y| (0..width).map(move |x| [x, y])))
        );
    }
    Ok(())
}
