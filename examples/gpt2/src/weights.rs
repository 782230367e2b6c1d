//! Reads a model as Hugging Face stores it.

use safetensors::{Dtype, SafeTensors};

use crate::{Result, Shape};

/// A matrix and a bias.
pub(crate) struct Linear {
    /// For each output, a factor for each input.
    pub(crate) rows: Vec<f32>,
    pub(crate) biases: Vec<f32>,
}

/// A normalisation's gains, and its biases.
pub(crate) type Norm<V> = [V; 2];

/// The host and the device keep matrices and vectors in their own ways.
pub(crate) struct Layer<M, V> {
    pub(crate) norms: [Norm<V>; 2],
    /// Those of the query, the key and the value; then the attention's output, and the two of the perceptron.
    pub(crate) linears: [M; 6],
}

pub struct Weights {
    pub shape: Shape,
    /// Its rows stand for the tokens that are read, and it makes the logits.
    pub(crate) tokens: Linear,
    pub(crate) positions: Vec<f32>,
    pub(crate) layers: Vec<Layer<Linear, Vec<f32>>>,
    pub(crate) last_norm: Norm<Vec<f32>>,
}

impl Weights {
    /// From the contents of `config.json` and `model.safetensors`.
    pub fn parse(config: &[u8], tensors: &[u8]) -> Result<Weights> {
        let config: serde_json::Value = serde_json::from_slice(config)
            .map_err(|why| format!("config.json is not JSON: {why}"))?;
        let count = |key: &str| {
            let count = config[key].as_u64().filter(|it| (1..1 << 24).contains(it));
            count
                .map(|it| it as usize)
                .ok_or(format!("config.json has no good `{key}`; is it of a GPT-2?"))
        };
        let (width, heads) = (count("n_embd")?, count("n_head")?);
        let epsilon = config["layer_norm_epsilon"].as_f64().unwrap_or(1e-5) as f32;
        let shape = Shape {
            vocabulary: count("vocab_size")?,
            context: count("n_positions")?,
            width,
            heads,
            epsilon,
        };
        if width % 32 != 0 || width % heads != 0 {
            return Err(format!(
                "the model's width of {width} is no multiple of 32 and of its {heads} heads"
            )
            .into());
        }
        let usual = [
            ("activation_function", "gelu_new".into()),
            ("scale_attn_weights", true.into()),
            ("scale_attn_by_inverse_layer_idx", false.into()),
            ("tie_word_embeddings", serde_json::Value::from(true)),
        ];
        if let Some((key, value)) =
            usual.iter().find(|(key, value)| config.get(key).is_some_and(|it| it != value))
        {
            return Err(format!("this program runs only models whose `{key}` is {value}").into());
        }

        let file = SafeTensors::deserialize(tensors)
            .map_err(|why| format!("model.safetensors is damaged: {why}"))?;
        let tensor = |name: &str, shape: &[usize]| -> Result<Vec<f32>> {
            let found =
                file.tensor(name).or_else(|_| file.tensor(&format!("transformer.{name}"))).ok();
            let found = found.filter(|it| it.dtype() == Dtype::F32 && it.shape() == shape);
            let found = found.ok_or(format!(
                "model.safetensors has no `{name}` of f32 in the shape {shape:?}"
            ))?;
            Ok(found.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())
        };
        let norm = |name: &str| {
            Result::Ok([
                tensor(&format!("{name}.weight"), &[width])?,
                tensor(&format!("{name}.bias"), &[width])?,
            ])
        };
        // The file has a row for each input.
        let linear = |name: &str, inputs: usize, outputs: usize| {
            let stored = tensor(&format!("{name}.weight"), &[inputs, outputs])?;
            let rows = (0..outputs)
                .flat_map(|output| stored[output..].iter().step_by(outputs).copied())
                .collect();
            Result::Ok(Linear { rows, biases: tensor(&format!("{name}.bias"), &[outputs])? })
        };
        let layer = |number: usize| {
            let name = |part| format!("h.{number}.{part}");
            let all = linear(&name("attn.c_attn"), width, 3 * width)?;
            let third = |at: usize| Linear {
                rows: all.rows[at * width * width..][..width * width].into(),
                biases: all.biases[at * width..][..width].into(),
            };
            let out = linear(&name("attn.c_proj"), width, width)?;
            let (up, down) = (
                linear(&name("mlp.c_fc"), width, 4 * width)?,
                linear(&name("mlp.c_proj"), 4 * width, width)?,
            );
            Ok(Layer {
                norms: [norm(&name("ln_1"))?, norm(&name("ln_2"))?],
                linears: [third(0), third(1), third(2), out, up, down],
            })
        };
        Ok(Weights {
            shape,
            tokens: Linear {
                rows: tensor("wte.weight", &[shape.vocabulary, width])?,
                biases: vec![0.0; shape.vocabulary],
            },
            positions: tensor("wpe.weight", &[shape.context, width])?,
            layers: (0..count("n_layer")?).map(layer).collect::<Result<_>>()?,
            last_norm: norm("ln_f")?,
        })
    }
}
