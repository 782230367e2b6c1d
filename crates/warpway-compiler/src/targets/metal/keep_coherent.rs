//! Makes plain accesses to device memory coherent, in a kernel that orders them with fences. By
//! default a write need only ever be seen within its own threadgroup, whatever fences follow
//! (section 4.8 of the Metal Shading Language Specification). These are the functions that Apple's
//! compiler calls for a `coherent(device)` pointer.
//!
//! ```text
//! before:  %x = load i32, ptr addrspace(1) %p, align 4
//! after:   %x = call i32 @air.load.device_coherent.i32.p1i32(ptr addrspace(1) %p)
//! ```

use warpway_llvm::{Builder, Module, Opcode, Place, Type, Value};

use super::call_air_functions::suffix;
use crate::analysis::addresses::{accessed, origins};
use crate::ir::{self, Arithmetic, Space, width};

/// Atomics are calls by now.
pub(super) fn keep_coherent(module: &Module) {
    let kernel = ir::kernel(module);
    let never_changes = |&(place, _): &(Place, Value<'_>)| {
        kernel.has_attribute(place, "noalias") && kernel.has_attribute(place, "readonly")
    };
    let parameters = (0..).map(Place::Parameter).zip(kernel.parameters());
    let unchanging: Vec<_> = parameters.filter(never_changes).map(|it| it.1).collect();
    for access in module.instructions() {
        if let Some(address) = accessed(access)
            && Space::of(address.ty()) == Some(Space::Global)
            && !origins(address).iter().all(|origin| unchanging.contains(origin))
        {
            replace(access, address);
        }
    }
}

/// The functions take no alignment, so an access that has less than its size goes in pieces.
fn replace<'m>(access: Value<'m>, address: Value<'m>) {
    let (module, builder) = (access.module(), Builder::before(access));
    let stored = access.is(Opcode::Store).then(|| access.operand(0));
    let ty = stored.unwrap_or(access).ty();
    let (bits, unit) = (width(ty), 8 * access.align());
    if unit >= bits {
        return access.replace_with(call(&builder, ty, address, stored));
    }
    let mut whole = module.int(bits).zero();
    for start in (0..bits).step_by(unit as usize) {
        let piece = stored
            .map(|it| builder.fit(builder.shift(builder.bits_of(it), -i64::from(start)), unit));
        let loaded =
            call(&builder, module.int(unit), builder.offset(address, (start / 8).into()), piece);
        if stored.is_none() {
            whole = builder.or(whole, builder.shift(builder.fit(loaded, bits), start.into()));
        }
    }
    if stored.is_some() {
        access.erase()
    } else {
        access.replace_with(builder.with_bits(whole, ty))
    }
}

fn call<'m>(
    builder: &Builder<'m>,
    ty: Type<'m>,
    address: Value<'m>,
    stored: Option<Value<'m>>,
) -> Value<'m> {
    let name = |verb| format!("air.{verb}.device_coherent.{0}.p1{0}", suffix(ty));
    match stored {
        Some(value) => builder.call_named(&name("store"), ty.module().void(), &[value, address]),
        None => builder.call_named(&name("load"), ty, &[address]),
    }
}
