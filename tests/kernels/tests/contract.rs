//! The program that the README starts with.

use warpway::Device;

#[test]
fn saxpy() -> Result<(), warpway::Error> {
    let device = Device::open()?;
    let xs = device.upload(&[1.0f32, 2.0, 3.0])?;
    let mut ys = device.zeros::<f32>(3)?;
    let a = 2.0;
    device.tabulate(&mut ys, &xs, move |i, xs| a * xs[i] + 1.0)?;
    assert_eq!(ys.to_vec()?, [3.0, 5.0, 7.0]);
    Ok(())
}
