//! Continues a text with GPT-2.
#![forbid(unsafe_code)]

mod files;

use std::io::Write;
use std::process::ExitCode;
use std::time::Instant;

use files::read;
use gpt2::{Model, OnDevice, OnHost, Result, Weights};
use pico_args::Arguments;
use tokenizers::Tokenizer;
use warpway::Device;

const USAGE: &str = "\
Continues a text with GPT-2.

gpt2 [OPTIONS] TEXT

  --model NAME       a model on Hugging Face, or a folder with its config.json, model.safetensors and
                     tokenizer.json [default: distilbert/distilgpt2]
  --tokens COUNT     how many tokens to add [default: 40]
  --temperature T    0 always takes the likeliest token [default: 0.8]
  --seed NUMBER      makes the choices repeat
  --check            also runs the model with rayon, and compares the logits and the times";

/// By how much a logit may differ from the host's, whose sums are in another order.
const TOLERANCE: f32 = 0.01;

fn main() -> ExitCode {
    let mut arguments = Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{USAGE}");
    } else if let Err(error) = run(arguments) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// Each token is as likely to win as the softmax says, because each gets Gumbel's noise.
fn choose(logits: &[f32], temperature: f32, random: &mut fastrand::Rng) -> usize {
    let mut noise =
        || if temperature > 0.0 { -temperature * (-random.f64().ln()).ln() as f32 } else { 0.0 };
    logits
        .iter()
        .map(|logit| logit + noise())
        .enumerate()
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(0, |it| it.0)
}

fn timed(model: &mut dyn Model, token: usize, times: &mut Vec<f64>) -> Result<Vec<f32>> {
    let start = Instant::now();
    model.read(token).inspect(|_| times.push(start.elapsed().as_secs_f64() * 1e3))
}

fn median(times: &mut [f64]) -> f64 {
    *times.select_nth_unstable_by(times.len() / 2, f64::total_cmp).1
}

fn run(mut arguments: Arguments) -> Result {
    let name =
        arguments.opt_value_from_str("--model")?.unwrap_or("distilbert/distilgpt2".to_owned());
    let count: usize = arguments.opt_value_from_str("--tokens")?.unwrap_or(40);
    let temperature = arguments.opt_value_from_str("--temperature")?.unwrap_or(0.8);
    let mut random = arguments
        .opt_value_from_str("--seed")?
        .map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed);
    let checks = arguments.contains("--check");
    let rest = arguments.finish();
    let [text] = &rest[..] else { return Err("give one text, in quotes; try --help".into()) };
    let text = text
        .to_str()
        .filter(|it| !it.is_empty() && !it.starts_with("--"))
        .ok_or(format!("{text:?} is no text and no option; try --help"))?;

    let device = Device::open()?;
    let tokenizer = Tokenizer::from_bytes(read(&name, "tokenizer.json")?)
        .map_err(|why| format!("tokenizer.json is damaged: {why}"))?;
    let weights = Weights::parse(&read(&name, "config.json")?, &read(&name, "model.safetensors")?)?;
    let mut tokens = tokenizer.encode(text, false)?.get_ids().to_vec();
    let (given, most) = (tokens.len(), weights.shape.context);
    if given == 0 || given.saturating_add(count) > most {
        return Err(format!("the text has {given} tokens and is to get {count} more, but the model takes 1 to {most} in all").into());
    }
    eprintln!("{name} on {device}");
    let (mut model, mut on_host) =
        (OnDevice::upload(&device, &weights)?, checks.then(|| OnHost::new(&weights)));
    let (mut stream, mut out, end) =
        (tokenizer.decode_stream(true), std::io::stdout(), tokenizer.token_to_id("<|endoftext|>"));

    let (mut ours, mut rayons) = (Vec::new(), Vec::new());
    for position in 0..given + count {
        let token = tokens[position];
        if position >= given && Some(token) == end {
            break;
        }
        // A character may take several tokens.
        write!(out, "{}", stream.step(token)?.unwrap_or_default())?;
        out.flush()?;
        let logits = timed(&mut model, token as usize, &mut ours)?;
        if let Some(on_host) = &mut on_host {
            let expected = timed(on_host, token as usize, &mut rayons)?;
            if !logits.iter().zip(expected).all(|(a, b)| (a - b).abs() <= TOLERANCE) {
                return Err(format!("the logits after token {position} are not the host's").into());
            }
        }
        tokens.extend(
            (position + 1 >= given).then(|| choose(&logits, temperature, &mut random) as u32),
        );
    }
    writeln!(out)?;
    eprintln!("{:.2} ms for each token", median(&mut ours));
    if checks {
        writeln!(
            out,
            "agrees with rayon: {:.2} ms against {:.2} ms",
            median(&mut ours),
            median(&mut rayons)
        )?;
    }
    Ok(())
}
