//! What an OpenCL kernel asks of its launch: `local` memory by argument, and the size of its groups.
//!
//! A `local` pointer becomes the size of its block, which is what `clSetKernelArg` takes too. The
//! blocks follow one another in the shared memory that is sized at launch.
//!
//! ```text
//! before:  define void @k(ptr "warpway-local" %a, ptr "warpway-local" %b)
//! after:   define void @k(i64 %a, i64 %b) {
//!            %a.start = call ptr @warpway_shared_dynamic()
//!            %b.start = getelementptr i8, ptr %a.start, i64 %a.rounded.up
//! ```

use warpway_llvm::{Builder, Module, Opcode, Place, Value};

use super::LOCAL;
use crate::frontends::input::refuse;
use crate::ir::facts::KERNEL;
use crate::ir::{self, Arithmetic, Builtin, Fact, Mark, end_in_fault};

const SPIR_KERNEL: u32 = 76;
/// On a kernel's parameter that was a `local` pointer.
const IS_LOCAL: Mark = Mark::new("local");
/// On a kernel: the extents of `reqd_work_group_size`.
const REQUIRED_GROUP: Fact<[u64; 3]> = Fact::new("required-group");

/// Records what the address spaces and metadata say, before they go.
pub(super) fn note_kernels(module: &Module) {
    const MODES: [(u64, &str); 2] = [(4460, "flushes subnormal numbers"), (4463, "rounds to zero")];
    for kernel in module.definitions().into_iter().filter(|it| it.convention() == SPIR_KERNEL) {
        let locals = kernel.parameters().into_iter().filter(|it| it.ty().kind() == LOCAL);
        locals.for_each(|parameter| IS_LOCAL.put_on(parameter));
        let number = |name, index| kernel.attachment(name)?.operand(index)?.as_u64();
        if let [Some(x), Some(y), Some(z)] = [0, 1, 2].map(|at| number("reqd_work_group_size", at))
        {
            REQUIRED_GROUP.set(kernel, &[x, y, z]);
        }
        if let Some(size) = number("intel_reqd_sub_group_size", 0).filter(|&size| size != 32) {
            let message = format!("the kernel requires subgroups of {size} items");
            refuse(kernel, &message, "subgroups have 32 items on every device");
        }
    }
    for entry in module.named_metadata("spirv.ExecutionMode") {
        let kernel = entry.operand(0).and_then(|it| it.as_value());
        let mode = entry.operand(1).and_then(|it| it.as_u64());
        if let Some(kernel) = kernel.filter(|it| it.is_function() && !it.is_declaration())
            && let Some((_, what)) = MODES.iter().find(|it| Some(it.0) == mode)
        {
            let message = format!("the kernel asks for arithmetic that {what}");
            refuse(kernel, &message, "devices keep subnormal numbers, and round to the nearest");
        }
    }
}

/// Adapts the module's kernel, which calls the function that was chosen.
pub(in super::super) fn adapt_kernel(module: &Module) {
    let kernel = ir::kernel(module);
    let Some(first) = kernel.instructions().into_iter().find(|it| it.is_call()) else { return };
    let chosen = first.called_function();
    if let Some(extents) = chosen.and_then(|it| REQUIRED_GROUP.of(it)) {
        require_group(first, extents);
    }
    pass_sizes(kernel);
}

fn require_group(first: Value<'_>, extents @ [x, y, z]: [u64; 3]) {
    let module = first.module();
    let (rest, wrong) = (first.block(), first.parent().add_block("wrong.group"));
    let builder = Builder::at_end(first.split_before());
    let items = extents.iter().fold(1u64, |items, &extent| items.saturating_mul(extent));
    Builtin::GroupLimit.call(&builder, &[module.i64(items.clamp(1, 1024))]);
    let sizes = [0, 1, 2].map(|at| Builtin::GroupSize.call(&builder, &[module.i32(at)]));
    let fits = sizes.iter().zip(extents).fold(module.bool(true), |fits, (&size, extent)| {
        builder.and(fits, builder.equal(size, module.i64(extent)))
    });
    builder.branch(fits, rest, wrong);
    let builder = Builder::at_end(wrong);
    let message =
        format!("the kernel requires groups of {x}x{y}x{z}, but these are {{0}}x{{1}}x{{2}}");
    end_in_fault(&builder, &message, &sizes);
}

fn pass_sizes(old: Value<'_>) {
    /// What the block that is sized at launch has, and what OpenCL's widest type needs.
    const GIVEN: u64 = 16;
    const WIDEST: u64 = 128;
    let (module, parameters) = (old.module(), old.parameters());
    let (word, places) = (module.int(64), (0..parameters.len() as u32).map(Place::Parameter));
    let is_local =
        Vec::from_iter(parameters.iter().map(|&it| IS_LOCAL.is_on(it) && it.ty() == module.ptr()));
    if !is_local.contains(&true) {
        return;
    }
    let accesses = module.instructions().into_iter();
    let accesses = accesses.filter(|it| it.is(Opcode::Load) || it.is(Opcode::Store));
    let promised = places.clone().filter_map(|place| old.align_attribute(place));
    let align = accesses.map(|it| it.align().into()).chain(promised).fold(GIVEN, u64::max);
    let align = align.min(WIDEST);

    let types =
        parameters.iter().zip(&is_local).map(|(it, &local)| if local { word } else { it.ty() });
    let kernel = old.move_body(old.content_type().result().function(&types.collect::<Vec<_>>()));
    let builder = Builder::at_start(kernel);
    // The bytes from `number` to the next multiple of the alignment.
    let gap = |number| builder.and(builder.sub(word.zero(), number), module.i64(align - 1));
    let mut next = Builtin::SharedDynamic.call(&builder, &[]);
    if align > GIVEN {
        next = builder.offset_by(next, gap(builder.cast(Opcode::PtrToInt, next, word)));
    }
    for (index, (place, new)) in places.zip(kernel.parameters()).enumerate() {
        new.set_name(&parameters[index].name());
        if is_local[index] {
            parameters[index].replace_uses(next);
            next = builder.offset_by(next, builder.add(new, gap(new)));
        } else {
            kernel.copy_attributes(place, old, place);
            parameters[index].replace_uses(new);
        }
    }
    KERNEL.take_off(old);
}
