//! From the bytes of any format to a valid module, which keeps its own triple and layout.

use warpway_llvm::{Context, Module};
use warpway_metallib::Library;

use super::{ModuleFormat, Translation, spirv};
use crate::{Error, Result};

/// Bare bitcode, and bitcode in the wrapper that Apple's tools write.
const BITCODE: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

pub(super) fn read(context: &Context, translation: &Translation) -> Result<Module> {
    let Translation { name, input, .. } = translation;
    if ModuleFormat::is_spirv(input) {
        return spirv::read(context, name, input, &translation.spirv);
    }
    if warpway_metallib::is_library(input) {
        return join_library(context, name, input);
    }
    if input.is_empty() {
        return Err(bad(name, "it is empty"));
    }
    if input.contains(&0) && !BITCODE.iter().any(|magic| input.starts_with(magic)) {
        return Err(bad(name, "this is not SPIR-V, LLVM text or bitcode, or a Metal library"));
    }
    parse(context, name, input.strip_prefix(b"\xef\xbb\xbf").unwrap_or(input))
}

pub(super) fn bad(name: &str, why: impl std::fmt::Display) -> Error {
    Error::Input(format!("{name}: {why}"))
}

fn parse(context: &Context, name: &str, content: &[u8]) -> Result<Module> {
    let module = context.parse(name, content).map_err(|error| match error.to_string() {
        located if located.starts_with(name) => Error::Input(located.replacen(" error:", "", 1)),
        other => bad(name, other),
    })?;
    spirv::separate_called_kernels(&module);
    module.verify().map_err(|error| bad(name, error))?;
    Ok(module)
}

/// A Metal library has a whole module for each function.
fn join_library(context: &Context, name: &str, bytes: &[u8]) -> Result<Module> {
    let library = Library::from_bytes(bytes).map_err(|error| bad(name, error))?;
    let mut modules = library.functions().iter().map(|it| parse(context, name, it.module()));
    let mut joined = modules.next().ok_or_else(|| bad(name, "this library has no functions"))??;
    for module in modules {
        joined.link(module?).map_err(|error| bad(name, error))?;
    }
    Ok(joined)
}
