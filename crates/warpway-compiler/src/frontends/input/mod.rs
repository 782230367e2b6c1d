//! From the bytes of one input to a valid module in the host's terms.

use std::path::Path;

use warpway_llvm::{Context, Machine, Module};

use crate::libraries::bitcode_in;
use crate::{Error, Result};

pub(crate) fn bad(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::Input(format!("{}: {why}", path.display()))
}

pub(crate) fn read(context: &Context, host: &Machine, path: &Path, bytes: &[u8]) -> Result<Module> {
    let content = match bitcode_in(bytes) {
        Some(bitcode) => bitcode,
        None if bytes.starts_with(b"\x7fELF") => {
            return Err(bad(
                path,
                "this object holds no bitcode; compile with -fembed-bitcode or -emit-llvm",
            ));
        }
        None if bytes.contains(&0) => {
            return Err(bad(path, "this is neither LLVM text nor bitcode"));
        }
        None => bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes),
    };
    let name = path.display().to_string();
    let module = context.parse(&name, content).map_err(|error| match error.to_string() {
        located if located.starts_with(&name) => Error::Input(located.replacen(" error:", "", 1)),
        other => bad(path, other),
    })?;
    if module.layout_text().is_empty() {
        module.retarget(host);
    }
    if !module.layout().is_64_bit_little_endian() {
        let triple = module.triple();
        return Err(bad(
            path,
            format!("it was compiled for {triple}, but devices are 64-bit and little-endian"),
        ));
    }
    module.verify().map_err(|error| bad(path, error))?;
    Ok(module)
}
