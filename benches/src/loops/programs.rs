// Rayon programs as people write them. This file is compiled once for each prelude.

pub fn dot_product(data: &mut Data) -> f64 {
    data.xs.par_iter().zip(&data.ys).map(|(x, y)| x * y).sum::<f32>().into()
}

pub fn update_in_place(data: &mut Data) -> f64 {
    let rate = data.ys[0];
    data.out.par_iter_mut().zip(&data.xs).for_each(|(out, x)| *out = rate * x + 1.0);
    data.out[77].into()
}

pub fn filtered_sum(data: &mut Data) -> f64 {
    data.numbers.par_iter().filter(|&&x| x % 3 == 0).map(|&x| u64::from(x)).sum::<u64>() as f64
}

pub fn filter_and_collect(data: &mut Data) -> f64 {
    let kept: Vec<u32> = data.numbers.par_iter().copied().filter(|x| x % 8 == 0).collect();
    kept.len() as f64 + f64::from(kept[100])
}

pub fn histogram(data: &mut Data) -> f64 {
    let count = |mut bins: [u32; 256], &x: &u32| {
        bins[x as usize % 256] += 1;
        bins
    };
    let add = |a: [u32; 256], b: [u32; 256]| std::array::from_fn(|bin| a[bin] + b[bin]);
    data.numbers.par_iter().fold(|| [0; 256], count).reduce(|| [0; 256], add)[7].into()
}

pub fn monte_carlo(_: &mut Data) -> f64 {
    let coordinate = |seed: u32| (scramble(seed) >> 8) as f32 / (1 << 24) as f32;
    let is_inside = |&at: &u32| coordinate(2 * at).powi(2) + coordinate(2 * at + 1).powi(2) < 1.0;
    (0..4_000_000u32).into_par_iter().filter(is_inside).count() as f64
}

pub fn mandelbrot(_: &mut Data) -> f64 {
    let steps = |at: usize| {
        let (real, imaginary) = ((at % 512) as f32 / 170.0 - 2.0, (at / 512) as f32 / 170.0 - 1.5);
        let (mut x, mut y, mut steps) = (0.0f32, 0.0f32, 0u8);
        while steps < 255 && x * x + y * y <= 4.0 {
            (x, y, steps) = (x * x - y * y + real, 2.0 * x * y + imaginary, steps + 1);
        }
        steps
    };
    let image: Vec<u8> = (0..512 * 512).into_par_iter().map(steps).collect();
    image[512 * 200 + 300].into()
}

pub fn gravity(data: &mut Data) -> f64 {
    let bodies = &data.points[..2048];
    let pull = |own: &[f32; 3]| {
        bodies.iter().fold([0.0; 3], |total, other| {
            let way: [f32; 3] = std::array::from_fn(|axis| other[axis] - own[axis]);
            let square = way.iter().map(|it| it * it).sum::<f32>() + 0.01;
            std::array::from_fn(|axis| total[axis] + way[axis] / (square * square.sqrt()))
        })
    };
    let forces: Vec<[f32; 3]> = bodies.par_iter().map(pull).collect();
    forces[9][1].into()
}

pub fn nearest_centre(data: &mut Data) -> f64 {
    let centres = &data.points[..32];
    let nearest = |point: &[f32; 3]| {
        let distance = |centre: &[f32; 3]| point.iter().zip(centre).map(|(a, b)| (a - b) * (a - b)).sum::<f32>();
        centres.iter().map(distance).enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |it| it.0 as u32)
    };
    let labels: Vec<u32> = data.points.par_iter().map(nearest).collect();
    labels[5000].into()
}

pub fn blur_by_rows(data: &mut Data) -> f64 {
    let (width, image) = (2000, &data.xs);
    data.out.par_chunks_mut(width).enumerate().skip(1).take(image.len() / width - 2).for_each(|(y, row)| {
        for (x, pixel) in row.iter_mut().enumerate().take(width - 1).skip(1) {
            let at = y * width + x;
            *pixel = (image[at - width] + image[at - 1] + image[at + 1] + image[at + width]) / 4.0;
        }
    });
    data.out[5 * width + 5].into()
}

pub fn sparse_product(data: &mut Data) -> f64 {
    let Data { starts, numbers, xs, ys, out, .. } = data;
    out.par_iter_mut().zip(starts.par_windows(2)).for_each(|(out, row)| {
        *out = (row[0]..row[1]).map(|at| xs[at] * ys[numbers[at] as usize % 65536]).sum();
    });
    out[31].into()
}

pub fn parse_lines(data: &mut Data) -> f64 {
    let time = |line: &String| line.split(' ').nth(3)?.parse::<u64>().ok();
    data.lines.par_iter().filter(|line| line.starts_with("GET")).filter_map(time).sum::<u64>() as f64
}

pub fn tree_search(data: &mut Data) -> f64 {
    let tree = &data.tree;
    data.numbers[..200_000].par_iter().filter(|&&key| tree.contains(key % 40_000)).count() as f64
}

pub const ALL: [Program; 13] = named![
    dot_product, update_in_place, filtered_sum, filter_and_collect, histogram, monte_carlo, mandelbrot,
    gravity, nearest_centre, blur_by_rows, sparse_product, parse_lines, tree_search
];
