//! Wraps the kernel in the function that the CPU device calls: it reads the arguments, then loops
//! over a range of groups and their items.
//!
//! ```text
//! entry(arguments, launch, first, end)     loads each argument once
//!   run(parameters.., launch, first, end)  has the kernel's `noalias`, now around the loops
//!     groups, rows                         see builtins.ll
//!       row(frame, item, first, end)       see rows.rs
//!         kernel(parameters.., item)
//! ```

use warpway_device::abi::CpuLaunch;
use warpway_llvm::{Attribute, Builder, Linkage, Machine, Module, Place, Value};

use super::rows;
use super::split_at_barriers::split_at_barriers;
use crate::Result;
use crate::ir::facts::{GROUP_SHAPE, KERNEL};
use crate::ir::{self, Arithmetic, Builtin, define};
use crate::passes::thread_parameter;

pub(super) const RUN: &str = "cpu.run";

pub(super) fn build(module: &mut Module, machine: &Machine, wants_vectors: bool) -> Result<()> {
    let cooperative = ir::is_cooperative(module);
    // A row of one item has nothing to run side by side.
    let has_rows = GROUP_SHAPE.of(ir::kernel(module)).is_none_or(|[width, ..]| width > 1);
    let try_vectors = || {
        super::inlining::flatten(ir::kernel(module))?;
        has_rows.then_some(()).ok_or("its groups are one item wide")
    };
    let wants_vectors = wants_vectors
        && try_vectors().inspect_err(|&why| rows::note_outcomes(module, &[Err(why)])).is_ok();
    crate::targets::adopt(module, machine, include_str!("builtins.ll"))?;
    if let Some(shape) = GROUP_SHAPE.of(ir::kernel(module)) {
        fix_group_size(module, shape);
    }
    if cooperative {
        split_at_barriers(ir::kernel(module));
        builtin(module, "rows").replace_uses(builtin(module, "whole_group"));
    }
    let kernel = ir::kernel(module);
    let name = kernel.name();
    kernel.set_name(&format!("{name}.item"));
    KERNEL.take_off(kernel);
    kernel.mark("alwaysinline");
    kernel.set_linkage(Linkage::Internal);
    build_entry(&name, build_run(kernel, cooperative));
    module.run_passes("globaldce", None)?;

    // Only what lies below the loops gets the parameter.
    let (row, loops) = (builtin(module, "row"), builtin(module, "row").calls());
    loops.iter().for_each(|call| call.set_operand(4, row.ty().poison()));
    thread_parameter(builtin(module, "item"), row, row.parameters()[1]);
    loops.iter().for_each(|call| call.set_operand(4, row));
    rows::add_loops(module, wants_vectors);
    Ok(module.run_passes("globaldce", None)?)
}

fn fix_group_size(module: &Module, shape: [u64; 3]) {
    let function = Builtin::GroupSize.function(module).expect("builtins.ll has it");
    let (builder, dimension) = (define(function), function.parameters()[0]);
    let size = (0..).zip(shape).fold(module.i64(1), |other, (at, extent)| {
        builder.select(builder.equal(dimension, module.i32(at)), module.i64(extent), other)
    });
    builder.ret(Some(size));
}

pub(super) fn builtin<'m>(module: &'m Module, name: &str) -> Value<'m> {
    ir::own_function(module, format_args!("cpu.{name}")).expect("builtins.ll has it")
}

/// Builds `run`, and gives `row` its body. The two meet through a frame that is optimised away.
fn build_run(kernel: Value<'_>, is_whole_group: bool) -> Value<'_> {
    let (module, layout) = (kernel.module(), kernel.module().layout());
    let (types, row) = (kernel.content_type().parameters(), builtin(module, "row"));
    let signature = module
        .void()
        .function(&[&types[..], &[module.ptr(), module.int(64), module.int(64)]].concat());
    let run = module.add_function(&ir::own_name(RUN), signature);
    run.set_linkage(Linkage::Internal);
    ir::forbid_library_calls(run);
    let launch = Place::Parameter(types.len() as u32);
    run.add_attribute(launch, Attribute::Flag("noalias"));
    run.add_attribute(launch, Attribute::Number("dereferenceable", size_of::<CpuLaunch>() as u64));

    let frame_type = module.struct_of(&types);
    let (outer, inner) = (Builder::at_end(run.add_block("start")), define(row));
    let frame = outer.alloca(frame_type, layout.align(frame_type));
    let parameters = run.parameters();
    let arguments: Vec<_> = (0..)
        .zip(&types)
        .map(|(index, &ty)| {
            let offset = layout.offset(frame_type, index);
            outer.store(parameters[index as usize], outer.offset(frame, offset), layout.align(ty));
            inner.load(ty, inner.offset(row.parameters()[0], offset), layout.align(ty))
        })
        .collect();
    outer.call(builtin(module, "groups"), &[&[frame], &parameters[types.len()..]].concat());
    outer.ret(None);

    let places = || (0..types.len() as u32).map(Place::Parameter);
    for place in places() {
        run.copy_attributes(place, kernel, place);
        if let Some(ty) =
            kernel.byval_type(place).filter(|_| kernel.has_attribute(place, "readonly"))
        {
            // All items can share one copy.
            kernel.remove_attribute(place, "byval");
            kernel
                .add_attribute(place, Attribute::Number("dereferenceable", layout.size(ty).max(1)));
        }
    }
    let call = |builder: &Builder<'_>, arguments: &[Value<'_>]| {
        copy_parameter_attributes(builder.call(kernel, arguments), kernel);
    };
    if is_whole_group {
        call(&inner, &arguments);
    } else {
        let [first, end] = [2, 3].map(|index| row.parameters()[index]);
        let each =
            rows::for_each(&inner, [first, end], &arguments, |builder, _, own| call(builder, own));
        (0..types.len() as u32).for_each(|index| rows::promise_as(each, index, kernel));
    }
    inner.ret(None);
    for holder in kernel.calls().into_iter().chain([kernel]) {
        places().for_each(|place| holder.remove_attribute(place, "noalias"));
    }
    run
}

fn build_entry(name: &str, run: Value<'_>) {
    let module = run.module();
    let signature =
        module.void().function(&[module.ptr(), module.ptr(), module.int(64), module.int(64)]);
    let entry = module.add_function(name, signature);
    KERNEL.put_on(entry);
    ir::forbid_library_calls(entry);
    entry.mark("nounwind");
    let (builder, own) = (Builder::at_end(entry.add_block("start")), entry.parameters());
    let types = run.content_type().parameters();
    let loaded = (0..).zip(&types[..types.len() - 3]).map(|(index, &ty)| {
        let value = builder.load(module.ptr(), builder.offset(own[0], 8 * u64::from(index)), 8);
        let place = Place::Parameter(index);
        let Some(content) = run.byval_type(place) else { return builder.load(ty, value, 1) };
        // The launcher's bytes need not be aligned.
        let layout = module.layout();
        let copy = builder.alloca(
            content,
            run.align_attribute(place).map_or(layout.align(content), |it| it as u32),
        );
        builder.copy_bytes(copy, value, module.i64(layout.size(content)));
        run.remove_attribute(place, "byval");
        copy
    });
    let arguments: Vec<_> = loaded.chain(own[1..].iter().copied()).collect();
    copy_parameter_attributes(builder.call(run, &arguments), run);
    builder.ret(None);
}

fn copy_parameter_attributes(call: Value<'_>, function: Value<'_>) {
    for place in (0..call.arguments().len() as u32).map(Place::Parameter) {
        call.copy_attributes(place, function, place);
    }
}
