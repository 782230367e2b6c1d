//! Renders the Mandelbrot set from a plain closure: `cargo xtask demo mandelbrot [FILE.png]`.

use std::time::Instant;

use warpway::Device;

const WIDTH: usize = 1600;
const HEIGHT: usize = 1000;

fn colour(c: (f32, f32), limit: usize) -> [u8; 3] {
    let orbit =
        std::iter::successors(Some(c), |&(x, y)| Some((x * x - y * y + c.0, 2.0 * x * y + c.1)));
    let escape =
        orbit.take(limit).map(|(x, y)| x * x + y * y).enumerate().find(|&(_, norm)| norm > 256.0);
    let Some((steps, norm)) = escape else { return [0; 3] };
    let depth = (steps as f32 + 4.0 - norm.log2().log2()).sqrt();
    [0.0, 0.6, 1.0].map(|phase: f32| (127.5 + 127.0 * (2.6 + 0.7 * depth + phase).cos()) as u8)
}

fn main() -> examples::Result {
    let path = std::env::args().nth(1).unwrap_or("mandelbrot.png".into());
    let device = Device::open()?;
    let (centre, step, limit) = ((-0.7, 0.0), 3.6 / WIDTH as f32, 500);

    let start = Instant::now();
    let mut pixels = device.zeros(WIDTH * HEIGHT)?;
    device.tabulate(&mut pixels, (), move |i, ()| {
        let (x, y) =
            ((i % WIDTH) as f32 - WIDTH as f32 / 2.0, (i / WIDTH) as f32 - HEIGHT as f32 / 2.0);
        colour((centre.0 + x * step, centre.1 + y * step), limit)
    })?;
    let pixels = pixels.to_vec()?;
    let time = start.elapsed();

    examples::save_png(&path, WIDTH, &pixels)?;
    println!("Rendered {path}, {WIDTH}x{HEIGHT}, on {device} in {time:.1?}");
    Ok(())
}
