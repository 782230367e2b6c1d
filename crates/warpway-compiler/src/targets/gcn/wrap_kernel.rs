//! Gives the kernel AMD's ABI, in a new function that calls it. Buffers are global pointers.
//! Whatever else is no small number lies in the block of arguments, with the host's size and
//! alignment, and is read from there: that takes scalar loads, and only of what is used.
//!
//! ```text
//! before:  define void @k(ptr %out, ptr byval([12 x i8]) align 4 %captures)
//! after:   define amdgpu_kernel void @k(ptr addrspace(1) %out,
//!                                       ptr addrspace(4) byref([12 x i8]) align 4 %captures)
//! ```

use warpway_llvm::{Attribute, Builder, Module, Opcode, Place, TypeKind};

use super::{CONSTANT, GLOBAL};
use crate::Result;
use crate::ir::{self, hand_over};

const KERNEL_CONVENTION: u32 = 91;
/// HIP's limit.
const MOST_PARAMETER_BYTES: u64 = 4096;

/// The module has the host's data layout.
pub(super) fn wrap_kernel(module: &Module) -> Result<()> {
    let (body, layout) = (ir::kernel(module), module.layout());
    let (name, mut end) = (body.name(), 0u64);
    let mut types = Vec::new();
    let mut blocks = Vec::new();
    for (place, ty) in (0..).map(Place::Parameter).zip(body.content_type().parameters()) {
        let pointee = body.byval_type(place);
        let stored = pointee.unwrap_or(ty);
        let align = pointee.and(body.align_attribute(place)).unwrap_or(layout.align(stored).into());
        end = end.next_multiple_of(align) + layout.size(stored);
        let direct = match (pointee, ty.kind()) {
            (None, TypeKind::Pointer(_)) => Some(module.ptr_in(GLOBAL)),
            (None, TypeKind::Int(..=64) | TypeKind::Float(_)) => Some(ty),
            _ => None,
        };
        types.push(direct.unwrap_or(module.ptr_in(CONSTANT)));
        blocks.push(direct.is_none().then_some((layout.size(stored), align)));
    }
    crate::targets::check_parameter_bytes(body, end, MOST_PARAMETER_BYTES, "GCN")?;

    body.set_name(&format!("{name}.body"));
    let kernel = module.add_function(&name, module.void().function(&types));
    kernel.set_convention(KERNEL_CONVENTION);
    hand_over(body, kernel);
    let (builder, mut arguments) = (Builder::at_end(kernel.add_block("start")), Vec::new());
    for (index, (old, new)) in body.parameters().into_iter().zip(kernel.parameters()).enumerate() {
        let place = Place::Parameter(index as u32);
        new.set_name(&old.name());
        match blocks[index] {
            Some((size, align)) => {
                kernel.add_attribute(place, Attribute::Typed("byref", module.bytes(size)));
                kernel.add_attribute(place, Attribute::Number("align", align));
            }
            None => kernel.copy_attributes(place, body, place),
        }
        kernel.remove_attribute(place, "sret");
        arguments.push(match blocks[index] {
            _ if old.ty().is_pointer() => builder.cast(Opcode::AddrSpaceCast, new, old.ty()),
            Some((_, align)) => builder.load(old.ty(), new, align as u32),
            None => new,
        });
    }
    builder.call(body, &arguments);
    builder.ret(None);
    Ok(())
}
