//! The error of a worker that has ended in the middle of a request, and the reproducer that it keeps.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};
use warpway_cache::Key;

use super::protocol::{self, Request};
use crate::{Input, Job, Source, Stage};

/// How many reproducers are kept.
const KEPT: usize = 8;

/// Why a worker ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Cause {
    /// It aborted, panicked or was killed, with this to say.
    Crash(String),
    /// It took longer than this.
    Time(Duration),
    /// It took more bytes than this.
    Memory(u64),
}

/// How far a worker came before it ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stopped {
    /// Why it ended.
    pub cause: Cause,
    /// The stage that it was working towards.
    pub stage: Stage,
    /// The target of that stage, or nothing.
    pub target: String,
    /// Whether the inputs had been read and found valid.
    pub is_accepted: bool,
    /// A folder with copies of the inputs, and with the request in `request.json`.
    pub reproducer: Option<PathBuf>,
}

impl Stopped {
    /// Whether this is a fault of Warpway's, or of what was added to it, and not of the input.
    pub fn is_internal(&self) -> bool {
        matches!(&self.cause, Cause::Crash(how) if self.is_accepted || how.starts_with("panicked at"))
    }

    pub(super) fn keep(&mut self, request: &Request, folder: Option<&Path>) {
        self.reproducer = folder.and_then(|folder| write(request, folder).ok());
    }
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let of = if self.target.is_empty() { "" } else { " of " };
        let place = format!("at the stage `{}`{of}{}", self.stage, self.target);
        match &self.cause {
            Cause::Crash(how) if self.is_internal() => write!(
                f,
                "the compiler crashed {place}: {how}\n\
                 This is a fault of Warpway's, not of your program; please report it."
            ),
            Cause::Crash(how) => write!(
                f,
                "an input is corrupt or invalid, and LLVM failed while reading it, {place}: {how}"
            ),
            Cause::Time(limit) => {
                write!(f, "the compiler passed its time limit of {limit:?} {place}")
            }
            Cause::Memory(limit) => {
                write!(f, "the compiler passed its memory limit of {} MiB {place}", limit >> 20)
            }
        }?;
        let Some(folder) = &self.reproducer else { return Ok(()) };
        write!(f, "\nThe job and its inputs are kept in {}", folder.display())
    }
}

fn write(request: &Request, all: &Path) -> io::Result<PathBuf> {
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
