//! Makes every initial value plain bytes. Addresses in them are stored by a second kernel, which
//! runs once: SPIR-V's constants cannot portably hold a generic pointer.
//!
//! ```text
//! before:  @slice = constant { ptr, i64 } { ptr @text, i64 5 }
//! after:   @slice = global [16 x i8] c"\00\00\00\00\00\00\00\00\05\00\00\00\00\00\00\00"
//!          define void @warpway_initialize() {
//!            store ptr @text, ptr @slice
//! ```

use warpway_device::abi::symbol;
use warpway_llvm::{Builder, Layout, Linkage, Module, Opcode, TypeKind, Value, ValueKind};

use crate::Result;
use crate::ir::align_at;

pub(crate) fn store_initial_pointers(module: &mut Module) -> Result<()> {
    let (layout, mut initializer, mut changed) = (module.layout(), None, Vec::new());
    for variable in module.variables() {
        let is_plain = |it: &Value<'_>| {
            it.is_zero() || it.kind() == ValueKind::Undefined || it.as_bytes().is_some()
        };
        let Some(value) = variable
            .initializer()
            .filter(|it| !is_plain(it) && variable.linkage() != Linkage::Appending)
        else {
            continue;
        };
        let (mut bytes, mut stored) = (vec![0; layout.size(value.ty()) as usize], Vec::new());
        lay_out(&layout, value, 0, &mut bytes, &mut stored);
        let align = variable.align().max(layout.align(value.ty()));
        for &(offset, value) in &stored {
            let builder = initializer.get_or_insert_with(|| {
                let function =
                    module.add_function(symbol::INITIALIZER, module.void().function(&[]));
                Builder::at_end(function.add_block("start"))
            });
            builder.store(value, builder.offset(variable, offset), align_at(align, offset));
        }
        changed.push((variable, bytes, align, stored.is_empty()));
    }
    initializer.map(|builder| builder.ret(None));
    for (old, bytes, align, is_complete) in changed {
        let (name, value) = (old.name(), module.const_bytes(&bytes));
        let TypeKind::Pointer(address_space) = old.ty().kind() else {
            unreachable!("it is an address")
        };
        old.set_name("");
        old.set_initializer(Some(old.content_type().zero()));
        old.set_linkage(Linkage::Private);
        let new = module.add_variable(&name, value.ty(), address_space);
        new.set_initializer(Some(value));
        new.set_linkage(Linkage::Internal);
        new.set_read_only(old.is_read_only() && is_complete);
        new.set_align(align);
        old.replace_uses(new);
    }
    Ok(module.run_passes("globaldce", None)?)
}

/// Writes a constant's bytes at `offset`, and lists the parts whose bytes are not known yet.
pub(crate) fn lay_out<'m>(
    layout: &Layout,
    value: Value<'m>,
    offset: u64,
    bytes: &mut [u8],
    stored: &mut Vec<(u64, Value<'m>)>,
) {
    if value.is_zero() || value.kind() == ValueKind::Undefined {
        return;
    }
    let (ty, number) =
        (value.ty(), if value.is(Opcode::IntToPtr) { value.operand(0) } else { value });
    let words = || Some(number.as_words()?.into_iter().flat_map(u64::to_le_bytes).collect());
    let is_packed = ty.kind() == TypeKind::Vector
        && layout.store_size(ty) != ty.len() * layout.size(ty.scalar());
    if let Some(content) = value.as_bytes().or_else(words) {
        let size = content.len().min(layout.store_size(ty) as usize);
        bytes[offset as usize..][..size].copy_from_slice(&content[..size]);
    } else if is_packed || value.member(0).is_none() {
        stored.push((offset, value));
    } else {
        for (index, member) in (0..).map_while(|index| Some((index, value.member(index)?))) {
            lay_out(layout, member, offset + layout.offset(ty, index), bytes, stored);
        }
    }
}
