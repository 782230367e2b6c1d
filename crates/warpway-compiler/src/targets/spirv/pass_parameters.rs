//! Gives the kernel parameters that OpenCL can pass. Numbers and buffers stay; anything else goes
//! by value as an array of words. Then comes one parameter for each word of state that the kernel
//! reads, and one for shared memory that is sized at launch. The launcher knows them by name.
//!
//! ```text
//! before:  define void @kernel(i128 %wide, ptr %out) {
//!            %record = call ptr @warpway_state_pointer(i32 0)
//! after:   define void @kernel(ptr addrspace(5) byval([2 x i64]) %0, ptr %out, ptr %warpway.state.0) {
//! ```

use std::collections::BTreeMap;

use warpway_llvm::{Attribute, Builder, Module, Opcode, Place, Type, TypeKind, Value};

use super::legalize::expand_constants;
use crate::{Error, Result, names, passes};

const SHARED: &str = "warpway.shared.dynamic";
/// The alignment of [`SHARED`]. The launcher adds as many bytes, to leave room for rounding up.
const SHARED_ALIGN: u64 = 16;

/// The module must still have the host's data layout.
pub(super) fn pass_parameters(module: &mut Module) -> Result<()> {
    change_types(names::kernel(module));
    let mut slots = BTreeMap::<_, Vec<_>>::new();
    for call in [names::STATE_WORD, names::STATE_POINTER]
        .into_iter()
        .flat_map(|name| names::calls_of(module, name))
    {
        let slot = call.operand(0).as_u64().ok_or_else(|| {
            Error::Input("a slot of the launcher's state must be a constant".into())
        })?;
        slots.entry((slot, call.ty().is_pointer())).or_default().push(call);
    }
    for ((slot, _), calls) in slots {
        let (name, ty) = (format!("warpway.state.{slot}"), calls[0].ty());
        let placeholder = module.add_function("warpway.state", ty.function(&[]));
        calls
            .into_iter()
            .for_each(|call| call.replace_with(Builder::before(call).call(placeholder, &[])));
        let parameter = append(module, ty, &name);
        passes::thread_parameter(placeholder, names::kernel(module), parameter);
    }
    if module.variable(SHARED).is_some() {
        expand_constants(module)?;
    }
    if let Some(variable) = module.variable(SHARED) {
        let placeholder = module.add_function("warpway.shared", variable.ty().function(&[]));
        let mut in_function = std::collections::HashMap::new();
        for user in variable.users().into_iter().filter(|user| user.is_instruction()) {
            let function = user.parent();
            let call = *in_function
                .entry(function)
                .or_insert_with(|| Builder::at_start(function).call(placeholder, &[]));
            (0..)
                .zip(user.operands())
                .filter(|it| it.1 == variable)
                .for_each(|(index, _)| user.set_operand(index, call));
        }
        let parameter = append(module, variable.ty(), "warpway.shared");
        let (kernel, word) = (names::kernel(module), module.int(64));
        let builder = Builder::at_start(kernel);
        let negated = builder.binary(
            Opcode::Sub,
            word.zero(),
            builder.cast(Opcode::PtrToInt, parameter, word),
        );
        let aligned = builder.offset_by(
            parameter,
            builder.binary(Opcode::And, negated, module.i64(SHARED_ALIGN - 1)),
        );
        passes::thread_parameter(placeholder, kernel, aligned);
    }
    Ok(module.run_passes("globaldce", None)?)
}

fn append<'m>(module: &'m Module, ty: Type<'m>, name: &str) -> Value<'m> {
    let kernel = names::kernel(module);
    let types = [kernel.content_type().parameters(), vec![ty]].concat();
    let parameter =
        kernel.move_to_signature(module.void().function(&types)).parameters()[types.len() - 1];
    parameter.set_name(name);
    parameter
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
        after.set_name(&before.name().replace("warpway.", ""));
        before.replace_uses(match by_value(index, before.ty()) {
            Some((size, align)) => {
                let unit = 1 << (size | u64::from(align) | 8).trailing_zeros();
                new.add_attribute(
                    place,
                    Attribute::Typed("byval", module.int(8 * unit).array(size / u64::from(unit))),
                );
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
