//! The model with rayon, as one would write it for a CPU.

use rayon::prelude::*;

use crate::weights::{Layer, Linear, Norm};
use crate::{Model, Result, Shape, Weights, gelu};

pub struct OnHost<'a> {
    weights: &'a Weights,
    /// For each layer the keys and the values, with a row for each position so far.
    caches: Vec<[Vec<f32>; 2]>,
}

impl OnHost<'_> {
    pub fn new(weights: &Weights) -> OnHost<'_> {
        OnHost { weights, caches: vec![Default::default(); weights.layers.len()] }
    }
}

/// With 16 running sums, so that it becomes vector code.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest), mut sums) =
        (a.as_chunks::<16>(), b.as_chunks::<16>(), [0.0; 16]);
    for (a, b) in a.iter().zip(b) {
        (0..16).for_each(|i| sums[i] += a[i] * b[i]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

fn apply(Linear { rows, biases }: &Linear, x: &[f32]) -> Vec<f32> {
    rows.par_chunks(x.len()).zip(biases).map(|(row, bias)| dot(row, x) + bias).collect()
}

fn normalize(x: &[f32], [gains, biases]: &Norm<Vec<f32>>, epsilon: f32) -> Vec<f32> {
    let mean = x.iter().sum::<f32>() / x.len() as f32;
    let deviation =
        (x.iter().map(|it| (it - mean).powi(2)).sum::<f32>() / x.len() as f32 + epsilon).sqrt();
    (0..x.len()).map(|i| (x[i] - mean) / deviation * gains[i] + biases[i]).collect()
}

fn attend(
    Shape { width, heads, .. }: Shape,
    query: &[f32],
    [keys, values]: &[Vec<f32>; 2],
) -> Vec<f32> {
    let (each, mut mixed) = (width / heads, vec![0.0; width]);
    mixed.par_chunks_mut(each).enumerate().for_each(|(head, mixed)| {
        let own = head * each..(head + 1) * each;
        let scores = Vec::from_iter(
            keys.chunks(width)
                .map(|key| dot(&query[own.clone()], &key[own.clone()]) / (each as f32).sqrt()),
        );
        let most = scores.iter().copied().fold(f32::MIN, f32::max);
        let weights = Vec::from_iter(scores.iter().map(|score| (score - most).exp()));
        let total: f32 = weights.iter().sum();
        for (weight, value) in weights.iter().zip(values.chunks(width)) {
            mixed
                .iter_mut()
                .zip(&value[own.clone()])
                .for_each(|(sum, value)| *sum += weight / total * value);
        }
    });
    mixed
}

impl Model for OnHost<'_> {
    fn read(&mut self, token: usize) -> Result<Vec<f32>> {
        let Weights {
            shape: shape @ Shape { width, epsilon, .. },
            tokens,
            positions,
            layers,
            last_norm,
        } = self.weights;
        let position = self.caches[0][0].len() / width;
        shape.check(token, position)?;
        let add = |x: &mut Vec<f32>, more: &[f32]| {
            x.iter_mut().zip(more).for_each(|(x, more)| *x += more)
        };
        let mut x = tokens.rows[token * width..][..*width].to_vec();
        add(&mut x, &positions[position * width..]);
        for (Layer { norms, linears: [queries, keys, values, out, up, down] }, cache) in
            layers.iter().zip(&mut self.caches)
        {
            let normal = normalize(&x, &norms[0], *epsilon);
            cache[0].extend(apply(keys, &normal));
            cache[1].extend(apply(values, &normal));
            add(&mut x, &apply(out, &attend(*shape, &apply(queries, &normal), cache)));
            let hidden = Vec::from_iter(
                apply(up, &normalize(&x, &norms[1], *epsilon)).into_iter().map(gelu),
            );
            add(&mut x, &apply(down, &hidden));
        }
        Ok(apply(tokens, &normalize(&x, last_norm, *epsilon)))
    }
}
