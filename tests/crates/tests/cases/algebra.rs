use kernels::mix;

use crate::agree;

#[test]
fn cgmath() {
    use cgmath::{InnerSpace, Matrix4, SquareMatrix, Vector4};
    agree(|i, words| {
        let entry = |row: usize, column: usize| (words[i + row * 4 + column] % 100) as f32;
        let matrix = Matrix4::from([0, 1, 2, 3].map(|row| [0, 1, 2, 3].map(|at| entry(row, at))));
        let solved = matrix.invert().map(|inverse| inverse * Vector4::new(1.0, 2.0, 3.0, 4.0));
        solved.map_or(0, |vector| vector.normalize().x.to_bits().into())
    });
}

#[test]
fn ndarray() {
    use ndarray::{Array2, Axis, s};
    agree(|i, words| {
        let array = Array2::from_shape_fn((4, 5), |(y, x)| u64::from(words[i + y * 5 + x] % 99));
        let product = array.dot(&array.t());
        product.slice(s![..;2, 1..]).sum_axis(Axis(0)).iter().copied().fold(0, mix)
    });
}

#[test]
fn wide() {
    use wide::{CmpLt, f32x8};
    agree(|i, words| {
        let x = f32x8::from(std::array::from_fn(|lane| words[i + lane] as f32 / 1e6));
        let y = x.cmp_lt(f32x8::splat(2000.0)).blend(x.sqrt(), x.ln()).max(x.round() / 100.0);
        (y * 1000.0).round_int().to_array().into_iter().fold(0, |hash, it| mix(hash, it as u64))
    });
}
