//! A shader has no parameters and no variables in device memory. So the arguments, the launcher's state and the
//! address of a buffer with the variables are laid out as one block, which the kernel reads by constant offsets.
//!
//! ```text
//! before:  define void @k(ptr %out, float %a) {
//! after:   define void @k() {
//!            %out = call ptr addrspace(1) @warpway.vulkan.pointer(i32 24)
//!            %a = call i32 @warpway.vulkan.word(i32 32)
//! ```

use warpway_image::{Binding, Bound, VulkanCode};
use warpway_llvm::{Builder, Linkage, Module, Opcode, Place, Type, TypeKind, Value};

use super::{BINDINGS, VARIABLES};
use crate::Result;
use crate::ir::{self, Space, align_at, hand_over};
use crate::passes::memory::{Packed, state};
use crate::passes::{self, legalize};

/// Sets room aside for a value, and returns its offset.
fn bind(module: &Module, value: Bound, size: u64) -> u64 {
    let mut bindings = BINDINGS.of(ir::kernel(module)).unwrap_or_default();
    let end = bindings
        .last()
        .and_then(|last| Some(last.offset? + last.size))
        .unwrap_or(VulkanCode::HEADER);
    let offset = end.next_multiple_of(if size > 4 { 8 } else { 4 });
    bindings.push(Binding { value, index: 0, offset: Some(offset), size });
    BINDINGS.set(ir::kernel(module), &bindings);
    offset
}

fn fetch<'m>(builder: &Builder<'m>, name: &str, ty: Type<'m>, offset: u64) -> Value<'m> {
    super::ask(builder, name, ty, &[builder.module().i32(offset as u32)])
}

/// Copies `size` bytes of the block to a new stack slot.
fn copy<'m>(builder: &Builder<'m>, offset: u64, size: u64, align: u32) -> Value<'m> {
    let (module, align) = (builder.module(), align.max(8));
    let slot = builder.alloca(module.bytes(size.next_multiple_of(8)), align);
    for at in (0..size).step_by(8) {
        let (name, bits) = if size <= 4 { ("word", 32) } else { ("long", 64) };
        builder.store(
            fetch(builder, name, module.int(bits), offset + at),
            builder.offset(slot, at),
            align_at(align, at),
        );
    }
    slot
}

fn read<'m>(builder: &Builder<'m>, ty: Type<'m>, offset: u64) -> Value<'m> {
    let module = builder.module();
    match ty.kind() {
        TypeKind::Pointer(_) => builder.cast(
            Opcode::AddrSpaceCast,
            fetch(builder, "pointer", Space::Global.pointer(module), offset),
            ty,
        ),
        TypeKind::Int(..=32) => {
            builder.resize(fetch(builder, "word", module.int(32), offset), ty, false)
        }
        TypeKind::Int(64) => fetch(builder, "long", ty, offset),
        _ => builder.load(
            ty,
            copy(builder, offset, module.layout().size(ty), module.layout().align(ty)),
            1,
        ),
    }
}

/// The module has the host's data layout.
pub(super) fn pass_arguments(module: &Module) -> Result<()> {
    let (body, layout) = (ir::kernel(module), module.layout());
    let name = body.name();
    body.set_name(&format!("{name}.body"));
    let kernel = module.add_function(&name, module.void().function(&[]));
    hand_over(body, kernel);
    let (builder, mut arguments, mut numbers) =
        (Builder::at_end(kernel.add_block("start")), Vec::new(), 0..);
    for (place, parameter) in (0..).map(Place::Parameter).zip(body.parameters()) {
        let pointee = body.byval_type(place);
        let size = layout.size(pointee.unwrap_or(parameter.ty()));
        // A value of no size is not passed at all.
        let offset = if size == 0 {
            0
        } else {
            bind(module, Bound::Argument(numbers.next().unwrap_or(0)), size)
        };
        arguments.push(match pointee {
            Some(ty) => copy(
                &builder,
                offset,
                size,
                body.align_attribute(place).map_or(layout.align(ty), |it| it as u32),
            ),
            None if ["noalias", "readonly"].iter().all(|it| body.has_attribute(place, it)) => {
                let address =
                    fetch(&builder, "read_only_pointer", Space::Global.pointer(module), offset);
                builder.cast(Opcode::AddrSpaceCast, address, parameter.ty())
            }
            None => read(&builder, parameter.ty(), offset),
        });
        body.remove_attribute(place, "byval");
    }
    builder.call(body, &arguments);
    builder.ret(None);
    for (slot, placeholder) in state::placeholders(module)? {
        let offset = bind(module, Bound::State(slot), 8);
        placeholder
            .calls()
            .into_iter()
            .for_each(|call| call.replace_with(read(&Builder::before(call), call.ty(), offset)));
    }
    Ok(())
}

/// Moves every variable that is not shared to the buffer. The module has no constant expressions, and is left with none.
pub(super) fn pass_variables(module: &mut Module) -> Result<()> {
    module.run_passes("globaldce", None)?;
    let mut variables = module.variables();
    variables.retain(|&it| !ir::is_shared(it) && it.linkage() != Linkage::Appending);
    if variables.is_empty() {
        return Ok(());
    }
    let (packed, base) = (Packed::of(module, &variables)?, bind(module, Bound::Variables, 8));
    for &(variable, offset) in &packed.offsets {
        passes::replace_in_functions(variable, |_, builder| {
            builder.offset(read(builder, variable.ty(), base), offset)
        });
    }
    let used = packed.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    VARIABLES.set(
        ir::kernel(module),
        &(
            packed.bytes[..used].into(),
            [packed.bytes.len() as u64, packed.align.into()],
            packed.pointers,
        ),
    );
    module.run_passes("globaldce", None)?;
    legalize::expand_constants.apply(module)
}
