//! Wraps the kernel in the function that the CPU device calls: it reads the arguments, then loops
//! over a range of groups and their items.
//!
//! ```text
//! entry(arguments, launch, first, end)     loads each argument once
//!   run(parameters.., launch, first, end)  has the kernel's `noalias`, now around the loops
//!     groups, row                          see builtins.ll
//!       kernel(parameters.., item)
//! ```

use std::collections::HashSet;

use warpway_device::abi::CpuLaunch;
use warpway_llvm::{Attribute, Builder, Linkage, Machine, Module, Opcode, Ordering, Place, Value};

use super::assume_bounds::assume_bounds;
use super::split_at_barriers::split_at_barriers;
use crate::analysis::addresses::{accessed, origins};
use crate::analysis::graph::{callees, closure, components};
use crate::passes::{define, thread_parameter};
use crate::{Result, names};

/// The most instructions that a kernel, with all that it calls, has if it is tried as vector code.
const VECTORIZABLE: usize = 1500;

pub(super) fn build(module: &mut Module, machine: &Machine, wants_speed: bool) -> Result<()> {
    let cooperative = names::is_cooperative(module);
    let is_small = wants_speed && inline_for_vectorizer(names::kernel(module)) && !cooperative;
    let replays = is_small && can_replay(names::kernel(module));
    crate::targets::adopt(module, machine, include_str!("builtins.ll"))?;
    let builtin =
        |name: &str| module.function(&format!("warpway.cpu.{name}")).expect("builtins.ll has it");
    if cooperative {
        split_at_barriers(names::kernel(module), builtin("enter"));
        builtin("rows").replace_uses(builtin("whole_group"));
    }
    let kernel = names::kernel(module);
    let (bounds, has_bounds) = assume_bounds(kernel, builtin("in_bounds"), is_small);
    if replays || has_bounds {
        builtin("row").replace_uses(builtin("quick_row"));
    }
    for claim in names::calls_of(module, names::CLAIM).into_iter().filter(|_| replays) {
        guard(claim, builtin("may_record"));
    }

    let name = kernel.name();
    kernel.set_name(&format!("{name}.item"));
    kernel.unmark(names::KERNEL);
    kernel.mark("alwaysinline");
    kernel.set_linkage(Linkage::Internal);
    let run = build_run(kernel, bounds, builtin("groups"), builtin("kernel"));
    build_entry(&name, run);
    module.run_passes("globaldce", None)?;

    let forward = module.function("warpway.cpu.kernel").expect("the entry calls it");
    if let Some(placeholder) = module.function("warpway.cpu.item") {
        // Only what lies below the loops gets the parameter.
        let loops = forward.calls();
        loops.iter().for_each(|call| call.set_operand(2, forward.ty().poison()));
        thread_parameter(placeholder, forward, forward.parameters()[1]);
        loops.iter().for_each(|call| call.set_operand(2, forward));
    }
    Ok(module.run_passes("globaldce", None)?)
}

/// What a function calls, other than to record a fault.
fn working(function: Value<'_>) -> Vec<Value<'_>> {
    callees(function).into_iter().filter(|&callee| !names::records_fault(callee)).collect()
}

/// Returns whether the kernel is small enough to be worth trying as vector code, and if so has the
/// math that it calls inlined.
fn inline_for_vectorizer(kernel: Value<'_>) -> bool {
    let functions = closure([kernel], working);
    let recurses = components([kernel], working)
        .iter()
        .any(|it| it.len() > 1 || working(it[0]).contains(&it[0]));
    if recurses || functions.iter().map(|it| it.instructions().len()).sum::<usize>() > VECTORIZABLE
    {
        return false;
    }
    let has_loop = |function: Value<'_>| {
        let parts = components([function.entry()], |block| block.successors());
        parts.iter().any(|part| part.len() > 1 || part[0].successors().contains(&part[0]))
    };
    for routine in functions.iter().filter(|it| {
        it.name().starts_with(names::RUNTIME) && !it.has("noinline") && !has_loop(**it)
    }) {
        closure([*routine], working)
            .into_iter()
            .filter(|it| !it.has("noinline"))
            .for_each(|it| it.mark("alwaysinline"));
    }

    true
}

/// Whether the kernel can fault but changes nothing before it does, so that an item can be run twice.
fn can_replay(kernel: Value<'_>) -> bool {
    let claims = names::calls_of(kernel.module(), names::CLAIM);
    if claims.is_empty() || claims.iter().any(|claim| claim.parent() != kernel) {
        return false;
    }
    let leading: HashSet<_> =
        closure(claims.iter().map(|claim| claim.block()), |block| block.predecessors())
            .into_iter()
            .collect();
    let before = kernel.instructions().into_iter().filter(|it| leading.contains(&it.block()));
    let called = closure([kernel], working).into_iter().skip(1).flat_map(Value::instructions);
    !before.chain(called).any(has_effect)
}

/// Whether an instruction writes outside its function's frame, or reads what others may write.
fn has_effect(instruction: Value<'_>) -> bool {
    let is_local = |pointer| origins(pointer).iter().all(|origin| origin.is(Opcode::Alloca));
    match (instruction.opcode(), accessed(instruction)) {
        _ if instruction.ordering() != Ordering::NotAtomic => true,
        (Some(Opcode::Load), _) => instruction.is_volatile(),
        (_, Some(address)) => !is_local(address),
        (Some(Opcode::Call), _) if instruction.callee().is_declaration() => !instruction
            .arguments()
            .into_iter()
            .find(|it| it.ty().is_pointer())
            .is_none_or(is_local),
        _ => false,
    }
}

/// Has `claim` give null, like a claim that has lost, unless `may_record` says otherwise.
fn guard<'m>(claim: Value<'m>, may_record: Value<'m>) {
    let (head, tail) = (claim.split_before(), claim.block());
    let recording = tail.insert_before("record");
    let builder = Builder::at_end(head);
    builder.branch(builder.call(may_record, &[]), recording, tail);
    let builder = Builder::at_end(recording);
    let claimed = builder.repeat_call(claim, claim.callee(), &[]);
    builder.jump(tail);
    let record = Builder::before(claim).phi(claim.ty());
    record.add_incoming(claim.ty().zero(), head);
    record.add_incoming(claimed, recording);
    claim.replace_with(record);
}

/// Builds `run`, and gives `forward` its body. The two meet through a frame that is optimised away.
fn build_run<'m>(
    kernel: Value<'m>,
    bounds: Value<'m>,
    groups: Value<'m>,
    forward: Value<'m>,
) -> Value<'m> {
    let (module, layout) = (kernel.module(), kernel.module().layout());
    let types = kernel.content_type().parameters();
    let signature = module
        .void()
        .function(&[&types[..], &[module.ptr(), module.int(64), module.int(64)]].concat());
    let run = module.add_function("warpway.cpu.run", signature);
    run.set_linkage(Linkage::Internal);
    run.add_attribute(Place::Function, Attribute::Text("no-builtins", ""));
    for place in (0..types.len() as u32).map(Place::Parameter) {
        run.copy_attributes(place, kernel, place);
        if kernel.has_attribute(place, "readonly") {
            // All items can share one copy.
            kernel.remove_attribute(place, "byval");
        }
        kernel.remove_attribute(place, "noalias");
    }
    let launch = Place::Parameter(types.len() as u32);
    run.add_attribute(launch, Attribute::Flag("noalias"));
    run.add_attribute(launch, Attribute::Number("dereferenceable", size_of::<CpuLaunch>() as u64));

    let frame_type = module.struct_of(&types);
    let (outer, inner) = (Builder::at_end(run.add_block("start")), define(forward));
    let frame = outer.alloca(frame_type, layout.align(frame_type));
    let parameters = run.parameters();
    let arguments: Vec<_> = (0..)
        .zip(&types)
        .map(|(index, &ty)| {
            let offset = layout.offset(frame_type, index);
            outer.store(parameters[index as usize], outer.offset(frame, offset), layout.align(ty));
            inner.load(ty, inner.offset(forward.parameters()[0], offset), layout.align(ty))
        })
        .collect();
    let bounds = outer.call(bounds, &parameters[..types.len()]);
    outer.call(groups, &[&[frame, bounds], &parameters[types.len()..]].concat());
    outer.ret(None);
    copy_parameter_attributes(inner.call(kernel, &arguments), kernel);
    inner.ret(None);
    run
}

fn build_entry(name: &str, run: Value<'_>) {
    let module = run.module();
    let signature =
        module.void().function(&[module.ptr(), module.ptr(), module.int(64), module.int(64)]);
    let entry = module.add_function(name, signature);
    entry.add_attribute(Place::Function, Attribute::Text(names::KERNEL, ""));
    entry.add_attribute(Place::Function, Attribute::Text("no-builtins", ""));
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
