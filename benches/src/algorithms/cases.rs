//! Each algorithm, and what a user of rayon would write for it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use warpway::{Buffer, Device, Error, FloatOrd};

use super::{Arrays, Words};
use crate::race::untimed;

pub type OnHost = Arrays<Vec<u32>, Vec<[u32; 2]>, Vec<usize>, Vec<f32>>;
pub type OnDevice = Arrays<Buffer<u32>, Buffer<[u32; 2]>, Buffer<usize>, Buffer<f32>>;

type Outcome = Result<Box<dyn Words>, Error>;

/// What each returns is its result, besides what it leaves in the arrays.
pub struct Case {
    pub name: &'static str,
    pub ours: fn(&Device, &mut OnDevice) -> Outcome,
    pub rayon: fn(&mut OnHost) -> Box<dyn Words>,
    /// Whether only the device knows how long its result is.
    pub has_unknown_length: bool,
}

pub const BINS: usize = 256;
const TOP: usize = 100;
/// The elements of one of rayon's tasks, where a loop must choose.
const CHUNK: usize = 1 << 14;

fn is_even(key: &u32) -> bool {
    key.is_multiple_of(2)
}

/// Small enough for any order of additions to give the same sum.
fn float(key: u32) -> f32 {
    (key as i32 % 2) as f32
}

fn as_float(key: &u32) -> FloatOrd<f32> {
    FloatOrd(*key as f32 - 2e9)
}

macro_rules! cases {
    ($($name:ident $unknown:literal: |$device:ident, $ours:ident| $on_device:expr, |$theirs:ident| $on_host:expr;)*) => {
        pub const ALL: &[Case] = &[$(Case {
            name: stringify!($name),
            ours: |$device, $ours| {
                #[allow(unused_imports)]
                use warpway::prelude::*;
                Ok(Box::new($on_device))
            },
            rayon: |$theirs| {
                use rayon::prelude::*;
                Box::new($on_host)
            },
            has_unknown_length: $unknown,
        }),*];
    };
}

cases! {
    map false:
        |device, it| device.map(&it.keys, |key| key / 3)?,
        |it| Vec::from_par_iter(it.keys.par_iter().map(|key| key / 3));
    reduce false:
        |device, it| Vec::from_iter(device.reduce(&it.keys, u32::wrapping_add)?),
        |it| vec![it.keys.par_iter().copied().reduce(|| 0, u32::wrapping_add)];
    reduce_floats false:
        |device, it| {
            let floats = it.keys.par_iter().map(|&key| float(key));
            let mut total = device.zeros(1)?;
            device.reduce_into(&mut total, floats, 0.0, |a, b| a + b)?;
            vec![total.to_vec()?[0].to_bits()]
        },
        |it| vec![it.keys.par_iter().map(|&key| float(key)).sum::<f32>().to_bits()];
    scan false:
        |device, it| device.scan_into(&mut it.out, &it.keys, u32::wrapping_add)?,
        |it| {
            let totals = it.keys.par_chunks(CHUNK).map(|chunk| chunk.iter().copied().fold(0, u32::wrapping_add));
            let carries = Vec::from_par_iter(totals).into_iter().scan(0u32, |sum, it| Some(std::mem::replace(sum, sum.wrapping_add(it))));
            let chunks = it.out.par_chunks_mut(CHUNK).zip(it.keys.par_chunks(CHUNK));
            chunks.zip(Vec::from_iter(carries)).for_each(|((out, keys), mut sum)| {
                for (out, key) in out.iter_mut().zip(keys) {
                    sum = sum.wrapping_add(*key);
                    *out = sum;
                }
            })
        };
    filter true:
        |device, it| device.filter(&it.keys, is_even)?,
        |it| Vec::from_par_iter(it.keys.par_iter().copied().filter(is_even));
    partition false:
        |device, it| device.partition(&it.keys, is_even)?.0,
        |it| it.keys.par_iter().copied().partition::<Vec<_>, Vec<_>, _>(is_even);
    unique true:
        |device, it| device.unique(&it.groups)?,
        |it| Vec::from_par_iter(it.groups.par_chunk_by(u32::eq).map(|run| run[0]));
    reduce_by_key true:
        |device, it| device.reduce_by_key(&it.groups, &it.keys, u32::wrapping_add)?,
        |it| {
            let total = |run: &[u32]| {
                let start = (run.as_ptr().addr() - it.groups.as_ptr().addr()) / 4;
                (run[0], it.keys[start..][..run.len()].iter().copied().fold(0, u32::wrapping_add))
            };
            it.groups.par_chunk_by(u32::eq).map(total).unzip::<_, _, Vec<_>, Vec<_>>()
        };
    scan_floats false:
        |device, it| device.scan_into(&mut it.floats, it.keys.par_iter().map(|&key| float(key)), |a, b| a + b)?,
        |it| {
            let totals = it.keys.par_chunks(CHUNK).map(|chunk| chunk.iter().map(|&key| float(key)).sum::<f32>());
            let carries = Vec::from_par_iter(totals).into_iter().scan(0.0, |sum, it| Some(std::mem::replace(sum, *sum + it)));
            let chunks = it.floats.par_chunks_mut(CHUNK).zip(it.keys.par_chunks(CHUNK));
            chunks.zip(Vec::from_iter(carries)).for_each(|((out, keys), mut sum)| {
                for (out, &key) in out.iter_mut().zip(keys) {
                    sum += float(key);
                    *out = sum;
                }
            })
        };
    reduce_floats_by_key true:
        |device, it| device.reduce_by_key(&it.groups, it.keys.par_iter().map(|&key| float(key)), |a, b| a + b)?,
        |it| {
            let total = |run: &[u32]| {
                let start = (run.as_ptr().addr() - it.groups.as_ptr().addr()) / 4;
                (run[0], it.keys[start..][..run.len()].iter().map(|&key| float(key)).sum::<f32>())
            };
            it.groups.par_chunk_by(u32::eq).map(total).unzip::<_, _, Vec<_>, Vec<_>>()
        };
    scan_by_key false:
        |device, it| device.scan_by_key_into(&mut it.out, &it.groups, &it.keys, u32::wrapping_add)?,
        |it| {
            // Each chunk by itself, and then its first run once more, with the carry.
            let chunks = it.out.par_chunks_mut(CHUNK).zip(it.groups.par_chunks(CHUNK));
            chunks.zip(it.keys.par_chunks(CHUNK)).for_each(|((out, groups), keys)| {
                let (mut sum, mut last) = (0u32, groups[0]);
                for ((out, &group), key) in out.iter_mut().zip(groups).zip(keys) {
                    (sum, last) = (if group == last { sum } else { 0 }.wrapping_add(*key), group);
                    *out = sum;
                }
            });
            let mut carries = vec![0u32; it.keys.len().div_ceil(CHUNK)];
            for chunk in 1..carries.len() {
                let (first, last) = ((chunk - 1) * CHUNK, chunk * CHUNK - 1);
                if it.groups[last] == it.groups[last + 1] {
                    let is_one_run = it.groups[first..last].iter().rev().all(|&group| group == it.groups[last]);
                    carries[chunk] = it.out[last].wrapping_add(if is_one_run { carries[chunk - 1] } else { 0 });
                }
            }
            it.out.par_chunks_mut(CHUNK).zip(it.groups.par_chunks(CHUNK)).zip(carries).for_each(|((out, groups), carry)| {
                let first_run = out.iter_mut().zip(groups).take_while(|(_, group)| **group == groups[0]);
                first_run.for_each(|(out, _)| *out = out.wrapping_add(carry));
            })
        };
    histogram false:
        |device, it| {
            let mut counts = device.zeros(BINS)?;
            device.histogram(&mut counts, it.keys.par_iter().map(|key| key >> 24))?;
            counts
        },
        |it| {
            let count = |keys: &[u32]| {
                let mut counts = vec![0u32; BINS];
                keys.iter().for_each(|key| counts[(key >> 24) as usize] += 1);
                counts
            };
            let add = |a: Vec<u32>, b: Vec<u32>| a.iter().zip(b).map(|(a, b)| a + b).collect();
            it.keys.par_chunks(CHUNK).map(count).reduce(|| vec![0; BINS], add)
        };
    top_k false:
        |device, it| device.top_k(&it.keys, TOP, |&key| key)?,
        |it| {
            let add = |best: &mut BinaryHeap<Reverse<u32>>, keys: &[u32]| {
                let (first, rest) = keys.split_at(keys.len().min(TOP - best.len()));
                best.extend(first.iter().copied().map(Reverse));
                let mut least = best.peek().map_or(0, |least| least.0);
                for &key in rest {
                    if least < key {
                        best.peek_mut().expect("it is full").0 = key;
                        least = best.peek().expect("it is full").0;
                    }
                }
            };
            let heaps = it.keys.par_chunks(CHUNK).fold(BinaryHeap::new, |mut best, keys| {
                add(&mut best, keys);
                best
            });
            let best = heaps.reduce(BinaryHeap::new, |mut best, other| {
                add(&mut best, &Vec::from_iter(other.into_iter().map(|it| it.0)));
                best
            });
            Vec::from_iter(best.into_sorted_vec().into_iter().map(|it| it.0))
        };
    gather false:
        |device, it| device.gather(&mut it.out, &it.keys, &it.order)?,
        |it| it.out.par_iter_mut().zip(&it.order).for_each(|(out, &index)| *out = it.keys[index as usize]);
    scatter false:
        |device, it| device.scatter(&mut it.out, it.order.par_iter().copied().zip(it.keys.par_iter().copied()))?,
        |it| {
            // With the same check that no element is written twice.
            let claimed = Vec::from_iter((0..it.out.len().div_ceil(32)).map(|_| AtomicU32::new(0)));
            // SAFETY: an atomic has the layout of its number, and the elements are borrowed mutably.
            let out = unsafe { &*(&raw mut it.out[..] as *const [AtomicU32]) };
            it.order.par_iter().zip(&it.keys).for_each(|(&index, &key)| {
                let bit = 1 << (index % 32);
                assert!(claimed[index as usize / 32].fetch_or(bit, Relaxed) & bit == 0);
                out[index as usize].store(key, Relaxed);
            })
        };
    search false:
        |device, it| device.search(&mut it.places, &it.sorted, &it.keys)?,
        |it| it.places.par_iter_mut().zip(&it.keys).for_each(|(place, key)| *place = it.sorted.partition_point(|it| it < key));
    sort false:
        |device, it| {
            untimed(|| device.copy(&mut it.out, &it.keys).and_then(|()| settle(device)))?;
            device.sort(&mut it.out)?
        },
        |it| {
            untimed(|| it.out.copy_from_slice(&it.keys));
            it.out.par_sort_unstable()
        };
    sort_floats false:
        |device, it| {
            untimed(|| device.copy(&mut it.out, &it.keys).and_then(|()| settle(device)))?;
            device.sort_by_key(&mut it.out, as_float)?
        },
        |it| {
            untimed(|| it.out.copy_from_slice(&it.keys));
            it.out.par_sort_by_key(as_float)
        };
    sort_pairs false:
        |device, it| {
            untimed(|| device.copy(&mut it.out_pairs, &it.pairs).and_then(|()| settle(device)))?;
            device.sort_by_key(&mut it.out_pairs, |pair| pair[0])?
        },
        |it| {
            untimed(|| it.out_pairs.copy_from_slice(&it.pairs));
            it.out_pairs.par_sort_by_key(|pair| pair[0])
        };
    sort_by false:
        |device, it| {
            untimed(|| device.copy(&mut it.out, &it.keys).and_then(|()| settle(device)))?;
            device.sort_by(&mut it.out, u32::cmp)?
        },
        |it| {
            untimed(|| it.out.copy_from_slice(&it.keys));
            it.out.par_sort_by(u32::cmp)
        };
}

/// Lets the copy that restores a sort's input end before the sort is timed.
fn settle(device: &Device) -> Result<(), Error> {
    if crate::race::is_timing() { device.synchronize() } else { Ok(()) }
}
