//! The README's example on 2^26 floats, against the same loop with rayon. The goal is 1.1.

use std::hint::black_box;

use rayon::prelude::*;
use warpway::{Device, Error};

fn main() -> Result<(), Error> {
    let device = Device::open()?;
    let host_xs: Vec<f32> = (0..1 << 26).map(|i| (i % 4099) as f32 * 0.37).collect();
    let mut host_ys = vec![0.0; host_xs.len()];
    let (xs, mut ys) = (device.upload(&host_xs)?, device.zeros(host_xs.len())?);
    let a = black_box(2.1);

    let times = benches::race(
        30,
        || {
            device
                .tabulate(&mut ys, &xs, move |i, xs| a * xs[i] + 1.0)
                .and_then(|()| device.synchronize())
        },
        || {
            host_ys.par_iter_mut().zip(&host_xs).for_each(|(y, x)| *y = a * x + 1.0);
            Ok(())
        },
    )?;
    assert!(ys.to_vec()? == host_ys, "the device's results are not the host's");
    benches::report("saxpy", &device, times);
    Ok(())
}
