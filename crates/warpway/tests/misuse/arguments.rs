use warpway::{Buffer, Device, Slot, kernel};

#[kernel]
fn scale(xs: &[f32], mut out: Slot<f32>, by: f32) {
    out.set(xs[0] * by);
}

#[kernel]
fn returns(x: u32) -> u32 {
    x
}

#[kernel]
fn borrows(_: &u32) {}

fn launch(device: &Device, xs: &Buffer<f32>, ys: &mut Buffer<f32>) {
    let _ = scale(device, 1, xs, &mut *ys);
    let _ = scale(device, 1, xs, &mut *ys, 2u32);
}

fn main() {}
