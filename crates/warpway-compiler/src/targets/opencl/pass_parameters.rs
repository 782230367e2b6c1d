//! Gives the kernel parameters that OpenCL can pass. Numbers and buffers stay; anything else goes
//! by value as an array of words. Then comes one parameter for each word of state that the kernel
//! reads, and one for shared memory that is sized at launch.  Other hosts know them by name.
//!
//! ```text
//! before:  define void @kernel(i128 %wide, ptr %out) {
//!            %record = call ptr @warpway_state_pointer(i32 0)
//! after:   define void @kernel(ptr addrspace(5) byval([2 x i64]) %0, ptr %out, ptr %warpway.state.0) {
//! ```

use warpway_device::abi::symbol;
use warpway_image::Bound;
use warpway_llvm::{Attribute, Builder, Module, Opcode, Place, Type, TypeKind, Value};

use crate::ir::{self, Arithmetic, Fact};
use crate::passes::legalize::expand_constants;
use crate::{Result, passes};

/// On a parameter that is no argument: what it takes.
pub(super) const BOUND: Fact<Bound> = Fact::new("bound");
/// The alignment of the shared memory that is sized at launch. The launcher adds as many bytes, to leave
/// room for rounding up.
const SHARED_ALIGN: u64 = 16;

/// The module must still have the host's data layout.
pub(super) fn pass_parameters(module: &mut Module) -> Result<()> {
    change_types(ir::kernel(module));
    for (slot, placeholder) in passes::memory::state::placeholders(module)? {
        let name = format!("{}{slot}", symbol::STATE_PARAMETER);
        let parameter = passes::append_parameter(placeholder.content_type().result(), &name);
        BOUND.set(parameter, &Bound::State(slot));
        passes::thread_parameter(placeholder, ir::kernel(module), parameter);
    }
    if ir::dynamic_block(module).is_some() {
        expand_constants.apply(module)?;
    }
    if let Some(variable) = ir::dynamic_block(module) {
        let placeholder = module.add_function(&ir::own_name("shared"), variable.ty().function(&[]));
        passes::replace_in_functions(variable, |_, builder| builder.call(placeholder, &[]));
        let parameter = passes::append_parameter(variable.ty(), &ir::own_name("shared"));
        let (kernel, word) = (ir::kernel(module), module.int(64));
        let builder = Builder::at_start(kernel);
        let negated = builder.sub(word.zero(), builder.cast(Opcode::PtrToInt, parameter, word));
        let aligned =
            builder.offset_by(parameter, builder.and(negated, module.i64(SHARED_ALIGN - 1)));
        passes::thread_parameter(placeholder, kernel, aligned);
    }
    Ok(module.run_passes("globaldce", None)?)
}

fn change_types(old: Value<'_>) {
    let (module, layout) = (old.module(), old.module().layout());
    let by_value = |index, ty: Type<'_>| {
        let place = Place::Parameter(index);
        let is_scalar =
            matches!(ty.kind(), TypeKind::Int(..=64) | TypeKind::Float(_) | TypeKind::Pointer(_));
        match old.byval_type(place) {
            Some(ty) => Some((
                layout.size(ty),
                old.align_attribute(place).map_or(layout.align(ty), |it| it as u32),
            )),
            None => (!is_scalar).then(|| (layout.size(ty), layout.align(ty))),
        }
    };
    // A value of no size is not passed at all.
    let passed = |(index, ty): (u32, Type<'_>)| match (by_value(index, ty), ty.kind()) {
        (Some((0, _)), _) => None,
        (Some(_), _) => Some(module.ptr_in(5)),
        (_, TypeKind::Int(1)) => Some(module.int(8)),
        (_, TypeKind::Float(16)) => Some(module.int(16)),
        _ => Some(old.parameters()[index as usize].ty()),
    };
    let types: Vec<_> = (0..).zip(old.content_type().parameters()).map(passed).collect();
    let new =
        old.move_body(module.void().function(&types.iter().flatten().copied().collect::<Vec<_>>()));
    let (builder, mut parameters) =
        (Builder::at_start(new), (0..).map(Place::Parameter).zip(new.parameters()));
    for (index, before) in (0..).zip(old.parameters()) {
        let Some((place, after)) = types[index as usize].and_then(|_| parameters.next()) else {
            before.replace_uses(builder.alloca(module.int(8), 16));
            continue;
        };
        after.set_name(ir::strip_own(&before.name()).unwrap_or(&before.name()));
        before.replace_uses(match by_value(index, before.ty()) {
            Some((size, align)) => {
                let unit = 1 << (size | u64::from(align) | 8).trailing_zeros();
                let words = module.int(8 * unit).array(size / u64::from(unit));
                new.add_attribute(place, Attribute::Typed("byval", words));
                new.add_attribute(place, Attribute::Number("align", unit.into()));
                let copy = builder.alloca(module.bytes(size), align);
                builder.copy_bytes(copy, after, module.i64(size));
                if before.ty().is_pointer() { copy } else { builder.load(before.ty(), copy, align) }
            }
            None if after.ty() == before.ty() => {
                new.copy_attributes(place, old, Place::Parameter(index));
                after
            }
            None if after.ty() == module.int(8) => builder.resize(after, before.ty(), false),
            None => builder.cast(Opcode::BitCast, after, before.ty()),
        });
    }
}
