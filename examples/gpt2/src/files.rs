//! A model's files, from a folder or from Hugging Face.

use std::fs;
use std::path::{Path, PathBuf};

use gpt2::Result;
use indicatif::{ProgressBar, ProgressStyle};

pub fn read(model: &str, name: &str) -> Result<Vec<u8>> {
    let path = if Path::new(model).is_dir() {
        Path::new(model).join(name)
    } else {
        download(model, name)?
    };
    Ok(fs::read(&path).map_err(|why| format!("cannot read {}: {why}", path.display()))?)
}

/// A file comes into the user's cache only once it is whole, and stays there.
fn download(model: &str, name: &str) -> Result<PathBuf> {
    let is_word = |it: &str| {
        it.starts_with(|c: char| c.is_ascii_alphanumeric())
            && it.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if model.split('/').count() > 2 || !model.split('/').all(is_word) {
        return Err(
            format!("`{model}` is no folder, and no name of a model on Hugging Face").into()
        );
    }
    let folder = dirs::cache_dir()
        .ok_or("there is no folder for caches; give --model a folder")?
        .join("warpway-gpt2")
        .join(model);
    let path = folder.join(name);
    if !path.is_file() {
        let hub = std::env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let response = ureq::get(&format!("{hub}/{model}/resolve/main/{name}")).call();
        let response = response
            .map_err(|why| format!("`{model}` is no folder, and cannot be downloaded: {why}"))?;
        let bar = response
            .header("content-length")
            .and_then(|it| it.parse().ok())
            .map_or_else(ProgressBar::no_length, ProgressBar::new);
        bar.set_style(ProgressStyle::with_template(&format!(
            "{name} {{wide_bar}} {{bytes}} of {{total_bytes}}"
        ))?);
        fs::create_dir_all(&folder)?;
        let mut part = tempfile::NamedTempFile::new_in(&folder)?;
        std::io::copy(&mut bar.wrap_read(response.into_reader()), &mut part)
            .map_err(|why| format!("the download of {name} broke off: {why}"))?;
        bar.finish();
        part.persist(&path)?;
    }
    Ok(path)
}
