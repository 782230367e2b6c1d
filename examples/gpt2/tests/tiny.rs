//! A made-up model with two layers, on the device that `WARPWAY_DEVICE` names.

use gpt2::{Model, OnDevice, OnHost, Weights};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

/// Neither the vocabulary nor a head fills a whole number of panels.
const CONFIG: &str =
    r#"{"n_embd": 96, "n_head": 4, "n_layer": 2, "n_positions": 5, "vocab_size": 37}"#;

fn file() -> Vec<u8> {
    let mut shapes =
        vec![("wte.weight".to_owned(), vec![37, 96]), ("wpe.weight".into(), vec![5, 96])];
    let mut add = |name: String, shape: &[usize]| {
        shapes.extend([
            (format!("{name}.weight"), shape.to_vec()),
            (format!("{name}.bias"), shape[shape.len() - 1..].to_vec()),
        ]);
    };
    add("ln_f".into(), &[96]);
    let parts: [(_, &[_]); 6] = [
        ("ln_1", &[96]),
        ("ln_2", &[96]),
        ("attn.c_attn", &[96, 288]),
        ("attn.c_proj", &[96, 96]),
        ("mlp.c_fc", &[96, 384]),
        ("mlp.c_proj", &[384, 96]),
    ];
    (0..2).for_each(|layer| {
        parts.iter().for_each(|(part, shape)| add(format!("h.{layer}.{part}"), shape))
    });

    let mut state = 1u32;
    let mut number = |_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((state >> 8) as f32 / (1 << 24) as f32 - 0.5).to_le_bytes()
    };
    let contents = Vec::from_iter(shapes.iter().map(|(_, shape)| {
        Vec::from_iter((0..shape.iter().product::<usize>()).flat_map(&mut number))
    }));
    let views = shapes
        .into_iter()
        .zip(&contents)
        .map(|((name, shape), bytes)| (name, TensorView::new(Dtype::F32, shape, bytes).unwrap()));
    safetensors::serialize(views, None).unwrap()
}

#[test]
fn the_logits_are_the_hosts() {
    let (device, weights) =
        (warpway::Device::open().unwrap(), Weights::parse(CONFIG.as_bytes(), &file()).unwrap());
    let (mut model, mut on_host) =
        (OnDevice::upload(&device, &weights).unwrap(), OnHost::new(&weights));
    assert!(model.read(37).unwrap_err().to_string().contains("has 37 tokens"));
    let mut earlier = vec![0.0; 37];
    // The same token again has other logits, by its position and the cache.
    for token in [36, 0, 17, 17, 17] {
        let (found, expected) = (model.read(token).unwrap(), on_host.read(token).unwrap());
        let distance =
            |other: &[f32]| found.iter().zip(other).map(|(a, b)| (a - b).abs()).sum::<f32>();
        assert!(
            found.len() == 37 && distance(&expected) < 0.002 && distance(&earlier) > 0.2,
            "{found:?}\n{expected:?}"
        );
        earlier = found;
    }
    assert!(model.read(0).unwrap_err().to_string().contains("at most 5 tokens"));
}

#[test]
fn a_bad_model_is_an_error() {
    let (whole, error) = (file(), |config: &str, file: &[u8]| {
        Weights::parse(config.as_bytes(), file).err().unwrap().to_string()
    });
    assert!(error(CONFIG, &whole[..whole.len() - 1]).contains("model.safetensors is damaged"));
    assert!(error("{}", &whole).contains("is it of a GPT-2?"));
    assert!(
        error(&CONFIG.replace("37", "38"), &whole)
            .contains("no `wte.weight` of f32 in the shape [38, 96]")
    );
    assert!(
        error(&CONFIG.replace('{', r#"{"activation_function": "relu", "#), &whole)
            .contains("`activation_function`")
    );
}
