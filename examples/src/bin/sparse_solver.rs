//! Finds the temperature of a heated plate by conjugate gradients on a sparse matrix. With `rayon` for
//! `warpway` in its import, this is a rayon program.
//!
//! ```text
//! sparse_solver [SIDE]
//! ```

use warpway::prelude::*;

/// Compressed sparse rows.
struct Matrix {
    starts: Vec<usize>,
    columns: Vec<usize>,
    values: Vec<f64>,
}

impl Matrix {
    /// Each point of a square against its four neighbours.
    fn laplacian(side: usize) -> Matrix {
        let mut matrix = Matrix { starts: vec![0], columns: Vec::new(), values: Vec::new() };
        for (y, x) in (0..side).flat_map(|y| (0..side).map(move |x| (y, x))) {
            let points =
                [(y.wrapping_sub(1), x), (y, x.wrapping_sub(1)), (y, x), (y, x + 1), (y + 1, x)];
            for point in points.into_iter().filter(|&(y, x)| y < side && x < side) {
                matrix.columns.push(point.0 * side + point.1);
                matrix.values.push(if point == (y, x) { 4.0 } else { -1.0 });
            }
            matrix.starts.push(matrix.columns.len());
        }
        matrix
    }

    fn multiply(&self, vector: &[f64], product: &mut [f64]) {
        product.par_iter_mut().zip(self.starts.par_windows(2)).for_each(|(out, row)| {
            *out = (row[0]..row[1]).map(|at| self.values[at] * vector[self.columns[at]]).sum();
        });
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.par_iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Sets `a` to `a * keep + b * add`.
fn mix(a: &mut [f64], keep: f64, b: &[f64], add: f64) {
    a.par_iter_mut().zip(b).for_each(|(a, b)| *a = *a * keep + b * add);
}

fn solve(matrix: &Matrix, heat: &[f64]) -> Vec<f64> {
    let (mut solution, mut product) = (vec![0.0; heat.len()], vec![0.0; heat.len()]);
    let (mut residual, mut direction) = (heat.to_vec(), heat.to_vec());
    let mut error = dot(&residual, &residual);
    while error > 1e-20 {
        matrix.multiply(&direction, &mut product);
        let step = error / dot(&direction, &product);
        mix(&mut solution, 1.0, &direction, step);
        mix(&mut residual, 1.0, &product, -step);
        let before = std::mem::replace(&mut error, dot(&residual, &residual));
        mix(&mut direction, error / before, &residual, 1.0);
    }
    solution
}

fn main() -> Result<(), std::num::ParseIntError> {
    let side: usize = std::env::args().nth(1).map_or(Ok(200), |text| text.parse())?;
    // One heater, near a corner.
    let heat: Vec<_> = (0..side * side)
        .into_par_iter()
        .map(|at| if at == side / 4 * (side + 1) { 100.0 } else { 0.0 })
        .collect();
    let temperatures = solve(&Matrix::laplacian(side), &heat);
    if let Some((at, hottest)) =
        temperatures.par_iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))
    {
        println!("hottest: {hottest:.4} degrees at ({}, {})", at % side, at / side);
        println!(
            "mean: {:.4} degrees",
            temperatures.par_iter().sum::<f64>() / temperatures.len() as f64
        );
    }
    Ok(())
}
