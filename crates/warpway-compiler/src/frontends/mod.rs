//! From what the user has to a module with one kernel.

mod captures;
mod entry;
pub(crate) mod input;
pub(crate) mod link;
pub(crate) mod rust;
mod units;
pub(crate) mod writers;

use warpway_image::Parameter;
use warpway_llvm::{Module, Place, TypeKind};

use crate::{Error, Result, names};

/// The parameter attribute whose value is `size,align` of what the launcher copies for it.
const COPIED: &str = "warpway-copied";
/// The kernel attribute that lists the arguments of no size, which have no parameter in the code.
const EMPTY: &str = "warpway-empty";

/// What a launch must pass to the module's kernel.
pub(crate) fn parameters(module: &Module) -> Result<Vec<Parameter>> {
    let (kernel, layout) = (names::kernel(module), module.layout());
    let describe = |(index, ty): (u32, warpway_llvm::Type<'_>)| {
        let place = Place::Parameter(index);
        let copied = kernel.text_attributes(place).into_iter().find(|(key, _)| key == COPIED);
        let copied = copied.and_then(|(_, value)| {
            let (size, align) = value.split_once(',')?;
            Some(Parameter::Copied(size.parse().ok()?, align.parse().ok()?))
        });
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
    for position in kernel.text_attribute(EMPTY).iter().flat_map(|list| list.split(',')) {
        if let Ok(position) = position.parse::<usize>() {
            all.insert(position.min(all.len()), Parameter::Bytes(0, 1));
        }
    }
    Ok(all)
}
