//! What can be counted of the algorithms without a GPU: their sectors on `emulate:ptx`, and their calls of a mock
//! of NVIDIA's driver. Each row has a name, a count, and the most that it should be.

use serde_json::{Value, json};
use warpway::prelude::*;
use warpway::{Buffer, Device, Error};

use super::KINDS;
use super::cases::{self, OnHost};
use crate::Result;

const LEN: usize = 1 << 19;

fn row(name: &str, count: f64, goal: Option<f64>) -> Value {
    json!({"benchmark": name, "count": count, "goal": goal})
}

/// The bytes of sectors, as a multiple of those that must be read and written.
pub fn sectors() -> Result<Vec<Value>> {
    let device = Device::open_named("emulate:ptx")?;
    let mut it = OnHost::new(LEN, KINDS[0].1).upload(&device)?;
    let (mut rows, mut total) = (Vec::new(), device.zeros(1)?);
    // The work returns how many words it must move.
    let mut count =
        |name: &str, goal, work: &mut dyn FnMut() -> std::result::Result<usize, Error>| {
            let (words, launches) = device.count_traffic(work)?;
            let bytes: u64 = launches.iter().map(|launch| launch.bytes()).sum();
            rows.push(row(name, bytes as f64 / (4 * words) as f64, goal));
            Result::Ok(())
        };
    count("reduce", Some(1.1), &mut || device.reduce(&it.keys, u32::wrapping_add).map(|_| LEN))?;
    count("reduce_into, of products", Some(1.1), &mut || {
        let products = it.keys.par_iter().zip(&it.sorted).map(|(&a, &b)| a as f32 * b as f32);
        device.reduce_into(&mut total, products, 0.0, |a, b| a + b).map(|()| 2 * LEN)
    })?;
    count("the prelude's sum", Some(1.1), &mut || {
        Ok(it.keys.par_iter().map(|&key| key as f32).sum::<f32>()).map(|_| LEN)
    })?;
    count("the prelude's reduce", Some(1.1), &mut || {
        Ok(it.keys.par_iter().copied().reduce(|| 0, u32::wrapping_add)).map(|_| LEN)
    })?;
    count("scan", Some(1.7), &mut || device.scan(&it.keys, u32::wrapping_add).map(|_| 2 * LEN))?;
    count("exclusive_scan", Some(1.7), &mut || {
        device.exclusive_scan(&it.keys, 0, u32::wrapping_add).map(|_| 2 * LEN)
    })?;
    for percent in [1, 25, 50, 75, 100] {
        let mut filter =
            || device.filter(&it.keys, move |key| key % 100 < percent).map(|kept| LEN + kept.len());
        count(&format!("filter, of {percent}%"), Some(1.7), &mut filter)?;
    }
    count("partition", Some(1.7), &mut || {
        device.partition(&it.keys, |key| key % 2 == 0).map(|_| 2 * LEN)
    })?;
    // These two are in words for each element.
    device.copy(&mut it.out, &it.keys)?;
    count("sort, in words", Some(20.0), &mut || {
        device.sort_by_key(&mut it.out, |&key| key).map(|()| LEN)
    })?;
    count("sort_by, in words", None, &mut || device.sort_by(&mut it.keys, u32::cmp).map(|()| LEN))?;
    Ok(rows)
}

/// Solves a system with 2 on the diagonal and -1 beside it, with every scalar on the device.
fn conjugate_gradients(
    device: &Device,
    [x, r, p, q]: &mut [Buffer<f32>; 4],
    rounds: usize,
) -> std::result::Result<(), Error> {
    let dot = |a: &Buffer<f32>, b: &Buffer<f32>| {
        let (mut out, products) = (device.zeros(1)?, a.par_iter().zip(b).map(|(a, b)| a * b));
        device.reduce_into(&mut out, products, 0.0, |a, b| a + b).map(|()| out)
    };
    let mut error = dot(r, r)?;
    for _ in 0..rounds {
        device.tabulate(q, &*p, |i, p| {
            2.0 * p[i] - p.get(i.wrapping_sub(1)).unwrap_or(&0.0) - p.get(i + 1).unwrap_or(&0.0)
        })?;
        let curve = dot(p, q)?;
        device.update(x, (&*p, &error, &curve), |i, x, (p, error, curve)| {
            *x += error[0] / curve[0] * p[i]
        })?;
        device.update(r, (&*q, &error, &curve), |i, r, (q, error, curve)| {
            *r -= error[0] / curve[0] * q[i]
        })?;
        let before = std::mem::replace(&mut error, dot(r, r)?);
        device.update(p, (&*r, &error, &before), |i, p, (r, error, before)| {
            *p = r[i] + error[0] / before[0] * *p
        })?;
    }
    Ok(())
}

/// The allocations and the waits of a second run. The mock runs no kernel, so no result means anything.
pub fn calls() -> Result<Vec<Value>> {
    let device = Device::open_named("cuda")?;
    // SAFETY: the driver is loaded already, and if it has this function it is the mock, which writes two words.
    let mock = unsafe { libloading::Library::new("libcuda.so.1") }?;
    // SAFETY: as above.
    let read = unsafe { mock.get::<unsafe extern "C" fn(*mut [u64; 2])>(b"mock_counts") }?;
    let counts = || {
        let mut counts = [0; 2];
        // SAFETY: as above.
        unsafe { read(&mut counts) };
        counts
    };
    let mut rows = Vec::new();
    let mut count =
        |name: &str, waits: f64, work: &mut dyn FnMut() -> std::result::Result<(), Error>| {
            work().and_then(|()| device.synchronize())?;
            let before = counts();
            work()?;
            let made = |kind: usize| (counts()[kind] - before[kind]) as f64;
            rows.extend([
                row(&format!("{name}: allocations"), made(0), Some(0.0)),
                row(&format!("{name}: waits"), made(1), Some(waits)),
            ]);
            Result::Ok(())
        };
    let mut arrays = OnHost::new(LEN, KINDS[0].1).upload(&device)?;
    for case in cases::ALL {
        count(case.name, if case.has_unknown_length { 2.0 } else { 1.0 }, &mut || {
            (case.ours)(&device, &mut arrays).map(drop)
        })?;
    }
    let mut vectors = [
        device.zeros(LEN)?,
        device.filled(LEN, 1.0)?,
        device.filled(LEN, 1.0)?,
        device.zeros(LEN)?,
    ];
    count("100 rounds of conjugate gradients", 0.0, &mut || {
        conjugate_gradients(&device, &mut vectors, 100)
    })?;
    Ok(rows)
}
