//! From the bytes of inputs to one valid module in the host's terms.

mod container;
mod link;
pub(super) mod text;

use std::path::Path;

use warpway_llvm::{Builder, Context, Machine, Module, Opcode, Value};

use super::libraries::is_bitcode;
use super::{host, julia, opencl, rust, zig};
use crate::ir::{self, forget_inferred_attributes};
use crate::passes::explain;
use crate::{Code, Error, Result};
use container::Content;
pub(crate) use link::{link, search};
pub(crate) use text::decode;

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
    if warpway_spirv::is_spirv(content) {
        let read = warpway_spirv::read_module(context, &name, content, &Default::default());
        return read.map_err(|error| bad(path, error));
    }
    parse_llvm(context, &name, content)
}

/// One module of text or bitcode, not yet verified.
pub(crate) fn parse_llvm(context: &Context, name: &str, content: &[u8]) -> Result<Module> {
    /// LLVM quotes the line at fault, which in a file of another kind can be of any length.
    const LONGEST_LINE: usize = 500;
    let module = context.parse(name, content).map_err(|error| {
        let why = error.to_string();
        let hint = if why.contains("no longer supported") {
            "\nLLVM reads old bitcode but not all old text: pass bitcode (clang -c -emit-llvm)"
        } else if !is_bitcode(content) && content.windows(2).any(|pair| pair == b"\x1b[") {
            "\nit holds a terminal's colour codes: save it without them"
        } else if why.contains("expected top-level entity") {
            "\nif this is not LLVM text, compile it first (clang -c -emit-llvm), or assemble it (spirv-as)"
        } else {
            ""
        };
        let is_shown = |&(number, line): &(usize, &str)| number == 0 || line.len() <= LONGEST_LINE;
        let lines: Vec<_> = why.lines().enumerate().take_while(is_shown).map(|it| it.1).collect();
        let why = lines.join("\n") + hint;
        match why.starts_with(name) {
            true => Error::Input(why.replacen(" error:", "", 1)),
            false => bad(name.as_ref(), why),
        }
    })?;
    opencl::separate_called_kernels(&module);
    Ok(module)
}

fn prepare(mut module: Module, host: &Machine) -> Result<Module> {
    host::check(&module)?;
    module.verify().map_err(|error| Error::Input(error.to_string()))?;
    drop_idle_casts(&module);
    if julia::is_julia(&module) {
        module = julia::lower(module)?;
    } else if opencl::is_opencl(&module) {
        module = opencl::lower(module)?;
    } else if module.triple().starts_with("air") {
        // Its kernels take positions and resources as parameters that only metadata explains.
        for function in module.definitions().into_iter().filter(|function| !function.is_local()) {
            refuse(
                function,
                "the kernel is Metal's own IR, which can be explored but not compiled again",
                "`warpway explore --stage input` shows it; compile from the kernel's source",
            );
        }
    }
    zig::replace_panics(&module);
    host::adopt(&module, host)?;
    Ok(module)
}

/// Casts between pointers that are now of one type hide constants and calls from what follows.
pub(super) fn drop_idle_casts(module: &Module) {
    for cast in module.instructions().into_iter().filter(|it| it.is(Opcode::BitCast)) {
        if cast.ty() == cast.operand(0).ty() && cast != cast.operand(0) {
            cast.replace_with(cast.operand(0));
        }
    }
}

/// What has to wait until the kernel is marked. This can replace that function.
pub(crate) fn finish(module: &mut Module) -> Result<()> {
    opencl::adapt_kernel(module);
    // LLVM's verifier lets damaged debug information through, which then breaks the first pass that
    // rebuilds or prints it. So that happens here, where it counts as the input's fault.
    (rust::keep_line_tables.step)(None, module)?;
    module.verify().map_err(|error| Error::Input(format!("an input is damaged: {error}")))?;
    module.to_text();
    Ok(())
}

/// Has validation refuse any kernel that reaches the defined `function`.
pub(super) fn refuse(function: Value<'_>, message: &str, help: &str) {
    let module = function.module();
    // Else the optimiser could drop a call of `function`, going by what it used to do.
    forget_inferred_attributes(module);
    let name = ir::own_name(format_args!("refused.{}", function.name()));
    let refused = module.add_function(&name, module.void().function(&[]));
    explain(refused, Code::Unsupported, message, help);
    Builder::at_start(function).call(refused, &[]);
}
