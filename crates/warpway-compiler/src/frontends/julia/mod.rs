//! Frees what Julia's `code_llvm` prints from Julia's runtime, as far as it works on plain data.
//!
//! The task that every function is passed becomes a variable of the host. Its uses for garbage
//! collection and for throwing go, and validation refuses any other, such as `rand`'s.
//!
//! ```text
//! before:  define swiftcc void @julia_f_7(ptr swiftself %pgcstack, ptr %out) {
//!            %safepoint = load volatile i64, ptr ..
//!            %y = call swiftcc double @j_sin_9(ptr swiftself %pgcstack, double %x)
//! after:   define swiftcc void @julia_f_7(ptr %out) {
//!            %y = call swiftcc double @"julia:sin(Float64)"(double %x)
//! ```

mod throws;

use warpway_llvm::{Builder, Linkage, Module, Opcode, Place, Value, ValueKind};

use super::input::text;
use crate::analysis::addresses::origins;
use crate::analysis::graph::reachable_from;
use crate::ir::Fact;
use crate::passes::explain;
use crate::{Code, Result};

/// The attribute that gives a method's name and the types of its arguments.
const SIGNATURE: &str = "julia.fsig";
/// Starts the name of a method that is called but not defined. Its signature follows.
const METHOD: &str = "julia:";
/// On a method: which parameter was the task.
const DROPPED: Fact<usize> = Fact::new("dropped-task");
/// The variable that stands for the current task.
pub(super) const JULIA_TASK: &str = "julia.task";
/// Starts the name of each that stands for one of Julia's objects.
pub(super) const JULIA_OBJECT: &str = "julia.object";

pub(in crate::frontends) fn is_julia(module: &Module) -> bool {
    let is_own = |it: Value<'_>| it.has(SIGNATURE) || it.name().starts_with("jfptr_");
    module.definitions().into_iter().any(is_own)
}

pub(in crate::frontends) fn lower(mut module: Module) -> Result<Module> {
    // Julia's optimiser merges its address spaces, if it has run.
    if module.layout_text().contains("-ni:") {
        module = text::flatten(&module)?;
    }
    // These take boxed arguments from the interpreter.
    let adapters = module.definitions().into_iter().filter(|it| it.name().starts_with("jfptr_"));
    adapters.for_each(Value::delete_body);
    let task = module.add_variable(JULIA_TASK, module.int(8), 0);
    module.functions().into_iter().for_each(|function| drop_task_parameter(function, task));
    module.instructions().into_iter().for_each(|instruction| find_task(instruction, task));
    module.instructions().into_iter().for_each(|instruction| drop_collection(instruction, task));
    module.definitions().into_iter().for_each(|function| throws::replace(function, task));
    hide_objects(&module);
    module.functions().into_iter().filter(|it| it.is_declaration()).for_each(describe);
    module.verify()?;
    Ok(module)
}

/// After linking: lets calls reach the methods that other modules define, and gives each of
/// `wanted` to the one method of that name.
pub(in crate::frontends) fn connect(module: &Module, wanted: &[&str]) {
    let only = |test: &dyn Fn(Value<'_>) -> bool| {
        let found: Vec<_> = module.definitions().into_iter().filter(|&it| test(it)).collect();
        (found.len() == 1).then(|| found[0])
    };
    for declared in module.functions().into_iter().filter(|it| it.is_declaration()) {
        let Some(signature) = declared.name().strip_prefix(METHOD).map(String::from) else {
            continue;
        };
        // A method calls itself directly, so one that makes this call only shares the name.
        let is_caller = |method| declared.calls().iter().any(|call| call.parent() == method);
        if let Some(method) = only(&|it| it.text_attribute(SIGNATURE).as_ref() == Some(&signature))
            && method.content_type() == declared.content_type()
            && !is_caller(method)
        {
            declared.replace_uses(method);
        }
    }
    // Code in another language calls a method as Julia has declared it.
    for method in module.definitions() {
        if let Some(dropped) = DROPPED.of(method) {
            method.calls().into_iter().for_each(|call| drop_task_argument(call, method, dropped));
        }
    }
    for name in wanted.iter().filter(|name| module.function(name).is_none()) {
        let is_it = |method: Value<'_>| {
            let symbol = method.name();
            let stem = symbol.strip_prefix("julia_").and_then(|rest| rest.rsplit_once('_'));
            stem.is_some_and(|(stem, number)| stem == *name && number.parse::<u64>().is_ok())
        };
        only(&is_it).into_iter().for_each(|method| method.set_name(name));
    }
}

fn drop_task_parameter<'m>(function: Value<'m>, task: Value<'m>) {
    let (signature, mut parameters) = (function.content_type(), function.parameters());
    let is_task = |&index: &usize| {
        let has = |name| function.has_attribute(Place::Parameter(index as u32), name);
        parameters[index].ty() == task.ty() && (has("swiftself") || has("gcstack"))
    };
    let Some(dropped) = (0..parameters.len()).find(is_task) else { return };
    if signature.is_variadic() || function.is_intrinsic() {
        return;
    }
    let mut types = signature.parameters();
    types.remove(dropped);
    let moved = function.move_body(signature.result().function(&types));
    DROPPED.set(moved, &dropped);
    copy_attributes(moved, function, dropped);
    parameters.remove(dropped).replace_uses(task);
    for (new, old) in moved.parameters().into_iter().zip(parameters) {
        new.set_name(&old.name());
        old.replace_uses(new);
    }
    function.calls().into_iter().for_each(|call| drop_task_argument(call, moved, dropped));
}

fn drop_task_argument(call: Value<'_>, method: Value<'_>, dropped: usize) {
    let (mut arguments, signature) = (call.arguments(), method.content_type());
    if !call.is(Opcode::Call) || dropped >= arguments.len() {
        return;
    }
    arguments.remove(dropped);
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    if call.ty().function(&types) == signature {
        let shorter = Builder::before(call).call(method, &arguments);
        copy_attributes(shorter, call, dropped);
        call.replace_with(shorter);
    }
}

fn copy_attributes(to: Value<'_>, from: Value<'_>, dropped: usize) {
    let count = if to.is_call() { to.arguments().len() } else { to.parameters().len() };
    to.copy_attributes(Place::Result, from, Place::Result);
    for index in 0..count as u32 {
        let old = index + u32::from(index as usize >= dropped);
        to.copy_attributes(Place::Parameter(index), from, Place::Parameter(old));
    }
}

/// A function that is not passed its task asks the runtime, or reads it from the thread's storage.
fn find_task<'m>(instruction: Value<'m>, task: Value<'m>) {
    let is_thread = |value: &Value<'_>| {
        let text = value.is_call().then(|| value.callee().as_assembly()).flatten();
        text.is_some_and(|(text, _)| text.contains("%fs:0") || text.contains("tpidr_el0"))
    };
    let is_read =
        || instruction.is(Opcode::Load) && origins(instruction.operand(0)).iter().any(is_thread);
    let is_asked =
        instruction.called_function().is_some_and(|it| it.name() == "julia.get_pgcstack");
    if instruction.ty() == task.ty() && (is_asked && instruction.is(Opcode::Call) || is_read()) {
        instruction.replace_with(task);
    }
}

/// Whether `address` lies in the task, or in what the task points to.
fn is_in_task<'m>(address: Value<'m>, task: Value<'m>) -> bool {
    let behind = |it: Value<'m>| it.is(Opcode::Load).then(|| origins(it.operand(0)));
    let sources = reachable_from(origins(address), |it| behind(it).unwrap_or_default());
    sources.contains(&task) && sources.iter().all(|&it| it == task || it.is(Opcode::Load))
}

/// Removes the collector's safepoints, and its list of frames, which the task's first word heads.
fn drop_collection<'m>(instruction: Value<'m>, task: Value<'m>) {
    let callee = instruction.called_function().map(Value::name).unwrap_or_default();
    match instruction.opcode() {
        Some(Opcode::Load) if instruction.operand(0) == task => {
            instruction.replace_with(instruction.ty().zero())
        }
        Some(Opcode::Load)
            if instruction.is_volatile() && is_in_task(instruction.operand(0), task) =>
        {
            instruction.set_volatile(false)
        }
        Some(Opcode::Store) if instruction.operand(1) == task => instruction.erase(),
        Some(Opcode::Fence) if instruction.is_single_thread() => instruction.erase(),
        Some(Opcode::Call) if callee == "julia.safepoint" => instruction.erase(),
        // A frame is cleared with a volatile store, which would keep it.
        Some(Opcode::Call)
            if callee.starts_with("llvm.memset.p0")
                && instruction.operand(0).is(Opcode::Alloca) =>
        {
            instruction.set_operand(3, instruction.module().bool(false))
        }
        _ => {}
    }
}

/// Julia spells the addresses of its objects as numbers, which mean nothing in another process.
fn hide_objects(module: &Module) {
    const ADDRESSES: std::ops::Range<u64> = 1 << 16..1 << 56;
    let is_address = |it: &Value<'_>| {
        it.is(Opcode::IntToPtr)
            && it.ty() == module.ptr()
            && it.operand(0).as_u64().is_some_and(|number| ADDRESSES.contains(&number))
    };
    // Each has a variable of its own, since the optimiser decides comparisons of symbols and types.
    let object = |address: Value<'_>| {
        // Modules from one session of Julia agree on addresses, and so on these names.
        let name = format!("{JULIA_OBJECT}.{address}");
        module.variable(&name).unwrap_or_else(|| module.add_variable(&name, module.int(8), 0))
    };
    for alias in module.aliases().into_iter().filter(|alias| is_address(&alias.operand(0))) {
        alias.replace_uses(object(alias.operand(0)));
        alias.set_linkage(Linkage::Private);
    }
    let holds_address = |operand: Value<'_>| {
        let is_nested = |it: &Value<'_>| it.kind() == ValueKind::Expression;
        let nested =
            reachable_from(Some(operand).filter(is_nested), |it| it.operands().filter(is_nested));
        operand.ty() == module.ptr() && nested.iter().any(is_address)
    };
    for instruction in module.instructions() {
        let operands: Vec<_> = (0..).zip(instruction.operands()).collect();
        for (index, address) in operands.into_iter().filter(|&(_, operand)| holds_address(operand))
        {
            instruction.set_operand(index, object(address));
        }
    }
}

/// Says what a call of an undefined `function` means. Methods get names that hold across modules.
fn describe(function: Value<'_>) {
    const PLAIN: &str = "keep to numbers, tuples, immutable structs and `Ptr`, with stable types";
    let (name, module) = (function.name(), function.module());
    if let Some(signature) = function.text_attribute(SIGNATURE).filter(|_| !name.is_empty()) {
        let shared = format!("{METHOD}{signature}");
        // Two methods can have one signature, and then neither is given a definition.
        match module.function(&shared) {
            Some(twin) => [twin, function].into_iter().for_each(|it| it.set_name("julia.method")),
            None => function.set_name(&shared),
        }
        explain(
            function,
            Code::Undefined,
            &format!("the kernel calls Julia's `{signature}`, which the inputs do not define once"),
            "`code_llvm` prints one method; call it with `@inline`, or pass its `code_llvm` too, as \
             `Warpway.emit` of include/warpway.jl does",
        );
    } else if name.contains("gc_") && name.contains("alloc") || name.contains("jl_box_") {
        explain(function, Code::Unsupported, "the kernel allocates a Julia object", PLAIN);
    } else if throws::is_runtime(&name) {
        let message = format!("the kernel needs Julia's runtime, for `{name}`");
        explain(function, Code::Unsupported, &message, PLAIN);
    }
}
