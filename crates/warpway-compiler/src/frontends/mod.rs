//! All that knows a language or a host: from what the user has to a `portable` module with one kernel.

pub(crate) mod c;
mod entry;
pub(crate) mod host;
pub(crate) mod input;
mod julia;
mod libraries;
mod link;
mod opencl;
mod remove_unwinding;
mod resources;
pub(crate) mod rust;
mod validate;
mod zig;

use warpway_image::Parameter;
use warpway_llvm::{Module, Place, TypeKind};

use crate::ir::{self, Fact};
use crate::{Error, Result};
pub(crate) use libraries::is_bitcode;
pub(crate) use link::Linker;
pub(crate) use remove_unwinding::is_caught;
pub(crate) use resources::Resources;

crate::passes::table! {
    remove_unwinding,
    supply_routines = resources::supply_routines,
    validate,
}

/// On a parameter: the size and the alignment of what the launcher copies for it.
const COPIED: Fact<(u64, u64)> = Fact::new("copied");
/// On the kernel: the places of the arguments of no size, which have no parameter in the code.
const EMPTY: Fact<Vec<usize>> = Fact::new("empty");

/// What a launch must pass to the module's kernel.
pub(crate) fn parameters(module: &Module) -> Result<Vec<Parameter>> {
    let (kernel, layout) = (ir::kernel(module), module.layout());
    let describe = |(index, ty): (u32, warpway_llvm::Type<'_>)| {
        let place = Place::Parameter(index);
        let copied = COPIED
            .of(kernel.parameters()[index as usize])
            .map(|(size, align)| Parameter::Copied(size, align));
        Ok(match (ty.kind(), kernel.byval_type(place)) {
            (TypeKind::Pointer(_), Some(ty)) => Parameter::Bytes(
                layout.size(ty),
                kernel.align_attribute(place).unwrap_or(layout.align(ty).into()),
            ),
            (TypeKind::Pointer(_), None) => copied.unwrap_or(Parameter::Pointer),
            (TypeKind::Int(bits @ (1 | 8 | 16 | 32 | 64 | 128)), _) => Parameter::Int(bits.max(8)),
            (TypeKind::Float(bits @ ..=64), _) => Parameter::Float(bits),
            (TypeKind::Vector | TypeKind::Struct | TypeKind::Array, _)
                if ty.is_sized() && layout.size(ty) > 0 =>
            {
                Parameter::Bytes(layout.size(ty), layout.align(ty).into())
            }
            _ => {
                let name = kernel.name();
                return Err(Error::Input(format!(
                    "parameter {index} of `{name}` is {ty}, which a launch cannot pass"
                )));
            }
        })
    };
    let mut all: Vec<_> =
        (0..).zip(kernel.content_type().parameters()).map(describe).collect::<Result<_>>()?;
    for position in EMPTY.of(kernel).unwrap_or_default() {
        all.insert(position.min(all.len()), Parameter::Bytes(0, 1));
    }
    Ok(all)
}
