//! SPIR-V as the input or the output of a translation.

mod carry_arguments;
mod forward_aliases;
mod replace_intrinsics;
mod take_apart_values;

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use warpway_llvm::{AtomicOp, Context, Module, Opcode, Ordering, Type, TypeKind, Value};
use warpway_spirv::{Extensions, Primitive, ReadOptions, WriteOptions};

use crate::ir::Builtin;
use crate::passes::legalize;
use crate::{Error, Result, frontends};

// What makes a module one that the writer takes. Each leaves alone what SPIR-V has.
crate::passes::table! {
    carry_arguments,
    forward_aliases,
    refuse_or_unwind = self::refuse_or_drop_cleanups,
    replace_intrinsics,
    settle_layout = self::take_layout_of_triple,
    take_apart_values,
}

/// How SPIR-V is read and written. The values are spelt as for `llvm-spirv`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpirvOptions {
    /// The newest version to write or accept, such as `1.2`.
    pub max_version: Option<String>,
    /// Extensions to allow or forbid, in order: `+SPV_INTEL_function_pointers`, `-all`.
    pub extensions: Vec<String>,
    /// How builtins are named in what is read: `CL1.2`, `CL2.0` or `SPV-IR`.
    pub target_env: Option<String>,
    /// Values for specialisation constants: `id:type:value`, with spaces between them.
    pub spec_constants: Option<String>,
}

/// An option that may be absent.
fn parse<T: FromStr<Err = String> + Default>(text: Option<&str>) -> Result<T> {
    text.map_or_else(|| Ok(T::default()), |text| text.parse().map_err(Error::Usage))
}

impl SpirvOptions {
    fn extensions(&self) -> Result<Extensions> {
        parse(Some(self.extensions.join(",").as_str()).filter(|it| !it.is_empty()))
    }
}

pub(super) fn read(
    context: &Context,
    name: &str,
    bytes: &[u8],
    given: &SpirvOptions,
) -> Result<Module> {
    let mut options = ReadOptions::default();
    options.environment = parse(given.target_env.as_deref())?;
    options.constants = parse(given.spec_constants.as_deref())?;
    options.max_version = parse(given.max_version.as_deref())?;
    options.extensions = given.extensions()?;
    warpway_spirv::read_module(context, name, bytes, &options)
        .map_err(|error| Error::Input(format!("{name}: {error}")))
}

pub(super) fn write(mut module: Module, given: &SpirvOptions) -> Result<Vec<u8>> {
    let mut options = WriteOptions::default();
    options.max_version = parse(given.max_version.as_deref())?;
    options.extensions = given.extensions()?;
    let passes = [
        settle_layout,
        refuse_or_unwind,
        forward_aliases,
        legalize::expand_atomics,
        replace_intrinsics,
        carry_arguments,
        take_apart_values,
    ];
    passes.into_iter().try_for_each(|pass| pass.apply(&mut module))?;
    let primitives = |function: Value<'_>| {
        (Builtin::of(function)? == Builtin::MultiplyHigh).then_some(Primitive::MultiplyHigh)
    };
    let written = warpway_spirv::translate(&module, primitives, &options);
    Ok(written.map_err(|error| Error::Input(error.to_string()))?.to_bytes())
}

/// A module for OpenCL may leave its layout to its triple.
fn take_layout_of_triple(module: &mut Module) -> Result<()> {
    let (triple, is_narrow) = (module.triple(), module.layout().size(module.ptr()) == 4);
    let bits = if triple.starts_with("spir64") || triple.starts_with("spirv64") { 64 } else { 32 };
    if triple.starts_with("spir") && (module.layout_text().is_empty() || is_narrow != (bits == 32))
    {
        module.set_target(&triple, &warpway_spirv::data_layout(bits))?;
    }
    Ok(())
}

/// Refuses what the passes would get wrong, and removes the cleanups that unwinding would run.
fn refuse_or_drop_cleanups(module: &mut Module) -> Result<()> {
    let (instructions, is_narrow) =
        (module.instructions(), module.layout().size(module.ptr()) != 8);
    let has_pointers = |ty: Type<'_>| ty.kind() == TypeKind::Vector && ty.scalar().is_pointer();
    let is_refused = |it: &Value<'_>| {
        let mut values = it.operands().chain([*it]);
        match it.opcode() {
            Some(Opcode::Invoke) => frontends::is_caught(*it),
            Some(Opcode::AtomicRmw) if it.atomic_op() == AtomicOp::Other => true,
            // The legaliser takes a pointer for 64 bits.
            _ if it.ordering() != Ordering::NotAtomic => {
                is_narrow && values.filter(|it| it.ty().is_pointer()).count() > 1
            }
            _ => is_narrow && values.any(|it| it.ty().any(&has_pointers)),
        }
    };
    if let Some(it) = instructions.iter().copied().find(is_refused) {
        let (text, function) = (it.to_string(), it.parent().name());
        return Err(Error::Input(format!(
            "SPIR-V has nothing for `{}`, in `{function}`",
            text.trim()
        )));
    }
    let unwinding: Vec<_> = instructions.into_iter().filter(|it| it.is(Opcode::Invoke)).collect();
    unwinding.iter().for_each(|it| it.parent().unmark("optnone"));
    if unwinding.is_empty() { Ok(()) } else { frontends::remove_unwinding.apply(module) }
}
