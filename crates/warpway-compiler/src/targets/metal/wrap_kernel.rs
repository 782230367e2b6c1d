//! Gives the kernel Metal's ABI, in a new function that calls it. AIR has no parameters by value,
//! so each pointer is a buffer, and all else is packed into one more, the block. The launcher's
//! state is passed in the same way. Pointers that find no room among Metal's 31 buffers are in the
//! block too, as addresses.
//!
//! ```text
//! before:  define void @k(ptr %out, float %a) {
//!            %record = call ptr @warpway_state_pointer(i32 0)
//! after:   define void @k(ptr addrspace(1) %argument_0, ptr addrspace(1) %state_0, ptr addrspace(1) %block) {
//!            %a = load float, ptr addrspace(1) %block
//! ```

use warpway_image::{Binding, Bound};
use warpway_llvm::{Attribute, Builder, Module, Opcode, Place, Type, TypeKind, Value};

use super::annotate::{name_of, name_parameter};
use crate::ir::{self, Space, align_at, hand_over};
use crate::{Result, passes};

/// Of Metal's 31, leaving room for the block, the variables and the locks.
const MOST_BUFFERS: usize = 28;
/// What a host must give the block. A value that needs more is copied out of it anyway.
const BLOCK_ALIGN: u32 = 16;

/// A parameter of the old kernel, or a word of state.
struct Input<'m> {
    value: Bound,
    /// The parameter, or the function that stands for the word.
    old: Value<'m>,
    ty: Type<'m>,
    /// The size and alignment of what a `byval` pointer points to.
    pointee: Option<(u64, u32)>,
}

/// The module has the host's data layout.
pub(super) fn wrap_kernel(module: &Module) -> Result<()> {
    let (body, device) = (ir::kernel(module), Space::Global.pointer(module));
    let state = passes::memory::state::placeholders(module)?.into_iter();
    let state = state.map(|(slot, old)| Input {
        value: Bound::State(slot),
        old,
        ty: old.content_type().result(),
        pointee: None,
    });
    let inputs: Vec<_> = arguments(body).into_iter().chain(state).collect();
    let bindings = bind(&inputs);
    let buffers: Vec<_> = bindings.iter().filter(|it| it.offset.is_none()).collect();

    let name = body.name();
    body.set_name(&format!("{name}.body"));
    let is_plain = ir::is_plain_name(&name)
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && (1..1024).contains(&name.len());
    let name = if is_plain { name } else { ir::identifier(&name) };
    // A host looks the kernel up by this name, so whatever else has it gives way.
    if let Some(other) = module.function(&name).or(module.variable(&name)) {
        other.set_name(&format!("{name}.other"));
    }
    let kernel = module.add_function(&name, module.void().function(&vec![device; buffers.len()]));
    hand_over(body, kernel);
    for buffer in buffers {
        name_parameter(kernel.parameters()[buffer.index as usize], &name_of(buffer.value));
        if buffer.value == Bound::Block {
            let place = Place::Parameter(buffer.index);
            ["noalias", "readonly"]
                .into_iter()
                .for_each(|it| kernel.add_attribute(place, Attribute::Flag(it)));
            kernel.add_attribute(place, Attribute::Number("align", BLOCK_ALIGN.into()));
        }
    }

    let builder = Builder::at_end(kernel.add_block("start"));
    let values: Vec<_> =
        inputs.iter().zip(&bindings).map(|(it, at)| receive(&builder, kernel, it, at)).collect();
    let mut arguments = Vec::new();
    for (place, parameter) in (0..).map(Place::Parameter).zip(body.parameters()) {
        let found = inputs.iter().position(|input| input.old == parameter);
        if let Some(Binding { index, offset: None, .. }) = found.map(|at| &bindings[at]) {
            kernel.copy_attributes(Place::Parameter(*index), body, place);
            kernel.remove_attribute(Place::Parameter(*index), "sret");
        }
        body.remove_attribute(place, "byval");
        arguments.push(found.map_or_else(|| builder.alloca(module.int(8), 16), |at| values[at]));
    }
    builder.call(body, &arguments);
    builder.ret(None);
    for (input, value) in inputs.iter().zip(values).filter(|it| it.0.old.is_function()) {
        passes::thread_parameter(input.old, kernel, value);
    }
    super::BINDINGS.set(kernel, &bindings);
    Ok(())
}

/// A value of no size is not passed at all.
fn arguments(body: Value<'_>) -> Vec<Input<'_>> {
    let (layout, mut inputs) = (body.module().layout(), Vec::new());
    for (place, old) in (0..).map(Place::Parameter).zip(body.parameters()) {
        let pointee = body.byval_type(place).map(|ty| {
            (layout.size(ty), body.align_attribute(place).map_or(layout.align(ty), |it| it as u32))
        });
        if pointee.is_none_or(|(size, _)| size > 0) {
            let value = Bound::Argument(inputs.len() as u32);
            inputs.push(Input { value, old, ty: old.ty(), pointee });
        }
    }
    inputs
}

/// The place of each input, then that of the block if there is one.
fn bind(inputs: &[Input<'_>]) -> Vec<Binding> {
    let is_pointer = |input: &&Input<'_>| input.ty.is_pointer() && input.pointee.is_none();
    let block = inputs.iter().filter(is_pointer).count().min(MOST_BUFFERS) as u32;
    let (mut bindings, mut buffers, mut end) = (Vec::new(), 0..block, 0u64);
    for input in inputs {
        let (value, layout) = (input.value, input.ty.module().layout());
        if is_pointer(&input)
            && let Some(index) = buffers.next()
        {
            bindings.push(Binding { value, index, offset: None, size: 0 });
            continue;
        }
        let (size, align) =
            input.pointee.unwrap_or((layout.size(input.ty), layout.align(input.ty)));
        let offset = end.next_multiple_of(align.min(BLOCK_ALIGN).into());
        bindings.push(Binding { value, index: block, offset: Some(offset), size });
        end = offset + size;
    }
    let size = end.next_multiple_of(BLOCK_ALIGN.into());
    bindings.extend((size > 0).then_some(Binding {
        value: Bound::Block,
        index: block,
        offset: None,
        size,
    }));
    bindings
}

fn receive<'m>(
    builder: &Builder<'m>,
    kernel: Value<'m>,
    input: &Input<'m>,
    binding: &Binding,
) -> Value<'m> {
    let (module, buffer) = (kernel.module(), kernel.parameters()[binding.index as usize]);
    let Some(offset) = binding.offset else {
        return builder.cast(Opcode::AddrSpaceCast, buffer, input.ty);
    };
    let (field, align) = (builder.offset(buffer, offset), align_at(BLOCK_ALIGN, offset));
    match (input.pointee, input.ty.kind()) {
        (Some((size, align)), _) => {
            let copy = Builder::at_start(kernel).alloca(module.bytes(size), align);
            builder.copy_bytes(copy, field, module.i64(size));
            copy
        }
        (_, TypeKind::Pointer(_)) => {
            builder.cast(Opcode::AddrSpaceCast, builder.load(buffer.ty(), field, align), input.ty)
        }
        (_, TypeKind::Int(1)) => {
            builder.resize(builder.load(module.int(8), field, align), input.ty, false)
        }
        _ => builder.load(input.ty, field, align),
    }
}
