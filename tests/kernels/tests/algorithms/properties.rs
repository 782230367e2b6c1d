//! Every algorithm against the standard library, for elements of each size that takes another path, at lengths
//! around each size of a run, a block, a tile and a piece.

use std::cmp::Reverse;
use std::fmt::Debug;

use kernels::{device, mix};
use warpway::prelude::*;
use warpway::{Device, Element, FloatOrd};

use super::Outcome;

/// An element that is made of a word.
trait Sample: Element + Debug + Ord {
    fn of(word: u32) -> Self;
    fn word(&self) -> u32;
    /// Associative, and unless the type is too small, not commutative.
    fn then(self, next: Self) -> Self;
}

impl Sample for () {
    fn of(_: u32) {}

    fn word(&self) -> u32 {
        0
    }

    fn then(self, (): ()) {}
}

/// The two halves are `a` and `b` of `x -> a * x + b`, and `then` composes those. An odd `a` loses nothing.
macro_rules! affine {
    ($($ty:ty),*) => {$(
        impl Sample for $ty {
            fn of(word: u32) -> $ty {
                word as $ty | 1 << (<$ty>::BITS / 2)
            }

            fn word(&self) -> u32 {
                u32::from(*self).wrapping_mul(0x0101_0101)
            }

            fn then(self, next: $ty) -> $ty {
                let half = <$ty>::BITS / 2;
                let factor = (self >> half).wrapping_mul(next >> half) << half;
                factor | self.wrapping_mul(next >> half).wrapping_add(next) & ((1 << half) - 1)
            }
        }
    )*};
}
affine!(u8, u32);

impl<const N: usize> Sample for [u32; N] {
    fn of(word: u32) -> Self {
        std::array::from_fn(|index| u32::of(word.rotate_left(index as u32)))
    }

    fn word(&self) -> u32 {
        self[0]
    }

    fn then(mut self, next: Self) -> Self {
        (self[0], self[N - 1]) = (self[0].then(next[0]), self[N - 1].then(next[N - 1]));
        self
    }
}

/// Words that are random, sorted, sorted backwards, nearly all the same, or few.
fn words(len: usize, seed: usize) -> Vec<u32> {
    let random = (0..len).map(|index| (mix(mix(seed as u64, index as u64), 7) >> 32) as u32);
    let mut words = Vec::from_iter(random.map(|word| match seed % 6 {
        3 if word % 50 != 0 => 0x7654_3210,
        4 => (word % 5) << 22,
        _ => word,
    }));
    match seed % 6 {
        1 => words.sort_unstable(),
        2 => words.sort_unstable_by_key(|&word| Reverse(word)),
        _ => {}
    }
    words
}

/// Calls `check` with many inputs. Those for which an emulator or unoptimised code would take long are left to the
/// other devices.
fn each_input<T: Sample>(mut check: impl FnMut(&Device, Vec<T>) -> Outcome) -> Outcome {
    let device = device();
    let is_slow = device.name().starts_with("emulate") || device.name() == "host";
    let most = (if is_slow { 1 << 15 } else { 1 << 19 } / size_of::<T>().clamp(4, 32)) + 1;
    let borders = [1, 16, 48, 64, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768];
    let lengths = borders
        .into_iter()
        .flat_map(|len| [len - 1, len, len + 1])
        .chain([100_000; 6])
        .chain([most]);
    for (seed, len) in lengths.filter(|&len| len <= most).enumerate() {
        // Shown if it fails.
        println!("{len} elements from the seed {seed}");
        let mut check = || check(&device, words(len, seed).into_iter().map(T::of).collect());
        if device.name() != "emulate:ptx" || len != most {
            check()?;
            continue;
        }
        // Its items take turns, so a missing barrier might not change a result.
        for launch in device.count_traffic(check)?.1 {
            assert_eq!(launch.races, 0, "{launch}");
        }
    }
    Ok(())
}

fn scanned<T: Sample>(values: &[T]) -> Vec<T> {
    let step = |total: &mut Option<T>, &next: &T| {
        Some(*total.insert(total.map_or(next, |it| it.then(next))))
    };
    values.iter().scan(None, step).collect()
}

fn reduce_and_scan<T: Sample>() -> Outcome {
    each_input(|device, host: Vec<T>| {
        let (values, first) = (device.upload(&host)?, T::of(77));
        assert_eq!(device.reduce(&values, T::then)?, host.iter().copied().reduce(T::then));
        assert_eq!(device.scan(&values, T::then)?.to_vec()?, scanned(&host));
        let before = &scanned(&[&[first], &host[..]].concat())[..host.len()];
        assert_eq!(device.exclusive_scan(&values, first, T::then)?.to_vec()?, before);
        Ok(())
    })
}

fn filter_partition_and_unique<T: Sample>() -> Outcome {
    each_input(|device, host: Vec<T>| {
        let values = device.upload(&host)?;
        for limit in [0, 1 << 30, 3 << 30, u32::MAX] {
            let keep = move |value: &T| {
                value.word().wrapping_mul(0x9e37_79b9) < limit || limit == u32::MAX
            };
            let (kept, others): (Vec<T>, Vec<T>) = host.iter().partition(|it| keep(it));
            assert_eq!(device.filter(&values, keep)?.to_vec()?, kept);
            let (both, count) = device.partition(&values, keep)?;
            assert_eq!((count, both.to_vec()?), (kept.len(), [kept, others].concat()));
        }
        let unique = Vec::from_iter(host.chunk_by(T::eq).map(|run| run[0]));
        assert_eq!(device.unique(&values)?.to_vec()?, unique);
        Ok(())
    })
}

fn by_key<T: Sample>() -> Outcome {
    each_input(|device, host: Vec<T>| {
        let keys = Vec::from_iter(
            words(host.len(), host.len()).into_iter().map(|word| (word >> 30) as u8),
        );
        let (values, on_device) = (device.upload(&host)?, device.upload(&keys)?);
        let mut rest = &host[..];
        let runs = Vec::from_iter(
            keys.chunk_by(u8::eq)
                .map(|run| (run[0], scanned(rest.split_off(..run.len()).unwrap()))),
        );
        let (unique, totals) = device.reduce_by_key(&on_device, &values, T::then)?;
        assert_eq!(
            (unique.to_vec()?, totals.to_vec()?),
            runs.iter().map(|(key, run)| (*key, run[run.len() - 1])).unzip()
        );
        let scans = Vec::from_iter(runs.into_iter().flat_map(|(_, run)| run));
        assert_eq!(device.scan_by_key(&on_device, &values, T::then)?.to_vec()?, scans);
        Ok(())
    })
}

fn sorts<T: Sample>() -> Outcome {
    each_input(|device, host: Vec<T>| {
        // It has three bytes, and is the same for many elements, so the order of those shows.
        let key = |value: &T| {
            ((value.word() >> 26) as i8 - 32, Reverse((value.word() >> 12) as u16 & 0x3f3f))
        };
        let (mut by_radix, mut merged, mut sorted) =
            (device.upload(&host)?, device.upload(&host)?, host);
        sorted.sort_by_key(key);
        device.sort_by_key(&mut by_radix, key)?;
        assert_eq!(by_radix.to_vec()?, sorted);
        device.sort_by(&mut merged, |a, b| key(a).cmp(&key(b)))?;
        assert_eq!(merged.to_vec()?, sorted);
        Ok(())
    })
}

fn top_and_lookups<T: Sample>() -> Outcome {
    each_input(|device, host: Vec<T>| {
        let (values, len, key) =
            (device.upload(&host)?, host.len(), |value: &T| value.word() >> 22);
        let mut order = Vec::from_iter(0..len);
        order.sort_by_key(|&index| Reverse(key(&host[index])));
        let best = Vec::from_iter(order.iter().map(|&index| host[index]));
        let k = [0, 1, 3, 10, 300, usize::MAX][if len > 2000 { 1 + len % 3 } else { len % 6 }];
        assert_eq!(device.top_k(&values, k, key)?.to_vec()?, best[..k.min(len)]);

        let (order, mut there, mut back) =
            (device.upload(&order)?, device.filled(len, T::of(0))?, device.filled(len, T::of(0))?);
        device.gather(&mut there, &values, &order)?;
        device.scatter(&mut back, order.par_iter().copied().zip(there.par_iter().copied()))?;
        assert_eq!((there.to_vec()?, back.to_vec()?), (best, host.clone()));

        let (mut sorted, mut places) = (host[..len / 2].to_vec(), device.zeros(len)?);
        sorted.sort();
        device.search(&mut places, &device.upload(&sorted)?, &values)?;
        assert!(
            places
                .to_vec()?
                .into_iter()
                .eq(host.iter().map(|it| sorted.partition_point(|other| other < it)))
        );
        Ok(())
    })
}

macro_rules! sizes {
    ($($name:ident: $ty:ty => $($test:ident)*;)*) => {$(
        mod $name {$(
            #[test]
            fn $test() -> super::Outcome {
                super::$test::<$ty>()
            }
        )*}
    )*};
}

// Each of these is a dozen kernels for every target. The last two of a row use the stages of the first three.
sizes! {
    no_bytes: () => reduce_and_scan filter_partition_and_unique sorts by_key top_and_lookups;
    one_byte: u8 => reduce_and_scan filter_partition_and_unique sorts;
    four_bytes: u32 => reduce_and_scan filter_partition_and_unique sorts by_key top_and_lookups;
    twelve_bytes: [u32; 3] => reduce_and_scan filter_partition_and_unique sorts;
    many_bytes: [u32; 64] => reduce_and_scan filter_partition_and_unique sorts by_key top_and_lookups;
}

#[test]
fn numbers_are_sorted_by_all_their_bits() -> Outcome {
    each_input(|device, words: Vec<u32>| {
        let mut wide =
            Vec::from_iter(words.iter().map(|&word| mix(word.into(), 0) as i64 >> (word % 64)));
        let specials = [0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e-45];
        let float =
            |&word: &u32| specials.get(word as usize % 64).copied().unwrap_or(f32::from_bits(word));
        let mut floats = Vec::from_iter(words.iter().map(float));
        let (mut a, mut b) = (device.upload(&wide)?, device.upload(&floats)?);
        let (mut narrow, mut c) = (words.clone(), device.upload(&words)?);
        device.sort(&mut c)?;
        narrow.sort_unstable();
        assert_eq!(c.to_vec()?, narrow);
        a.par_sort_unstable();
        device.sort_by_key(&mut b, |&value| FloatOrd(value))?;
        wide.sort_unstable();
        floats.sort_by(f32::total_cmp);
        assert_eq!(a.to_vec()?, wide);
        assert!(b.to_vec()?.into_iter().map(f32::to_bits).eq(floats.into_iter().map(f32::to_bits)));
        Ok(())
    })
}

#[test]
fn a_histogram_counts_each_bin() -> Outcome {
    each_input(|device, words: Vec<u32>| {
        let values = device.upload(&words)?;
        for bins in [1, 255, 2049, 4096, 4097, 70_000] {
            let (mut counts, mut expected) = (device.filled(bins, 9)?, vec![0; bins]);
            let bin = move |word: &u32| (!word.is_multiple_of(3)).then_some(*word as usize % bins);
            device.histogram(&mut counts, values.par_iter().filter_map(bin))?;
            words.iter().filter_map(bin).for_each(|bin| expected[bin] += 1);
            assert_eq!(counts.to_vec()?, expected);
        }
        Ok(())
    })
}

/// What is neither associative nor commutative shows any difference in the order.
#[test]
fn values_are_combined_in_one_order_on_every_device() -> Outcome {
    let (host, blend) = (Device::open_named("host")?, |a: f32, b: f32| 0.999 * a + b);
    each_input(|device, words: Vec<u32>| {
        let floats = Vec::from_iter(words.iter().map(|&word| word as i32 as f32));
        let run = |device: &Device| -> Result<_, warpway::Error> {
            let values = device.upload(&floats)?;
            Ok((device.reduce(&values, blend)?, device.scan(&values, blend)?.to_vec()?))
        };
        assert_eq!(run(device)?, run(&host)?);
        Ok(())
    })
}

/// From here on a piece has several tiles, and the CPU's sort spreads its buckets again.
#[test]
fn millions_of_elements_are_combined_and_sorted() -> Outcome {
    let device = device();
    if device.name().starts_with("emulate") || device.name() == "host" {
        eprintln!("NOT CHECKED: millions of elements, for which {} is too slow", device.name());
        return Ok(());
    }
    // A permutation whose sorted order is known, with most of it in one bucket.
    let len = (1 << 23) + 4099;
    let spread = |index: u64| if index < 4099 { index as i64 - (1 << 62) } else { index as i64 };
    let mut wide = device.zeros::<i64>(len)?;
    device.tabulate(&mut wide, (), move |i, ()| spread(i as u64 * 1_000_003 % len as u64))?;
    wide.par_sort_unstable();
    assert!(wide.par_iter().enumerate().all(|(i, &value)| value == spread(i as u64)));

    let host =
        Vec::from_iter((0..len as u32).map(|index| u32::of(index.wrapping_mul(0x9e37_79b9))));
    let (values, expected) = (device.upload(&host)?, scanned(&host));
    assert_eq!(device.reduce(&values, u32::then)?, expected.last().copied());
    assert!(device.scan(&values, u32::then)?.to_vec()? == expected);
    Ok(())
}
