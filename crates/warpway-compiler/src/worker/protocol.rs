//! What a worker and its parent say to each other: messages with their length in front, on the
//! worker's standard input and output. The first is the toolchain.

use std::io::{self, Read};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::job::Progress;
use crate::{Compiled, Error, Job, Program, RustKernel, Translation};

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Gather(Program),
    Compile(Job),
    Translate(Translation),
    Locate { target: String, variant: String, module: String },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// The inputs are valid, so a crash from now on is our fault.
    Accepted,
    Progress(Progress),
    Gathered(Vec<RustKernel>),
    Compiled(Compiled),
    File(#[serde(with = "serde_bytes")] Vec<u8>),
    Failed(Error),
    /// Why the worker is about to exit.
    Dying(String),
}

pub(super) fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    Ok([&(bytes.len() as u64).to_le_bytes(), &bytes[..]].concat())
}

pub(super) fn receive<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    let (mut length, mut bytes) = ([0; 8], Vec::new());
    from.read_exact(&mut length)?;
    from.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
