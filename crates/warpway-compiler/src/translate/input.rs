//! From the bytes of any format to a valid module, which keeps its own triple and layout.

use warpway_llvm::{Context, Module};
use warpway_metallib::Library;

use super::{ModuleFormat, Translation, spirv};
use crate::frontends::input::{decode, parse_llvm};
use crate::frontends::is_bitcode;
use crate::{Error, Result};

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
    if is_bitcode(input) {
        return parse(context, name, input);
    }
    let unknown = || bad(name, "this is not SPIR-V, LLVM text or bitcode, or a Metal library");
    parse(context, name, &decode(input).ok_or_else(unknown)?)
}

pub(super) fn bad(name: &str, why: impl std::fmt::Display) -> Error {
    Error::Input(format!("{name}: {why}"))
}

fn parse(context: &Context, name: &str, content: &[u8]) -> Result<Module> {
    let module = parse_llvm(context, name, content)?;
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
