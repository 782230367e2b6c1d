//! Keeps a request that has stopped a worker, with copies of its inputs.

use std::path::{Path, PathBuf};
use std::{fs, io};

use warpway_cache::Key;

use super::protocol::{self, Request};
use crate::{Input, Job, Source};

/// How many reproducers are kept.
const KEPT: usize = 8;

/// Returns the new folder in `all`.
pub(super) fn write(request: &Request, all: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(all)?;
    let mut earlier: Vec<_> = fs::read_dir(all)?.flatten().map(|entry| entry.path()).collect();
    earlier.retain(|folder| folder.join("request.json").is_file());
    earlier.sort_by_cached_key(|it| {
        std::cmp::Reverse(it.metadata().and_then(|it| it.modified()).ok())
    });
    earlier.iter().skip(KEPT - 1).for_each(|folder| drop(fs::remove_dir_all(folder)));

    let folder = all.join(&Key::of(&[&protocol::encode(request)?]).to_string()[..16]);
    fs::create_dir_all(&folder)?;
    let json = match request {
        Request::Compile(job) => serde_json::to_vec_pretty(&copy_inputs(job, &folder)?),
        other => serde_json::to_vec(other),
    };
    fs::write(folder.join("request.json"), json?).map(|()| folder)
}

/// The same job, on copies of its inputs in `folder`.
fn copy_inputs(job: &Job, folder: &Path) -> io::Result<Job> {
    let (mut job, mut count) = (job.clone(), 0);
    let mut copy = |input: &Input| -> io::Result<PathBuf> {
        let name = input.name().file_name().unwrap_or_default().to_string_lossy();
        let path = folder.join(format!("{count}-{name}"));
        count += 1;
        fs::write(&path, input.content().map_err(io::Error::other)?).map(|()| path)
    };
    let inputs = match &mut job.source {
        Source::Inputs(inputs, _) => &mut inputs[..],
        Source::Rust(kernel) => {
            kernel.path = copy(&Input::Path(kernel.path.clone()))?;
            &mut []
        }
    };
    for input in inputs.iter_mut().chain(&mut job.libraries) {
        *input = copy(input)?.into();
    }
    Ok(job)
}
