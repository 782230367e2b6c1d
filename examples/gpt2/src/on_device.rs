//! The model as kernels. The weights and the cache of keys and values stay on the device, and only the logits come back.

use warpway::{
    Buffer, Destination, Device, Error, Grid, SliceMut, Tile, kernel, local_index, subgroup,
};

use crate::weights::{Layer, Linear, Norm};
use crate::{Model, Result, Shape, Weights, gelu};

/// So many outputs have their factors side by side. Neighbouring items then read neighbouring numbers, and together
/// they go through memory in order, which suits a CPU as well as a GPU.
const PANEL: usize = 16;

struct Panels {
    factors: Buffer<[f32; PANEL]>,
    biases: Buffer<f32>,
}

impl Panels {
    fn upload(device: &Device, Linear { rows, biases }: &Linear) -> Result<Panels> {
        let inputs = rows.len() / biases.len();
        let mut factors = vec![[0.0; PANEL]; biases.len().div_ceil(PANEL) * inputs];
        for (output, row) in rows.chunks(inputs).enumerate() {
            let panel = &mut factors[output / PANEL * inputs..];
            panel
                .iter_mut()
                .zip(row)
                .for_each(|(side_by_side, &factor)| side_by_side[output % PANEL] = factor);
        }
        Ok(Panels { factors: device.upload(&factors)?, biases: device.upload(biases)? })
    }

    /// Sets each of `out` to what `finish` makes of its old value and its product.
    fn apply(
        &self,
        device: &Device,
        input: &Buffer<f32>,
        mut out: SliceMut<'_, f32>,
        finish: impl Fn(f32, f32) -> f32 + Copy + Send + Sync + 'static,
    ) -> std::result::Result<(), Error> {
        device.update(
            &mut out,
            (&self.factors, &self.biases, input),
            move |i, out, (factors, biases, input)| {
                let panel = &factors[i / PANEL * input.len()..][..input.len()];
                *out = finish(
                    *out,
                    panel
                        .iter()
                        .zip(input)
                        .fold(biases[i], |sum, (factors, x)| sum + factors[i % PANEL] * x),
                );
            },
        )
    }
}

/// One subgroup does it all. The output is taken as rows of 32, of which each lane has a column.
#[kernel(group = [subgroup::SIZE])]
fn normalize(x: &[f32], gains: &[f32], biases: &[f32], mut out: Tile<f32>, epsilon: f32) {
    let own = || (local_index()..x.len()).step_by(subgroup::SIZE);
    let mean_of = |part: f32| subgroup::reduce(part, |a, b| a + b) / x.len() as f32;
    let mean = mean_of(own().map(|i| x[i]).sum());
    let scale = 1.0 / (mean_of(own().map(|i| (x[i] - mean).powi(2)).sum()) + epsilon).sqrt();
    for (row, i) in own().enumerate() {
        out.set([0, row], (x[i] - mean) * scale * gains[i] + biases[i]);
    }
}

pub struct OnDevice {
    device: Device,
    shape: Shape,
    tokens: Panels,
    positions: Buffer<f32>,
    layers: Vec<Layer<Panels, Buffer<f32>>>,
    last_norm: Norm<Buffer<f32>>,
    /// For each layer the keys and the values, with a row for each position.
    caches: Vec<[Buffer<f32>; 2]>,
    position: usize,
}

impl OnDevice {
    pub fn upload(device: &Device, weights: &Weights) -> Result<OnDevice> {
        let norm = |[gains, biases]: &Norm<Vec<f32>>| {
            Result::Ok([device.upload(gains)?, device.upload(biases)?])
        };
        let layer = |Layer { norms, linears }: &Layer<Linear, Vec<f32>>| {
            let [query, key, value, out, up, down] =
                linears.each_ref().map(|it| Panels::upload(device, it));
            Ok(Layer {
                norms: [norm(&norms[0])?, norm(&norms[1])?],
                linears: [query?, key?, value?, out?, up?, down?],
            })
        };
        let cache = || device.zeros(weights.shape.context * weights.shape.width);
        Ok(OnDevice {
            device: device.clone(),
            shape: weights.shape,
            tokens: Panels::upload(device, &weights.tokens)?,
            positions: device.upload(&weights.positions)?,
            layers: weights.layers.iter().map(layer).collect::<Result<_>>()?,
            last_norm: norm(&weights.last_norm)?,
            caches: weights
                .layers
                .iter()
                .map(|_| Ok([cache()?, cache()?]))
                .collect::<Result<_>>()?,
            position: 0,
        })
    }
}

/// Replaces each head's query by the mean of the values so far, weighted by how well their keys match it.
fn attend(
    device: &Device,
    shape: Shape,
    query: &mut Buffer<f32>,
    [keys, values]: &[Buffer<f32>; 2],
    length: usize,
) -> Result {
    let (Shape { width, heads, .. }, each) = (shape, shape.width / shape.heads);
    let mut scores = device.zeros(heads * length)?;
    device.tabulate_2d(
        &mut scores,
        [length, heads],
        (&*query, keys),
        move |[at, head], (query, keys)| {
            let pairs =
                query[head * each..][..each].iter().zip(&keys[at * width + head * each..][..each]);
            pairs.map(|(a, b)| a * b).sum::<f32>() / (each as f32).sqrt()
        },
    )?;
    Ok(device.tabulate_2d(
        query,
        [each, heads],
        (&scores, values),
        move |[i, head], (scores, values)| {
            let scores = &scores[head * length..][..length];
            let (most, mut total, mut sum) =
                (scores.iter().copied().fold(f32::MIN, f32::max), 0.0, 0.0);
            for (at, score) in scores.iter().enumerate() {
                let weight = (score - most).exp();
                (total, sum) =
                    (total + weight, sum + weight * values[at * width + head * each + i]);
            }
            sum / total
        },
    )?)
}

impl Model for OnDevice {
    fn read(&mut self, token: usize) -> Result<Vec<f32>> {
        let (device, shape @ Shape { width, .. }, position) =
            (&self.device, self.shape, self.position);
        shape.check(token, position)?;
        // The device's pool has these from the token before.
        let (mut x, mut normal, mut query) =
            (device.zeros(width)?, device.zeros(width)?, device.zeros(width)?);
        let (mut hidden, mut logits) = (device.zeros(4 * width)?, device.zeros(shape.vocabulary)?);
        let norm = |x: &Buffer<f32>, [gains, biases]: &Norm<Buffer<f32>>, out: &mut Buffer<f32>| {
            let columns = out.tiles(subgroup::SIZE, [1, width / subgroup::SIZE]);
            normalize(
                device,
                Grid::groups([1], [subgroup::SIZE]),
                x,
                gains,
                biases,
                columns,
                shape.epsilon,
            )
        };
        let (set, add) = (|_: f32, product: f32| product, |old: f32, product: f32| old + product);

        device.tabulate(
            &mut x,
            (&self.tokens.factors, &self.positions),
            move |i, (tokens, positions)| {
                tokens[token / PANEL * width + i][token % PANEL] + positions[position * width + i]
            },
        )?;
        for (Layer { norms, linears: [queries, keys, values, out, up, down] }, cache) in
            self.layers.iter().zip(&mut self.caches)
        {
            norm(&x, &norms[0], &mut normal)?;
            queries.apply(device, &normal, query.as_slice_mut(), set)?;
            for (linear, cache) in [keys, values].into_iter().zip(&mut *cache) {
                linear.apply(
                    device,
                    &normal,
                    cache.slice_mut(position * width..(position + 1) * width)?,
                    set,
                )?;
            }
            attend(device, shape, &mut query, cache, position + 1)?;
            out.apply(device, &query, x.as_slice_mut(), add)?;

            norm(&x, &norms[1], &mut normal)?;
            up.apply(device, &normal, hidden.as_slice_mut(), |_, product| gelu(product))?;
            down.apply(device, &hidden, x.as_slice_mut(), add)?;
        }
        norm(&x, &self.last_norm, &mut normal)?;
        self.tokens.apply(device, &normal, logits.as_slice_mut(), set)?;
        self.position += 1;
        Ok(logits.to_vec()?)
    }
}
