//! From the bytes of inputs to one valid module in the host's terms.
//!
//! Whatever is particular to a language or to a host's processor ends here.

mod air;
mod constructors;
mod container;
mod cpp;
mod host;
mod julia;
mod link;
mod neon;
mod text;
mod zig;

use std::path::Path;

use warpway_llvm::{Builder, Context, Machine, Module, Value};

use crate::{Error, Result, names};
use container::Content;
pub(crate) use link::link;
#[allow(unused_imports)]
pub(crate) use link::search;

pub(crate) fn bad(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::Input(format!("{}: {why}", path.display()))
}

/// All the modules of one input that is no archive, linked.
pub(crate) fn read(context: &Context, host: &Machine, path: &Path, bytes: &[u8]) -> Result<Module> {
    let parts = match container::open(bytes).map_err(|why| bad(path, why))? {
        Content::Modules(parts) => parts,
        Content::MachineCode => return Err(bad(path, container::NO_BITCODE)),
    };
    let mut whole: Option<Module> = None;
    for part in parts {
        let module = prepare(parse(context, path, &part)?, host).map_err(|error| match error {
            Error::Input(why) => bad(path, why),
            other => other,
        })?;
        match &mut whole {
            Some(whole) => whole.link(module).map_err(|error| bad(path, error))?,
            None => whole = Some(module),
        }
    }
    whole.ok_or_else(|| bad(path, container::NO_BITCODE))
}

fn parse(context: &Context, path: &Path, content: &[u8]) -> Result<Module> {
    let name = path.display().to_string();
    context.parse(&name, content).map_err(|error| {
        let mut why = error.to_string();
        if why.contains("no longer supported") {
            why +=
                "\nLLVM reads old bitcode but not all old text: pass bitcode (clang -c -emit-llvm)";
        }
        match why.starts_with(&name) {
            true => Error::Input(why.replacen(" error:", "", 1)),
            false => bad(path, why),
        }
    })
}

fn prepare(mut module: Module, host: &Machine) -> Result<Module> {
    host::check(&module)?;
    module.verify().map_err(|error| Error::Input(error.to_string()))?;
    if julia::is_julia(&module) {
        module = julia::lower(module)?;
    }
    air::refuse(&module);
    zig::replace_panics(&module);
    host::adopt(&module, host)?;
    Ok(module)
}

/// What has to wait until all inputs are linked and the kernel is marked.
pub(crate) fn finish(module: &mut Module) -> Result<()> {
    cpp::define_runtime(module);
    constructors::drop_unrelated(module);
    Ok(())
}

/// Adds a call that faults with `message`, in which `{0}` to `{3}` stand for the 64-bit `words`.
fn fault<'m>(builder: &Builder<'m>, message: &str, words: &[Value<'m>]) {
    let (module, word) = (builder.module(), builder.module().int(64));
    let text = module.const_bytes(&[message.as_bytes(), &[0]].concat());
    let words = (0..4).map(|index| words.get(index).copied().unwrap_or(word.zero()));
    let arguments: Vec<_> =
        [module.add_constant("warpway.text", text, 1)].into_iter().chain(words).collect();
    let signature = module.void().function(&[module.ptr(), word, word, word, word]);
    builder.call_as(signature, module.declare(names::FAULT, signature), &arguments);
}

/// A user's text as part of a fault's message, which gives braces a meaning.
fn literally(text: &[u8]) -> String {
    String::from_utf8_lossy(text).replace('{', "{{").replace(char::is_control, " ")
}
